"""Reads and writes JSON without changing how its numbers are written. A float cannot hold a long decimal."""

import json
from collections.abc import Callable
from typing import Any, Self


class WrittenNumber(float):
    """A number with the text that it was read from."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


def read_exactly(text: str) -> Any:
    return json.loads(text, parse_float=WrittenNumber)


def write_exactly(value: Any, write_leaf: Callable[[Any], str]) -> str:
    """Returns compact JSON. `write_leaf` writes all but objects, lists and numbers that have their text."""
    if isinstance(value, dict):
        pairs = (f"{write_leaf(str(key))}:{write_exactly(item, write_leaf)}" for key, item in value.items())
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(write_exactly(item, write_leaf) for item in value) + "]"
    return value.text if isinstance(value, WrittenNumber) else write_leaf(value)
