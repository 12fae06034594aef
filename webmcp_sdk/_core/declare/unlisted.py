"""Works out which fields a PUT sends back as its `lookup` read them, though the tool does not list them.

A PUT replaces what a GET of the same address gives, so it would erase a field that the site added after the
tool was written. The script copies the fields, in unlisted.js.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from webmcp_sdk._core.declare.options import ToolOptions
from webmcp_sdk._core.declare.placeholders import REST, names_in
from webmcp_sdk._core.declare.schema import Schema, without_null
from webmcp_sdk._core.declare.tool import Endpoint, InputFields, Tool
from webmcp_sdk._core.word_set import word_set

# The site sets these itself, and a strict one refuses them.
_SET_BY_SITE = word_set(
    "id _id _links _embedded created created_at created_on updated updated_at updated_on "
    "modified modified_at last_modified"
)


def declared_fields(endpoint: Endpoint, options: ToolOptions) -> dict[str, Schema]:
    """Returns the JSON fields that the endpoint's own signature or serializer takes."""
    given = options.get("input")
    inputs = given.inputs if isinstance(given, InputFields) else endpoint.inputs
    return {item.wire_name: item.schema for item in inputs if item.place == "json"}


def publish_unlisted(tool: Tool, read: Tool) -> None:
    """Adds `unlisted` to the definition of a PUT that replaces the very record that `read` gives."""
    definition = tool.definition
    template = definition.get("body") or {
        item.wire_name: f"{{{name}}}" for name, item in tool.arguments.items() if item.place == "json"
    }
    is_json = isinstance(template, dict) and definition.get("send") in (None, "json")
    if not (is_json and "formPage" not in definition and _replaces(tool, read)):
        return
    # What the body takes from the lookup, it already sends in the shape that the site wants.
    paths = (name.split(".")[1:] for name in names_in(template) if name.startswith("lookup."))
    taken = [key for path in paths for key in path[:-1] or path]
    in_path = [item.wire_name for item in tool.arguments.values() if item.place == "path"]
    unsent = [*definition.get("unchanged", ()), *in_path, *taken, *_SET_BY_SITE]
    parts = []
    for place, listed, declared in _objects(template, tool.declared_fields):
        # Either the record or the body may be wrapped, as in {"data": {...}} or {"post": {...}}.
        wrapped = [("data",)] if not place else [place[1:]] if len(template) == 1 else []
        part: dict[str, Any] = {"place": place, "sources": [place, *wrapped]}
        if not declared:
            parts.append(part | {"except": sorted(set(map(stem, [*listed, *unsent])))})
        elif only := [name for name in declared if name not in {*listed, *definition.get("unchanged", ())}]:
            parts.append(part | {"only": only})
    if parts:
        definition["unlisted"] = parts
        tool.publish()


def stem(name: str) -> str:
    """Returns what `author`, `author_id` and `authorIds` have in common."""
    return re.sub(r"s*(ids?)?$", "", re.sub(r"[_-]", "", name.lower()))


def _replaces(tool: Tool, read: Tool) -> bool:
    if (tool.definition.get("method"), read.definition.get("method")) != ("PUT", "GET"):
        return False
    return _address(tool) == _address(read) and not (read.shaping.result or read.shaping.extract)


def _address(tool: Tool) -> tuple[object, ...]:
    """Some sites have their routes in the query, as in `?route=/posts/{id}`."""
    assert tool.endpoint is not None
    return tool.definition["path"], tool.endpoint.query, tool.definition.get("around")


def _objects(
    template: Mapping[str, Any], declared: Mapping[str, Schema], place: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], list[str], Mapping[str, Schema]]]:
    """Yields the place, keys and declared fields of each object, unless the owner has said what it keeps."""
    if REST in template:
        return
    yield place, list(template), declared
    for key, part in template.items():
        if isinstance(part, dict):
            inner = without_null(declared.get(key, {})).get("properties", {})
            yield from _objects(part, inner, (*place, key))
