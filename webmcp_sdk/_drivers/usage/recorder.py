"""Takes finished calls from requests, and writes them to the usage store from a thread of its own."""

import atexit
import logging
import math
import os
import sqlite3
import threading
import time
import weakref
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path

from webmcp_sdk._core.faults import log_own_fault
from webmcp_sdk._core.record import CallRecord
from webmcp_sdk._drivers.sqlite_locks import BUSY_SECONDS, is_busy
from webmcp_sdk._drivers.usage import retention, writer
from webmcp_sdk._drivers.usage.calls import printable
from webmcp_sdk._drivers.usage.database import UnusableStore, writing
from webmcp_sdk._drivers.usage.definitions import write_definitions

logger = logging.getLogger("webmcp_sdk.usage")

QUEUE_LIMIT = 20_000
BATCH_SIZE = 1000
WRITE_EVERY_SECONDS = 0.5
SWEEP_EVERY_SECONDS = 600
LOG_EVERY_SECONDS = 300
RETRY_SECONDS = 0.05
EXIT_SECONDS = 0.5


class UsageRecorder:
    def __init__(self, path: Path, service: str, retention_days: float = 30) -> None:
        if not retention_days > 0:
            raise ValueError(f"Usage must be kept for more than 0 days, not {retention_days!r}.")
        self._path = path
        self._service = printable(service)
        self._retention_days = retention_days
        self._catalog: dict[str, bool] | None = None
        self._catalog_written: dict[str, bool] | None = None
        self._revisions: tuple[Mapping[str, str], float] = ({}, 0)  # by tool, and when they were declared
        self._revisions_written: tuple[Mapping[str, str], float] = self._revisions
        self._reset()
        _process.recorders.add(self)

    def declare(
        self, tools: Sequence[str], goals: Sequence[str] = (), revisions: Mapping[str, str] | None = None
    ) -> None:
        """Name the service's current tools, so that the page can list those that nobody calls."""
        self._catalog = {name: name in goals for name in tools}
        self._revisions = (revisions or {}, time.time())
        self._start()
        self._wake.set()

    def record(self, call: CallRecord) -> None:
        """Queue a call. This never waits for the disk: when the queue is full, the call is only counted."""
        if len(self._queue) < QUEUE_LIMIT:
            self._queue.append(call)
        else:
            self._count_dropped(1)
        if not self._started:
            self._start()

    def flush(self, seconds: float) -> None:
        """Wait until all that was recorded so far is written, or cannot be, but no longer than this."""
        if not self._has_work():
            return
        done = threading.Event()
        self._flushes.append(done)
        self._start()
        self._wake.set()
        done.wait(seconds)

    def _reset(self) -> None:
        """Also run in a forked child, which has no thread and must not write its parent's calls again."""
        self._queue: deque[CallRecord] = deque()
        self._batch: list[CallRecord] = []
        self._flushes: deque[threading.Event] = deque()
        self._wake = threading.Event()
        self._lock = threading.Lock()
        self._started = False
        self._dropped = 0
        self._next_sweep = self._next_log = -math.inf

    def _start(self) -> None:
        with self._lock:
            if self._started:
                return
            self._started = True
        # Outside the lock, which may be older than gevent's patches: starting a thread yields.
        arguments = (weakref.ref(self), self._wake)
        try:
            threading.Thread(target=_work, args=arguments, name="webmcp-usage", daemon=True).start()
        except RuntimeError as error:  # out of threads, or the interpreter is closing
            self._started = False
            self._log(error)

    def _count_dropped(self, calls: int) -> None:
        with self._lock:
            self._dropped += calls

    def _has_work(self) -> bool:
        has_declared = self._catalog != self._catalog_written or self._revisions != self._revisions_written
        return bool(self._queue or self._batch or self._dropped or has_declared)

    def _drain(self) -> None:
        flushes = [self._flushes.popleft() for _ in range(len(self._flushes))]
        try:
            if self._has_work() or (self._sweep_is_due() and self._path.exists()):
                for _ in range(len(self._queue) // BATCH_SIZE + 1 + bool(self._batch)):
                    self._write_batch()
        except (sqlite3.DatabaseError, OSError, UnusableStore) as error:
            # The batch waits for the disk to recover. Meanwhile the queue's limit bounds the memory.
            self._log(error)
            if flushes and is_busy(error):
                self._flushes.extend(flushes)
                time.sleep(RETRY_SECONDS)
                self._wake.set()
                return
        except Exception:
            # Trying the same batch again would fail the same way.
            log_own_fault("WebMCP could not write %d calls to the usage store.", len(self._batch))
            self._count_dropped(len(self._batch))
            self._batch = []
        for done in flushes:
            done.set()

    def _write_batch(self) -> None:
        while self._queue and len(self._batch) < BATCH_SIZE:
            # In this order, so that a flush never finds the call in neither place.
            self._batch.append(self._queue[0])
            self._queue.popleft()
        catalog, dropped, now = self._catalog, self._dropped, time.time()
        revisions = self._revisions
        with _process.file_lock, writing(self._path) as db:
            is_stale = self._next_sweep == -math.inf or self._catalog_is_stale(db, catalog)
            if is_stale:
                writer.write_service(db, self._service, self._retention_days, catalog)
            if is_stale or revisions != self._revisions_written:
                write_definitions(db, self._service, *revisions)
            writer.write_calls(db, self._service, self._batch, dropped, now)
            retention.enforce_caps(db)
            if self._sweep_is_due():
                finished = retention.sweep(db, now)
                self._next_sweep = time.monotonic() + (SWEEP_EVERY_SECONDS if finished else 0)
        self._batch = []
        self._catalog_written, self._revisions_written = catalog, revisions
        self._count_dropped(-dropped)

    def _catalog_is_stale(self, db: sqlite3.Connection, catalog: dict[str, bool] | None) -> bool:
        # The service is unknown again after an owner has deleted the file to start afresh.
        return catalog != self._catalog_written or not writer.knows_service(db, self._service)

    def _sweep_is_due(self) -> bool:
        return time.monotonic() >= self._next_sweep

    def _log(self, error: Exception) -> None:
        if time.monotonic() >= self._next_log:
            self._next_log = time.monotonic() + LOG_EVERY_SECONDS
            logger.warning("Usage is not being recorded in %s. Tools are unaffected. %s", self._path, error)


def _work(reference: "weakref.ref[UsageRecorder]", wake: threading.Event) -> None:
    """The thread holds its recorder only while it writes, so it ends when the app is gone."""
    while True:
        wake.wait(WRITE_EVERY_SECONDS)
        wake.clear()
        recorder = reference()
        if recorder is None:
            return
        recorder._drain()
        del recorder


class _Process:
    """What the recorders of one process share."""

    def __init__(self) -> None:
        self.recorders: weakref.WeakSet[UsageRecorder] = weakref.WeakSet()
        # Held while a recorder has its file open. SQLite's locks do not survive a fork, so a fork waits.
        self.file_lock = threading.Lock()
        self._held_for_fork = False

    def before_fork(self) -> None:
        self._held_for_fork = self.file_lock.acquire(timeout=2 * BUSY_SECONDS)

    def after_fork_in_parent(self) -> None:
        if self._held_for_fork:
            self.file_lock.release()

    def after_fork_in_child(self) -> None:
        self.file_lock = threading.Lock()
        for recorder in self.recorders:
            recorder._reset()

    def before_exit(self) -> None:
        """For hosts that run no lifespan."""
        deadline = time.monotonic() + EXIT_SECONDS
        for recorder in list(self.recorders):
            recorder.flush(max(deadline - time.monotonic(), 0))


_process = _Process()
atexit.register(_process.before_exit)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_process.before_fork,
        after_in_parent=_process.after_fork_in_parent,
        after_in_child=_process.after_fork_in_child,
    )
