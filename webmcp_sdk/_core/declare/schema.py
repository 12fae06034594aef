"""Rewrites a JSON Schema into the lean, portable form that every model provider accepts."""

import math
from collections.abc import Iterator
from typing import Any

from webmcp_sdk._core.declare.references import resolve

Schema = dict[str, Any]

_DROPPED = frozenset({"title", "discriminator", "$defs", "definitions", "$schema", "$id", "writeOnly"})
_HOLDS_SCHEMA = ("items", "additionalProperties", "propertyNames", "contentSchema", "not", "contains")
_HOLDS_SCHEMAS = ("anyOf", "oneOf", "allOf", "prefixItems")
_HOLDS_NAMED_SCHEMAS = ("properties", "patternProperties")
_OF_SAME_VALUE = frozenset({"anyOf", "oneOf", "allOf", "not", "if", "then", "else", "contentSchema"})
_OF_INNER_VALUE = frozenset({"items", "prefixItems", "contains", "additionalProperties", "propertyNames"})
_EMPTY: tuple[object, ...] = ("", [], {})
_UNSTABLE_FORMATS = ("date", "date-time", "time", "uuid", "uuid4", "password")

# Models that refer to each other would otherwise grow exponentially when inlined.
_MAX_REFERENCE_DEPTH = 8


def lean(schema: Schema, depth: int = _MAX_REFERENCE_DEPTH) -> Schema:
    """Returns the same constraints with references inlined and annotations dropped. May raise ValueError."""
    return _rewrite(schema, schema, ("",) * (_MAX_REFERENCE_DEPTH - depth))


def with_empty_defaults(leaned: Schema, original: Schema) -> Schema:
    """Gives an object's fields the empty defaults that `lean` has dropped."""
    model = resolve(original["$ref"], original) if "$ref" in original else original
    for name, field in model.get("properties", {}).items():
        if isinstance(field, dict) and field.get("default") in _EMPTY:
            leaned["properties"][name]["default"] = field["default"]
    return leaned


def without_null(schema: Schema) -> Schema:
    """Removes null from a schema.

    A query or a form cannot carry it, and leaving the argument out says the same.
    """
    arms = [arm for arm in schema.get("anyOf", ()) if arm.get("type") != "null"]
    rest = {key: value for key, value in schema.items() if key != "anyOf"}
    if len(arms) == 1:
        return {**arms[0], **rest}
    return {"anyOf": arms, **rest} if arms else schema


def walk(schema: Schema) -> Iterator[Schema]:
    """Yields a schema and every schema inside it."""
    return (node for _, node in located(schema))


def located(schema: Any, place: str = "") -> Iterator[tuple[str, Schema]]:
    """Yields every schema inside one, however malformed, with its place, such as `lines[].size`."""
    if isinstance(schema, list):
        for arm in schema:
            yield from located(arm, place)
    if not isinstance(schema, dict):
        return
    yield place, schema
    for key, value in schema.items():
        if key in _OF_SAME_VALUE:
            yield from located(value, place)
        elif key in _OF_INNER_VALUE:
            yield from located(value, place + "[]")
        elif key == "properties" and isinstance(value, dict):
            for name, child in value.items():
                yield from located(child, f"{place}.{name}" if place else name or '""')
        elif key in ("$defs", "definitions", "patternProperties") and isinstance(value, dict):
            for name, child in value.items():
                yield from located(child, f"{place}/{key}/{name}".lstrip("/"))


def may_hold(schema: Schema, path: list[str]) -> bool:
    """Whether a value of a lean schema can have something at a path such as ["lines", "0", "size"]."""
    if not path:
        return True
    if "anyOf" in schema:
        return any(may_hold(arm, path) for arm in schema["anyOf"])
    name, kind = path[0], schema.get("type")
    if name in schema.get("properties", ()):
        return may_hold(schema["properties"][name], path[1:])
    if kind in ("array", "string") and path == ["length"]:
        return True
    if kind == "array":
        # With no index, it is that field of each item.
        return may_hold(schema.get("items", {}), path[1:] if name.isdigit() else path)
    is_open = "properties" not in schema or schema.get("additionalProperties", False) is not False
    return kind in ("object", None) and is_open


