"""Gives the rest of a read's result that was cut, part by part.

The server keeps nothing between parts. It runs the read again, and a cursor says where to go on: a position
in what the first part left out, and a digest of what came before it. If that has changed, the parts would
not fit together, and the agent is told to start again.
"""

import hashlib
import re
from dataclasses import dataclass
from typing import Any

from webmcp_sdk._core.answer import compact

Path = list[str | int]
# An index for each level of nesting. In a text it counts characters.
Position = list[int]

_CURSOR = re.compile(r"((?:\d{1,9}-){0,40})([0-9a-f]{8})")


class ResultChanged(Exception):
    """The cursor does not belong to the result as it is now."""


@dataclass(frozen=True, slots=True)
class Parts:
    """A result that was cut, as its first part and the rest."""

    first: dict[str, Any]
    rest: dict[str, Any]

    def cursor(self, position: Position) -> str:
        already_read = [{key: self.first.get(key) for key in self.rest}, _split(self.rest, position)[0]]
        digest = hashlib.sha256(compact(already_read).encode("utf-8", "replace")).hexdigest()[:8]
        return "".join(f"{index}-" for index in position) + digest

    def part_at(self, cursor: str, room: int) -> tuple[dict[str, Any], str | None]:
        """The part that starts at a cursor, and the next cursor if more follows. Raises ResultChanged."""
        match = _CURSOR.fullmatch(cursor)
        start = [int(index) for index in match[1].split("-")[:-1]] if match else []
        if not self.rest or cursor != self.cursor(start):
            raise ResultChanged
        remaining = _split(self.rest, start)[1]
        length = _fitting(remaining, room)
        if length is None:
            return remaining, None
        return _split(remaining, length)[0], self.cursor(_advanced(start, length))


def left_out(whole: Any, kept: Any) -> Any:
    """What `whole` has beyond its cut copy `kept`, in the same shape. The two must differ."""
    if isinstance(whole, str):
        return whole[len(kept) :]
    if isinstance(whole, list):
        last = len(kept) - 1
        begun = [left_out(whole[last], kept[last])] if kept and kept[last] != whole[last] else []
        return begun + whole[len(kept) :]
    return {
        key: left_out(value, kept[key]) if key in kept else value
        for key, value in whole.items()
        if key not in kept or kept[key] != value
    }


def cut_paths(whole: Any, kept: Any) -> list[Path]:
    """Where `kept` has only the start of a text, a list or a collection."""
    if kept == whole:
        return []
    if isinstance(whole, str):
        return [[]]
    keys = range(len(kept)) if isinstance(kept, list) else kept
    inner = [[key, *path] for key in keys for path in cut_paths(whole[key], kept[key])]
    return [[], *inner] if len(kept) < len(whole) else inner


def _split(value: Any, position: Position) -> tuple[Any, Any]:
    """What comes before a position, and what comes from there on."""
    if not position:
        return None, value
    index, *inner = position
    if not isinstance(value, str | list | dict) or index >= len(value) or (inner and isinstance(value, str)):
        raise ResultChanged
    if isinstance(value, str):
        return value[:index], value[index:]
    entries = list(value.items() if isinstance(value, dict) else enumerate(value))
    before, after = entries[:index], entries[index:]
    if inner:
        key, item = after[0]
        start, end = _split(item, inner)
        before, after = [*before, (key, start)], [(key, end), *after[1:]]
    if isinstance(value, dict):
        return dict(before), dict(after)
    return [item for _, item in before], [item for _, item in after]


def _fitting(value: Any, room: int) -> Position | None:
    """The position up to which a value fits, or None if all of it does. It is always past the start."""
    if isinstance(value, str):
        length = max(len(text_within(value, room)), 1)
        return [length] if length < len(value) else None
    if not isinstance(value, list | dict):
        return None
    room -= 1
    entries = value.items() if isinstance(value, dict) else ((None, item) for item in value)
    for index, (key, item) in enumerate(entries):
        room -= 1 if key is None else len(compact(key)) + 2
        size = len(compact(item))
        if size > room:
            if index:
                return [index]
            if inner := _fitting(item, room):
                return [0, *inner]
        room -= size
    return None


def _advanced(start: Position, length: Position) -> Position:
    """Turns a position in what follows `start` into one in the whole."""
    if not start:
        return length
    if length[0]:
        return [start[0] + length[0], *length[1:]]
    return [start[0], *_advanced(start[1:], length[1:])]


def text_within(text: str, room: int) -> str:
    """The longest start of a text, or nearly, whose JSON has at most `room` characters."""
    kept = text[: max(room - 2, 0)]
    while kept and (excess := len(compact(kept)) - room) > 0:
        kept = kept[: -max(excess // 6, 1)]  # an escape is at most six characters
    return kept
