"""Keeps the store within its limits, a little at a time, so that other workers never wait long."""

import sqlite3

from webmcp_sdk._drivers.usage.database import placeholders
from webmcp_sdk._drivers.usage.tallies import DAY, GRAINS, Kind

MOST_CALLS = 1_000_000
CALLS_PER_SWEEP = 10_000


def enforce_row_cap(db: sqlite3.Connection) -> None:
    """The oldest calls leave their timelines. They stay counted until they age out."""
    db.execute("DELETE FROM calls WHERE id <= (SELECT max(id) FROM calls) - ?", (MOST_CALLS,))


def sweep(db: sqlite3.Connection, now: float) -> bool:
    """Delete what is too old, also for services that no longer run. True when nothing old is left."""
    allowance = CALLS_PER_SWEEP
    for service, days in db.execute("SELECT name, retention_days FROM services").fetchall():
        allowance -= db.execute(
            "DELETE FROM calls WHERE id IN (SELECT id FROM calls WHERE service = ? AND at < ? LIMIT ?)",
            (service, now - days * DAY, allowance),
        ).rowcount
        for grain in GRAINS:
            cutoff = now - min(days * DAY, grain.kept)
            db.execute(
                f"""DELETE FROM tallies WHERE service = ? AND grain = ? AND kind IN ({placeholders(Kind)})
                AND bucket < ? AND last_at < ?""",
                (service, grain.seconds, *Kind, cutoff, cutoff),
            )
    return allowance > 0
