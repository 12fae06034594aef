"""The answers to an owner's three questions, as data. `webmcp usage --json` prints exactly this."""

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
    p50_ms: float
    p95_ms: float
    mean_result_chars: int | None
    empty: int
    replays: int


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


@dataclass
class Retry(Finding):
    tool: str
    after: str
    succeeded: int


@dataclass
class MissingCapability(Finding):
    text: str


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

    @property
    def length_ms(self) -> float:
        return max(call.offset_ms + call.detail.duration_ms for call in self.calls)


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
