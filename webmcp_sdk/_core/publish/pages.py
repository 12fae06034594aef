"""Adds the script's tag to a page as it streams past, and keeps caches and ranges true to that."""

import mimetypes
from enum import Enum

from webmcp_sdk._core.codings import Coding, coding_for
from webmcp_sdk._core.faults import log_fault, log_own_fault
from webmcp_sdk._core.http import Headers, Request, header, varying
from webmcp_sdk._core.origins import FORM_HEADER, form_page_headers
from webmcp_sdk._core.publish import csp
from webmcp_sdk._core.publish.catalog import Catalog
from webmcp_sdk._core.publish.head import (
    NoPlace,
    after_charset,
    end_of_head,
    end_of_usual_head,
    has_policy_after,
    start_of_head,
    wide_encoding,
)
from webmcp_sdk._core.settings import Settings

# A request without these needs no `Page` unless its response is HTML.
CONDITIONS = frozenset({b"if-none-match", b"if-modified-since", b"range"})

# All else that a `Page` reads of a request.
PURPOSES = (b"sec-fetch-dest", b"sec-fetch-mode", b"sec-purpose")

_VALIDATORS = (b"if-none-match", b"if-modified-since")
_STALE_AFTER_TAGGING = frozenset(
    {b"content-length", b"etag", b"accept-ranges", b"content-md5", b"content-digest", b"repr-digest"}
)
_CACHING = frozenset({b"etag", b"last-modified", b"cache-control", b"expires"})
_VARY = b"Sec-Fetch-Dest, Sec-Fetch-Mode"
_POLICIES = (b"content-security-policy", b"integrity-policy")
_UNUSUAL = _STALE_AFTER_TAGGING.union(
    (b"content-encoding", b"content-disposition", *_POLICIES), (name + b"-report-only" for name in _POLICIES)
)
_SHOWN = (b"document", b"iframe", b"frame", b"fencedframe", b"embed", b"object")


class Course(Enum):
    PASS = "send `headers`, and the body as it comes"
    FEED = "hold the headers back, and put the body through `feed`"
    AGAIN = "drop this response, and ask the app again without the Range header"


def tag_usual_page(
    settings: Settings, catalog: Catalog, root: str, headers: Headers, page: bytes
) -> tuple[Headers, bytes] | None:
    """A short way to what `Page` would do for a whole 200 that a tab navigates to. None if there is none."""
    position = end_of_usual_head(page)
    if position is None or settings.observe_early or not (settings.inject and settings.is_enabled()):
        return None
    tag, vary, tagged = catalog.tags(root, None, False)[1].encode(), _VARY, []
    for name, value in headers:
        if (name := name.lower()) == b"content-length":
            value = b"%d" % (len(page) + len(tag))
        elif name in _UNUSUAL:
            return None
        elif name == b"vary":
            vary = vary.replace(_VARY, value + b", " + _VARY)
            continue
        tagged.append((name, value))
    if settings.origin_trial:
        tagged.append((b"origin-trial", settings.origin_trial.encode()))
    tagged.append((b"vary", vary))
    return tagged, b"".join((page[:position], tag, memoryview(page)[position:]))


