"""Checks arguments against a published tool, and puts them into a request."""

import json
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any
from urllib.parse import quote

from jsonschema import Draft202012Validator

from webmcp_sdk._core.declare.tool import PLACEHOLDER

Definition = Mapping[str, Any]


class InvalidArguments(Exception):
    def __init__(self, problems: Mapping[str, str], unknown: list[str]) -> None:
        super().__init__("; ".join(f"{name}: {problem}" for name, problem in problems.items()) + ".")
        self.unknown = unknown
        self.invalid = [name for name in problems if name not in unknown]


def checked(tool: Definition, arguments: dict[str, Any], from_page: dict[str, str]) -> dict[str, Any]:
    """Stricter than the script, which takes "2" for an integer: a test should follow the schema."""
    properties, places = tool["inputSchema"]["properties"], tool.get("places", {})
    given = {
        name: value
        for name, value in arguments.items()
        if value is not None or places.get(name) not in ("query", "form")
    }
    unknown = [name for name in given if name not in properties]
    problems = {}
    for name, value in given.items():
        if name in unknown:
            nearest = get_close_matches(name, properties, n=1, cutoff=0.3)
            valid = f"the valid names are: {', '.join(properties) or 'none'}"
            problems[name] = f"unknown ({f'did you mean {nearest[0]}?' if nearest else valid})"
        elif name in from_page and _text(value) != from_page[name]:
            problems[name] = f"this page sets it to {from_page[name]!r}"
        elif error := next(Draft202012Validator(properties[name]).iter_errors(value), None):
            problems[name] = f"must satisfy {error.validator}: {json.dumps(error.validator_value)}"
    values = given | from_page
    problems |= {name: "required" for name in tool["inputSchema"].get("required", ()) if name not in values}
    for name, takes_slashes in PLACEHOLDER.findall(tool["path"]):
        segments = _text(values.get(name)).split("/")
        if not segments[0] or {".", ".."} & {*segments} or (segments[1:] and not takes_slashes):
            problems[name] = 'cannot be empty, "." or ".."' + ("" if takes_slashes else ', or contain "/"')
    if problems:
        raise InvalidArguments(problems, unknown)
    return values


def request_parts(tool: Definition, values: dict[str, Any], csrf_field: dict[str, str]) -> dict[str, Any]:
    """Keyword arguments for `httpx.Client.request`."""
    renamed = tool.get("renamed", {})
    fields = [(tool["places"][name], renamed.get(name, name), value) for name, value in values.items()]
    fields += [(tool.get("csrfPlace"), name, token) for name, token in csrf_field.items()]
    path = PLACEHOLDER.sub(lambda match: quote(_text(values[match[1]])), tool["path"])
    parts: dict[str, Any] = {"method": tool["method"], "url": path}
    if tool.get("needsJson"):
        parts["json"] = {}
    for place, name, value in fields:
        if place == "body":
            parts["json"] = value
        elif place == "json":
            parts.setdefault("json", {})[name] = value
        elif place in ("query", "form"):
            items = [_text(item) for item in (value if isinstance(value, list) else [value])]
            parts.setdefault("params" if place == "query" else "data", {})[name] = items
    return parts


def filled_path(template: str, *sources: Mapping[str, Any]) -> str | None:
    """A `navigate` template, or None if a placeholder has no value."""
    path = template
    for match in PLACEHOLDER.finditer(template):
        found: list[Any] = list(sources)
        for key in match[1].split("."):
            found = [
                value[key] for value in found if isinstance(value, Mapping) and value.get(key) is not None
            ]
        if not found:
            return None
        path = path.replace(match[0], quote(_text(found[0]), safe=""))
    return path


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
