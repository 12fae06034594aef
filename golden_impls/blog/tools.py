"""The blog's tools. They only read, so there is no CSRF token to configure."""

from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, HTTPException, Query

from webmcp_sdk import webmcp_tool
from webmcp_sdk.demo_sites.blog.archive import CurrentArchive
from webmcp_sdk.fastapi import WebMCP

Json = dict[str, Any]
Page = Annotated[int, Query(ge=1)]
PAGE_SIZE = 5
PAGE_CHARS = 1000

router = APIRouter(prefix="/api")


def install(app: FastAPI, **options: Any) -> WebMCP:
    app.include_router(router)
    return WebMCP(app, **options)


@router.get("/posts")
@webmcp_tool(navigate="/blog?q={query}")
def search_posts(archive: CurrentArchive, query: str = "", page: Page = 1) -> Json:
    """Find blog posts by keywords or tag. With no query, lists the newest."""
    total, posts = archive.find(query, page=page, size=PAGE_SIZE)
    listed = [{key: post[key] for key in ("title", "day", "summary")} for post in posts]
    found = {"total": total, "posts": listed, "query": query}
    if total > page * PAGE_SIZE:
        found["next_page"] = page + 1
    return found if total else found | {"tags": list(archive.tags())[:30]}


# On a post's page this reads that post. A search leaves the page, and the argument returns.
@router.get("/post")
@webmcp_tool(pages=["/blog/{title:path}", "*"])
def read_post(archive: CurrentArchive, title: str, page: Page = 1) -> Json:
    """Read a post's text by title, or the post on screen. A long one has several pages."""
    post = archive.post(title)
    pages = _paginate(post["body"])
    if page > len(pages):
        raise HTTPException(404, f"This post ends on page {len(pages)}.")
    more = {"next_page": page + 1} if page < len(pages) else {}
    return {key: post[key] for key in ("title", "day", "author", "tags")} | {"text": pages[page - 1]} | more


@router.get("/about")
@webmcp_tool
def read_about(archive: CurrentArchive) -> Json:
    """Read the About page: the blog's author and their projects."""
    data = archive.data
    return {"blog": data.title, "author": data.authors[0], "projects": data.projects}


def _paginate(paragraphs: list[str]) -> list[str]:
    """Whole paragraphs, in pages small enough for one result."""
    pages = paragraphs[:1]
    for paragraph in paragraphs[1:]:
        if len(pages[-1]) + len(paragraph) < PAGE_CHARS:
            pages[-1] += f"\n{paragraph}"
        else:
            pages.append(paragraph)
    return pages
