"""Takes the script's reports of calls that the server did not answer. Nothing in a report is trusted."""

import asyncio
import re
import time
from contextlib import suppress
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from webmcp_sdk._asgi import Receive, Scope, Send, is_cross_origin, read_body, respond, respond_text
from webmcp_sdk._call.answer import Code, Outcome
from webmcp_sdk._call.handler import Services
from webmcp_sdk._call.headers import CALL_ID, JOURNEY_ID, PAGE_PATH, Claim
from webmcp_sdk._declare.tool import Tool
from webmcp_sdk._observe.signals import FORM_LABEL
from webmcp_sdk._record import CallRecord
from webmcp_sdk._store.store import StoreDown

MAX_REPORT_BYTES = 4_096
MAX_FORM_NAMES = 32
_REPORTS_PER_SECOND = 200
_BURST = 1_000
_LONGEST_MILLISECONDS = 3_600_000
# The worker that is running the call gets this long to say so.
_GRACE_SECONDS = 0.75

_ARGUMENT_NAME = re.compile(r"[\w.\[\] -]+")
_Names = Annotated[tuple[Annotated[str, Field(max_length=64)], ...], Field(max_length=8)]


class Report(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", defer_build=True)

    tool: str = Field(pattern=r"^[A-Za-z0-9_.-]{1,128}$")
    call: str = Field(pattern=CALL_ID)
    journey: str = Field(pattern=JOURNEY_ID)
    index: int = Field(ge=0, lt=10**9)
    page: str = Field(pattern=PAGE_PATH)
    outcome: Outcome
    code: Code | None = None
    milliseconds: int = 0
    chars: int | None = Field(None, ge=0, le=10**8)
    sent: bool = False  # a request left the browser, so some worker may know of the call
    form: bool = False
    invalid: _Names = ()
    unknown: _Names = ()


class Reports:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._form_names: set[str] = set()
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
        if not _is_possible(report, tool):
            return await respond_text(send, 400, "No tool of this site can have such a call.")
        if not self._within_rate():
            return await respond_text(send, 429, "Too many reports.")

        claim = Claim(report.tool, "", report.call, report.journey, report.index, report.page, None, 0)
        record = self._record(report, claim, tool)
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
        if await observer.is_first_anywhere(claim.attempt):
            observer.begin(record, claim.attempt).end(report.outcome, report.code)

    def _record(self, report: Report, claim: Claim, tool: Tool | None) -> CallRecord:
        duration = min(max(report.milliseconds, 0), _LONGEST_MILLISECONDS) * 1_000_000
        started = time.time_ns() - duration
        if tool is None:
            if len(self._form_names) < MAX_FORM_NAMES:
                self._form_names.add(report.tool)
            name = report.tool if report.tool in self._form_names else FORM_LABEL
            return CallRecord(name, "", False, claim.journey, claim.index, claim.page, started, source="form")
        record = self._services.observer.record(tool, claim, started)
        record.source, record.duration_ns, record.result_chars = "browser", duration, report.chars
        record.invalid_arguments = tuple(
            name for name in dict.fromkeys(report.invalid) if name in tool.arguments
        )
        record.unknown_arguments = tuple(
            name
            for name in dict.fromkeys(report.unknown)
            if _ARGUMENT_NAME.fullmatch(name) and name not in tool.arguments
        )
        return record

    def _within_rate(self) -> bool:
        now = time.monotonic()
        self._allowance = min(self._allowance + (now - self._refilled) * _REPORTS_PER_SECOND, _BURST)
        self._refilled = now
        if self._allowance < 1:
            return False
        self._allowance -= 1
        return True


def _is_possible(report: Report, tool: Tool | None) -> bool:
    succeeded = report.outcome == "ok"
    if succeeded == (report.code is not None):
        return False
    if tool is None or report.form:
        return tool is None and report.form
    # Only the server may say that a write succeeded. A read may have been answered by a cache.
    return not succeeded or tool.endpoint is None or (tool.read_only and report.sent)
