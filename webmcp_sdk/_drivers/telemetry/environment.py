"""Reads the `OTEL_*` variables as OpenTelemetry's specification asks.

It says that an empty value is unset, that a choice is read in any case, that a timeout of 0 is no limit, and
that a value which cannot be used is ignored with a warning. The Python SDK raises for many of these. It reads
the variables itself, some on import, so they are put right while the private providers are made.
"""

import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from webmcp_sdk._core.faults import logger

SPAN_QUEUE_SIZE = 8_192

_DEFAULT_LOG_QUEUE_SIZE = 2_048
_DEFAULT_BATCH_SIZE = 512
_LARGEST = 2**31 - 1
_LONGEST_TIMEOUT_SECONDS = 86_400  # a socket refuses a timeout of many weeks
_OTLP = "OTEL_EXPORTER_OTLP_(?:TRACES_|METRICS_|LOGS_)?"

_locks: dict[int, threading.RLock] = {}  # by process, since a forked child must not wait for its parent's


def _choice(*choices: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"use {' or '.join(choices)}")
        return text.lower()

    return read


def _integer(text: str, *, least: int = 0, for_zero: int = 0) -> str:
    if not re.fullmatch(r"\+?[0-9]{1,30}", text) or int(text) < least:
        raise ValueError(f"use a whole number from {least} up")
    return str(min(int(text), _LARGEST) or for_zero)


def _export_timeout(text: str) -> str:
    """In seconds, as the Python exporters read it."""
    if not re.fullmatch(r"\+?[0-9]*\.?[0-9]+", text):
        raise ValueError("use a number of seconds")
    seconds = min(float(text), _LONGEST_TIMEOUT_SECONDS) or _LONGEST_TIMEOUT_SECONDS
    return f"{seconds:g}"


def _compression(text: str) -> str | None:
    compression = _choice("gzip", "deflate", "none")(text)
    return None if compression == "none" else compression  # the gRPC exporter raises for "none"


# Each reader gives the value as the Python SDK takes it, or None to unset it, or raises ValueError.
_READERS: dict[str, Callable[[str], str | None]] = {
    _OTLP + "PROTOCOL": _choice("http/protobuf", "grpc"),
    _OTLP + "COMPRESSION": _compression,
    _OTLP + "INSECURE": _choice("true", "false"),
    _OTLP + "TIMEOUT": _export_timeout,
    _OTLP + "DEFAULT_HISTOGRAM_AGGREGATION": str.lower,
    "OTEL_(?:BSP|BLRP)_MAX_(?:QUEUE|EXPORT_BATCH)_SIZE": partial(_integer, least=1),
    "OTEL_(?:BSP|BLRP)_SCHEDULE_DELAY": partial(_integer, for_zero=1),
    "OTEL_(?:BSP|BLRP|METRIC)_EXPORT_TIMEOUT": partial(_integer, for_zero=_LARGEST),
    "OTEL_METRIC_EXPORT_INTERVAL": partial(_integer, least=1),
    "OTEL_METRICS_EXEMPLAR_FILTER": _choice("trace_based", "always_on", "always_off"),
    r"OTEL_\w*(?:COUNT|LENGTH)_LIMIT": _integer,
}


@contextmanager
def usable_environment() -> Iterator[None]:
    """Puts the variables right, and afterwards back as they were. Usually there is nothing to change."""
    with _locks.setdefault(os.getpid(), threading.RLock()):
        given = {name: value for name, value in os.environ.items() if name.startswith("OTEL_")}
        usable = _usable(given)
        changed = [name for name in given | usable if given.get(name) != usable.get(name)]
        _set(changed, usable)
        try:
            yield
        finally:
            _set(changed, given)


def _usable(given: Mapping[str, str]) -> dict[str, str]:
    usable = {name: value for name, text in given.items() if (value := _read(name, text.strip()))}
    # The SDK raises if a batch, even one of the default size, is larger than the queue.
    for processor, default_queue in (("BSP", SPAN_QUEUE_SIZE), ("BLRP", _DEFAULT_LOG_QUEUE_SIZE)):
        queue = int(usable.get(f"OTEL_{processor}_MAX_QUEUE_SIZE", default_queue))
        batch = f"OTEL_{processor}_MAX_EXPORT_BATCH_SIZE"
        if int(usable.get(batch, _DEFAULT_BATCH_SIZE)) > queue:
            usable[batch] = str(queue)
    return usable


def _read(name: str, text: str) -> str | None:
    reader = next((reader for pattern, reader in _READERS.items() if re.fullmatch(pattern, name)), None)
    try:
        return reader(text) if reader and text else text
    except ValueError as advice:
        logger.warning("WebMCP ignores %s=%r: %s.", name, text, advice)
        return None


def _set(names: list[str], values: Mapping[str, str]) -> None:
    for name in names:
        if name in values:
            os.environ[name] = values[name]
        else:
            os.environ.pop(name, None)
