"""Turns the schemas of an OpenAPI 2.0, 3.0 or 3.1 file into the JSON Schema of a tool's arguments."""

import json
import math
import re
import warnings
from contextlib import suppress
from typing import Any

from webmcp_sdk._core.declare.schema import without_null
from webmcp_sdk._toolkit.check.rules.catalog import ARGUMENT_CHARS
from webmcp_sdk._toolkit.suggest.draft import Json, sentence, tidy
from webmcp_sdk._toolkit.suggest.openapi_file import Description, Unusable, flag, keyword, mapping, sequence

_MOST_DEPTH = 5  # below it, an object takes any fields
_MOST_NODES = 1000  # of one schema: references can multiply without end
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
_TYPES = {
    **{name: name for name in ("string", "integer", "number", "boolean", "array", "object", "null")},
    **dict.fromkeys(("str", "text", "file", "date", "datetime", "date-time", "uuid"), "string"),
    **dict.fromkeys(("int", "int32", "int64", "long"), "integer"),
    **dict.fromkeys(("float", "double", "decimal"), "number"),
    "bool": "boolean",
    "list": "array",
    "dict": "object",
    "map": "object",
    "": "null",
}
_NULL = {"type": "null"}

# The references that led to a schema, and `_INSIDE` for each step into an object or a list.
Trail = tuple[object, ...]
_INSIDE = object()


