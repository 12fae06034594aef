"""Tells which drafted tools an owner's file has already, under any name."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote

from webmcp_sdk._core.declare.tool import PLACEHOLDER
from webmcp_sdk._toolkit.recording.guard import rename
from webmcp_sdk._toolkit.suggest.draft import Draft, Json
from webmcp_sdk._toolkit.suggest.proxy_file import entry_of
from webmcp_sdk._toolkit.suggest.risks import is_action_key


def take_known(drafts: list[Draft], existing: Mapping[str, Json]) -> list[Draft]:
    """Returns the drafts that `existing` has, with the names that they have there.

    The others get names that are free.
    """
    pairs = [
        (likeness, index, name)
        for index, draft in enumerate(drafts)
        for name, entry in existing.items()
        if "route" in entry and (likeness := _likeness(entry_of(draft), entry, name == draft.name))
    ]
    names: dict[int, str] = {}
    for _, index, name in sorted(pairs, key=lambda pair: -pair[0]):
        if index not in names and name not in names.values():
            names[index] = name
    known = [drafts[index] for index in sorted(names)]
    for index, draft in enumerate(drafts):
        if index not in names:
            names[index] = free_name(draft.name, {*existing, *names.values()})
    # In two steps, since a tool may get the name that another had.
    for index, draft in enumerate(drafts):
        rename(drafts, draft, f"#{index}")
    for index, draft in enumerate(drafts):
        rename(drafts, draft, names[index])
    return known


def free_name(name: str, taken: set[str]) -> str:
    numbered = (f"{name[:60]}_{number}" for number in range(2, len(taken) + 3))
    return next(each for each in (name, *numbered) if each not in taken)


def _likeness(new: Json, old: Json, is_named_alike: bool) -> float:
    """Returns 0 for two different jobs. Many jobs may share an address, and differ in what they send."""
    (new_path, new_query), (old_path, old_query) = _route(new), _route(old)
    if len(new_path) != len(old_path) or new_query != old_query:
        return 0
    # The owner may have fixed a placeholder to one value, or the other way round.
    if any(
        a != b and not (is_named_alike and "{}" in (a, b)) for a, b in zip(new_path, old_path, strict=True)
    ):
        return 0
    new_fields, old_fields = _fields(new), _fields(old)
    shared = new_fields.keys() & old_fields.keys()
    changed = {
        name
        for name in shared
        if None not in (new_fields[name], old_fields[name]) and str(new_fields[name]) != str(old_fields[name])
    }
    if any(is_action_key(name) or name in ("query", "operationName") for name in changed):
        return 0
    if is_named_alike and new_fields.keys() == old_fields.keys():
        return 3  # the owner may have changed a constant
    if changed or (new_fields and old_fields and not shared):
        return 0
    buttons = [set(entry.get("fixed") or ()) for entry in (new, old)]
    if all(buttons) and buttons[0].isdisjoint(buttons[1]):
        return 0
    return 1 + is_named_alike + len(shared) / (1 + len(new_fields | old_fields))


def _route(entry: Json) -> tuple[list[str], Json]:
    """Returns the method with the path's parts, and the query's constants. Placeholders lose their names."""
    method, address = entry["route"].split(maxsplit=1)
    path, _, query = PLACEHOLDER.sub("{}", address).partition("?")
    constants = {name: value for name, value in parse_qsl(query) if value != "{}"}
    return [method.upper(), *unquote(path).rstrip("/").split("/")], constants


def _fields(entry: Json) -> dict[str, Any]:
    """Returns the fields that a tool sends, each with its value if that is a constant."""
    query = parse_qsl(entry["route"].partition("?")[2])
    fields: dict[str, Any] = {name: None for name, value in query if PLACEHOLDER.fullmatch(value)}
    if isinstance(body := entry.get("body"), dict):
        for name, value in body.items():
            is_constant = isinstance(value, str) and not PLACEHOLDER.search(value)
            fields[name] = value if is_constant else None
    elif isinstance(schema := entry.get("input"), dict):
        in_address = {
            found[1] for found in PLACEHOLDER.finditer(f"{entry['route']} {entry.get('form_page')}")
        }
        fields |= dict.fromkeys(schema.get("properties", {}).keys() - in_address)
    return fields | dict(entry.get("fixed") or {})
