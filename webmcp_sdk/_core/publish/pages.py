"""Adjusts a page request's validators and range, and then tags its response chunk by chunk."""

import mimetypes
from collections.abc import Mapping

from webmcp_sdk._core.http import Headers, Request, header
from webmcp_sdk._core.origins import FORM_HEADER, form_page_headers
from webmcp_sdk._core.publish.catalog import Catalog
from webmcp_sdk._core.publish.tagging import (
    RestOfPage,
    etag_suffix,
    is_attachment,
    tag_page,
    untagged_headers,
    with_vary,
    with_version,
)
from webmcp_sdk._core.settings import Settings

# A request with one of these goes through `PageTagger.prepare`. Any other needs a tagger only for HTML.
CONDITIONAL_HEADERS = frozenset({b"if-none-match", b"if-modified-since", b"range"})

# The request headers that a `PageTagger` is made with.
FETCH_METADATA = (b"sec-fetch-dest", b"sec-fetch-mode", b"sec-purpose")

_VALIDATORS = (b"if-none-match", b"if-modified-since")
_DOCUMENTS = (b"document", b"iframe", b"frame", b"fencedframe", b"embed", b"object")
_WITHOUT_WHOLE_BODY = (204, 205, 206, 304)


class PageTagger:
    """Gives a response to `tag_page`. Call `start` with its headers and, if that is true, `feed`."""

    headers: Headers  # to send: final once `start` returns false, or `feed` returns bytes

    def __init__(self, settings: Settings, catalog: Catalog, root: str, asked: Mapping[bytes, bytes]) -> None:
        """Notes what the request is for. `asked` holds its headers, or at least its FETCH_METADATA."""
        self._settings = settings
        self._catalog = catalog
        self._root = root
        self._is_enabled = settings.is_enabled()
        self._navigated = _is_navigation(asked)
        self._request: Request | None = None  # only after `prepare`
        self._has_current_copy = False  # the browser has cached the page with this version's tag
        self._held: bytes | None = b""  # the body so far. None once the headers are released
        self._rest: RestOfPage | None = None

    def prepare(self, request: Request) -> Headers:
        """Returns the request headers that the app should see.

        A tagged page's ETag ends with the script's version, and the app may answer 304 only for a copy with
        that version. Otherwise a cached page would keep its old tools for as long as its content is the same.
        `Range` is dropped from a request for a page, because the app's offsets do not count the tag.
        """
        self._request = request
        headers = request.headers
        if request.method not in ("GET", "HEAD"):
            return headers
        wants_tag = self._navigated is not False and self._is_enabled and self._settings.inject
        if wants_tag and request.header(b"range") and _asks_for_page(request):
            headers = [pair for pair in headers if pair[0] != b"range"]
        validator = request.header(b"if-none-match")
        may_lack_tag = wants_tag and self._navigated and _may_be_page(request.path)
        if b"-webmcp-" in validator or may_lack_tag:
            headers = [pair for pair in headers if pair[0] not in _VALIDATORS]
            self._has_current_copy = wants_tag and etag_suffix(self._catalog) in validator
            if self._has_current_copy:
                headers.append((b"if-none-match", validator.replace(etag_suffix(self._catalog), b'"')))
        return headers

    def start(self, status: int, headers: Headers) -> bool:
        """Reads the response's headers. True if they must be held back, and the body put through `feed`."""
        self.headers = headers
        if not self._is_enabled:
            return False
        request, settings = self._request, self._settings
        if request and FORM_HEADER in request.by_name:
            self.headers = form_page_headers(headers, request, settings, self._catalog.tools)
        is_page = is_html = header(headers, b"content-type")[:9].lower() == b"text/html"
        if status == 304 and request:
            is_page = is_html or self._has_current_copy or _may_be_page(request.path)
            if self._has_current_copy:
                self._restore_etag()
        if is_html and settings.inject and status not in _WITHOUT_WHOLE_BODY and not is_attachment(headers):
            return True
        if is_page:
            self.headers = untagged_headers(settings, self._navigated, self.headers)
        return False

    def feed(self, chunk: bytes, more: bool) -> bytes | None:
        """Returns the bytes to send in place of a chunk, or None while the headers must still wait."""
        if self._held is None:
            return self._rest.feed(chunk, more) if self._rest else chunk
        self._held += chunk
        tagged = tag_page(
            self._settings, self._catalog, self._root, self._navigated, self.headers, self._held, more
        )
        if tagged is None:
            return None
        self.headers, body, self._rest = tagged
        self._held = None
        return body

    def give_up(self) -> bytes:
        """Stops tagging. Returns what was held back, with the tag if the headers have counted it."""
        if self._held is not None:
            self.headers = untagged_headers(self._settings, self._navigated, self.headers)
        held = self._rest.give_up() if self._rest else self._held
        self._held = self._rest = None
        return held or b""

    def _restore_etag(self) -> None:
        """Gives a 304 the ETag and `Vary` of the tagged page that it confirms."""
        headers = [
            (name, with_version(value, self._catalog) if name == b"etag" else value)
            for name, value in self.headers
        ]
        self.headers = with_vary(headers, self._navigated)


def _is_navigation(asked: Mapping[bytes, bytes]) -> bool | None:
    """Whether a browser will show the response. None for a client that does not say."""
    destination = asked.get(b"sec-fetch-dest")
    if destination == b"empty":  # as from a service worker that passes a navigation on, or a prefetch
        return asked.get(b"sec-fetch-mode") == b"navigate" or b"sec-purpose" in asked
    return None if destination is None else destination in _DOCUMENTS


def _may_be_page(path: str) -> bool:
    """False if the path's extension names another kind of file."""
    extension = "." + path.rpartition(".")[2].lower()
    return mimetypes.types_map.get(extension, "text/html") == "text/html" or extension == ".php"


def _asks_for_page(request: Request) -> bool:
    """True if the path or the headers say that HTML is wanted. A download at /files/7 must still resume."""
    if request.path.lower().endswith(("/", ".html", ".htm")):
        return True
    wants_html = b"text/html" in request.header(b"accept") or request.header(b"sec-fetch-dest") in _DOCUMENTS
    return wants_html and _may_be_page(request.path)
