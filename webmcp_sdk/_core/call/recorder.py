"""Records each call once, as a span, an event, a metric and a row of the usage store.

One call by the agent may reach the site as several requests: retries, the requests that follow its redirects,
its preview, and the script's own report. Each gets a `CallRecorder`, and only one of them makes the record.

A call that redirects is recorded at its first response, unless its landing page decides the outcome. In that
case it has captured content only if it is in the ledger and has no secret argument. With several workers, a
cancelled call may be recorded as it ended on the server.
"""

import hashlib
import os
import threading
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from opentelemetry import context, trace
from opentelemetry.trace import Span

from webmcp_sdk._core.answer import Answer, Code, WriteSummary
from webmcp_sdk._core.call.request import arguments_of, has_many_fields
from webmcp_sdk._core.call.services import Services
from webmcp_sdk._core.call.store import use_store
from webmcp_sdk._core.call_headers import CallHeaders
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_fault, log_own_fault
from webmcp_sdk._core.http import Request
from webmcp_sdk._core.observe.drift import log_drift
from webmcp_sdk._core.observe.intent import intent_of
from webmcp_sdk._core.observe.observer import PROVIDER_FAULT
from webmcp_sdk._core.observe.redaction import Redactor
from webmcp_sdk._core.observe.sentence import UNANSWERED, generalized, sentence_of
from webmcp_sdk._core.observe.signals import Signals
from webmcp_sdk._core.record import CallRecord
from webmcp_sdk._core.results.exchange import is_decided
from webmcp_sdk._core.steps import Flow, StoreDown

_REMEMBERED_CALLS = 10_000
_MARK_SECONDS = 60  # short, since marks take room from rate-limit counters


