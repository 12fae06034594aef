"""Turns a call's arguments into the fields that they set. The script's counterpart is form-changes.js."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from webmcp_sdk._toolkit.testing.arguments import Definition, NotDispatched
from webmcp_sdk._toolkit.testing.form_encoding import with_crlf
from webmcp_sdk._toolkit.testing.form_formats import formatted, invalid, texts_of, typed_text
from webmcp_sdk._toolkit.testing.form_values import Control

Rows = Mapping[str, Any]


@dataclass(frozen=True)
class Change:
    """A value that a call sets."""

    place: str
    name: str  # the field's, in the request
    value: Any
    argument: str | None = None  # a `fixed` value has none
    needs_no_control: bool = True


def fields_place(tool: Definition) -> str:
    """Returns where the tool's form fields go."""
    if tool["method"] == "GET" or tool.get("send") == "query":
        return "query"
    return "json" if tool.get("send") == "json" else "form"


def is_scripted(tool: Definition, argument: str) -> bool:
    """Returns whether the page's script adds an argument's field to the form."""
    return wire_name(tool, argument) in tool.get("scriptedFields", ())


def wire_name(tool: Definition, argument: str) -> str:
    return str(tool.get("renamed", {}).get(argument, argument))


def changes_of(tool: Definition, values: Mapping[str, Any]) -> list[Change]:
    """Returns the call's values in the schema's order, and then the tool's fixed ones."""
    changes = []
    if "defaults" in tool:
        schemas = {name: tool["inputSchema"]["properties"][name] for name in tool["defaults"]}
        values = _with_defaults(dict(values), {"properties": schemas})
    for argument in tool["inputSchema"]["properties"]:
        if argument in values:
            value = formatted(values[argument], tool.get("formats", {}).get(argument), argument)
            in_address = argument in tool.get("inAddress", ()) or f"{{{argument}}}" in tool.get(
                "formPage", ""
            )
            changes.append(
                Change(
                    tool["places"][argument],
                    wire_name(tool, argument),
                    value,
                    argument,
                    in_address or is_scripted(tool, argument),
                )
            )
    return changes + [Change(place, name, value) for place, name, value in tool.get("fixed", ())]


def _with_defaults(value: Any, schema: Definition) -> Any:
    if isinstance(value, list) and schema.get("items"):
        return [_with_defaults(item, schema["items"]) for item in value]
    if not isinstance(value, dict):
        return value
    filled = dict(value)
    for name, inner in schema.get("properties", {}).items():
        if name in value:
            filled[name] = _with_defaults(value[name], inner)
        elif inner.get("default") is not None:
            filled[name] = inner["default"]
    return filled


def split_change(tool: Definition, change: Change, controls: list[Control]) -> list[Change]:
    """Splits a change into one for each of the form's fields. With no form there are no controls."""
    if rows := tool.get("rows", {}).get(change.argument):
        return (_edit_rows if "key" in rows else _replace_rows)(change, rows, controls)
    return _split_nested(change, {control.name for control in controls})


def _split_nested(change: Change, names: set[str], is_inner: bool = False) -> list[Change]:
    """Splits a nested value into fields.

    Nested values go as PHP and Rails read them: `user[name]`, `user[tags][]`, `lines[0][count]`.
    """
    name, value = change.name, change.value
    if name in names:
        return [change]
    is_list = isinstance(value, list)
    if not (isinstance(value, dict) or (is_list and any(isinstance(item, dict | list) for item in value))):
        has_brackets = name + "[]" in names or (is_inner and is_list)
        return [replace(change, name=name + "[]") if has_brackets else change]
    changes = []
    for key, inner in enumerate(value) if is_list else value.items():
        part = f"{name}[{key}]"
        is_new_row = is_list and not any(other.startswith(part) for other in names)
        if inner is not None:
            one = replace(
                change, name=part, value=inner, needs_no_control=change.needs_no_control or is_new_row
            )
            changes += _split_nested(one, names, is_inner=True)
    return changes


def _cell_name(rows: Rows, index: int, field: str) -> str:
    return str(rows["name"].replace("{index}", str(index)).replace("{field}", field))


def row_index(rows: Rows, name: str) -> int | None:
    """Returns the number of the row that a control belongs to."""
    before, after = rows["name"].split("{index}")
    end = re.escape(after.partition("{field}")[0]) if after else r"\Z"
    match = re.match(f"{re.escape(before)}([0-9]++){end}", name)
    return int(match[1]) if match else None


