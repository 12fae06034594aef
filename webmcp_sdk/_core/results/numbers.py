"""Numbers that JavaScript would round, or could not parse, become text."""

from typing import Any

from webmcp_sdk._core.answer import compact

MAX_SAFE_INTEGER = 2**53 - 1

_NUMBER_SHAPES = bytes.maketrans(b"123456789E", b"000000000e")


def may_hold_unsafe_number(text: str) -> bool:
    """Sixteen digits, an exponent of three, or no number at all. A pattern takes ten times as long."""
    shapes = text.encode("utf-8", "replace").translate(_NUMBER_SHAPES, b"+")
    return b"0" * 16 in shapes or b"0e000" in shapes or "NaN" in text or "Infinity" in text


def exact(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: exact(item) for key, item in value.items()}
    if isinstance(value, list):
        return [exact(item) for item in value]
    if isinstance(value, int) and abs(value) > MAX_SAFE_INTEGER:
        return str(value)
    if isinstance(value, float) and value - value != 0:
        return compact(value)
    return value
