"""Keeps an edit from undoing someone's change where no name shows that the form has a version.

The script's counterpart, form-reread.js, explains the rule.
"""

import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Reversible
from typing import Any

from webmcp_sdk._toolkit.testing.form_changes import Change
from webmcp_sdk._toolkit.testing.form_choice import Submission
from webmcp_sdk._toolkit.testing.form_formats import texts_of
from webmcp_sdk._toolkit.testing.form_version import (
    Overwritten,
    Read,
    hidden_fields,
    kind_of,
    overwritten_fields,
    shown_texts,
    shows,
    squeezed,
)

_TOKEN = re.compile("csrf|xsrf|nonce|authenticity|verification", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")

_Shown = list[tuple[str, str]]


class EditOfRead:
    """An edit, and the read that it is based on."""

    def __init__(
        self, reads: Reversible[Read], way: Submission, entered: list[Change], record: list[str]
    ) -> None:
        self._hidden = hidden_fields(way)
        held = {value for _, value in self._hidden}
        self._possible_versions = {
            value for name, value in self._hidden if value and not _TOKEN.search(name) and value not in record
        }
        of_record = (
            read
            for read in reversed(reads)
            if (read.values >= set(record) if record else read.values <= held)
        )
        self.read = next(of_record, None)
        self._before = list(shown_texts(self.read.result)) if self.read else []
        self._unseen = [
            field
            for field in overwritten_fields(way.form, entered)
            if not shows(self._before, field.names, field.held) and not self._is_own(field)
        ]

    def is_unsure(self) -> bool:
        """Returns whether only a second read can show that the edit is safe."""
        if any(kind_of(*field) == "version" for field in self._hidden):
            return False
        return bool(self.read and self.read.is_whole and self._possible_versions and self._unseen)

    def undoing_argument(self, present: Mapping[str, Any] | None) -> str | None:
        """Returns an argument that would undo a change, if any. `present` is what the read gives now."""
        if self.read is None or present is None or not self.is_unsure():
            return None
        after = list(shown_texts(present))
        versions = (
            (text, _texts_under(self._before, [key]))
            for key, text in after
            if text in self._possible_versions
        )
        has_new_version = not self.read.sent and any(old and text not in old for text, old in versions)
        for field in self._unseen:
            if has_new_version or _undoes(field, self._before, after):
                return field.argument
        return None

    def _is_own(self, field: Overwritten) -> bool:
        """Returns whether the agent itself gave a field its value.

        A site may spell a number or a choice otherwise.
        """
        if self.read is None or field.name not in self.read.sent:
            return False
        sent, text = (squeezed(" ".join(each)) for each in (texts_of(self.read.sent[field.name]), field.held))
        return not field.is_text or not re.search(r"[^\W\d_]{3}", text) or sent == text


def _texts_under(shown: _Shown, keys: Container[str]) -> list[str]:
    return [text for key, text in shown if key in keys]


def _undoes(field: Overwritten, before: _Shown, after: _Shown) -> bool:
    """Returns whether a field differs between two results.

    If they do not name it, returns whether its new value drops a word that has been added, or brings back one
    that has been removed.
    """
    old, new = _texts_under(before, field.names), _texts_under(after, field.names)
    # A whole page is under the key `text`, which may be a field's name too.
    if len(old) == len(new) == 1 and (not field.is_text or new[0] == squeezed(" ".join(field.held))):
        return old != new
    by_others = _added_words((text for _, text in before), (text for _, text in after))
    by_edit = _added_words(field.held, texts_of(field.value))
    return any(count * by_others[word] < 0 for word, count in by_edit.items())


def _added_words(old: Iterable[str], new: Iterable[str]) -> Counter[str]:
    """Returns how much more often each word is in the new texts than in the old."""
    counts = Counter(_WORD.findall(" ".join(new)))
    counts.subtract(_WORD.findall(" ".join(old)))
    return counts
