"""Defines the record of a finished call, from which its span, event and usage row are made."""

from dataclasses import dataclass, field
from typing import NamedTuple

AttributeValue = str | bool | int | float

# A journey whose id starts with this is sample traffic, not a visitor's agent.
SAMPLE_JOURNEY_PREFIX = "sample-"
# That of a command which tries a site's tools, such as `webmcp check`, starts with this.
CHECK_JOURNEY_PREFIX = SAMPLE_JOURNEY_PREFIX + "check"


class CodeLine(NamedTuple):
    file: str
    line: int


@dataclass(slots=True)
class CallRecord:
    tool: str
    revision: str
    read_only: bool
    journey: str
    index: int
    page: str  # the route pattern of the page that the call came from, or ""
    started_ns: int
    method: str | None = None  # None for a client tool or a form
    route: str | None = None
    takes_text: bool = False  # a read with free text among its arguments: a search
    goal: bool = False  # a success completes the visitor's job
    duration_ns: int = 0
    outcome: str = "ok"  # or unconfirmed, not_dispatched, failed, unknown
    code: str | None = None
    status: int | None = None  # of a failure: the endpoint's HTTP status, or else the SDK's
    refused_by: str | None = None
    rule: str | None = None  # what decided an outcome other than ok
    drift: str | None = None  # how the site no longer fits the tool
    drift_argument: str | None = None  # the declared argument that has lost its field
    message: str | None = None  # the failure's sentence. By default it is never the site's
    general_message: str | None = None  # the site's sentence without the call's values, for grouping
    exception: str | None = None  # the class of what the app raised
    raised_at: tuple[CodeLine, ...] = ()  # the owner's line that raised it, and then that line's caller
    error_codes: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by argument, or "" for the form
    source: str = "server"  # or browser, if only the script saw it; or page or form, for the site's own tools
    replay: bool = False  # answered from the ledger: not a second write
    result_chars: int | None = None
    empty: bool = False  # a read that found nothing
    invalid_arguments: tuple[str, ...] = ()  # real arguments that were missing or wrong
    unknown_arguments: tuple[str, ...] = ()  # names that the agent invented, as far as they may be kept
    missing_capability: str | None = None  # what the agent told report_missing_capability
    arguments: str | None = None  # redacted JSON, with content capture on
    result: str | None = None  # the same, of a success
    public_id: str = ""  # names the call in telemetry. The call's own id is a secret
    description: str = ""  # of a declared tool
    intent: str | None = None  # why the agent says that it made the call, with `ask_intent`
    attributes: dict[str, AttributeValue] = field(default_factory=dict)  # attached by the handler