class Page:
    """A person's request that may be for a page, and its response."""

    def __init__(self, settings: Settings, catalog: Catalog, request: Request) -> None:
        self._settings, self._catalog, self._request = settings, catalog, request
        self._asked = asked = dict(request.headers)
        destination = asked.get(b"sec-fetch-dest")
        # A service worker that passes a navigation on, and a prefetch, name no destination.
        self._navigated = destination in _SHOWN or (
            destination == b"empty"
            and (asked.get(b"sec-fetch-mode") == b"navigate" or b"sec-purpose" in asked)
        )
        self._is_shown = self._navigated or destination is None  # not fetched by the site's own script
        self._is_on = settings.is_enabled()
        self._wants_tag = self._is_shown and self._is_on and settings.inject
        self._suffix = b'-webmcp-%s"' % catalog.version.encode()
        self._has_current_copy = False
        self.headers: Headers = []
        self._early_tag = self._tag = self._held = self._unsent = b""
        self._coding: Coding | None = None
        self._wide: str | None = None
        self._nonce: str | None = None
        self._in_head = self._started = False

    def request_headers(self) -> Headers:
        """What the app should see. It may answer 304 only if the cached copy has the tag that is wanted now.

        A tagged page's ETag ends with the script's version. Otherwise a page cached before a deploy (or
        before the SDK was installed) would keep its old tools for as long as its own content stays the same.
        """
        validator = self._asked.get(b"if-none-match", b"")
        may_lack_tag = self._wants_tag and self._navigated and self._may_be_page()
        if self._request.method not in ("GET", "HEAD") or not (b"-webmcp-" in validator or may_lack_tag):
            return self._request.headers
        headers = [pair for pair in self._request.headers if pair[0] not in _VALIDATORS]
        self._has_current_copy = self._wants_tag and self._suffix in validator
        if self._has_current_copy:
            headers.append((b"if-none-match", validator.replace(self._suffix, b'"')))
        return headers

    def start(self, status: int, headers: Headers) -> Course:
        if self._is_on and FORM_HEADER in self._asked:
            headers = form_page_headers(headers, self._request, self._settings, self._catalog.tools)
        self.headers = headers
        content_type = header(headers, b"content-type").lower()
        is_html = content_type.startswith(b"text/html")
        if not self._is_on or header(headers, b"content-disposition").lower().startswith(b"attachment"):
            return Course.PASS
        if status in (206, 416) and self._wants_tag and b"range" in self._asked:
            # The app's offsets are those of the page without the tag.
            is_unsure = status == 416 or content_type.startswith(b"multipart/")
            if self._request.method == "GET" and (is_html or (is_unsure and self._may_be_page())):
                del self._asked[b"range"]
                return Course.AGAIN
        if status == 304 and self._has_current_copy:
            self.headers = [
                (name, self._etag(value) if name == b"etag" else value) for name, value in headers
            ]
            self._vary()
        is_page = is_html or (status == 304 and (self._has_current_copy or self._may_be_page()))
        if is_page and self._is_shown and self._settings.origin_trial:
            self.headers = [*self.headers, (b"origin-trial", self._settings.origin_trial.encode())]
        if not (is_html and self._settings.inject) or status in (204, 205, 206, 304):
            return Course.PASS
        return Course.FEED if self._choose_tag() else Course.PASS

    def feed(self, chunk: bytes, more: bool) -> bytes | None:
        """The bytes to send in its place. None while it is too early to say. Then `headers` is final."""
        if self._started:
            if not self._coding:
                return self._place(chunk, more)
            return self._coding.encode(self._place(self._coding.decode(chunk), more), not more)
        self._held += chunk
        try:
            body = self._open(chunk, more)
        except NoPlace:
            return self.give_up()
        except Exception:
            log_own_fault("A page could not be given its WebMCP tag.")
            return self.give_up()
        self._started = body is not None
        return body

    def give_up(self) -> bytes:
        """Leaves the rest as it comes. Returns what was held back, with the tag if the headers count it."""
        held = self._place(b"", more=False) if self._started else self._held
        self._coding, self._in_head, self._started = None, False, True
        return held

    def _choose_tag(self) -> bool:
        enforced: tuple[bytes, ...] = ()
        report_only: tuple[bytes, ...] = ()
        needs_hash = False
        for name, value in self.headers:
            if name == b"content-security-policy":
                enforced += (value,)
            elif name == b"content-security-policy-report-only":
                report_only += (value,)
            elif name.startswith(b"integrity-policy"):
                needs_hash = needs_hash or b"script" in value
            elif name == b"content-encoding" and value != b"identity":
                self._coding = None if self._coding else coding_for(value)  # a second layer is not undone
                if self._coding is None:
                    log_fault("Pages sent as %r get no WebMCP tag. Add it by hand.", value, traceback=False)
                    return False
        allowed, self._nonce = csp.admission(enforced, report_only)
        tags = self._catalog.tags(self._request.root, self._nonce, needs_hash)
        self._early_tag, self._tag = (tag.encode() for tag in tags)
        # A sandbox is meant to keep scripts out, as from an uploaded file.
        if not allowed and not any("sandbox" in policy for policy in csp.parse_policies(enforced)):
            log_fault(
                "A page gets no WebMCP tools, since its Content Security Policy allows scripts neither "
                "from 'self' nor by a nonce.",
                traceback=False,
            )
        return allowed

    def _open(self, chunk: bytes, more: bool) -> bytes | None:
        try:
            page = self._unsent = self._unsent + self._coding.decode(chunk) if self._coding else self._held
        except Exception:  # each codec has its own errors
            raise NoPlace from None
        self._wide = wide_encoding(page, header(self.headers, b"content-type").lower())
        offset = start_of_head(page, self._wide, complete=not more, navigated=self._navigated)
        if offset is None:
            return None
        if not self._is_shown:
            self._vary()  # or the browser would show this copy, which has no tag
            raise NoPlace
        if self._wide:
            self._tag = self._tag.decode().encode(self._wide)
            self._early_tag = self._early_tag.decode().encode(self._wide)
        if self._early_tag:
            offset = offset if self._wide else after_charset(page, offset)
            page = b"".join((page[:offset], self._early_tag, memoryview(page)[offset:]))
            offset += len(self._early_tag)
        self._unsent, self._in_head = b"", True
        body = self._place(page, more, offset)
        if self._coding:
            body = self._coding.encode(body, not more)
        self.headers = self._tagged_headers(None if more else len(body))
        self._vary()
        self._held = b""
        return body

    def _place(self, chunk: bytes, more: bool, offset: int = 0) -> bytes:
        """Lets each whole element of the head go at once, since a page may pause there."""
        if not self._in_head:
            return chunk
        page = self._unsent + chunk
        position, is_final = (offset, True) if self._wide else end_of_head(page, offset, complete=not more)
        if not is_final:
            self._unsent = page[position:]
            return page[:position]
        self._unsent, self._in_head = b"", False
        if has_policy_after(page, position):  # the tag keeps its length, which the headers may have counted
            self._tag = self._tag.replace(b"?v=", b"?w=")
        return b"".join((page[:position], self._tag, memoryview(page)[position:]))

    def _tagged_headers(self, length: int | None) -> Headers:
        headers, added = [], len(self._early_tag) + len(self._tag)
        for name, value in self.headers:
            if name not in _STALE_AFTER_TAGGING:
                headers.append((name, value))
            elif name == b"content-length" and (length is not None or not self._coding):
                headers.append((name, b"%d" % (int(value) + added if length is None else length)))
            # A 304 would pair the cached page's nonce with a new policy, so such pages get no validator.
            elif name == b"etag" and not self._nonce:
                headers.append((name, self._etag(value)))
        return headers

    def _etag(self, own: bytes) -> bytes:
        return (own[:-1] if own.endswith(b'"') else b'"' + own) + self._suffix

    def _vary(self) -> None:
        if b"sec-fetch-dest" in self._asked or any(name in _CACHING for name, _ in self.headers):
            self.headers = varying(self.headers, _VARY)

    def _may_be_page(self) -> bool:
        extension = "." + self._request.path.rpartition(".")[2].lower()
        return mimetypes.types_map.get(extension, "text/html") == "text/html" or extension == ".php"
