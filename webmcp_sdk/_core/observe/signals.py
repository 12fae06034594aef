"""A call as OpenTelemetry's three signals. `gen_ai.*` names are literals: their constants are deprecated."""

from typing import Any

from opentelemetry import trace
from opentelemetry.logs import SeverityNumber
from opentelemetry.trace import Span, StatusCode, Tracer

from webmcp_sdk._core.record import SAMPLE_JOURNEY_PREFIX, CallRecord
from webmcp_sdk._drivers.telemetry.providers import Providers

SCOPE_NAME = "webmcp_sdk"
# Form names come from the browser, so they may name a span but never a metric's series.
FORM_LABEL = "declarative_form"

_DURATION_BUCKETS = [0.01 * 2**step for step in range(14)]


class Signals:
    def __init__(self, providers: Providers) -> None:
        self._tracer: Tracer = providers.tracer.get_tracer(SCOPE_NAME)
        self._logger = providers.logger.get_logger(SCOPE_NAME)
        self._duration = providers.meter.get_meter(SCOPE_NAME).create_histogram(
            "gen_ai.execute_tool.duration",
            unit="s",
            description="How long a tool call took.",
            explicit_bucket_boundaries_advisory=_DURATION_BUCKETS,
        )

    def start(self, call: CallRecord) -> Span:
        return self._tracer.start_span(f"execute_tool {call.tool}", start_time=call.started_ns)

    def end(self, span: Span, call: CallRecord) -> None:
        labels = _labels(call)
        attributes = {**call.attributes, **labels, **_details(call)}
        ended = call.started_ns + call.duration_ns
        span.set_attributes(_story(call) | attributes)
        if call.code:
            span.set_status(StatusCode.ERROR)
        span.end(ended)
        context = trace.set_span_in_context(span)
        self._duration.record(call.duration_ns / 1e9, labels, context)
        self._logger.emit(
            event_name="webmcp.tool.call",
            timestamp=ended,
            context=context,
            severity_number=SeverityNumber.WARN if call.code else SeverityNumber.INFO,
            body=f"{call.tool}: {call.code or call.outcome}",
            attributes=attributes,
        )


def _labels(call: CallRecord) -> dict[str, Any]:
    labels: dict[str, Any] = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": FORM_LABEL if call.source == "form" else call.tool,
        "gen_ai.tool.type": "function",
        "webmcp.outcome": call.outcome,
    }
    if call.code:
        labels["error.type"] = call.code
    if call.replay:
        labels["webmcp.replay"] = True
    return labels


def _story(call: CallRecord) -> dict[str, str]:
    """OpenInference's two attributes, which are all that Phoenix shows of each call in a journey.

    They only repeat other attributes, so they hold content only where that is captured.
    """
    asked = call.arguments or call.missing_capability
    story = {"input.value": f"{call.tool} {asked}" if asked else call.tool}
    if call.result:  # Phoenix shows gen_ai.tool.call.result instead
        return story
    notes = [f"{call.code} ({call.outcome})" if call.code else call.outcome]
    if call.invalid_arguments:
        notes.append(f"wrong: {', '.join(call.invalid_arguments)}")
    if call.unknown_arguments:
        notes.append(f"invented: {', '.join(call.unknown_arguments)}")
    if call.empty:
        notes.append("found nothing")
    if call.replay:
        notes.append("replayed")
    return story | {"output.value": "; ".join(notes)}


def _details(call: CallRecord) -> dict[str, Any]:
    details: dict[str, Any] = {
        "gen_ai.tool.name": call.tool,
        "session.id": call.journey,
        "webmcp.call.index": call.index,
        "webmcp.page": call.page,
    }
    if call.result_chars is not None:
        details["webmcp.result.chars"] = call.result_chars
    for key, value in (
        ("webmcp.tool.revision", call.revision),
        ("webmcp.source", call.source != "server" and call.source),
        ("webmcp.sample", call.journey.startswith(SAMPLE_JOURNEY_PREFIX)),
        ("webmcp.result.empty", call.empty),
        ("webmcp.arguments.invalid", call.invalid_arguments),
        ("webmcp.arguments.unknown", call.unknown_arguments),
        ("webmcp.missing_capability", call.missing_capability),
        ("gen_ai.tool.call.arguments", call.arguments),
        ("gen_ai.tool.call.result", call.result),
    ):
        if value:
            details[key] = value
    return details
