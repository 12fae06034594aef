"""The studio's rules, as one visitor meets them."""

import datetime as dt
import re
import secrets
from operator import itemgetter
from typing import Annotated

from fastapi import Depends
from pydantic import AfterValidator, BaseModel, Field

from webmcp_sdk.demo_sites.appointments.diary import Diary, read_time
from webmcp_sdk.demo_sites.kit import LINE_FEEDS, CurrentVisit, Email, Refused, Row, Text, pick, search, slug
from webmcp_sdk.seeds.appointments import Data

CONTACT = ("first_name", "last_name", "email", "phone")


def _phone(value: str) -> str:
    if not re.fullmatch(r"\+?[0-9 ()./-]{1,30}", value) or sum(map(str.isdigit, value)) < 7:
        raise ValueError("must be a number of at least 7 digits, such as +1 555 0100")
    return value


class Slot(BaseModel):
    date: dt.date
    time: str = Field(description="HH:MM, a free start time")
    provider: str = Field("", description="A name, if the customer has a preference")


class Booking(Slot):
    service: str = Field(description="Its name")
    first_name: Text
    last_name: Text
    email: Email
    phone: Annotated[Text, AfterValidator(_phone)]
    notes: Annotated[str, Field(max_length=300), LINE_FEEDS] = ""


def new_reference() -> str:
    """Whoever has a booking's reference can change it, so it is too long to guess. No look-alike letters."""
    return "".join(secrets.choice("23456789ABCDEFGHJKMNPQRSTUVWXYZ") for _ in range(12))


