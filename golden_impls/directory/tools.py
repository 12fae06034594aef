"""The directory's tools. Visitors get three; the curator's appear only after signing in."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI
from pydantic import SecretStr

from webmcp_sdk import Csrf, webmcp_tool
from webmcp_sdk.demo_sites.directory.shelf import BookmarkChanges, BookmarkForm, CurrentShelf
from webmcp_sdk.demo_sites.kit import CurrentVisit, Email, OptionalText, Row, signed_in, signed_out
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.golden_impls.results import PAGE_SIZE, Json, Page, listing, only

router = APIRouter(prefix="/api")


def install(app: FastAPI, **options: Any) -> WebMCP:
    app.include_router(router)
    csrf = Csrf(cookie="directory_csrf", header="X-CSRF-Token")
    return WebMCP(app, csrf=csrf, login_path="/admin/login", **options)


@router.get("/bookmarks")
@webmcp_tool(navigate="/?search={query}&category={category}")
def search_bookmarks(
    shelf: CurrentShelf, query: OptionalText = "", category: str = "", page: Page = 1
) -> Json:
    """Search this directory of websites, or filter it by category. With no arguments, lists everything.

    Args:
        query: Words that an entry must contain, or "favorites".
        category: One of the categories that every result lists.
    """
    category = shelf.category(category)
    total, bookmarks = shelf.find(query, category, size=page * PAGE_SIZE)
    listed = [only(bookmark, "name", "category", "tagline") for bookmark in bookmarks]
    asked = {"query": query, "category": category}
    return listing("bookmarks", listed, page, total, **asked, categories=list(shelf.categories()))


@router.get("/bookmark")
@webmcp_tool(navigate="/{slug}")
def get_bookmark(shelf: CurrentShelf, name: str) -> Json:
    """Open an entry by name: its one-line tagline, overview and web address."""
    return _entry(shelf.bookmark(name))


# A tool of its own, so that get_bookmark keeps its argument on an entry's page.
@router.get("/bookmarks/{slug}")
@webmcp_tool(pages="/{slug}")
def get_open_bookmark(shelf: CurrentShelf, slug: str) -> Json:
    """Read the entry that is on screen."""
    return _entry(shelf.bookmark(slug))


@router.post("/subscribers")
@webmcp_tool(idempotent=True, goal=True, rate_limit="5/minute")
def subscribe_newsletter(shelf: CurrentShelf, email: Annotated[Email, Body(embed=True)]) -> Json:
    """Subscribe the visitor's email address to the monthly newsletter. Only when they ask for it."""
    shelf.subscribe(email)
    return {"subscribed": email}


@router.post("/session")
@webmcp_tool(when=signed_out, pages="/admin/*", rate_limit="10/minute", navigate="/admin/bookmarks")
def sign_in(
    visit: CurrentVisit, email: Annotated[str, Body()], password: Annotated[SecretStr, Body()]
) -> Json:
    """Sign in as the curator. Tools to add, edit and delete entries then appear."""
    return {"signed_in_as": visit.sign_in(email, password.get_secret_value()).name}


@router.delete("/session")
@webmcp_tool(when=signed_in, idempotent=True, navigate="/")
def sign_out(visit: CurrentVisit) -> Json:
    """End the curator's session."""
    visit.sign_out()
    return {"signed_out": True}


@router.post("/bookmarks")
@webmcp_tool(when=signed_in, goal=True, navigate="/{slug}")
def add_bookmark(shelf: CurrentShelf, bookmark: BookmarkForm) -> Json:
    """Add an entry to the directory. A category that does not exist yet is created."""
    return _entry(shelf.save(bookmark))


@router.patch("/bookmarks")
@webmcp_tool(when=signed_in, navigate="/{slug}")
def edit_bookmark(shelf: CurrentShelf, entry: str, changes: BookmarkChanges) -> Json:
    """Change an entry. Fields that are left out stay as they are.

    Args:
        entry: Its full, present name.
    """
    return _entry(shelf.edit(entry, changes))


@router.delete("/bookmarks")
@webmcp_tool(
    when=signed_in, consequential=True, confirm="Delete {name} for good?", navigate="/admin/bookmarks"
)
def delete_bookmark(shelf: CurrentShelf, name: str) -> Json:
    """Delete an entry for good, given its full name."""
    return {"deleted": shelf.remove(name)["name"]}


@router.get("/subscribers")
@webmcp_tool(when=signed_in, untrusted_content=True)
def list_subscribers(shelf: CurrentShelf, page: Page = 1) -> Json:
    """List the newsletter's subscribers, newest first."""
    total, subscribers = shelf.subscribers(size=page * PAGE_SIZE)
    return listing("subscribers", subscribers, page, total)


def _entry(bookmark: Row) -> Json:
    shown = {key: value for key, value in bookmark.items() if key != "id"}
    return shown | {"favorite": bool(bookmark["favorite"])}
