"""A personal blog: posts, tags, search, projects and an About page. Readers can change nothing."""

import json
from datetime import datetime
from pathlib import Path

from webmcp_sdk.demo_sites.blog import pages
from webmcp_sdk.demo_sites.kit import Database, DemoSite, searchable, slug
from webmcp_sdk.seeds import blog as seeds


def create(directory: Path, *, seed: int = 0, scale: int = 1, now: datetime | None = None) -> DemoSite:
    data = seeds.load(seed, scale)
    return DemoSite(
        Path(__file__).parent,
        directory,
        title=data.title,
        data=data,
        facts=seeds.facts(data),
        populate=lambda db: _populate(db, data),
        state=lambda db: {"posts": db.all("SELECT id, title, draft FROM posts ORDER BY id")},
        routers=[pages.router],
        now=now,
    )


def _populate(db: Database, data: seeds.Data) -> None:
    for post in data.posts + data.archive:
        author = data.authors[post.guest].name
        post_id = db.insert(
            "posts",
            **post.model_dump(mode="json", include={"title", "day", "summary", "draft"}),
            slug="/".join(slug(part) for part in (post.folder, post.title) if part),
            author=author,
            body=json.dumps(post.body),
        )
        for tag in dict.fromkeys(post.tags):
            db.insert("tags", post_id=post_id, tag=tag)
        rest = " ".join([author, str(post.day.year), *post.tags, post.summary, *post.body])
        db.insert("post_words", rowid=post_id, title=searchable(post.title), rest=searchable(rest))
