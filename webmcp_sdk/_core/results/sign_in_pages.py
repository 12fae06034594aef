"""Recognises a sign-in page that came in place of the page that was asked for. This is a guess.

The HTML parser is imported where it is used, so that a site that answers only JSON never loads it.
"""

import re
from itertools import islice
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl

from webmcp_sdk._core.http import Request
from webmcp_sdk._core.results.content import Content

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_MAX_FIELDS = 10
_SIGN_IN_WORDS = re.compile(r"\b(?:log|sign)[ -]?(?:in|on)\b", re.IGNORECASE)
_AROUND_THE_CONTENT = frozenset(
    {"header", "nav", "aside", "footer", "sidebar", "navbar", "topbar", "menu", "dropdown-menu", "modal"}
)
_WAY_BACK = re.compile("next|return|redirect|continue|destination|back", re.IGNORECASE)


def has_sign_in_form(content: Content) -> bool:
    """Returns whether the page's own content, and not only its header or sidebar, asks for a password."""
    fields = _password_fields(content)
    return bool(fields) and (any(map(_is_in_content, fields)) or _is_titled_sign_in(content))


def is_sign_in_page(content: Content, request: Request) -> bool:
    """Returns whether the page asks for a password, and its title or its address says that it signs in."""
    fields = _password_fields(content)
    if not fields:
        return False
    query = parse_qsl(request.query.decode("latin-1"))
    has_way_back = any(_WAY_BACK.search(name) for name, _ in query)
    is_named = bool(_SIGN_IN_WORDS.search(request.path))
    return is_named or _is_titled_sign_in(content) or (has_way_back and any(map(_is_in_content, fields)))


def _password_fields(content: Content) -> "list[LexborNode]":
    """Returns the visible password fields, without those of forms that set a new password."""
    if not content.is_html or "password" not in content.text.lower():
        return []
    from webmcp_sdk._core.results.document import ancestors, visible

    fields = []
    selector = "input[type=password]:not([autocomplete=new-password])"
    for field in islice(visible(content.root, selector), _MAX_FIELDS):
        form = next((node for node in ancestors(field) if node.tag == "form"), content.root)
        if len(form.css("input[type=password]")) == 1:
            fields.append(field)
    return fields


def _is_in_content(field: "LexborNode") -> bool:
    from webmcp_sdk._core.results.document import ancestors

    for node in ancestors(field):
        if node.tag == "main":
            return True
        names = {node.tag, node.id, *(node.attributes.get("class") or "").split()}
        if node.tag == "body":
            return node.css_first("main") is None
        if not names.isdisjoint(_AROUND_THE_CONTENT):
            return False
    return True


def _is_titled_sign_in(content: Content) -> bool:
    titles = (content.root.css_first(selector) for selector in ("title", "h1"))
    return any(title is not None and _SIGN_IN_WORDS.search(title.text()) for title in titles)
