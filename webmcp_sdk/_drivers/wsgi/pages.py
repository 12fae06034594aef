"""Passes a person's WSGI response through a `PageTagger`. Any other keeps its own iterable, for sendfile."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from webmcp_sdk._core.http import Request
from webmcp_sdk._core.publish.pages import PageTagger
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
    fetch_metadata,
    set_conditional_headers,
)


class PageRelay:
    """Runs the app, and stands in for its response while a page is being tagged."""

    _prepared: PageTagger | None = None  # for a request that has validators or a range
    _tagger: PageTagger | None = None  # if the body goes through it
    _passes = False  # the response has started, and its body stays as it is
    _held: tuple[str, Any] | None = None  # start_response's status and exc_info, while they are held back

    def __init__(self, site: Site, environ: Environ, root: str, start_response: StartResponse) -> None:
        self._site, self._environ, self._root = site, environ, root
        self._start_response = start_response

    def run(self, app: WSGIApp) -> Iterable[bytes]:
        self._body = app(self._environ, self._start)
        return self._body if self._passes else self

    def run_conditional(self, app: WSGIApp, request: Request) -> Iterable[bytes]:
        """Runs the app for a request that has validators or a range."""
        self._prepared = self._site.page_tagger(request)
        set_conditional_headers(self._environ, self._prepared.prepare(request))
        return self.run(app)

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._body:
            if (ready := self._feed(chunk, more=True)) is not None:
                yield ready
        if self._tagger and (ready := self._feed(b"", more=False)):
            yield ready

    def close(self) -> None:
        body, self._body = self._body, ()
        close(body)

    def _start(self, status: str, headers: TextHeaders, exc_info: Any = None) -> Callable[[bytes], object]:
        if tagger := self._prepared or self._tagger_for_html(headers):
            own = as_bytes(headers)
            if tagger.start(int(status[:3]), own):
                self._tagger, self._passes, self._held = tagger, False, (status, exc_info)
                return self._write
            if tagger.headers is not own:
                headers = as_text(tagger.headers)
        self._tagger, self._passes, self._held = None, True, None
        return self._start_response(status, headers, exc_info)

    def _tagger_for_html(self, headers: TextHeaders) -> PageTagger | None:
        for name, value in headers:
            if name.lower() == "content-type" and value[:9].lower() == "text/html":
                site, root = self._site, self._root and decoded(self._root).rstrip("/")
                return PageTagger(site.settings, site.catalog, root, fetch_metadata(self._environ))
        return None

    def _write(self, chunk: bytes) -> None:
        if ready := self._feed(chunk, more=True):
            self._write_out(ready)

    def _feed(self, chunk: bytes, *, more: bool) -> bytes | None:
        if self._tagger is None:
            return chunk
        ready = self._tagger.feed(chunk, more)
        if ready is not None and self._held:
            (status, exc_info), self._held = self._held, None
            self._write_out = self._start_response(status, as_text(self._tagger.headers), exc_info)
        return ready
