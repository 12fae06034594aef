"""SQLite for threads and for several workers."""

import os
import sqlite3
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

Row = dict[str, Any]


class Database:
    """One connection, which threads take turns to use. Other processes wait on SQLite's own lock."""

    def __init__(self, path: Path | str = ":memory:") -> None:
        self._lock = threading.RLock()
        self._connection = sqlite3.connect(path, timeout=15, isolation_level=None, check_same_thread=False)
        self._connection.row_factory = sqlite3.Row
        # Demo data must survive a killed worker, but not a power cut.
        self.script("PRAGMA foreign_keys = ON; PRAGMA synchronous = OFF")
        weakref.finalize(self, self._connection.close)

    def script(self, sql: str) -> None:
        with self._lock:
            self._connection.executescript(sql)

    def all(self, sql: str, *values: object) -> list[Row]:
        with self._lock:
            return [dict(row) for row in self._connection.execute(sql, values)]

    def one(self, sql: str, *values: object) -> Row | None:
        return next(iter(self.all(sql, *values)), None)

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        return next(iter((self.one(sql, *values) or {}).values()), None)

    def run(self, sql: str, *values: object) -> int:
        """Run a statement, and return how many rows it changed."""
        with self._lock:
            return self._connection.execute(sql, values).rowcount

    def insert(self, table: str, /, **row: object) -> int:
        """Add a row, and return its id. Table and column names must come from code, never from input."""
        columns, marks = ", ".join(f'"{name}"' for name in row), ", ".join("?" * len(row))
        with self._lock:
            sql = f"INSERT INTO {table} ({columns}) VALUES ({marks})"
            return self._connection.execute(sql, tuple(row.values())).lastrowid or 0

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, with no other writer in between. An inner transaction joins the outer one."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield

    def restore(self, source: "Database") -> None:
        """Replace everything here by a copy of the source."""
        with self._lock, source._lock:
            source._connection.backup(self._connection)

    def shared_copy(self, path: Path) -> "Database":
        """Open the file, made from this database unless another worker has made it already."""
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                draft = Path(scratch, path.name)
                with closing(sqlite3.connect(draft)) as copy, self._lock:
                    copy.execute("PRAGMA synchronous = OFF")
                    self._connection.backup(copy)
                    copy.execute("PRAGMA journal_mode = WAL")
                # Linking is atomic and never overwrites, so no worker sees half a file or loses a write.
                with suppress(FileExistsError):
                    os.link(draft, path)
        return Database(path)
