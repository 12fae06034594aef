"""Runs the store's methods on threads of their own, so that an event loop never waits for a disk or a socket.

An executor's threads would hold up the process's exit while the store hangs.
"""

import asyncio
import os
import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from webmcp_sdk._core.steps import UseStore
from webmcp_sdk._drivers.store.store import SharedStore

_QUEUE_SECONDS = 1.5  # a job that waited this long is refused: the store cannot keep up
_IDLE_SECONDS = 30  # then a thread ends


class StoreThreads:
    def __init__(self, store: SharedStore) -> None:
        self._store = store
        self._reset()

    def _reset(self) -> None:
        self._pid = os.getpid()
        self._jobs: SimpleQueue[tuple[UseStore, asyncio.Future[Any], float]] = SimpleQueue()
        self._lock = threading.Lock()
        self._threads = 0

    def submit(self, step: UseStore) -> asyncio.Future[Any]:
        if self._pid != os.getpid():
            self._reset()
        future = asyncio.get_running_loop().create_future()
        with self._lock:
            self._jobs.put((step, future, time.monotonic() + _QUEUE_SECONDS))
            while self._threads < self._store.threads:
                threading.Thread(target=self._work, name="webmcp-store", daemon=True).start()
                self._threads += 1
        return future

    def _work(self) -> None:
        jobs, lock = self._jobs, self._lock
        while True:
            try:
                self._run(*jobs.get(timeout=_IDLE_SECONDS))
            except Empty:
                with lock:
                    if jobs.empty():
                        self._threads -= 1
                        return

    def _run(self, step: UseStore, future: asyncio.Future[Any], by: float) -> None:
        value, error = None, None
        try:
            if time.monotonic() > by and not step.however_late:
                raise self._store.down(TimeoutError("it answers too slowly"))
            value = step.operation(self._store)
        except Exception as raised:
            error = raised
        with suppress(RuntimeError):  # the loop has closed
            future.get_loop().call_soon_threadsafe(_resolve, future, value, error)


def _resolve(future: asyncio.Future[Any], value: Any, error: Exception | None) -> None:
    if future.done():
        return
    if error is None:
        future.set_result(value)
    else:
        future.set_exception(error)
