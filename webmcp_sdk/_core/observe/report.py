"""Parses the script's report of a call that the server did not answer. Nothing in it is trusted."""

import re
import time
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from webmcp_sdk._core.answer import Code, Drift, Outcome, Rule
from webmcp_sdk._core.call_headers import CALL_ID, JOURNEY_ID, PAGE_PATH
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.observe.drift import browser_can_see
from webmcp_sdk._core.observe.intent import MAX_INTENT_CHARS
from webmcp_sdk._core.observe.page_calls import EXCEPTION_NAME, PageSource, ReportedNames, fits
from webmcp_sdk._core.record import CallRecord

MAX_REPORT_BYTES = 4_096
_LONGEST_MILLISECONDS = 3_600_000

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
    intent: str | None = Field(None, max_length=MAX_INTENT_CHARS)
    invalid: _Names = ()
    missing: _Names = ()  # those of `invalid` that were left out
    unknown: _Names = ()
    drift: Drift | None = None
    argument: str | None = Field(None, max_length=64)  # with the drift "field": the one that has no control
    refused: str | None = Field(None, max_length=64)  # no call: the browser would not register the tool
    # The rest is only for the tools and forms that a page registers itself.
    source: PageSource | None = None
    read_only: bool = False
    rule: Rule | None = None
    exception: str | None = Field(None, pattern=EXCEPTION_NAME)


def record_of_page_call(report: Report, page: str, names: ReportedNames) -> CallRecord:
    """Returns the record of a call of a tool or a form that the page registered itself."""
    assert report.source is not None
    name, duration = names.tool(report.tool, report.source), _duration_ns(report)
    started = time.time_ns() - duration
    record = CallRecord(name, "", report.read_only, report.journey, report.index, page, started)
    record.source, record.duration_ns, record.rule = report.source, duration, report.rule
    record.exception = report.exception and names.exception(report.exception)
    return record


def fill_record(record: CallRecord, report: Report, tool: Tool) -> None:
    """Adds what the report says to the record of a declared tool's call, as far as that is possible."""
    record.source, record.duration_ns, record.result_chars = "browser", _duration_ns(report), report.chars
    record.started_ns -= record.duration_ns
    if report.outcome == "not_dispatched" and not report.sent:
        record.refused_by = "script"
    if report.drift and report.outcome == "not_dispatched" and browser_can_see(report.drift, tool):
        record.drift = report.drift
        if report.drift == "field" and report.argument in tool.arguments:
            record.drift_argument = report.argument
    record.invalid_arguments = tuple(name for name in dict.fromkeys(report.invalid) if name in tool.arguments)
    record.error_codes = {
        name: ("required" if name in report.missing else "invalid",) for name in record.invalid_arguments
    }


def _duration_ns(report: Report) -> int:
    return min(max(report.milliseconds, 0), _LONGEST_MILLISECONDS) * 1_000_000


def invented_in(report: Report, tool: Tool) -> tuple[str, ...]:
    """Returns the names that the agent invented, as it wrote them."""
    names = dict.fromkeys(report.unknown)
    return tuple(name for name in names if _ARGUMENT_NAME.fullmatch(name) and name not in tool.arguments)


def is_possible(report: Report, tool: Tool | None) -> bool:
    if report.source or tool is None:
        is_of_page = report.source is not None and report.refused is None and not report.sent
        return is_of_page and fits(report.outcome, report.code, report.rule)
    if report.outcome == "unconfirmed":  # a write's redirect led to a page that the SDK does not serve
        is_write = tool.endpoint is not None and not tool.read_only
        return is_write and report.sent and not (report.code or report.refused)
    succeeded = report.outcome == "ok"
    if succeeded == (report.code is not None):
        return False
    if report.refused is not None:
        return report.outcome == "not_dispatched"
    # Only the server may say that a write succeeded. A read may have been answered by a cache.
    return not succeeded or tool.endpoint is None or (tool.read_only and report.sent)
