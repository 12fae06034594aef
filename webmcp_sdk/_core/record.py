"""What is known about one finished call. The span, the event and the usage store are all made from it."""

from dataclasses import dataclass, field

AttributeValue = str | bool | int | float

# A journey whose id starts with this is sample traffic, not a visitor's agent.
SAMPLE_JOURNEY_PREFIX = "sample-"


@dataclass(slots=True)
class CallRecord:
    tool: str
    revision: str
    read_only: bool
    journey: str
    index: int
    page: str
    started_ns: int
    duration_ns: int = 0
    outcome: str = "ok"  # or not_dispatched, failed, unknown
    code: str | None = None
    source: str = "server"  # or browser, for calls that only the script saw; or form, for declarative forms
    replay: bool = False  # answered from the ledger: not a second write
    result_chars: int | None = None
    empty: bool = False  # a read that found nothing
    invalid_arguments: tuple[str, ...] = ()  # real arguments that were missing or wrong
    unknown_arguments: tuple[str, ...] = ()  # names that the agent invented
    missing_capability: str | None = None  # what the agent told report_missing_capability
    arguments: str | None = None  # redacted JSON, with content capture on
    result: str | None = None  # the same
    attributes: dict[str, AttributeValue] = field(default_factory=dict)  # attached by the handler
