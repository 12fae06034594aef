"""A tool's `lookup`, `unchanged` and `body`. The script's counterparts are lookup.js, body.js and
unlisted.js.
"""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from webmcp_sdk._core.declare.placeholders import REST, TOKEN, names_in, whole_name
from webmcp_sdk._core.declare.unlisted import stem
from webmcp_sdk._core.declare.value_reading import as_text, texts_to_mask
from webmcp_sdk._core.exact_json import read_exactly
from webmcp_sdk._toolkit.testing.argument_types import as_json
from webmcp_sdk._toolkit.testing.arguments import Definition, NotDispatched, defaults_of
from webmcp_sdk._toolkit.testing.form_changes import Change, split_change
from webmcp_sdk._toolkit.testing.form_formats import texts_of
from webmcp_sdk._toolkit.testing.form_page import Field

NOT_SENT = "The call was not sent"

_MAX_HEADER_CHARS = 4000
_MISSING: Any = object()
_STARS = re.compile("[*\u2022]{3,}")  # what a site shows in the place of a stored secret


class Lookup(NamedTuple):
    fields: dict[str, Any]  # the read tool's result, without masks and with the site's own digits
    record: Any  # the same without the keys that the SDK adds


def check_unchanged(tool: Definition, values: Mapping[str, Any], lookup: Mapping[str, Any]) -> None:
    """Raises NotDispatched if the record is no longer as the agent read it."""
    for field in tool.get("unchanged", ()):
        if field not in lookup:
            raise NotDispatched("unavailable", f"{NOT_SENT}: {tool['lookup']} gave no {field}.")
        if _comparable(lookup[field]) != _comparable(values[field]):
            raise NotDispatched(
                "conflict",
                f"The record has changed: its {field} is not the one that you gave. "
                f"Read it again with {tool['lookup']}, and apply your change to what is there now.",
            )


def read_lookup(result: dict[str, Any], record_text: Any) -> Lookup:
    """`record_text` is what the server gave the page beside the result."""
    if not isinstance(record_text, str):
        return Lookup(result, result)
    record = read_exactly(record_text)
    return Lookup(result | (record if isinstance(record, dict) else {"result": record}), record)


def with_kept_values(tool: Definition, values: Mapping[str, Any], lookup: Lookup) -> dict[str, Any]:
    """Returns the call's arguments. Where one was left out, the record keeps the value that it has.

    Raises NotDispatched.
    """

    def first_at(paths: list[list[str]]) -> Any:
        return next(
            (value for path in paths if (value := _at(lookup.fields, path)) is not _MISSING), _MISSING
        )

    is_other_record = "recordFields" in tool and first_at(tool["recordFields"]) is _MISSING
    filled = dict(values)
    for path, sources in tool.get("keeps", ()):
        if _at(filled, path) is not _MISSING:
            continue
        is_unread = is_other_record or not sources
        if is_unread and tool["places"][path[0]] != "query":
            problem = f"{tool['lookup']} gave no {'.'.join(path)}, so leaving it out could erase it. Give it."
            raise NotDispatched("unavailable", f"{NOT_SENT}: {problem}")
        if (kept := first_at(sources)) is not _MISSING:
            filled = _with_value_at(filled, path, kept)
    return filled


def with_unlisted_fields(tool: Definition, fields: list[Field], lookup: Lookup | None) -> list[Field]:
    """Returns a PUT's fields, with those of the record that they lack."""
    if "unlisted" not in tool or lookup is None:
        return fields
    body = {name: value for place, name, value in fields if place == "json"}
    for part in tool["unlisted"]:
        sent = _at(body, part["place"])
        if not isinstance(sent, dict):
            continue
        # The record is the object that shares a field with the body. An envelope shares only objects.
        shared = {key for key, value in sent.items() if not isinstance(value, dict)}
        found = (_at(lookup.record, path) for path in part["sources"])
        record = next((each for each in found if isinstance(each, dict) and shared & each.keys()), {})
        for key, value in record.items():
            is_wanted = key in part["only"] if "only" in part else stem(key) not in part["except"]
            is_hidden = isinstance(value, str) and _STARS.fullmatch(value)
            if is_wanted and not is_hidden and key not in sent:
                body = _with_value_at(body, [*part["place"], key], value)
    return [field for field in fields if field[0] != "json"] + [("json", *member) for member in body.items()]


def _with_value_at(data: Any, path: list[str], value: Any) -> Any:
    """What was given as null stays null."""
    if not isinstance(data, dict):
        return data
    key, *rest = path
    return data | {key: _with_value_at(data.get(key, {}), rest, value) if rest else value}


