"""Keeps running totals as calls are written, so that a report's speed does not depend on their number."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from webmcp_sdk._drivers.usage.calls import (
    DUPLICATE,
    NEUTRAL,
    SENTENCE_CHARS,
    SEPARATOR,
    SUCCESSES,
    UNCONFIRMED,
    Detail,
    Step,
    found_nothing,
    is_failure,
)

MINUTE, HOUR, DAY = 60, 3600, 86400
INVENTED = "(invented name)"
OTHER = "(other)"
UNTIMED = ""  # the latency bin of a call that only waited for a person
LARGEST_SQUARED = 100_000  # keeps sums of squares within 64 bits
LATENCY_RATIO = 1.1  # between neighbouring bins, so that a percentile is within 5%


class Grain(NamedTuple):
    """A size of time bucket. Each call is counted in every size, and a report reads the one that suits its
    range.
    """

    seconds: int
    slot: int  # the finer step at which VOLUME is counted, for the chart
    kept: float


FINE = Grain(5 * MINUTE, MINUTE, HOUR + 10 * MINUTE)
HOURLY = Grain(HOUR, HOUR // 2, DAY + 2 * HOUR)
DAILY = Grain(DAY, 3 * HOUR, math.inf)
GRAINS = (FINE, HOURLY, DAILY)


class Kind(StrEnum):
    """What is counted. Each comment gives the tally's key, then what its amount adds up."""

    VOLUME = "volume"  # start of the slot; failures
    LATENCY = "latency"  # bin; failures
    SIZE = "size"  # -; characters
    REPLAY = "replay"
    FAILURE = "failure"  # code and argument; unknown outcomes
    REASON = "reason"  # the code, and the call's `why`
    UNCONFIRMED = "unconfirmed"  # the rule that decided
    DUPLICATE = "duplicate"
    INVENTED = "invented"  # the name
    EMPTY = "empty"  # -; those that ended in not_found
    EMPTY_QUERY = "empty_query"  # captured arguments
    REPORT = "report"  # the agent's words
    SEQUENCE = "sequence"  # two or three tools
    RETRY = "retry"  # verdict of the call before; successes
    ENDING = "ending"  # how a journey ended: a verdict, or GOAL
    GOAL = "goal"  # the calls that a journey took to its first goal
    TROUBLE = "trouble"  # what went wrong, once for each journey; journeys that stopped there
    REVISION = "revision"  # the revision, as in the next four; failures
    REVISION_NEUTRAL = "revision_neutral"
    REVISION_RETRY = "revision_retry"
    REVISION_SIZE = "revision_size"  # characters
    REVISION_SQUARES = "revision_squares"  # characters, squared
    DROPPED = "dropped"


# Agents choose these keys, so there is no end to them. The writer keeps the commonest.
OPEN_ENDED = {
    Kind.FAILURE,
    Kind.REASON,
    Kind.INVENTED,
    Kind.EMPTY_QUERY,
    Kind.REPORT,
    Kind.SEQUENCE,
    Kind.TROUBLE,
}
# Revisions are compared over all the days that are kept, whatever the range.
BY_REVISION = {
    Kind.REVISION,
    Kind.REVISION_NEUTRAL,
    Kind.REVISION_RETRY,
    Kind.REVISION_SIZE,
    Kind.REVISION_SQUARES,
}


class Fact(NamedTuple):
    kind: Kind
    at: float
    tool: str = ""
    key: str = ""
    amount: int = 0


def call_facts(step: Step, detail: Detail) -> Iterator[Fact]:
    at, tool, failed = step.at, step.tool, is_failure(step.verdict)
    yield Fact(Kind.VOLUME, at, amount=failed)
    latency = UNTIMED if step.verdict == "declined" else str(latency_bin(detail.duration_ms))
    yield Fact(Kind.LATENCY, at, tool, latency, failed)
    yield Fact(Kind.REVISION, at, tool, step.revision, failed)
    if step.verdict in NEUTRAL:
        yield Fact(Kind.REVISION_NEUTRAL, at, tool, step.revision)
    if step.verdict == UNCONFIRMED:
        yield Fact(Kind.UNCONFIRMED, at, tool, detail.rule or "")
    if step.verdict == DUPLICATE:
        yield Fact(Kind.DUPLICATE, at, tool)
    if (chars := detail.result_chars) is not None and step.verdict in SUCCESSES:
        yield Fact(Kind.SIZE, at, tool, amount=chars)
        yield Fact(Kind.REVISION_SIZE, at, tool, step.revision, chars)
        yield Fact(Kind.REVISION_SQUARES, at, tool, step.revision, min(chars, LARGEST_SQUARED) ** 2)
    if failed:
        yield Fact(Kind.REASON, at, tool, step.verdict + SEPARATOR + detail.why)
        for argument in detail.invalid_arguments or [INVENTED if detail.unknown_arguments else ""]:
            key = step.verdict + SEPARATOR + argument
            yield Fact(Kind.FAILURE, at, tool, key, detail.outcome == "unknown")
    for name in detail.unknown_arguments:
        yield Fact(Kind.INVENTED, at, tool, name)
    if found_nothing(step):
        yield Fact(Kind.EMPTY, at, tool, amount=failed)
        if detail.arguments:
            yield Fact(Kind.EMPTY_QUERY, at, tool, detail.arguments[:SENTENCE_CHARS])
    if detail.missing_capability:
        yield Fact(Kind.REPORT, at, key=detail.missing_capability)


def latency_bin(milliseconds: float) -> int:
    return round(math.log(max(milliseconds, 0.01), LATENCY_RATIO))


def latency_of(bin_number: int) -> float:
    return float(f"{LATENCY_RATIO**bin_number:.3g}")


def floor_to(at: float, step: int) -> int:
    return int(at // step) * step


class Cell(NamedTuple):
    grain: int
    kind: Kind
    bucket: int
    sample: bool
    tool: str
    key: str


@dataclass(slots=True)
class Change:
    count: int = 0
    amount: int = 0
    last_at: float = 0
    last_journey: str = ""


class Changes:
    """What one batch adds to each tally."""

    def __init__(self, now: float, kinds: Iterable[Kind] = Kind) -> None:
        self.cells: dict[Cell, Change] = {}
        self._now, self._kinds = now, frozenset(kinds)

    def add(self, fact: Fact, journey: str = "", sample: bool = False, times: int = 1) -> None:
        """Count a fact, or with negative `times` take it back."""
        kind, at, tool, key, amount = fact
        if kind not in self._kinds:
            return
        for seconds, slot, kept in (DAILY,) if kind in BY_REVISION else GRAINS:
            if at < self._now - kept:
                continue
            if kind is Kind.VOLUME:
                key = str(floor_to(at, slot))
            cell = Cell(seconds, kind, floor_to(at, seconds), sample, tool, key)
            change = self.cells.get(cell) or self.cells.setdefault(cell, Change())
            change.count += times
            change.amount += times * amount
            if times > 0 and at >= change.last_at:
                change.last_at, change.last_journey = at, journey
