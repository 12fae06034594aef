"""Adds the script's tag to an HTML response, and corrects the headers that describe its body.

Every page of the site comes through here, so work that few pages need is done only for those.
"""

import mimetypes
from collections.abc import Mapping

from webmcp_sdk._core.codings import Coding, coding_for
from webmcp_sdk._core.faults import log_fault, log_own_fault
from webmcp_sdk._core.http import Headers, Request, varying
from webmcp_sdk._core.origins import FORM_HEADER, form_page_headers
from webmcp_sdk._core.publish import csp
from webmcp_sdk._core.publish.catalog import Catalog
from webmcp_sdk._core.publish.head import (
    CannotTag,
    after_charset,
    end_of_head,
    has_policy_after,
    log_utf16,
    start_of_head,
)
from webmcp_sdk._core.settings import Settings

# A request with one of these goes through `PageTagger.prepare`. Any other needs a tagger only for HTML.
CONDITIONAL_HEADERS = frozenset({b"if-none-match", b"if-modified-since", b"range"})

# The request headers that a `PageTagger` is made with.
FETCH_METADATA = (b"sec-fetch-dest", b"sec-fetch-mode", b"sec-purpose")

_VALIDATORS = (b"if-none-match", b"if-modified-since")
_STALE_AFTER_TAGGING = frozenset(
    {b"content-length", b"etag", b"accept-ranges", b"content-md5", b"content-digest", b"repr-digest"}
)
_CACHING = frozenset({b"etag", b"last-modified", b"cache-control", b"expires"})
_VARY = b"Sec-Fetch-Dest, Sec-Fetch-Mode"
_POLICIES = frozenset(
    {
        b"content-security-policy",
        b"content-security-policy-report-only",
        b"integrity-policy",
        b"integrity-policy-report-only",
    }
)
_DOCUMENTS = (b"document", b"iframe", b"frame", b"fencedframe", b"embed", b"object")
_WITHOUT_WHOLE_BODY = (204, 205, 206, 304)


