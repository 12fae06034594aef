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
_FILLER = rb"[ \t\r\n\f]*+(?:(?=<[!?/])(?:<!--(?:-?>|.*?--!?>)|%s[^>]*+>)[ \t\r\n\f]*+)*+" % _STRAY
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
_ELEMENTS = (
    rb"(?:%(space)s<(?:(?:link|meta(?![^>]*security-policy))%(attributes)s"
    rb"|script%(attributes)s(?:[^<]++|<(?!/script|!--))*+</script%(space)s>"
    rb"|title%(attributes)s(?:[^<]++|<(?!/title))*+</title%(space)s>"
    rb"|style%(attributes)s(?:[^<]++|<(?!/style))*+</style%(space)s>"
    rb"|noscript%(attributes)s(?:[^<]++|<(?!/noscript))*+</noscript%(space)s>"
    rb"|!--(?:-?>|.*?--!?>)))*+" % {b"space": _SPACE, b"attributes": _ATTRIBUTES}
)
# Its one group is set if the head ends there and the body starts.
_REST_OF_HEAD = re.compile(
    rb"%s(?:(?=%s</head>%s<body)()|)" % (_ELEMENTS, _SPACE, _SPACE), re.IGNORECASE | re.DOTALL
)
_BASE_OR_META = re.compile(rb"%s<(base|meta)%s" % (_SPACE, _ATTRIBUTES), re.IGNORECASE)
_CONTENT = re.compile(rb"""\scontent\s*=\s*(["'])(.*?)\1""", re.IGNORECASE | re.DOTALL)
_CUT_SHORT = re.compile(
    rb"%s(?:\Z|<(?:[a-z]{0,8}\Z|!-?\Z|!--|(?:base|link|meta|title|style|noscript)[ \t\r\n\f/>]"
    rb"|script[ \t\r\n\f/>](?!.*?(?:<!--|</script.*>))))" % _SPACE,
    re.IGNORECASE | re.DOTALL,
)
_LONGEST_ELEMENT = 262_144  # that is waited for in a stream


class CannotTag(Exception):
    """Raised for a response that is no whole page, is in UTF-16, or has its tag already."""


def start_of_head(page: bytes, complete: bool, navigated: bool) -> int | None:
    """Returns where the head's content starts, or None if more bytes are needed to tell.

    What a browser navigates to is a page, even without a doctype.
    """
    opening = _OPENING.match(page, 0, WINDOW)
    assert opening is not None  # every part is optional
    if opening[2] is None:  # no <head> so far
        if page.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            log_utf16()
            raise CannotTag
        unfinished = _UNFINISHED.match(page, opening.end(), WINDOW)
        if not complete and len(page) < WINDOW and (unfinished or len(page) < 2):
            return None
        if opening.lastindex is None and (unfinished or not navigated):
            raise CannotTag
        if unfinished and len(page) >= WINDOW:
            # A tag ahead of a `<head>` that lies further on would cost that element its attributes.
            log_fault("A page has no <head> in its first 16 kB, so it gets no WebMCP tag.", traceback=False)
            raise CannotTag
        if unfinished and unfinished[0] == b"<!":  # the page ends in a comment
            raise CannotTag
    # Searching backwards skips a set-up that pays only on longer texts.
    if page.rfind(_SCRIPT_PATH, 0, WINDOW) >= 0 and _OWN_TAG.search(page, 0, WINDOW):
        raise CannotTag
    return opening.end()


def log_utf16() -> None:
    log_fault("Pages in UTF-16 get no WebMCP tag. Send them as UTF-8, or add it by hand.", traceback=False)


def after_charset(page: bytes, position: int) -> int:
    """Skips a `<meta charset>` that comes next, since it counts only in a page's first 1,024 bytes."""
    element = _BASE_OR_META.match(page, position)
    is_charset = element and element[1].lower() == b"meta" and b"charset" in element[0].lower()
    return element.end() if element and is_charset else position


def end_of_head(page: bytes, position: int, complete: bool) -> tuple[int, bool, bool]:
    """Returns how far the head's elements go, whether the tag goes there, and whether a meta policy follows.

    Such a policy would let the tag's script load, but not what that imports.
    """
    while True:
        elements = _REST_OF_HEAD.match(page, position)
        assert elements is not None  # it may be empty
        position = elements.end()
        if elements.lastindex:  # browsers ignore a policy in the body
            return position, True, False
        element = _BASE_OR_META.match(page, position)
        if element is None or _would_hinder(element):
            break
        position = element.end()
    may_wait = element is None and not complete and len(page) - position < _LONGEST_ELEMENT
    if may_wait and _CUT_SHORT.match(page, position):
        return position, False, False
    return position, True, b"security-policy" in page[position : position + WINDOW].lower()


def _would_hinder(element: re.Match[bytes]) -> bool:
    if element[1].lower() == b"base":
        return re.search(rb"[:&\\]|//", element[0]) is not None
    content = _CONTENT.search(element[0])
    policy = content and unescape(content[2].decode("latin-1")).encode()
    return not policy or csp.admission((policy,), ()) != (True, None) or b"'self'" not in policy
