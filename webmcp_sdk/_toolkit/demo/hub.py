"""The hub: the list of sites, the sample-traffic button and the usage page."""

import threading
import time
from collections.abc import Sequence
from pathlib import Path

import httpx
from fastapi import FastAPI, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse, RedirectResponse

from webmcp_sdk._drivers.state import state_directory
from webmcp_sdk._drivers.usage.database import UnusableStore
from webmcp_sdk._toolkit.demo.pages import PREFIX, page, static_files
from webmcp_sdk._toolkit.demo.sites import ServedSite
from webmcp_sdk._toolkit.demo.traffic import send_sample_traffic
from webmcp_sdk._toolkit.loopback import HOST
from webmcp_sdk._toolkit.usage.page import render
from webmcp_sdk._toolkit.usage.reader import read_report
from webmcp_sdk._toolkit.usage.view import View

USAGE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
RECORDING_SECONDS = 5


def create_hub(sites: Sequence[ServedSite], *, tools: bool) -> FastAPI:
    store = state_directory() / "usage.db"
    one_at_a_time = threading.Lock()
    hub = FastAPI(openapi_url=None)
    # Otherwise a page elsewhere could point a name of its own at this address, and pass as the hub.
    hub.add_middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost", "*.localhost"])
    hub.mount(f"{PREFIX}/static", static_files)

    def front_page(request: Request, status: int = 200, problem: str = "") -> Response:
        return page("hub.html", status, sites=sites, tools=tools, host=request.url.hostname, problem=problem)

    @hub.get("/")
    def index(request: Request) -> Response:
        return front_page(request)

    @hub.get("/usage")
    def usage(request: Request) -> Response:
        return HTMLResponse(
            render(store, request.query_params), headers={"Content-Security-Policy": USAGE_POLICY}
        )

    @hub.post("/sample-traffic")
    def sample_traffic(request: Request) -> Response:
        if _is_cross_site(request):
            return front_page(request, 403, "Another site asked for sample traffic. Use the button below.")
        if not tools:
            return front_page(request, 409, "There are no tools to call. Start again without --no-webmcp.")
        try:
            with one_at_a_time:
                expected = _sample_calls(store) + send_sample_traffic(sites)
                _wait_until_recorded(store, expected)
        except UnusableStore as error:
            return front_page(request, 500, str(error))
        except httpx.HTTPError as error:
            return front_page(request, 502, f"A site did not answer ({error}). See the demo's terminal.")
        return RedirectResponse("/usage?traffic=all", 303)

    return hub


def _is_cross_site(request: Request) -> bool:
    """Returns whether another site's page sent the request.

    A browser names the page that posts. Other clients send neither header, and act for nobody else.
    """
    own = f"{request.url.scheme}://{request.url.netloc}"
    headers = request.headers
    return headers.get("origin", own) != own or headers.get("sec-fetch-site", "same-origin") != "same-origin"


def _sample_calls(store: Path) -> int:
    return read_report(store, View(range="30d", traffic="sample")).totals.calls


def _wait_until_recorded(store: Path, calls: int) -> None:
    """Waits until the store has that many calls. The sites write their usage a moment after they answer."""
    deadline = time.monotonic() + RECORDING_SECONDS
    while _sample_calls(store) < calls and time.monotonic() < deadline:
        time.sleep(0.1)
