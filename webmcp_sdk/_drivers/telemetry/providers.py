"""Chooses a provider for each signal: the owner's, else the host's global one, else a private one.

No global provider is ever set, since that would switch on the framework's own telemetry for every request.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from opentelemetry import logs, metrics, trace

from webmcp_sdk._core.faults import log_fault


@dataclass(slots=True)
class Providers:
    tracer: Any = None
    meter: Any = None
    logger: Any = None
    # What must run before the process ends. Each may block, so the caller keeps the deadline.
    closers: list[Callable[[], object]] = field(default_factory=list)


def resolve(given: Providers, service_name: str | None, *, has_lifespan: bool) -> Providers:
    chosen = Providers()
    for attribute, signal, current in (
        ("meter", "METRICS", metrics.get_meter_provider),
        ("tracer", "TRACES", trace.get_tracer_provider),
        ("logger", "LOGS", logs.get_logger_provider),
    ):
        provider = getattr(given, attribute) or current()
        if hasattr(provider, "force_flush"):
            # SIGTERM under uvicorn skips the atexit hook on which the host's provider relies.
            chosen.closers.append(provider.force_flush)
        elif _is_placeholder(provider) and _is_requested(signal):
            try:
                from webmcp_sdk._drivers.telemetry import export  # loads the SDK and an exporter

                provider = export.private_provider(
                    signal, service_name, chosen.meter, has_lifespan=has_lifespan
                )
                chosen.closers.append(provider.shutdown)
            except Exception:
                log_fault(f"WebMCP cannot export {signal.lower()}. Check the OTEL_* variables.")
        # A placeholder starts to work if the host sets a global provider later.
        setattr(chosen, attribute, provider)
    return chosen


def exporter_names(signal: str) -> list[str]:
    return [
        name
        for name in os.environ.get(f"OTEL_{signal}_EXPORTER", "").lower().replace(" ", "").split(",")
        if name
    ]


def _is_placeholder(provider: object) -> bool:
    kind = type(provider)
    return kind.__module__.startswith("opentelemetry.") and kind.__name__.lstrip("_").startswith("Proxy")


def _is_requested(signal: str) -> bool:
    names = exporter_names(signal)
    if os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true" or "none" in names:
        return False
    endpoints = ("OTEL_EXPORTER_OTLP_ENDPOINT", f"OTEL_EXPORTER_OTLP_{signal}_ENDPOINT")
    return bool(names) or any(os.environ.get(name) for name in endpoints)
