"""Keeps track of whether each tool works, and if not, since when.

A tool is broken from a call with drift until its next success. It is also broken while far more of its
results than usual are doubtful, that is, empty or unconfirmed: some changes to a site show in no other way.
"""

import math
import sqlite3
from collections.abc import Iterable
from dataclasses import astuple, dataclass

from webmcp_sdk._core.record import SAMPLE_JOURNEY_PREFIX
from webmcp_sdk._drivers.usage.calls import OK, UNCONFIRMED, Stored, found_nothing
from webmcp_sdk._drivers.usage.schema import placeholders

_FEWEST_RESULTS = 5  # before a jump, and in it
_FEWEST_OF_ONE_JOURNEY = 10  # one agent may well search in vain several times
_USUAL_RESULTS = 200  # how many of the latest make up what is usual
_LEAST_SHARE = 0.6  # of doubtful results in a run
_SUCCESSES_THAT_END_A_RUN = 3
_LEAST_ODDS = 10_000  # against chance


@dataclass(slots=True)
class Health:
    """A row of the table `health`, after its key."""

    last_at: float = 0
    journey: str = ""  # of the latest call with drift or a doubtful result
    worked_at: float = 0
    drift: str = ""
    argument: str = ""
    drift_since: float = 0
    drift_calls: int = 0
    usual_results: float = 0
    usual_doubtful: float = 0
    # A run starts with a doubtful result, and lasts while most results are doubtful.
    run_since: float = 0
    run_results: int = 0
    run_doubtful: int = 0
    run_has_journeys: bool = False  # more than one
    run_successes: int = 0  # in a row, at its end

    def add(self, call: Stored) -> None:
        step = call.step
        is_doubtful = found_nothing(step) or step.verdict == UNCONFIRMED
        if call.detail.drift:
            if step.at > self.worked_at:  # workers write out of order
                self._add_drift(call)
        elif is_doubtful:
            self._add_doubtful(call)
        elif step.verdict == OK:
            self._add_success(step.at)
        # A write that could only ever be unconfirmed works again once it is sent.
        if step.verdict == UNCONFIRMED and not call.detail.drift:
            self._end_drift(step.at)

    @property
    def usual_share(self) -> float:
        return self.usual_doubtful / self.usual_results if self.usual_results else 0

    @property
    def has_jumped(self) -> bool:
        """Whether the run is too doubtful to be chance, by Chernoff's bound."""
        fewest = _FEWEST_RESULTS if self.run_has_journeys else _FEWEST_OF_ONE_JOURNEY
        if self.usual_results < _FEWEST_RESULTS or self.run_doubtful < fewest:
            return False
        usual = (self.usual_doubtful + 1) / (self.usual_results + 2)  # never quite 0 or 1
        share, others = self.run_doubtful / self.run_results, self.run_results - self.run_doubtful
        surprise = self.run_doubtful * math.log(share / usual)
        surprise += others * math.log((1 - share) / (1 - usual)) if others else 0
        return share > usual and surprise > math.log(_LEAST_ODDS)

    def _add_drift(self, call: Stored) -> None:
        self.drift_since = min(self.drift_since, call.step.at) if self.drift else call.step.at
        self.drift, self.argument = call.detail.drift or "", call.detail.drift_argument or ""
        self.drift_calls += 1
        self.last_at, self.journey = max(self.last_at, call.step.at), call.journey

    def _add_doubtful(self, call: Stored) -> None:
        if self.run_results:
            self.run_has_journeys = self.run_has_journeys or call.journey != self.journey
        else:
            self.run_since = call.step.at
        self.run_results += 1
        self.run_doubtful += 1
        self.run_successes = 0
        self.last_at, self.journey = max(self.last_at, call.step.at), call.journey

    def _add_success(self, at: float) -> None:
        self._end_drift(at)
        self.worked_at = max(self.worked_at, at)
        had_jumped = self.has_jumped
        self.run_results += 1
        self.run_successes += 1
        is_mostly_doubtful = self.run_doubtful >= _LEAST_SHARE * self.run_results
        if is_mostly_doubtful and self.run_successes < _SUCCESSES_THAT_END_A_RUN:
            return
        if not had_jumped:  # a breakage must not become what is usual
            self.usual_results += self.run_results
            self.usual_doubtful += self.run_doubtful
            scale = min(1, _USUAL_RESULTS / self.usual_results)
            self.usual_results *= scale
            self.usual_doubtful *= scale
        self.run_results = self.run_doubtful = self.run_successes = 0
        self.run_has_journeys = False

    def _end_drift(self, at: float) -> None:
        if self.drift and at >= self.last_at:
            self.drift, self.argument, self.drift_calls, self.worked_at = "", "", 0, at


def write_health(db: sqlite3.Connection, service: str, calls: Iterable[Stored]) -> None:
    """`calls` are in the order in which they were made."""
    tools: dict[tuple[str, str, bool], Health] = {}
    for call in calls:
        # The results of a page's own tools are often not seen, which says nothing about the site.
        if call.replay or call.detail.source in ("page", "form"):
            continue
        key = (service, call.step.tool, call.journey.startswith(SAMPLE_JOURNEY_PREFIX))
        if key not in tools:
            row = db.execute(
                "SELECT * FROM health WHERE service = ? AND tool = ? AND sample = ?", key
            ).fetchone()
            tools[key] = Health(*row[len(key) :]) if row else Health()
        tools[key].add(call)
    for key, health in tools.items():
        values = (*key, *astuple(health))
        db.execute(f"INSERT OR REPLACE INTO health VALUES ({placeholders(values)})", values)
