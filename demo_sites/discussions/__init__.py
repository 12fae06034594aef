"""A team's private discussions, behind a public landing page. Members are USERs or ADMINs."""

from datetime import datetime, timedelta
from pathlib import Path

from webmcp_sdk.demo_sites.discussions import pages
from webmcp_sdk.demo_sites.discussions.forum import MAX_LENGTH
from webmcp_sdk.demo_sites.kit import Clock, Database, DemoSite, State, add_user, login_pages
from webmcp_sdk.seeds import discussions as seeds


def create(directory: Path, *, seed: int = 0, scale: int = 1, now: datetime | None = None) -> DemoSite:
    data = seeds.load(seed, scale)
    return DemoSite(
        Path(__file__).parent,
        directory,
        title=data.name,
        data=data,
        facts=seeds.facts(data),
        populate=lambda db: _populate(db, data, Clock(now).now()),
        state=_state,
        routers=[login_pages("/auth/login", home="/app"), pages.public, pages.private],
        now=now,
        login_path="/auth/login",
        page_context=lambda visit: {"max_length": MAX_LENGTH},
    )


def _populate(db: Database, data: seeds.Data, now: datetime) -> None:
    db.insert("invitation", code=data.invitation_code)
    ids = {}
    for member in data.members:
        ids[member.email] = add_user(db, member.email, member.password, name=member.name, role=member.role)
        db.insert("profiles", user_id=ids[member.email], bio=member.bio)

    def post(table: str, entry: seeds.Discussion | seeds.Comment, at: datetime, **more: object) -> int:
        return db.insert(
            table, body=entry.body, author_id=ids[entry.author], posted=f"{at:%Y-%m-%d %H:%M}", **more
        )

    for discussion in data.discussions:
        started = now - timedelta(discussion.days_ago)
        discussion_id = post("discussions", discussion, started, title=discussion.title)
        for position, comment in enumerate(discussion.comments, 1):
            post("comments", comment, started + timedelta(minutes=37 * position), discussion_id=discussion_id)


def _state(db: Database) -> State:
    author = "(SELECT login FROM users WHERE users.id = author_id) AS author"
    discussion = "(SELECT title FROM discussions WHERE discussions.id = discussion_id) AS discussion"
    return {
        "members": db.all("SELECT * FROM members ORDER BY id"),
        "discussions": db.all(f"SELECT id, title, body, {author} FROM discussions ORDER BY id"),
        "comments": db.all(f"SELECT id, {discussion}, body, {author} FROM comments ORDER BY id"),
    }
