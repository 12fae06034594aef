"""Keeps a freshly fetched version from defeating a site's check for conflicting edits.

The script's counterpart, form-version.js, explains the rule.
"""

import re
from collections import deque
from collections.abc import Container, Iterator, Mapping
from itertools import count
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qsl

from webmcp_sdk._toolkit.testing.arguments import NotDispatched
from webmcp_sdk._toolkit.testing.form_changes import Change
from webmcp_sdk._toolkit.testing.form_choice import Submission
from webmcp_sdk._toolkit.testing.form_formats import texts_of, typed_text
from webmcp_sdk._toolkit.testing.form_input import is_same
from webmcp_sdk._toolkit.testing.form_values import Form, held_by

_MAX_READS = 20
_DISTINCT_CHARS = 16  # text this long is the field's under whatever key a result has it
# After this long, a time that the site puts in a form to catch robots has changed, and a version has not.
CLOCK_TICK_SECONDS = 1.1

_VERSION = re.compile(
    r"\b(v|ver|(row|lock|obj)?version|rev(id|ision)?|etag|changecheck|checksum|concurrency|lock|generation"
    r"|(last)?(modified|updated|changed)|lastmod|mtime|edittime|basetimestamp|last commit|sha"
    r"|hash|digest|md5|seq)\b"
)
_NOT_A_VERSION = re.compile(
    r"\b(api|app|form|schema|client|plugin|theme|wpcf7|terms|tos|policy|privacy|consent|js|sdk|csrf|xsrf|nonce"
    r"|(re)?captcha|honeypot|security|session|auth|by)\b"
)
_TIME = re.compile(r"\b(date|time|timestamp|stamp|ts)\b")
# How a page's text shows a field with a plain value: `[version="3"]`.
_FIELD_IN_PAGE_TEXT = re.compile(r'\[([\w.\[\]-]{1,64})="([^"\\]*)"\]')
_EPOCH = re.compile(r"1\d{9}(\d{3}|\.\d+)?")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d")


class _Read(NamedTuple):
    values: set[str]
    result: Mapping[str, Any]
    moment: int


class VersionGuard:
    """What one agent has read, and which of its edits were refused."""

    def __init__(self) -> None:
        self._clock = count()
        self._reads: deque[_Read] = deque(maxlen=_MAX_READS)
        self._refusals: dict[tuple[str, ...], tuple[object, int]] = {}

    def remember_read(self, values: Mapping[str, Any], result: Mapping[str, Any]) -> None:
        self._reads.append(_Read(set(map(typed_text, values.values())), result, next(self._clock)))

    def check(
        self, tool: str, way: Submission, entered: list[Change], record: list[str], earlier_times: list[str]
    ) -> None:
        """Raises a conflict if the call could undo a change to `record` that the agent has not seen."""
        versions = [
            (name, value)
            for name, value in _candidates(way, entered)
            if _kind_of(name, value) == "version" or value in earlier_times
        ]
        overwritten = _overwritten(way.form, entered)
        if not (versions and overwritten):
            return
        read = next((read for read in reversed(self._reads) if read.values.issuperset(record)), None)
        shown = list(_leaves(read.result)) if read else []
        if any(_shows(shown, [name], [value]) for name, value in versions):
            return
        if all(_shows(shown, names, held) for names, held in overwritten):
            return

        held_before, moment = self._refusals.get((tool, *record), (None, 0))
        if held_before != overwritten:
            self._refusals[tool, *record] = overwritten, next(self._clock)
        elif read and read.moment > moment:
            return
        name = versions[0][0]
        raise NotDispatched(
            "conflict",
            f"Someone may have changed this since you read it: the form has a version, {name}. "
            "Read it again with a tool, make your change to what you get, and call again. "
            f"If no tool reads it, the site's owner must make {name} an argument.",
        )


def hidden_times(way: Submission, entered: list[Change]) -> list[str]:
    """Returns the times that only a second fetch can tell from a version.

    None, if the form plainly has one.
    """
    fields = _candidates(way, entered)
    return [value for _, value in fields] if all(_kind_of(*field) == "time" for field in fields) else []


def _candidates(way: Submission, entered: list[Change]) -> list[tuple[str, str]]:
    """Returns the hidden fields that may be versions and would be sent as fetched.

    None, if the agent gives one.
    """
    form = way.form
    typed = [control for control in form.controls if control.is_typed]
    if typed and not "".join(held_by(typed)):  # an empty form adds something, as a comment's does
        return []
    hidden = [
        (each.name, each.value) for each in form.controls if each.type == "hidden" and not each.is_disabled
    ]
    found = [field for field in hidden + parse_qsl(way.action.query) if _kind_of(*field)]
    changes = {change.name: change for change in entered}
    if any(name in changes and changes[name].argument for name, _ in found):
        return []
    return [(name, value) for name, value in found if name not in changes]


def _kind_of(name: str, value: str) -> Literal["version", "time"] | None:
    """Returns what a hidden field looks like. Zero means that nobody has changed the record yet."""
    words = re.sub(r"([a-z])([A-Z])", r"\1 \2", re.sub(r".*\[(?=[^\]])", "", name))
    words = re.sub(r"[^A-Za-z0-9]+", " ", words).lower()
    if re.fullmatch(r"(?i)0?|true|false|\d+\.\d+\.\d+.*", value) or _NOT_A_VERSION.search(words):
        return None
    if _VERSION.search(words):
        return "version"
    if _EPOCH.fullmatch(value):
        return "time" if _TIME.search(words) else None
    # A plain date or time in ISO form is more likely a booking's.
    return "time" if _ISO_TIME.match(value) and re.search(r"stamp|\bts\b", words) else None


def _overwritten(form: Form, entered: list[Change]) -> list[tuple[tuple[str, str], list[str]]]:
    """Returns the names and the present values of the fields that the agent changes."""
    overwritten = []
    for change in entered:
        named = form.named(change.name)
        is_flag = isinstance(change.value, bool) and [control.type for control in named] == ["checkbox"]
        held = texts_of(named[0].is_checked) if is_flag else held_by(named)
        if change.argument and named and not is_same(held, texts_of(change.value)):
            overwritten.append(((change.name, change.argument), held))
    return overwritten


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Yields each text in a result, with the key that it is under."""
    if isinstance(value, Mapping):
        for inner, item in value.items():
            yield from _leaves(item, inner)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, key)
    else:
        yield key, "" if value is None else " ".join(typed_text(value).split())
        for name, held in _FIELD_IN_PAGE_TEXT.findall(typed_text(value)):
            yield from _leaves(held, name)


def _shows(shown: list[tuple[str, str]], names: Container[str], held: list[str]) -> bool:
    """Returns whether a result has a field's value, and no other value under that name."""
    wanted = [" ".join(text.split()) for text in held]
    if named := [text for key, text in shown if key in names]:
        return named == wanted
    return (
        len(wanted) == 1 and len(wanted[0]) >= _DISTINCT_CHARS and any(text == wanted[0] for _, text in shown)
    )
