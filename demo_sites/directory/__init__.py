"""A directory of links: search, categories, a newsletter, and a curator who edits the entries."""

from datetime import datetime
from pathlib import Path

from webmcp_sdk.demo_sites.directory import pages
from webmcp_sdk.demo_sites.directory.shelf import Shelf
from webmcp_sdk.demo_sites.kit import Database, DemoSite, State, add_user, login_pages, slug
from webmcp_sdk.seeds import directory as seeds


def create(directory: Path, *, seed: int = 0, scale: int = 1, now: datetime | None = None) -> DemoSite:
    data = seeds.load(seed, scale)
    return DemoSite(
        Path(__file__).parent,
        directory,
        title=data.title,
        data=data,
        facts=seeds.facts(data),
        populate=lambda db: _populate(db, data),
        state=_state,
        routers=[login_pages("/admin/login", home=pages.ADMIN), pages.router],
        now=now,
        login_path="/admin/login",
        page_context=lambda visit: {"shelf": Shelf(visit)},
    )


def _populate(db: Database, data: seeds.Data) -> None:
    add_user(db, data.curator.email, data.curator.password, name="Curator", role="curator")
    for bookmark in data.bookmarks + data.archive:
        db.insert("bookmarks", slug=slug(bookmark.name), **bookmark.model_dump())


def _state(db: Database) -> State:
    return {
        "bookmarks": db.all("SELECT * FROM bookmarks ORDER BY id"),
        "subscribers": db.all("SELECT email FROM subscribers ORDER BY rowid"),
    }
