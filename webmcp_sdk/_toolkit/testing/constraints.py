"""Checks a schema's bounds and patterns. The script's counterpart is constraints.js."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

Rule = tuple[str, Callable[[Any, Any], bool], str]


def _matches(text: str, pattern: str) -> bool:
    try:
        return re.search(pattern, text, re.ASCII) is not None
    except re.error:  # a pattern in another language's dialect is left to the endpoint
        return True


def _is_multiple(value: float, step: float) -> bool:
    return abs(value / step - round(value / step)) < 1e-9


def _has_no_repeat(items: list[Any], is_wanted: bool) -> bool:
    return not is_wanted or len({json.dumps(item, default=str) for item in items}) == len(items)


_NUMBER_RULES: list[Rule] = [
    ("minimum", lambda value, bound: value >= bound, "be at least #"),
    ("maximum", lambda value, bound: value <= bound, "be at most #"),
    ("exclusiveMinimum", lambda value, bound: value > bound, "be above #"),
    ("exclusiveMaximum", lambda value, bound: value < bound, "be below #"),
    ("multipleOf", _is_multiple, "be a multiple of #"),
]
_RULES: dict[type, list[Rule]] = {
    int: _NUMBER_RULES,
    float: _NUMBER_RULES,
    str: [
        ("minLength", lambda text, bound: len(text) >= bound, "have at least # characters"),
        ("maxLength", lambda text, bound: len(text) <= bound, "have at most # characters"),
        ("pattern", _matches, "match #"),
    ],
    list: [
        ("minItems", lambda items, bound: len(items) >= bound, "have at least # items"),
        ("maxItems", lambda items, bound: len(items) <= bound, "have at most # items"),
        ("uniqueItems", _has_no_repeat, "not repeat an item"),
    ],
}


def _rules_for(value: Any) -> list[Rule]:
    kinds = (rules for kind, rules in _RULES.items() if isinstance(value, kind))
    return [] if isinstance(value, bool) else next(kinds, [])


def broken_constraint(schema: Mapping[str, Any], value: Any) -> str | None:
    """Returns what the value must be, if it is not."""
    for keyword, holds, wording in _rules_for(value):
        if schema.get(keyword) is not None and not holds(value, schema[keyword]):
            return "must " + wording.replace("#", str(schema[keyword]))
    return None
