"""The keywords of `WebMCP(...)` as a type, for a constructor that passes them on."""

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypedDict

from opentelemetry.metrics import MeterProvider
from opentelemetry.trace import TracerProvider

from webmcp_sdk._core.call.context import ToolCall
from webmcp_sdk._core.declare.csrf import Csrf


class WebMCPSettings(TypedDict, total=False):
    """The settings that every adapter takes. `BaseWebMCP` has their defaults and descriptions."""

    inject: bool
    templates: Any
    csrf: Csrf | None
    login_path: str | Sequence[str] | None
    origins: str | Sequence[str]
    supplied_headers: Sequence[str]
    ignore_cookies: str | Sequence[str]
    store: str | None
    policy: Callable[[ToolCall], str | Awaitable[str | None] | None] | None
    visitor: Callable[[ToolCall], object] | None
    sensitive: str | Sequence[str]
    max_result_chars: int
    origin_trial: str | Sequence[str] | None
    usage: bool | str | None
    usage_retention_days: float
    report_missing: bool
    error_text: bool
    observe_early: bool
    ask_intent: bool
    enabled: bool | Callable[[], bool]
    service_name: str | None
    tracer_provider: TracerProvider | None
    meter_provider: MeterProvider | None
    logger_provider: Any
    values: Mapping[str, Mapping[str, str]] | None
    headers: Mapping[str, str] | None
    script: str | os.PathLike[str] | None
