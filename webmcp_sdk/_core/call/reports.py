"""Records the script's reports of calls that the server did not answer."""

import time
from contextlib import suppress

from pydantic import ValidationError

from webmcp_sdk._core.call.recorder import CallRecorder
from webmcp_sdk._core.call.services import Services
from webmcp_sdk._core.call_headers import CallHeaders
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.http import Reply, Request, text_reply
from webmcp_sdk._core.observe.page_calls import ReportedNames
from webmcp_sdk._core.observe.report import (
    MAX_REPORT_BYTES,
    Report,
    fill_record,
    invented_in,
    is_possible,
    record_of_page_call,
)
from webmcp_sdk._core.record import CallRecord
from webmcp_sdk._core.steps import Flow, Later, StoreDown

_REPORTS_PER_SECOND = 200
_BURST = 1_000


class Reports:
    """The route that takes reports."""

    def __init__(self, services: Services) -> None:
        self._services, self._observer = services, services.observer
        self._names = ReportedNames(services.catalog.tools)
        self._allowance, self._refilled = float(_BURST), time.monotonic()

    def take(self, request: Request) -> Flow[Reply]:
        body = request.body
        if len(body) > MAX_REPORT_BYTES:
            return text_reply(413, f"A report is at most {MAX_REPORT_BYTES} bytes.")
        try:
            report = Report.model_validate_json(body)
        except ValidationError:
            return text_reply(400, "This is not a report of a call.")
        if not self._services.settings.is_enabled():
            return Reply(204, [])
        tool = None if report.source else self._services.catalog.tools.get(report.tool)
        if not is_possible(report, tool):
            return text_reply(400, "No tool of this site can have such a call.")
        if not self._within_rate():
            return text_reply(429, "Too many reports.")

        headers = CallHeaders(report.tool, "", report.call, report.journey, report.index, report.page)
        recorder = CallRecorder(self._services, headers, request)
        if report.refused:
            self._observer.note_refused_registration(report.tool, report.refused, recorder.page_pattern())
        elif self._is_known(report, headers, recorder):
            pass
        elif tool is None:
            record = record_of_page_call(report, recorder.page_pattern(), self._names)
            recorder.record_report(record, report.outcome, report.code)
        else:
            record = recorder.new_record(tool)
            fill_record(record, report, tool)
            if self._services.settings.ask_intent:
                record.intent = report.intent
            if report.sent:  # a worker that is running the call gets some time to say so
                yield Later(self._record_unless_known(report, headers, recorder, tool, record))
            else:
                self._record(report, recorder, tool, record)
        return Reply(204, [])

    def _is_known(self, report: Report, headers: CallHeaders, recorder: CallRecorder) -> bool:
        """Returns whether this worker has the call. If its span is still open, the report ends it."""
        if report.sent and report.code and (end_span := self._observer.running.get(headers.attempt)):
            end_span(report.code)
        return recorder.is_recorded

    def _record_unless_known(
        self, report: Report, headers: CallHeaders, recorder: CallRecorder, tool: Tool, record: CallRecord
    ) -> Flow[None]:
        if self._is_known(report, headers, recorder):
            return
        with suppress(StoreDown):
            if tool.once and (yield from self._services.ledger.is_recorded(headers)):
                return
        if (yield from recorder.is_first_anywhere()):
            self._record(report, recorder, tool, record)

    def _record(self, report: Report, recorder: CallRecorder, tool: Tool, record: CallRecord) -> None:
        if invented := invented_in(report, tool):
            record.unknown_arguments = self._services.invented_names.recordable(invented, tool)
        recorder.record_report(record, report.outcome, report.code, invented)

    def _within_rate(self) -> bool:
        now = time.monotonic()
        self._allowance = min(self._allowance + (now - self._refilled) * _REPORTS_PER_SECOND, _BURST)
        self._refilled = now
        if self._allowance < 1:
            return False
        self._allowance -= 1
        return True
