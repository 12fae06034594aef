"""Reads a tool file, and finds each mistake's line before anything starts."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from webmcp_sdk._core.declare.cross_checks import check_across_tools
from webmcp_sdk._core.declare.errors import choices
from webmcp_sdk._core.declare.exposure import protect
from webmcp_sdk._core.declare.page_values import SettingMistake, read_page_values
from webmcp_sdk._core.declare.scripted import attach_values
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.errors import CannotRun, ToolDefinitionError
from webmcp_sdk._core.scrubbing.rules import parse_rules
from webmcp_sdk._core.settings import several
from webmcp_sdk._drivers.own_script import read_script
from webmcp_sdk._files.located_yaml import Document, Mistake, Place
from webmcp_sdk.proxy._tools import SCRIPT_TEXT, tool_of
from webmcp_sdk.proxy._upstream import Upstream
from webmcp_sdk.proxy._webmcp import WebMCP

SCHEMA_FILE = Path(__file__).with_name("tools.schema.json")

_SCHEMA = json.loads(SCHEMA_FILE.read_text())
_OPTIONS = "|".join(_SCHEMA["$defs"]["tool"]["properties"])
_KINDS = {
    "string": "text",
    "object": "a mapping",
    "array": "a list",
    "boolean": "true or false",
    "number": "a number",
    "integer": "a whole number",
    "null": "empty",
}
_EXAMPLES = {"version": "1", "upstream": "http://127.0.0.1:3000", "route": "GET /search?q={q}", "page": "/"}


@dataclass(frozen=True)
class ToolFile:
    data: dict[str, Any]  # plain JSON
    tools: list[Tool]
    warnings: list[Mistake]


def load(path: Path) -> ToolFile:
    """Raises CannotRun, with the file and the line."""
    document = Document(path, "tool file")
    _check_shape(document)
    data = json.loads(json.dumps(document.data))
    with _located(document, ()):
        page_values = read_page_values(data.get("values"), data.get("headers"))
        if "script" in data:
            data[SCRIPT_TEXT] = read_script(path.parent / data["script"])
    for name in data.keys() - {"tools", "values", "headers"}:
        with _located(document, (name,)):
            WebMCP({"upstream": _EXAMPLES["upstream"], name: data[name]})
    tools = []
    for name, entry in (data.get("tools") or {}).items():
        with _located(document, ("tools", name)):
            tools.append(tool_of(name, entry, data))
            attach_values(tools[-1], page_values)
            protect(tools[-1], parse_rules(several(data.get("sensitive"))))
    try:
        check_across_tools(tools)
    except ToolDefinitionError as error:
        culprit = next(tool for tool in tools if f"({tool.name}) cannot" in str(error))
        with _located(document, ("tools", culprit.name)):
            raise
    with _located(document, ("tools",)):
        WebMCP(data)._site()
    return ToolFile(data, tools, document.warnings)


def check_upstream(address: str) -> str:
    """Checks an upstream address from the command line."""
    try:
        Draft202012Validator(_SCHEMA["properties"]["upstream"]).validate(address)
        Upstream(address)
    except (ValidationError, ValueError):
        raise CannotRun(f"--upstream is not understood: write it like {_EXAMPLES['upstream']}") from None
    return address


@contextmanager
def _located(document: Document, place: Place) -> Iterator[None]:
    try:
        yield
    except SettingMistake as error:
        raise document.mistake(error.place, str(error)) from None
    except (ToolDefinitionError, ValueError, ImportError) as error:
        # The core words its messages for Python, as in `timeout=0`.
        problem = re.sub(rf"\b({_OPTIONS})=(\s?)", r"\1: ", str(error)).replace(": .", ".")
        problem = re.sub(r"Pass WebMCP\(csrf=Csrf\(field=(\S+), ...\)\)", r"Add csrf: {field: \1}", problem)
        named = ((*place, option) for option in re.findall(rf"\b({_OPTIONS})[=.]", str(error)))
        place = next((each for each in named if document.line(each) != document.line(place)), place)
        raise document.mistake(place, problem) from None


def _check_shape(document: Document) -> None:
    data = document.data
    if not isinstance(data, dict):
        raise document.mistake((), "this is no tool file: start it with 'version: 1' and 'upstream: URL'")
    if data.get("version") == "1":
        raise document.mistake(("version",), "version is a number: write 'version: 1' without quotes")
    if data.get("version", 1) != 1:
        problem = f"this webmcp-sdk reads 'version: 1', not {data['version']!r}: correct it, or upgrade"
        raise document.mistake(("version",), problem)
    errors = list(Draft202012Validator(_SCHEMA).iter_errors(data))
    if errors:
        # A misspelt key explains the one that is missing.
        first = min(errors, key=lambda error: (error.validator == "required", _mistake(document, error).line))
        mistake = _mistake(document, first)
        lost = next((warning for warning in document.warnings if warning.line == mistake.line), None)
        raise lost or mistake
    inputs = Draft202012Validator(Draft202012Validator.META_SCHEMA)
    for name, entry in (data.get("tools") or {}).items():
        for error in inputs.iter_errors(entry.get("input", {})):
            place = ("tools", name, "input", *error.absolute_path)
            raise document.mistake(place, f"the input of {name} is no JSON Schema: {_schema_problem(error)}")


def _schema_problem(error: ValidationError) -> str:
    reason = error.context[0].message if error.context else error.message
    return f"at '{'.'.join(map(str, error.absolute_path))}', {reason}"


def _mistake(document: Document, error: ValidationError) -> Mistake:
    place: Place = tuple(error.absolute_path)
    schema: Any = error.schema
    given: Any = error.instance
    wanted: Any = error.validator_value
    key = next((part for part in reversed(place) if isinstance(part, str)), "the file")
    match error.validator:
        case "additionalProperties":
            unknown = next(name for name in given if name not in schema["properties"])
            fix = choices(
                unknown, [name for name in schema["properties"] if unknown in name] or schema["properties"]
            )
            if given[unknown] is None and len(place) > 1:
                fix += " Inside {...}, quote text that has a comma."
            elif isinstance(given[unknown], dict) and "route" in given[unknown]:
                fix = "If it is a tool, indent it one step under 'tools'."
            return document.mistake((*place, unknown), f"{key} takes no '{unknown}'. {fix}")
        case "required":
            missing = next(name for name in wanted if name not in given)
            problem = f"{key} lacks '{missing}': add a line like '{missing}: {_EXAMPLES[missing]}'"
        case "type":
            kinds = " or ".join(_KINDS[kind] for kind in ([wanted] if isinstance(wanted, str) else wanted))
            shown = "empty" if given is None else json.dumps(given, ensure_ascii=False)[:60]
            problem = f"{key} must be {kinds}, not {shown}"
            if "string" in wanted and given is not None:
                problem += ": if that is meant as text, quote it"
        case "pattern":
            problem = f"{key} is not understood: write it like '{schema['examples'][0]}'"
        case _:
            problem = f"{key}: {error.message}"
    return document.mistake(place, problem)