def _row_changes(change: Change, rows: Rows, index: int, item: Any, controls: list[Control]) -> list[Change]:
    is_new = all(row_index(rows, control.name) != index for control in controls)
    return [
        replace(
            change,
            name=_cell_name(rows, index, field),
            value=formatted(value, rows.get("formats", {}).get(field), f"{change.argument}.{field}"),
            needs_no_control=is_new,
        )
        for field, value in (item if isinstance(item, dict) else {"": item}).items()
        if value is not None
    ]


def _counter(change: Change, name: str | None, count: int) -> list[Change]:
    return [Change(change.place, name, count)] if name else []


def _replace_rows(change: Change, rows: Rows, controls: list[Control]) -> list[Change]:
    """Puts the items in the place of the form's rows. Rows beyond them are taken out of the form."""
    items = change.value
    indexes = (row_index(rows, control.name) for control in controls)
    present = list(dict.fromkeys(index for index in indexes if index is not None))
    following = max(present, default=-1) + 1
    for control in controls:
        if row_index(rows, control.name) in present[len(items) :]:
            control.is_disabled = True
    changes = []
    for index, item in zip([*present, *range(following, following + len(items))], items, strict=False):
        changes += _row_changes(change, rows, index, item, controls)
    return changes + _counter(change, rows.get("count"), len(items))


def _edit_rows(change: Change, rows: Rows, controls: list[Control]) -> list[Change]:
    """Applies the items to the form's rows.

    An item with a key edits the row that has that key. An item without one is a new row.
    """
    key, present = rows["key"], {control.name: control.value for control in reversed(controls)}
    edited = [item for item in change.value if item.get(key) not in (None, "")]
    added = [item for item in change.value if item.get(key) in (None, "")]
    saved = int(present.get(rows.get("saved", "")) or 0) if controls else len(edited)

    changes = []
    for position, item in enumerate(edited):
        if not controls:
            changes += _row_changes(change, rows, position, item, controls)
            continue
        wanted = typed_text(item[key])
        index = next((row for row in range(saved) if present.get(_cell_name(rows, row, key)) == wanted), None)
        if index is None:
            raise invalid(f"{change.argument}: the form has no row whose {key} is {wanted}.")
        fields = {field: value for field, value in item.items() if field != key}
        changes += _row_changes(change, rows, index, fields, controls)
    for index, item in enumerate(added, saved):
        changes += _row_changes(change, rows, index, item, controls)
    count = max(int(present.get(rows.get("count", "")) or 0), saved + len(added))
    changes += _counter(change, rows.get("count"), count)
    return changes if controls else changes + _counter(change, rows.get("saved"), saved)


def texts_without_control(value: Any) -> list[str]:
    """Returns what a form sends for a value, where no control says more. A boolean is a checkbox."""
    if isinstance(value, bool):
        return ["on"] if value else []
    return [with_crlf(text) for text in texts_of(value)]


def require_whole_form(tool: Definition, values: Mapping[str, Any], reason: NotDispatched) -> None:
    """Raises unless the call gives all of a form whose present values cannot be fetched, for `reason`."""
    missing = [
        name for name, place in tool.get("places", {}).items() if place == "form" and name not in values
    ]
    unknown = [] if "startsEmpty" in tool else tool.get("hidden", [])
    if not (missing or unknown):
        return
    if reason.code != "rejected":
        raise reason
    problem = "The form's present values could not be fetched"
    if unknown:
        advice = "The site's owner can set form_page, or give it in fixed."
        raise NotDispatched(
            "rejected", f"{problem}, so its field {unknown[0]} would be saved empty. {advice}"
        )
    raise invalid(f'{problem}, so give every field, with "" for an empty one. Missing: {", ".join(missing)}.')


def require_whole_rows(tool: Definition, values: Mapping[str, Any]) -> None:
    """Raises if an item edits a row in part. With no form to start from, the rest would be saved empty."""
    for argument, rows in tool.get("rows", {}).items():
        fields = tool["inputSchema"]["properties"][argument].get("items", {}).get("properties", {})
        for item in values.get(argument, ()):
            is_edit = "key" in rows and item.get(rows["key"])
            if missing := [field for field in fields if is_edit and field not in item]:
                raise invalid(f"{argument}: give every field of a row. Missing: {', '.join(missing)}.")
