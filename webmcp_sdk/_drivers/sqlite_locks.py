"""Makes workers wait for each other's locks on a shared SQLite file."""

import sqlite3
import time
from time import sleep  # bound early: if gevent patches after a caller's lock is made, this must not yield

BUSY_SECONDS = 2.0


def is_busy(error: Exception) -> bool:
    """Whether another connection holds the lock. The low byte is the code without its variant."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def use_write_ahead_log(database: sqlite3.Connection) -> None:
    """SQLite does not wait for this lock, and workers that start together all ask for it."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            database.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not is_busy(error) or time.monotonic() > deadline:
                raise
            sleep(0.01)
