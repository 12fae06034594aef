"""Log events, whose API has moved and changed since OpenTelemetry 1.30."""

import importlib
import importlib.util
import inspect
import json
from typing import Any

from opentelemetry import trace
from opentelemetry.context import Context

from webmcp_sdk._core.answer import compact

logs = importlib.import_module(
    "opentelemetry.logs" if importlib.util.find_spec("opentelemetry.logs") else "opentelemetry._logs"
)
_TAKES_KEYWORDS = "event_name" in inspect.signature(logs.Logger.emit).parameters
_MOST_DEPTH = 16
_CONTENT = ("gen_ai.tool.call.arguments", "gen_ai.tool.call.result")


class Events:
    def __init__(self, logger: Any) -> None:
        self._logger = logger

    def emit(
        self, name: str, body: str, attributes: dict[str, Any], at: int, context: Context | None, warn: bool
    ) -> None:
        severity = logs.SeverityNumber.WARN if warn else logs.SeverityNumber.INFO
        fields = {"timestamp": at, "severity_number": severity, "body": body, "attributes": attributes}
        if _TAKES_KEYWORDS:
            for key in _CONTENT:  # JSON text on a span, an object on an event
                if key in attributes:
                    attributes[key] = _encodable(json.loads(attributes[key]), _MOST_DEPTH)
            self._logger.emit(event_name=name, context=context, **fields)
        elif resource := getattr(self._logger, "resource", None):
            attributes["event.name"] = name
            record = importlib.import_module("opentelemetry.sdk._logs").LogRecord
            if "context" in inspect.signature(record.__init__).parameters:
                fields |= {"context": context, "event_name": name}
            else:
                span = trace.get_current_span(context).get_span_context()
                fields |= {
                    "trace_id": span.trace_id,
                    "span_id": span.span_id,
                    "trace_flags": span.trace_flags,
                }
            self._logger.emit(record(resource=resource, **fields))


def _encodable(value: Any, depth: int) -> Any:
    """What OTLP or its SDK would refuse becomes JSON text. One such value could cost a whole batch."""
    if isinstance(value, dict) and depth and all(value):
        return {key: _encodable(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list) and depth:
        items = [_encodable(item, depth - 1) for item in value]
        return items if len(set(map(type, items))) <= 1 else [compact(item) for item in value]
    refused = isinstance(value, dict | list) or (isinstance(value, int) and abs(value) >= 2**63)
    return compact(value) if refused else value
