"""Writes links, form fields and elements' ids in a page's text."""

import json
import re
from collections.abc import Container
from contextlib import suppress

from selectolax.lexbor import LexborNode

from webmcp_sdk._core.answer import compact
from webmcp_sdk._core.results.document import Attributes, text_of
from webmcp_sdk._core.scrubbing.names import Secrecy, secrecy_of_field

_MAX_OPTIONS = 30
_MAX_ATTRIBUTE_CHARS = 300
_REQUEST = re.compile(r"(?:data-)?hx-(?:get|post|put|patch|delete)|formaction|data-(?:url|href)")
_ABSOLUTE = re.compile(r"https?://([^/]+)(?=/(?![/\\]))")
_IDENTIFIER = re.compile(r"(?:\A|[_\[-])(?:id|pk|uuid|sku|slug|version|rev)\]?\Z|[a-z]Id\Z")
# Such as "todo-3", but not the "id_form-0-name" or ":r1:" that a framework makes up.
_NUMBERED = re.compile(r"(?!id_)[A-Za-z_-]*[_-](?:\d+|[0-9a-f-]{32,36})|\d+")
_SECRET_AUTOCOMPLETE = ("password", "one-time-code", "cc-number", "cc-csc")


def link_target(attributes: Attributes, host: str) -> str:
    href = (attributes.get("href") or "").strip()
    if href.lower().startswith(("#", "javascript:", "data:")):
        return ""
    return _address(href, host).replace(" ", "%20")


def identifiers(tag: str, attributes: Attributes, secret: Container[str], host: str) -> str:
    """Returns the attributes that name an element's record or its request, as in `{data-id=7}`."""
    found = []
    for name, value in attributes.items():
        if not value or len(value) > _MAX_ATTRIBUTE_CHARS:
            continue
        if _REQUEST.fullmatch(name) or (name, tag) == ("action", "form"):
            verb = (attributes.get("method") or "get").lower() if name == "action" else name
            found.append(f"{verb}={_address(value, host)}")
        elif name == "hx-vals":
            with suppress(ValueError, AttributeError):  # it may be JavaScript
                pairs = json.loads(value).items()
                found += [f"{key}={item}" for key, item in pairs if _is_id(key, secret)]
        elif name == "id":
            if _NUMBERED.fullmatch(value):
                found.append(f"id={value}")
        elif name.startswith("data-") and _is_id(name, secret):
            found.append(f"{name}={value}")
        elif name == "value" and tag == "button":
            field = attributes.get("name") or ""
            if not _may_be_secret(field):
                found.append(f"{field or 'value'}={value}")
    return f"{{{' '.join(found)}}}" if found else ""


def field_text(node: LexborNode, attributes: Attributes, secret: Container[str]) -> str:
    """An <input>, <textarea> or <select>, with its present value unless that is a secret."""
    name, kind = attributes.get("name") or "", (attributes.get("type") or "").lower()
    value = node.text() if node.tag == "textarea" else attributes.get("value") or ""
    if kind in ("submit", "button", "reset", "image"):
        return f"[{value}]" if value else ""
    if kind == "hidden":
        # Tokens go by too many names to list, so only ids are shown.
        return f"[{name}={compact(value)}]" if value and _is_id(name, secret) else ""
    if kind in ("checkbox", "radio"):
        choice = "=".join(filter(None, (name, "" if name in secret else value)))
        return f"[{'x' if 'checked' in attributes else ' '}] {choice}".rstrip()
    name = name or attributes.get("id") or ""
    if (
        kind == "password"
        or name in secret
        or secrecy_of_field(name) >= Secrecy.CODE  # other secrets are masked with the rest of the result
        or (attributes.get("autocomplete") or "").endswith(_SECRET_AUTOCOMPLETE)
    ):
        return f"[{name or kind}]"
    if node.tag == "select":
        return f"[{name}: {_options(node)}]"
    return f"[{name}={compact(value)}]" if name or value else ""


def _address(url: str, host: str) -> str:
    """Without the site's own origin, which Starlette's `url_for` puts in every link."""
    own = _ABSOLUTE.match(url)
    return url[own.end() :] if own and own[1] == host else url


def _is_id(name: str, secret: Container[str]) -> bool:
    return bool(_IDENTIFIER.search(name)) and name not in secret and not _may_be_secret(name)


def _may_be_secret(name: str) -> bool:
    return secrecy_of_field(name) > Secrecy.NONE


def _options(select: LexborNode) -> str:
    options = select.css("option")
    shown = []
    for position, option in enumerate(options):
        chosen = "selected" in option.attrs
        if chosen or position < _MAX_OPTIONS:
            label = text_of(option)
            value = option.attributes.get("value", label) or ""
            text = label if value == label else f"{value or compact('')}={label}"
            shown.append(f"{text} (selected)" if chosen else text)
    rest = len(options) - len(shown)
    return ", ".join(shown) + (f", and {rest} more" if rest else "")
