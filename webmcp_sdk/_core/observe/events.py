"""Log events, whose API has moved and changed since OpenTelemetry 1.30."""

import importlib
import importlib.util
import inspect
import json
from typing import Any

from opentelemetry import trace
from opentelemetry.context import Context

logs = importlib.import_module(
    "opentelemetry.logs" if importlib.util.find_spec("opentelemetry.logs") else "opentelemetry._logs"
)
_TAKES_KEYWORDS = "event_name" in inspect.signature(logs.Logger.emit).parameters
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
                    attributes[key] = json.loads(attributes[key])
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
