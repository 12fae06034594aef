"""Holds a site's telemetry outputs, and remembers which calls this worker has recorded."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.observe.signals import Signals
from webmcp_sdk._core.record import CallRecord
from webmcp_sdk._core.settings import Settings

# The reason comes from a client, and must not make endless series or log lines.
_REFUSALS = (
    "TypeError",
    "InvalidStateError",
    "NotAllowedError",
    "SecurityError",
    "NotSupportedError",
    "DataError",
)
PROVIDER_FAULT = "An OpenTelemetry provider failed. The call itself was not affected."


class Capture(NamedTuple):
    """Says which signals get arguments and results. The usage store gets them if either signal does."""

    on_spans: bool = False
    on_events: bool = False


class Usage(Protocol):
    def record(self, call: CallRecord) -> None: ...
    def flush(self, seconds: float) -> None: ...


class Observer:
    """Holds what all of a site's recorders share. The drivers' subclass starts and flushes the providers."""

    def __init__(self, usage: Usage | None = None) -> None:
        self.usage = usage
        self.settings = Settings()
        self.capture = Capture()
        self.signals: list[Signals] = []
        self.listeners: list[Signals] = []  # webmcp_sdk.testing reads spans here
        self.process: int | None = None  # the one that started the providers
        self.is_draining = False  # the process is about to end, so each call flushes as it ends
        self.recorded: OrderedDict[int, None] = OrderedDict()  # hashes of attempts, so as to keep no call id
        # For each attempt with an open span, the function that ends it with an error code.
        self.running: dict[str, Callable[[str], object]] = {}
        self._store_is_down: bool | None = None
        self._store_lock = threading.Lock()

    def start(self, *, has_lifespan: bool) -> None:
        """Starts the providers, unless this process has done so."""

    def drain(self) -> None:
        """Flushes the providers, within a deadline."""

    def close(self) -> None:
        """Flushes the providers and shuts the private ones down."""

    @property
    def records_error_text(self) -> bool:
        return self.settings.error_text or any(self.capture)

    def note_refused_registration(self, tool_name: str, reason: str, page: str) -> None:
        reason = reason if reason in _REFUSALS else "Error"
        message = "A browser refused to register the tool %s (%s). Its console, or `webmcp check`, says why."
        log_fault(message, tool_name, reason, traceback=False)
        for signals in self._all_signals():
            guarded(signals.refused_registration, tool_name, reason, page)

    def note_store(self, is_up: bool) -> None:
        """Keeps the metric `webmcp.store.down` current. The first note adds 0 or 1, to start the series."""
        is_down = not is_up
        if is_down == self._store_is_down:
            return
        with self._store_lock:
            was_down = bool(self._store_is_down)
            self._store_is_down = is_down
        for signals in self._all_signals():
            guarded(signals.stores_down.add, int(is_down) - int(was_down))

    def _all_signals(self) -> list[Signals]:
        self.start(has_lifespan=False)
        return self.signals + self.listeners


def guarded(operation: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a provider, and logs what it raises. Providers and their processors may be the host's code."""
    try:
        return operation(*arguments)
    except Exception:
        log_fault(PROVIDER_FAULT)
        return None
