"""Events and orders, as one visitor meets them."""

import secrets
from datetime import date
from operator import itemgetter
from typing import Annotated

from fastapi import Depends
from pydantic import BaseModel, Field

from webmcp_sdk.demo_sites.kit import CurrentVisit, Database, Email, Refused, Row, limited, pick, search, slug
from webmcp_sdk.seeds import Topic
from webmcp_sdk.seeds.events import Data

# Short enough that an order of ten tickets can be read at once.
Name = Annotated[str, limited(1, 40)]
FullName = Annotated[str, limited(1, 81)]


class Registration(BaseModel):
    first_name: Name
    last_name: Name
    email: Email
    quantity: int = 1
    attendees: list[FullName] = Field(
        default_factory=list, description="Full names, one per ticket. Tickets left unnamed are the buyer's."
    )


def read_order(db: Database, code: str) -> Row:
    [order] = db.all(
        "SELECT code, event_id, title AS event, ticket, first_name, last_name, email"
        " FROM orders JOIN events ON id = event_id WHERE code = ?",
        code,
    )
    tickets = db.all("SELECT attendee FROM tickets WHERE code = ? ORDER BY id", code)
    attendees = [ticket["attendee"] for ticket in tickets]
    return order | {"status": "completed" if attendees else "cancelled", "attendees": attendees}


