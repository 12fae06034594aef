"""Helps the adapters to describe the fields of a form class or a serializer."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from webmcp_sdk._core.declare.options import listed
from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.tool import Format, InputFields

Moment = Literal["date", "time", "date-time"]

_ISO_PATTERNS: dict[Moment, tuple[str, ...]] = {
    "date": ("%Y-%m-%d",),
    "time": ("%H:%M", "%H:%M:%S"),
    "date-time": ("%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S"),
}
# Its day could be a month, so a pattern that swaps the two is noticed.
_SAMPLE = datetime(2030, 1, 2, 15, 4, 5)
_WRITABLE = re.compile(r"([^%]|%[YymdHIMSfpbBz%])*")


def moment_format(kind: Moment, patterns: Iterable[str]) -> Format | None:
    """Returns how to write an ISO value for a field that reads these strptime patterns.

    None if ISO will do.
    """
    patterns = list(patterns)
    if all(_reads(patterns, iso) for iso in _ISO_PATTERNS[kind]):
        return None
    usable = [each for each in patterns if _WRITABLE.fullmatch(each) and _reads(patterns, each)]
    if not usable:
        return None
    fullest = max(usable, key=lambda each: ("%M" in each, "%S" in each, "%Y" in each))
    return Format(pattern=fullest)


def or_blank(schema: Schema) -> Schema:
    """Lets a choice also be empty. Some model providers refuse an `enum` that has an empty text."""
    choice = {key: value for key, value in schema.items() if key != "description"}
    notes = {key: value for key, value in schema.items() if key == "description"}
    return {"anyOf": [choice, {"type": "string", "maxLength": 0}], **notes}


def has_fixed_class(form: object, build_again: Callable[[], object]) -> bool:
    """Whether the form's class is made only once. If not, even its declared choices may be a table's rows."""
    kind = type(form)
    if getattr(sys.modules.get(kind.__module__), kind.__qualname__, None) is kind:
        return True
    return type(build_again()) is kind


def depends_on_language(described: InputFields) -> bool:
    """True if a field reads numbers as the visitor's language writes them."""
    formats = [item.format for item in described.inputs]
    formats += [each for item in described.inputs if item.rows for each in item.rows.formats.values()]
    return any(each and each.decimal for each in formats)


def with_passwords(described: InputFields, options: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the `sensitive` option with the form's passwords, for a tool whose schema varies by visitor."""
    names = [item.wire_name for item in described.inputs if item.schema.get("format") == "password"]
    return {"sensitive": [*listed("sensitive", options.get("sensitive")), *names]} if names else {}


def _reads(patterns: Sequence[str], written_as: str) -> bool:
    """Whether the first pattern that accepts a value written that way gets the right value from it."""
    text = _SAMPLE.strftime(written_as)
    for pattern in patterns:
        try:
            return datetime.strptime(text, pattern).strftime(written_as) == text
        except ValueError:
            continue
    return False
