"""The events site's pages."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response
from pydantic import model_validator

from webmcp_sdk.demo_sites.events.back_office import CurrentBackOffice, EventForm
from webmcp_sdk.demo_sites.events.box_office import CurrentBoxOffice, Registration
from webmcp_sdk.demo_sites.kit import CurrentEditForm, CurrentVisit, Row, Text

LOGIN = "/auth/login"
PAGE_SIZE = 12
Page = Annotated[int, Query(ge=1)]

router = APIRouter()


class RegistrationForm(Registration):
    """The page has a field of its own for each attendee, so that a refusal can put each name back."""

    @model_validator(mode="before")
    @classmethod
    def _gather_attendees(cls, fields: Row) -> Row:
        names = [value for key, value in fields.items() if key.startswith("attendee_") and value.strip()]
        return fields | {"attendees": names}


@router.get("/")
def home(visit: CurrentVisit) -> Response:
    return visit.redirect("/manage/events" if visit.user else LOGIN)


@router.get("/events")
@router.get("/events/1/{_slug}")
def listing(office: CurrentBoxOffice, q: str = "", past: bool = False, page: Page = 1) -> Response:
    total, events = office.find(q, past=past, page=page, size=PAGE_SIZE)
    return office.visit.render(
        "listing.html", events=events, total=total, query=q, past=past, page=page, size=PAGE_SIZE
    )


@router.get("/event/{event}/{_slug}")
def event_page(office: CurrentBoxOffice, event: str) -> Response:
    # Links to an event outlive it, and the site's own start page is one of them.
    if office.visit.user is None and office.was_withdrawn(event):
        office.visit.flash("The organizer has withdrawn that event.", "error")
        return office.visit.redirect("/events")
    return office.visit.render("event.html", event=office.event(event))


@router.get("/checkout/{event}/details")
def details(office: CurrentBoxOffice, event: str, quantity: int = 1) -> Response:
    found = office.event(event)
    office.check_quantity(found, quantity)
    return office.visit.render("details.html", event=found, quantity=quantity)


@router.post("/checkout/{event}/details")
def register(office: CurrentBoxOffice, event: str, form: Annotated[RegistrationForm, Form()]) -> Response:
    return office.visit.redirect(_summary(office.register(event, form)), "You are registered.")


@router.get("/checkout/{_event}/{code}/summary")
def summary(office: CurrentBoxOffice, code: str) -> Response:
    order = office.order(code)
    return office.visit.render("summary.html", order=order, event=office.read_event(order["event_id"]))


@router.get("/orders")
def orders(office: CurrentBoxOffice) -> Response:
    return office.visit.render("orders.html", orders=office.orders())


@router.post("/orders")
def look_up(
    office: CurrentBoxOffice, code: Annotated[str, Form()], email: Annotated[str, Form()]
) -> Response:
    return office.visit.redirect(_summary(office.look_up(code, email)))


@router.post("/orders/{code}/release")
def release(office: CurrentBoxOffice, code: str, attendee: Annotated[str, Form()]) -> Response:
    return office.visit.redirect(_summary(office.release(code, [attendee])), "The ticket is released.")


@router.post("/orders/{code}/transfer")
def transfer(
    office: CurrentBoxOffice, code: str, attendee: Annotated[str, Form()], to: Annotated[Text, Form()]
) -> Response:
    return office.visit.redirect(_summary(office.transfer(code, attendee, to)), "The ticket is passed on.")


@router.get("/manage/events")
def dashboard(office: CurrentBackOffice, page: Page = 1) -> Response:
    total, events = office.events(page=page, size=PAGE_SIZE)
    return office.visit.render("dashboard.html", events=events, total=total, page=page, size=PAGE_SIZE)


@router.get("/manage/events/new")
def new_event(office: CurrentBackOffice) -> Response:
    return office.visit.render("new_event.html")


@router.post("/manage/events/new")
def create_event(office: CurrentBackOffice, form: Annotated[EventForm, Form()]) -> Response:
    return office.visit.redirect(f"/manage/event/{office.create(form)['id']}", "The event is created.")


@router.get("/manage/event/{event}")
def manage_event(office: CurrentBackOffice, event: str, page: Page = 1) -> Response:
    found = office.box_office.event(event)
    attendees = office.attendees(found, page=page, size=PAGE_SIZE)
    return office.visit.render("manage.html", event=found, attendees=attendees, page=page, size=PAGE_SIZE)


@router.post("/manage/event/{event}")
def update_event(
    office: CurrentBackOffice, event: str, details: Annotated[EventForm, Form()], form: CurrentEditForm
) -> Response:
    with office.db.transaction():
        form.refuse_if_stale(office.box_office.event(event))
        saved = office.update(event, details)
    return office.visit.redirect(f"/manage/event/{saved['id']}", "The event is saved.")


def _summary(order: Row) -> str:
    return f"/checkout/{order['event_id']}/{order['code']}/summary"
