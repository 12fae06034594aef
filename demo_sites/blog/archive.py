"""Finding and reading published posts."""

import json
from operator import itemgetter
from typing import Annotated

from fastapi import Depends

from webmcp_sdk.demo_sites.kit import CurrentVisit, Database, Refused, Row, fragments, pick
from webmcp_sdk.seeds.blog import Data

MAX_WORDS = 20


class Archive:
    def __init__(self, visit: CurrentVisit) -> None:
        self.visit = visit
        self.db: Database = visit.db
        self.data: Data = visit.site.data

    def tags(self) -> dict[str, int]:
        """Each tag with its number of posts, the most used first."""
        rows = self.db.all(
            "SELECT tag, count(*) AS size FROM tags JOIN published ON id = post_id"
            " GROUP BY 1 ORDER BY 2 DESC, 1"
        )
        return {row["tag"]: row["size"] for row in rows}

    def find(self, query: str = "", tag: str = "", *, page: int = 1, size: int) -> tuple[int, list[Row]]:
        """How many posts have every word, and one page of them: matches in a title first, then the newest."""
        parts = fragments(query)
        if query.strip() and not parts:  # only signs, which the index does not hold
            return 0, []
        if len(parts) > MAX_WORDS:
            raise Refused(f"Search for {MAX_WORDS} words at most.")
        # Fragments hold no quotes, so nothing in a query is read as search syntax.
        terms = " ".join(f'"{part}"' for part in parts)
        matching = "id IN (SELECT rowid FROM post_words(?))" if terms else "? IS NOT NULL"
        hits = self.db.all(
            f"SELECT id FROM published WHERE {matching}"
            " AND (? = '' OR EXISTS (SELECT 1 FROM tags WHERE post_id = id AND tag = ?))"
            f" ORDER BY {matching} DESC, day DESC, id",
            terms,
            tag,
            tag,
            f"title: ({terms})",
        )
        return len(hits), [self._post(hit["id"]) for hit in hits[(page - 1) * size : page * size]]

    def post(self, name: str) -> Row:
        """A post by its address, its title, or enough of its title."""
        found = self.db.one("SELECT id FROM published WHERE ? IN (slug, title)", name) or pick(
            name, self.db.all("SELECT id, title FROM published ORDER BY id"), "post", itemgetter("title")
        )
        return self._post(found["id"])

    def neighbors(self, post: Row) -> dict[str, Row | None]:
        nearest = (
            "SELECT slug, title FROM published WHERE (day, id) {0} (?, ?) ORDER BY day {1}, id {1} LIMIT 1"
        )
        return {
            "older": self.db.one(nearest.format("<", "DESC"), post["day"], post["id"]),
            "newer": self.db.one(nearest.format(">", "ASC"), post["day"], post["id"]),
        }

    def _post(self, post_id: int) -> Row:
        [post] = self.db.all("SELECT * FROM published WHERE id = ?", post_id)
        tags = self.db.all("SELECT tag FROM tags WHERE post_id = ? ORDER BY rowid", post_id)
        return post | {"body": json.loads(post["body"]), "tags": [row["tag"] for row in tags]}


CurrentArchive = Annotated[Archive, Depends()]
