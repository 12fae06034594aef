"""Gives a write the record that its `lookup` read, so that it can go back as it came."""

import json
from typing import Any

from pydantic_core import to_json

from webmcp_sdk._core.exact_json import write_exactly
from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.exchange import Exchange


def record_text(content: Content, exchange: Exchange) -> str | None:
    """Returns a read's result as JSON, with the site's own digits and without the keys that the SDK adds.

    None if the response is not one JSON value.
    """
    if content.response.is_file or content.json() is None or content.value() is content.text:
        return None
    # JMESPath's functions take only plain floats, so each number's text is kept beside it.
    written: dict[int, tuple[float, str]] = {}

    def read_number(text: str) -> float:
        number = float(text)
        written[id(number)] = number, text
        return number

    def write_leaf(value: Any) -> str:
        return (
            written[id(value)][1] if id(value) in written else to_json(value, inf_nan_mode="strings").decode()
        )

    record, result = json.loads(content.text, parse_float=read_number), exchange.tool.shaping.result
    return write_exactly(result(record, exchange.arguments) if result else record, write_leaf)
