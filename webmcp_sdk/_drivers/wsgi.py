"""The WSGI driver: it tags pages, serves the script and takes tool calls. All else passes through."""

import io
import time
from collections.abc import Callable, Iterable, Iterator
from http.client import responses
from itertools import chain
from typing import Any

from webmcp_sdk._core.call.call import Call
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.http import Headers, Reply, Request, header
from webmcp_sdk._core.publish.catalog import SDK_PREFIX
from webmcp_sdk._core.publish.listing import Listing
from webmcp_sdk._core.publish.pages import CONDITIONS, Course, Page
from webmcp_sdk._core.results.response import Response
from webmcp_sdk._core.site import BODY_BYTES, OWN_HEADERS, Site
from webmcp_sdk._drivers.base import GATE_KEY, BaseWebMCP

Environ = dict[str, Any]
TextHeaders = list[tuple[str, str]]
StartResponse = Callable[..., Callable[[bytes], object]]
WSGIApp = Callable[[Environ, StartResponse], Iterable[bytes]]

WATCHED_KEYS = frozenset(
    "HTTP_" + name.decode().upper().replace("-", "_") for name in OWN_HEADERS | CONDITIONS
)
# In the last tenth of the timeout, a read's unfinished stream is no longer waited for.
_PATIENCE = 0.9


class WSGIMiddleware:
    """Goes outside the host's middleware. The adapter's gate finds a `Call` or `Listing` at GATE_KEY."""

    def __init__(self, app: WSGIApp, webmcp: BaseWebMCP[Any]) -> None:
        self.app, self._webmcp = app, webmcp

    def __call__(self, environ: Environ, start_response: StartResponse) -> Iterable[bytes]:
        site = self._webmcp._serving()
        root, path = environ.get("SCRIPT_NAME", ""), environ.get("PATH_INFO", "")
        if path[:1] != "/":  # middleware that takes "/" for the prefix has cut it off
            path = "/" + path
        if SDK_PREFIX not in path and environ.keys().isdisjoint(WATCHED_KEYS):
            return _PageRelay(lambda: site.page(request_of(environ, root, path)), start_response).run(
                self.app, environ
            )
        request = request_of(environ, root, path)
        if site.owns(request):
            reply = self._serve(site, request, environ)
            start_response(
                f"{reply.status} {responses.get(reply.status, 'Status')}", as_text(reply.sized_headers())
            )
            return [reply.body]
        page = site.page(request)
        set_validators(environ, page.request_headers())
        return _PageRelay(lambda: page, start_response, unrouted=dict(environ)).run(self.app, environ)

    def _serve(self, site: Site, request: Request, environ: Environ) -> Reply:
        if not read_body(request, environ):
            return Reply(400, [])
        performer = self._webmcp._performer
        served = performer.blocking(site.serve(request))
        if isinstance(served, Reply):
            return served
        # The response is read here and not by the browser, so it should be a plain one.
        environ.update({GATE_KEY: served, "HTTP_ACCEPT_ENCODING": "identity"})
        if isinstance(served, Listing):
            environ["QUERY_STRING"] = ""
            response = self._collect(environ, None)
            return served.reply(response.headers if response else [])
        with served.running():
            return performer.blocking(served.finish(self._collect(environ, served)))

    def _collect(self, environ: Environ, call: Call | None) -> Response | None:
        """Closes the app's response first, since that is where a commit may come."""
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
                _close(body)
        except Exception as error:
            # A WSGI server would answer 500 in place of our answer, so it is logged here and not raised.
            log_fault("The app raised while it handled %s.", call.tool.name if call else "a listing of tools")
            if call:
                call.evidence.raised = error
            return None
        finally:
            environ[GATE_KEY] = None
        return started[0] if is_usable else None


def drain(call: Call, response: Response, chunks: Iterable[bytes]) -> bool:
    """Reads as much as is wanted. False for a write that was cut off, which may have rolled it back."""
    is_read = call.tool.read_only
    deadline = time.monotonic() + call.tool.timeout * _PATIENCE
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


def request_of(environ: Environ, root: str, path: str) -> Request:
    """Inner middleware may rewrite the root and the path, so those are given as they were on arrival."""
    headers = [
        (
            key.removeprefix("HTTP_").replace("_", "-").lower().encode("latin-1"),
            value.encode("latin-1", "replace"),
        )
        for key, value in environ.items()
        if key.startswith("HTTP_") or (key == "CONTENT_TYPE" and value)
    ]
    query = environ.get("QUERY_STRING", "").encode("latin-1", "replace")
    return Request(environ["REQUEST_METHOD"], _decoded(root).rstrip("/"), _decoded(path), query, headers)


