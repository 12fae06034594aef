"""The booking site's tools: a guest's first, then a booking holder's, then the staff's."""

import datetime as dt
from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI
from pydantic import SecretStr

from webmcp_sdk import Csrf, webmcp_tool
from webmcp_sdk.demo_sites.appointments.studio import Booking, CurrentStudio, Slot, Studio
from webmcp_sdk.demo_sites.kit import CurrentVisit, Row, Text, signed_in, signed_out
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.golden_impls.results import Json, Page, help_on, listing, only

SHOW_BOOKING = "/booking?reference={reference}"
BOOKING_IN_VIEW = ["/booking*", "/admin*"]

router = APIRouter(prefix="/api")


def install(app: FastAPI, **options: Any) -> WebMCP:
    app.include_router(router)
    csrf = Csrf(cookie="appointments_csrf", header="X-CSRF-Token")
    return WebMCP(app, csrf=csrf, login_path="/login", **options)


def is_admin(visit: CurrentVisit) -> bool:
    return bool(visit.require_user("admin"))


@router.get("/services")
@webmcp_tool
def list_services(studio: CurrentStudio) -> Json:
    """List the services, with price, length and providers."""
    shown = ("name", "description", "minutes", "providers")
    return {
        "services": [only(one, *shown) | {"price": studio.price(one["cents"])} for one in studio.services()]
    }


@router.get("/times")
@webmcp_tool
def find_times(studio: CurrentStudio, service: str, date: dt.date | None = None) -> Json:
    """List each provider's free start times for a service, on the first day that has any.

    Args:
        service: Its name.
        date: The day to look from. Default: today.
    """
    day, openings = studio.next_openings(studio.service(service), date)
    full = {"nothing_free_on": date} if date and date != day else {}
    return {**full, "date": day, "weekday": f"{day:%A}", "timezone": "UTC", "times": openings}


@router.get("/help")
@webmcp_tool
def ask_site(studio: CurrentStudio, question: str) -> Json:
    """Look up opening hours, address, contact details and policies."""
    return help_on(question, studio.data.topics)


@router.post("/bookings")
@webmcp_tool(consequential=True, goal=True, rate_limit="10/minute", navigate=SHOW_BOOKING)
def book_appointment(studio: CurrentStudio, booking: Booking) -> Json:
    """Book a service at a free time; no account needed. Tools to move or cancel it then appear."""
    booked = studio.book(booking)
    return _booking(studio, booked) | only(booked, "email", "phone", "notes")


@router.get("/booking")
@webmcp_tool(untrusted_content=True, navigate=SHOW_BOOKING)
def open_booking(studio: CurrentStudio, reference: str) -> Json:
    """Open a booking by its reference. Tools to move or cancel it then appear."""
    booking = studio.booking(reference)
    return _booking(studio, booking) | only(booking, "email", "phone", "notes")


@router.patch("/booking")
@webmcp_tool(
    pages=BOOKING_IN_VIEW, consequential=True, goal=True, untrusted_content=True, navigate=SHOW_BOOKING
)
def move_booking(studio: CurrentStudio, reference: str, slot: Slot) -> Json:
    """Move a booking to another free time. It keeps its provider unless another is named."""
    return _booking(studio, studio.move(reference, slot))


@router.post("/booking/cancel")
@webmcp_tool(
    pages=BOOKING_IN_VIEW,
    consequential=True,
    goal=True,
    untrusted_content=True,
    preview="open_booking",
    confirm="Cancel the {service} of {customer} on {date} at {time}, giving the reason “{reason}”?",
    navigate="/",
)
def cancel_booking(studio: CurrentStudio, reference: str, reason: Annotated[Text, Body(embed=True)]) -> Json:
    """Cancel a booking and free its time. This cannot be undone."""
    return _booking(studio, studio.cancel(reference, reason)) | {"status": "cancelled", "reason": reason}


@router.post("/session")
@webmcp_tool(when=signed_out, rate_limit="10/minute", navigate="/admin")
def sign_in(
    visit: CurrentVisit, username: Annotated[str, Body()], password: Annotated[SecretStr, Body()]
) -> Json:
    """Sign in as staff. Tools for the calendar and customers then appear."""
    user = visit.sign_in(username, password.get_secret_value())
    return {"signed_in_as": user.name, "role": user.role}


@router.delete("/session")
@webmcp_tool(when=signed_in, idempotent=True, navigate="/")
def sign_out(visit: CurrentVisit) -> Json:
    """End the staff session."""
    visit.sign_out()
    return {"signed_out": True}


@router.get("/calendar")
@webmcp_tool(when=signed_in, untrusted_content=True)
def list_appointments(studio: CurrentStudio, date: dt.date | None = None, page: Page = 1) -> Json:
    """List one day's appointments or, with no date, all from today on. A provider sees only their own."""
    found = studio.calendar(date, date) if date else studio.calendar(studio.diary.now.date())
    return listing("appointments", [_appointment(booking) for booking in found], page)


@router.get("/customers")
@webmcp_tool(when=is_admin, untrusted_content=True)
def list_customers(studio: CurrentStudio, query: str = "", page: Page = 1) -> Json:
    """List current customers, or search all customers, former ones too, by name, email or phone."""
    customers = [one | {"former": bool(one["former"])} for one in studio.customers(query)]
    found = listing("customers", customers, page)
    return found if customers else found | {"total_without_query": len(studio.customers())}


def _appointment(booking: Row) -> Json:
    customer = f"{booking['first_name']} {booking['last_name']}"
    return only(booking, "reference", "service", "provider", "date", "time") | {"customer": customer}


def _booking(studio: Studio, booking: Row) -> Json:
    terms = {"minutes": booking["minutes"], "price": studio.price(booking["cents"])}
    return {"status": "booked", **_appointment(booking), **terms}
