"""Chooses a provider for each signal: the owner's, else the host's global one, else a private one.

No global provider is ever set, since that would switch on the framework's own telemetry for every request.
"""

import os
from typing import TYPE_CHECKING, Any

from opentelemetry import metrics, trace

from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.observe.signals import Providers as Providers
from webmcp_sdk._core.observe.signals import logs
from webmcp_sdk._drivers.telemetry.attributes import has_default_limits, set_on_span
from webmcp_sdk._drivers.telemetry.environment import usable_environment

if TYPE_CHECKING:
    from webmcp_sdk._drivers.telemetry.export import PrivateProviders

# Metrics come first, because the tracer provider counts the spans that it loses.
_SIGNALS = {"meter": "METRICS", "tracer": "TRACES", "logger": "LOGS"}


def resolve(given: Providers, service_name: str | None, *, has_lifespan: bool) -> tuple[Providers, list[Any]]:
    """The providers to use, and those of them that are private, which the caller must shut down."""
    # A placeholder starts to work if the host sets a global provider later.
    chosen = Providers(
        given.tracer or trace.get_tracer_provider(),
        given.meter or metrics.get_meter_provider(),
        given.logger or logs.get_logger_provider(),
    )
    wanted = {
        attribute: signal
        for attribute, signal in _SIGNALS.items()
        if _is_placeholder(getattr(chosen, attribute)) and _is_requested(signal)
    }
    private: list[Any] = []
    if not wanted:
        return chosen, private
    with usable_environment():
        try:
            from webmcp_sdk._drivers.telemetry.export import PrivateProviders  # loads the SDK

            factory = PrivateProviders(service_name, has_lifespan=has_lifespan)
        except Exception as error:
            log_fault("WebMCP cannot export telemetry. %s", error, traceback=False)
            return chosen, private
        for attribute, signal in wanted.items():
            if provider := _private_provider(factory, signal, chosen.meter):
                setattr(chosen, attribute, provider)
                private.append(provider)
        if chosen.tracer in private and has_default_limits():
            chosen.set_span_attributes = set_on_span
    return chosen, private


def _private_provider(factory: "PrivateProviders", signal: str, meters: Any) -> Any:
    names = _exporter_names(signal)
    try:
        provider = factory.make(signal, names, meters)
        # A list with no usable name counts as unset.
        if provider is None and "otlp" not in names and _has_endpoint(signal):
            provider = factory.make(signal, ["otlp"], meters)
    except Exception as error:
        log_fault("WebMCP cannot export %s. %s", signal.lower(), error, traceback=False)
        return None
    return provider


def _exporter_names(signal: str) -> list[str]:
    names = os.environ.get(f"OTEL_{signal}_EXPORTER", "").lower().split(",")
    return list(dict.fromkeys(filter(None, map(str.strip, names))))


def _is_placeholder(provider: object) -> bool:
    kind = type(provider)
    return kind.__module__.startswith("opentelemetry.") and kind.__name__.lstrip("_").startswith("Proxy")


def _is_requested(signal: str) -> bool:
    names = _exporter_names(signal)
    if os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true" or "none" in names:
        return False
    return bool(names) or _has_endpoint(signal)


def _has_endpoint(signal: str) -> bool:
    endpoints = ("OTEL_EXPORTER_OTLP_ENDPOINT", f"OTEL_EXPORTER_OTLP_{signal}_ENDPOINT")
    return any(os.environ.get(name, "").strip() for name in endpoints)
