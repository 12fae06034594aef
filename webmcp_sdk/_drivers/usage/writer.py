"""Adds a batch of calls to the store, inside the caller's transaction."""

import random
import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from webmcp_sdk._core.record import CallRecord
from webmcp_sdk._drivers.usage.calls import Stored, printable
from webmcp_sdk._drivers.usage.definitions import current_periods
from webmcp_sdk._drivers.usage.health import write_health
from webmcp_sdk._drivers.usage.journeys import write_journeys
from webmcp_sdk._drivers.usage.tallies import OPEN_ENDED, OTHER, Changes, Fact, Kind

MOST_UNDECLARED_TOOLS = 100
KEPT_KEYS = 100  # of an open-ended kind, in one bucket; about twice as many may gather before they are cut
KEYS_BETWEEN_COUNTS = 25  # on average. To count a bucket's keys is to read those of every bucket

_chance = random.SystemRandom()  # leaves the host's seeded generator alone

ONE_GROUP = "service = ? AND grain = ? AND kind = ? AND bucket = ? AND sample = ?"


def write_service(
    db: sqlite3.Connection, service: str, retention_days: float, catalog: Mapping[str, bool] | None
) -> None:
    """The catalog says of each tool whether it is a goal."""
    db.execute("INSERT OR REPLACE INTO services VALUES (?, ?)", (service, retention_days))
    if catalog is not None:
        db.execute("DELETE FROM tools WHERE service = ?", (service,))
        db.executemany(
            "INSERT OR IGNORE INTO tools VALUES (?, ?, true, ?)",
            [(service, printable(name), goal) for name, goal in catalog.items()],
        )


def knows_service(db: sqlite3.Connection, service: str) -> bool:
    return db.execute("SELECT 1 FROM services WHERE name = ?", (service,)).fetchone() is not None


def write_calls(
    db: sqlite3.Connection, service: str, calls: Sequence[CallRecord], dropped: int, now: float
) -> None:
    changes = Changes(now)
    if dropped:
        changes.add(Fact(Kind.DROPPED, now), times=dropped)
    tool_names = _admit_tools(db, service, (call.tool for call in calls))
    (last,) = db.execute("SELECT coalesce(max(id), 0) FROM calls").fetchone()
    in_order = enumerate(sorted(calls, key=lambda call: call.started_ns), last + 1)
    periods = current_periods(db, service)
    stored = [
        Stored.of(call, number, tool_names[call.tool], periods.get((call.tool, call.revision), call.revision))
        for number, call in in_order
    ]
    write_journeys(db, service, stored, changes)
    write_health(db, service, stored)
    apply(db, service, changes)


def _admit_tools(db: sqlite3.Connection, service: str, called: Iterable[str]) -> dict[str, str]:
    """The name to store for each tool. A form's name is the client's claim, so only so many are kept."""
    known = dict(db.execute("SELECT name, declared FROM tools WHERE service = ?", (service,)))
    room = MOST_UNDECLARED_TOOLS - sum(not declared for declared in known.values())
    stored = {}
    for tool, _ in Counter(called).most_common():
        name = printable(tool)
        if name not in known and room > 0:
            db.execute("INSERT INTO tools VALUES (?, ?, false, false)", (service, name))
            known[name] = False
            room -= 1
        stored[tool] = name if name in known else OTHER
    return stored


def apply(db: sqlite3.Connection, service: str, changes: Changes) -> None:
    db.executemany(
        """INSERT INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (service, grain, kind, tool, key, bucket, sample) DO UPDATE SET
            count = count + excluded.count, amount = amount + excluded.amount,
            last_journey = iif(excluded.last_at >= last_at, excluded.last_journey, last_journey),
            last_at = max(last_at, excluded.last_at)""",
        [
            (service, *cell, change.count, change.amount, change.last_at, change.last_journey)
            for cell, change in changes.cells.items()
            if change.count or change.amount
        ],
    )
    groups = Counter((service, *cell[:4]) for cell in changes.cells if cell.kind in OPEN_ENDED)
    for group, touched in groups.items():
        if touched < _chance.random() * KEYS_BETWEEN_COUNTS:
            continue
        (keys,) = db.execute(f"SELECT count(*) FROM tallies WHERE {ONE_GROUP}", group).fetchone()
        if keys > 2 * KEPT_KEYS:
            db.execute(
                f"""DELETE FROM tallies WHERE {ONE_GROUP} AND (tool, key) NOT IN (
                    SELECT tool, key FROM tallies WHERE {ONE_GROUP} ORDER BY count DESC, last_at DESC LIMIT ?
                )""",
                (*group, *group, KEPT_KEYS),
            )
