"""The usage file: its format, and how it is opened."""

import sqlite3
from collections.abc import Iterator, Sized
from contextlib import closing, contextmanager
from pathlib import Path

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"WMCU")
BUSY_SECONDS = 2

SCHEMA = (
    "CREATE TABLE services (name TEXT PRIMARY KEY, retention_days REAL NOT NULL)",
    # `declared` is false for a tool that was called but is not in today's catalog, such as a form.
    """CREATE TABLE tools (
        service TEXT NOT NULL, name TEXT NOT NULL, declared INTEGER NOT NULL, PRIMARY KEY (service, name)
    ) WITHOUT ROWID""",
    # `gave_up` is null except on the last call of each journey, so its index is the list of journeys.
    """CREATE TABLE calls (
        id INTEGER PRIMARY KEY, service TEXT NOT NULL, journey TEXT NOT NULL, sample INTEGER NOT NULL,
        position INTEGER NOT NULL, at REAL NOT NULL, tool TEXT NOT NULL, verdict TEXT NOT NULL,
        replay INTEGER NOT NULL, gave_up INTEGER, detail TEXT NOT NULL
    )""",
    "CREATE INDEX calls_by_journey ON calls (service, journey, position, at)",
    "CREATE INDEX calls_by_age ON calls (service, at)",
    "CREATE INDEX journey_ends ON calls (service, sample, gave_up, at) WHERE gave_up IS NOT NULL",
    # Every figure on the page is a sum over this table. tallies.py says what each kind means.
    """CREATE TABLE tallies (
        service TEXT NOT NULL, grain INTEGER NOT NULL, kind TEXT NOT NULL, bucket INTEGER NOT NULL,
        sample INTEGER NOT NULL, tool TEXT NOT NULL, key TEXT NOT NULL,
        count INTEGER NOT NULL, amount INTEGER NOT NULL, last_at REAL NOT NULL, last_journey TEXT NOT NULL,
        PRIMARY KEY (service, grain, kind, bucket, sample, tool, key)
    ) WITHOUT ROWID""",
)


class UnusableStore(Exception):
    """The file cannot serve as a usage store. The message names the cause and the fix."""


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """One write transaction, on a store that is made if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)) as db:
        if not _has_schema(db, path):
            db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("BEGIN IMMEDIATE")
        # Asked again under the lock, because another worker may have got there first.
        if not _has_schema(db, path):
            _create(db)
        yield db
        db.execute("COMMIT")


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One consistent view. A store that nobody has written yet reads as an empty one."""
    try:
        if path.exists():
            uri = f"{path.absolute().as_uri()}?mode=ro"
            with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None)) as db:
                db.execute("BEGIN")
                if _has_schema(db, path):
                    yield db
                    return
    except (sqlite3.Error, OSError) as error:
        raise UnusableStore(
            f"The usage store {path} cannot be read ({error}). Check the name and the permissions."
        ) from error
    with closing(sqlite3.connect(":memory:")) as db:
        _create(db)
        yield db


def placeholders(values: Sized) -> str:
    return ", ".join("?" * len(values))


def _has_schema(db: sqlite3.Connection, path: Path) -> bool:
    application, version, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if not tables:
        return False
    if application != APPLICATION_ID:
        raise UnusableStore(f"{path} is some other database. Give the usage store a file of its own.")
    if version > FORMAT_VERSION:
        raise UnusableStore(
            f"The usage store {path} has format {version}, and this release knows format {FORMAT_VERSION}. "
            "Upgrade webmcp-sdk, or name another file."
        )
    return True


def _create(db: sqlite3.Connection) -> None:
    for statement in SCHEMA:
        db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
