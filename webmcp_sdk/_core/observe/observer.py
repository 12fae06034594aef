"""Sees to it that each call is recorded once, and that recording never harms a request."""

import atexit
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from opentelemetry import context, trace
from opentelemetry.trace import Span

from webmcp_sdk._core.call.answer import Answer
from webmcp_sdk._core.call.headers import Claim
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.observe.redaction import Redactor
from webmcp_sdk._core.observe.signals import Signals
from webmcp_sdk._core.record import CallRecord
from webmcp_sdk._drivers.telemetry.providers import Providers, resolve

if TYPE_CHECKING:
    from webmcp_sdk._drivers.usage.recorder import UsageRecorder

_EXIT_SECONDS = 1.5
_REMEMBERED_CALLS = 5_000  # to twice as many
_CAPTURE_VARIABLE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_CAPTURE_VALUES = ("true", "span_only", "event_only", "span_and_event")
_FAULT = "WebMCP telemetry failed. The call itself was not affected."


class Observer:
    def __init__(self, given: Providers, service_name: str | None, usage: "UsageRecorder | None") -> None:
        self._given, self._service_name, self._usage = given, service_name, usage
        self._signals: list[Signals] | None = None
        self._closers: list[Callable[[], object]] = []
        self._open: dict[str, Observation] = {}
        # Two generations of hashes bound the memory, and keep no call id.
        self._seen: set[int] = set()
        self._seen_before: set[int] = set()
        self.captures_content = False
        self.listeners: list[Signals] = []  # webmcp_sdk.testing reads spans here

    def start(self, *, has_lifespan: bool) -> list[Signals]:
        if self._signals is None:
            self._signals = []
            self.captures_content = os.environ.get(_CAPTURE_VARIABLE, "").strip().lower() in _CAPTURE_VALUES
            try:
                providers = resolve(self._given, self._service_name, has_lifespan=has_lifespan)
                self._closers = providers.closers
                self._signals.append(Signals(providers))
            except Exception:
                log_fault(_FAULT)
            if self._closers:
                atexit.register(self.close)
        return self._signals

    def close(self) -> None:
        """Flushes everything at once, and gives up at the deadline: OpenTelemetry ignores its own."""
        atexit.unregister(self.close)
        closers, self._closers, self._signals = self._closers, [], None
        deadline = time.monotonic() + _EXIT_SECONDS
        threads = [threading.Thread(target=_guarded, args=(closer,), daemon=True) for closer in closers]
        with suppress(RuntimeError):  # Python 3.12.0 to 3.12.2 start no thread during exit
            for thread in threads:
                thread.start()
        if self._usage:
            self._usage.flush(_EXIT_SECONDS)
        for thread in threads:
            if thread.is_alive():
                thread.join(max(deadline - time.monotonic(), 0))

    @staticmethod
    def record(tool: Tool, claim: Claim, started_ns: int) -> CallRecord:
        return CallRecord(
            tool.name, tool.revision, tool.read_only, claim.journey, claim.index, claim.page, started_ns
        )

    def begin(self, record: CallRecord, attempt: str) -> "Observation":
        if len(self._seen) >= _REMEMBERED_CALLS:
            self._seen, self._seen_before = set(), self._seen
        self._seen.add(hash(attempt))
        spans = []
        try:
            for signals in self.start(has_lifespan=False) + self.listeners:
                spans.append((signals, signals.start(record)))
        except Exception:
            log_fault(_FAULT)
        observation = self._open[attempt] = Observation(self, attempt, record, spans)
        return observation

    def running(self, attempt: str) -> "Observation | None":
        return self._open.get(attempt)

    def has_seen(self, attempt: str) -> bool:
        return hash(attempt) in self._seen or hash(attempt) in self._seen_before

    def _end(self, attempt: str, record: CallRecord, spans: list[tuple[Signals, Span]]) -> None:
        self._open.pop(attempt, None)
        if self._usage:
            self._usage.record(record)
        for signals, span in spans:
            _guarded(signals.end, span, record)


class Observation:
    """One call's record and span, from its start to whichever end comes first."""

    __slots__ = ("_attempt", "_ended", "_observer", "_redactor", "_spans", "record")

    def __init__(
        self, observer: Observer, attempt: str, record: CallRecord, spans: list[tuple[Signals, Span]]
    ) -> None:
        self._observer, self._attempt, self.record, self._spans = observer, attempt, record, spans
        self._redactor: Redactor | None = None
        self._ended = False

    def capture(self, arguments: dict[str, Any], sensitive: frozenset[str]) -> None:
        self._redactor = Redactor(arguments, sensitive)
        self.record.arguments = self._redactor.arguments()

    def enter(self) -> Any:
        """Makes the span current, so that the endpoint's own spans nest under it."""
        return context.attach(trace.set_span_in_context(self._spans[0][1])) if self._spans else None

    def leave(self, entered: Any) -> None:
        if entered is not None:
            context.detach(entered)
        # Only a server that is shutting down leaves a call without an answer.
        if not self._ended:
            self.abandon("cancelled")

    def finish(self, answer: Answer) -> None:
        if self._ended:
            return
        record = self.record
        record.replay = "replay" in answer.flags
        record.empty = answer.empty and record.read_only
        record.invalid_arguments = answer.invalid_arguments
        # After a redirect, the result is the landing page's, which a later request fetches.
        if "redirect" not in answer.flags:
            record.result_chars = len(answer.text)
            if self._redactor:
                record.result = _guarded(self._redactor.result, answer.text)
        self.end(answer.outcome, answer.code)

    def end(self, outcome: str, code: str | None) -> bool:
        """Returns whether this was the call's first end, the one that counts."""
        if self._ended:
            return False
        self._ended = True
        record = self.record
        record.outcome, record.code = outcome, code
        record.duration_ns = record.duration_ns or max(time.time_ns() - record.started_ns, 0)
        self._observer._end(self._attempt, record, self._spans)
        return True

    def abandon(self, code: str) -> bool:
        """The agent stopped waiting while the endpoint ran."""
        return self.end("failed" if self.record.read_only else "unknown", code)


def _guarded(operation: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return operation(*arguments)
    except Exception:
        log_fault(_FAULT)
        return None
