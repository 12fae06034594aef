"""Starts the OpenTelemetry providers once in each process, and flushes them before it ends.

An ASGI app with no lifespan flushes from a SIGTERM handler that the SDK adds, and a WSGI app flushes when
Python exits. Both export every 100 ms, in case that does not happen. What still waits after the flush is
lost, and the log gives the number of such spans.
"""

import asyncio
import atexit
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any

from webmcp_sdk._core.observe.observer import Capture, Observer, Usage, guarded
from webmcp_sdk._core.observe.signals import Providers, Signals
from webmcp_sdk._drivers.telemetry.providers import resolve

_EXIT_SECONDS = 1.5
_CAPTURE_VARIABLE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_CAPTURES = {
    "true": Capture(on_spans=True, on_events=True),
    "span_and_event": Capture(on_spans=True, on_events=True),
    "span_only": Capture(on_spans=True),
    "event_only": Capture(on_events=True),
}


class Telemetry(Observer):
    def __init__(self, given: Providers, service_name: str | None, usage: Usage | None) -> None:
        super().__init__(usage)
        self._given, self._service_name = given, service_name
        self._starting: dict[int, Any] = {}
        self._flushable: list[Any] = []
        self._private: list[Any] = []

    def start(self, *, has_lifespan: bool) -> None:
        process = os.getpid()
        if self.process != process:
            # The lock is made this late so that it is neither a parent's, nor older than gevent's patches.
            with self._starting.setdefault(process, threading.Lock()):
                if self.process != process:
                    self.signals, self._flushable, self._private, self._store_is_down = [], [], [], None
                    guarded(self._start, has_lifespan)
                    self.process = process

    def close(self) -> None:
        atexit.unregister(self.close)
        started_here, self.process = self.process == os.getpid(), None
        # SIGTERM under uvicorn skips the atexit hook on which the host's provider relies.
        jobs = [each.shutdown if each in self._private else each.force_flush for each in self._flushable]
        self._run_until_deadline(jobs if started_here else [])

    def _start(self, has_lifespan: bool) -> None:
        self.capture = _CAPTURES.get(os.environ.get(_CAPTURE_VARIABLE, "").strip().lower(), Capture())
        chosen, self._private = resolve(self._given, self._service_name, has_lifespan=has_lifespan)
        providers = (chosen.tracer, chosen.meter, chosen.logger)
        self._flushable = [provider for provider in providers if hasattr(provider, "force_flush")]
        self.signals = [Signals(chosen)]
        if self._flushable:
            atexit.register(self.close)
        if not has_lifespan and (self._flushable or self.usage):
            with suppress(RuntimeError, ValueError):  # no event loop, or not the main thread
                self._drain_at_sigterm(asyncio.get_running_loop())

    def _drain_at_sigterm(self, loop: asyncio.AbstractEventLoop) -> None:
        """A mounted app has no lifespan, and uvicorn ends without atexit: only the signal gives warning."""
        servers_handler = signal.getsignal(signal.SIGTERM)
        if not callable(servers_handler):
            return

        def handler(number: int, frame: FrameType | None) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self.drain)
            servers_handler(number, frame)

        signal.signal(signal.SIGTERM, handler)

    def drain(self) -> None:
        # Calls that are still running flush as they end, unless the collector has proved too slow.
        self.is_draining = self._run_until_deadline([provider.force_flush for provider in self._flushable])

    def _run_until_deadline(self, jobs: list[Callable[[], object]]) -> bool:
        """Runs them all at once, and says whether they finished. OpenTelemetry ignores its own deadlines."""
        deadline = time.monotonic() + _EXIT_SECONDS
        threads = [threading.Thread(target=guarded, args=(job,), daemon=True) for job in jobs]
        with suppress(RuntimeError):  # Python 3.12.0 to 3.12.2 start no thread during exit
            for thread in threads:
                thread.start()
        if self.usage:
            self.usage.flush(_EXIT_SECONDS)
        for thread in threads:
            if thread.is_alive():
                thread.join(max(deadline - time.monotonic(), 0))
        return time.monotonic() < deadline
