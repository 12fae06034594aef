"""Spares a private provider's events the checks and copies that would change nothing.

OpenTelemetry's logger cleans each attribute of each record, and its processor then copies the record.
Nearly every event has only a few plain attributes, and no processor of the host's ever sees it.
"""

import importlib
from typing import Any

from opentelemetry.sdk.util.instrumentation import InstrumentationScope

from webmcp_sdk._core.observe.signals import logs
from webmcp_sdk._drivers.telemetry.attributes import has_default_limits, need_no_cleaning

sdk_logs = importlib.import_module("opentelemetry.sdk." + logs.__name__.rpartition(".")[2])


def logger_provider(resource: Any) -> Any:
    """Returns a provider with no processor yet. With a limit on attributes, it is OpenTelemetry's own."""
    provider = _LoggerProvider if has_default_limits() else sdk_logs.LoggerProvider
    return provider(resource, shutdown_on_exit=False)


class _LoggerProvider(sdk_logs.LoggerProvider):  # type: ignore[name-defined, misc]
    def __init__(self, resource: Any, **options: Any) -> None:
        super().__init__(resource, **options)
        self._default_limits = sdk_logs.LogRecordLimits()  # while unusable variables are unset

    def get_logger(self, name: str) -> "_Logger":
        return _Logger(super().get_logger(name), InstrumentationScope(name), self._default_limits)


class _Logger:
    def __init__(self, logger: Any, scope: InstrumentationScope, limits: Any) -> None:
        self._logger, self._scope, self._limits = logger, scope, limits

    def emit(self, **fields: Any) -> None:
        """Emits a record. The caller must not change `attributes` afterwards."""
        record = _UnsharedRecord(**fields)
        self._logger.emit(_CheckedRecord(record, self._logger.resource, self._scope, self._limits))


class _UnsharedRecord(logs.LogRecord):  # type: ignore[name-defined, misc]
    __slots__ = ()

    def __copy__(self) -> "_UnsharedRecord":
        return self  # nothing changes it once it is queued


class _CheckedRecord(sdk_logs.ReadWriteLogRecord):  # type: ignore[name-defined, misc]
    def __post_init__(self) -> None:
        """Has OpenTelemetry clean the attributes only if it might drop or convert one of them."""
        if not need_no_cleaning(self.log_record.attributes):
            super().__post_init__()