def names_in_body(tool: Definition) -> list[str]:
    return [placeholder.partition(".")[0] for placeholder in names_in(tool.get("body"))]


def body_fields(
    tool: Definition,
    changes: list[Change],
    site_values: Mapping[str, Any],
    lookup: Lookup | None,
    *,
    may_have_gaps: bool,
) -> list[Field]:
    """Returns the fields that `body` gives. Raises NotDispatched."""
    if "body" not in tool:
        return []
    given = {change.argument: change.value for change in changes if change.argument}
    known = {name: value for name, value in site_values.items() if value is not None}

    def value_of(placeholder: str, must_be_object: bool = False) -> Any:
        first, *rest = path = placeholder.split(".")
        if first in tool["inputSchema"]["properties"]:
            return _at(given, path)
        read = {"lookup": lookup.fields if rest else lookup.record} if lookup else {}
        value = _at(known | read, path)
        if (isinstance(value, dict) if must_be_object else value is not _MISSING) or may_have_gaps:
            return value
        if first == "lookup":
            lacking = ".".join(rest) or "record"
            raise NotDispatched("unavailable", f"{NOT_SENT}: {tool['lookup']} gave no {lacking}.")
        raise NotDispatched(
            "unavailable",
            f'This page lacks the value "{placeholder}", which the call needs. '
            "Sign in, or try on another page.",
        )

    body = _filled(tool["body"], value_of)
    if not isinstance(tool["body"], dict):
        return [] if body is _MISSING else [("body", "", body)]
    if tool.get("send") not in ("form", "multipart"):
        return [("json", name, value) for name, value in body.items()]
    parts = (
        part for name, value in body.items() for part in split_change(tool, Change("form", name, value), [])
    )
    return [("form", part.name, texts_of(part.value)) for part in parts]


def arguments_header(tool: Definition, values: Mapping[str, Any]) -> dict[str, str]:
    """Repeats as many as fit of the arguments that `result` reads."""
    given = {**defaults_of(tool), **values}
    fitting: dict[str, Any] = {}
    for name in tool.get("resultArguments", ()):
        if name in given and len(_encoded(fitting | {name: given[name]})) <= _MAX_HEADER_CHARS:
            fitting[name] = given[name]
    return {"WebMCP-Arguments": _encoded(fitting)} if fitting else {}


def secrets_header(tool: Definition, site_values: Mapping[str, Any]) -> dict[str, str]:
    """Returns the body's values, for a request that follows a redirect and so has no body."""
    texts = list(texts_to_mask([site_values.get(name) for name in names_in_body(tool)]))
    return {"WebMCP-Secrets": _encoded(texts)} if texts and len(_encoded(texts)) <= _MAX_HEADER_CHARS else {}


def _encoded(value: Any) -> str:
    return quote(as_text(value), safe="")


def _comparable(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    is_whole = isinstance(value, float) and value.is_integer()
    return json.dumps(
        int(value) if is_whole else value, sort_keys=True, separators=(",", ":"), ensure_ascii=False
    )


def _at(data: Any, path: list[str]) -> Any:
    for key in path:
        if isinstance(data, list):
            data = {str(index): item for index, item in enumerate(data)} | {"length": len(data)}
        data = data.get(key, _MISSING) if isinstance(data, dict) else _MISSING
    return data


def _filled(template: Any, value_of: Callable[..., Any], start: Any = _MISSING) -> Any:
    """`start` is what an outer object's "..." has at this place."""
    if isinstance(template, dict):
        if template.get(REST):
            start = value_of(whole_name(template[REST]), must_be_object=True)
        parts = {
            key: _filled(part, value_of, _at(start, [key])) for key, part in template.items() if key != REST
        }
        parts = {key: part for key, part in parts.items() if part is not _MISSING}
        if start is None and not parts:
            return None
        return (start if isinstance(start, dict) else {}) | parts
    if isinstance(template, list):
        return [part for item in template if (part := _filled(item, value_of)) is not _MISSING]
    if not isinstance(template, str):
        return template
    if name := whole_name(template):
        return value_of(name)
    values = {name: value_of(name) for name in names_in(template)}
    if any(value is _MISSING for value in values.values()):
        return _MISSING
    texts = {
        name: value if isinstance(value, str) else "" if value is None else as_json(value)
        for name, value in values.items()
    }
    return TOKEN.sub(lambda match: match[1] or texts[match[2]], template)
