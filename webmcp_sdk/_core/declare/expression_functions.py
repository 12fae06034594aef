"""The functions that a tool's JMESPath expressions have beyond the standard ones."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from jmespath import functions


class Functions(functions.Functions):
    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self._arguments = arguments

    @functions.signature({"types": ["string"]})
    def _func_argument(self, name: str) -> Any:
        """What `{name}` stands for."""
        return self._arguments.get(name)

    @functions.signature({"types": ["string", "null"]})
    def _func_lower(self, text: str | None) -> str:
        return (text or "").lower()

    @functions.signature({"types": []}, {"types": ["string", "null"]})
    def _func_has_words(self, value: Any, words: str | None) -> bool:
        """Whether each word is somewhere in the value's texts, in any case."""
        text = _text_in(value).casefold()
        return all(word in text for word in (words or "").casefold().split())

    @functions.signature({"types": ["number"]}, {"types": ["number"]})
    def _func_multiply(self, one: float, other: float) -> float:
        """In decimal, so that 3 times 1.1 is 3.3."""
        product = Decimal(str(one)) * Decimal(str(other))
        return int(product) if product == product.to_integral_value() else float(product)


def _text_in(value: Any) -> str:
    if isinstance(value, dict | list):
        return " ".join(map(_text_in, value.values() if isinstance(value, dict) else value))
    return "" if value is None else str(value)
