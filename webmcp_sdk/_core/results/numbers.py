"""Converts numbers that JavaScript would round, or could not parse, to text."""

import math
from typing import Any

from webmcp_sdk._core.answer import compact

MAX_SAFE_INTEGER = 2**53 - 1


def exact(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: exact(item) for key, item in value.items()}
    if isinstance(value, list):
        return [exact(item) for item in value]
    if isinstance(value, int) and abs(value) > MAX_SAFE_INTEGER:
        return str(value)
    if isinstance(value, float) and not math.isfinite(value):
        return compact(value)
    return value
