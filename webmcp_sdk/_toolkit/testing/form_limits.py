"""Refuses an argument that the form's own markup would stop. The script's counterpart is form-limits.js."""

import re
import warnings
from collections.abc import Callable
from typing import Any

from webmcp_sdk._toolkit.testing.form_changes import Change
from webmcp_sdk._toolkit.testing.form_formats import invalid, texts_of
from webmcp_sdk._toolkit.testing.form_input import button_for, is_same
from webmcp_sdk._toolkit.testing.form_values import Control, Form

_TEXT_TYPES = ("text", "search", "tel", "password", "url", "email", "textarea")
_NUMBER = re.compile(r"-?(\d+(\.\d+)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
# A browser also takes a domain that is not ASCII.
_EMAIL = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[^\s@.,;<>]+(\.[^\s@.,;<>]+)*", re.ASCII)
_ABSOLUTE_URL = re.compile(r"(?!https?:/*$)[a-z][a-z\d+.-]*:", re.IGNORECASE | re.ASCII)
# The patterns that a browser and Python read alike. A browser ignores many others, such as `[a-z-]`.
_ESCAPE = r"\\[dDwWsSnt^$\\.*+?()\[\]{}|/]"
_IN_CLASS = rf"(?:{_ESCAPE}|\\[-&!#%,:;<=>@`~]|(?!&&)[^\\()\[\]{{}}/|-])"
_PORTABLE_PATTERN = re.compile(
    rf"(?:{_ESCAPE}|\\b|\[(?:{_IN_CLASS}(?:-{_IN_CLASS})?)++\]|\{{\d+(?:,\d*)?\}}|[^\\\[\]{{}}])*+"
)


def refuse_beyond_limits(form: Form, changes: list[Change], *, is_json: bool) -> None:
    """Raises if a browser would not submit one of the agent's values. One that the form holds passes.

    A script that sends the form as JSON may write its dates in another way.
    """
    buttons = [button for change in changes if (button := button_for(form, change))]
    buttons += [control for control in form.controls if control.is_submit_button]
    is_validated = "novalidate" not in form.node.attributes and not (
        buttons and "formnovalidate" in buttons[0].node.attributes
    )
    problems = []
    for change in changes:
        if not change.argument or isinstance(change.value, bool):
            continue
        usable = [control for control in form.named(change.name) if control.is_typed and not control.is_fixed]
        for control, text in zip(usable, texts_of(change.value), strict=False):
            if not text or is_same([control.value], [text]) or (is_json and control.type == "date"):
                continue
            if wanted := _broken_limit(control, text, is_validated):
                problems.append(f"{change.argument}: the form takes {wanted}")
    if problems:
        raise invalid("; ".join(dict.fromkeys(problems)) + ".")


def _broken_limit(control: Control, given: str, is_validated: bool) -> str | None:
    """Returns what the control takes, if the text is not that."""
    kind = control.type
    text = given.strip() if kind in ("email", "url") else given.replace("\r\n", "\n")
    length = len(text.encode("utf-16-le", "surrogatepass")) // 2
    most, least = _length_limit(control, "maxlength"), _length_limit(control, "minlength")
    if most is not None and length > most:  # nobody can type past this, so it holds without validation too
        return f"at most {most} characters"
    if not is_validated or not text:
        return None
    if kind in ("number", "range"):
        return _broken_bound(control, text, _number) if _number(text) is not None else "a number"
    if kind == "date":
        if not control.tidied(text):
            return "a date as YYYY-MM-DD"
        return _broken_bound(control, text, lambda day: control.tidied(day) or None)
    if least is not None and length < least:
        return f"at least {least} characters"
    is_list = kind == "email" and control.is_multiple
    parts = [part.strip() for part in text.split(",")] if is_list else [text]
    if kind == "email" and not all(map(_EMAIL.fullmatch, parts)):
        return "an email address"
    if kind == "url" and not _ABSOLUTE_URL.match(text):
        return "a whole URL, such as https://example.com/"
    pattern = control.node.attributes.get("pattern") if kind in _TEXT_TYPES and kind != "textarea" else None
    if pattern and not all(_matches(pattern, part) for part in parts):
        return f"text that matches {pattern}"
    return None


def _length_limit(control: Control, name: str) -> int | None:
    digits = re.match(r"\s*\+?([0-9]{1,9})(?![0-9])", control.node.attributes.get(name) or "")
    return int(digits[1]) if digits and control.type in _TEXT_TYPES else None


def _number(text: str) -> float | None:
    return float(text) if _NUMBER.fullmatch(text) else None


def _broken_bound(control: Control, text: str, read: Callable[[str], Any]) -> str | None:
    """`read` gives None for a bound that a browser ignores."""
    low, high = (control.node.attributes.get(name) or "" for name in ("min", "max"))
    if read(low) is not None and read(text) < read(low):
        return f"at least {low}"
    return f"at most {high}" if read(high) is not None and read(text) > read(high) else None


def _matches(pattern: str, text: str) -> bool:
    """A pattern that Python may read differently from a browser is left for the site to check."""
    if not _PORTABLE_PATTERN.fullmatch(pattern):
        return True
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(re.fullmatch(pattern, text, re.ASCII))
    except re.error:
        return True