def read_body(request: Request, environ: Environ) -> bool:
    """Gives the request the start of its body, and leaves all of it for the app. False if the client left."""
    declared = environ.get("CONTENT_LENGTH") or ""
    length = int(declared) if declared.isdecimal() else None if environ.get("wsgi.input_terminated") else 0
    stream, wanted = environ["wsgi.input"], BODY_BYTES + 1 if length is None else min(length, BODY_BYTES + 1)
    body = bytearray()
    while len(body) < wanted and (chunk := stream.read(wanted - len(body))):
        body += chunk
    request.body = bytes(body)
    rest = None if length is None else length - len(body)
    environ["wsgi.input"] = io.BufferedReader(_Rejoined(request.body, stream, rest))
    return length is None or len(body) == wanted


def set_validators(environ: Environ, headers: Headers) -> None:
    for name, key in (
        (b"if-none-match", "HTTP_IF_NONE_MATCH"),
        (b"if-modified-since", "HTTP_IF_MODIFIED_SINCE"),
    ):
        environ.pop(key, None)
        if value := header(headers, name):
            environ[key] = value.decode("latin-1")


def as_bytes(headers: Iterable[tuple[str, str]]) -> Headers:
    return [(name.lower().encode("latin-1"), value.encode("latin-1", "replace")) for name, value in headers]


def as_text(headers: Headers) -> TextHeaders:
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, value in headers]


def _decoded(text: str) -> str:
    return text.encode("latin-1", "replace").decode("utf-8", "replace")


def _close(body: Iterable[bytes]) -> None:
    if close := getattr(body, "close", None):
        close()


class _Rejoined(io.RawIOBase):
    """What was read of a body, and then the rest: `left` bytes, or all that comes."""

    def __init__(self, start: bytes, stream: Any, left: int | None) -> None:
        self._start, self._stream, self._left = io.BytesIO(start), stream, left

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._start.readinto(buffer):
            return count
        size = len(buffer) if self._left is None else min(len(buffer), self._left)
        data = self._stream.read(size) if size else b""
        self._left = self._left and self._left - len(data)
        buffer[: len(data)] = data
        return len(data)


class _PageRelay:
    """Carries a person's response through the core's `Page`. Any other keeps its own iterable, for sendfile.

    Args:
        unrouted: For a request that has validators or a range: its environ, should the app be asked again.
    """

    def __init__(
        self, new_page: Callable[[], Page], start_response: StartResponse, unrouted: Environ | None = None
    ) -> None:
        self._new_page, self._start_response, self._unrouted = new_page, start_response, unrouted
        self._course: Course | None = None
        self._held: tuple[str, Any] | None = None

    def run(self, app: WSGIApp, environ: Environ) -> Iterable[bytes]:
        self._app, self._body = app, app(environ, self._start)
        return self._body if self._course is Course.PASS else self

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._body:
            if self._course is Course.AGAIN:
                break
            if (ready := self._feed(chunk, more=True)) is not None:
                yield ready
        if self._course is Course.AGAIN and self._unrouted:
            self.close()
            del self._unrouted["HTTP_RANGE"]
            self._body = self._app(self._unrouted, self._start)
            yield from self
        elif self._course is Course.FEED:
            yield self._feed(b"", more=False) or b""

    def close(self) -> None:
        body, self._body = self._body, ()
        _close(body)

    def _start(self, status: str, headers: TextHeaders, exc_info: Any = None) -> Callable[[bytes], object]:
        self._course = Course.PASS
        if self._unrouted or any(
            name.lower() == "content-type" and "html" in value.lower() for name, value in headers
        ):
            self._page, own = self._new_page(), as_bytes(headers)
            self._course = self._page.start(int(status[:3]), own)
            headers = headers if self._page.headers is own else as_text(self._page.headers)
        if self._course is Course.PASS:
            return self._start_response(status, headers, exc_info)
        self._held = (status, exc_info)
        return self._write

    def _write(self, chunk: bytes) -> None:
        if self._course is Course.FEED and (ready := self._feed(chunk, more=True)):
            self._write_out(ready)

    def _feed(self, chunk: bytes, *, more: bool) -> bytes | None:
        if self._course is not Course.FEED:
            return chunk
        ready = self._page.feed(chunk, more)
        if ready is not None and self._held:
            (status, exc_info), self._held = self._held, None
            self._write_out = self._start_response(status, as_text(self._page.headers), exc_info)
        return ready
