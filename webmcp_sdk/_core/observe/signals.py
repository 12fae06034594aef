"""Sends a call's record to OpenTelemetry, as a span, an event and a metric.

The `gen_ai.*` names are literals, because their constants are deprecated.

With no server span, the request's `traceparent` is the span's parent. One that says "not sampled" becomes a
link, so that a client cannot hide its calls.
"""

import importlib
import importlib.util
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from opentelemetry import metrics, trace
from opentelemetry.trace import Link, Span, StatusCode, Tracer
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from webmcp_sdk._core.answer import compact
from webmcp_sdk._core.observe.page_calls import SHARED_NAMES
from webmcp_sdk._core.record import SAMPLE_JOURNEY_PREFIX, CallRecord

# OpenTelemetry 1.46 renamed the module, and Logfire needs an earlier release.
logs = importlib.import_module(
    "opentelemetry.logs" if importlib.util.find_spec("opentelemetry.logs") else "opentelemetry._logs"
)

SCOPE_NAME = "webmcp_sdk"

_MOST_DEPTH = 16
_CONTENT = ("gen_ai.tool.call.arguments", "gen_ai.tool.call.result")
_DURATION_BUCKETS = [0.01 * 2**step for step in range(14)]


@dataclass(slots=True)
class Providers:
    tracer: Any = None
    meter: Any = None
    logger: Any = None
    # A private tracer provider has a quicker way.
    set_span_attributes: Callable[[Span, dict[str, Any]], None] = lambda span, new: span.set_attributes(new)


class Signals:
    """The instruments of one set of providers."""

    def __init__(self, providers: Providers) -> None:
        self._tracer: Tracer = providers.tracer.get_tracer(SCOPE_NAME)
        self._set_span_attributes = providers.set_span_attributes
        self._logger = (providers.logger or logs.NoOpLoggerProvider()).get_logger(SCOPE_NAME)
        meter = (providers.meter or metrics.NoOpMeterProvider()).get_meter(SCOPE_NAME)
        self._duration = meter.create_histogram(
            "gen_ai.execute_tool.duration",
            unit="s",
            description="How long a tool call took.",
            explicit_bucket_boundaries_advisory=_DURATION_BUCKETS,
        )
        self.stores_down = meter.create_up_down_counter(
            "webmcp.store.down", unit="{store}", description="1 while the ledger's store does not answer."
        )
        self._drifts = meter.create_counter(
            "webmcp.drift", unit="{call}", description="Calls whose tool no longer fitted the site."
        )
        self._refusals = meter.create_counter(
            "webmcp.registrations.refused", unit="{refusal}", description="Tools that a browser refused."
        )

    def start(self, call: CallRecord, traceparent: bytes = b"") -> Span:
        parent, links = None, []
        if traceparent and not trace.get_current_span().get_span_context().is_valid:
            parent = TraceContextTextMapPropagator().extract({"traceparent": traceparent.decode("latin-1")})
            remote = trace.get_current_span(parent).get_span_context()
            if not remote.trace_flags.sampled:  # a client must not be able to hide its calls
                parent, links = None, [Link(remote)] if remote.is_valid else []
        name = f"execute_tool {call.tool}"
        return self._tracer.start_span(
            name, parent, attributes=_identity(call.tool), links=links, start_time=call.started_ns
        )

    def end(self, span: Span, call: CallRecord, for_event: CallRecord) -> None:
        """Ends the span, and adds the event and the metric.

        The two records are of one call. They differ if content is captured on only one signal.
        """
        ended = call.started_ns + call.duration_ns
        attributes = _attributes(call)
        self._set_span_attributes(span, _input_and_output(call) | attributes)
        if call.code:
            span.set_status(StatusCode.ERROR, call.message or _status_text(call))
        span.end(ended)
        context = trace.set_span_in_context(span)
        # A name that comes from the browser may name a span, but never a metric's series.
        labels = _identity(SHARED_NAMES.get(call.source, call.tool)) | _outcome(call)
        self._duration.record(call.duration_ns / 1e9, labels, context)
        if call.drift:
            self._drifts.add(1, {"gen_ai.tool.name": call.tool, "webmcp.drift": call.drift}, context)
        body = f"{call.tool}: {call.code or call.outcome}"
        if for_event is not call:
            attributes = _attributes(for_event)
        attributes = _identity(call.tool) | attributes
        for key in _CONTENT:  # JSON text on a span, an object on an event
            if key in attributes:
                attributes[key] = _encodable(json.loads(attributes[key]), _MOST_DEPTH)
        self._logger.emit(
            event_name="webmcp.tool.call",
            context=context,
            timestamp=ended,
            severity_number=logs.SeverityNumber.WARN if call.code else logs.SeverityNumber.INFO,
            body=body,
            attributes=attributes,
        )

    def refused_registration(self, tool: str, reason: str, page: str) -> None:
        labels = {"gen_ai.tool.name": tool, "error.type": reason}
        self._refusals.add(1, labels)
        self._logger.emit(
            event_name="webmcp.tool.refused",
            timestamp=time.time_ns(),
            severity_number=logs.SeverityNumber.WARN,
            body=f"{tool}: the browser refused to register it",
            attributes=labels | {"webmcp.page": page} if page else labels,
        )


