"""The WSGI middleware: it tags pages, serves the script and takes tool calls. All else passes through."""

from __future__ import annotations  # or each call would evaluate those of `start_response`

import time
from collections.abc import Callable, Iterable
from http.client import responses
from itertools import chain
from typing import Any

from webmcp_sdk._core.call.call import LAST_SHARE_OF_TIMEOUT, Call
from webmcp_sdk._core.call.plain_read import PlainRead, match_plain_read
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.http import Reply, Request, header
from webmcp_sdk._core.publish.catalog import SDK_PREFIX
from webmcp_sdk._core.publish.listing import Listing
from webmcp_sdk._core.publish.pages import CONDITIONAL_HEADERS
from webmcp_sdk._core.results.response import Response
from webmcp_sdk._core.site import OWN_HEADERS, Site
from webmcp_sdk._drivers.base import GATE_KEY, BaseWebMCP
from webmcp_sdk._drivers.wsgi.environ import (
    Environ,
    StartResponse,
    TextHeaders,
    WSGIApp,
    as_bytes,
    as_text,
    close,
    discard_upload,
    environ_key,
    read_body,
    request_of,
)
from webmcp_sdk._drivers.wsgi.pages import PageRelay

WATCHED_KEYS = frozenset(map(environ_key, OWN_HEADERS | CONDITIONAL_HEADERS))


class WSGIMiddleware:
    """Wraps the app, outside its middleware. It leaves a `Call` or `Listing` at GATE_KEY for the gate."""

    def __init__(self, app: WSGIApp, webmcp: BaseWebMCP[Any]) -> None:
        self.app, self._webmcp = app, webmcp

    def __call__(self, environ: Environ, start_response: StartResponse) -> Iterable[bytes]:
        site = self._webmcp._served or self._webmcp._serving()
        root, path = environ.get("SCRIPT_NAME", ""), environ.get("PATH_INFO", "")
        if path[:1] != "/":  # middleware that takes "/" for the prefix has cut it off
            path = "/" + path
        if SDK_PREFIX not in path and environ.keys().isdisjoint(WATCHED_KEYS):
            return PageRelay(site, environ, root, start_response).run(self.app)
        request = request_of(environ, root, path)
        read = match_plain_read(site.services, request)
        if read or site.owns(request):
            reply = self._serve(site, request, read, environ)
            start_response(
                f"{reply.status} {responses.get(reply.status, 'Status')}", as_text(reply.sized_headers())
            )
            return [reply.body]
        return PageRelay(site, environ, root, start_response).run_conditional(self.app, request)

    def _serve(self, site: Site, request: Request, read: PlainRead | None, environ: Environ) -> Reply:
        if not read_body(request, environ):
            return Reply(400, [])
        stream = environ["wsgi.input"]
        reply = self._reply(site, request, read, environ)
        discard_upload(request, stream)
        return reply

    def _reply(self, site: Site, request: Request, read: PlainRead | None, environ: Environ) -> Reply:
        runner = self._webmcp._runner
        served = read if read and read.start() else runner.blocking(site.serve(request))
        if isinstance(served, Reply):
            return served
        # The response is read here and not by the browser, so it should be a plain one.
        environ.update({GATE_KEY: served, "HTTP_ACCEPT_ENCODING": "identity"})
        if isinstance(served, Listing):
            environ["QUERY_STRING"] = ""
            response = self._collect(environ, None)
            return served.reply(response.headers if response else [])
        with served.running():
            response = self._collect(environ, served)
            return served.finish_at_once(response) or runner.blocking(served.finish(response))

    def _collect(self, environ: Environ, call: Call | None) -> Response | None:
        """Runs the app, and reads and closes its response. A commit may come as late as the closing."""
        started: list[Response] = []
        written: list[bytes] = []

        def start_response(
            status: str, headers: TextHeaders, exc_info: Any = None
        ) -> Callable[[bytes], None]:
            started[:] = [Response(int(status[:3]), as_bytes(headers))]
            return written.append

        try:
            body = self.app(environ, start_response)
            try:
                chunks = iter(body)
                first = next(chunks, b"")  # an app may start its response as late as this
                is_usable = not call or drain(call, started[0], chain(written, [first], chunks))
            finally:
                close(body)
        except Exception as error:
            # A WSGI server would answer 500 in place of our answer, so it is logged here and not raised.
            log_fault("The app raised while it handled %s.", call.tool.name if call else "a listing of tools")
            if call:
                call.facts.note_exception(error)
            return None
        finally:
            environ[GATE_KEY] = None
        return started[0] if is_usable else None


def drain(call: Call, response: Response, chunks: Iterable[bytes]) -> bool:
    """Reads as much as is wanted. False for a write that was cut off, which may have rolled it back."""
    is_read = call.tool.read_only
    deadline = time.monotonic() + call.tool.timeout * (1 - LAST_SHARE_OF_TIMEOUT)
    is_wanted = True
    for chunk in chunks:
        is_wanted = is_wanted and response.add(chunk, True)
        # A write's response of known length runs to its end.
        may_cut = is_read or not header(response.headers, b"content-length")
        if may_cut and (not is_wanted or (is_read and time.monotonic() > deadline)):
            return is_read
    if is_wanted:
        response.add(b"", False)
    return True
