"""Finds where the tag goes in the first bytes of a page.

An HTML parser would read and re-serialize the whole page. This reads only the opening tags.
The tag goes straight after `<head>`, ahead of any `<base>` or meta policy that could redirect or block it.
"""

import codecs
import re

from webmcp_sdk._faults import log_fault
from webmcp_sdk._publish.catalog import SCRIPT_PATH

# How much of a page is read to place the tag, and to see whether it has one already.
WINDOW = 16_384

_FILLER = rb"(?:[ \t\r\n\f]++|<!--(?:-?>|.*?--!?>)|<\?[^>]*+>)*+"
_ATTRIBUTES = (
    rb"""(?=[ \t\r\n\f/>])(?:[^>=]++|=[ \t\r\n\f]*+(?:"[^"]*+"|'[^']*+'|(?!["'])[^> \t\r\n\f]*+))*+>"""
)
_OPENING = re.compile(
    rb"(?:\xef\xbb\xbf)?%(filler)s(<!doctype[^>]*+>)?%(filler)s(<html%(attributes)s)?%(filler)s(<head%(attributes)s)?"
    % {b"filler": _FILLER, b"attributes": _ATTRIBUTES},
    re.IGNORECASE | re.DOTALL,
)
# What follows could still turn into one of the opening tags when more bytes arrive.
_UNFINISHED = re.compile(
    rb"[\xef\xbb]{0,2}\Z|<(?:[!?]|(?:html|head)[ \t\r\n\f/]|[a-z]{0,4}\Z)", re.IGNORECASE
)
_OWN_TAG = re.compile(rb"<script[^<>]{0,400}" + re.escape(SCRIPT_PATH.encode()))
_SCRIPT_PATH = SCRIPT_PATH.encode()


def insert_tag(
    page: bytes, tag: str, content_type: bytes, *, complete: bool, navigated: bool
) -> bytes | None:
    """The page with the tag, or as it was if it should have none. None if more bytes are needed to tell.

    Args:
        navigated: The browser shows this as a page, so it is one even without a doctype.
    """
    start = page[:WINDOW]
    wide = _wide_encoding(start, content_type)
    if wide:
        # One byte for each 16-bit unit keeps offsets simple: the markup that matters is ASCII.
        low, high = (start[::2], start[1::2]) if wide == "utf-16-le" else (start[1::2], start[::2])
        start = bytes(
            unit if not upper else 0x20 if (upper, unit) == (0xFE, 0xFF) else 0x3F
            for unit, upper in zip(low, high, strict=False)
        )
    opening = _OPENING.match(start)
    assert opening is not None  # every part is optional
    has_head = opening[3] is not None
    unfinished = not has_head and _UNFINISHED.match(start, opening.end())
    if not complete and len(page) < WINDOW and (unfinished or len(page) < 2):
        return None
    if opening.lastindex is None and (unfinished or not navigated):
        return page
    if unfinished and len(page) >= WINDOW:
        # A tag ahead of a `<head>` that lies further on would cost that element its attributes.
        log_fault("A page has no <head> in its first 16 kB, so it gets no WebMCP tag.", traceback=False)
        return page
    if _SCRIPT_PATH in start and _OWN_TAG.search(start):
        return page
    offset = opening.end(opening.lastindex or 0) * (2 if wide else 1)
    view = memoryview(page)
    return b"".join((view[:offset], tag.encode(wide or "ascii"), view[offset:]))


def _wide_encoding(start: bytes, content_type: bytes) -> str | None:
    if start.startswith(codecs.BOM_UTF16_LE):
        return "utf-16-le"
    if start.startswith(codecs.BOM_UTF16_BE):
        return "utf-16-be"
    if b"utf-16" in content_type:
        return "utf-16-be" if b"utf-16be" in content_type else "utf-16-le"
    return None
