"""Decides which of a call's requests makes its one record: copies, hops and reports name the same call."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from webmcp_sdk._core.answer import Answer, Code
from webmcp_sdk._core.call.request import arguments_of, has_many_fields
from webmcp_sdk._core.call.services import Services
from webmcp_sdk._core.call_headers import CallHeaders
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.http import Request
from webmcp_sdk._core.observe.intent import intent_of
from webmcp_sdk._core.observe.observer import Observation, Observer
from webmcp_sdk._core.record import CallRecord
from webmcp_sdk._core.results.exchange import is_decided
from webmcp_sdk._core.steps import Flow, StoreDown, UseStore

_MARK_SECONDS = 60  # short, since marks take room from rate-limit counters


class Recording:
    def __init__(self, services: Services, claim: CallHeaders, request: Request, arrived_ns: int) -> None:
        self._observer, self._claim, self._request = services.observer, claim, request
        self._page_patterns, self._arrived_ns = services.page_patterns, arrived_ns
        outer = services.catalog.tools.get(claim.within or "")
        # The tool whose call this read is a part of. Any other claim is ignored, so that it hides no call.
        self._outer = outer if outer and claim.tool in outer.inner_reads else None
        self.earlier: dict[str, Any] | None = None  # the `handover` of a write's first request
        self._record: CallRecord | None = None
        self._observation: Observation | None = None

    def may_decide(self, tool: Tool) -> bool:
        """Whether this request can be the one that tells the call's outcome."""
        is_landing = self._claim.hop > 0 and self._request.method == "GET"
        return not is_decided(tool, is_landing=is_landing, has_succeeded=self._claim.has_succeeded)

    def start(self, tool: Tool, *, runs_write: bool) -> CallRecord:
        """A span that a later request might have to end, perhaps on another worker, is not started yet."""
        self._record = self._new_record(tool)
        is_new = runs_write or not self._observer.has_seen(self._claim.attempt)
        if is_new and not (self._outer or self._claim.hop or tool.shaping.decided_by_landing):
            self._observation = self._begin(tool, self._record)
        return self._record

    def enter(self) -> Any:
        return self._observation and self._observation.enter()

    def leave(self, entered: Any) -> None:
        if self._observation:
            self._observation.leave(entered)

    def handover(self, tool: Tool) -> dict[str, Any]:
        assert self._record is not None
        attributes = {key: value for key, value in self._record.attributes.items() if _is_plain(value)}
        arguments = self._arguments_to_capture(tool)
        return {"started_ns": self._arrived_ns, "attributes": attributes, "arguments": arguments}

    def end(self, tool: Tool, answer: Answer, *, may_be_recorded: bool) -> Flow[None]:
        if self._outer:
            return self._end_inner_read(self._outer, tool, answer)
        if self._observation and "open" in answer.flags:
            return self._observation.discard()
        if self._observation:
            return self._observation.finish(answer)
        if (
            "open" in answer.flags
            or not self.may_decide(tool)
            or self._observer.has_seen(self._claim.attempt)
        ):
            return None
        record = self._record or self._new_record(tool)
        arguments = None
        if self._claim.hop and tool.once:
            # Anyone can claim to be following a redirect. Only the ledger shows that the write was made.
            handover = self.earlier
            if handover is None:
                return None
            record.attributes |= handover["attributes"]
            arguments = handover.get("arguments")
            if not may_be_recorded:
                record.started_ns = handover["started_ns"]
        if not may_be_recorded or (yield from is_first_anywhere(self._observer, self._claim.attempt)):
            observation = self._begin(tool, record)
            if arguments is not None:
                observation.note_arguments(lambda: arguments, tool.sensitive)
            observation.finish(answer)
        return None

    def abandon(self, code: Code, *, is_in_ledger: bool) -> Flow[None]:
        # The script reports this call too, perhaps to another worker.
        if self._observation and self._observation.abandon(code) and not is_in_ledger:
            yield from _mark_everywhere(self._claim.attempt)

    def _end_inner_read(self, outer: Tool, read: Tool, answer: Answer) -> None:
        """A preview or a lookup has no record. If it fails, so has its call, which is then not sent."""
        if not answer.code or self._observer.has_seen(self._claim.attempt):
            return
        assert read.endpoint is not None
        record = self._new_record(outer)
        record.method, record.route = read.endpoint.method, read.endpoint.path
        self._begin(read, record).finish(replace(answer, outcome="not_dispatched", rule="inner_read"))

    def _new_record(self, tool: Tool) -> CallRecord:
        page = self._page_patterns.find(self._claim.page, self._request)
        record = self._observer.record(tool, self._claim, page, self._arrived_ns)
        if self._observer.settings.ask_intent:
            record.intent = intent_of(self._request)
        return record

    def _begin(self, tool: Tool, record: CallRecord) -> Observation:
        request = self._request
        observation = self._observer.begin(record, self._claim.attempt, request.header(b"traceparent"))
        if not (self._claim.hop or has_many_fields(request)):
            observation.note_arguments(lambda: arguments_of(tool, request), tool.sensitive)
        return observation

    def _arguments_to_capture(self, tool: Tool) -> dict[str, Any] | None:
        """None for a call with a secret: its landing page may echo it, and the ledger keeps none."""
        is_wanted = self._observer.records_error_text and tool.shaping.decided_by_landing
        if not is_wanted or self._claim.hop or has_many_fields(self._request):
            return None
        arguments = arguments_of(tool, self._request)
        with suppress(RecursionError):
            if not self._observer.redactor(arguments, tool.sensitive).secrets:
                return arguments
        return None


def is_first_anywhere(observer: Observer, attempt: str) -> Flow[bool]:
    """Whether no worker has recorded the call yet. If the store is down, twice is better than never."""
    return not observer.has_seen(attempt) and (yield from _mark_everywhere(attempt))


def _mark_everywhere(attempt: str) -> Flow[bool]:
    try:
        marks, _ = yield UseStore("count", (f"span {attempt}", _MARK_SECONDS))
    except StoreDown:
        return True
    return bool(marks == 1)


def _is_plain(value: object) -> bool:
    return isinstance(value, str | bool | int | float)
