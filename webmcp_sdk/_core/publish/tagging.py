"""Adds the script's tag to a page, and corrects the headers that describe its body.

Every page of the site comes through `tag_page`, so work that few pages need is done only for those.
"""

from dataclasses import dataclass

from webmcp_sdk._core.codings import Coding, coding_for
from webmcp_sdk._core.faults import log_fault, log_own_fault
from webmcp_sdk._core.http import Headers, lower_cased, varying
from webmcp_sdk._core.publish import csp
from webmcp_sdk._core.publish.catalog import Catalog
from webmcp_sdk._core.publish.head import CannotTag, after_charset, end_of_head, log_utf16, start_of_head
from webmcp_sdk._core.settings import Settings

_VARY = b"Sec-Fetch-Dest, Sec-Fetch-Mode"
_CACHING = frozenset({b"etag", b"last-modified", b"cache-control", b"expires"})
_STALE_AFTER_TAGGING = frozenset(
    {b"content-length", b"etag", b"accept-ranges", b"content-md5", b"content-digest", b"repr-digest"}
)
# The headers that `_read_demands` reads.
_DEMANDING = frozenset(
    {
        b"content-disposition",
        b"content-encoding",
        b"content-security-policy",
        b"content-security-policy-report-only",
        b"integrity-policy",
        b"integrity-policy-report-only",
    }
)
_NOTED = _STALE_AFTER_TAGGING | _DEMANDING | {b"vary", b"content-type"}


@dataclass(slots=True)
class RestOfPage:
    """Handles the chunks of a streamed page that follow its first bytes."""

    coding: Coding | None
    tag: bytes
    unsent: bytes | None  # decoded bytes that may come before or after the tag. None once it is written

    def feed(self, chunk: bytes, more: bool) -> bytes:
        """Returns the bytes to send in place of a chunk."""
        if self.coding:
            chunk = self.coding.decode(chunk)
        if self.unsent is not None:
            chunk, self.unsent = _insert(self.tag, self.unsent + chunk, 0, more)
        return self.coding.encode(chunk, not more) if self.coding else chunk

    def give_up(self) -> bytes:
        """Returns what was held back, with the tag, which the headers have counted."""
        return b"" if self.unsent is None else _insert(self.tag, self.unsent, 0, False)[0]


def tag_page(
    settings: Settings,
    catalog: Catalog,
    root: str,
    navigated: bool | None,
    headers: Headers,
    body: bytes,
    more: bool,
) -> tuple[Headers, bytes, RestOfPage | None] | None:
    """Tags an HTML response, given its whole body or, with `more`, the start of it.

    Returns the headers and the bytes to send, and what any further chunks must go through. Returns None if
    it needs more of the body. `navigated` is None for a client that does not say what it wants the page for.
    """
    tagged = []
    length = etag = None
    has_demands = has_vary = False
    for name, value in headers:
        name = name.lower()
        if name in _NOTED:
            if name == b"content-length":
                length = value
                continue
            if name == b"content-type":
                has_demands = has_demands or value.find(b"16") >= 0  # as in UTF-16
            elif name == b"vary":
                has_vary = True
            elif name in _DEMANDING:
                has_demands = True
            else:
                etag = value if name == b"etag" else etag
                continue
        tagged.append((name, value))

    page, coding, nonce, needs_hash = body, None, None, False
    try:
        if has_demands:
            coding, nonce, needs_hash = _read_demands(tagged)
            page = _decoded(coding, body) if coding else body
        position = start_of_head(page, not more, bool(navigated))
        if position is None:
            return None
        if navigated is False:  # the site's own script gets the app's own bytes
            return with_vary(lower_cased(headers), navigated), body, None

        early_tag, last_tag = catalog.tags(root, nonce, needs_hash)
        if early_tag:
            position = after_charset(page, position)
            page = b"".join((page[:position], early_tag.encode(), memoryview(page)[position:]))
            position += len(early_tag)
        tag = last_tag.encode()
        page, unsent = _insert(tag, page, position, more)
        if coding:
            page = coding.encode(page, not more)
        if length is not None and not (more and coding):
            total = int(length) + len(early_tag) + len(tag) if more else len(page)
            tagged.append((b"content-length", b"%d" % total))
    except Exception as error:
        if not isinstance(error, CannotTag):
            log_own_fault("A page could not be given its WebMCP tag.")
        return untagged_headers(settings, navigated, headers), body, None

    # A 304 would pair the cached page's nonce with a new policy, so such pages get no validator.
    if etag is not None and not nonce:
        tagged.append((b"etag", with_version(etag, catalog)))
    if settings.origin_trial:
        tagged.append((b"origin-trial", settings.origin_trial.encode()))
    if has_vary or navigated is None:
        tagged = with_vary(tagged, navigated, has_etag=etag is not None)
    else:
        tagged.append((b"vary", _VARY))
    return tagged, page, RestOfPage(coding, tag, unsent) if more else None


