"""Compares a tool's calls before and after its definition changed.

Calls of one journey are not independent, and the traffic may have changed too, so a verdict is only a hint.
"""

import math
import sqlite3
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from webmcp_sdk._drivers.usage.definitions import revision_of
from webmcp_sdk._drivers.usage.tallies import LARGEST_SQUARED, Kind
from webmcp_sdk._toolkit.usage.report import Change, Revision
from webmcp_sdk._toolkit.usage.sums import Sums, Tally
from webmcp_sdk._toolkit.usage.view import Scope
from webmcp_sdk._toolkit.usage.wording import timestamp

FEWEST_CALLS = 30
STANDARD_ERRORS = 2.58  # chance alone goes this far once in a hundred times
LEAST_SIZE_CHANGE = 0.05
LISTED = 25


class _Sample(NamedTuple):
    size: int
    total: float
    squares: float

    @property
    def mean(self) -> float:
        return self.total / self.size

    @property
    def variance_of_mean(self) -> float:
        return max(self.squares / self.size - min(self.mean, LARGEST_SQUARED) ** 2, 0) / self.size


def read_changes(db: sqlite3.Connection, scope: Scope) -> list[Change]:
    """Reads the changes to tools, the latest first."""
    sums = Sums(db, scope)
    neutral, retries, sizes, squares = (
        {row[:3]: row for row in sums.of(kind)}
        for kind in (Kind.REVISION_NEUTRAL, Kind.REVISION_RETRY, Kind.REVISION_SIZE, Kind.REVISION_SQUARES)
    )

    def measured(row: Tally) -> tuple[Revision, _Sample]:
        retried = retries[row[:3]].times if row[:3] in retries else 0
        size = _Sample(0, 0, 0)
        if (sized := sizes.get(row[:3])) and (squared := squares.get(row[:3])):
            size = _Sample(sized.times, sized.amount, squared.amount)
        mean = round(size.mean) if size.size else None
        revision = Revision(
            revision=revision_of(row.key),
            period=row.key,
            last_call=timestamp(row.last_at),
            calls=row.times,
            successes=row.times - row.amount - (neutral[row[:3]].times if row[:3] in neutral else 0),
            failures=row.amount,
            retries=retried,
            results=size.size,
            mean_result_chars=mean,
        )
        return revision, size

    histories: dict[tuple[str, str], list[Tally]] = defaultdict(list)
    for row in sorted(sums.of(Kind.REVISION), key=lambda row: row.last_at):
        if row.key:
            histories[row.service, row.tool].append(row)
    pairs = [
        (old, new)
        for history in histories.values()
        for old, new in pairwise(history)
        if revision_of(old.key) != revision_of(new.key)  # as when the one between them was never called
    ]
    changes = []
    for old, new in sorted(pairs, key=lambda pair: -pair[0].last_at)[:LISTED]:
        (before, size_before), (after, size_after) = measured(old), measured(new)
        success = _verdict(_share(before, before.successes), _share(after, after.successes))
        retried = _verdict(_share(before, before.retries), _share(after, after.retries))
        size = _verdict(size_before, size_after, LEAST_SIZE_CHANGE)
        changes.append(Change(old.service, old.tool, before, after, success, retried, size))
    return changes


def _share(revision: Revision, part: int) -> _Sample:
    return _Sample(revision.calls, part, part)  # each call is 0 or 1, and so is its square


def _verdict(before: _Sample, after: _Sample, least: float = 0) -> str:
    if min(before.size, after.size) < FEWEST_CALLS:
        return "too few calls"
    noise = STANDARD_ERRORS * math.sqrt(before.variance_of_mean + after.variance_of_mean)
    if abs(after.mean - before.mean) <= max(noise, least * before.mean):
        return "no clear change"
    return "higher" if after.mean > before.mean else "lower"