class SchemaReader:
    """Reads the schemas of one operation.

    Attributes:
        warnings: A sentence for each thing in them that was not understood.
    """

    def __init__(self, api: Description, *, of_request: bool = True) -> None:
        self.warnings: list[str] = []
        self._api = api
        self._unsent = "readOnly" if of_request else "writeOnly"
        self._most_depth = _MOST_DEPTH if of_request else 2  # of an answer, only the top fields matter
        self._nodes = 0

    def read(self, node: Any, name: str) -> Json:
        """Returns a schema without references. `name` is what warnings call its value."""
        self._nodes = 0
        return _finished(self._schema(node, name, ()))

    def _schema(self, given: Any, name: str, trail: Trail) -> Json:
        reference, node = mapping(given).get("$ref"), self._api.follow(given)
        if "$dynamicRef" in node or "$recursiveRef" in node:
            raise Unusable(f"'{name}' has a dynamic reference, which was not followed")
        if isinstance(given, str):
            node = {"type": given}  # as in `items: string`
        self._nodes += 1
        kinds = self._kinds(node, name)
        schema = self._keywords(node, [kind for kind in kinds if kind != "null"], name)
        is_nullable = (
            "null" in kinds
            or flag(node.get("nullable", node.get("x-nullable")))
            or (None in sequence(node.get("enum")) and not kinds)
        )
        if self._nodes > _MOST_NODES:
            raise Unusable("its schema is too large for a tool. Describe the fields that agents need")
        is_left_whole = trail.count(_INSIDE) >= self._most_depth or (schema.get("readOnly") and trail)
        if not (is_left_whole or (reference and reference in trail)):
            trail = (*trail, reference)
            schema |= self._children(node, name, (*trail, _INSIDE))
            parts = [self._schema(part, name, trail) for part in self._api.listed(node.get("allOf"))]
            typed = [part for part in parts if part.keys() & {"type", "anyOf"}]
            is_nullable |= bool(typed) and not kinds and all(map(_takes_null, typed))
            for part in parts:
                schema = _merged(without_null(part), schema)
            arms = self._api.listed(node.get("oneOf")) or self._api.listed(node.get("anyOf"))
            schema = _with_arms(schema, [self._schema(arm, name, trail) for arm in arms])
            if "mapping" in mapping(node.get("discriminator")) and not arms and len(trail) == 1:
                self.warnings.append(f"'{name}' has subtypes, whose own fields are no arguments.")
        if kinds == ["null"]:
            return dict(_NULL)
        return _or_null(schema) if is_nullable else schema

    def _children(self, node: Json, name: str, trail: Trail) -> Json:
        schema: Json = {}
        listed = node.get("required")
        is_flag = isinstance(listed, bool) or keyword(listed) in ("true", "false")
        required = [] if is_flag else [str(each) for each in self._api.listed(listed)]
        properties: Json = {}
        declared = self._api.resolve(node.get("properties"))
        if declared and not isinstance(declared, dict):
            raise Unusable(f"the properties of '{name}' are no mapping")
        for field, child in self._api.named(declared).items():
            own = self._api.follow(child)
            properties[field] = self._schema(child, field, trail)
            if flag(own.get("required")):  # as JSON Schema's draft 3 wrote it
                required.append(field)
        if properties:
            schema |= {"type": "object", "properties": properties}
        if required:
            schema["required"] = required

        items = self._api.resolve(node.get("items"))
        places = items if isinstance(items, list) and len(items) > 1 else node.get("prefixItems")
        if places:
            schema["prefixItems"] = [self._schema(each, name, trail) for each in sequence(places)]
        elif items is not None:
            schema["items"] = self._schema(next(iter(sequence(node["items"])), {}), name, trail)
        if schema.keys() & {"items", "prefixItems"} and "type" not in node:
            schema["type"] = "array"

        others = node.get("additionalProperties")
        if isinstance(others, dict):
            schema["additionalProperties"] = self._schema(others, name, trail)
        elif flag(others) or "patternProperties" in node:
            schema["additionalProperties"] = True
        return schema

    def _kinds(self, node: Json, name: str) -> list[str]:
        given = self._api.listed(node.get("type"))
        if unknown := [kind for kind in given if keyword(kind) not in _TYPES]:
            self.warnings.append(f"'{name}' has the unknown type {tidy(unknown[0], 30)}, so it takes any.")
            return []
        return list(dict.fromkeys(_TYPES[keyword(kind)] for kind in given))

    def _keywords(self, node: Json, kinds: list[str], name: str) -> Json:
        """Reads the keywords that hold no schema."""
        schema: Json = {"type": kinds[0] if len(kinds) == 1 else kinds} if kinds else {}
        schema |= self._limits(node, name)
        if isinstance(node.get("format"), str):
            schema["format"] = keyword(node["format"])
        is_bytes = "contentMediaType" in node and "contentEncoding" not in node and kinds in ([], ["string"])
        if keyword(node.get("type")) == "file" or (
            is_bytes and "json" not in keyword(node["contentMediaType"])
        ):
            schema |= {"type": "string", "format": "binary"}
        if (pattern := node.get("pattern")) is not None:
            if _is_pattern(pattern):
                schema["pattern"] = str(pattern)
            else:
                self.warnings.append(f"The pattern of '{name}' was left out, because it cannot be read.")
        choices = [node["const"]] if "const" in node else self._api.listed(node.get("enum"))
        if "enum" in node and not isinstance(self._api.resolve(node["enum"]), list):
            self.warnings.append(f"The enum of '{name}' was left out, because it is no list.")
        elif choices := [_as_kind(choice, kinds) for choice in choices if choice is not None]:
            schema["enum"] = choices
        if flag(node.get(self._unsent)):
            schema["readOnly"] = True
        # The API applies its own default. Sent with an edit, it would overwrite the stored value.
        default = _as_kind(node.get("default"), kinds)
        has_default = isinstance(default, str | int | float) and default != ""
        description = described(self._api.text(node.get("description")), _default(default) * has_default)
        return schema | ({"description": description} if description else {})

    def _limits(self, node: Json, name: str) -> Json:
        limits: Json = {}
        for key in (*_BOUNDS, *_COUNTS):
            if node.get(key) is None or (keyword(node[key]) in ("true", "false") and key.startswith("excl")):
                continue
            number = _number(node[key])
            is_count = isinstance(number, int) and number >= 0
            if number is None or (key in _COUNTS and not is_count) or (key == "multipleOf" and number <= 0):
                self.warnings.append(f"The {key} of '{name}' was left out, because it is no usable number.")
            else:
                limits[key] = number
        for bound, key in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
            if keyword(node.get(key)) == "true" and bound in limits:
                limits[key] = limits.pop(bound)
        return limits | ({"uniqueItems": True} if flag(node.get("uniqueItems")) else {})


def described(text: str, ending: str = "") -> str:
    """Returns the start of a description, short enough for an argument, and then `ending`."""
    text = tidy(text.partition("\n\n")[0], max(ARGUMENT_CHARS - len(ending) - 3, 60))
    return f"{sentence(text)} {ending}" if text and ending else text or ending


