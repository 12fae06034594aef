"""Cuts a JSON result to size at whole items, and says what is missing."""

from typing import Any

from webmcp_sdk._core.answer import compact

_ADVICE = "Narrow the call to see the rest."
_MAX_NOTE_CHARS = 110
_NOTE_ROOM = len(f',"truncated":" {_ADVICE}"') + _MAX_NOTE_CHARS
# An object with more keys than this is a collection, whose entries are kept whole like a list's items.
_MAX_RECORD_KEYS = 40
# A text this short may be an id, a date or a long integer's digits, and part of one would read as another.
_MAX_WHOLE_CHARS = 64


def truncate(result: dict[str, Any], limit: int, *, unread: bool) -> dict[str, Any]:
    """`unread` says that the response went on beyond what `result` holds."""
    if "truncated" in result:
        result = {"result": result}
    cuts: list[str] = []
    kept = _fit(result, limit - _NOTE_ROOM, "result", cuts)
    missing = ", ".join(cuts[:2]) + (" and more" if unread or len(cuts) > 2 else "")
    note = f"Missing: {missing}."[:_MAX_NOTE_CHARS] if cuts else "Missing: the rest of an unfinished stream."
    return {**kept, "truncated": f"{note} {_ADVICE}"}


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
    kept = text[: max(room - 2, 0)]
    while kept and (excess := len(compact(kept)) - room) > 0:
        kept = kept[: -max(excess // 6, 1)]  # an escape is at most six characters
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
