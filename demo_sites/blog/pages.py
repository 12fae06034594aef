"""The blog's pages."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from webmcp_sdk.demo_sites.blog.archive import Archive, CurrentArchive
from webmcp_sdk.demo_sites.kit import CurrentVisit, pick

PAGE_SIZE = 5
Page = Annotated[int, Query(ge=1)]

router = APIRouter()


@router.get("/")
def home(archive: CurrentArchive) -> Response:
    return archive.visit.render("home.html", posts=archive.find(size=PAGE_SIZE)[1])


@router.get("/blog")
def all_posts(archive: CurrentArchive, q: str = "", page: Page = 1) -> Response:
    return _listing(archive, f"Posts with “{q}”" if q else "All posts", page, query=q)


@router.get("/tags/{name}")
def tagged(archive: CurrentArchive, name: str, page: Page = 1) -> Response:
    tag = pick(name, archive.tags(), "tag")
    return _listing(archive, f"Tagged {tag}", page, tag=tag)


def _listing(archive: Archive, heading: str, page: int, query: str = "", tag: str = "") -> Response:
    total, posts = archive.find(query, tag, page=page, size=PAGE_SIZE)
    return archive.visit.render(
        "posts.html", heading=heading, posts=posts, query=query, total=total, page=page, size=PAGE_SIZE
    )


@router.get("/blog/{slug:path}")
def post(archive: CurrentArchive, slug: str) -> Response:
    found = archive.post(slug)
    return archive.visit.render("post.html", post=found, neighbors=archive.neighbors(found))


@router.get("/tags")
def tags(archive: CurrentArchive) -> Response:
    return archive.visit.render("tags.html", tags=archive.tags())


@router.get("/projects")
def projects(visit: CurrentVisit) -> Response:
    return visit.render("projects.html")


@router.get("/about")
def about(visit: CurrentVisit) -> Response:
    return visit.render("about.html", author=visit.site.data.authors[0])