class PageTagger:
    """Tags one response. Call `start` with its headers and, if that returns true, `feed` with its body."""

    headers: Headers  # to send: final once `start` returns false, or `feed` returns bytes

    _request: Request | None = None  # only after `prepare`
    _has_current_copy = False  # the browser has cached the page with this version's tag
    _coding: Coding | None = None
    _nonce: str | None = None
    _needs_hash = False
    _tag = b""
    _held = b""  # the body as it came, while the headers are held back
    _unsent = b""  # decoded bytes whose place before or after the tag is not known yet
    _has_started = False  # the headers have been released
    _is_in_head = False  # the tag is still to be written

    def __init__(self, settings: Settings, catalog: Catalog, root: str, asked: Mapping[bytes, bytes]) -> None:
        """Notes what the request is for.

        `asked` holds the request's headers, or at least its FETCH_METADATA.
        """
        self._settings = settings
        self._catalog = catalog
        self._root = root
        self._is_enabled = settings.is_enabled()
        self._destination = destination = asked.get(b"sec-fetch-dest")
        # A service worker that passes a navigation on, and a prefetch, name no destination.
        self._is_navigation = destination in _DOCUMENTS or (
            destination == b"empty"
            and (asked.get(b"sec-fetch-mode") == b"navigate" or b"sec-purpose" in asked)
        )
        self._is_shown = self._is_navigation or destination is None  # not fetched by the site's own script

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
        wants_tag = self._is_shown and self._is_enabled and self._settings.inject
        if wants_tag and request.header(b"range") and _asks_for_page(request):
            headers = [pair for pair in headers if pair[0] != b"range"]
        validator = request.header(b"if-none-match")
        may_lack_tag = wants_tag and self._is_navigation and _may_be_page(request.path)
        if b"-webmcp-" in validator or may_lack_tag:
            headers = [pair for pair in headers if pair[0] not in _VALIDATORS]
            self._has_current_copy = wants_tag and self._etag_suffix() in validator
            if self._has_current_copy:
                headers.append((b"if-none-match", validator.replace(self._etag_suffix(), b'"')))
        return headers

    def start(self, status: int, headers: Headers) -> bool:
        """Reads the response's headers. True if they must be held back, and the body put through `feed`."""
        self.headers = headers
        if not self._is_enabled:
            return False
        request, settings = self._request, self._settings
        if request and FORM_HEADER in request.by_name:
            self.headers = form_page_headers(headers, request, settings, self._catalog.tools)
        self._by_name = by_name = dict(self.headers)
        if b"content-disposition" in by_name and _is_attachment(by_name[b"content-disposition"]):
            return False
        content_type = by_name.get(b"content-type", b"").lower()
        is_page = is_html = content_type.startswith(b"text/html")
        if status == 304 and request:
            is_page = is_html or self._has_current_copy or _may_be_page(request.path)
            if self._has_current_copy:
                self.headers = self._with_vary([self._with_version(*pair) for pair in self.headers])
        if settings.origin_trial and is_page and self._is_shown:
            self.headers = [*self.headers, (b"origin-trial", settings.origin_trial.encode())]
        if not (is_html and settings.inject) or status in _WITHOUT_WHOLE_BODY:
            return False
        if content_type.find(b"utf-16") >= 0:
            log_utf16()
            return False
        if b"content-encoding" in by_name and not self._choose_coding():
            return False
        return _POLICIES.isdisjoint(by_name) or self._read_policies()

    def feed(self, chunk: bytes, more: bool) -> bytes | None:
        """Returns the bytes to send in place of a chunk, or None while the headers must still wait."""
        if self._has_started:
            if not self._coding:
                return self._insert_tag(chunk, 0, more)
            return self._coding.encode(self._insert_tag(self._coding.decode(chunk), 0, more), not more)
        self._held += chunk
        try:
            return self._first_bytes(chunk, more)
        except CannotTag:
            return self.give_up()
        except Exception:
            log_own_fault("A page could not be given its WebMCP tag.")
            return self.give_up()

    def give_up(self) -> bytes:
        """Stops tagging. Returns what was held back, with the tag if the headers have counted it."""
        held = self._insert_tag(b"", 0, more=False) if self._has_started else self._held
        self._coding, self._is_in_head, self._has_started = None, False, True
        return held

    def _choose_coding(self) -> bool:
        """Finds the codec for `Content-Encoding`. False if there is none."""
        for name, value in self.headers:
            if name == b"content-encoding" and value != b"identity":
                self._coding = None if self._coding else coding_for(value)  # a second layer is not undone
                if self._coding is None:
                    log_fault("Pages sent as %r get no WebMCP tag. Add it by hand.", value, traceback=False)
                    return False
        return True

    def _read_policies(self) -> bool:
        """Notes the nonce or hash that the response's policies demand. False if they forbid the script."""
        enforced: tuple[bytes, ...] = ()
        report_only: tuple[bytes, ...] = ()
        for name, value in self.headers:
            if name == b"content-security-policy":
                enforced += (value,)
            elif name == b"content-security-policy-report-only":
                report_only += (value,)
            elif name.startswith(b"integrity-policy") and b"script" in value:
                self._needs_hash = True
        allowed, self._nonce = csp.admission(enforced, report_only)
        # A sandbox is meant to keep scripts out, as from an uploaded file.
        if not allowed and not any("sandbox" in policy for policy in csp.parse_policies(enforced)):
            log_fault(
                "A page gets no WebMCP tools, since its Content Security Policy allows scripts neither "
                "from 'self' nor by a nonce.",
                traceback=False,
            )
        return allowed

    def _first_bytes(self, chunk: bytes, more: bool) -> bytes | None:
        """Waits for the start of the head. Then settles the headers, and returns the start of the body."""
        page, coding = self._held, self._coding
        if coding:
            try:
                page = self._unsent = self._unsent + coding.decode(chunk)
            except Exception:  # each codec has its own errors
                raise CannotTag from None
        position = start_of_head(page, not more, self._is_navigation)
        if position is None:
            return None
        if not self._is_shown:
            self.headers = self._with_vary(self.headers)  # or the browser would show this untagged copy
            raise CannotTag
        early_tag, tag = self._catalog.tags(self._root, self._nonce, self._needs_hash)
        self._tag = tag.encode()
        if early_tag:
            position = after_charset(page, position)
            page = b"".join((page[:position], early_tag.encode(), memoryview(page)[position:]))
            position += len(early_tag)
        self._unsent, self._is_in_head = b"", True
        body = self._insert_tag(page, position, more)
        if coding:
            body = coding.encode(body, not more)
        self.headers = self._tagged_headers(None if more else len(body), len(early_tag) + len(tag))
        self._held, self._has_started = b"", True
        return body

    def _insert_tag(self, chunk: bytes, position: int, more: bool) -> bytes:
        """Writes the tag once the head ends. Whole elements go out at once, since a page may pause there."""
        if not self._is_in_head:
            return chunk
        page = self._unsent + chunk
        position, is_final = end_of_head(page, position, not more)
        if not is_final:
            self._unsent = page[position:]
            return page[:position]
        self._unsent, self._is_in_head = b"", False
        if has_policy_after(page, position):  # the tag keeps its length, which the headers may have counted
            self._tag = self._tag.replace(b"?v=", b"?w=")
        return b"".join((page[:position], self._tag, memoryview(page)[position:]))

    def _tagged_headers(self, length: int | None, added: int) -> Headers:
        """Returns the headers for the tagged body. `length` is None for a stream."""
        headers = []
        for name, value in self.headers:
            if name not in _STALE_AFTER_TAGGING:
                headers.append((name, value))
            elif name == b"content-length" and (length is not None or not self._coding):
                headers.append((name, b"%d" % (int(value) + added if length is None else length)))
            # A 304 would pair the cached page's nonce with a new policy, so such pages get no validator.
            elif name == b"etag" and not self._nonce:
                headers.append(self._with_version(name, value))
        return self._with_vary(headers)

    def _with_version(self, name: bytes, value: bytes) -> tuple[bytes, bytes]:
        """Adds the script's version to an ETag header, and returns any other header as it is."""
        if name == b"etag":
            value = (value[:-1] if value.endswith(b'"') else b'"' + value) + self._etag_suffix()
        return name, value

    def _etag_suffix(self) -> bytes:
        return b'-webmcp-%s"' % self._catalog.version.encode()

    def _with_vary(self, headers: Headers) -> Headers:
        """Tells caches that a navigation and a script's fetch get different bodies."""
        if self._destination is None and not any(name in _CACHING for name, _ in headers):
            return headers
        return varying(headers, _VARY) if b"vary" in self._by_name else [*headers, (b"vary", _VARY)]


def _is_attachment(disposition: bytes) -> bool:
    return disposition.lower().startswith(b"attachment")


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
