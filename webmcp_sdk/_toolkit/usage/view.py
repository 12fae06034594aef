"""Which part of the store a reader is looking at."""

from collections.abc import Container, Mapping
from dataclasses import asdict, dataclass
from typing import NamedTuple
from urllib.parse import urlencode

from webmcp_sdk._drivers.usage.calls import printable
from webmcp_sdk._drivers.usage.tallies import DAILY, DAY, FINE, HOUR, HOURLY, Grain, floor_to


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


@dataclass(frozen=True)
class View:
    range: str = ""  # empty: the shortest range that holds everything
    service: str = ""
    traffic: str = ""
    ended: str = ""  # "badly": list only the journeys that gave up
    journey: str = ""

    @classmethod
    def from_query(cls, query: Mapping[str, str]) -> "View":
        """A value that makes no sense is ignored."""
        choices: dict[str, Container[str]] = {"range": RANGES, "traffic": TRAFFIC, "ended": ("badly",)}
        return cls(
            **{name: query[name] for name, allowed in choices.items() if query.get(name, "") in allowed},
            **{name: printable(query.get(name, ""), 1000) for name in ("service", "journey")},
        )

    def link(self, **changes: str) -> str:
        return "?" + urlencode({name: value for name, value in (asdict(self) | changes).items() if value})
