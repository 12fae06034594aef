"""The directory's rules."""

from operator import itemgetter
from typing import Annotated

from fastapi import Depends
from pydantic import BaseModel, ConfigDict

from webmcp_sdk.demo_sites.kit import CurrentVisit, Database, Refused, Row, edited, pick, search, slug
from webmcp_sdk.seeds.directory import Bookmark

MAX_CATEGORIES = 12
# An entry lives at /{slug}, so it cannot take the address of another page.
_RESERVED = ("", "admin", "api", "kit", "logout", "newsletter", "static")


class BookmarkForm(Bookmark):
    model_config = ConfigDict(extra="ignore")


class BookmarkChanges(BaseModel):
    name: str | None = None
    category: str | None = None
    url: str | None = None
    tagline: str | None = None
    overview: str | None = None
    favorite: bool | None = None


class Shelf:
    def __init__(self, visit: CurrentVisit) -> None:
        self.visit = visit
        self.db: Database = visit.db

    def categories(self) -> dict[str, int]:
        """Each category, with its number of entries."""
        rows = self.db.all("SELECT category, count(*) AS size FROM bookmarks GROUP BY 1 ORDER BY min(id)")
        return {row["category"]: row["size"] for row in rows}

    def category(self, name: str) -> str:
        """The category as the directory spells it. No name means all of them."""
        return pick(name, self.categories(), "category") if name.strip() else ""

    def find(self, query: str = "", category: str = "", *, page: int = 1, size: int) -> tuple[int, list[Row]]:
        """How many entries match, and one page of them."""
        candidates = self.db.all("SELECT * FROM bookmarks WHERE ? IN ('', category) ORDER BY id", category)
        # Everything here is a tool or a site, so those words must not narrow a search.
        text = "{name} {category} {tagline} {overview} tool site".format_map
        hits = search(query, candidates, lambda row: text(row) + " favorite favourite" * row["favorite"])
        return len(hits), hits[(page - 1) * size : page * size]

    def bookmark(self, name: str) -> Row:
        """An entry by its slug, its name, or enough of its name."""
        return self.db.one("SELECT * FROM bookmarks WHERE slug = ?", slug(name)) or pick(
            name, self.db.all("SELECT * FROM bookmarks ORDER BY id"), "bookmark", itemgetter("name")
        )

    def subscribe(self, email: str) -> None:
        """A known address gets the same answer as a new one, so that nobody can test who is on the list."""
        self.db.run("INSERT OR IGNORE INTO subscribers VALUES (?)", email)

    def subscribers(self, *, size: int) -> tuple[int, list[str]]:
        """How many there are, and the newest of them."""
        self.visit.require_user("curator")
        rows = self.db.all("SELECT email FROM subscribers ORDER BY rowid DESC LIMIT ?", size)
        return self.db.value("SELECT count(*) FROM subscribers"), [row["email"] for row in rows]

    def save(self, form: Bookmark, replacing: str | None = None) -> Row:
        """Add an entry, or replace the one named."""
        self.visit.require_user("curator")
        address = slug(form.name)
        if address in _RESERVED:
            raise Refused(f"'{form.name}' cannot be an entry's address. Choose another name.")
        with self.db.transaction():
            own_id = None if replacing is None else self.remove(replacing)["id"]
            if self.db.one("SELECT id FROM bookmarks WHERE slug = ?", address):
                raise Refused(f"{form.name} is listed already. Edit that entry, or choose another name.", 409)
            known = {slug(name): name for name in self.categories()}
            category = known.get(slug(form.category), form.category)
            if category not in known.values() and len(known) >= MAX_CATEGORIES:
                raise Refused(
                    f"There is no room for a new category. Use one of: {', '.join(known.values())}."
                )
            self.db.insert("bookmarks", id=own_id, slug=address, **form.model_dump() | {"category": category})
            return self.bookmark(address)

    def edit(self, name: str, changes: BookmarkChanges) -> Row:
        with self.db.transaction():
            return self.save(edited(BookmarkForm, self.bookmark(name), changes), replacing=name)

    def remove(self, name: str) -> Row:
        """Only the full name will do: a near match could be the wrong entry."""
        self.visit.require_user("curator")
        with self.db.transaction():
            found = self.bookmark(name)
            if found["slug"] != slug(name):
                raise Refused(f"Give the entry's full name. The nearest is {found['name']}.", 404)
            self.db.run("DELETE FROM bookmarks WHERE id = ?", found["id"])
        return found


CurrentShelf = Annotated[Shelf, Depends()]
