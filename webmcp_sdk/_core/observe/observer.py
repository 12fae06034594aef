"""Sees to it that each call is recorded once, and that recording never harms a request."""

import hashlib
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from opentelemetry import context, trace
from opentelemetry.trace import Span

from webmcp_sdk._core.answer import Answer
from webmcp_sdk._core.call_headers import CallHeaders
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_fault, log_own_fault
from webmcp_sdk._core.observe.drift import log_drift
from webmcp_sdk._core.observe.redaction import Redactor
from webmcp_sdk._core.observe.sentence import UNANSWERED, generalized, sentence_of
from webmcp_sdk._core.observe.signals import Signals
from webmcp_sdk._core.record import CallRecord
from webmcp_sdk._core.settings import Settings

_REMEMBERED_CALLS = 10_000
# The reason is a client's claim, and must not make endless series or log lines.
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
    """Where arguments and results are recorded. The usage store has them if either signal does."""

    on_spans: bool = False
    on_events: bool = False


class Usage(Protocol):
    def record(self, call: CallRecord) -> None: ...
    def flush(self, seconds: float) -> None: ...


class Observer:
    """Records calls. The drivers' subclass starts the providers, and flushes them in `close`."""

    def __init__(self, usage: Usage | None = None) -> None:
        self._usage = usage
        self._open: dict[str, Observation] = {}
        self._seen: OrderedDict[int, None] = OrderedDict()  # hashes, so as to keep no call id
        self._store_was_up: bool | None = None
        self._store_lock = threading.Lock()
        self.settings = Settings()
        self.capture = Capture()
        self.listeners: list[Signals] = []  # webmcp_sdk.testing reads spans here

    def start(self, *, has_lifespan: bool) -> list[Signals]:
        return []

    def close(self) -> None:
        pass

    @property
    def records_error_text(self) -> bool:
        return self.settings.error_text or any(self.capture)

    def redactor(self, arguments: dict[str, Any], sensitive: frozenset[str]) -> Redactor:
        return Redactor(arguments, sensitive, self.settings.sensitive)

    @staticmethod
    def record(tool: Tool, claim: CallHeaders, page: str, started_ns: int) -> CallRecord:
        """A new record. `page` is the page's route pattern: a record never holds the path."""
        record = CallRecord(
            tool.name, tool.revision, tool.read_only, claim.journey, claim.index, page, started_ns
        )
        record.goal, record.takes_text = tool.goal, tool.is_search
        record.description = tool.definition["description"]
        if tool.endpoint:
            record.method, record.route = tool.endpoint.method, tool.endpoint.path
        return record

    def begin(self, record: CallRecord, attempt: str, traceparent: bytes = b"") -> "Observation":
        record.public_id = hashlib.blake2b(attempt.encode(), digest_size=12, person=b"telemetry").hexdigest()
        self._seen[hash(attempt)] = None
        if len(self._seen) > _REMEMBERED_CALLS:
            self._seen.popitem(last=False)
        spans = [
            (signals, span)
            for signals in self._all_signals()
            if (span := guarded(signals.start, record, traceparent)) is not None
        ]
        observation = self._open[attempt] = Observation(self, attempt, record, spans)
        return observation

    def running(self, attempt: str) -> "Observation | None":
        return self._open.get(attempt)

    def has_seen(self, attempt: str) -> bool:
        return hash(attempt) in self._seen

    def note_refused_registration(self, tool_name: str, reason: str, page: str) -> None:
        reason = reason if reason in _REFUSALS else "Error"
        message = "A browser refused to register the tool %s (%s). Its console, or `webmcp check`, says why."
        log_fault(message, tool_name, reason, traceback=False)
        for signals in self._all_signals():
            guarded(signals.refused_registration, tool_name, reason, page)

    def note_store(self, up: bool) -> None:
        if up == self._store_was_up:
            return
        with self._store_lock:
            change, self._store_was_up = (not up) - (self._store_was_up is False), up
        for signals in self._all_signals():
            guarded(signals.stores_down.add, change)

    def _all_signals(self) -> list[Signals]:
        return self.start(has_lifespan=False) + self.listeners

    def _forget(self, attempt: str) -> None:
        self._open.pop(attempt, None)
        self._seen.pop(hash(attempt), None)

    def _end(
        self, attempt: str, record: CallRecord, captured: CallRecord, spans: list[tuple[Signals, Span]]
    ) -> None:
        """`captured` is the record with whatever content capture adds."""
        self._open.pop(attempt, None)
        if record.drift:
            log_drift(record)
        if self._usage:
            self._usage.record(captured)
        on_span, on_event = (captured if has_content else record for has_content in self.capture)
        for signals, span in spans:
            guarded(signals.end, span, on_span, on_event)


