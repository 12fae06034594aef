"""Private providers, built from the standard `OTEL_*` variables."""

import importlib
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from opentelemetry.metrics import MeterProvider as AnyMeterProvider
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor, ConsoleLogRecordExporter
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import ConsoleMetricExporter, PeriodicExportingMetricReader
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import (
    BatchSpanProcessor,
    ConsoleSpanExporter,
    SpanExporter,
    SpanExportResult,
)

from webmcp_sdk._core.faults import log_fault, logger
from webmcp_sdk._core.observe.signals import SCOPE_NAME
from webmcp_sdk._drivers.telemetry.providers import exporter_names

_EXPORTERS: dict[str, tuple[str, str, Callable[[], Any]]] = {
    "TRACES": ("trace_exporter", "OTLPSpanExporter", ConsoleSpanExporter),
    "METRICS": ("metric_exporter", "OTLPMetricExporter", ConsoleMetricExporter),
    "LOGS": ("log_exporter", "OTLPLogExporter", ConsoleLogRecordExporter),
}
_TRANSPORTS = {"http/protobuf": "http", "grpc": "grpc"}
_SPAN_QUEUE = 8_192
# Without a lifespan nothing can flush at SIGTERM, so spans must not wait long.
_UNFLUSHED_DELAY_MILLISECONDS = 100
# Shortly before the observer stops waiting for the last export.
_OVERDUE_SECONDS = 1.25
_FIRST_PAUSE_SECONDS = 60
_LONGEST_PAUSE_SECONDS = 3_600


def private_provider(
    signal: str, service_name: str | None, meters: AnyMeterProvider, *, has_lifespan: bool
) -> Any:
    exporters = [_exporter(signal, name) for name in exporter_names(signal) or ["otlp"]]
    named = service_name and not os.environ.get("OTEL_SERVICE_NAME")
    resource = _HashedOnce(Resource.create({"service.name": service_name} if service_name and named else {}))
    if signal == "TRACES":
        tracers = TracerProvider(resource=resource, shutdown_on_exit=False)
        for exporter in exporters:
            tracers.add_span_processor(_CountingProcessor(exporter, meters, has_lifespan))
        return tracers
    for exporter in exporters:
        exporter.export = _pausing(exporter.export)
    if signal == "METRICS":
        readers = [PeriodicExportingMetricReader(exporter) for exporter in exporters]
        return MeterProvider(readers, resource, shutdown_on_exit=False)
    loggers = LoggerProvider(resource, shutdown_on_exit=False)
    for exporter in exporters:
        loggers.add_log_record_processor(BatchLogRecordProcessor(exporter))
    return loggers


def _exporter(signal: str, name: str) -> Any:
    module, otlp, console = _EXPORTERS[signal]
    if name == "console":
        return console()
    if name != "otlp":
        raise ValueError(f"OTEL_{signal}_EXPORTER={name}: use otlp, console or none, or pass a provider.")
    variables = (f"OTEL_EXPORTER_OTLP_{signal}_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL")
    protocol = next(filter(None, map(os.environ.get, variables)), "http/protobuf").strip()
    if protocol not in _TRANSPORTS:
        raise ValueError(f"The OTLP protocol {protocol!r} is not supported: use http/protobuf or grpc.")
    package = f"opentelemetry.exporter.otlp.proto.{_TRANSPORTS[protocol]}.{module}"
    return getattr(importlib.import_module(package), otlp)()


def _pausing(export: Callable[..., Any]) -> Callable[..., Any]:
    """Some backends take traces only. A signal that was never accepted is tried ever less often."""
    accepted, failure = False, None
    pause, resume_at = _FIRST_PAUSE_SECONDS, 0.0

    def export_unless_paused(*arguments: Any, **options: Any) -> Any:
        nonlocal accepted, failure, pause, resume_at
        if time.monotonic() < resume_at:
            return failure
        result = export(*arguments, **options)
        accepted = accepted or result.name == "SUCCESS"
        if not accepted:
            failure, resume_at = result, time.monotonic() + pause
            pause = min(pause * 4, _LONGEST_PAUSE_SECONDS)
        return result

    return export_unless_paused


class _HashedOnce(Resource):
    """The exporters hash the resource for every span and event, and a plain one does so by writing JSON."""

    def __init__(self, resource: Resource) -> None:
        super().__init__(resource.attributes, resource.schema_url)
        self._known_hash = super().__hash__()

    def __hash__(self) -> int:
        return self._known_hash


class _CountingProcessor(BatchSpanProcessor):
    """Counts the spans that are lost to a full queue or a failed export, which OpenTelemetry only logs."""

    def __init__(self, exporter: SpanExporter, meters: AnyMeterProvider, has_lifespan: bool) -> None:
        self._capacity = int(os.environ.get("OTEL_BSP_MAX_QUEUE_SIZE") or _SPAN_QUEUE)
        self._waiting = self._last_batch = self._dropped = 0
        self._tally = threading.Lock()
        self._drops = meters.get_meter(SCOPE_NAME).create_counter(
            "webmcp.spans.dropped", unit="{span}", description="Spans that did not reach the collector."
        )
        hurried = not has_lifespan and "OTEL_BSP_SCHEDULE_DELAY" not in os.environ
        super().__init__(
            _Reporting(exporter, self._taken, self._drop),
            max_queue_size=self._capacity,
            schedule_delay_millis=_UNFLUSHED_DELAY_MILLISECONDS if hurried else None,
        )

    def on_end(self, span: ReadableSpan) -> None:
        if not span.context.trace_flags.sampled:
            return
        with self._tally:
            has_room = self._waiting < self._capacity
            self._waiting += has_room
        if has_room:
            super().on_end(span)
        else:
            self._drop(1)

    def shutdown(self) -> None:
        overdue = threading.Timer(_OVERDUE_SECONDS, self._log_unsent)
        overdue.daemon = True
        with suppress(RuntimeError):  # Python 3.12.0 to 3.12.2 start no thread during exit
            overdue.start()
        super().shutdown()  # type: ignore[no-untyped-call]
        overdue.cancel()
        if self._dropped:
            logger.warning("WebMCP dropped %d spans in all.", self._dropped)

    def _log_unsent(self) -> None:
        unsent = self._waiting + self._last_batch
        logger.warning("WebMCP is exiting with up to %d spans unsent and %d dropped.", unsent, self._dropped)

    def _taken(self, spans: int) -> None:
        with self._tally:
            self._last_batch = spans
            self._waiting -= spans

    def _drop(self, spans: int) -> None:
        with self._tally:
            self._dropped += spans
        self._drops.add(spans)
        log_fault(
            "WebMCP has dropped %d spans: the collector is slow or down.", self._dropped, traceback=False
        )


class _Reporting(SpanExporter):
    def __init__(
        self, exporter: SpanExporter, taken: Callable[[int], None], lost: Callable[[int], None]
    ) -> None:
        self._exporter, self._taken, self._lost = exporter, taken, lost

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        self._taken(len(spans))
        result = self._exporter.export(spans)
        if result is not SpanExportResult.SUCCESS:
            self._lost(len(spans))
        return result

    def shutdown(self) -> None:
        self._exporter.shutdown()