class CallRecorder:
    has_span = False  # this request has taken on the call's record
    _record: CallRecord | None = None
    _context_token: Any = None
    # Where the arguments come from, if they are known: this request, or the summary of an earlier one.
    _request_of: Tool | None = None
    _earlier_arguments: dict[str, Any] | None = None
    _sensitive: frozenset[str] = frozenset()
    _invented: tuple[str, ...] = ()  # names as the agent wrote them, recorded only where error text is

    def __init__(self, services: Services, headers: CallHeaders, request: Request) -> None:
        self._services, self._observer = services, services.observer
        self._headers, self._request = headers, request
        self._attempt = headers.attempt
        self._arrived_ns = time.time_ns()
        self._spans: list[tuple[Signals, Span]] = []
        self._ended = threading.Lock()  # taken by the first end, and never released

    # Which request records the call.

    @property
    def is_recorded(self) -> bool:
        """True if this worker has recorded the call, or is recording it."""
        return hash(self._attempt) in self._observer.recorded

    def may_decide(self, tool: Tool) -> bool:
        """Returns whether this request can be the one that tells the call's outcome."""
        is_landing = self._headers.hop > 0 and self._request.method == "GET"
        return not is_decided(tool, is_landing=is_landing, has_succeeded=self._headers.has_succeeded)

    def is_first_anywhere(self) -> Flow[bool]:
        """Returns whether no worker has recorded the call yet, and marks it as recorded."""
        return not self.is_recorded and (yield from self._mark_in_store())

    def _mark_in_store(self) -> Flow[bool]:
        try:
            marks, _ = yield from use_store(lambda store: store.count(f"span {self._attempt}", _MARK_SECONDS))
        except StoreDown:
            return True  # twice is better than never
        return marks == 1

    def _outer_tool(self) -> Tool | None:
        """Returns the tool whose call this read is a part of. A false header must not hide a write."""
        tools = self._services.catalog.tools
        outer = tools.get(self._headers.within or "")
        if outer is None or self._headers.tool in outer.inner_reads:
            return outer
        # A form's edit may repeat any read, to see what has changed.
        read = tools.get(self._headers.tool or "")
        is_edit = "formPage" in outer.definition and not outer.read_only
        return outer if is_edit and read and read.read_only else None

    # A request.

    def start(self, tool: Tool, *, runs_write: bool = False, defers_span: bool = False) -> CallRecord:
        """Makes the record, and starts its span.

        Args:
            runs_write: The ledger says that this request runs, whatever earlier ones have recorded.
            defers_span: A later request, perhaps on another worker, may decide the outcome.
        """
        record = self._record = self.new_record(tool)
        is_new = runs_write or not self.is_recorded
        if is_new and not (defers_span or self._outer_tool()):
            self._start_span_of_request(tool, record)
        return record

    def enter_span(self) -> None:
        """Makes the span current, so that the endpoint's own spans nest under it."""
        if self._spans:
            self._context_token = context.attach(trace.set_span_in_context(self._spans[0][1]))

    def leave_span(self) -> None:
        if self._context_token is not None:
            context.detach(self._context_token)
        # Only a server that is shutting down leaves a call without an answer.
        if self.has_span and not self._ended.locked():
            self.end_unanswered("cancelled")

    def finish(
        self, tool: Tool, answer: Answer, summary: WriteSummary | None = None, *, is_replay: bool = False
    ) -> Flow[None]:
        """Records the call, unless another request has done so or will.

        Args:
            summary: Of the write whose redirect this request follows.
            is_replay: The answer is from the ledger, so another worker may have recorded the call.
        """
        if outer := self._outer_tool():
            self._finish_inner_read(outer, tool, answer)
        elif "open" in answer.flags:
            self._discard()
        elif self.has_span:
            self.end(answer.outcome, answer.code, answer)
        elif self.may_decide(tool) and not self.is_recorded:
            record = self._record or self.new_record(tool)
            if self._headers.hop and tool.once:
                if summary is None:  # nothing shows that there was a write
                    return
                record.attributes |= summary["attributes"]
                self._earlier_arguments = summary.get("arguments")
                if not is_replay:
                    record.started_ns = summary["started_ns"]
            if not is_replay or (yield from self.is_first_anywhere()):
                self._start_span_of_request(tool, record)
                self.end(answer.outcome, answer.code, answer)

    def abandon(self, code: Code, *, is_in_ledger: bool) -> Flow[None]:
        """Records that the agent stopped waiting. The script reports that too, perhaps to another worker."""
        if self.has_span and self.end_unanswered(code) and not is_in_ledger:
            yield from self._mark_in_store()

    def summary(self, tool: Tool, *, reached: bool) -> WriteSummary:
        """Returns what the request that follows this one's redirect needs in order to record the call."""
        assert self._record is not None
        attributes = self._record.attributes.items()
        return {
            "started_ns": self._arrived_ns,
            "attributes": {key: value for key, value in attributes if isinstance(value, str | int | float)},
            "arguments": self._arguments_to_store(tool),
            "reached": reached,
        }

    def _arguments_to_store(self, tool: Tool) -> dict[str, Any] | None:
        """Returns None for a call with a secret: its landing page may echo it, and the ledger keeps none."""
        is_wanted = self._observer.records_error_text and tool.shaping.decided_by_landing
        if not is_wanted or self._headers.hop or has_many_fields(self._request):
            return None
        arguments = arguments_of(tool, self._request)
        with suppress(RecursionError):
            if not Redactor(arguments, tool.sensitive, self._observer.settings.sensitive).secrets:
                return arguments
        return None

    def _finish_inner_read(self, outer: Tool, read: Tool, answer: Answer) -> None:
        """Records the outer call if its preview or lookup failed, since it is then not sent."""
        if not answer.code or self.is_recorded or read.name not in outer.inner_reads:
            return
        assert read.endpoint is not None
        record = self.new_record(outer)
        record.method, record.route = read.endpoint.method, read.endpoint.path
        self._start_span_of_request(read, record)
        self.end("not_dispatched", answer.code, replace(answer, outcome="not_dispatched", rule="inner_read"))

    # The script's report.

    def record_report(
        self, record: CallRecord, outcome: str, code: str | None, invented: tuple[str, ...] = ()
    ) -> None:
        self._invented = invented
        self._start_span(record, b"")
        self.end(outcome, code)

    # The record and its span.

    def page_pattern(self) -> str:
        """Returns the route pattern of the page that the call came from. A record never holds the path."""
        request = self._request
        return self._services.page_patterns.find(
            self._headers.page, request.root, request.by_name.get(b"sec-fetch-site", b"")
        )

    def new_record(self, tool: Tool) -> CallRecord:
        headers, page = self._headers, self.page_pattern()
        record = CallRecord(
            tool.name, tool.revision, tool.read_only, headers.journey, headers.index, page, self._arrived_ns
        )
        record.goal, record.takes_text = tool.goal, tool.is_search
        record.description = tool.definition["description"]
        if tool.endpoint:
            record.method, record.route = tool.endpoint.method, tool.endpoint.path
        if self._observer.settings.ask_intent:
            record.intent = intent_of(self._request)
        return record

    def _start_span_of_request(self, tool: Tool, record: CallRecord) -> None:
        self._request_of = None if self._headers.hop else tool
        self._sensitive = tool.sensitive
        self._start_span(record, self._request.by_name.get(b"traceparent", b""))

    def _start_span(self, record: CallRecord, traceparent: bytes) -> None:
        observer, attempt = self._observer, self._attempt
        self._record, self.has_span = record, True
        record.public_id = hashlib.blake2b(attempt.encode(), digest_size=12, person=b"telemetry").hexdigest()
        observer.recorded[hash(attempt)] = None
        if len(observer.recorded) > _REMEMBERED_CALLS:
            observer.recorded.popitem(last=False)
        if observer.process != os.getpid():
            observer.start(has_lifespan=False)
        for signals in observer.signals + observer.listeners:
            try:
                self._spans.append((signals, signals.start(record, traceparent)))
            except Exception:
                log_fault(PROVIDER_FAULT)
        observer.running[attempt] = self.end_unanswered

    def _discard(self) -> None:
        """Drops the record and its span, because a later request will record the call."""
        if self.has_span and self._ended.acquire(blocking=False):
            self._observer.running.pop(self._attempt, None)
            self._observer.recorded.pop(hash(self._attempt), None)

    def end_unanswered(self, code: str) -> bool:
        assert self._record is not None
        return self.end("failed" if self._record.read_only else "unknown", code)

    def end(self, outcome: str, code: str | None, answer: Answer | None = None) -> bool:
        """Ends the span and sends the record. Returns False if the call had ended already."""
        if not self._ended.acquire(blocking=False):
            return False
        record, observer = self._record, self._observer
        assert record is not None
        observer.running.pop(self._attempt, None)
        record.outcome, record.code = outcome, code
        record.duration_ns = record.duration_ns or max(time.time_ns() - record.started_ns, 0)
        if answer:
            _note_answer(record, answer)
        elif code:
            record.message = UNANSWERED.get(code)
        record, captured = self._add_text(record, answer)
        if record.drift:
            log_drift(record)
        if observer.usage:
            observer.usage.record(captured)
        on_span = captured if observer.capture.on_spans else record
        on_event = captured if observer.capture.on_events else record
        for signals, span in self._spans:
            try:
                signals.end(span, on_span, on_event)
            except Exception:
                log_fault(PROVIDER_FAULT)
        if observer.is_draining:
            observer.drain()
        return True

    # Text that the site or the agent wrote.

    def _add_text(self, record: CallRecord, answer: Answer | None) -> tuple[CallRecord, CallRecord]:
        """Returns the record with its text redacted, and the same with whatever content capture adds."""
        captured = record
        intent, record.intent = record.intent, None  # until it has been redacted
        need, record.missing_capability = record.missing_capability, None
        try:
            if intent:
                record.intent = " ".join(self._redactor(self._arguments()).text(intent).split())
            if need:
                record.missing_capability = self._redactor(None).text(need)
            if record.code and self._observer.settings.error_text:
                record = captured = self._with_error_text(record, answer)
            if any(self._observer.capture):
                captured = self._with_content(record, answer)
        except RecursionError:
            pass  # too deep to search for secrets, so it is not kept
        except Exception:
            log_own_fault("WebMCP could not redact a call of %s, and left its content out.", record.tool)
        return record, captured

    def _with_error_text(self, record: CallRecord, answer: Answer | None) -> CallRecord:
        """Returns a copy of a failure's record, with what the site and the agent wrote."""
        arguments = self._arguments()
        redactor = self._redactor(arguments)
        record = replace(record, unknown_arguments=tuple(map(redactor.text, self._invented)))
        # Without the arguments, a secret that the sentence repeats could not be found.
        if answer and arguments is not None:
            record.message = sentence_of(answer, redactor)
            record.general_message = generalized(record.message, arguments)
        return record

    def _with_content(self, record: CallRecord, answer: Answer | None) -> CallRecord:
        """Returns a copy of the record, with the arguments, and the result or the failure's sentence."""
        record = self._with_error_text(record, answer) if record.code else replace(record)
        if (arguments := self._arguments()) is not None:
            redactor = self._redactor(arguments)
            record.arguments = redactor.arguments()
            if answer and not answer.code and record.result_chars is not None:
                record.result = redactor.result(answer.text)
        return record

    def _arguments(self) -> dict[str, Any] | None:
        if self._request_of and not has_many_fields(self._request):
            return arguments_of(self._request_of, self._request)
        return self._earlier_arguments

    def _redactor(self, arguments: dict[str, Any] | None) -> Redactor:
        settings = self._observer.settings
        masks_random = settings.page_values.has_unsent
        return Redactor(arguments or {}, self._sensitive, settings.sensitive, masks_random=masks_random)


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
