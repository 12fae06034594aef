"""Roll-ups. Calls are counted as they are written, so that reading never depends on how many there are."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from webmcp_sdk._drivers.usage.calls import EMPTY, OK, REPORTED, SENTENCE_CHARS, Detail, Step, is_failure

MINUTE, HOUR, DAY = 60, 3600, 86400
SEPARATOR = "\t"  # never in stored text
INVENTED = "(invented name)"
OTHER = "(other)"
LATENCY_RATIO = 1.1  # between neighbouring bins, so that a percentile is within 5%


class Grain(NamedTuple):
    """Everything is counted once for each grain; a time range reads the one that suits it."""

    seconds: int
    slot: int  # the finer step at which VOLUME is counted, for the chart
    kept: float


FINE = Grain(5 * MINUTE, MINUTE, 2 * HOUR)
HOURLY = Grain(HOUR, HOUR // 2, 2 * DAY)
DAILY = Grain(DAY, 3 * HOUR, math.inf)
GRAINS = (FINE, HOURLY, DAILY)


class Kind(StrEnum):
    """What is counted. Each comment gives the tally's key, then what its amount adds up."""

    VOLUME = "volume"  # start of the slot; failures
    LATENCY = "latency"  # bin; failures
    SIZE = "size"  # -; characters
    REPLAY = "replay"
    FAILURE = "failure"  # code and argument; unknown outcomes
    INVENTED = "invented"  # the name
    EMPTY = "empty"
    EMPTY_QUERY = "empty_query"  # captured arguments
    REPORT = "report"  # the agent's words
    SEQUENCE = "sequence"  # two or three tools
    RETRY = "retry"  # verdict of the call before; successes
    ENDING = "ending"  # verdict of a journey's last call
    DROPPED = "dropped"


# Agents choose these keys, so there is no end to them. The writer keeps the commonest.
OPEN_ENDED = {Kind.FAILURE, Kind.INVENTED, Kind.EMPTY_QUERY, Kind.REPORT, Kind.SEQUENCE}


class Fact(NamedTuple):
    kind: Kind
    at: float
    tool: str = ""
    key: str = ""
    amount: int = 0


def call_facts(step: Step, detail: Detail) -> Iterator[Fact]:
    at, tool, failed = step.at, step.tool, is_failure(step.verdict)
    yield Fact(Kind.VOLUME, at, amount=failed)
    yield Fact(Kind.LATENCY, at, tool, str(latency_bin(detail.duration_ms)), failed)
    if detail.result_chars is not None and not failed:
        yield Fact(Kind.SIZE, at, tool, amount=detail.result_chars)
    if failed:
        for argument in detail.invalid_arguments or [INVENTED if detail.unknown_arguments else ""]:
            key = step.verdict + SEPARATOR + argument
            yield Fact(Kind.FAILURE, at, tool, key, detail.outcome == "unknown")
    for name in detail.unknown_arguments:
        yield Fact(Kind.INVENTED, at, tool, name)
    if step.verdict == EMPTY:
        yield Fact(Kind.EMPTY, at, tool)
        if detail.arguments:
            yield Fact(Kind.EMPTY_QUERY, at, tool, detail.arguments[:SENTENCE_CHARS])
    if detail.missing_capability:
        yield Fact(Kind.REPORT, at, key=detail.missing_capability)


def journey_facts(steps: Sequence[Step]) -> Iterator[Fact]:
    """What the order of a journey's calls says."""
    if not steps:
        return
    last = steps[-1]
    # An agent that leaves with a report gave up at the tool before it.
    last_tried = next((step for step in reversed(steps) if step.verdict != REPORTED), last)
    yield Fact(Kind.ENDING, last.at, last_tried.tool, last.verdict)
    path = [steps[0].tool]
    for before, step in pairwise(steps):
        if step.tool != before.tool:
            path = [*path[-2:], step.tool]
            for start in range(len(path) - 1):
                yield Fact(Kind.SEQUENCE, step.at, key=SEPARATOR.join(path[start:]))
        elif before.verdict not in (OK, REPORTED):
            yield Fact(Kind.RETRY, step.at, step.tool, before.verdict, step.verdict == OK)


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

    def __init__(self, now: float) -> None:
        self.cells: dict[Cell, Change] = {}
        self._now = now

    def add(self, fact: Fact, journey: str = "", sample: bool = False, times: int = 1) -> None:
        """Count a fact, or with negative `times` take it back."""
        kind, at, tool, key, amount = fact
        for seconds, slot, kept in GRAINS:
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
