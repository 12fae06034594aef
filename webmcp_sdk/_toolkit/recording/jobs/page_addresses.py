"""Gives a tool the address of the page that it starts from, with the same placeholders as its route."""

from collections.abc import Callable, Collection
from dataclasses import replace
from urllib.parse import quote

from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.recording.jobs.context import Context
from webmcp_sdk._toolkit.recording.jobs.plan import Plan
from webmcp_sdk._toolkit.recording.jobs.routes import Route, Slot, with_constants
from webmcp_sdk._toolkit.recording.jobs.tries import Try
from webmcp_sdk._toolkit.recording.model import Exchange

_OF_A_SCRIPT = ("X-Requested-With", "HX-Request")


def start_from_page(
    plan: Plan, context: Context, page_in: Callable[[Try], Exchange], fields: Collection[str] = ()
) -> Route:
    """Sets `form_page`, and makes arguments of both addresses' placeholders. Returns the page's route.

    Args:
        page_in: Gives the page of a try.
        fields: The form's own names, which no placeholder may have.
    """

    def route_in(one: Try) -> Route:
        return with_constants(context.routes.of(page_in(one).url), context.may_show)

    page = route_in(plan.job.model)
    if plan.job.role:
        plan.route, page = without_records(plan.route, context), without_records(page, context)
    else:
        free_names = {name: f"current_{name}" for name in fields}
        plan.route, page = plan.route.renamed(free_names), page.renamed(free_names)
        page = page.renamed(_shared_names(page, plan.route))
    plan.add_slots(plan.route, lambda one: one.route)
    plan.add_slots(page, route_in)
    plan.options["form_page"] = str(page)
    # A site may give a dialog only to a request that looks like its script's.
    sent = page_in(plan.job.model).request_headers
    if headers := {name: sent[name] for name in _OF_A_SCRIPT if name in sent}:
        plan.options["form_headers"] = headers
    return page


def without_records(route: Route, context: Context) -> Route:
    """Returns an address for signing in or out, without the record on whose page the owner happened to be."""
    slots = {f"{{{slot.name}}}": slot for slot in route.slots}
    query = []
    for key, text in route.query:
        if text not in slots:
            query.append((key, text))
        elif not {"signin", "signout"}.isdisjoint(words(slots[text].value)):
            query.append((key, quote(slots[text].value, safe=":/")))
    documents = context.history.documents
    path = (
        documents[0].url.raw_path.partition(b"?")[0].decode()
        if "{" in route.path and documents
        else route.path
    )
    return replace(route, path=path, query=tuple(query), slots=())


def _shared_names(page: Route, route: Route) -> dict[str, str]:
    """Returns new names for a page's placeholders, so that one record has one name in both addresses."""
    in_route = {slot.name: slot for slot in route.slots}
    shared = {
        slot.name for slot in page.slots if slot.name in in_route and in_route[slot.name].value == slot.value
    }
    free = [slot for slot in route.slots if slot.name not in shared]
    names = {}
    for slot in (each for each in page.slots if each.name not in shared):
        if twin := next((each for each in free if _is_same_record(each, slot)), None):
            free.remove(twin)
            names[slot.name] = twin.name
        elif slot.name in in_route:
            names[slot.name] = f"page_{slot.name}"
    return names


def _is_same_record(one: Slot, other: Slot) -> bool:
    """Project 1 and task 1 are two records, while the 3 of /cart/add/3 is that of /products/3."""
    are_two_kinds = one.noun != other.noun and all(
        slot.noun not in ("", "cart", "basket") for slot in (one, other)
    )
    return one.value == other.value and (not are_two_kinds or len(one.value) > 2)
