"""Gives the core its store: turns a database's failures into `StoreDown`, and sends writes' heartbeats.

Every method blocks.
"""

import hashlib
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, TypeVarTuple

from webmcp_sdk._core.call.entries import Entry, Forgotten, OtherLedger
from webmcp_sdk._core.call.keys import CallKeys
from webmcp_sdk._core.call.store import Store
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.steps import StoreDown
from webmcp_sdk._drivers.store.backend import Backend
from webmcp_sdk._drivers.ticker import Ticker

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

HEARTBEAT_SECONDS = 0.5
_RETRY_SECONDS = 60
_BROKEN_SECONDS = 5


class SharedStore(Store):
    def __init__(self, backend: Backend, note_state: Callable[[bool], None]) -> None:
        self._backend, self._note_state = backend, note_state
        self.threads = backend.threads
        self._broken_until = 0.0
        self._running: dict[bytes, tuple[CallKeys, int]] = {}  # with the process, since a fork copies this
        self._unsaved: dict[bytes, tuple[bytes, bool, float]] = {}
        # From a thread, so that an endpoint which blocks the event loop is not taken for a crash.
        self._heartbeat = Ticker(HEARTBEAT_SECONDS, self._beat)

    def start(self) -> None:
        def start_backend() -> None:
            with suppress(StoreDown):
                self._use(self._backend.start)

        if self._backend.needs_start:
            threading.Thread(target=start_backend, daemon=True).start()

    def identity(self) -> str:
        return self._use(self._backend.identity)

    def clock(self) -> int:
        return self._use(self._backend.clock)

    def insert(self, keys: CallKeys) -> Entry | None:
        entry = self._use(self._backend.insert, keys.key, keys.new_stamp(), keys.ledger, keys.ledger_time)
        if entry is None:
            self._running[keys.key] = (keys, os.getpid())
            self._heartbeat.wake()
        return entry

    def peek(self, key: bytes) -> Entry | None:
        return self._use(self._backend.peek, key)

    def finish(self, key: bytes, answer: bytes, refused: bool) -> None:
        try:
            self._use(self._backend.finish, key, answer, refused)
        except StoreDown:
            self._unsaved[key] = (answer, refused, time.monotonic() + _RETRY_SECONDS)
            self._heartbeat.wake()
        finally:
            self._running.pop(key, None)

    def forget(self, key: bytes) -> None:
        self._use(self._backend.forget, key)

    def count(self, name: str, seconds: int, is_optional: bool = False) -> tuple[int, float]:
        if is_optional and time.monotonic() < self._broken_until:
            raise StoreDown
        # Hashed, since a name may hold a visitor's address or a call id.
        key = hashlib.sha256(name.encode("utf-8", "replace")).digest()[:16]
        return self._use(self._backend.count, key, seconds)

    def down(self, cause: Exception) -> StoreDown:
        self._broken_until = time.monotonic() + _BROKEN_SECONDS
        self._note_state(False)
        log_fault(
            "The WebMCP store is not usable, so agents' writes are refused (%s). "
            "Check WebMCP(store=...) or WEBMCP_STATE_DIR.",
            cause,
            traceback=False,
        )
        return StoreDown()

    def _use(self, operation: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        try:
            value = operation(*arguments)
        except (Forgotten, OtherLedger):
            raise
        except Exception as cause:
            raise self.down(cause) from None
        self._broken_until = 0.0
        self._note_state(True)
        return value

    def _beat(self) -> bool:
        for key, (keys, process) in self._running.copy().items():
            if not keys.is_running or process != os.getpid():
                self._running.pop(key, None)
        with suppress(StoreDown):
            if self._running:
                self._use(self._backend.keep_alive, self._running.copy())
            for key, (answer, refused, give_up_at) in self._unsaved.copy().items():
                if time.monotonic() < give_up_at:
                    self._use(self._backend.finish, key, answer, refused)
                self._unsaved.pop(key, None)
        return bool(self._running or self._unsaved)
