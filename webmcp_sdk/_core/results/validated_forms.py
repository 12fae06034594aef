"""Decides which of the forms that a view validated belong to the call, and records what they say.

A view may validate forms that have nothing to do with the call: a search box, a second form of the page, or
one restored from the session. A form belongs to the call if it holds data that the request sent.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

from webmcp_sdk._core.declare.schema import without_null
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.http import Request
from webmcp_sdk._core.results.exchange import FrameworkFacts

Values = dict[str, set[str]]

WOULD_BE_ERASED = "This call would erase the field's present value, so nothing was saved."


@dataclass(slots=True)
class ValidatedForm:
    """A framework's form after validation. Fields go by their names on the wire, and "" is the whole form."""

    class_name: str
    values: dict[str, Sequence[object]] = field(default_factory=dict)  # empty for a field that got no data
    errors: dict[str, list[str]] = field(default_factory=dict)
    codes: dict[str, list[str]] = field(default_factory=dict)

    def add_error(self, name: str, message: str, code: str) -> None:
        self.errors.setdefault(name, []).append(message)
        self.codes.setdefault(name, []).append(code)


def sent_values(tool: Tool, request: Request, parsed: Iterable[tuple[str, object]]) -> Values:
    """The values that a call sent, by name. `parsed` is the form data as the framework read it."""
    pairs = list(parsed)
    content_type = request.header(b"content-type")
    if b"json" in content_type:
        pairs += _json_values(request.body)
    elif not pairs and content_type.startswith(b"application/x-www-form-urlencoded"):
        pairs += parse_qsl(request.body.decode("latin-1"), keep_blank_values=True)
    for name, value in parse_qsl(request.query.decode("latin-1"), keep_blank_values=True):
        # The rest of a write's query is the page's, such as the search that led to it.
        if request.method == "GET" or tool.argument_at(False, name):
            pairs.append((name, value))
    values: Values = {}
    for name, sent in pairs:
        values.setdefault(name, set()).add(_comparable(sent))
    return values


def record_forms(
    facts: FrameworkFacts, forms: Sequence[ValidatedForm], tool: Tool, sent: Values, status: int
) -> None:
    """Fills in the evidence. Forms that disagree prove nothing, so their errors become warnings."""
    own = _forms_of_call(forms, tool, sent)
    if not own:
        _advise_on_input(forms, tool)
    valid = [names for form, names in own if not form.errors]
    accepted = {name for names in valid for name in names}
    refused = [(form, names) for form, names in own if form.errors]
    if valid:
        # A form that shares a field with the valid one, and misses its own fields, is another form.
        refused = [
            (form, names) for form, names in refused if not (names <= accepted and _misses_fields(form, sent))
        ]
    facts.valid_form = bool(valid) and not refused
    went_on = 300 <= status < 400 and not facts.errors
    for form, names in refused:
        is_certain = not valid or status >= 400 or not (went_on or names <= accepted)
        for name, messages in form.errors.items():
            if tool.read_only and name and not _is_known(name, tool, sent):
                continue  # a read need not fill every field of a page's filters
            if is_certain:
                facts.field_errors.setdefault(name, []).extend(messages)
                facts.field_codes.setdefault(name, []).extend(form.codes[name])
            else:
                facts.warnings += [f"{name}: {text}" if name else text for text in messages]


def took_call(forms: Sequence[ValidatedForm], tool: Tool, sent: Values) -> bool:
    """True if any of the forms holds what the call sent."""
    return bool(_forms_of_call(forms, tool, sent))


def with_decimal(wanted: str, text: str, wire_name: str, tool: Tool, sent_with: str | None) -> str | None:
    """The agent's number with the separator that a localized field wants. None if it needs no change.

    `sent_with` is the separator that the script used, if it knew of localized fields. The visitor may have
    changed language since, and the field would then read 1.125 as 1125.
    """
    used = sent_with or "."
    if used == wanted or not re.fullmatch(rf"-?\d+{re.escape(used)}\d+", text):
        return None
    schemas = [each.schema for each in tool.arguments.values() if each.wire_name == wire_name]
    is_number = any(without_null(schema).get("type") == "number" for schema in schemas)
    return text.replace(used, wanted) if sent_with or is_number else None


def may_erase_fields(tool: Tool) -> bool:
    """True for a write whose request does not start from the present values of a form."""
    return not (tool.read_only or tool.form_for or "formPage" in tool.definition)


def log_erased_field(tool: Tool, name: str) -> None:
    log_fault(
        "%s was refused, since it would erase the field %r. Give it the form's class as input=, "
        "or its page as form_page=.",
        tool.name,
        name,
        traceback=False,
    )


def _forms_of_call(
    forms: Sequence[ValidatedForm], tool: Tool, sent: Values
) -> list[tuple[ValidatedForm, set[str]]]:
    """Each with the names of the fields that tie it to the call. The strongest tie that exists decides."""
    for tie in (_sent_by_name, _sent_by_value):
        if found := [(form, names) for form in forms if (names := tie(form, sent))]:
            return found
    arguments = {source.wire_name for source in tool.arguments.values() if source.place != "path"}
    if not arguments.isdisjoint(sent):
        return []
    # The call gave no field a value. A form with no fields only confirms, as before a deletion.
    return [
        (form, arguments & form.values.keys())
        for form in forms
        if not form.values or (not tool.read_only and arguments & form.values.keys())
    ]


def _sent_by_name(form: ValidatedForm, sent: Values) -> set[str]:
    names = {name for name, values in form.values.items() if values and name in sent}
    # The view may have tidied some values. If all differ, the data is another request's.
    is_same = any(_comparable(value) in sent[name] for name in names for value in form.values[name])
    return names if is_same else set()


def _sent_by_value(form: ValidatedForm, sent: Values) -> set[str]:
    """For a view that passes the values on under other names."""
    known = {value for values in sent.values() for value in values}
    held = {name: set(map(_comparable, values)) - {""} for name, values in form.values.items()}
    return {name for name, values in held.items() if values & known}


def _misses_fields(form: ValidatedForm, sent: Values) -> bool:
    return any(name and name not in sent for name in form.errors)


def _is_known(name: str, tool: Tool, sent: Values) -> bool:
    """`name` lists all the controls of a field that has several."""
    return any(part in sent or tool.argument_at(False, part) for part in name.split(", "))


def _advise_on_input(forms: Sequence[ValidatedForm], tool: Tool) -> None:
    if tool.read_only or tool.form_for or any(each.place != "path" for each in tool.arguments.values()):
        return
    for form in forms:
        if form.errors:
            log_fault(
                "%s takes no fields, but its view found %s invalid. If that is its form, pass it as input=.",
                tool.name,
                form.class_name,
                traceback=False,
            )


def _json_values(body: bytes) -> Iterator[tuple[str, object]]:
    """Every plain value, at any depth, by its own key."""
    try:
        pending: list[tuple[str, Any]] = [("", json.loads(body))]
    except (ValueError, RecursionError):
        return
    while pending:
        name, value = pending.pop()
        if isinstance(value, dict):
            pending += value.items()
        elif isinstance(value, list):
            pending += [(name, item) for item in value]
        else:
            yield name, value


def _comparable(value: object) -> str:
    text = getattr(value, "filename", value)  # of an upload
    return "" if text is None else " ".join(str(text).split()).casefold()
