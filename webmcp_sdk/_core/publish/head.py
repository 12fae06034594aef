"""Finds where the tag goes in the first bytes of a page.

An HTML parser would read and re-serialize the whole page. This reads only the opening tags and the head.
The tag goes last in the head: React, when it hydrates a document, minds a strange element anywhere before.
Only a `<base>` or a meta policy that could redirect or block the script makes it go earlier.
"""

import codecs
import re
from html import unescape

from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.publish import csp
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
# What follows could still turn into one of the opening tags when more bytes arrive.
_UNFINISHED = re.compile(
    rb"[\xef\xbb]{0,2}\Z|<(?:!|(?:html|head)[ \t\r\n\f/]|[a-z]{0,4}\Z)|" + _STRAY, re.IGNORECASE
)
_OWN_TAG = re.compile(rb"<script[^<>]{0,400}" + re.escape(SCRIPT_PATH.encode()))
_SCRIPT_PATH = SCRIPT_PATH.encode()

_SPACE = rb"[ \t\r\n\f]*+"
# A comment inside a script changes where the script ends, so the walk stops before such a one.
# No group captures: inside a possessive repeat, that makes some versions of Python raise SystemError.
_ELEMENTS = re.compile(
    rb"(?:%(space)s<(?:(?:link|meta(?![^>]*security-policy))%(attributes)s"
    rb"|script%(attributes)s(?:[^<]++|<(?!/script|!--))*+</script%(space)s>"
    rb"|title%(attributes)s(?:[^<]++|<(?!/title))*+</title%(space)s>"
    rb"|style%(attributes)s(?:[^<]++|<(?!/style))*+</style%(space)s>"
    rb"|noscript%(attributes)s(?:[^<]++|<(?!/noscript))*+</noscript%(space)s>"
    rb"|!--(?:-?>|.*?--!?>)))*+" % {b"space": _SPACE, b"attributes": _ATTRIBUTES},
    re.IGNORECASE | re.DOTALL,
)
_USUAL_HEAD = re.compile(
    rb'%(space)s<!doctype html>%(space)s<html(?: [\w-]++="[^"]*+")*+>%(space)s<head>'
    rb"%(elements)s(?=%(space)s</head>)" % {b"space": _SPACE, b"elements": _ELEMENTS.pattern},
    re.IGNORECASE | re.DOTALL,
)
_BASE_OR_META = re.compile(rb"%s<(base|meta)%s" % (_SPACE, _ATTRIBUTES), re.IGNORECASE)
_CONTENT = re.compile(rb"""\scontent\s*=\s*(["'])(.*?)\1""", re.IGNORECASE | re.DOTALL)
_CUT_SHORT = re.compile(
    rb"%s(?:\Z|<(?:[a-z]{0,8}\Z|!-?\Z|!--|(?:base|link|meta|title|style|noscript)[ \t\r\n\f/>]"
    rb"|script[ \t\r\n\f/>](?!.*?(?:<!--|</script.*>))))" % _SPACE,
    re.IGNORECASE | re.DOTALL,
)
_LONGEST_ELEMENT = 262_144  # that is waited for in a stream


class NoPlace(Exception):
    """The response is no whole page, or has its tag already."""


def start_of_head(page: bytes, wide: str | None, *, complete: bool, navigated: bool) -> int | None:
    """None if more bytes are needed to tell. What one navigates to is a page, even without a doctype."""
    start = page[:WINDOW]
    if wide:
        # One byte for each 16-bit unit keeps offsets simple: the markup that matters is ASCII.
        low, high = (start[::2], start[1::2]) if wide == "utf-16-le" else (start[1::2], start[::2])
        start = bytes(
            unit if not upper else 0x20 if (upper, unit) == (0xFE, 0xFF) else 0x3F
            for unit, upper in zip(low, high, strict=False)
        )
    opening = _OPENING.match(start)
    assert opening is not None  # every part is optional
    unfinished = opening[2] is None and _UNFINISHED.match(start, opening.end())
    if not complete and len(page) < WINDOW and (unfinished or len(page) < 2):
        return None
    if opening.lastindex is None and (unfinished or not navigated):
        raise NoPlace
    if unfinished and len(page) >= WINDOW:
        # A tag ahead of a `<head>` that lies further on would cost that element its attributes.
        log_fault("A page has no <head> in its first 16 kB, so it gets no WebMCP tag.", traceback=False)
        raise NoPlace
    ends_in_comment = unfinished and unfinished[0] == b"<!"
    if ends_in_comment or (_SCRIPT_PATH in start and _OWN_TAG.search(start)):
        raise NoPlace
    return opening.end() * (2 if wide else 1)


def after_charset(page: bytes, position: int) -> int:
    """Past a `<meta charset>` that comes next. It counts only within a page's first 1,024 bytes."""
    element = _BASE_OR_META.match(page, position)
    is_charset = element and element[1].lower() == b"meta" and b"charset" in element[0].lower()
    return element.end() if element and is_charset else position


def end_of_usual_head(page: bytes) -> int | None:
    usual = _USUAL_HEAD.match(page)
    # Searching backwards skips a set-up that pays only on longer texts.
    return usual.end() if usual and page.rfind(_SCRIPT_PATH, 0, WINDOW) < 0 else None


def end_of_head(page: bytes, position: int, *, complete: bool) -> tuple[int, bool]:
    """How far the head's elements go from there, and whether that is final."""
    while True:
        elements = _ELEMENTS.match(page, position)
        assert elements is not None  # it may be empty
        position = elements.end()
        element = _BASE_OR_META.match(page, position)
        if element is None:
            may_wait = not complete and len(page) - position < _LONGEST_ELEMENT
            return position, not (may_wait and _CUT_SHORT.match(page, position))
        if _would_hinder(element):
            return position, True
        position = element.end()


def has_policy_after(page: bytes, position: int) -> bool:
    """Whether a meta policy follows. It would let a tag at `position` load, but not what that imports."""
    return b"security-policy" in page[position : position + WINDOW].lower()


def _would_hinder(element: re.Match[bytes]) -> bool:
    if element[1].lower() == b"base":
        return re.search(rb"[:&\\]|//", element[0]) is not None
    content = _CONTENT.search(element[0])
    policy = content and unescape(content[2].decode("latin-1")).encode()
    return not policy or csp.admission((policy,), ()) != (True, None) or b"'self'" not in policy


def wide_encoding(start: bytes, content_type: bytes) -> str | None:
    if start.startswith(codecs.BOM_UTF16_LE):
        return "utf-16-le"
    if start.startswith(codecs.BOM_UTF16_BE):
        return "utf-16-be"
    if b"utf-16" in content_type:
        return "utf-16-be" if b"utf-16be" in content_type else "utf-16-le"
    return None
