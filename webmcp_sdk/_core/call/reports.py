"""Takes the script's reports of calls that the server did not answer."""

import time
from contextlib import suppress

from pydantic import ValidationError

from webmcp_sdk._core.call.recording import is_first_anywhere
from webmcp_sdk._core.call.services import Services
from webmcp_sdk._core.call.tickets import Ticket
from webmcp_sdk._core.call_headers import CallHeaders
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.http import Reply, Request, text_reply
from webmcp_sdk._core.observe.report import MAX_REPORT_BYTES, Report, ReportReader, invented_in, is_possible
from webmcp_sdk._core.record import CallRecord
from webmcp_sdk._core.steps import Flow, Later, StoreDown

_REPORTS_PER_SECOND = 200
_BURST = 1_000


class Reports:
    def __init__(self, services: Services) -> None:
        self._services, self._observer = services, services.observer
        self._reader = ReportReader(services.catalog.tools)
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

        claim = CallHeaders(report.tool, "", report.call, report.journey, report.index, report.page, None, 0)
        page = self._services.page_patterns.find(report.page, request)
        if report.refused:
            self._observer.note_refused_registration(report.tool, report.refused, page)
        elif not self._is_known(report, claim):
            record = self._reader.record(report, claim, page, tool)
            if tool and self._services.settings.ask_intent:
                record.intent = report.intent
            if tool and report.sent:  # a worker that is running the call gets some time to say so
                yield Later(self._record_unless_known(report, claim, tool, record))
            else:
                self._record(report, claim, tool, record)
        return Reply(204, [])

    def _is_known(self, report: Report, claim: CallHeaders) -> bool:
        if report.sent and report.code and (running := self._observer.running(claim.attempt)):
            running.abandon(report.code)
        return self._observer.has_seen(claim.attempt)

    def _record_unless_known(
        self, report: Report, claim: CallHeaders, tool: Tool, record: CallRecord
    ) -> Flow[None]:
        if self._is_known(report, claim):
            return
        with suppress(StoreDown):
            if tool.once and (yield from self._services.ledger.has_observed(Ticket(claim))):
                return
        if (yield from is_first_anywhere(self._observer, claim.attempt)):
            self._record(report, claim, tool, record)

    def _record(self, report: Report, claim: CallHeaders, tool: Tool | None, record: CallRecord) -> None:
        observation = self._observer.begin(record, claim.attempt)
        if tool and (invented := invented_in(report, tool)):
            record.unknown_arguments = self._services.invented_names.recordable(invented, tool)
            observation.note_invented(invented)
        observation.end(report.outcome, report.code)

    def _within_rate(self) -> bool:
        now = time.monotonic()
        self._allowance = min(self._allowance + (now - self._refilled) * _REPORTS_PER_SECOND, _BURST)
        self._refilled = now
        if self._allowance < 1:
            return False
        self._allowance -= 1
        return True
