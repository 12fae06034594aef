"""Finds where the tag goes in the first bytes of a page.

An HTML parser would read and re-serialize the whole page. This reads only the opening tags.
The tag goes straight after `<head>`, ahead of any `<base>` or meta policy that could redirect or block it.
"""

import codecs
import re

from webmcp_sdk._asgi import Scope, header
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.publish.catalog import SCRIPT_PATH

# How much of a page is read to place the tag, and to see whether it has one already.
WINDOW = 16_384

# What a parser takes for a comment, or ignores, while it waits for the head.
_STRAY = rb"<(?:\?|!(?!--|doctype)|/(?!(?:head|body|html|br)[ \t\r\n\f/>]))"
_FILLER = rb"(?:[ \t\r\n\f]++|<!--(?:-?>|.*?--!?>)|%s[^>]*+>)*+" % _STRAY
_ATTRIBUTES = (
    rb"""(?=[ \t\r\n\f/>])(?:[^>=]++|=[ \t\r\n\f]*+(?:"[^"]*+"|'[^']*+'|(?!["'])[^> \t\r\n\f]*+))*+>"""
)
_OPENING = re.compile(
    rb"(?:\xef\xbb\xbf)?%(filler)s(?:(<!doctype[^>]*+>|<html%(attributes)s)%(filler)s)*(<head%(attributes)s)?"
    % {b"filler": _FILLER, b"attributes": _ATTRIBUTES},
    re.IGNORECASE | re.DOTALL,
)
_USUAL_OPENING = re.compile(
    rb'[ \t\r\n]*+<!(?:doctype|DOCTYPE) html>[ \t\r\n]*+<html(?: [\w-]++="[^"]*+")*+>[ \t\r\n]*+<head>'
)
# What follows could still turn into one of the opening tags when more bytes arrive.
_UNFINISHED = re.compile(
    rb"[\xef\xbb]{0,2}\Z|<(?:!|(?:html|head)[ \t\r\n\f/]|[a-z]{0,4}\Z)|" + _STRAY, re.IGNORECASE
)
_OWN_TAG = re.compile(rb"<script[^<>]{0,400}" + re.escape(SCRIPT_PATH.encode()))
_SCRIPT_PATH = SCRIPT_PATH.encode()


def insert_tag(page: bytes, tag: str, content_type: bytes, *, complete: bool, request: Scope) -> bytes | None:
    """The page with the tag, or as it was if it should have none. None if more bytes are needed to tell.

    Args:
        request: What a browser navigates to is a page, even without a doctype.
    """
    # Most pages take this short way. Searching backwards skips a set-up that pays only on longer texts.
    usual = _USUAL_OPENING.match(page, 0, WINDOW)
    if usual and page.rfind(_SCRIPT_PATH, 0, WINDOW) < 0 and content_type.find(b"utf-16") < 0:
        return page.replace(usual[0], usual[0] + tag.encode(), 1)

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
    has_head = opening[2] is not None
    unfinished = not has_head and _UNFINISHED.match(start, opening.end())
    if not complete and len(page) < WINDOW and (unfinished or len(page) < 2):
        return None
    if opening.lastindex is None and (unfinished or not is_navigation(request)):
        return page
    if unfinished and len(page) >= WINDOW:
        # A tag ahead of a `<head>` that lies further on would cost that element its attributes.
        log_fault("A page has no <head> in its first 16 kB, so it gets no WebMCP tag.", traceback=False)
        return page
    if unfinished and unfinished[0] == b"<!":  # the page ends inside a comment
        return page
    if _SCRIPT_PATH in start and _OWN_TAG.search(start):
        return page
    offset = opening.end() * (2 if wide else 1)
    return b"".join((page[:offset], tag.encode(wide or "ascii"), memoryview(page)[offset:]))


def is_navigation(request: Scope) -> bool:
    return header(request["headers"], b"sec-fetch-dest") == b"document"


def _wide_encoding(start: bytes, content_type: bytes) -> str | None:
    if start.startswith(codecs.BOM_UTF16_LE):
        return "utf-16-le"
    if start.startswith(codecs.BOM_UTF16_BE):
        return "utf-16-be"
    if b"utf-16" in content_type:
        return "utf-16-be" if b"utf-16be" in content_type else "utf-16-le"
    return None
