"""Keeps the store within its limits, a little at a time, so that other workers never wait long."""

import sqlite3

from webmcp_sdk._drivers.usage.schema import placeholders
from webmcp_sdk._drivers.usage.tallies import DAY, GRAINS, OPEN_ENDED

MOST_CALLS = 1_000_000
MOST_BYTES = 460_000_000  # with one more batch and the write-ahead log, under 512 MB
CALLS_PER_SWEEP = 10_000
_CALLS_PER_CUT = 250


def enforce_caps(db: sqlite3.Connection) -> None:
    """The oldest calls leave their timelines. They stay counted until they age out."""
    _forget_calls(db, "WHERE id <= (SELECT max(id) FROM calls) - ?", MOST_CALLS)
    for _ in range(CALLS_PER_SWEEP // _CALLS_PER_CUT):
        (used,) = db.execute(
            """SELECT (page_count - freelist_count) * page_size
            FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
        ).fetchone()
        if used <= MOST_BYTES:
            return
        if not _forget_calls(db, "ORDER BY id LIMIT ?", _CALLS_PER_CUT):
            # Agents' own words, gathered over many days, are all that is left to go.
            words = f"tallies WHERE kind IN ({placeholders(OPEN_ENDED)})"
            db.execute(
                f"DELETE FROM {words} AND bucket = (SELECT min(bucket) FROM {words})", [*OPEN_ENDED] * 2
            )


def sweep(db: sqlite3.Connection, now: float) -> bool:
    """Delete what is too old, also for services that no longer run. True when nothing old is left."""
    allowance = CALLS_PER_SWEEP
    for service, days in db.execute("SELECT name, retention_days FROM services").fetchall():
        allowance -= _forget_calls(
            db, "WHERE service = ? AND at < ? LIMIT ?", service, now - days * DAY, allowance
        )
        db.execute(
            "DELETE FROM health WHERE service = ? AND max(last_at, worked_at) < ?",
            (service, now - days * DAY),
        )
        for grain in GRAINS:
            cutoff = now - min(days * DAY, grain.kept)
            db.execute(
                "DELETE FROM tallies WHERE service = ? AND grain = ? AND bucket < ? AND last_at < ?",
                (service, grain.seconds, cutoff, cutoff),
            )
    return allowance > 0


def _forget_calls(db: sqlite3.Connection, which: str, *values: object) -> int:
    calls = db.execute(f"SELECT id, journey FROM calls {which}", values).fetchall()
    db.executemany("DELETE FROM calls WHERE id = ?", [call[:1] for call in calls])
    db.executemany(
        "DELETE FROM journeys WHERE id = ? AND NOT EXISTS (SELECT 1 FROM calls WHERE journey = journeys.id)",
        {call[1:] for call in calls},
    )
    return len(calls)
