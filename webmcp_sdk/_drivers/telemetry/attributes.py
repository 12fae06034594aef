"""Tells when OpenTelemetry's cleaning of attributes, one by one, would change nothing.

Only the private providers skip it. Their limits come from the environment, so they are known.
"""

import os
from collections.abc import Mapping
from typing import Any

from opentelemetry.trace import Span

_PLAIN_TYPES = frozenset({str, bool, int, float})
_DEFAULT_COUNT_LIMIT = 128  # of OpenTelemetry's specification


def has_default_limits() -> bool:
    return not any(name.startswith("OTEL_") and "ATTRIBUTE_" in name for name in os.environ)


def need_no_cleaning(attributes: Mapping[str, Any], *, beside: int = 0) -> bool:
    """True if the default limits would drop or convert none of them, with `beside` others already set."""
    has_plain_keys = set(map(type, attributes)) == {str} and "" not in attributes
    has_plain_values = _PLAIN_TYPES.issuperset(map(type, attributes.values()))
    return has_plain_keys and has_plain_values and len(attributes) + beside <= _DEFAULT_COUNT_LIMIT


def set_on_span(span: Span, attributes: Mapping[str, Any]) -> None:
    """Does what `span.set_attributes` does under the default limits."""
    held = getattr(getattr(span, "_attributes", None), "_dict", None)  # private, so it may go
    if isinstance(held, dict) and span.is_recording() and need_no_cleaning(attributes, beside=len(held)):
        held.update(attributes)
    else:
        span.set_attributes(attributes)
