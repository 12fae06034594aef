"""Opens the usage file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from webmcp_sdk._drivers.sqlite_locks import BUSY_SECONDS, use_write_ahead_log
from webmcp_sdk._drivers.state import protect_database
from webmcp_sdk._drivers.usage.migration import migrate
from webmcp_sdk._drivers.usage.schema import APPLICATION_ID, FORMAT_VERSION, create

_LOG_BYTES = 16_000_000  # the write-ahead log shrinks back to this


class UnusableStore(Exception):
    """The file cannot serve as a usage store. The message names the cause and the fix."""


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """One write transaction, on a store that is made or brought up to date if need be."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with closing(sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)) as db:
        is_new = not _format_of(db, path)  # which refuses another database, before it is touched
        protect_database(path)
        if is_new:
            use_write_ahead_log(db)
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
        db.execute("BEGIN IMMEDIATE")
        # Asked again under the lock, because another worker may have got there first.
        _bring_up_to_date(db, _format_of(db, path))
        yield db
        db.execute("COMMIT")


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One consistent view. A store that nobody has written yet reads as an empty one."""
    try:
        with closing(sqlite3.connect("")) as scratch:
            version = 0
            if path.exists():
                uri = f"{path.absolute().as_uri()}?mode=ro"
                with closing(
                    sqlite3.connect(uri, timeout=BUSY_SECONDS, isolation_level=None, uri=True)
                ) as db:
                    db.execute("BEGIN")
                    if (version := _format_of(db, path)) == FORMAT_VERSION:
                        yield db
                        return
                    # An older release may still be writing the file, so only a copy is migrated.
                    db.backup(scratch)
            _bring_up_to_date(scratch, version)
            yield scratch
    except (sqlite3.Error, OSError) as error:
        raise UnusableStore(
            f"The usage store {path} cannot be read ({error}). Check the name and the permissions."
        ) from error


def _bring_up_to_date(db: sqlite3.Connection, version: int) -> None:
    if version == 0:
        create(db)
    elif version < FORMAT_VERSION:
        migrate(db, version)


def _format_of(db: sqlite3.Connection, path: Path) -> int:
    """0 for an empty file."""
    application, version, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if not tables:
        return 0
    if application != APPLICATION_ID:
        raise UnusableStore(f"{path} is some other database. Give the usage store a file of its own.")
    if version > FORMAT_VERSION:
        raise UnusableStore(
            f"The usage store {path} has format {version}, and this release knows format {FORMAT_VERSION}. "
            "Upgrade webmcp-sdk, or name another file."
        )
    return int(version)
