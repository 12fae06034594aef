"""Decides which of a tool's values are required, and how the script writes them, when they fill a form."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.tool import Format, Input, Rows


def has_no_empty_value(schema: Schema) -> bool:
    """True for a number or a choice, whose schema does not take the empty text that a person can leave."""
    if "enum" in schema:
        return "" not in schema["enum"]
    return schema.get("type") in ("integer", "number")


def without_default(item: Input) -> Input:
    return replace(item, schema={key: value for key, value in item.schema.items() if key != "default"})


def always_given(item: Input) -> Input:
    """Makes a field required, and lets the agent give an optional one as empty text."""
    schema = item.schema
    if not item.required and has_no_empty_value(schema):
        own = {key: value for key, value in schema.items() if key != "description"}
        schema = {"anyOf": [own, {"type": "string", "enum": [""]}]}
        if "description" in item.schema:
            schema["description"] = item.schema["description"]
    return replace(item, required=True, schema=schema)


def has_default(schema: Schema) -> bool:
    """True if the value, or a value inside it, has a default that can be sent."""
    inner = [*schema.get("properties", {}).values(), schema.get("items")]
    return schema.get("default") is not None or any(
        has_default(child) for child in inner if isinstance(child, dict)
    )


def published_formats(arguments: Mapping[str, Input]) -> dict[str, Any]:
    """Returns the formats and the lists of rows, by argument, as the script reads them."""
    return {
        "formats": {name: _format(item.format) for name, item in arguments.items() if item.format},
        "rows": {name: _rows(item.rows) for name, item in arguments.items() if item.rows},
    }


def _format(format: Format) -> dict[str, Any]:
    return {key: value for key, value in asdict(format).items() if value is not None}


def _rows(rows: Rows) -> dict[str, Any]:
    formats = {field: _format(format) for field, format in rows.formats.items()}
    published = {"name": rows.name, "count": rows.count, "saved": rows.saved, "key": rows.key}
    return {key: value for key, value in {**published, "formats": formats}.items() if value}
