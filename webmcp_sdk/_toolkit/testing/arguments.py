"""Checks arguments against a published tool, and fills templates with them."""

from collections.abc import Mapping
from functools import reduce
from typing import Any
from urllib.parse import quote

from webmcp_sdk._core.call.request import MAX_ARGUMENT_BYTES
from webmcp_sdk._core.declare.tool import PLACEHOLDER
from webmcp_sdk._toolkit.testing.argument_types import MAX_PROBLEMS, Problem, as_json, as_received, convert

Definition = Mapping[str, Any]


class NotDispatched(Exception):
    """Ends a call before its request is sent. `facts` go into its report."""

    def __init__(self, code: str, error: str, **facts: object) -> None:
        super().__init__(error)
        self.code, self.facts = code, facts


def checked(tool: Definition, arguments: dict[str, Any], from_page: dict[str, str]) -> dict[str, Any]:
    """Returns the arguments with the types that the schema wants, as `readArguments` in the script does.

    Raises NotDispatched if one is wrong, missing or unknown.
    """
    given: dict[str, Any] = as_received(arguments)
    if len(as_json(given).encode(errors="backslashreplace")) > MAX_ARGUMENT_BYTES:
        raise NotDispatched("invalid_arguments", f"The arguments exceed {MAX_ARGUMENT_BYTES} bytes.")
    # A URL or a form cannot carry null, so there it means "left out".
    places = tool.get("places", {})
    given = {
        name: value
        for name, value in given.items()
        if value is not None or places.get(name) not in ("query", "form")
    }
    problems = [
        Problem((name,), f"this page sets it to {as_json(from_page[name])}")
        for name, value in given.items()
        if value is not None and name in from_page and as_text(value) != from_page[name]
    ]
    # A person can leave a form's number or choice empty, whatever its type.
    blanks = {name: "" for name in tool.get("blankable", ()) if given.get(name) == ""}
    given = {name: value for name, value in given.items() if name not in blanks} | from_page
    values: dict[str, Any] = convert(
        tool["inputSchema"], given, (), problems, tool.get("checksBounds", False)
    )
    if problems:
        raise _refusal(problems, given)
    return values | blanks


def _refusal(problems: list[Problem], given: Mapping[str, Any]) -> NotDispatched:
    names: dict[str, list[str]] = {"invalid": [], "missing": [], "unknown": []}
    for problem in problems:
        name = str(problem.path[0])
        names["unknown" if problem.is_unknown and len(problem.path) == 1 else "invalid"].append(name[:64])
        if name not in given:
            names["missing"].append(name[:64])
    sentences = (f"{'.'.join(map(str, one.path))[:99]}: {one.text}" for one in problems[:MAX_PROBLEMS])
    facts = {kind: listed[:MAX_PROBLEMS] for kind, listed in names.items()}
    return NotDispatched("invalid_arguments", "; ".join(sentences) + ".", **facts)


def defaults_of(tool: Definition) -> dict[str, Any]:
    properties = tool["inputSchema"]["properties"]
    return {name: schema["default"] for name, schema in properties.items() if "default" in schema}


def looked_up(name: str, *sources: Mapping[str, Any]) -> Any:
    """Returns the first value that a source has for a placeholder such as `order.number`."""
    found = (reduce(_pick, name.split("."), source) for source in sources)
    return next((value for value in found if value is not None), None)


def _pick(value: Any, key: str) -> Any:
    if not isinstance(value, list):
        return value.get(key) if isinstance(value, Mapping) else None
    if key.isdecimal():
        return value[int(key)] if int(key) < len(value) else None
    return len(value) if key == "length" else [_pick(item, key) for item in value]


def filled_path(template: str, *sources: Mapping[str, Any]) -> str | None:
    """Returns a `navigate` template filled in, or None if a placeholder has no value."""
    if any(looked_up(name, *sources) is None for name, _ in PLACEHOLDER.findall(template)):
        return None
    return PLACEHOLDER.sub(lambda match: quote(as_text(looked_up(match[1], *sources)), safe=""), template)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else as_json(value)
