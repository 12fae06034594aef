"""The usage file's format."""

import sqlite3
from collections.abc import Sized

FORMAT_VERSION = 3
APPLICATION_ID = int.from_bytes(b"WMCU")

# How many periods each revision has had, and when the latest began. See definitions.py.
DEFINITIONS_TABLE = """CREATE TABLE definitions (
    service TEXT NOT NULL, tool TEXT NOT NULL, revision TEXT NOT NULL, periods INTEGER NOT NULL,
    since REAL NOT NULL, PRIMARY KEY (service, tool, revision)
) WITHOUT ROWID"""

# Whether each tool works. The columns from `last_at` on are a `Health`, of health.py.
HEALTH_TABLE = """CREATE TABLE health (
    service TEXT NOT NULL, tool TEXT NOT NULL, sample INTEGER NOT NULL, last_at REAL NOT NULL,
    journey TEXT NOT NULL, worked_at REAL NOT NULL, drift TEXT NOT NULL, argument TEXT NOT NULL,
    drift_since REAL NOT NULL, drift_calls INTEGER NOT NULL, usual_results REAL NOT NULL,
    usual_doubtful REAL NOT NULL, run_since REAL NOT NULL, run_results INTEGER NOT NULL,
    run_doubtful INTEGER NOT NULL, run_has_journeys INTEGER NOT NULL, run_successes INTEGER NOT NULL,
    PRIMARY KEY (service, tool, sample)
) WITHOUT ROWID"""

_SCHEMA = (
    DEFINITIONS_TABLE,
    HEALTH_TABLE,
    "CREATE TABLE services (name TEXT PRIMARY KEY, retention_days REAL NOT NULL)",
    # `declared` is false for a tool that was called but is not in today's catalog, such as a form.
    """CREATE TABLE tools (
        service TEXT NOT NULL, name TEXT NOT NULL, declared INTEGER NOT NULL, goal INTEGER NOT NULL,
        PRIMARY KEY (service, name)
    ) WITHOUT ROWID""",
    # The columns from `at` on are a `Summary`, of journeys.py.
    """CREATE TABLE journeys (
        id INTEGER PRIMARY KEY, service TEXT NOT NULL, name TEXT NOT NULL, sample INTEGER NOT NULL,
        at REAL NOT NULL, ending TEXT NOT NULL, last_tool TEXT NOT NULL, goal TEXT NOT NULL,
        goal_position INTEGER NOT NULL, goal_calls INTEGER NOT NULL, troubles TEXT NOT NULL,
        stopped_by TEXT NOT NULL, UNIQUE (name, service)
    )""",
    "CREATE INDEX journeys_by_age ON journeys (at)",
    # `retried` and `run` are a `Link`, of journeys.py. The last three columns are a `Detail`, of calls.py.
    """CREATE TABLE calls (
        position INTEGER NOT NULL, at REAL NOT NULL, id INTEGER PRIMARY KEY, tool TEXT NOT NULL,
        verdict TEXT NOT NULL, nature TEXT NOT NULL, revision TEXT NOT NULL, service TEXT NOT NULL,
        journey INTEGER NOT NULL, sample INTEGER NOT NULL, replay INTEGER NOT NULL, retried TEXT NOT NULL,
        run TEXT NOT NULL, page TEXT NOT NULL, why TEXT NOT NULL, detail TEXT NOT NULL
    )""",
    "CREATE INDEX calls_by_journey ON calls (journey, position, at)",
    "CREATE INDEX calls_by_age ON calls (service, at)",
    # Every figure of the overview is a sum over this table, which the key's order spares a sort.
    # tallies.py says what each kind means.
    """CREATE TABLE tallies (
        service TEXT NOT NULL, grain INTEGER NOT NULL, kind TEXT NOT NULL, bucket INTEGER NOT NULL,
        sample INTEGER NOT NULL, tool TEXT NOT NULL, key TEXT NOT NULL,
        count INTEGER NOT NULL, amount INTEGER NOT NULL, last_at REAL NOT NULL, last_journey TEXT NOT NULL,
        PRIMARY KEY (service, grain, kind, tool, key, bucket, sample)
    ) WITHOUT ROWID""",
)


def create(db: sqlite3.Connection) -> None:
    for statement in _SCHEMA:
        db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def placeholders(values: Sized) -> str:
    return ", ".join("?" * len(values))
