"""Runs a blocking backend on threads of its own, so the event loop never waits for a disk or a socket."""

import asyncio
import hashlib
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from webmcp_sdk._core.call.entries import Entry, Forgotten
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._drivers.store.backend import Backend

T = TypeVar("T")
_Job = tuple[Callable[..., Any], tuple[Any, ...], asyncio.Future[Any], float]

HEARTBEAT_SECONDS = 0.5
_QUEUE_SECONDS = 1.5  # a job that waited this long is refused: the store cannot keep up
_IDLE_SECONDS = 30  # then the threads end
_RETRY_SECONDS = 60
_BROKEN_SECONDS = 5


class StoreDown(Exception):
    pass


class Store:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._broken_until = 0.0
        self._reset()

    def _reset(self) -> None:
        self._pid = os.getpid()
        self._jobs: SimpleQueue[_Job] = SimpleQueue()
        self._lock = threading.Lock()
        self._threads = 0
        self._next_heartbeat = 0.0
        self._running: dict[bytes, asyncio.Task[Any] | None] = {}
        self._unsaved: dict[bytes, tuple[bytes, float]] = {}

    def start(self) -> None:
        if self._backend.needs_start:
            threading.Thread(target=self._try, args=(self._backend.start,), daemon=True).start()

    @property
    def failed_lately(self) -> bool:
        return time.monotonic() < self._broken_until

    async def claim(self, key: bytes, claim: bytes, age: float) -> Entry | None:
        """None means that the caller runs the write. It must then `finish` or `abandon` it."""
        task = asyncio.current_task()

        def enter() -> Entry | None:
            earlier = self._backend.claim(key, claim, age)
            if earlier is None:
                self._running[key] = task  # here, since the event loop may be busy for long
            return earlier

        return await self._submit(enter)

    async def peek(self, key: bytes) -> Entry | None:
        return await self._submit(self._backend.peek, key)

    async def finish(self, key: bytes, answer: bytes) -> None:
        try:
            await self._submit(self._backend.finish, key, answer)
        except StoreDown:
            self._unsaved[key] = (answer, time.monotonic() + _RETRY_SECONDS)
        finally:
            self.abandon(key)

    def abandon(self, key: bytes) -> None:
        self._running.pop(key, None)

    async def count(self, name: str, seconds: int) -> tuple[int, float]:
        # Hashed, since a name may hold a visitor's address or a call id.
        key = hashlib.sha256(name.encode("utf-8", "replace")).digest()[:16]
        return await self._submit(self._backend.count, key, seconds)

    def _submit(self, operation: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        if self._pid != os.getpid():
            self._reset()
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        with self._lock:
            self._jobs.put((operation, arguments, future, time.monotonic() + _QUEUE_SECONDS))
            while self._threads < self._backend.threads:
                threading.Thread(target=self._work, name="webmcp-store", daemon=True).start()
                self._threads += 1
        return future

    def _work(self) -> None:
        busy_at = time.monotonic()
        while True:
            try:
                self._run(*self._jobs.get(timeout=HEARTBEAT_SECONDS))
                busy_at = time.monotonic()
            except Empty:
                with self._lock:
                    idle = self._jobs.empty() and not self._running and not self._unsaved
                    if idle and time.monotonic() - busy_at > _IDLE_SECONDS:
                        self._threads -= 1
                        return
            if time.monotonic() >= self._next_heartbeat:
                self._next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS
                self._heartbeat()

    def _run(
        self,
        operation: Callable[..., Any],
        arguments: tuple[Any, ...],
        future: asyncio.Future[Any],
        by: float,
    ) -> None:
        value = None
        error: Exception | None = None
        try:
            if time.monotonic() > by:
                raise TimeoutError("it answers too slowly")
            value = operation(*arguments)
            self._broken_until = 0.0
        except Forgotten as forgotten:
            error = forgotten
        except Exception as cause:
            self._note(cause)
            error = StoreDown()
        with suppress(RuntimeError):  # the loop has closed
            future.get_loop().call_soon_threadsafe(_settle, future, value, error)

    def _heartbeat(self) -> None:
        """From a thread, so that an endpoint which blocks the event loop is not taken for a crash."""
        for key, task in self._running.copy().items():
            if task and task.done():  # cancelled before it learnt that the claim was its own
                self.abandon(key)
        if self._running:
            self._try(self._backend.keep_alive, self._running.copy())
        for key, (answer, give_up_at) in self._unsaved.copy().items():
            if time.monotonic() < give_up_at and not self._try(self._backend.finish, key, answer):
                break
            self._unsaved.pop(key, None)

    def _try(self, operation: Callable[..., object], *arguments: Any) -> bool:
        try:
            operation(*arguments)
        except Exception as cause:
            self._note(cause)
            return False
        return True

    def _note(self, cause: Exception) -> None:
        self._broken_until = time.monotonic() + _BROKEN_SECONDS
        log_fault(
            "The WebMCP store is not usable, so agents' writes are refused (%s). "
            "Check WebMCP(store=...) or WEBMCP_STATE_DIR.",
            cause,
            traceback=False,
        )


def _settle(future: asyncio.Future[Any], value: Any, error: Exception | None) -> None:
    if future.done():
        return
    if error is None:
        future.set_result(value)
    else:
        future.set_exception(error)