class Studio:
    def __init__(self, visit: CurrentVisit) -> None:
        self.visit = visit
        self.db = visit.db
        self.data: Data = visit.site.data
        self.diary = Diary(self.db, self.data.hours, visit.now.replace(tzinfo=None))

    def price(self, cents: int) -> str:
        return f"{cents / 100:.2f} {self.data.currency}" if cents else "Free"

    def services(self) -> list[Row]:
        offered = self.db.all("SELECT * FROM services WHERE offered ORDER BY id")
        return [service | {"providers": list(self._providers(service["id"]))} for service in offered]

    def service(self, name: str) -> Row:
        """A service that can be booked, by its handle, its name, or enough of its name."""
        if retired := self.db.value("SELECT name FROM services WHERE handle = ? AND NOT offered", slug(name)):
            raise Refused(f"{retired} is no longer offered. Choose another service.", 404)
        return pick(name, self.services(), "service", itemgetter("name"))

    def openings(
        self, service: Row, day: dt.date, provider: str = "", moving: str = ""
    ) -> dict[str, list[str]]:
        """The free times of that day for each provider who has any."""
        return {
            name: times
            for name, key in self._providers(service["id"], provider).items()
            if (times := self.diary.free_times(key, day, service["minutes"], moving))
        }

    def next_openings(
        self, service: Row, first: dt.date | None, provider: str = "", moving: str = ""
    ) -> tuple[dt.date, dict[str, list[str]]]:
        """The first day from then on that has free times, and those times."""
        for day in self.diary.days_from(first):
            if openings := self.openings(service, day, provider, moving):
                return day, openings
        raise Refused(f"No time is free from then until {self.diary.last_day}. Try an earlier day.", 409)

    def book(self, wanted: Booking) -> Row:
        service, contact = self.service(wanted.service), wanted.model_dump(include={*CONTACT})
        reference = new_reference()
        with self.db.transaction():
            slot = self._claim(service, wanted)
            if not self.db.run("UPDATE customers SET former = 0 WHERE email = ?", wanted.email):
                self.db.insert("customers", **contact)
            self.db.insert(
                "appointments",
                **slot,
                **contact,
                reference=reference,
                service_id=service["id"],
                notes=wanted.notes,
            )
            return self._record("booked", reference)

    def booking(self, reference: str) -> Row:
        reference = reference.strip().upper()
        if booking := self.db.one("SELECT * FROM bookings WHERE reference = ?", reference):
            return booking
        if self.db.one("SELECT id FROM history WHERE reference = ?", reference):
            raise Refused("That booking was cancelled. Make a new one if you need it.", 404)
        raise Refused("No booking has that reference. Check it against your confirmation.", 404)

    def upcoming(self, reference: str) -> Row:
        """A booking that can still be moved or cancelled."""
        booking = self.booking(reference)
        if self.has_started(booking):
            raise Refused(
                f"That appointment has started or is over. Write to {self.data.email} about it.", 409
            )
        return booking

    def has_started(self, booking: Row) -> bool:
        return dt.datetime.fromisoformat(f"{booking['date']} {booking['time']}") <= self.diary.now

    def move(self, reference: str, wanted: Slot) -> Row:
        """Give a booking another time, with the same provider unless another is named."""
        with self.db.transaction():
            booking = self.upcoming(reference)
            wanted = wanted.model_copy(update={"provider": wanted.provider or booking["provider"]})
            slot = self._claim(self.service(booking["service"]), wanted, moving=booking["reference"])
            self.db.run(
                "UPDATE appointments SET provider_id = ?, date = ?, time = ? WHERE id = ?",
                *itemgetter("provider_id", "date", "time")(slot),
                booking["id"],
            )
            return self._record("moved", booking["reference"])

    def cancel(self, reference: str, reason: str) -> Row:
        """Delete the appointment. Its customer and its history stay."""
        with self.db.transaction():
            booking = self._record("cancelled", self.upcoming(reference)["reference"], reason)
            self.db.run("DELETE FROM appointments WHERE id = ?", booking["id"])
        self.visit.flash(f"The {booking['service']} on {booking['date']} at {booking['time']} is cancelled.")
        return booking

    def calendar(self, first: dt.date, last: dt.date = dt.date.max) -> list[Row]:
        """The appointments of those days: all for the administrator, and their own for a provider."""
        user = self.visit.require_user("admin", "provider")
        return self.db.all(
            "SELECT * FROM bookings WHERE date BETWEEN ? AND ? AND (? OR provider_id = ?)"
            " ORDER BY date, time",
            str(first),
            str(last),
            user.role == "admin",
            user.id,
        )

    def customers(self, query: str = "") -> list[Row]:
        """Current customers. A search finds former ones too."""
        self.visit.require_user("admin")
        rows = self.db.all(
            "SELECT first_name || ' ' || last_name AS name, email, phone, former FROM customers"
            " WHERE NOT former OR ? ORDER BY former, last_name, first_name",
            bool(query.strip()),
        )
        return search(query, rows, "{0[name]} {0[email]} {0[phone]}".format)

    def _providers(self, service_id: int, name: str = "") -> dict[str, int]:
        """Who gives the service, or the one of them who is named."""
        rows = self.db.all(
            "SELECT id, name FROM skills JOIN users ON id = provider_id WHERE service_id = ? ORDER BY id",
            service_id,
        )
        if name.strip():
            rows = [pick(name, rows, "provider of this service", itemgetter("name"))]
        return {row["name"]: row["id"] for row in rows}

    def _claim(self, service: Row, wanted: Slot, moving: str = "") -> Row:
        """The slot, with a provider who is free then. Call it in the transaction that takes the slot."""
        time = read_time(wanted.time)
        for key in self._providers(service["id"], wanted.provider).values():
            if time in self.diary.free_times(key, wanted.date, service["minutes"], moving):
                return {"provider_id": key, "date": str(wanted.date), "time": time}
        day, openings = self.next_openings(service, wanted.date, wanted.provider, moving)
        free = sorted(set().union(*openings.values()))
        later = next((place for place, other in enumerate(free) if other > time), len(free))
        nearest = ", ".join(free[max(0, later - 2) : later + 3])
        raise Refused(f"{time} on {wanted.date} is not free. The nearest times are on {day}: {nearest}.", 409)

    def _record(self, event: str, reference: str, reason: str = "") -> Row:
        booking = self.booking(reference)
        kept = {name: booking[name] for name in ("reference", "service", "provider", "date", "time", "email")}
        self.db.insert("history", **kept, event=event, reason=reason)
        return booking


CurrentStudio = Annotated[Studio, Depends()]
