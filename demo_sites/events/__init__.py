"""An organizer's events: free tickets for visitors, and a back office."""

from datetime import datetime
from pathlib import Path

from webmcp_sdk.demo_sites.events import pages
from webmcp_sdk.demo_sites.events.box_office import read_order
from webmcp_sdk.demo_sites.kit import Database, DemoSite, State, add_user, login_pages, slug
from webmcp_sdk.seeds import events as seeds


def create(directory: Path, *, seed: int = 0, scale: int = 1, now: datetime | None = None) -> DemoSite:
    data = seeds.load(seed, scale)
    return DemoSite(
        Path(__file__).parent,
        directory,
        title=data.organizer.name,
        data=data,
        facts=seeds.facts(data),
        populate=lambda db: _populate(db, data),
        state=_state,
        routers=[pages.router, login_pages(pages.LOGIN, home="/manage/events")],
        now=now,
        start_path=f"/event/1/{slug(data.events[0].title)}",
        login_path=pages.LOGIN,
    )


def _populate(db: Database, data: seeds.Data) -> None:
    organizer = data.organizer
    add_user(db, organizer.email, organizer.password, name=organizer.name, role="organizer")
    for event in data.events + data.past_events:
        db.insert("events", **event.model_dump(mode="json"))


def _state(db: Database) -> State:
    orders = db.all("SELECT code FROM orders ORDER BY rowid")
    return {
        "events": db.all("SELECT * FROM events_with_sales ORDER BY id"),
        "orders": [read_order(db, order["code"]) for order in orders],
    }
