"""Private providers, built from the standard `OTEL_*` variables."""

import importlib

# Else the first export imports it in the background, and a child forked just then waits for it for ever.
import netrc  # noqa: F401
import os
import time
import uuid
from functools import cache
from typing import Any

from opentelemetry.metrics import MeterProvider as AnyMeterProvider
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import ConsoleMetricExporter, PeriodicExportingMetricReader
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter

from webmcp_sdk._core.observe.events import logs
from webmcp_sdk._drivers.telemetry.lost_spans import CountingProcessor

_SDK_LOGS = "opentelemetry.sdk." + logs.__name__.rpartition(".")[2]
_logs, _log_export = importlib.import_module(_SDK_LOGS), importlib.import_module(_SDK_LOGS + ".export")
_ConsoleLogExporter = getattr(_log_export, "ConsoleLogRecordExporter", None) or _log_export.ConsoleLogExporter

_EXPORTERS: dict[str, tuple[str, str, Any]] = {
    "TRACES": ("trace_exporter", "OTLPSpanExporter", ConsoleSpanExporter),
    "METRICS": ("metric_exporter", "OTLPMetricExporter", ConsoleMetricExporter),
    "LOGS": (
        "_log_exporter" if "._" in _SDK_LOGS else "log_exporter",
        "OTLPLogExporter",
        _ConsoleLogExporter,
    ),
}
_TRANSPORTS = {"http/protobuf": "http", "grpc": "grpc"}
# Without a lifespan the process may end with no warning, so spans and events must not wait long.
_HURRIED_MILLISECONDS = 100
_FIRST_PAUSE_SECONDS = 60
_LONGEST_PAUSE_SECONDS = 3_600


def private_provider(
    signal: str, names: list[str], service_name: str | None, meters: AnyMeterProvider, has_lifespan: bool
) -> Any:
    exporters = [_exporter(signal, name) for name in names]
    # Each worker counts for itself, so each needs series of its own.
    ours = {"service.instance.id": _instance_id(os.getpid()), "service.name": service_name}
    given = OTELResourceDetector().detect().attributes
    resource = Resource.create({key: value for key, value in ours.items() if value and key not in given})

    def delay(variable: str) -> int | None:
        return None if has_lifespan or variable in os.environ else _HURRIED_MILLISECONDS

    if signal == "TRACES":
        tracers = TracerProvider(resource=resource, shutdown_on_exit=False)
        for exporter in exporters:
            tracers.add_span_processor(CountingProcessor(exporter, meters, delay("OTEL_BSP_SCHEDULE_DELAY")))
        return tracers
    pausing: list[Any] = [_Pausing(exporter) for exporter in exporters]
    if signal == "METRICS":
        readers = [PeriodicExportingMetricReader(exporter) for exporter in pausing]
        return MeterProvider(readers, resource, shutdown_on_exit=False)
    loggers = _logs.LoggerProvider(resource, shutdown_on_exit=False)
    for exporter in pausing:
        loggers.add_log_record_processor(
            _log_export.BatchLogRecordProcessor(
                exporter, schedule_delay_millis=delay("OTEL_BLRP_SCHEDULE_DELAY")
            )
        )
    return loggers


@cache
def _instance_id(process: int) -> str:
    return str(uuid.uuid4())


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
    transport = _TRANSPORTS[protocol]
    try:
        package = importlib.import_module(f"opentelemetry.exporter.otlp.proto.{transport}.{module}")
    except ModuleNotFoundError as error:
        raise ValueError(f"Run: pip install opentelemetry-exporter-otlp-proto-{transport}") from error
    return getattr(package, otlp)()


class _Pausing:
    """Wraps an exporter. Some backends take traces only: what was never accepted is tried ever less often."""

    def __init__(self, exporter: Any) -> None:
        self._exporter, self._process = exporter, os.getpid()
        self._accepted, self._failure = False, None
        self._pause, self._resume_at = _FIRST_PAUSE_SECONDS, 0.0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._exporter, name)

    def export(self, *arguments: Any, **options: Any) -> Any:
        # A forked child has providers of its own, and must not send its parent's counts again.
        if time.monotonic() < self._resume_at or os.getpid() != self._process:
            return self._failure
        result = self._exporter.export(*arguments, **options)
        self._accepted = self._accepted or result.name == "SUCCESS"
        if not self._accepted:
            self._failure, self._resume_at = result, time.monotonic() + self._pause
            self._pause = min(self._pause * 4, _LONGEST_PAUSE_SECONDS)
        return result