def _rewrite(node: Schema | bool, root: Schema, trail: tuple[str, ...]) -> Schema:
    if isinstance(node, bool):
        return {} if node else {"not": {}}
    if "$ref" in node:
        return _inline(node, root, trail)

    schema: Schema = {}
    for key, value in node.items():
        if key in _DROPPED or (key == "default" and not _is_worth_stating(value, node)):
            continue
        if key in _HOLDS_SCHEMA and isinstance(value, dict):
            value = _rewrite(value, root, trail)
        elif key in _HOLDS_SCHEMAS:
            value = [_rewrite(arm, root, trail) for arm in value]
        elif key in _HOLDS_NAMED_SCHEMAS:
            value = {name: _rewrite(child, root, trail) for name, child in value.items()}
        schema["anyOf" if key == "oneOf" else key] = value

    if "discriminator" in node:
        _require_tag(schema, node["discriminator"]["propertyName"])
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if isinstance(schema.get("type"), list):
        types = schema.pop("type")
        notes: Schema = {key: schema.pop(key) for key in ("description", "default") if key in schema}
        return {"anyOf": [_finish({**schema, "type": name}) for name in types], **notes}
    if len(schema.get("allOf", ())) == 1:
        schema = {**schema.pop("allOf")[0], **schema}
    if "anyOf" in schema:
        schema["anyOf"] = [
            inner for arm in schema["anyOf"] for inner in (arm["anyOf"] if list(arm) == ["anyOf"] else [arm])
        ]
    return _finish(schema)


def _is_worth_stating(default: Any, node: Schema) -> bool:
    """Whether to publish a default: not if it is empty or secret, or like `now()` differs between workers."""
    if default is None or default in _EMPTY or (isinstance(default, float) and not math.isfinite(default)):
        return False
    formats = {arm.get("format") for arm in (node, *node.get("anyOf", ())) if isinstance(arm, dict)}
    return formats.isdisjoint(_UNSTABLE_FORMATS)


def _finish(schema: Schema) -> Schema:
    kind = schema.get("type")
    if kind == "null":
        return {"type": "null"}
    if kind == "integer":
        if "exclusiveMinimum" in schema:
            lowest = math.floor(schema.pop("exclusiveMinimum")) + 1
            schema["minimum"] = max(lowest, schema.get("minimum", lowest))
        if "exclusiveMaximum" in schema:
            highest = math.ceil(schema.pop("exclusiveMaximum")) - 1
            schema["maximum"] = min(highest, schema.get("maximum", highest))
    if kind == "array" and "items" not in schema:
        # A tuple. Providers that ignore prefixItems still learn what the items may be.
        places = schema.get("prefixItems", [])
        kinds = [item for index, item in enumerate(places) if item not in places[:index]]
        schema["items"] = {"anyOf": kinds} if len(kinds) > 1 else next(iter(kinds), {})
        if len(kinds) == 1:
            del schema["prefixItems"]
    # A set's default arrives in an order that differs from process to process.
    if schema.get("uniqueItems") and isinstance(schema.get("default"), list):
        schema["default"] = sorted(schema["default"], key=repr)
    return schema


def _inline(node: Schema, root: Schema, trail: tuple[str, ...]) -> Schema:
    reference = node["$ref"]
    target = resolve(reference, root)
    if not isinstance(target, dict):
        raise ValueError(f"the reference {reference!r} points at nothing in the schema")
    siblings = {key: value for key, value in node.items() if key != "$ref"}
    if trail.count(reference) < 2 and len(trail) < _MAX_REFERENCE_DEPTH:
        return _rewrite({**target, **siblings}, root, (*trail, reference))
    if "enum" in target:
        return _rewrite({**target, **siblings}, root, trail)
    fields = ", ".join(target.get("properties", ()))
    return {"type": "object", "description": f"Nested, with the fields {fields}."} if fields else {}


def _require_tag(union: Schema, tag: str) -> None:
    """Makes a union's discriminator required.

    Pydantic needs the tag to choose an arm, even where the arm gives it a default.
    """
    for arm in union.get("anyOf", ()):
        if tag in arm.get("properties", ()) and tag not in arm.get("required", ()):
            arm["required"] = [tag, *arm.get("required", ())]
