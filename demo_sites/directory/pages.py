"""The directory's pages."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response

from webmcp_sdk.demo_sites.directory.shelf import BookmarkForm, CurrentShelf
from webmcp_sdk.demo_sites.kit import CurrentEditForm, CurrentVisit, Email

ADMIN = "/admin/bookmarks"
PAGE_SIZE = 12
Page = Annotated[int, Query(ge=1)]
Submitted = Annotated[BookmarkForm, Form()]

router = APIRouter()


@router.get("/")
def home(shelf: CurrentShelf, search: str = "", category: str = "", page: Page = 1) -> Response:
    category = shelf.category(category)
    total, bookmarks = shelf.find(search, category, page=page, size=PAGE_SIZE)
    return shelf.visit.render(
        "home.html",
        bookmarks=bookmarks,
        search=search,
        category=category,
        total=total,
        page=page,
        size=PAGE_SIZE,
    )


@router.post("/newsletter")
def subscribe(shelf: CurrentShelf, email: Annotated[Email, Form()]) -> Response:
    shelf.subscribe(email)
    return shelf.visit.redirect("/", f"{email} is subscribed.")


@router.get("/admin")
def admin(visit: CurrentVisit) -> Response:
    return visit.redirect(ADMIN)


@router.get(ADMIN)
def manage(shelf: CurrentShelf, page: Page = 1) -> Response:
    readers, newest = shelf.subscribers(size=PAGE_SIZE)
    total, bookmarks = shelf.find(page=page, size=PAGE_SIZE)
    return shelf.visit.render(
        "admin.html",
        bookmarks=bookmarks,
        readers=readers,
        newest=newest,
        total=total,
        page=page,
        size=PAGE_SIZE,
    )


@router.get("/admin/new")
@router.get(ADMIN + "/{slug}")
def editor(shelf: CurrentShelf, slug: str = "") -> Response:
    shelf.visit.require_user("curator")
    return shelf.visit.render("editor.html", bookmark=shelf.bookmark(slug) if slug else {})


@router.post("/admin/new")
def add(shelf: CurrentShelf, form: Submitted) -> Response:
    return shelf.visit.redirect(f"/{shelf.save(form)['slug']}", "The entry is added.")


@router.post(ADMIN + "/{slug}")
def edit(shelf: CurrentShelf, slug: str, bookmark: Submitted, form: CurrentEditForm) -> Response:
    shelf.visit.require_user("curator")
    with shelf.db.transaction():
        form.refuse_if_stale(shelf.bookmark(slug))
        saved = shelf.save(bookmark, replacing=slug)
    return shelf.visit.redirect(f"/{saved['slug']}", "The entry is saved.")


@router.post(ADMIN + "/{slug}/delete")
def delete(shelf: CurrentShelf, slug: str) -> Response:
    return shelf.visit.redirect(ADMIN, f"{shelf.remove(slug)['name']} is deleted.")


@router.get("/{slug}")
def entry(shelf: CurrentShelf, slug: str) -> Response:
    bookmark = shelf.bookmark(slug)
    _, neighbors = shelf.find(category=bookmark["category"], size=4)
    related = [other for other in neighbors if other != bookmark][:3]
    return shelf.visit.render("entry.html", bookmark=bookmark, related=related)
