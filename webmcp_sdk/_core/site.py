"""Decides which requests are the SDK's, and routes each. Drivers try `match_plain_read` first."""

import re

from webmcp_sdk._core.answer import CHECK_FIRST, Answer, compact, failure, refusal
from webmcp_sdk._core.call.admission import store_down
from webmcp_sdk._core.call.call import Call
from webmcp_sdk._core.call.duplicates import LOOKUP_HEADER, answer_lookup
from webmcp_sdk._core.call.full_call import FullCall
from webmcp_sdk._core.call.reports import Reports
from webmcp_sdk._core.call.request import MAX_ARGUMENT_BYTES
from webmcp_sdk._core.call.services import Services
from webmcp_sdk._core.call_headers import CALL_HEADERS, CALL_ID, MalformedHeaders, parse_call_headers
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_fault, log_own_fault
from webmcp_sdk._core.http import Reply, Request, text_reply
from webmcp_sdk._core.observe.observer import Observer
from webmcp_sdk._core.origins import (
    FORM_HEADER,
    allowed_origin,
    is_cross_origin,
    is_own_preflight,
    preflight,
    with_cors,
)
from webmcp_sdk._core.publish.catalog import (
    CATALOG_PATH,
    LEDGER_PATH,
    MASK_PATH,
    REPORT_PATH,
    SCRIPT_PATH,
    Catalog,
)
from webmcp_sdk._core.publish.listing import Listing, serve_catalog
from webmcp_sdk._core.publish.pages import PageTagger
from webmcp_sdk._core.results.client_results import mask_client_result
from webmcp_sdk._core.settings import Settings
from webmcp_sdk._core.steps import Flow, StoreDown

# A driver reads a little more than this of a body before `serve`. The app gets any rest as it comes.
BODY_BYTES = MAX_ARGUMENT_BYTES
# A request with none of these headers, to a path outside SDK_PREFIX, is never the SDK's.
OWN_HEADERS = CALL_HEADERS | {b"access-control-request-headers", FORM_HEADER}

_PATHS = frozenset({SCRIPT_PATH, CATALOG_PATH, REPORT_PATH, LEDGER_PATH, MASK_PATH})


class Site:
    def __init__(self, tools: list[Tool], settings: Settings, observer: Observer) -> None:
        self.settings, self.catalog = settings, Catalog(tools, settings)
        self.services = Services(settings, self.catalog, observer)
        self._reports = Reports(self.services)

    def owns(self, request: Request) -> bool:
        """Returns whether the SDK answers this request. Of a person's request, it only tags the page."""
        return _is_call(request) or request.path in _PATHS or is_own_preflight(request, self.settings)

    def page_tagger(self, request: Request) -> PageTagger:
        return PageTagger(self.settings, self.catalog, request.root, request.by_name)

    def serve(self, request: Request) -> Flow[Reply | Call | Listing]:
        """Returns the reply, or what the driver must first take through the app."""
        try:
            served = yield from self._serve(request)
        except Exception:
            log_own_fault("A request to the SDK failed before it reached the app.")
            message = (
                f"The site failed while handling the call. {CHECK_FIRST}"  # an earlier copy may have run
            )
            served = failure(500, "server_error", "unknown", message).reply()
        return with_cors(served, request, self.settings) if isinstance(served, Reply) else served

    def _serve(self, request: Request) -> Flow[Reply | Call | Listing]:
        if request.method == "OPTIONS" and allowed_origin(request, self.settings):
            return preflight(request)
        if _is_call(request):
            if request.header(LOOKUP_HEADER):
                return (yield from answer_lookup(self.services, request))
            try:
                call = FullCall(self.services, parse_call_headers(request.headers), request)
            except MalformedHeaders as problem:
                return refusal(400, "rejected", str(problem)).reply()
            return (yield from call.arrive()) or call
        if request.path in (SCRIPT_PATH, CATALOG_PATH):
            return serve_catalog(self.catalog, self.settings, request)
        if request.method != "POST":
            return text_reply(405, "Use POST.")
        if is_cross_origin(request) and not allowed_origin(request, self.settings):
            return text_reply(403, "Only this site's own pages may send this.")
        if request.path == REPORT_PATH:
            return (yield from self._reports.take(request))
        if request.path == MASK_PATH:
            return mask_client_result(request.body, self.catalog.tools, self.settings)
        return (yield from self._name_ledger(request)).reply()

    def _name_ledger(self, request: Request) -> Flow[Answer]:
        """Tells the script which ledger the site has. A write then runs under that ledger or not at all.

        Nothing else could tell a host that a request is Chromium's own copy of one that another host ran.
        Before the script tells a proxy's refusal as a failure, it asks again, and closes the call's id.
        """
        call_id = request.header(b"webmcp-asks").decode("latin-1")
        if not self.settings.is_enabled():
            return refusal(503, "unavailable", "This site's tools are switched off.", "stale")
        if not re.fullmatch(CALL_ID, call_id):
            log_fault("Agents' writes are refused: a proxy drops the WebMCP-* headers.", traceback=False)
            return store_down()
        try:
            state = yield from self.services.ledger.state(call_id, close=request.query == b"close")
        except StoreDown:
            return store_down()
        return Answer(200, compact(state))


def _is_call(request: Request) -> bool:
    return not CALL_HEADERS.isdisjoint(request.by_name)
