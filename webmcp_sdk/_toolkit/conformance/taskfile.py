"""Load a task file. Every mistake that can be found without a site is found here, and names its line."""

import difflib
import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import TemplateSyntaxError
from jsonschema import Draft202012Validator, ValidationError

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._files.located_yaml import Document, Place, Source
from webmcp_sdk._toolkit.conformance.expressions import is_template, names_in
from webmcp_sdk._toolkit.conformance.tasks import Step, Task, TaskFile

VERSION = 1
_SETUP = {"facts", "env", "today"}
_ATTEMPT = {"answer", "seen", "calls", "pages", "before", "after", "added", "removed", "changed"}
_RESERVED = _SETUP | _ATTEMPT | {"result", "item", "page"}
_KINDS = {
    "object": "a mapping",
    "array": "a list",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
}


def load(path: Path) -> TaskFile:
    document = Document(path, "task file")
    data = document.data
    if not isinstance(data, dict):
        raise document.mistake((), "a task file is a mapping with 'version: 1' and 'tasks'")
    if isinstance(version := data.get("version"), int) and version > VERSION:
        message = f"this file has version {version}, and this webmcp-sdk reads {VERSION}: upgrade webmcp-sdk"
        raise document.mistake(("version",), message)
    # An unknown key is often the misspelling of a missing one, so it is the better thing to report.
    errors = sorted(
        _validator().iter_errors(data), key=lambda error: error.validator != "additionalProperties"
    )
    if errors:
        raise document.mistake(*_explain(errors[0]))
    for key in ("start", "reset", "state"):
        _names_used(data.get(key), _SETUP)

    tasks: dict[str, Task] = {}
    for index, fields in enumerate(data["tasks"]):
        place = ("tasks", index, "id")
        if earlier := tasks.get(fields["id"]):
            raise document.mistake(place, f"the id '{earlier.id}' is taken by {earlier.where}: rename one")
        task = Task(**fields | {"id": str(fields["id"]), "where": document.where(place)})
        _check_task(task)
        tasks[task.id] = task
    options = {key: data[key] for key in ("start", "reset", "state", "facts", "ignore") if key in data}
    return TaskFile(path, list(tasks.values()), **options, warnings=[*map(str, document.warnings)])


def each_step(steps: list[Any]) -> Iterator[Step]:
    """Yields the steps, with lists (as anchors give them) spliced in."""
    for step in steps:
        yield from each_step(step) if isinstance(step, list) else [step]


def nearest(word: str, choices: Iterable[str]) -> str:
    """Returns the end of a message about an unknown word."""
    choices = sorted(choices)
    close = difflib.get_close_matches(word, choices, n=1)
    return f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(choices)}"


@cache
def _validator() -> Draft202012Validator:
    return Draft202012Validator(json.loads(Path(__file__).with_name("tasks.schema.json").read_text()))


def _explain(error: ValidationError) -> tuple[Place, str]:
    place: Place = tuple(error.absolute_path)
    rule: Any = error.validator_value
    schema: Any = error.schema
    found: Any = error.instance
    subject = f"'{place[-1]}'" if place and isinstance(place[-1], str) else "this entry"
    match error.validator:
        case "additionalProperties":
            key = next(key for key in found if key not in schema["properties"])
            return (*place, key), f"unknown key '{key}': {nearest(key, schema['properties'])}"
        case "oneOf" | "anyOf" if isinstance(found, dict):
            keys = ", ".join(option["required"][0] for option in rule)
            amount = "exactly" if error.validator == "oneOf" else "at least"
            return place, f"{subject} needs {amount} one of {keys}"
        case "oneOf" | "anyOf":
            return place, f"{subject} must be a mapping"
        case "type":
            kinds = " or ".join(_KINDS[kind] for kind in ([rule] if isinstance(rule, str) else rule))
            return place, f"{subject} must be {kinds}, not {json.dumps(found)[:60]}"
        case "pattern" if r"\{" in rule:
            return place, f'{subject} must be written out, or be one "{{{{ expression }}}}", not plain text'
        case "pattern":
            return (*place, found), f"'{found}' is not a valid name: it must match {rule}"
        case "const":
            return place, f"{subject} must be {json.dumps(rule)}, not {json.dumps(found)[:60]}"
        case "required" | "dependentRequired":
            return place, error.message
        case _:
            return place, f"{subject}: {error.message}"


def _check_task(task: Task) -> None:
    inputs = _declare(task.inputs, _SETUP) - _SETUP
    _names_used(task.start, _SETUP | inputs)
    told = _names_used(task.prompt, inputs | {"today"})
    for name in task.inputs:
        if name not in told:
            raise _mistake(name, f"the prompt does not use the input '{name}', so a model would not know it")
    _check_steps(task.script, inputs | {"today"})
    _check_steps(task.walk or [], inputs | {"today", "page"})
    known = _declare(task.expect.get("let", {}), inputs | _ATTEMPT | {"facts", "today"})
    for key, value in task.expect.items():
        _names_used(value, known, bare=key == "assert")


def _declare(values: dict[str, Any], known: set[str]) -> set[str]:
    known = set(known)
    for name, value in values.items():
        if name in _RESERVED:
            raise _mistake(name, f"the name '{name}' is reserved: choose another")
        _names_used(value, known)
        known.add(name)
    return known


def _check_steps(steps: list[Step], known: set[str]) -> set[str]:
    for step in each_step(steps):
        _names_used(step.get("each"), known, bare=True)
        inside = known | {"item"} if "each" in step else known
        _names_used(step.get("if"), inside, bare=True)
        _names_used([step[key] for key in step if key not in ("each", "if", "do", "set")], inside)
        made = _check_steps(step.get("do", []), _declare(step.get("set", {}), inside)) - inside
        if step.keys() & {"call", "read", "list"}:
            made.add("result")
        known = _declare({step["as"]: None} if "as" in step else {}, known | made)
    return known


def _names_used(value: Any, known: set[str], *, bare: bool = False) -> set[str]:
    """Returns the names that the templates in a value read. Each must be known."""
    if isinstance(value, dict):
        if isinstance(pattern := value.get("regex"), str) and not is_template(pattern):
            try:
                re.compile(pattern)
            except re.error as error:
                raise _mistake(pattern, f"bad regular expression: {error}") from None
        value = [*value, *value.values()]
    if isinstance(value, list):
        return {name for item in value for name in _names_used(item, known, bare=bare)}
    if not isinstance(value, str) or not (bare or is_template(value)):
        return set()
    try:
        names = names_in(value, bare=bare)
    except TemplateSyntaxError as error:
        raise _mistake(value, f"bad expression: {error.message}") from None
    for name in sorted(names - known):
        problem = f"'{name}' cannot be used here" if name in _RESERVED else f"unknown name '{name}'"
        raise _mistake(value, f"{problem}: {nearest(name, known)}")
    return names


def _mistake(text: str, message: str) -> CannotRun:
    return CannotRun(f"{text.where}: {message}" if isinstance(text, Source) else message)
