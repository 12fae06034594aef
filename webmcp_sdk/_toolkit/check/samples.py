"""Makes up arguments from a schema."""

from datetime import date
from typing import Any

from webmcp_sdk._toolkit.check.facts import Json, Tool
from webmcp_sdk._toolkit.check.schemas import fits, members, referenced_schema, types

_MAX_DEPTH = 8
_MAX_LENGTH = 1000


def samples(tool: Tool) -> list[tuple[Json, str | None]]:
    """Arguments that fit the schema, if such can be made, and then some that do not, each with its flaw."""
    try:
        valid = {name: _value(tool.arguments[name], tool.schema, 0) for name in tool.required}
    except (TypeError, ValueError, LookupError):  # the schema's own rules report why
        return []
    found: list[tuple[Json, str | None]] = [(valid, None)] if fits(valid, tool.schema) else []
    if tool.required:
        found.append(({name: valid[name] for name in tool.required[1:]}, f"{tool.required[0]} left out"))
    for name, child in tool.arguments.items():
        wrong: Any = 7 if "object" in types(child) else {"wrong": "type"}
        if fits({name: wrong}, {**tool.schema, "required": []}) is False:
            found.append(({**valid, name: wrong}, f"{name} of the wrong type"))
            break
    return [(values, flaw) for values, flaw in found if flaw is None or fits(values, tool.schema) is False]


def sample_value(schema: Any, root: Json) -> Any:
    """Returns a value for one argument: its first example, if it has one."""
    return _value(schema, root, 0)


def _value(schema: Any, root: Json, depth: int) -> Any:
    if not isinstance(schema, dict) or depth > _MAX_DEPTH:
        return None
    for key in ("examples", "enum"):
        if schema.get(key):
            return schema[key][0]
    for key in ("const", "default"):
        if key in schema:
            return schema[key]
    if "$ref" in schema:
        return _value(referenced_schema(schema["$ref"], root), root, depth + 1)
    for key in ("anyOf", "oneOf", "allOf"):
        if schema.get(key):
            return _value(schema[key][0], root, depth + 1)
    match next(iter(types(schema)), "string"):
        case "object":
            properties = members(schema, "properties")
            return {
                name: _value(properties.get(name), root, depth + 1) for name in schema.get("required", ())
            }
        case "array":
            return [_value(schema.get("items"), root, depth + 1)] * min(
                schema.get("minItems", 1), _MAX_LENGTH
            )
        case "integer" | "number":
            lowest = schema.get("minimum", schema.get("exclusiveMinimum", 0) + 1)
            return min(max(lowest, 1), schema.get("maximum", max(lowest, 1)))
        case "boolean":
            return False
        case "string":
            return _text(schema)
    return None


def _text(schema: Json) -> str:
    today = date.today().isoformat()
    formats = {
        "date": today,
        "date-time": f"{today}T12:00:00Z",
        "time": "12:00:00",
        "email": "someone@example.com",
        "uuid": "00000000-0000-4000-8000-000000000000",
    }
    plain = "test".ljust(min(schema.get("minLength", 0), _MAX_LENGTH), "t")[: schema.get("maxLength")]
    return formats.get(schema.get("format", ""), plain)
