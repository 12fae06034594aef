"""Carries a person's response through the core's `Page`. Any other keeps its own iterable, for sendfile."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from webmcp_sdk._core.http import Request, header
from webmcp_sdk._core.publish.pages import Course, Page, tag_usual_page
from webmcp_sdk._core.site import Site
from webmcp_sdk._drivers.wsgi.environ import (
    Environ,
    StartResponse,
    TextHeaders,
    WSGIApp,
    as_bytes,
    as_text,
    close,
    decoded,
    request_of,
    set_validators,
)


class PageRelay:
    _page: Page | None = None
    _course: Course | None = None  # until the response starts, and then for HTML until its first bytes come
    _held: tuple[str, TextHeaders, Any] | None = None  # the arguments of start_response

    def __init__(
        self, site: Site, environ: Environ, root: str, path: str, start_response: StartResponse
    ) -> None:
        self._site, self._environ, self._root, self._path = site, environ, root, path
        self._start_response = start_response

    def run(self, app: WSGIApp) -> Iterable[bytes]:
        self._body = app(self._environ, self._start)
        return self._body if self._course is Course.PASS else self

    def run_conditional(self, app: WSGIApp, request: Request) -> Iterable[bytes]:
        """For a request that has validators or a range."""
        self._page = self._site.page(request)
        set_validators(self._environ, self._page.request_headers())
        self._app, self._unrouted = app, dict(self._environ)
        return self.run(app)

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._body:
            if self._course is Course.AGAIN:
                break
            if (ready := self._feed(chunk, more=True)) is not None:
                yield ready
        if self._course is Course.AGAIN:
            self.close()
            del self._unrouted["HTTP_RANGE"]
            self._body = self._app(self._unrouted, self._start)
            yield from self
        elif self._course is not Course.PASS:
            yield self._feed(b"", more=False) or b""

    def close(self) -> None:
        body, self._body = self._body, ()
        close(body)

    def _start(self, status: str, headers: TextHeaders, exc_info: Any = None) -> Callable[[bytes], object]:
        self._held, self._course = (status, headers, exc_info), None
        if self._page:
            self._choose_course(self._page)
            return self._write
        for name, value in headers:
            if name.lower() == "content-type" and value[:9].lower() == "text/html":
                return self._write
        self._course = Course.PASS
        return self._start_response(status, headers, exc_info)

    def _write(self, chunk: bytes) -> None:
        if self._course is not Course.AGAIN and (ready := self._feed(chunk, more=True)):
            self._write_out(ready)

    def _feed(self, chunk: bytes, *, more: bool) -> bytes | None:
        if self._course is None and self._held:
            if tagged := self._usual_page(chunk):
                return tagged
            self._page = self._site.page(request_of(self._environ, self._root, self._path))
            self._choose_course(self._page)
        if not (self._page and self._course is Course.FEED):
            return chunk
        ready = self._page.feed(chunk, more)
        if ready is not None and self._held:
            self._release(as_text(self._page.headers))
        return ready

    def _usual_page(self, chunk: bytes) -> bytes | None:
        assert self._held
        if self._environ.get("HTTP_SEC_FETCH_DEST") != "document" or not self._held[0].startswith("200"):
            return None
        site, headers = self._site, as_bytes(self._held[1])
        is_whole = header(headers, b"content-length") == b"%d" % len(chunk)
        root = self._root and decoded(self._root).rstrip("/")
        tagged = is_whole and tag_usual_page(site.settings, site.catalog, root, headers, chunk)
        if not tagged:
            return None
        self._course = Course.PASS
        self._release(as_text(tagged[0]))
        return tagged[1]

    def _choose_course(self, page: Page) -> None:
        assert self._held
        status, headers, _ = self._held
        own = as_bytes(headers)
        self._course = page.start(int(status[:3]), own)
        if self._course is Course.PASS:
            self._release(headers if page.headers is own else as_text(page.headers))

    def _release(self, headers: TextHeaders) -> None:
        assert self._held
        (status, _, exc_info), self._held = self._held, None
        self._write_out = self._start_response(status, headers, exc_info)
