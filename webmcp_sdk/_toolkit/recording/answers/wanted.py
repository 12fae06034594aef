"""Finds where an answer holds a given value, such as a version, so that a read can return it."""

import json
from dataclasses import dataclass

from webmcp_sdk._core.declare.errors import DeclarationError
from webmcp_sdk._core.declare.shaping import shaping_of
from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.styles import LOOKS
from webmcp_sdk._core.scrubbing.names import words_of
from webmcp_sdk._toolkit.recording.answers.json_paths import expression, places
from webmcp_sdk._toolkit.recording.answers.selectors import Selectors

_SHORTEST_UNIQUE = 5  # a shorter value is in most pages by chance, so the name of its place must agree
_MAX_CANDIDATES = 20


@dataclass
class Wanted:
    """A recorded value that a read must return, and the name that it gets."""

    name: str
    value: str


def json_place(content: Content, wanted: Wanted, selectors: Selectors) -> str | None:
    body = content.value()
    if isinstance(body, str):
        return "@" if _same(body, wanted.value) else None
    paths = [
        path
        for path, value in places(body)
        if isinstance(value, str | int | float)
        and _same(value if isinstance(value, str) else json.dumps(value), wanted.value)
        and not any(isinstance(key, str) and selectors.is_private(key) for key in path)
    ]
    best = min(paths, key=lambda path: (-_likeness(str(path), wanted), len(path)), default=None)
    return expression(best) if best else None


def page_place(content: Content, wanted: Wanted, selectors: Selectors) -> str | None:
    """Returns a field of `extract` that gives the value."""
    found = []
    start = wanted.value.strip()[:20].partition("\r")[0]
    for node in content.root.css("*"):
        names = f"{node.attributes.get('name')} {node.id} {node.attributes.get('class')}"
        for attribute, value in node.attributes.items():
            if value and value == wanted.value and attribute not in (LOOKS, "id", "class"):
                found.append((_likeness(f"{attribute} {names}", wanted), node, attribute))
        if start and start in node.text(deep=False) and _same(node.text(), wanted.value):
            found.append((_likeness(names, wanted) + (node.tag == "textarea"), node, ""))
    found.sort(key=lambda each: -each[0])
    for likeness, node, attribute in found[:_MAX_CANDIDATES]:
        if wanted.name and not likeness and len(wanted.value) < _SHORTEST_UNIQUE:
            break
        by_data = [f"[{attribute}]"] if attribute.startswith("data-") else []
        for selector in (*by_data, *selectors.paths_to(node)):
            for end in [f"@{attribute}"] if attribute else ["", "@textContent"]:
                if _gives(content, selector + end, wanted.value):
                    return selector + end
    return None


def _gives(content: Content, field: str, value: str) -> bool:
    try:
        group = shaping_of({"extract": {"value": field}}).extract
    except DeclarationError:  # an attribute such as `data-a:b` makes no selector
        return False
    return group is not None and _same(content.extract(group)["value"] or "", value)


def _same(one: str, other: str) -> bool:
    """A form sends its line ends as CRLF."""
    return one.replace("\r\n", "\n").strip() == other.replace("\r\n", "\n").strip()


def _likeness(names: str, wanted: Wanted) -> int:
    return len({*words_of(names)} & {*words_of(wanted.name)})
