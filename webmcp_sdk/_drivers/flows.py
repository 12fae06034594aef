"""Runs the core's flows: with `await`, or blocking."""

import asyncio
import inspect
import time
from collections import deque
from collections.abc import Awaitable
from typing import Any, TypeVar, cast

from webmcp_sdk._core.steps import Flow, Later, Run, Sleep, Step, UseStore
from webmcp_sdk._drivers.store.store import SharedStore
from webmcp_sdk._drivers.store.threads import StoreThreads
from webmcp_sdk._drivers.ticker import Ticker

T = TypeVar("T")

_LATER_SECONDS = 0.75
_MOST_WAITING = 2_000


class FlowRunner:
    def __init__(self, store: SharedStore) -> None:
        self._store, self._store_threads = store, StoreThreads(store)
        self._waiting: deque[tuple[float, Flow[None]]] = deque(maxlen=_MOST_WAITING)
        self._ticker = Ticker(_LATER_SECONDS / 3, self._run_due)

    def blocking(self, flow: Flow[T]) -> T:
        resume: Any = flow.send
        value = None
        while True:
            try:
                step = resume(value)
            except StopIteration as end:
                return cast(T, end.value)
            try:
                resume, value = flow.send, self._do(step)
            except BaseException as error:
                resume, value = flow.throw, error

    async def awaiting(self, flow: Flow[T]) -> T:
        resume: Any = flow.send
        value = None
        while True:
            try:
                step = resume(value)
            except StopIteration as end:
                return cast(T, end.value)
            try:
                resume, value = flow.send, await self._await(step)
            except BaseException as error:
                resume, value = flow.throw, error

    def _do(self, step: Step) -> Any:
        match step:
            case UseStore(operation):
                return operation(self._store)
            case Run(function, arguments):
                value = function(*arguments)
                return asyncio.run(_awaited(value)) if inspect.isawaitable(value) else value
            case Sleep(seconds):
                return time.sleep(seconds)
            case Later(flow):
                self._waiting.append((time.monotonic() + _LATER_SECONDS, flow))
                return self._ticker.wake()

    async def _await(self, step: Step) -> Any:
        match step:
            case UseStore():
                return await self._store_threads.submit(step)
            case Run(function, arguments):
                # A plain function may block, so it runs in a thread, as a plain endpoint does.
                is_async = inspect.iscoroutinefunction(function)
                value = function(*arguments) if is_async else await asyncio.to_thread(function, *arguments)
                return await value if inspect.isawaitable(value) else value
            case Sleep(seconds):
                return await asyncio.sleep(seconds)
            case Later():
                return self._do(step)

    def _run_due(self) -> bool:
        while self._waiting and self._waiting[0][0] <= time.monotonic():
            self.blocking(self._waiting.popleft()[1])
        return bool(self._waiting)


async def _awaited(value: Awaitable[T]) -> T:
    return await value
