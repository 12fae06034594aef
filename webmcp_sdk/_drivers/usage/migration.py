"""Brings a usage file from format 1 or 2 to the present one, inside the caller's transaction."""

import json
import sqlite3
import time

from webmcp_sdk._core.scrubbing.scrubber import TELEMETRY, Scrubber
from webmcp_sdk._drivers.usage.calls import Detail, Step, Stored
from webmcp_sdk._drivers.usage.journeys import write_journeys
from webmcp_sdk._drivers.usage.schema import DEFINITIONS_TABLE, FORMAT_VERSION, HEALTH_TABLE, create
from webmcp_sdk._drivers.usage.tallies import Changes, Kind
from webmcp_sdk._drivers.usage.writer import apply

_TABLES = ("services", "tools", "calls", "tallies")
_BATCH = 20_000
# The old tallies also count calls that are gone, so they are kept, and only new kinds are counted.
_NEW_KINDS = (Kind.REASON, Kind.TROUBLE)


def migrate(db: sqlite3.Connection, version: int) -> None:
    if version == 1:
        _from_format_1(db)
    else:
        _from_format_2(db)


def _from_format_2(db: sqlite3.Connection) -> None:
    """Every row stays as it is. Format 3 adds two tables, two verdicts, and parts at the end of `why`."""
    db.execute(HEALTH_TABLE)
    db.execute(DEFINITIONS_TABLE)
    # A revision's last call stands in for its start, which gives the same order.
    db.execute(
        """INSERT INTO definitions SELECT service, tool, key, 1, max(last_at) FROM tallies
        WHERE kind = ? AND key != '' GROUP BY service, tool, key""",
        (Kind.REVISION,),
    )
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _from_format_1(db: sqlite3.Connection) -> None:
    for index in ("calls_by_journey", "calls_by_age", "journey_ends"):
        db.execute(f"DROP INDEX {index}")
    for table in _TABLES:
        db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    create(db)
    db.execute("INSERT INTO services SELECT * FROM old_services")
    db.execute("INSERT INTO tools SELECT *, false FROM old_tools")
    db.execute("INSERT INTO tallies SELECT * FROM old_tallies")
    while rows := db.execute("SELECT * FROM old_calls ORDER BY id LIMIT ?", (_BATCH,)).fetchall():
        db.execute("DELETE FROM old_calls WHERE id <= ?", (rows[-1][0],))  # their space is used again
        services: dict[str, list[Stored]] = {}
        for number, service, journey, _, position, at, tool, verdict, replay, _, text in rows:
            step, detail = Step(position, at, number, tool, verdict, "", ""), Detail(**json.loads(text))
            detail.page = Scrubber(TELEMETRY).text(detail.page)
            services.setdefault(service, []).append(Stored(step, journey, bool(replay), False, detail))
        for service, calls in services.items():
            changes = Changes(time.time(), _NEW_KINDS)
            write_journeys(db, service, calls, changes)
            apply(db, service, changes)
    for table in _TABLES:
        db.execute(f"DROP TABLE old_{table}")
