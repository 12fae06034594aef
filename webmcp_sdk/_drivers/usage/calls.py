"""A call as the store keeps it: bounded in size, and with text that is safe to print."""

import json
from dataclasses import dataclass, field, fields
from itertools import zip_longest
from pathlib import PurePath
from typing import Any, NamedTuple

from webmcp_sdk._core.record import CallRecord

# A call's verdict is one of these, or the code of its failure.
OK = "ok"
EMPTY = "empty"
REPORTED = "reported_missing"
UNCONFIRMED = "unconfirmed"
DUPLICATE = "duplicate"  # a repeated write that was held back, which is what should happen
SUCCESSES = (OK, EMPTY, REPORTED)
NEUTRAL = (UNCONFIRMED, DUPLICATE)  # neither a success nor a failure

# What a tool does. It is not known of calls that were stored in format 1.
WRITE, SEARCH, READ = "write", "search", "read"

SEPARATOR = "\t"  # never in stored text
NAME_CHARS = 80
SENTENCE_CHARS = 500
CONTENT_CHARS = 1000
MOST_NAMES = 16
INVENTED_BYTES = 200  # for all of a call's invented names, which cost a client nothing to make up
JOINERS = "\u200c\u200d"  # invisible, but part of ordinary Persian, Indic and emoji text


class Step(NamedTuple):
    """A call's place in its journey. Steps sort in the order in which the agent made them."""

    position: int
    at: float
    id: int
    tool: str
    verdict: str
    nature: str
    revision: str  # with the number of its period, if it has come back: see definitions.py


@dataclass(slots=True)
class Detail:
    """The further fields of a stored call, which the store keeps as JSON."""

    duration_ms: float = 0
    outcome: str = OK
    page: str = ""
    source: str = "server"
    result_chars: int | None = None
    invalid_arguments: list[str] = field(default_factory=list)
    unknown_arguments: list[str] = field(default_factory=list)
    missing_capability: str | None = None
    intent: str | None = None
    drift: str | None = None
    drift_argument: str | None = None
    arguments: str | None = None
    result: str | None = None
    attributes: dict[str, str] = field(default_factory=dict)
    status: int | None = None
    refused_by: str | None = None
    exception: str | None = None
    message: str | None = None
    fields: str | None = None  # those at fault with their error codes, as in "email (required)"
    rule: str | None = None
    raised_at: str | None = None  # as in "shop/stock.py:9 from shop/views.py:41"

    @classmethod
    def of(cls, call: CallRecord) -> "Detail":
        message = call.general_message or call.message
        return cls(
            duration_ms=round(max(call.duration_ns, 0) / 1e6, 3),
            outcome=printable(call.outcome),
            page=printable(call.page, SENTENCE_CHARS),
            source=printable(call.source),
            result_chars=None if call.result_chars is None else bounded(call.result_chars),
            invalid_arguments=_names(call.invalid_arguments),
            unknown_arguments=_within_bytes(_names(call.unknown_arguments)),
            missing_capability=call.missing_capability and printable(call.missing_capability, SENTENCE_CHARS),
            intent=call.intent and printable(call.intent, SENTENCE_CHARS),
            drift=call.drift,
            drift_argument=call.drift_argument and printable(call.drift_argument),
            arguments=call.arguments and printable(call.arguments, CONTENT_CHARS),
            result=call.result and printable(call.result, CONTENT_CHARS),
            attributes={
                printable(name): printable(str(value))
                for name, value in list(call.attributes.items())[:MOST_NAMES]
            },
            status=call.status,
            refused_by=call.refused_by and printable(call.refused_by),
            exception=call.exception and printable(call.exception),
            message=message and printable(message, SENTENCE_CHARS),
            fields=printable(_fields_at_fault(call), SENTENCE_CHARS) or None,
            rule=call.rule and printable(call.rule),
            raised_at=" from ".join(printable(_short_place(*line)) for line in call.raised_at) or None,
        )

    @classmethod
    def from_columns(cls, page: str, why: str, rest: str) -> "Detail":
        return cls(page=page, **read_why(why), **json.loads(rest))

    @property
    def why(self) -> str:
        return SEPARATOR.join(str(getattr(self, name) or "") for name in WHY).rstrip(SEPARATOR)

    def to_columns(self) -> tuple[str, str, str]:
        """What is searched has a column of its own."""
        rest = {name: value for name, usual in _DEFAULTS.items() if (value := getattr(self, name)) != usual}
        return self.page, self.why, json.dumps(rest, separators=(",", ":"), ensure_ascii=False)


WHY = (
    "status",
    "refused_by",
    "exception",
    "message",
    "fields",
    "rule",
    "raised_at",
    "drift",
    "drift_argument",
)
_DEFAULTS = {
    each.name: getattr(Detail(), each.name) for each in fields(Detail) if each.name not in ("page", *WHY)
}


def read_why(why: str) -> dict[str, Any]:
    parts: dict[str, Any] = {name: text or None for name, text in zip_longest(WHY, why.split(SEPARATOR))}
    return parts | {"status": parts["status"] and int(parts["status"])}


class Stored(NamedTuple):
    """A call on its way into the store."""

    step: Step
    journey: str
    replay: bool
    reaches_goal: bool
    detail: Detail

    @classmethod
    def of(cls, call: CallRecord, number: int, tool: str, period: str) -> "Stored":
        nature = WRITE
        if call.read_only:
            nature = SEARCH if call.takes_text else READ
        at, verdict = call.started_ns / 1e9, verdict_of(call)
        step = Step(bounded(call.index), at, number, tool, verdict, nature, printable(period))
        return cls(step, printable(call.journey), call.replay, call.goal and verdict == OK, Detail.of(call))


def found_nothing(step: Step) -> bool:
    return step.verdict == EMPTY or (step.verdict == "not_found" and step.nature in (SEARCH, READ))


def verdict_of(call: CallRecord) -> str:
    if call.outcome != OK:
        return printable(call.code or call.outcome)
    if call.missing_capability:
        return REPORTED
    return EMPTY if call.empty else OK


def is_failure(verdict: str) -> bool:
    return verdict not in SUCCESSES and verdict not in NEUTRAL


def printable(text: str, limit: int = NAME_CHARS) -> str:
    """One line, with escapes in place of whatever could steer a terminal or reorder a page."""
    if not text.isprintable():
        text = "".join(map(_printable_character, text[: limit + 1]))
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _printable_character(char: str) -> str:
    if char.isprintable() or char in JOINERS:
        return char
    return " " if char.isspace() else ascii(char)[1:-1]


def bounded(number: int) -> int:
    """A number that a client claimed, made small enough for SQLite to add up."""
    return min(max(number, 0), 2**31)


def _fields_at_fault(call: CallRecord) -> str:
    return ", ".join(f"{name or 'the form'} ({', '.join(codes)})" for name, codes in call.error_codes.items())


def _short_place(file: str, line: int) -> str:
    """Without the directories above, which differ between releases, and which the page should not show."""
    return f"{'/'.join(PurePath(file).parts[-2:])}:{line}"


def _names(names: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(printable(name) for name in names[:MOST_NAMES]))


def _within_bytes(names: list[str]) -> list[str]:
    kept, room = [], INVENTED_BYTES
    for name in names:
        if (room := room - len(name.encode())) >= 0:
            kept.append(name)
    return kept or [name[: INVENTED_BYTES // 4 - 1] + "…" for name in names[:1]]
