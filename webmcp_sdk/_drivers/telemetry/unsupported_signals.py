"""Stops sending logs or metrics to a backend that takes only traces, and never mistakes an outage for one."""

import logging
import os
import threading
import time
from collections.abc import Sequence
from typing import Any

from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

_FIRST_PAUSE_SECONDS = 60
_LONGEST_PAUSE_SECONDS = 3_600
_UNSUPPORTED = {"405", "501", "UNIMPLEMENTED"}
# A gateway also says this of a collector that is away, so it counts only while spans are accepted.
_NOT_FOUND = "404"

_exporting = threading.local()  # `statuses`, while this thread is inside an export


class SpanStatus:
    """Whether the collector took the latest spans. None until some were sent."""

    accepted: bool | None = None
    failures = 0


class WatchedSpanExporter(SpanExporter):
    def __init__(self, exporter: SpanExporter, status: SpanStatus) -> None:
        self._exporter, self._status = exporter, status

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        result = SpanExportResult.FAILURE
        try:
            result = self._exporter.export(spans)
            return result
        finally:  # older exporters raise when the collector is down
            self._status.accepted = result is SpanExportResult.SUCCESS
            self._status.failures += not self._status.accepted

    def shutdown(self) -> None:
        self._exporter.shutdown()


class PausingExporter:
    """Wraps an exporter of logs or metrics. A signal that the backend does not know is tried ever less often.

    Any other failure, such as a 503 or a refused connection, pauses nothing.
    """

    def __init__(self, exporter: Any, spans: SpanStatus) -> None:
        self._exporter, self._spans, self._process = exporter, spans, os.getpid()
        self._was_accepted, self._failure = False, None
        self._pause, self._resume_at = _FIRST_PAUSE_SECONDS, 0.0
        self._span_failures = 0  # when the pause began
        for kind in type(exporter).__mro__:
            if kind.__module__.startswith("opentelemetry.exporter.otlp."):
                filters = logging.getLogger(kind.__module__).filters
                if _note_status not in filters:
                    filters.insert(0, _note_status)  # before the exporter's own, which drops repeats

    def __getattr__(self, name: str) -> Any:
        return getattr(self._exporter, name)

    def export(self, *arguments: Any, **options: Any) -> Any:
        # A forked child has providers of its own, and must not send its parent's counts again.
        if self._is_paused() or os.getpid() != self._process:
            return self._failure
        statuses = _exporting.statuses = set[str]()
        try:
            result = self._exporter.export(*arguments, **options)
        finally:
            _exporting.statuses = None
        self._was_accepted = self._was_accepted or result.name == "SUCCESS"
        if not self._was_accepted and self._is_unsupported(statuses):
            self._failure, self._resume_at = result, time.monotonic() + self._pause
            self._pause = min(self._pause * 4, _LONGEST_PAUSE_SECONDS)
            self._span_failures = self._spans.failures
        return result

    def _is_paused(self) -> bool:
        """If spans have failed too since, the refusal may have been part of an outage."""
        return time.monotonic() < self._resume_at and self._spans.failures == self._span_failures

    def _is_unsupported(self, statuses: set[str]) -> bool:
        if _NOT_FOUND in statuses:
            return self._spans.accepted is True
        return self._spans.accepted is not False and not _UNSUPPORTED.isdisjoint(statuses)


def _note_status(record: logging.LogRecord) -> bool:
    """An exporter returns only success or failure, and tells the HTTP or gRPC status only to its log."""
    statuses = getattr(_exporting, "statuses", None)
    if statuses is not None and isinstance(record.args, tuple):
        statuses.update(str(getattr(argument, "name", argument)) for argument in record.args)
    return True
