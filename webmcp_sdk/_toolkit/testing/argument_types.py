"""Converts a value to the type that its schema wants. The script's counterpart is arguments.js."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from webmcp_sdk._core.exact_json import write_exactly
from webmcp_sdk._toolkit.testing.constraints import broken_constraint

Schema = Mapping[str, Any]
Path = tuple[str | int, ...]

MAX_PROBLEMS = 8

_MAX_SAFE_INTEGER = 2**53 - 1
_MAX_LISTED_CHOICES = 30
_MIN_LIKENESS = 0.11
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_SPELLS_A_STRUCTURE = re.compile(r"[\[{].*[\]}]|null|None|", re.DOTALL)
_TYPE_NAMES = {type(None): "null", bool: "boolean", int: "number", float: "number", str: "string"}


@dataclass(frozen=True, slots=True)
class Problem:
    """What is wrong with one value."""

    path: Path
    text: str
    is_unknown: bool = False  # the schema has no such name


class _LongInteger(int):
    """An integer that came as digits, because a JavaScript number cannot hold it."""


def as_json(value: Any) -> str:
    """Returns the text that `JSON.stringify` would."""
    return write_exactly(value, lambda leaf: json.dumps(leaf, ensure_ascii=False, default=str))


def as_received(value: Any) -> Any:
    """Returns a Python value as a page would get it: a tuple is a list, and 2.0 is 2."""
    if isinstance(value, _LongInteger):  # passed on to a preview
        return str(value)
    if isinstance(value, Mapping):
        return {name: as_received(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [as_received(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) <= _MAX_SAFE_INTEGER:
        return int(value)
    # JSON turns a member of a StrEnum or an IntEnum into its value.
    return json.loads(json.dumps(value)) if isinstance(value, str | int | float) else value


def convert(schema: Schema | bool, value: Any, path: Path, problems: list[Problem], bounds: bool) -> Any:
    """Returns the value as the schema wants it, and adds what is wrong with it to `problems`.

    Without `bounds`, bounds and patterns are left to the endpoint.
    """
    if isinstance(schema, bool):
        return value
    candidates = [value]
    if "anyOf" in schema:
        candidates, closest = _union_candidates(schema["anyOf"], value, path, bounds)
        if closest and not candidates:
            problems += closest[:MAX_PROBLEMS]
            return None
    elif "enum" in schema:
        if as_json(value) not in map(as_json, schema["enum"]):
            candidates = [choice for choice in schema["enum"] if _folded(choice) == _folded(value)]
    elif schema.get("type") == "array":
        candidates = [
            _convert_items(schema, items, path, problems, bounds) for items in _list_candidates(value)
        ]
    elif schema.get("type") == "object":
        candidates = (
            [_convert_object(schema, value, path, problems, bounds)] if isinstance(value, dict) else []
        )
    elif _takes_json_text(schema) and isinstance(value, dict | list):
        candidates = [as_json(value)]
    elif "type" in schema:
        candidates = _scalar_candidates(schema["type"], value)
    if len(candidates) != 1:
        problems.append(Problem(path, f"takes {_describe(schema)}"))
    elif bounds and (text := broken_constraint(schema, candidates[0])):
        problems.append(Problem(path, text))
    return candidates[0] if candidates else None


def _takes_json_text(schema: Schema) -> bool:
    """A result gives such a field as data, and its form takes it as text."""
    return schema.get("type") == "string" and schema.get("contentMediaType") == "application/json"


def _union_candidates(
    arms: list[Schema], value: Any, path: Path, bounds: bool
) -> tuple[list[Any], list[Problem]]:
    """Returns what the value becomes in each arm that fits, and the problems inside the closest other arm."""
    fitting: dict[str, Any] = {}
    near_misses = []
    for arm in arms:
        problems: list[Problem] = []
        converted = convert(arm, value, path, problems, bounds)
        if not problems:
            fitting[as_json(converted)] = converted
        elif len(problems[0].path) > len(path):
            near_misses.append(problems)
    candidates = [value] if as_json(value) in fitting else list(fitting.values())
    return candidates, min(near_misses, key=len, default=[])


def _convert_items(
    schema: Schema, items: list[Any], path: Path, problems: list[Problem], bounds: bool
) -> list[Any]:
    first, rest = schema.get("prefixItems", []), schema.get("items", {})
    return [
        convert(first[index] if index < len(first) else rest, item, (*path, index), problems, bounds)
        for index, item in enumerate(items)
    ]


def _convert_object(
    schema: Schema, value: dict[str, Any], path: Path, problems: list[Problem], bounds: bool
) -> dict[str, Any]:
    properties, required = schema.get("properties", {}), schema.get("required", [])
    others = schema.get("additionalProperties", "properties" not in schema)
    converted = {}
    for name, inner in value.items():
        inner_schema = properties.get(name, others)
        if inner_schema is False:
            problems.append(Problem((*path, name), _suggest(str(name), list(properties)), is_unknown=True))
        own: list[Problem] = []
        inner_value = convert(inner_schema, inner, (*path, name), own, bounds)
        # Models write null for what they leave out. It counts as a value only where the schema takes it.
        is_left_out = inner is None and own and name in properties and name not in required
        if not is_left_out:
            converted[name] = inner_value
            problems += own
    for name in required:
        if name not in value:
            text = f"required, and takes {_describe(properties.get(name, {}))}"
            problems.append(Problem((*path, name), text))
    return converted


def _list_candidates(value: Any) -> list[list[Any]]:
    """Takes one value for a list of it, unless it is text that spells a list, an object or nothing."""
    if value is None:
        return []
    if isinstance(value, list):
        return [value]
    if not (isinstance(value, str) and _SPELLS_A_STRUCTURE.fullmatch(value.strip())):
        return [[value]]
    try:
        parsed = json.loads(value)
    except ValueError:
        return []
    return [as_received(parsed)] if isinstance(parsed, list) else []


def _scalar_candidates(wanted: str, value: Any) -> list[Any]:
    kind = _TYPE_NAMES.get(type(value))
    if kind == wanted:
        return [] if isinstance(value, float) and not math.isfinite(value) else [value]
    # In a browser, a larger number has lost digits before the script gets it.
    is_exact = kind == "number" and abs(value) <= _MAX_SAFE_INTEGER
    if wanted == "string":
        return [as_json(value)] if is_exact else []
    if wanted == "boolean":
        return [value.lower() == "true"] if kind == "string" and value.lower() in ("true", "false") else []
    if wanted == "integer" and is_exact:
        return [value] if isinstance(value, int) else []
    if kind != "string" or not _DECIMAL.fullmatch(value):
        return []
    number = as_received(float(value))
    if wanted == "number" or (wanted == "integer" and isinstance(number, int)):
        return [number]
    # Results give such integers as digits, and they go back exactly as they came.
    return [_LongInteger(value)] if wanted == "integer" and "." not in value else []


def _folded(choice: Any) -> str:
    return choice.lower() if isinstance(choice, str) else as_json(choice)


def _describe(schema: Schema) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_describe, schema["anyOf"]))
    if "enum" in schema:
        return "one of " + ", ".join(map(as_json, schema["enum"][:_MAX_LISTED_CHOICES]))
    name = str(schema.get("type", "value"))
    if name == "null":
        return name
    return f"an {name}" if name[0] in "aio" else f"a {name}"


def _suggest(wrong: str, names: list[str]) -> str:
    """Suggests the name that shares the most pairs of letters with the wrong one, or else lists them all."""
    padded = f" {wrong[:64].lower()} "
    pairs = [padded[at : at + 2] for at in range(len(padded) - 1)]

    def likeness(name: str) -> float:
        return sum(pair in f" {name.lower()} " for pair in pairs) / (len(name) + len(padded))

    nearest = max(names, key=likeness, default=None)
    if nearest and likeness(nearest) > _MIN_LIKENESS:
        return f"unknown (did you mean {nearest}?)"
    return f"unknown (the valid names are: {', '.join(names) or 'none'})"
