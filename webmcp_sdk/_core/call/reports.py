"""Takes the script's reports of calls that the server did not answer. Nothing in a report is trusted."""

import asyncio
import time
from contextlib import suppress

from pydantic import ValidationError

from webmcp_sdk._asgi import Receive, Scope, Send, is_cross_origin, read_body, respond, respond_text
from webmcp_sdk._core.call.handler import Services
from webmcp_sdk._core.call.headers import Claim
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.observe.report import MAX_REPORT_BYTES, Report, ReportReader, is_possible
from webmcp_sdk._core.record import CallRecord
from webmcp_sdk._drivers.store.store import StoreDown

_REPORTS_PER_SECOND = 200
_BURST = 1_000
# The worker that is running the call gets this long to say so.
_GRACE_SECONDS = 0.75


class Reports:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._reader = ReportReader()
        self._allowance, self._refilled = float(_BURST), time.monotonic()

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":
            return await respond_text(send, 405, "Use POST.")
        if is_cross_origin(scope):
            return await respond_text(send, 403, "Only this site's own pages may report calls.")
        body = await read_body(receive, MAX_REPORT_BYTES) or b""
        if len(body) > MAX_REPORT_BYTES:
            return await respond_text(send, 413, f"A report is at most {MAX_REPORT_BYTES} bytes.")
        try:
            report = Report.model_validate_json(body)
        except ValidationError:
            return await respond_text(send, 400, "This is not a report of a call.")
        if not self._services.settings.is_enabled():
            return await respond(send, 204, [])
        tool = self._services.catalog.tools.get(report.tool)
        if not is_possible(report, tool):
            return await respond_text(send, 400, "No tool of this site can have such a call.")
        if not self._within_rate():
            return await respond_text(send, 429, "Too many reports.")

        claim = Claim(report.tool, "", report.call, report.journey, report.index, report.page, None, 0)
        record = self._reader.record(report, claim, tool)
        if tool and report.sent:
            await respond(send, 204, [])
            return await self._record_unless_known(report, claim, tool, record)
        if not self._services.observer.has_seen(claim.attempt):
            self._services.observer.begin(record, claim.attempt).end(report.outcome, report.code)
        return await respond(send, 204, [])

    async def _record_unless_known(
        self, report: Report, claim: Claim, tool: Tool, record: CallRecord
    ) -> None:
        observer = self._services.observer
        if not observer.has_seen(claim.attempt):
            await asyncio.sleep(_GRACE_SECONDS)
        if (running := observer.running(claim.attempt)) and report.code:
            running.abandon(report.code)
        if observer.has_seen(claim.attempt):
            return
        with suppress(StoreDown):
            if tool.once and await self._services.ledger.has_observed(claim):
                return
        if await self._services.is_first_anywhere(claim.attempt):
            observer.begin(record, claim.attempt).end(report.outcome, report.code)

    def _within_rate(self) -> bool:
        now = time.monotonic()
        self._allowance = min(self._allowance + (now - self._refilled) * _REPORTS_PER_SECOND, _BURST)
        self._refilled = now
        if self._allowance < 1:
            return False
        self._allowance -= 1
        return True
