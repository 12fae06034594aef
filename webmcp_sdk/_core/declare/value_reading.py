"""Reads the site's `values` out of data, as the script does, and tells which are long enough to mask."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from webmcp_sdk._core.declare.page_values import Source


def at_path(data: Any, path: Sequence[str]) -> Any:
    """What JSON data has at a path of keys and indexes, or None."""
    for key in path:
        if isinstance(data, list) and key.isdigit():
            data = data[int(key)] if int(key) < len(data) else None
        else:
            data = data.get(key) if isinstance(data, dict) else None
    return data


def value_in(text: str | None, source: Source) -> Any:
    """The value in the text that its source holds. None if it is missing."""
    if text is None or source.path is None:
        return text or None
    try:
        value = at_path(json.loads(text), source.path)
    except (ValueError, RecursionError):
        return None
    return None if value is False or value == "" else value


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def texts_to_mask(value: Any) -> Iterator[str]:
    """The texts in a value. A short word or number is left out: masking it would blot out real data."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_to_mask(item)
    elif value is not None:
        text = as_text(value)
        if len(text) >= 8 or (len(text) >= 4 and re.search(r"\d", text) and re.search("[A-Za-z]", text)):
            yield text
