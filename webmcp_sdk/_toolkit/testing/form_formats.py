"""Writes numbers and ISO dates as a person would type them. The script's counterpart is form-formats.js."""

import json
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from webmcp_sdk._core.exact_json import WrittenNumber
from webmcp_sdk._toolkit.testing.arguments import NotDispatched

_ISO_MOMENT = re.compile(
    r"(?:(?P<Y>\d{4})-(?P<m>\d\d)-(?P<d>\d\d))?"
    r"(?:(?:^|[T ])(?P<H>\d\d):(?P<M>\d\d)(?::(?P<S>\d\d)(?:\.(?P<f>\d+))?)?(?P<z>Z|[+-]\d\d:?\d\d)?)?",
    re.ASCII,
)
# Not the calendar module's, which follow the machine's locale.
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def invalid(error: str) -> NotDispatched:
    return NotDispatched("invalid_arguments", error)


def typed_text(value: Any) -> str:
    """Returns a value as the script writes it. A number has no exponent, and a whole one has no fraction."""
    if isinstance(value, WrittenNumber):
        return value.text
    if isinstance(value, float):
        return format(Decimal(repr(value + 0.0)).normalize(), "f")
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def texts_of(value: Any) -> list[str]:
    return [typed_text(item) for item in (value if isinstance(value, list) else [value]) if item is not None]


def formatted(value: Any, form: Mapping[str, str] | None, argument: str) -> Any:
    """Applies a field's format to a value, or to each item of a list."""
    if not form:
        return value
    if isinstance(value, list):
        return [formatted(item, form, argument) for item in value]
    if isinstance(value, bool):
        return value if "false" not in form else "true" if value else form["false"]
    if isinstance(value, int | float) and "decimal" in form:
        return typed_text(value).replace(".", form["decimal"])
    if isinstance(value, str) and "pattern" in form:
        return _typed_moment(value, form["pattern"], argument)
    return value


def _typed_moment(text: str, pattern: str, argument: str) -> str:
    """Writes an ISO date or time in the site's pattern.

    Text that is no ISO date or time stays as it is. Raises if the pattern would drop a part of it.
    """
    match = _ISO_MOMENT.fullmatch(text)
    if not text or match is None:
        return text
    parts = {"H": "00", "M": "00", "S": "00", "f": "0"}
    parts |= {letter: part for letter, part in match.groupdict().items() if part}
    hour = int(parts["H"])
    directives = parts | {"I": f"{hour % 12 or 12:02}", "p": "AM" if hour < 12 else "PM", "%": "%"}
    directives["f"] = parts["f"].ljust(6, "0")[:6]
    if 1969 <= int(parts.get("Y", 0)) <= 2068:
        directives["y"] = parts["Y"][2:]
    if 1 <= (month := int(parts.get("m", 0))) <= 12:
        directives |= {"B": _MONTHS[month - 1], "b": _MONTHS[month - 1][:3]}
    if "z" in parts:
        directives["z"] = parts["z"].replace("Z", "+0000").replace(":", "")

    used = set(re.findall("%(.)", pattern))
    must_be_kept = {"Yy": "Y" in parts, "HI": hour, "z": "z" in parts}
    must_be_kept |= {letter: int(parts[letter]) for letter in "MSf"}
    is_lost = any(is_given and used.isdisjoint(letters) for letters, is_given in must_be_kept.items())
    if is_lost or hour > 23 or not used <= directives.keys():
        raise invalid(
            f"{argument}: does not fit the site's format {pattern}. Give just those parts, in ISO form."
        )
    return re.sub("%(.)", lambda directive: directives[directive[1]], pattern)
