"""Refuses to write back only the start of a cut value, as the script's cut-results.js does."""

import re
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any

from webmcp_sdk._core.results.continuation import Path
from webmcp_sdk._core.results.truncation import cursor_name
from webmcp_sdk._toolkit.testing.arguments import Definition, NotDispatched

_SAMPLES = 16
_SAMPLE_CHARS = 24
_LONG_TEXT_CHARS = 500


@dataclass(slots=True)
class _CutValue:
    tool: str
    record: dict[str, str]  # the arguments of the read that gave it
    text: str
    is_text: bool
    is_finished: bool = False  # the agent has read the rest

    def is_source_of(self, text: str, record: dict[str, str]) -> bool:
        if self.is_finished or len(self.text) < _SAMPLE_CHARS or len(text) < len(self.text) / 8:
            return False
        step = (len(self.text) - _SAMPLE_CHARS) / (_SAMPLES - 1)
        starts = (int(index * step) for index in range(_SAMPLES))
        is_copy = sum(self.text[start : start + _SAMPLE_CHARS] in text for start in starts) >= 2
        is_same_record = all(record.get(name, own) == own for name, own in self.record.items())
        is_as_long = self.is_text and len(text) >= max(len(self.text) / 2, _LONG_TEXT_CHARS)
        return is_copy or (is_same_record and is_as_long)


class CutValues:
    """The values of which one visitor's agent was given only the start."""

    def __init__(self) -> None:
        self._values: list[_CutValue] = []

    def note_first_part(
        self, tool: Definition, values: dict[str, Any], result: dict[str, Any], paths: list[Path]
    ) -> None:
        earlier = self._of_read(tool, values)
        self._values = [value for value in self._values if value not in earlier]
        for path in paths:
            value = reduce(getitem, path, result)  # type: ignore[arg-type]
            text = _plain_text(value)
            is_finished = any(old.is_finished and old.text == text for old in earlier)
            self._values.append(
                _CutValue(tool["name"], _record(values), text, isinstance(value, str), is_finished)
            )

    def note_last_part(self, tool: Definition, values: dict[str, Any]) -> None:
        for value in self._of_read(tool, values):
            value.is_finished = True

    def refuse(self, values: dict[str, Any]) -> None:
        """Raises NotDispatched if an argument comes from a value whose end the agent has not read."""
        record = _record(values)
        for name, text in record.items():
            if source := next((cut for cut in self._values if cut.is_source_of(text, record)), None):
                error = (
                    f"{name}: {source.tool} gave only the start of this, so saving it would delete the end. "
                    "Read the rest, as `truncated` in that result says, and then send all of it."
                )
                raise NotDispatched("invalid_arguments", error, invalid=[name])

    def _of_read(self, tool: Definition, values: dict[str, Any]) -> list[_CutValue]:
        return [cut for cut in self._values if (cut.tool, cut.record) == (tool["name"], _record(values))]


def take_cursor(tool: Definition, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Returns a read's cursor, or "", and its other arguments."""
    if not tool["annotations"]["readOnlyHint"]:
        return "", arguments
    name, others = cursor_name(tool["inputSchema"]["properties"]), dict(arguments)
    cursor = str(others.pop(name, None) or "")
    if not re.fullmatch(r"[0-9a-f-]{0,400}", cursor):
        raise NotDispatched("invalid_arguments", f"{name}: takes the value that `truncated` gave.")
    return cursor, others


def _record(values: dict[str, Any]) -> dict[str, str]:
    return {name: _plain_text(value) for name, value in values.items()}


def _plain_text(value: Any) -> str:
    if isinstance(value, dict | list):
        return "".join(map(_plain_text, value.values() if isinstance(value, dict) else value))
    return "" if value is None else "".join(str(value).split())