def _default(value: object) -> str:
    return f"Default: {tidy(json.dumps(value, ensure_ascii=False, default=str), 40)}."


def _is_pattern(value: Any) -> bool:
    with warnings.catch_warnings(action="error"):  # Python only warns of `[[:alpha:]]`, and misreads it
        try:
            re.compile(value)
        except (re.error, TypeError, OverflowError, Warning):
            return False
    return True


def _number(value: Any) -> int | float | None:
    if isinstance(value, bool):
        return None
    with suppress(ValueError):
        return int(str(value))
    with suppress(ValueError):
        number = float(str(value))
        if math.isfinite(number):
            return int(number) if number.is_integer() and abs(number) < 2**53 else number
    return None


def _as_kind(value: Any, kinds: list[str]) -> Any:
    """Gives a choice or a default the type of its schema: files have `"1"` for 1, and `1.10` for "1.10"."""
    if kinds == ["string"] and isinstance(value, int | float):
        return json.dumps(value) if isinstance(value, bool) else str(value)
    if kinds in (["integer"], ["number"]) and (number := _number(value)) is not None:
        return number
    if kinds == ["boolean"] and isinstance(value, str):
        return flag(value)
    return json.loads(json.dumps(value, default=str), parse_constant=str)


def _takes_null(schema: Json) -> bool:
    return _NULL in schema.get("anyOf", ())


def _or_null(schema: Json) -> Json:
    outer: Json = {key: schema.pop(key) for key in ("description", "readOnly") if key in schema}
    if not schema or _takes_null(schema):
        return schema | outer
    arms = schema["anyOf"] if list(schema) == ["anyOf"] else [schema]
    return {"anyOf": [*arms, dict(_NULL)], **outer}


def _merged(base: Json, own: Json) -> Json:
    """Returns a schema that asks what both do. Where they differ, `own` wins."""
    merged = base | own
    if "anyOf" in merged:
        # The rest holds for each alternative.
        outer: Json = {key: merged.pop(key) for key in ("description", "readOnly") if key in merged}
        rest = [{key: value for key, value in each.items() if key not in outer} for each in (base, own)]
        ones, others = (each.get("anyOf", [each]) for each in rest)
        arms = [_merged(one, other) for one in ones for other in others if _NULL not in (one, other)]
        is_nullable = any(map(_takes_null, rest)) and all(
            _takes_null(each) or "type" not in each for each in rest
        )
        return {"anyOf": [*arms[:_MOST_NODES], *[dict(_NULL)] * is_nullable], **outer}
    if "properties" in merged:
        ones, others = base.get("properties", {}), own.get("properties", {})
        merged["properties"] = {
            name: _merged(ones[name], others[name]) if name in ones and name in others else child
            for name, child in (ones | others).items()
        }
    if "required" in merged:
        merged["required"] = [*base.get("required", ()), *own.get("required", ())]
    return merged


def _with_arms(schema: Json, arms: list[Json]) -> Json:
    """Adds the alternatives of a `oneOf` or an `anyOf`."""
    if not arms:
        return schema
    arms = [inner for arm in arms for inner in arm.get("anyOf", [arm])]
    if "properties" in schema and not any(arm.get("properties") for arm in arms):
        return schema  # they only say which fields go together, and the API checks that
    if _NULL in arms:
        return _or_null(_with_arms(schema, [arm for arm in arms if arm != _NULL]))
    return _merged(arms[0] if len(arms) == 1 else {"anyOf": arms}, schema)


def _finished(schema: Json) -> Json:
    """Takes out the fields that are never sent, and declares those that are required but not described."""
    schema = dict(schema)
    schema.pop("readOnly", None)
    required = list(dict.fromkeys(schema.pop("required", ())))
    if "properties" in schema:
        fields = schema["properties"] | {name: {} for name in required if name not in schema["properties"]}
        schema["properties"] = {
            name: _finished(child) for name, child in fields.items() if not child.get("readOnly")
        }
        if needed := [name for name in required if name in schema["properties"]]:
            schema["required"] = needed
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _finished(schema[key])
    for key in ("anyOf", "prefixItems"):
        if key in schema:
            schema[key] = [_finished(each) for each in schema[key]]
    return schema
