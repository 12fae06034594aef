"""Cuts a JSON result to size at whole items, and says what is missing."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

from webmcp_sdk._core.answer import compact
from webmcp_sdk._core.results.continuation import Parts, Path, cut_paths, left_out, text_within

_ELLIPSIS = "…"
_READ_ON = 'Narrow the call, or add "{}": "{}" to read on.'
_NARROW = "Narrow the call to see the rest."
_AFTER_WRITE = "Use a tool that reads to see the rest."
# The paths go to the script in a header.
_MAX_PATHS = 8
_MAX_PATH_CHARS = 100
# An object with more keys than this is a collection, whose entries are kept whole like a list's items.
_MAX_RECORD_KEYS = 40
# A text this short may be an id, a date or a long integer's digits, and part of one would read as another.
_MAX_WHOLE_CHARS = 64


@dataclass(frozen=True, slots=True)
class Truncated:
    result: dict[str, Any]  # with the note `truncated`, if more follows
    cut_paths: list[Path]  # of the values of which it has only the start


def cursor_name(arguments: Container[str]) -> str:
    """The argument with which an agent asks for the next part of a result."""
    return "webmcp_continue_from" if "continue_from" in arguments else "continue_from"


def first_part(result: dict[str, Any], limit: int, argument: str | None, *, unread: bool) -> Truncated:
    """Cuts a result to `limit` characters.

    `argument` is the cursor's name, or None if the call cannot be made again for the rest. `unread` says that
    the response went on beyond what `result` holds.
    """
    result, kept, cuts = _cut(result, limit, argument)
    missing = ", ".join(cuts[:2]) + (" and more" if unread or len(cuts) > 2 else "")
    note = f"Missing: {missing if cuts else 'the rest of an unfinished stream'}"[: _note_chars(limit)]
    if argument is None:
        advice = _AFTER_WRITE
    elif kept == result:
        advice = _NARROW
    else:
        advice = _READ_ON.format(argument, Parts(kept, left_out(result, kept)).cursor([]))
    paths = [path for path in cut_paths(result, kept) if len(compact(path)) <= _MAX_PATH_CHARS]
    return Truncated({**kept, "truncated": f"{note}. {advice}"}, paths[:_MAX_PATHS])


def later_part(result: dict[str, Any], limit: int, argument: str, cursor: str, *, unread: bool) -> Truncated:
    """The part of a result that starts at a cursor. Raises ResultChanged."""
    result, kept, _ = _cut(result, limit, argument)
    room = limit - _note_room(limit, argument)
    part, onward = Parts(kept, left_out(result, kept)).part_at(cursor, room)
    if onward:
        part = {**part, "truncated": f"More follows. {_READ_ON.format(argument, onward)}"}
    elif unread:
        part = {**part, "truncated": f"The site's answer is too long to be read further. {_NARROW}"}
    return Truncated(part, [])


def with_ellipses(value: Any, limit: int) -> Any:
    """Cuts any JSON value to `limit` characters, and marks each cut with an ellipsis in place of a note."""
    marked, room = value, limit
    excess = len(compact(value)) - limit
    if excess > 0 and not isinstance(value, dict | list | str):
        return _ELLIPSIS
    while excess > 0 and room > 0:
        marked = _mark_cuts(value, _fit(value, room, "", []))
        excess = len(compact(marked)) - limit
        room -= excess  # the marks need room too
    return marked if excess <= 0 else _ELLIPSIS


def _mark_cuts(whole: Any, kept: Any) -> Any:
    if isinstance(kept, str):
        return kept if kept == whole else kept + _ELLIPSIS
    if isinstance(kept, list):
        items = [_mark_cuts(*pair) for pair in zip(whole, kept, strict=False)]
        return items if len(kept) == len(whole) else [*items, _ELLIPSIS]
    if isinstance(kept, dict):
        fields = {key: _mark_cuts(whole[key], item) for key, item in kept.items() if key in whole}
        return fields if len(fields) == len(whole) else {**fields, _ELLIPSIS: _ELLIPSIS}
    return kept


def _cut(
    result: dict[str, Any], limit: int, argument: str | None
) -> tuple[dict[str, Any], dict[str, Any], list[str]]:
    """The whole result, what fits of it, and what is missing in words."""
    if "truncated" in result:
        result = {"result": result}
    cuts: list[str] = []
    return result, _fit(result, limit - _note_room(limit, argument), "result", cuts), cuts


def _note_chars(limit: int) -> int:
    return 110 if limit >= 1_000 else 50


def _note_room(limit: int, argument: str | None) -> int:
    advice = _READ_ON.format(argument, "0" * 8) if argument else _AFTER_WRITE
    return len(f',"truncated":{compact(advice)}. ') + _note_chars(limit)


def _fit(value: Any, room: int, label: str, cuts: list[str]) -> Any:
    if isinstance(value, str):
        return _fit_text(value, room, label, cuts)
    if isinstance(value, list):
        return _fit_items(value, room, label, cuts)
    if not isinstance(value, dict):
        return value
    if len(value) <= _MAX_RECORD_KEYS:
        return _fit_record(value, room, label, cuts)
    entries = _fit_items([[key, item] for key, item in value.items()], room, label, cuts)
    return dict(entry for entry in entries if len(entry) == 2)


def _fit_text(text: str, room: int, label: str, cuts: list[str]) -> str:
    kept = text_within(text, room)
    if len(kept) < len(text):
        kept = kept if len(text) > _MAX_WHOLE_CHARS else ""
        cuts.append(f"{len(text) - len(kept)} of {len(text)} characters of {label}")
    return kept


def _fit_items(items: list[Any], room: int, label: str, cuts: list[str]) -> list[Any]:
    used, count = 1, 0
    for item in items:
        used += len(compact(item)) + 1
        if used > room:
            break
        count += 1
    kept = items[:count]
    inner_cuts: list[str] = []
    if items and not kept and isinstance(items[0], dict | list | str) and room > 4:
        # Part of the first item is worth more than nothing.
        kept = [_fit(items[0], room - 2, label, inner_cuts)]
    if len(kept) < len(items):
        cuts.append(f"{len(items) - len(kept)} of {len(items)} items of {label}")
    cuts += inner_cuts
    return kept


def _fit_record(record: dict[str, Any], room: int, label: str, cuts: list[str]) -> dict[str, Any]:
    """Small fields, such as a total, stay whole. The large ones share the room that is left."""
    sizes = {key: len(compact(value)) for key, value in record.items()}
    kept: dict[str, Any] = {}
    room -= 1
    for position, key in enumerate(sorted(record, key=sizes.__getitem__)):
        overhead = len(compact(key)) + 2
        share = room // (len(record) - position) - overhead
        if sizes[key] <= share:
            kept[key] = record[key]
        elif share >= 2 and isinstance(record[key], dict | list | str):
            kept[key] = _fit(record[key], share, key if key.isidentifier() else label, cuts)
        else:
            continue
        room -= overhead + len(compact(kept[key]))
    if len(kept) < len(record):
        cuts.append(f"{len(record) - len(kept)} of {len(record)} fields of {label}")
    return {key: kept[key] for key in record if key in kept}