def untagged_headers(settings: Settings, navigated: bool | None, headers: Headers) -> Headers:
    """Returns the headers of a page that gets no tag. It may have its own, so it gets the trial token."""
    if not settings.origin_trial or navigated is False or is_attachment(headers):
        return headers
    return [*headers, (b"origin-trial", settings.origin_trial.encode())]


def is_attachment(headers: Headers) -> bool:
    return any(
        name.lower() == b"content-disposition" and value.lower().startswith(b"attachment")
        for name, value in headers
    )


def etag_suffix(catalog: Catalog) -> bytes:
    return b'-webmcp-%s"' % catalog.version.encode()


def with_version(etag: bytes, catalog: Catalog) -> bytes:
    """Adds the script's version to an ETag."""
    return (etag[:-1] if etag.endswith(b'"') else b'"' + etag) + etag_suffix(catalog)


def with_vary(headers: Headers, navigated: bool | None, *, has_etag: bool = False) -> Headers:
    """Tells caches that a navigation and a script's fetch get different bodies."""
    if navigated is not None or has_etag or any(name in _CACHING for name, _ in headers):
        return varying(headers, _VARY)
    return headers


def _insert(tag: bytes, page: bytes, position: int, more: bool) -> tuple[bytes, bytes | None]:
    """Writes the tag where the head ends. Returns what can be sent, and what waits if the head goes on.

    Whole elements of the head are sent at once, since a page may pause there.
    """
    position, is_final, policy_follows = end_of_head(page, position, not more)
    if not is_final:
        return page[:position], page[position:]
    if policy_follows:  # the tag keeps its length, which the headers may have counted
        tag = tag.replace(b"?v=", b"?w=")
    return b"".join((page[:position], tag, memoryview(page)[position:])), None


def _decoded(coding: Coding, body: bytes) -> bytes:
    try:
        return coding.decode(body)
    except Exception:  # each codec has its own errors
        raise CannotTag from None


def _read_demands(headers: Headers) -> tuple[Coding | None, str | None, bool]:
    """Returns the body's coding, the nonce for the tag, and whether it needs a hash. May raise CannotTag."""
    if is_attachment(headers):
        raise CannotTag
    coding, needs_hash = None, False
    enforced: tuple[bytes, ...] = ()
    report_only: tuple[bytes, ...] = ()
    for name, value in headers:
        if name == b"content-security-policy":
            enforced += (value,)
        elif name == b"content-security-policy-report-only":
            report_only += (value,)
        elif name.startswith(b"integrity-policy"):
            needs_hash = needs_hash or b"script" in value
        elif name == b"content-type" and b"utf-16" in value.lower():
            log_utf16()
            raise CannotTag
        elif name == b"content-encoding" and value != b"identity":
            coding = None if coding else coding_for(value)  # a second layer is not undone
            if coding is None:
                log_fault("Pages sent as %r get no WebMCP tag. Add it by hand.", value, traceback=False)
                raise CannotTag
    allowed, nonce = csp.admission(enforced, report_only)
    if allowed:
        return coding, nonce, needs_hash
    # A sandbox is meant to keep scripts out, as from an uploaded file.
    if not any("sandbox" in policy for policy in csp.parse_policies(enforced)):
        log_fault(
            "A page gets no WebMCP tools, since its Content Security Policy allows scripts neither "
            "from 'self' nor by a nonce.",
            traceback=False,
        )
    raise CannotTag
