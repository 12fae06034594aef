"""What only the organizer may see and do."""

from datetime import date
from typing import Annotated

from fastapi import Depends
from pydantic import BaseModel, ConfigDict

from webmcp_sdk.demo_sites.events.box_office import BoxOffice
from webmcp_sdk.demo_sites.kit import CurrentVisit, Database, Refused, Row, edited
from webmcp_sdk.seeds.events import Event, Status


class EventForm(Event):
    model_config = ConfigDict(extra="ignore")


class EventChanges(BaseModel):
    title: str | None = None
    status: Status | None = None
    day: date | None = None
    starts: str | None = None
    ends: str | None = None
    venue: str | None = None
    description: str | None = None
    schedule: str | None = None
    seats: int | None = None
    max_per_order: int | None = None


class BackOffice:
    def __init__(self, visit: CurrentVisit) -> None:
        visit.require_user("organizer")
        self.visit = visit
        self.db: Database = visit.db
        self.box_office = BoxOffice(visit)

    def events(self, *, page: int = 1, size: int) -> tuple[int, list[Row]]:
        """How many events there are, and one page of them, the latest first."""
        rows = self.db.all("SELECT id FROM events ORDER BY day DESC, id LIMIT ?, ?", (page - 1) * size, size)
        return self.db.value("SELECT count(*) FROM events"), [
            self.box_office.read_event(r["id"]) for r in rows
        ]

    def attendees(self, event: Row, *, page: int = 1, size: int) -> list[Row]:
        return self.db.all(
            'SELECT attendee AS name, email, code AS "order" FROM orders JOIN tickets USING (code)'
            " WHERE event_id = ? ORDER BY id LIMIT ?, ?",
            event["id"],
            (page - 1) * size,
            size,
        )

    def create(self, form: Event) -> Row:
        with self.db.transaction():
            self._check_title(form.title)
            return self.box_office.read_event(self.db.insert("events", **form.model_dump(mode="json")))

    def update(self, name: str, changes: EventForm | EventChanges) -> Row:
        with self.db.transaction():
            event = self.box_office.event(name)
            form = edited(EventForm, event, changes)
            self._check_title(form.title, event["id"])
            if form.seats < event["sold"]:
                raise Refused(f"Tickets taken: {event['sold']}. Keep at least as many seats.", 409)
            if form.status == "DRAFT" and event["sold"]:
                raise Refused(
                    "People hold tickets, so this cannot be a draft again. Archive it instead.", 409
                )
            row = form.model_dump(mode="json")
            columns = ", ".join(f"{column} = ?" for column in row)
            self.db.run(f"UPDATE events SET {columns} WHERE id = ?", *row.values(), event["id"])
            return self.box_office.read_event(event["id"])

    def _check_title(self, title: str, own_id: int = 0) -> None:
        if title.isdecimal():
            raise Refused("A title cannot be a number alone. Add a word.")
        if self.db.one("SELECT id FROM events WHERE title = ? AND id != ?", title, own_id):
            raise Refused(f"Another event is called {title}. Choose a different title.", 409)


CurrentBackOffice = Annotated[BackOffice, Depends()]
