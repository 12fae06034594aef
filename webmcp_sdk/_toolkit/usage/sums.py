"""Sums the tallies that fall in a view."""

import sqlite3
from typing import NamedTuple

from webmcp_sdk._drivers.usage.schema import placeholders
from webmcp_sdk._drivers.usage.tallies import BY_REVISION, DAILY, Kind
from webmcp_sdk._toolkit.usage.report import Tool
from webmcp_sdk._toolkit.usage.view import Scope


class Tally(NamedTuple):
    service: str
    tool: str
    key: str
    times: int
    amount: int
    last_at: float
    journey: str

    @property
    def finding(self) -> tuple[str, int, str]:
        return self.service, self.times, self.journey


class Sums:
    def __init__(self, db: sqlite3.Connection, scope: Scope) -> None:
        self._db, self._scope = db, scope

    def of(
        self, kind: Kind, limit: int = -1, samples: tuple[bool, ...] = (), tool: Tool | None = None
    ) -> list[Tally]:
        """Returns the tallies of one kind, the commonest first.

        SQLite takes `last_journey` from the row of the max().
        """
        scope = self._scope
        samples, services = samples or scope.samples, [tool.service] if tool else scope.services
        grain, since = (DAILY, 0) if kind in BY_REVISION else (scope.range.grain, scope.since)
        order = "times DESC, stopped DESC, at DESC" if kind is Kind.TROUBLE else "times DESC, at DESC"
        rows = self._db.execute(
            f"""SELECT service, tool, key, sum(count) AS times, sum(amount) AS stopped, max(last_at) AS at,
            last_journey FROM tallies WHERE service IN ({placeholders(services)}) AND grain = ? AND kind = ?
            AND bucket >= ? AND sample IN ({placeholders(samples)}) AND count != 0
            {"AND tool = ?" if tool else ""}
            GROUP BY service, tool, key HAVING times > 0 ORDER BY {order} LIMIT {limit}""",
            (*services, grain.seconds, kind, since, *samples, *([tool.tool] if tool else [])),
        )
        return list(map(Tally._make, rows))
