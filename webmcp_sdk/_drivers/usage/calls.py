"""A call as the store keeps it: bounded in size, and with text that is safe to print."""

import json
from dataclasses import dataclass, field, fields
from typing import NamedTuple

from webmcp_sdk._core.record import CallRecord

# A call's verdict is one of these, or the code of its failure.
OK = "ok"
EMPTY = "empty"
REPORTED = "reported_missing"

NAME_CHARS = 80
SENTENCE_CHARS = 500
CONTENT_CHARS = 1000
MOST_NAMES = 16
JOINERS = "\u200c\u200d"  # invisible, but part of ordinary Persian, Indic and emoji text


class Step(NamedTuple):
    """A call's place in its journey. Steps sort in the order in which the agent made them."""

    position: int
    at: float
    id: int
    tool: str
    verdict: str


@dataclass(slots=True)
class Detail:
    """What only a journey's timeline shows."""

    duration_ms: float = 0
    outcome: str = OK
    page: str = ""
    source: str = "server"
    result_chars: int | None = None
    invalid_arguments: list[str] = field(default_factory=list)
    unknown_arguments: list[str] = field(default_factory=list)
    missing_capability: str | None = None
    arguments: str | None = None
    result: str | None = None
    attributes: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, call: CallRecord) -> "Detail":
        return cls(
            duration_ms=round(max(call.duration_ns, 0) / 1e6, 3),
            outcome=printable(call.outcome),
            page=printable(call.page, SENTENCE_CHARS),
            source=printable(call.source),
            result_chars=None if call.result_chars is None else bounded(call.result_chars),
            invalid_arguments=_names(call.invalid_arguments),
            unknown_arguments=_names(call.unknown_arguments),
            missing_capability=call.missing_capability and printable(call.missing_capability, SENTENCE_CHARS),
            arguments=call.arguments and printable(call.arguments, CONTENT_CHARS),
            result=call.result and printable(call.result, CONTENT_CHARS),
            attributes={
                printable(name): printable(str(value))
                for name, value in list(call.attributes.items())[:MOST_NAMES]
            },
        )

    def to_json(self) -> str:
        return json.dumps(
            {name: value for name, usual in _DEFAULTS.items() if (value := getattr(self, name)) != usual},
            separators=(",", ":"),
            ensure_ascii=False,
        )


_DEFAULTS = {each.name: getattr(Detail(), each.name) for each in fields(Detail)}


def verdict_of(call: CallRecord) -> str:
    if call.outcome != OK:
        return printable(call.code or call.outcome)
    if call.missing_capability:
        return REPORTED
    return EMPTY if call.empty else OK


def is_failure(verdict: str) -> bool:
    return verdict not in (OK, EMPTY, REPORTED)


def printable(text: str, limit: int = NAME_CHARS) -> str:
    """One line, with escapes in place of whatever could steer a terminal or reorder a page."""
    if len(text) > limit:
        text = text[: limit - 1] + "…"
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() or char in JOINERS else " " if char.isspace() else ascii(char)[1:-1]
        for char in text
    )


def bounded(number: int) -> int:
    """A number that a client claimed, made small enough for SQLite to add up."""
    return min(max(number, 0), 2**31)


def _names(names: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(printable(name) for name in names[:MOST_NAMES]))
