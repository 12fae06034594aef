"""Adds a batch of calls to the store, inside the caller's transaction."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from webmcp_sdk._core.record import SAMPLE_JOURNEY_PREFIX, CallRecord
from webmcp_sdk._drivers.usage.calls import OK, Detail, Step, bounded, printable, verdict_of
from webmcp_sdk._drivers.usage.tallies import (
    OPEN_ENDED,
    OTHER,
    Changes,
    Fact,
    Kind,
    call_facts,
    journey_facts,
)

MOST_UNDECLARED_TOOLS = 100
KEPT_KEYS = 100  # of an open-ended kind, in one bucket; twice as many may gather before they are cut
JOURNEY_TAIL = 32  # how many calls late one may arrive and still be counted in its place

ONE_GROUP = "service = ? AND grain = ? AND kind = ? AND bucket = ? AND sample = ?"


def write_service(
    db: sqlite3.Connection, service: str, retention_days: float, catalog: Iterable[str] | None
) -> None:
    db.execute("INSERT OR REPLACE INTO services VALUES (?, ?)", (service, retention_days))
    if catalog is not None:
        db.execute("DELETE FROM tools WHERE service = ?", (service,))
        db.executemany(
            "INSERT OR IGNORE INTO tools VALUES (?, ?, true)",
            [(service, printable(name)) for name in catalog],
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
    journeys: dict[str, list[CallRecord]] = defaultdict(list)
    for call in calls:
        journeys[printable(call.journey)].append(call)
    for journey, its_calls in journeys.items():
        _write_journey(db, service, journey, its_calls, tool_names, changes)
    _apply(db, service, changes)


def _admit_tools(db: sqlite3.Connection, service: str, called: Iterable[str]) -> dict[str, str]:
    """The name to store for each tool. A form's name is the client's claim, so only so many are kept."""
    known = dict(db.execute("SELECT name, declared FROM tools WHERE service = ?", (service,)))
    room = MOST_UNDECLARED_TOOLS - sum(not declared for declared in known.values())
    stored = {}
    for tool, _ in Counter(called).most_common():
        name = printable(tool)
        if name not in known and room > 0:
            db.execute("INSERT INTO tools VALUES (?, ?, false)", (service, name))
            known[name] = False
            room -= 1
        stored[tool] = name if name in known else OTHER
    return stored


def _write_journey(
    db: sqlite3.Connection,
    service: str,
    journey: str,
    calls: list[CallRecord],
    tool_names: dict[str, str],
    changes: Changes,
) -> None:
    sample = journey.startswith(SAMPLE_JOURNEY_PREFIX)
    before = _tail(db, service, journey)
    after = list(before)
    for call in calls:
        detail = Detail.of(call)
        position, at = bounded(call.index), call.started_ns / 1e9
        tool, verdict = tool_names[call.tool], verdict_of(call)
        inserted = db.execute(
            "INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?)",
            (service, journey, sample, position, at, tool, verdict, call.replay, detail.to_json()),
        )
        if call.replay:
            changes.add(Fact(Kind.REPLAY, at, tool), journey, sample)
            continue
        step = Step(position, at, inserted.lastrowid or 0, tool, verdict)
        after.append(step)
        for fact in call_facts(step, detail):
            changes.add(fact, journey, sample)
    if not journey or len(after) == len(before):
        return

    # Workers write out of order, so the journey is read again and only the difference is counted.
    after.sort()
    difference = Counter(journey_facts(after))
    difference.subtract(journey_facts(before))
    for fact, times in difference.items():
        if times:
            changes.add(fact, journey, sample, times)
    if before:
        db.execute("UPDATE calls SET gave_up = NULL WHERE id = ?", (before[-1].id,))
    db.execute("UPDATE calls SET gave_up = ? WHERE id = ?", (after[-1].verdict != OK, after[-1].id))


def _tail(db: sqlite3.Connection, service: str, journey: str) -> list[Step]:
    rows = db.execute(
        """SELECT position, at, id, tool, verdict FROM calls WHERE service = ? AND journey = ? AND NOT replay
        ORDER BY position DESC, at DESC, id DESC LIMIT ?""",
        (service, journey, JOURNEY_TAIL),
    )
    return sorted(map(Step._make, rows))


def _apply(db: sqlite3.Connection, service: str, changes: Changes) -> None:
    db.executemany(
        """INSERT INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
            count = count + excluded.count, amount = amount + excluded.amount,
            last_journey = iif(excluded.last_at >= last_at, excluded.last_journey, last_journey),
            last_at = max(last_at, excluded.last_at)""",
        [
            (service, *cell, change.count, change.amount, change.last_at, change.last_journey)
            for cell, change in changes.cells.items()
        ],
    )
    for group in {(service, *cell[:4]) for cell in changes.cells if cell.kind in OPEN_ENDED}:
        (keys,) = db.execute(f"SELECT count(*) FROM tallies WHERE {ONE_GROUP}", group).fetchone()
        if keys > 2 * KEPT_KEYS:
            db.execute(
                f"""DELETE FROM tallies WHERE {ONE_GROUP} AND (tool, key) NOT IN (
                    SELECT tool, key FROM tallies WHERE {ONE_GROUP} ORDER BY count DESC, last_at DESC LIMIT ?
                )""",
                (*group, *group, KEPT_KEYS),
            )
