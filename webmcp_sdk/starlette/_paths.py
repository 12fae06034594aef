"""Path templates: their placeholders' types, and an index that finds the few that may match a path."""

import re
from collections.abc import Iterator
from typing import Generic, TypeVar

from webmcp_sdk._core.declare.schema import Schema

Item = TypeVar("Item")

PARAMETER = re.compile(r"\{(\w+)(?::(\w+))?\}")
_SCHEMAS: dict[str, Schema] = {
    "int": {"type": "integer", "minimum": 0},
    "float": {"type": "number", "minimum": 0},
    "uuid": {"type": "string", "format": "uuid"},
}
_WITHIN_A_SEGMENT = ("", "str", *_SCHEMAS)


def plain_path(template: str) -> str:
    """Returns a path with `:path` as its only convertor."""
    return PARAMETER.sub(lambda match: match[0] if match[2] == "path" else f"{{{match[1]}}}", template)


def path_schemas(template: str) -> dict[str, Schema]:
    return {name: _SCHEMAS.get(kind, {"type": "string"}) for name, kind in PARAMETER.findall(template)}


def may_overlap(one: str, other: str) -> bool:
    """Returns False only if no path can match both templates."""
    ones, others = one.split("/"), other.split("/")
    for pair in zip(ones, others, strict=False):
        parameters = PARAMETER.findall("/".join(pair))
        if any(kind not in _WITHIN_A_SEGMENT for _, kind in parameters):
            return True
        if not parameters and pair[0] != pair[1]:
            return False
    return len(ones) == len(others)


class PathIndex(Generic[Item]):
    """Indexes path templates by segment. A segment with placeholders is filed under its literal ends."""

    def __init__(self) -> None:
        self._items: list[Item] = []
        self._children: dict[str | tuple[str, str, bool], PathIndex[Item]] = {}
        self._shapes: set[tuple[int, int, bool]] = set()

    def add(self, template: str, item: Item) -> None:
        segment, more, rest = template.partition("/")
        key: str | tuple[str, str, bool] = segment
        if parameters := PARAMETER.findall(segment):
            spans = any(kind not in _WITHIN_A_SEGMENT for _, kind in parameters)
            start, *_, end = PARAMETER.split(template if spans else segment)
            key, more = (start, end, spans), "" if spans else more
            self._shapes.add((len(start), len(end), spans))
        child = self._children.setdefault(key, PathIndex())
        if more:
            child.add(rest, item)
        else:
            child._items.append(item)

    def candidates(self, path: str) -> Iterator[Item]:
        segment, more, rest = path.partition("/")
        found = [(self._children.get(segment), False)]
        for start, end, spans in self._shapes:
            text = path if spans else segment
            found.append((self._children.get((text[:start], text[len(text) - end :], spans)), spans))
        for child, spans in found:
            if child:
                yield from child.candidates(rest) if more and not spans else child._items
