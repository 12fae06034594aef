"""A background thread that exists only while it has work."""

import os
import threading
import time
from collections.abc import Callable

from webmcp_sdk._core.faults import log_own_fault


class Ticker:
    """Calls `tick` every so often, from `wake` until it returns False. Safe across forks and under gevent."""

    def __init__(self, seconds: float, tick: Callable[[], bool]) -> None:
        self._seconds, self._tick = seconds, tick
        # By process, since a fork keeps no thread. One dict operation is atomic, so no lock is needed.
        self._threads: dict[int, object] = {}
        self._is_wanted = False

    def wake(self) -> None:
        self._is_wanted = True
        if self._claim():
            threading.Thread(target=self._run, name="webmcp-ticker", daemon=True).start()

    def _claim(self) -> bool:
        mine = object()
        return self._threads.setdefault(os.getpid(), mine) is mine

    def _run(self) -> None:
        while True:
            time.sleep(self._seconds)
            self._is_wanted = False
            try:
                if self._tick():
                    continue
            except Exception:
                log_own_fault("The SDK's background work failed.")
            del self._threads[os.getpid()]
            if not (self._is_wanted and self._claim()):
                return