class BoxOffice:
    def __init__(self, visit: CurrentVisit) -> None:
        self.visit = visit
        self.db: Database = visit.db
        self.data: Data = visit.site.data
        self._now = f"{visit.now:%Y-%m-%d %H:%M}"

    def find(self, query: str = "", *, past: bool = False, page: int = 1, size: int) -> tuple[int, list[Row]]:
        """How many published events match, and one page of them, the nearest in time first."""
        candidates = self.db.all(
            "SELECT id, title || ' ' || venue || ' ' || description || ' ' || schedule AS text FROM events"
            " JOIN endings USING (id) WHERE status = 'LIVE' AND (over_at <= ?) = ?"
            f" ORDER BY day {'DESC' if past else 'ASC'}, starts, id",
            self._now,
            past,
        )
        hits = search(query, candidates, itemgetter("text"))
        return len(hits), [self.read_event(hit["id"]) for hit in hits[(page - 1) * size : page * size]]

    def event(self, name: str) -> Row:
        """An event by its number or title. Only the organizer sees one that is not published."""
        visible = "SELECT id, title FROM events WHERE (status = 'LIVE' OR ?)"
        is_organizer = self.visit.user is not None
        found = self.db.one(f"{visible} AND id = ?", is_organizer, name)
        if found is None and name.isdecimal():
            raise Refused(f"There is no event {name[:20]}. It may have been withdrawn.", 404)
        found = found or pick(name, self.db.all(visible, is_organizer), "event", itemgetter("title"))
        return self.read_event(found["id"])

    def was_withdrawn(self, number: str) -> bool:
        """Whether the event is archived, or is the first one and a draft again. Other drafts are secret."""
        withdrawn = "status = 'ARCHIVED' OR (status = 'DRAFT' AND id = 1)"
        return bool(self.db.value(f"SELECT {withdrawn} FROM events WHERE id = ?", number))

    def read_event(self, event_id: int) -> Row:
        [event] = self.db.all("SELECT * FROM events_with_sales WHERE id = ?", event_id)
        doors = f"Doors open {self.data.doors_open_minutes} minutes early."
        return event | {
            "path": f"/event/{event_id}/{slug(event['title']) or 'event'}",
            "date": date.fromisoformat(event["day"]),
            "when": f"{event['day']} {event['starts']} to {event['ends']} UTC",
            "where": event["venue"] or "Online",
            "arrival": doors if event["venue"] else f"The join link is sent by email. {doors}",
            "sessions": event["schedule"].splitlines(),
            "closed": self._why_closed(event),
            "is_over": self._is_over(event),
        }

    def topics(self, event: Row | None = None) -> list[Topic]:
        """The organizer's policies, after what there is to say about one event."""
        if event is None:
            return self.data.topics
        tickets = f"{event['ticket']} is free, and limited to {event['max_per_order']} per order."
        about = [
            ("Place", f"{event['where']}. {event['arrival']}", "where location venue address held"),
            ("Schedule", "; ".join([event["when"], *event["sessions"]]), "agenda date time start end talk"),
            ("Tickets", f"{tickets} {event['seats_left']} seats are left.", "price cost maximum many"),
        ]
        return [
            Topic(title=title, text=text, keywords=also) for title, text, also in about
        ] + self.data.topics

    def check_quantity(self, event: Row, quantity: int) -> None:
        if event["closed"]:
            raise Refused(event["closed"], 409)
        if quantity < 1:
            raise Refused("Ask for one ticket at least.")
        if quantity > event["max_per_order"]:
            raise Refused(f"{event['ticket']} is limited to {event['max_per_order']} per order.")
        if quantity > event["seats_left"]:
            raise Refused(f"Seats left: {event['seats_left']}. Ask for no more than that.", 409)

    def register(self, event_name: str, form: Registration) -> Row:
        code = f"o_{secrets.token_hex(5)}"
        with self.db.transaction():
            event = self.event(event_name)
            self.check_quantity(event, form.quantity)
            if (unnamed := form.quantity - len(form.attendees)) < 0:
                raise Refused("There are more attendees than tickets. Raise the quantity, or name fewer.")
            buyer = form.model_dump(include={"first_name", "last_name", "email"})
            self.db.insert("orders", code=code, event_id=event["id"], placed_at=self._now, **buyer)
            for attendee in [f"{form.first_name} {form.last_name}"] * unnamed + form.attendees:
                self.db.insert("tickets", code=code, attendee=attendee)
            return self.look_up(code, form.email)

    def look_up(self, code: str, email: str) -> Row:
        """The code and the email together open an order to this browser."""
        code = code.strip().lower()
        if not self.db.one("SELECT code FROM orders WHERE code = ? AND email = ?", code, email.strip()):
            raise Refused("No order has that code and email. Check both: a code begins with o_.", 404)
        self.db.run("INSERT OR IGNORE INTO order_access VALUES (?, ?)", self.visit.key, code)
        return self._with_notice(code)

    def orders(self) -> list[Row]:
        """The orders that are open to this browser, newest first."""
        rows = self.db.all(
            "SELECT code FROM order_access WHERE visitor = ? ORDER BY rowid DESC", self.visit.key
        )
        return [self._with_notice(row["code"]) for row in rows]

    def order(self, code: str) -> Row:
        if not self.db.one(
            "SELECT code FROM order_access WHERE visitor = ? AND code = ?", self.visit.key, code
        ):
            raise Refused("Look that order up first, with its code and email.", 404)
        return self._with_notice(code)

    def release(self, code: str, attendees: list[str]) -> Row:
        with self.db.transaction():
            for attendee in attendees:
                self.db.run("DELETE FROM tickets WHERE id = ?", self._ticket(code, attendee))
            return self.order(code)

    def transfer(self, code: str, attendee: str, to: str) -> Row:
        with self.db.transaction():
            if self.read_event(self.order(code)["event_id"])["status"] == "ARCHIVED":
                raise Refused("The event is archived, so its tickets cannot be passed on.", 409)
            self.db.run("UPDATE tickets SET attendee = ? WHERE id = ?", to, self._ticket(code, attendee))
            return self.order(code)

    def _with_notice(self, code: str) -> Row:
        """The order, and what its holders must know about their event."""
        order = read_order(self.db, code)
        event = self.read_event(order["event_id"])
        if event["status"] != "ARCHIVED" or not order["attendees"]:
            return order
        fate = "It is over." if self._is_over(event) else "It is no longer due to take place."
        return order | {"notice": f"The organizer has archived this event. {fate}"}

    def _ticket(self, code: str, attendee: str) -> int:
        order = self.order(code)
        if self._is_over(self.read_event(order["event_id"])):
            raise Refused("The event is over, so its tickets can no longer change.", 409)
        name = pick(attendee, dict.fromkeys(order["attendees"]), "attendee")
        return int(self.db.value("SELECT max(id) FROM tickets WHERE code = ? AND attendee = ?", code, name))

    def _is_over(self, event: Row) -> bool:
        return bool(self.db.value("SELECT over_at <= ? FROM endings WHERE id = ?", self._now, event["id"]))

    def _why_closed(self, event: Row) -> str | None:
        if event["status"] != "LIVE":
            return "This event is not published."
        if self._is_over(event):
            return "This event is over."
        return None if event["seats_left"] else "This event is sold out."


CurrentBoxOffice = Annotated[BoxOffice, Depends()]
