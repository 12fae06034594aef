"""Which part of the store a reader is looking at."""

import sqlite3
import time
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import NamedTuple
from urllib.parse import urlencode

from webmcp_sdk._core.record import CHECK_JOURNEY_PREFIX
from webmcp_sdk._drivers.usage.calls import SEPARATOR, printable
from webmcp_sdk._drivers.usage.tallies import DAILY, DAY, FINE, HOUR, HOURLY, Grain, Kind, floor_to
from webmcp_sdk._toolkit.usage.terms import TERMS


class TimeRange(NamedTuple):
    label: str
    seconds: int
    grain: Grain
    bar_seconds: int

    def since(self, now: float) -> int:
        """Tallies cannot be split, so a range reaches back to the start of its first bucket."""
        return floor_to(now - self.seconds, self.grain.seconds)


RANGES = {
    "1h": TimeRange("Hour", HOUR, FINE, FINE.slot),
    "24h": TimeRange("Day", DAY, HOURLY, HOURLY.slot),
    "7d": TimeRange("Week", 7 * DAY, DAILY, DAILY.slot),
    "30d": TimeRange("30 days", 30 * DAY, DAILY, DAY),
}
# The values of the `sample` column that each choice covers.
TRAFFIC = {"all": (False, True), "real": (False,), "sample": (True,)}


_CHOICES: dict[str, Container[str]] = {
    "range": RANGES,
    "traffic": TRAFFIC,
    "ended": ("badly",),
    "show": ("calls", "journeys"),
}
_FILTERS = ("range", "service", "traffic", "ended")


@dataclass(frozen=True)
class View:
    # The reader's own filters. Only their controls change them, and every link keeps them.
    range: str = ""  # empty: the shortest range that holds everything
    service: str = ""
    traffic: str = ""  # empty: "real" once a command has tried the tools, and "all" until then
    ended: str = ""  # "badly": the overview lists only the journeys that gave up

    # A list of calls or journeys, in place of the overview.
    show: str = ""
    site: str = ""  # the service of the count that was opened
    search: Mapping[str, str] = field(default_factory=dict)  # see terms.py
    before: str = ""  # where the previous page of the list ended

    # One journey, in place of either.
    journey: str = ""
    of: str = ""  # its service

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> "View":
        """Reads a view from a URL's query. A value that makes no sense is ignored."""
        names = [each.name for each in fields(cls) if each.name != "search"]
        given = {name: _clean(query.get(name, "")) for name in names}
        given = {name: text for name, text in given.items() if text in _CHOICES.get(name, (text,))}
        return cls(**given, search={name: _clean(query[name]) for name in TERMS if query.get(name)})

    def query(self, **changes: str) -> dict[str, str]:
        values = {name: value for name, value in vars(self).items() if name != "search"}
        return {name: value for name, value in (values | dict(self.search) | changes).items() if value}

    def link(self, **changes: str) -> str:
        return "?" + urlencode(self.query(**changes))

    def link_without(self, name: str) -> str:
        """Returns this list without one term of its search, and without those that only qualify it."""
        removed = [name, *(other for other, term in TERMS.items() if term.qualifies == name)]
        return self.link(before="", **dict.fromkeys(removed, ""))

    def from_overview(self, **changes: str) -> str:
        return View(**{name: getattr(self, name) for name in _FILTERS}, search={}).link(**changes)

    def journey_link(self, service: str, journey: str, services: Sequence[str]) -> str:
        """Returns the link to a journey.

        Among several services, to name one as `service` would narrow the view that one returns to.
        """
        return self.link(journey=journey, **{"of" if len(services) > 1 else "service": service})


def _clean(text: str) -> str:
    return SEPARATOR.join(printable(part, 1000) for part in text.split(SEPARATOR, 8))


def _has_checks(db: sqlite3.Connection) -> bool:
    """Returns whether a command such as `webmcp check` has made calls, which no owner wants counted."""
    found = db.execute(f"SELECT 1 FROM journeys WHERE name GLOB '{CHECK_JOURNEY_PREFIX}*' LIMIT 1")
    return found.fetchone() is not None


class Scope:
    """A view, settled against a store."""

    def __init__(self, db: sqlite3.Connection, view: View) -> None:
        self.now = time.time()
        self.all_services = [name for (name,) in db.execute("SELECT name FROM services ORDER BY name")]
        self.service = view.service if view.service in self.all_services else None
        self.services = [self.service] if self.service else self.all_services
        self.traffic = view.traffic or ("real" if _has_checks(db) else "all")
        self.samples = TRAFFIC[self.traffic]
        self.is_traffic_chosen = bool(view.traffic)
        self.range_name = view.range or self._shortest_full_range(db)
        self.range = RANGES[self.range_name]
        self.since = self.range.since(self.now)

    def _shortest_full_range(self, db: sqlite3.Connection) -> str:
        """Returns the shortest range that covers the whole store, so that the range stays put when another
        filter changes.
        """
        oldest = self.now
        for service in self.all_services:
            firsts = db.execute(
                """SELECT (SELECT min(at) FROM calls WHERE service = ?1),
                (SELECT min(last_at) FROM tallies WHERE service = ?1 AND grain = ?2 AND kind = ?3)""",
                (service, DAILY.seconds, Kind.VOLUME),
            ).fetchone()
            oldest = min([oldest, *filter(None, firsts)])
        fitting = (name for name, span in RANGES.items() if span.since(self.now) <= oldest)
        return next(fitting, list(RANGES)[-1])
