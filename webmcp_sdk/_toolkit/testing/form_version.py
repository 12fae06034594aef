"""Keeps an edit from undoing a change that the agent has not seen.

The script's counterpart, form-version.js, explains the rule.
"""

import re
from collections import deque
from collections.abc import Container, Iterator, Mapping
from itertools import count
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qsl

from webmcp_sdk._core.json_values import leaves
from webmcp_sdk._toolkit.testing.arguments import NotDispatched
from webmcp_sdk._toolkit.testing.form_changes import Change
from webmcp_sdk._toolkit.testing.form_choice import Submission
from webmcp_sdk._toolkit.testing.form_formats import texts_of, typed_text
from webmcp_sdk._toolkit.testing.form_input import is_same
from webmcp_sdk._toolkit.testing.form_values import Form, held_by

_MAX_READS = 20
_MAX_SENT_TEXTS = 100
_PIECES = re.compile(".{1,8}")  # texts are compared in pieces of this many characters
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
# With a time as its value, such a name says when the record was last written.
_LAST_WRITE = re.compile(
    r"\b(last ?(activity|edit|save|change|update|mod|writ)|(activity|edited|saved|touched)\b)"
)
# How a page's text shows a field with a plain value: `[version="3"]`.
_FIELD_IN_PAGE_TEXT = re.compile(r'\[([\w.@$:\[\]-]{1,64})="([^"\\]*)"\]')
_EPOCH = re.compile(r"1\d{9}(\d{3}|\.\d+)?")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ._]\d\d:\d\d:\d\d")


class Read(NamedTuple):
    """A read that succeeded."""

    tool: str
    arguments: Mapping[str, Any]
    is_whole: bool  # it is no part of a result that was cut
    values: set[str]
    result: Mapping[str, Any]
    moment: int
    sent: dict[str, Any]  # the values that the agent has given the record's fields since


class Overwritten(NamedTuple):
    name: str
    argument: str
    value: Any
    held: list[str]
    is_text: bool

    @property
    def names(self) -> tuple[str, str]:
        return self.name, self.argument


class VersionGuard:
    """What one agent has read, and which of its edits were refused."""

    def __init__(self) -> None:
        self._clock = count()
        self.reads: deque[Read] = deque(maxlen=_MAX_READS)
        self._refusals: dict[tuple[str, ...], tuple[dict[str, list[str]], int]] = {}
        self._sent_texts: deque[str] = deque(maxlen=_MAX_SENT_TEXTS)

    def remember_read(
        self, tool: str, arguments: Mapping[str, Any], result: Mapping[str, Any], *, is_later_part: bool
    ) -> None:
        values = set(map(typed_text, arguments.values()))
        is_whole = not (is_later_part or result.get("truncated"))
        self.reads.append(Read(tool, arguments, is_whole, values, result, next(self._clock), {}))

    def latest_read(self, record: list[str]) -> Read | None:
        return next((read for read in reversed(self.reads) if record and read.values >= set(record)), None)

    def check(
        self,
        tool: str,
        way: Submission,
        entered: list[Change],
        record: list[str],
        earlier_times: list[str],
        undoing: str | None,
    ) -> None:
        """Raises a conflict if the call could undo a change to `record` that the agent has not seen.

        `undoing` is an argument that a second read has shown to do so.
        """
        versions = [
            (name, value)
            for name, value in _candidates(way, entered)
            if kind_of(name, value) == "version" or value in earlier_times
        ]
        overwritten = overwritten_fields(way.form, entered)
        reads = [read for read in self.reads if read.values.issuperset(record)]
        advice = "Read it again with a tool, make your change to what you get, and call again."
        problem = ""
        if versions:
            shown = list(shown_texts(reads[-1].result)) if reads else []
            was_read = any(shows(shown, [name], [value]) for name, value in versions) or all(
                shows(shown, each.names, each.held) for each in overwritten
            )
            if not was_read:
                name = versions[0][0]
                problem = (
                    f"Someone may have changed this since you read it: the form has a version, {name}. "
                    f"{advice} If no tool reads it, the site's owner must make {name} an argument."
                )
        else:
            reworked = (
                each.argument for each in overwritten if record and self._reworks_old_text(reads, each)
            )
            if stale := undoing or next(reworked, None):
                problem = (
                    f"This has changed since you read it, so your {stale} could undo someone's change. "
                    f"{advice}"
                )
        if problem and not self._was_read_since_refusal((tool, *record), way.form, overwritten, reads):
            raise NotDispatched("conflict", problem)
        self._sent_texts.extend(squeezed(each.value) for each in overwritten if isinstance(each.value, str))

    def _reworks_old_text(self, reads: list[Read], change: Overwritten) -> bool:
        """Returns whether an edit reworks the text that was read, though someone else has changed it."""
        is_one_text = change.is_text and isinstance(change.value, str) and len(change.held) == 1
        if not is_one_text or any(read.result.get("truncated") for read in reads):
            return False
        present, new = squeezed(change.held[0]), squeezed(change.value)
        shown = [list(shown_texts(read.result)) for read in reads]
        named = ([text for key, text in texts if key in change.names] for texts in reversed(shown))
        latest: list[str] = next(filter(None, named), [])
        if not present or len(latest) != 1 or present in self._sent_texts:
            return False
        if any(shows(texts, change.names, change.held) for texts in shown):
            return False
        old = latest[0]
        # A result and a form may spell the same number or date in different ways.
        if not re.search(r"[^\W\d_]{3}", old):
            return False
        pieces = _PIECES.findall(old)
        keeps_present = present in new and present not in old
        return not keeps_present and sum(piece in new for piece in pieces) * 2 >= len(pieces)

    def _was_read_since_refusal(
        self, key: tuple[str, ...], form: Form, overwritten: list[Overwritten], reads: list[Read]
    ) -> bool:
        """Returns whether an edit was refused before the latest read, and the fields are as they were then.

        If they are not, notes the form's values for the next attempt.
        """
        held = {control.name: held_by(form.named(control.name)) for control in form.controls}
        if key in self._refusals:
            held_before, moment = self._refusals[key]
            if all(held_before.get(each.name) == held.get(each.name) for each in overwritten):
                return bool(reads) and reads[-1].moment > moment
        self._refusals[key] = held, next(self._clock)
        return False


