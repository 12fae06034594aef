"""Private providers, built from the standard `OTEL_*` variables.

They export with `http/protobuf` or `grpc`, or with any installed exporter, such as `console` or `prometheus`.
`OTEL_EXPORTER_OTLP_TIMEOUT` is in seconds, as Python's exporters read it.
"""

import importlib

# Else the first export imports it in the background, and a child forked just then waits for it for ever.
import netrc  # noqa: F401
import os
import uuid
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from opentelemetry.metrics import MeterProvider as AnyMeterProvider
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import (
    ConsoleMetricExporter,
    MetricReader,
    PeriodicExportingMetricReader,
)
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter

from webmcp_sdk._core.faults import logger
from webmcp_sdk._drivers.telemetry.log_records import logger_provider, sdk_logs
from webmcp_sdk._drivers.telemetry.lost_spans import CountingProcessor
from webmcp_sdk._drivers.telemetry.unsupported_signals import PausingExporter, SpanStatus, WatchedSpanExporter

_log_export = importlib.import_module(sdk_logs.__name__ + ".export")

_EXPORTERS: dict[str, tuple[str, str, Any]] = {
    "TRACES": ("trace_exporter", "OTLPSpanExporter", ConsoleSpanExporter),
    "METRICS": ("metric_exporter", "OTLPMetricExporter", ConsoleMetricExporter),
    "LOGS": (
        "_log_exporter" if "._" in sdk_logs.__name__ else "log_exporter",
        "OTLPLogExporter",
        _log_export.ConsoleLogRecordExporter,
    ),
}
_TRANSPORTS = {"http/protobuf": "http", "grpc": "grpc"}
# Without a lifespan the process may end with no warning, so spans and events must not wait long.
_HURRIED_MILLISECONDS = 100


class PrivateProviders:
    """Makes one process's providers. Use it inside `usable_environment`."""

    def __init__(self, service_name: str | None, *, has_lifespan: bool) -> None:
        self._resource, self._has_lifespan = _resource(service_name), has_lifespan
        self._spans = SpanStatus()

    def make(self, signal: str, names: list[str], meters: AnyMeterProvider) -> Any:
        """A provider with the named exporters, or None if none of them can be used."""
        exporters = {name: found for name in names if (found := _exporter(signal, name)) is not None}
        if not exporters:
            return None
        if signal == "TRACES":
            if "otlp" in exporters:
                exporters["otlp"] = WatchedSpanExporter(exporters["otlp"], self._spans)
            return self._tracer_provider(exporters.values(), meters)
        wrapped = [
            exporter if isinstance(exporter, MetricReader) else PausingExporter(exporter, self._spans)
            for exporter in exporters.values()
        ]
        return self._meter_provider(wrapped) if signal == "METRICS" else self._logger_provider(wrapped)

    def _tracer_provider(self, exporters: Iterable[Any], meters: AnyMeterProvider) -> TracerProvider:
        provider = TracerProvider(resource=self._resource, shutdown_on_exit=False)
        delay = self._delay("OTEL_BSP_SCHEDULE_DELAY")
        for exporter in exporters:
            provider.add_span_processor(CountingProcessor(exporter, meters, delay))
        return provider

    def _meter_provider(self, exporters: Iterable[Any]) -> MeterProvider:
        readers = [  # Prometheus's is a reader already, since it is scraped
            exporter if isinstance(exporter, MetricReader) else PeriodicExportingMetricReader(exporter)
            for exporter in exporters
        ]
        return MeterProvider(readers, self._resource, shutdown_on_exit=False)

    def _logger_provider(self, exporters: Iterable[Any]) -> Any:
        provider = logger_provider(self._resource)
        delay = self._delay("OTEL_BLRP_SCHEDULE_DELAY")
        for exporter in exporters:
            provider.add_log_record_processor(
                _log_export.BatchLogRecordProcessor(exporter, schedule_delay_millis=delay)
            )
        return provider

    def _delay(self, variable: str) -> int | None:
        return None if self._has_lifespan or variable in os.environ else _HURRIED_MILLISECONDS


def _resource(service_name: str | None) -> Resource:
    # Each worker counts for itself, so each needs series of its own.
    ours = {"service.instance.id": _instance_id(os.getpid()), "service.name": service_name}
    given = OTELResourceDetector().detect().attributes
    return Resource.create({key: value for key, value in ours.items() if value and key not in given})


@cache
def _instance_id(process: int) -> str:
    return str(uuid.uuid4())


def _exporter(signal: str, name: str) -> Any:
    """None, after a warning, for one that cannot be used. The signal's other exporters still work."""
    try:
        if name == "otlp":
            return _otlp_exporter(signal)
        if name == "console":
            return _EXPORTERS[signal][2]()
        for installed in entry_points(group=f"opentelemetry_{signal.lower()}_exporter", name=name):
            return installed.load()()
        reason = "use otlp, console or none, or install that exporter's package"
    except Exception as error:
        reason = str(error)
    logger.warning("WebMCP does not export %s to %r: %s.", signal.lower(), name, reason)
    return None


def _otlp_exporter(signal: str) -> Any:
    module, class_name, _ = _EXPORTERS[signal]
    variables = (f"OTEL_EXPORTER_OTLP_{signal}_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL")
    transport = _TRANSPORTS[next(filter(None, map(os.environ.get, variables)), "http/protobuf")]
    try:
        package = importlib.import_module(f"opentelemetry.exporter.otlp.proto.{transport}.{module}")
    except ModuleNotFoundError as error:
        raise ValueError(f"Run: pip install opentelemetry-exporter-otlp-proto-{transport}") from error
    exporter = getattr(package, class_name)()
    if signal != "METRICS":
        from webmcp_sdk._drivers.telemetry.encoding import encode_quickly  # loads protobuf

        encode_quickly(exporter, signal)
    return exporter