class Observation:
    """One call's record and span, from its start to whichever end comes first."""

    def __init__(
        self, observer: Observer, attempt: str, record: CallRecord, spans: list[tuple[Signals, Span]]
    ) -> None:
        self._observer, self._attempt, self.record, self._spans = observer, attempt, record, spans
        self._read_arguments: Callable[[], dict[str, Any]] = dict
        self._sensitive: frozenset[str] | None = None
        self._invented: tuple[str, ...] = ()
        self._ended = threading.Lock()  # taken by the first end, and never released

    def note_arguments(self, read: Callable[[], dict[str, Any]], sensitive: frozenset[str]) -> None:
        """They are read only for a failure's sentence, or if content is captured."""
        self._read_arguments, self._sensitive = read, sensitive

    def note_invented(self, names: tuple[str, ...]) -> None:
        """Invented names as the agent wrote them. They are recorded only where error text is."""
        self._invented = names

    def enter(self) -> Any:
        """Makes the span current, so that the endpoint's own spans nest under it."""
        return context.attach(trace.set_span_in_context(self._spans[0][1])) if self._spans else None

    def leave(self, entered: Any) -> None:
        if entered is not None:
            context.detach(entered)
        # Only a server that is shutting down leaves a call without an answer.
        self.abandon("cancelled")

    def finish(self, answer: Answer) -> None:
        self.end(answer.outcome, answer.code, answer)

    def discard(self) -> None:
        """Drops the record and its span, because a later request will record the call."""
        if self._ended.acquire(blocking=False):
            self._observer._forget(self._attempt)

    def abandon(self, code: str) -> bool:
        """The agent stopped waiting while the endpoint ran."""
        return self.end("failed" if self.record.read_only else "unknown", code)

    def end(self, outcome: str, code: str | None, answer: Answer | None = None) -> bool:
        """Returns whether this was the call's first end, the one that counts."""
        if not self._ended.acquire(blocking=False):
            return False
        record = self.record
        record.outcome, record.code = outcome, code
        record.duration_ns = record.duration_ns or max(time.time_ns() - record.started_ns, 0)
        if answer:
            _note_answer(record, answer)
        elif code:
            record.message = UNANSWERED.get(code)
        captured = record
        intent, record.intent = record.intent, None  # until it has been redacted
        try:
            if intent:
                redactor = self._observer.redactor(self._read_arguments(), self._sensitive or frozenset())
                record.intent = " ".join(redactor.text(intent).split())
            if need := record.missing_capability:
                record.missing_capability = None  # in case the next line fails
                record.missing_capability = self._observer.redactor({}, frozenset()).text(need)
            if code and self._observer.settings.error_text:
                record = captured = self._with_error_text(record, answer)
            if any(self._observer.capture):
                captured = self._with_content(record, answer)
        except RecursionError:
            pass  # too deep to search for secrets, so it is not kept
        except Exception:
            log_own_fault("WebMCP could not redact a call of %s, and left its content out.", record.tool)
        self._observer._end(self._attempt, record, captured, self._spans)
        return True

    def _with_error_text(self, record: CallRecord, answer: Answer | None) -> CallRecord:
        """A copy of a failure's record, with what the site and the agent wrote."""
        arguments = self._read_arguments()
        redactor = self._observer.redactor(arguments, self._sensitive or frozenset())
        record = replace(record, unknown_arguments=tuple(map(redactor.text, self._invented)))
        # Without the arguments, a secret that the sentence repeats could not be found.
        if answer and self._sensitive is not None:
            record.message = sentence_of(answer, redactor)
            record.general_message = generalized(record.message, arguments)
        return record

    def _with_content(self, record: CallRecord, answer: Answer | None) -> CallRecord:
        """A copy of the record, with the arguments, and the result or the failure's sentence."""
        record = self._with_error_text(record, answer) if record.code else replace(record)
        if self._sensitive is not None:
            redactor = self._observer.redactor(self._read_arguments(), self._sensitive)
            record.arguments = redactor.arguments()
            if answer and not answer.code and record.result_chars is not None:
                record.result = redactor.result(answer.text)
        return record


def _note_answer(record: CallRecord, answer: Answer) -> None:
    record.replay = "replay" in answer.flags
    record.empty = answer.empty and record.read_only
    record.drift = None if record.replay else answer.drift
    record.invalid_arguments = answer.invalid_arguments
    record.exception, record.raised_at = answer.exception, answer.raised_at
    # After a redirect, the result is the landing page's, which a later request fetches.
    if "redirect" not in answer.flags:
        record.result_chars = len(answer.text)
    if answer.outcome != "ok":
        record.status, record.rule = answer.endpoint_status or answer.status, answer.rule
    if answer.code:
        record.refused_by = answer.refused_by
        # Many sites name the field at fault, but give no code.
        record.error_codes = dict.fromkeys(answer.invalid_arguments, ("invalid",)) | answer.error_codes


def guarded(operation: Callable[..., Any], *arguments: Any) -> Any:
    """Providers and their processors may be the host's own code."""
    try:
        return operation(*arguments)
    except Exception:
        log_fault(PROVIDER_FAULT)
        return None
