"""Tells apart the periods in which a tool had the same definition.

A definition that goes A, B, A has three periods, named "A", "B" and "A.2". Only a worker's start begins a
period, because during a deployment the calls of old and new workers alternate.
"""

import sqlite3
from collections.abc import Mapping


def write_definitions(
    db: sqlite3.Connection, service: str, revisions: Mapping[str, str], started: float
) -> None:
    """Notes the revision of each tool that a worker started with."""
    rows = db.execute(
        "SELECT tool, revision, max(since) FROM definitions WHERE service = ? GROUP BY tool", (service,)
    )
    latest = {tool: (revision, since) for tool, revision, since in rows}
    for tool, revision in revisions.items():
        known, since = latest.get(tool, ("", 0))
        if revision != known and started > since:
            db.execute(
                """INSERT INTO definitions VALUES (?, ?, ?, 1, ?) ON CONFLICT (service, tool, revision)
                DO UPDATE SET periods = periods + 1, since = excluded.since""",
                (service, tool, revision, started),
            )


def current_periods(db: sqlite3.Connection, service: str) -> dict[tuple[str, str], str]:
    """The period of each tool and revision that has come back. Any other period is named by its revision."""
    rows = db.execute(
        "SELECT tool, revision, periods FROM definitions WHERE service = ? AND periods > 1", (service,)
    )
    return {(tool, revision): f"{revision}.{periods}" for tool, revision, periods in rows}


def revision_of(period: str) -> str:
    return period.partition(".")[0]
