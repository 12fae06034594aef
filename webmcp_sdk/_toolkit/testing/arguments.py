"""Checks arguments against a published tool, and fills templates with them."""

import json
from collections.abc import Mapping
from difflib import get_close_matches
from functools import reduce
from typing import Any
from urllib.parse import quote

from jsonschema import Draft202012Validator

from webmcp_sdk._core.declare.tool import PLACEHOLDER

Definition = Mapping[str, Any]


class NotDispatched(Exception):
    """The call ends in the page, with this code and sentence, and these facts for its report."""

    def __init__(self, code: str, error: str, **facts: object) -> None:
        super().__init__(error)
        self.code, self.facts = code, facts


def checked(tool: Definition, arguments: dict[str, Any], from_page: dict[str, str]) -> dict[str, Any]:
    """Stricter than the script, which takes "2" for an integer: a test should follow the schema."""
    properties, places = tool["inputSchema"]["properties"], tool.get("places", {})
    given = dict(arguments)
    for old, name in tool.get("aliases", {}).items():
        if old in given and given.get(name) is None:
            given[name] = given.pop(old)
    given = {
        name: value
        for name, value in _without_idle_nulls(tool["inputSchema"], given).items()
        if value is not None or places.get(name) not in ("query", "form")
    }
    unknown = [name for name in given if name not in properties]
    problems = {}
    for name, value in given.items():
        if name in unknown:
            nearest = get_close_matches(name, properties, n=1, cutoff=0.3)
            valid = f"the valid names are: {', '.join(properties) or 'none'}"
            problems[name] = f"unknown ({f'did you mean {nearest[0]}?' if nearest else valid})"
        elif name in from_page and as_text(value) != from_page[name]:
            problems[name] = f"this page sets it to {from_page[name]!r}"
        elif value == "" and name in tool.get("blankable", ()):
            continue  # a person can leave a form's number or choice empty
        elif error := next(Draft202012Validator(properties[name]).iter_errors(value), None):
            problems[name] = f"must satisfy {error.validator}: {json.dumps(error.validator_value)}"
    values = given | from_page
    problems |= {name: "required" for name in tool["inputSchema"].get("required", ()) if name not in values}
    paths = tool["path"] + tool.get("formPage", "").partition("?")[0]
    for name, takes_slashes in PLACEHOLDER.findall(paths):
        segments = as_text((defaults_of(tool) | values).get(name, "")).split("/")
        if name in problems or (segments == [""] and name in tool.get("mayBeEmpty", ())):
            continue
        if not segments[0] or {".", ".."} & {*segments} or (segments[1:] and not takes_slashes):
            problems[name] = 'cannot be empty, "." or ".."' + ("" if takes_slashes else ', or contain "/"')
    if problems:
        error = "; ".join(f"{name}: {problem}" for name, problem in problems.items()) + "."
        invalid = [name[:64] for name in problems if name not in unknown]
        missing = [name[:64] for name in problems if name not in values]
        invented = [name[:64] for name in unknown]
        raise NotDispatched(
            "invalid_arguments", error, invalid=invalid[:8], missing=missing[:8], unknown=invented[:8]
        )
    return values


def _without_idle_nulls(schema: Definition, value: Any) -> Any:
    """Null for an optional field that does not take it means "left out", at any depth."""
    if "anyOf" in schema:
        readings = (value, *(_without_idle_nulls(arm, value) for arm in schema["anyOf"]))
        return next(filter(Draft202012Validator(schema).is_valid, readings), value)
    if isinstance(value, list):
        return [_without_idle_nulls(schema.get("items") or {}, item) for item in value]
    if not isinstance(value, dict):
        return value
    properties, required = schema.get("properties", {}), schema.get("required", ())
    return {
        name: _without_idle_nulls(properties.get(name, {}), inner)
        for name, inner in value.items()
        if inner is not None
        or name in required
        or Draft202012Validator(properties.get(name, {})).is_valid(None)
    }


def defaults_of(tool: Definition) -> dict[str, Any]:
    properties = tool["inputSchema"]["properties"]
    return {name: schema["default"] for name, schema in properties.items() if "default" in schema}


def looked_up(name: str, *sources: Mapping[str, Any]) -> Any:
    """The first value that a source has for a placeholder such as `order.number`."""
    found = (reduce(_pick, name.split("."), source) for source in sources)
    return next((value for value in found if value is not None), None)


def _pick(value: Any, key: str) -> Any:
    if not isinstance(value, list):
        return value.get(key) if isinstance(value, Mapping) else None
    if key.isdecimal():
        return value[int(key)] if int(key) < len(value) else None
    return len(value) if key == "length" else [_pick(item, key) for item in value]


def filled_path(template: str, *sources: Mapping[str, Any]) -> str | None:
    """A `navigate` template, or None if a placeholder has no value."""
    if any(looked_up(name, *sources) is None for name, _ in PLACEHOLDER.findall(template)):
        return None
    return PLACEHOLDER.sub(lambda match: quote(as_text(looked_up(match[1], *sources)), safe=""), template)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