def hidden_times(way: Submission, entered: list[Change]) -> list[str]:
    """Returns the times that only a second fetch can tell from a version.

    None, if the form plainly has one.
    """
    fields = _candidates(way, entered)
    return [value for _, value in fields] if all(kind_of(*field) == "time" for field in fields) else []


def hidden_fields(way: Submission) -> list[tuple[str, str]]:
    """Returns the values that a form sends without showing them. None, if it adds something."""
    controls = way.form.controls
    typed = [control for control in controls if control.is_typed]
    if typed and not "".join(held_by(typed)):  # an empty form adds something, as a comment's does
        return []
    hidden = [(each.name, each.value) for each in controls if each.type == "hidden" and not each.is_disabled]
    return hidden + parse_qsl(way.action.query)


def _candidates(way: Submission, entered: list[Change]) -> list[tuple[str, str]]:
    """Returns the hidden fields that may be versions and would be sent as fetched.

    None, if the agent gives one.
    """
    found = [field for field in hidden_fields(way) if kind_of(*field)]
    changes = {change.name: change for change in entered}
    if any(name in changes and changes[name].argument for name, _ in found):
        return []
    return [(name, value) for name, value in found if name not in changes]


def kind_of(name: str, value: str) -> Literal["version", "time"] | None:
    """Returns what a hidden field looks like. Zero means that nobody has changed the record yet."""
    words = re.sub(r"([a-z])([A-Z])", r"\1 \2", re.sub(r".*\[(?=[^\]])", "", name))
    words = re.sub(r"[^A-Za-z0-9]+", " ", words).lower()
    if re.fullmatch(r"(?i)0?|true|false|\d+\.\d+\.\d+.*", value) or _NOT_A_VERSION.search(words):
        return None
    if _VERSION.search(words):
        return "version"
    if _LAST_WRITE.search(words) and (_EPOCH.fullmatch(value) or _ISO_TIME.match(value)):
        return "time"
    if _EPOCH.fullmatch(value):
        return "time" if _TIME.search(words) else None
    # A plain date or time in ISO form is more likely a booking's.
    return "time" if _ISO_TIME.match(value) and re.search(r"stamp|\bts\b", words) else None


def overwritten_fields(form: Form, entered: list[Change]) -> list[Overwritten]:
    """Returns the fields that the agent changes, with their present values."""
    overwritten = []
    for change in entered:
        named = form.named(change.name)
        is_flag = isinstance(change.value, bool) and [control.type for control in named] == ["checkbox"]
        held = texts_of(named[0].is_checked) if is_flag else held_by(named)
        if change.argument and named and not is_same(held, texts_of(change.value)):
            is_text = named[0].is_typed
            overwritten.append(Overwritten(change.name, change.argument, change.value, held, is_text))
    return overwritten


def shown_texts(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Yields each text in a result, with the key that it is under."""
    for own_key, leaf in leaves(value, key):
        yield own_key, "" if leaf is None else squeezed(typed_text(leaf))
        for name, held in _FIELD_IN_PAGE_TEXT.findall(typed_text(leaf)):
            yield from shown_texts(held, name)


def squeezed(text: str) -> str:
    return " ".join(text.split())


def shows(shown: list[tuple[str, str]], names: Container[str], held: list[str]) -> bool:
    """Returns whether a result has a field's value, and no other value under that name."""
    wanted = list(map(squeezed, held))
    if named := [text for key, text in shown if key in names]:
        return named == wanted
    return (
        len(wanted) == 1 and len(wanted[0]) >= _DISTINCT_CHARS and any(text == wanted[0] for _, text in shown)
    )
