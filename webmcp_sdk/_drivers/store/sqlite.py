"""The store in one SQLite file, for any number of workers on one machine."""

import os
import sqlite3
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from weakref import WeakSet

from webmcp_sdk._core.call import entries
from webmcp_sdk._core.call.entries import Entry, Forgotten, OtherLedger
from webmcp_sdk._drivers.sqlite_locks import BUSY_SECONDS, use_write_ahead_log
from webmcp_sdk._drivers.state import protect_database
from webmcp_sdk._drivers.store import backend
from webmcp_sdk._drivers.store.backend import FORMAT_VERSION, StoreFull, removal_note

_SWEEP_EVERY_WRITES = 200
_SWEEP_EVERY_SECONDS = 10
_SWEEP_ROWS = 5_000  # keeps one sweep short, even after a long pause

# An answer's `position` is the running total of the answers' sizes, so the oldest bytes are cheap to find.
# Refusals stand apart, below zero.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS calls (
    id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, claim BLOB NOT NULL,
    created REAL NOT NULL, alive REAL NOT NULL, answer_position INTEGER);
CREATE TABLE IF NOT EXISTS answers (
    position INTEGER PRIMARY KEY, created REAL NOT NULL, answer BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS counters (key BLOB PRIMARY KEY, hits INTEGER NOT NULL, expires REAL NOT NULL)
    WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS counters_by_expiry ON counters (expires);
CREATE TABLE IF NOT EXISTS epoch AS SELECT {{since}} AS since, random() AS nonce;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class SQLiteBackend:
    threads = 1
    needs_start = False

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._identity = ""
        self._connection: sqlite3.Connection | None = None
        self._opened: tuple[int, int | None] | None = None  # by which process, and which file
        self._writes = 0
        self._swept = 0.0
        self._calls_full = self._counters_full = False
        _backends.add(self)

    def start(self) -> None:
        self.identity()

    def identity(self) -> str:
        with self._database():
            return self._identity

    def clock(self) -> int:
        return int(time.time() * 1000)

    def insert(
        self, key: bytes, stamp: bytes, ledger: str | None = None, began: int | None = None
    ) -> Entry | None:
        try:
            if self._try_insert(key, stamp, ledger, began):
                return None
        except (Forgotten, OtherLedger, sqlite3.OperationalError):
            # A file that is locked, or on a full disk, can still be read.
            if entry := self.peek(key):
                return entry
            raise
        if entry := self.peek(key):
            return entry
        raise StoreFull("the call ledger is full")

    def _try_insert(self, key: bytes, stamp: bytes, ledger: str | None, began: int | None) -> bool:
        if ledger is not None and not self._has_file():  # a site that was never switched on makes none
            raise OtherLedger
        with self._database() as database:
            if ledger not in (None, self._identity):
                raise OtherLedger
            self._sweep_if_due(database)
            if self._calls_full:
                return False
            now = _begin_writing(database)
            if began is not None and _may_have_removed(database, key, began):
                database.execute("COMMIT")
                raise Forgotten
            insert = "INSERT OR IGNORE INTO calls (key, claim, created, alive) VALUES (?, ?, ?, ?)"
            is_new = database.execute(insert, (key, stamp, now, now)).rowcount > 0
            database.execute("COMMIT")
        return is_new

    def peek(self, key: bytes) -> Entry | None:
        if not self._has_file():
            return None
        with self._database() as database:
            row = database.execute(
                "SELECT claim, alive, answer_position, answer FROM calls"
                " LEFT JOIN answers ON position = answer_position WHERE key = ?",
                (key,),
            ).fetchone()
        return row and Entry(row[0], time.time() - row[1], row[2] is not None, row[3])

    def finish(self, key: bytes, answer: bytes, refused: bool = False) -> None:
        end, step = ("min", -1) if refused else ("max", len(answer))
        with self._database() as database:
            now = _begin_writing(database)
            position = database.execute(
                "INSERT INTO answers VALUES"
                f" ({end}(0, ifnull((SELECT {end}(position) FROM answers), 0)) + ?, ?, ?)",
                (step, now, answer),
            ).lastrowid
            database.execute(
                "UPDATE calls SET alive = ?, answer_position = ? WHERE key = ?", (now, position, key)
            )
            database.execute("COMMIT")

    def forget(self, key: bytes) -> None:
        with self._database() as database:
            database.execute("BEGIN IMMEDIATE")
            database.execute(
                "DELETE FROM answers WHERE position = (SELECT answer_position FROM calls WHERE key = ?)",
                (key,),
            )
            database.execute(
                "REPLACE INTO counters SELECT :note, 0,"
                " max(created + :retention, ifnull((SELECT expires FROM counters WHERE key = :note), 0))"
                " FROM calls WHERE key = :key",
                {"note": removal_note(key), "retention": entries.RETENTION_SECONDS, "key": key},
            )
            database.execute("DELETE FROM calls WHERE key = ?", (key,))
            database.execute("COMMIT")

    def keep_alive(self, keys: Collection[bytes]) -> None:
        with self._database() as database:
            now = _begin_writing(database)
            database.executemany(
                "UPDATE calls SET alive = ? WHERE key = ? AND answer_position IS NULL",
                [(now, key) for key in keys],
            )
            database.execute("COMMIT")

    def count(self, key: bytes, seconds: int) -> tuple[int, float]:
        with self._database() as database:
            self._sweep_if_due(database)
            known = "SELECT 1 FROM counters WHERE key = ?"
            if self._counters_full and not database.execute(known, (key,)).fetchone():
                raise StoreFull("there are too many rate-limit counters")
            # No upsert and no RETURNING: long-lived distributions ship a SQLite without them.
            now = _begin_writing(database)
            live = "SELECT hits + 1, expires FROM counters WHERE key = ? AND expires > ?"
            hits, expires = database.execute(live, (key, now)).fetchone() or (1, now + seconds)
            database.execute("REPLACE INTO counters VALUES (?, ?, ?)", (key, hits, expires))
            database.execute("COMMIT")
        return hits, expires - now

    def _sweep_if_due(self, database: sqlite3.Connection) -> None:
        self._writes += 1
        if self._writes < _SWEEP_EVERY_WRITES and time.time() - self._swept < _SWEEP_EVERY_SECONDS:
            return
        now = _begin_writing(database)
        expired = now - entries.RETENTION_SECONDS
        for table, order in (("calls", "id"), ("answers", "position")):
            oldest = f"FROM {table} WHERE {order} > 0 ORDER BY {order} LIMIT"
            if database.execute(f"SELECT created < ? {oldest} 1", (expired,)).fetchone() == (1,):
                database.execute(
                    f"DELETE FROM {table} WHERE created < ? AND {order} IN"
                    f" (SELECT {order} {oldest} {_SWEEP_ROWS})",
                    (expired,),
                )
        database.execute("DELETE FROM answers WHERE position <= 0 AND created < ?", (expired,))
        database.execute(
            "DELETE FROM answers WHERE position > 0 AND position < (SELECT max(position) FROM answers) - ?",
            (backend.MAX_ANSWER_BYTES,),
        )
        database.execute("DELETE FROM counters WHERE expires <= ?", (now,))
        calls, counters = database.execute(
            "SELECT ifnull((SELECT max(id) FROM calls) - (SELECT min(id) FROM calls) + 1, 0),"
            " (SELECT count(*) FROM counters)"
        ).fetchone()
        if calls >= backend.MAX_CALLS:  # the quick estimate includes the gaps that forgotten calls left
            (calls,) = database.execute("SELECT count(*) FROM calls").fetchone()
        database.execute("COMMIT")
        self._calls_full = calls >= backend.MAX_CALLS
        self._counters_full = counters >= backend.MAX_COUNTERS
        self._writes, self._swept = 0, now

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            # A worker that kept writing to a deleted file would no longer share its ledger with the others.
            if self._connection is None or self._opened != (os.getpid(), self._inode()):
                self._close()
                self._connection = self._connect()
                self._opened = (os.getpid(), self._inode())
            try:
                yield self._connection
            except BaseException as error:
                if self._connection.in_transaction or isinstance(error, sqlite3.Error):
                    # Closing rolls back, and the next call starts afresh once the disk is usable again.
                    self._close()
                raise

    def _close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _has_file(self) -> bool:
        """Raises OSError if that cannot be told."""
        try:
            os.stat(self._path)
        except FileNotFoundError:
            return False
        return True

    def _inode(self) -> int | None:
        with suppress(OSError):
            return os.stat(self._path).st_ino
        return None

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        database = sqlite3.connect(
            self._path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise sqlite3.DatabaseError(
                    f"{self._path} has the newer format {version}: upgrade webmcp-sdk"
                )
            protect_database(self._path)
            use_write_ahead_log(database)
            # A commit survives the death of any process. Only a power cut can lose the last ones.
            database.execute("PRAGMA synchronous = NORMAL")
            if version < FORMAT_VERSION:
                database.executescript(_SCHEMA.format(since=time.time()))
            # A copy of the file is another ledger, and after a power cut the last entries may be gone.
            file, epoch = os.stat(self._path), database.execute("SELECT * FROM epoch").fetchone()
            self._identity = sha256(repr((epoch, file.st_dev, file.st_ino, _boot_id())).encode()).hexdigest()[
                :16
            ]
        except (sqlite3.Error, OSError):
            database.close()
            raise
        return database


# A child that inherits a connection believes that it holds the parent's locks, and can corrupt the file.
_backends: WeakSet[SQLiteBackend] = WeakSet()
_forking = threading.local()


def _close_before_fork() -> None:
    _forking.held = list(_backends)
    for held in _forking.held:
        held._lock.acquire()
        held._close()


def _release_after_fork() -> None:
    while _forking.held:
        _forking.held.pop()._lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_close_before_fork, after_in_parent=_release_after_fork, after_in_child=_release_after_fork
    )


def _begin_writing(database: sqlite3.Connection) -> float:
    """Takes the file's lock, and only then the time: other workers may write while this one waits."""
    database.execute("BEGIN IMMEDIATE")
    return time.time()


def _may_have_removed(database: sqlite3.Connection, key: bytes, began: int) -> bool:
    earliest_expiry = began / 1000 + entries.RETENTION_SECONDS
    noted = "SELECT 1 FROM counters WHERE key = ? AND expires >= ?"
    return database.execute(noted, (removal_note(key), earliest_expiry)).fetchone() is not None


def _boot_id() -> str:
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text()
    return ""
