"""Chooses a provider for each signal: the owner's, else the host's global one, else a private one.

No global provider is ever set, since that would switch on the framework's own telemetry for every request.
"""

import os
from typing import Any

from opentelemetry import metrics, trace

from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.observe.events import logs
from webmcp_sdk._core.observe.signals import Providers as Providers


def resolve(given: Providers, service_name: str | None, *, has_lifespan: bool) -> tuple[Providers, list[Any]]:
    """The providers to use, and those of them that are private, which the caller must shut down."""
    chosen, private = Providers(), []
    for attribute, signal, current in (
        ("meter", "METRICS", metrics.get_meter_provider),
        ("tracer", "TRACES", trace.get_tracer_provider),
        ("logger", "LOGS", logs.get_logger_provider),
    ):
        provider = getattr(given, attribute) or current()
        if _is_placeholder(provider) and _is_requested(signal):
            try:
                from webmcp_sdk._drivers.telemetry import export  # loads the SDK and an exporter

                names = _exporter_names(signal) or ["otlp"]
                provider = export.private_provider(signal, names, service_name, chosen.meter, has_lifespan)
                private.append(provider)
            except Exception as error:
                log_fault("WebMCP cannot export %s. %s", signal.lower(), error, traceback=False)
        # A placeholder starts to work if the host sets a global provider later.
        setattr(chosen, attribute, provider)
    return chosen, private


def _exporter_names(signal: str) -> list[str]:
    return [
        name
        for name in os.environ.get(f"OTEL_{signal}_EXPORTER", "").lower().replace(" ", "").split(",")
        if name
    ]


def _is_placeholder(provider: object) -> bool:
    kind = type(provider)
    return kind.__module__.startswith("opentelemetry.") and kind.__name__.lstrip("_").startswith("Proxy")


def _is_requested(signal: str) -> bool:
    names = _exporter_names(signal)
    if os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true" or "none" in names:
        return False
    endpoints = ("OTEL_EXPORTER_OTLP_ENDPOINT", f"OTEL_EXPORTER_OTLP_{signal}_ENDPOINT")
    return bool(names) or any(os.environ.get(name) for name in endpoints)