def _identity(tool: str) -> dict[str, Any]:
    """Returns the attributes that a span starts with, which are all that a sampler sees."""
    return {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool, "gen_ai.tool.type": "function"}


def _attributes(call: CallRecord) -> dict[str, Any]:
    """Returns what the span and the event gain at the call's end. A handler cannot replace the SDK's."""
    own = _outcome(call) | _details(call)
    if not call.attributes:
        return own
    identity = _identity(call.tool)
    return {key: value for key, value in call.attributes.items() if key not in identity} | own


def _status_text(call: CallRecord) -> str:
    """Stands in for the site's sentence, as in `conflict, HTTP 409, HTTPException`."""
    return ", ".join(filter(None, (call.code, f"HTTP {call.status}" if call.status else "", call.exception)))


def _outcome(call: CallRecord) -> dict[str, Any]:
    labels: dict[str, Any] = {"webmcp.outcome": call.outcome}
    if call.code:
        labels["error.type"] = call.code
    if call.replay:
        labels["webmcp.replay"] = True
    return labels


def _input_and_output(call: CallRecord) -> dict[str, str]:
    """Returns OpenInference's two attributes, which are all that Phoenix shows of each call in a journey.

    They only repeat other attributes, so they hold content only where that is captured.
    """
    asked = call.arguments or call.missing_capability
    shown = {"input.value": f"{call.tool} {asked}" if asked else call.tool}
    if call.intent:
        shown["input.value"] += f" (intent: {call.intent})"
    if call.result:  # Phoenix shows gen_ai.tool.call.result instead
        return shown
    notes = [f"{call.code} ({call.outcome})" if call.code else call.outcome]
    if call.invalid_arguments:
        notes.append(f"wrong: {', '.join(call.invalid_arguments)}")
    if call.unknown_arguments:
        notes.append(f"invented: {', '.join(call.unknown_arguments)}")
    if call.empty:
        notes.append("found nothing")
    if call.drift:
        notes.append(f"drift: {call.drift}")
    if call.replay:
        notes.append("replayed")
    return shown | {"output.value": "; ".join(notes)}


def _details(call: CallRecord) -> dict[str, Any]:
    details: dict[str, Any] = {"session.id": call.journey, "webmcp.call.index": call.index}
    if call.raised_at:
        details["code.file.path"], details["code.line.number"] = call.raised_at[0]
    for caller in call.raised_at[1:]:
        details["webmcp.called_from"] = f"{caller.file}:{caller.line}"
    error_codes = call.error_codes and tuple(
        f"{name}:{code}" for name, codes in call.error_codes.items() for code in codes
    )
    if call.result_chars is not None:
        details["webmcp.result.chars"] = call.result_chars
    for key, value in (
        ("gen_ai.tool.call.id", call.public_id),
        ("gen_ai.tool.description", call.description),
        ("webmcp.intent", call.intent),
        ("webmcp.page", call.page),
        ("webmcp.tool.revision", call.revision),
        ("webmcp.source", call.source != "server" and call.source),
        ("webmcp.sample", call.journey.startswith(SAMPLE_JOURNEY_PREFIX)),
        ("webmcp.result.empty", call.empty),
        ("webmcp.arguments.invalid", call.invalid_arguments),
        ("webmcp.arguments.error_codes", error_codes),
        ("webmcp.arguments.unknown", call.unknown_arguments),
        ("webmcp.missing_capability", call.missing_capability),
        ("webmcp.goal", call.goal and call.outcome != "unconfirmed"),
        ("webmcp.refused_by", call.refused_by),
        ("webmcp.rule", call.rule),
        ("webmcp.drift", call.drift),
        ("webmcp.drift.argument", call.drift_argument),
        ("webmcp.error.message", call.message),
        ("exception.type", call.exception),
        ("http.request.method", call.code and call.method),
        ("http.route", call.code and call.route),
        ("http.response.status_code", call.status),
        ("gen_ai.tool.call.arguments", call.arguments),
        ("gen_ai.tool.call.result", call.result),
    ):
        if value:
            details[key] = value
    return details


def _encodable(value: Any, depth: int) -> Any:
    """Turns what OTLP or its SDK would refuse into JSON text. One such value could cost a whole batch."""
    if isinstance(value, dict) and depth and all(value):
        return {key: _encodable(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list) and depth:
        items = [_encodable(item, depth - 1) for item in value]
        return items if len(set(map(type, items))) <= 1 else [compact(item) for item in value]
    refused = isinstance(value, dict | list) or (isinstance(value, int) and abs(value) >= 2**63)
    return compact(value) if refused else value
