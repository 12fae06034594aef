"""Emits log events."""

import importlib
import importlib.util
import json
from typing import Any

from opentelemetry.context import Context

from webmcp_sdk._core.answer import compact

# OpenTelemetry 1.46 renamed the module, and Logfire needs an earlier release.
logs = importlib.import_module(
    "opentelemetry.logs" if importlib.util.find_spec("opentelemetry.logs") else "opentelemetry._logs"
)
_MOST_DEPTH = 16
_CONTENT = ("gen_ai.tool.call.arguments", "gen_ai.tool.call.result")


class Events:
    def __init__(self, logger: Any) -> None:
        self._logger = logger

    def emit(
        self, name: str, body: str, attributes: dict[str, Any], at: int, context: Context | None, warn: bool
    ) -> None:
        severity = logs.SeverityNumber.WARN if warn else logs.SeverityNumber.INFO
        for key in _CONTENT:  # JSON text on a span, an object on an event
            if key in attributes:
                attributes[key] = _encodable(json.loads(attributes[key]), _MOST_DEPTH)
        self._logger.emit(
            event_name=name,
            context=context,
            timestamp=at,
            severity_number=severity,
            body=body,
            attributes=attributes,
        )


def _encodable(value: Any, depth: int) -> Any:
    """What OTLP or its SDK would refuse becomes JSON text. One such value could cost a whole batch."""
    if isinstance(value, dict) and depth and all(value):
        return {key: _encodable(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list) and depth:
        items = [_encodable(item, depth - 1) for item in value]
        return items if len(set(map(type, items))) <= 1 else [compact(item) for item in value]
    refused = isinstance(value, dict | list) or (isinstance(value, int) and abs(value) >= 2**63)
    return compact(value) if refused else value
