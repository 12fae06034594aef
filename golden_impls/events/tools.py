"""The events site's tools. The page supplies what it already shows: the event, or the order."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI, Query
from pydantic import SecretStr

from webmcp_sdk import Csrf, webmcp_tool
from webmcp_sdk.demo_sites.events.back_office import CurrentBackOffice, EventChanges, EventForm
from webmcp_sdk.demo_sites.events.box_office import CurrentBoxOffice, FullName, Registration
from webmcp_sdk.demo_sites.kit import CurrentVisit, OptionalText, Row, Text, signed_in, signed_out
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.golden_impls.results import PAGE_SIZE, Json, Page, help_on, listing, only

Line = Annotated[Text, Body()]
Title = Annotated[str, Query(description="Its title.")]

ORDER_PAGE = "/checkout/*/{code}/summary"
SHOW_ORDER = "/checkout/{event_id}/{code}/summary"
PUBLIC_PAGES = ["/event/{event}/*", "/checkout/{event}/*", "/events*", "/orders"]

router = APIRouter(prefix="/api")


def install(app: FastAPI, **options: Any) -> WebMCP:
    app.include_router(router)
    csrf = Csrf(cookie="events_csrf", header="X-CSRF-Token")
    return WebMCP(app, csrf=csrf, login_path="/auth/login", **options)


@router.get("/events")
@webmcp_tool(navigate="/events?q={query}&past={past}")
def search_events(
    office: CurrentBoxOffice, query: OptionalText = "", past: bool = False, page: Page = 1
) -> Json:
    """Find upcoming or past events. The page goes to their list."""
    total, events = office.find(query, past=past, size=page * PAGE_SIZE)
    listed = [only(event, "title", "when", "where") for event in events]
    found = listing("events", listed, page, total, query=query, past=past)
    return found if total else found | {"upcoming": [event["title"] for event in office.find(size=3)[1]]}


@router.get("/event")
@webmcp_tool(pages=[*PUBLIC_PAGES, "/manage/*"])
def get_event(office: CurrentBoxOffice, event: Title) -> Json:
    """Get an event's date, place, schedule, ticket limit and seats left."""
    found = office.event(event)
    about = only(found, "title", "description", "when", "where", "arrival", "sessions")
    return about | {"price": "free"} | only(found, "ticket", "max_per_order", "seats_left", "closed")


@router.get("/answers")
@webmcp_tool(pages=PUBLIC_PAGES)
def ask_site(office: CurrentBoxOffice, question: str, event: Title = "") -> Json:
    """Search policies and practical details. No answer means the site does not say."""
    return help_on(question, office.topics(office.event(event) if event else None))


@router.post("/orders")
@webmcp_tool(pages=PUBLIC_PAGES, consequential=True, goal=True, rate_limit="10/minute", navigate=SHOW_ORDER)
def register_for_event(office: CurrentBoxOffice, event: Title, buyer: Registration) -> Json:
    """Order an event's tickets in the buyer's name."""
    return office.register(event, buyer)


# A POST, although it only reads, to keep the email out of addresses and logs.
@router.post("/orders/lookup")
@webmcp_tool(pages=PUBLIC_PAGES, read_only=True, rate_limit="20/minute", navigate=SHOW_ORDER)
def get_order(office: CurrentBoxOffice, code: Line, email: Line) -> Json:
    """Look up an order by code and buyer's email. Tools to release or pass on tickets then appear."""
    return office.look_up(code, email)


@router.post("/orders/{code}/release")
@webmcp_tool(
    pages=ORDER_PAGE,
    consequential=True,
    confirm="Give up the tickets of {attendees}, in the order {code}?",
    navigate=SHOW_ORDER,
)
def release_tickets(
    office: CurrentBoxOffice, code: str, attendees: Annotated[list[str], Body(embed=True, min_length=1)]
) -> Json:
    """Give up tickets of the order on screen, one for each name. Releasing them all cancels the order."""
    return office.release(code, attendees)


@router.post("/orders/{code}/transfer")
@webmcp_tool(pages=ORDER_PAGE, navigate=SHOW_ORDER)
def transfer_ticket(
    office: CurrentBoxOffice, code: str, attendee: Line, to: Annotated[FullName, Body()]
) -> Json:
    """Pass one attendee's ticket, in the order on screen, to another person. Give full names."""
    return office.transfer(code, attendee, to)


@router.post("/session")
@webmcp_tool(when=signed_out, rate_limit="10/minute", navigate="/manage/events")
def sign_in(visit: CurrentVisit, email: Line, password: Annotated[SecretStr, Body()]) -> Json:
    """Sign in as the organizer. Tools for sales and events then appear."""
    return {"signed_in_as": visit.sign_in(email, password.get_secret_value()).name}


@router.delete("/session")
@webmcp_tool(when=signed_in, idempotent=True, navigate="/auth/login")
def sign_out(visit: CurrentVisit) -> Json:
    """End the organizer's session."""
    visit.sign_out()
    return {"signed_out": True}


@router.get("/manage/events")
@webmcp_tool(when=signed_in)
def sales_summary(office: CurrentBackOffice, page: Page = 1) -> Json:
    """List all of the organizer's events, the latest first, each with its status and tickets sold."""
    total, events = office.events(size=page * PAGE_SIZE)
    return listing("events", [_sales(event) for event in events], page, total)


@router.get("/manage/attendees")
@webmcp_tool(when=signed_in, untrusted_content=True)
def list_attendees(office: CurrentBackOffice, event: str, page: Page = 1) -> Json:
    """List who holds tickets for an event, given its title."""
    found = office.box_office.event(event)
    return listing("attendees", office.attendees(found, size=page * PAGE_SIZE), page, found["sold"])


@router.post("/manage/events")
@webmcp_tool(when=signed_in, goal=True, navigate="/manage/event/{id}")
def create_event(office: CurrentBackOffice, event: EventForm) -> Json:
    """Create an event with free tickets. The public sees it once it is published."""
    return _saved(office.create(event))


@router.patch("/manage/events")
@webmcp_tool(when=signed_in, idempotent=True, navigate="/manage/event/{id}")
def update_event(office: CurrentBackOffice, event: str, changes: EventChanges) -> Json:
    """Change an event, given its present title. Fields that are left out stay as they are."""
    return _saved(office.update(event, changes))


def _sales(event: Row) -> Json:
    return only(event, "id", "title", "day", "status", "seats", "sold", "max_per_order")


def _saved(event: Row) -> Json:
    return _sales(event) | only(event, "starts", "ends", "venue", "ticket", "description", "sessions")
