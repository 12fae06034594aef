"""The booking site's pages."""

import datetime as dt
from typing import Annotated

from fastapi import APIRouter, Form, Query, Response

from webmcp_sdk.demo_sites.appointments.diary import read_time
from webmcp_sdk.demo_sites.appointments.studio import Booking, CurrentStudio, Slot, Studio
from webmcp_sdk.demo_sites.kit import Row, Text

PAGE_SIZE = 25
WEEK = dt.timedelta(days=7)

router = APIRouter()


@router.get("/")
def choose_service(studio: CurrentStudio) -> Response:
    return studio.visit.render("services.html")


@router.get("/book/{handle}")
def choose_time(studio: CurrentStudio, handle: str, date: dt.date | None = None) -> Response:
    return _times(studio, studio.service(handle), date)


def _times(studio: Studio, service: Row, wanted: dt.date | None, moving: str = "") -> Response:
    day, openings = studio.next_openings(service, wanted, moving=moving)
    days = studio.diary.days_from(None)
    first = days.index(day) // 7 * 7
    return studio.visit.render(
        "times.html",
        service=service,
        moving=moving,
        wanted=wanted,
        day=day,
        openings=openings,
        week={one: bool(studio.openings(service, one, moving=moving)) for one in days[first : first + 7]},
        earlier=days[first - 7] if first else None,
        later=next(iter(days[first + 7 :]), None),
    )


@router.get("/book/{handle}/details")
def give_details(studio: CurrentStudio, handle: str, slot: Annotated[Slot, Query()]) -> Response:
    service = studio.service(handle)
    booking = service | slot.model_dump() | {"service": service["name"], "time": read_time(slot.time)}
    return studio.visit.render("details.html", booking=booking)


@router.post("/book")
def book(studio: CurrentStudio, wanted: Annotated[Booking, Form()]) -> Response:
    return _to_booking(studio, studio.book(wanted), "You are booked in.")


# The reference is a secret, so it stays out of the path, which analytics and telemetry record.
@router.get("/booking")
def booking(studio: CurrentStudio, reference: str = "") -> Response:
    if not reference:
        return studio.visit.render("find.html")
    found = studio.booking(reference)
    return studio.visit.render("booking.html", booking=found | {"date": dt.date.fromisoformat(found["date"])})


@router.get("/booking/move")
def choose_another_time(studio: CurrentStudio, reference: str, date: dt.date | None = None) -> Response:
    found = studio.upcoming(reference)
    day = date or dt.date.fromisoformat(found["date"])
    return _times(studio, studio.service(found["service"]), day, moving=found["reference"])


@router.post("/booking/move")
def move(studio: CurrentStudio, reference: str, slot: Annotated[Slot, Form()]) -> Response:
    return _to_booking(studio, studio.move(reference, slot), "Your appointment has moved.")


def _to_booking(studio: Studio, booking: Row, message: str) -> Response:
    return studio.visit.redirect(f"/booking?reference={booking['reference']}", message)


@router.post("/booking/cancel")
def cancel(studio: CurrentStudio, reference: str, reason: Annotated[Text, Form()]) -> Response:
    studio.cancel(reference, reason)
    return studio.visit.redirect("/")


@router.get("/about")
def about(studio: CurrentStudio) -> Response:
    return studio.visit.render("about.html")


@router.get("/admin")
def calendar(studio: CurrentStudio, date: dt.date | None = None) -> Response:
    first = date or studio.diary.now.date()
    days = [first + dt.timedelta(days=offset) for offset in range(WEEK.days)]
    bookings = studio.calendar(first, days[-1])
    return studio.visit.render("calendar.html", days=days, bookings=bookings, week=WEEK)


@router.get("/admin/customers")
def customers(studio: CurrentStudio, q: str = "", page: Annotated[int, Query(ge=1)] = 1) -> Response:
    found = studio.customers(q)
    shown = found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    return studio.visit.render("customers.html", customers=shown, q=q, pager=(page, len(found), PAGE_SIZE))
