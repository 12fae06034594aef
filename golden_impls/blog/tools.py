"""The blog's tools. They only read, so there is no CSRF token to configure."""

from typing import Any

from fastapi import APIRouter, FastAPI

from webmcp_sdk import webmcp_tool
from webmcp_sdk.demo_sites.blog.archive import CurrentArchive
from webmcp_sdk.demo_sites.kit import OptionalText
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.golden_impls.results import PAGE_SIZE, Json, Page, listing, only, reading

router = APIRouter(prefix="/api")


def install(app: FastAPI, **options: Any) -> WebMCP:
    app.include_router(router)
    return WebMCP(app, **options)


@router.get("/posts")
@webmcp_tool(navigate="/blog?q={query}")
def search_posts(archive: CurrentArchive, query: OptionalText = "", page: Page = 1) -> Json:
    """Find blog posts by keywords or tag. With no query, lists the newest."""
    total, posts = archive.find(query, size=page * PAGE_SIZE)
    listed = [only(post, "title", "day", "summary") for post in posts]
    found = listing("posts", listed, page, total, query=query)
    return found if total else found | {"tags": list(archive.tags())[:30]}


# On a post's page this reads that post. A search leaves the page, and the argument returns.
@router.get("/post")
@webmcp_tool(pages=["/blog/{title:path}", "*"])
def read_post(archive: CurrentArchive, title: str, page: Page = 1) -> Json:
    """Read a post's text. A long one has several pages."""
    post = archive.post(title)
    return reading("post", only(post, "title", "day", "author", "tags"), page, "\n".join(post["body"]))


@router.get("/about")
@webmcp_tool
def read_about(archive: CurrentArchive) -> Json:
    """Read the About page: the blog's author and their projects."""
    data = archive.data
    return {"blog": data.title, "author": data.authors[0], "projects": data.projects}
