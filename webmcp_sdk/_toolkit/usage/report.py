"""The answers to an owner's questions, as data. `webmcp usage --json` prints exactly this.

Calls are counted without replays, and a journey counts at the time of its last call. Unconfirmed and
duplicate calls are neither successes nor failures. An empty read that only checks a successful write is not
giving up. Durations are within 5%, and leave out the calls that a person declined. A sequence is two or three
tools in a row, with repeats collapsed. Rankings hold their top 25.
"""

from dataclasses import dataclass

from webmcp_sdk._drivers.usage.calls import Detail

REPORT_VERSION = 1


@dataclass
class Totals:
    calls: int
    failures: int
    journeys: int
    gave_up: int
    replays: int
    sample_calls: int
    dropped: int
    unconfirmed: int
    duplicates: int
    sample_calls_left_out: int


@dataclass
class Period:
    start: str
    calls: int
    failures: int


@dataclass
class Tool:
    service: str
    tool: str


@dataclass
class ToolUse(Tool):
    calls: int
    failures: int
    failure_rate: float
    p50_ms: float | None  # None if people declined every call
    p95_ms: float | None
    mean_result_chars: int | None
    empty: int
    replays: int
    unconfirmed: int
    duplicates: int


@dataclass
class Finding:
    """Something that happened `count` times. `journey` is the latest one in which it did."""

    service: str
    count: int
    journey: str


@dataclass
class ToolSequence(Finding):
    tools: list[str]


@dataclass
class Failure(Finding):
    tool: str
    code: str
    argument: str | None
    outcome_unknown: int


@dataclass
class Reason(Finding):
    tool: str
    code: str
    status: int | None
    refused_by: str | None
    exception: str | None
    message: str | None
    fields: str | None
    rule: str | None
    raised_at: str | None
    drift: str | None
    drift_argument: str | None


@dataclass
class Unconfirmed(Finding):
    tool: str
    rule: str | None
    advice: str


@dataclass
class MostFailing(Tool):
    failures: int
    code: str | None  # its commonest, unless several are as common
    tied_with: list[Tool]  # the other tools with as many failures


@dataclass
class Fix(Finding):
    """`count` is of journeys."""

    tool: str
    rule: str
    subject: str
    stopped: int
    evidence: str
    advice: str


@dataclass
class Broken(Finding):
    """A tool that has stopped working. `count` is of the calls that show it."""

    tool: str
    since: str
    drift: str | None  # None if it shows only in the share of empty or unconfirmed results
    evidence: str
    advice: str


@dataclass
class GiveUp(Finding):
    tool: str
    after: str


@dataclass
class InventedArgument(Finding):
    tool: str
    name: str


@dataclass
class EmptyRead(Finding):
    tool: str
    arguments: list[str]
    not_found: int


@dataclass
class Retry(Finding):
    tool: str
    after: str
    succeeded: int


@dataclass
class MissingCapability(Finding):
    text: str


@dataclass
class GoalTool(Tool):
    journeys: int


@dataclass
class Goals:
    service: str
    journeys: int
    reached: int
    median_calls: int | None
    tools: list[GoalTool]
    stops: list[GiveUp]  # where the other journeys ended


@dataclass
class Revision:
    revision: str
    period: str  # the revision, with a number if it had been in use before
    last_call: str
    calls: int
    successes: int
    failures: int
    retries: int
    results: int  # the successes whose size is known
    mean_result_chars: int | None


@dataclass
class Change(Tool):
    """Each verdict is "higher", "lower", "no clear change" or "too few calls"."""

    before: Revision
    after: Revision
    success: str
    retries: str
    result_size: str


@dataclass
class Call:
    tool: str
    verdict: str
    replay: bool
    offset_ms: float
    detail: Detail


@dataclass
class Journey:
    service: str
    id: str
    sample: bool
    gave_up: bool
    start: str
    earlier_calls: int
    calls: list[Call]
    goal: str | None

    @property
    def intents(self) -> list[str]:
        """What the agent gave as its reasons for `calls`, each once."""
        return list(dict.fromkeys(call.detail.intent for call in self.calls if call.detail.intent))

    @property
    def shown_from_ms(self) -> float:
        """When the first of `calls` began. That is after `start` if there were earlier calls."""
        return min(call.offset_ms for call in self.calls)

    @property
    def length_ms(self) -> float:
        return max(call.offset_ms + call.detail.duration_ms for call in self.calls) - self.shown_from_ms


@dataclass
class FoundCall:
    service: str
    journey: str
    at: str
    revision: str
    call: Call


@dataclass
class Listing:
    """One page of the calls or journeys that match a search."""

    version: int
    range: str
    traffic: str
    services: list[str]
    tools: list[str]
    total: int
    calls: list[FoundCall]
    journeys: list[Journey]
    next: str | None  # `before`, for the next page


@dataclass
class Report:
    version: int
    range: str
    since: str
    service: str | None
    traffic: str
    services: list[str]
    totals: Totals
    over_time: list[Period]
    tools: list[ToolUse]
    unused_tools: list[Tool]
    sequences: list[ToolSequence]
    failures: list[Failure]
    give_ups: list[GiveUp]
    missing_capabilities: list[MissingCapability]
    invented_arguments: list[InventedArgument]
    empty_reads: list[EmptyRead]
    retries: list[Retry]
    journeys: list[Journey]
    most_failing: MostFailing | None
    reasons: list[Reason]
    broken: list[Broken]
    fixes: list[Fix]
    goals: list[Goals]
    changes: list[Change]
    unconfirmed: list[Unconfirmed]
