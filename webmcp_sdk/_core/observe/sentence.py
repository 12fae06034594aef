"""Removes secrets from an error message. It is recorded only with `error_text` or content capture."""

import json
import re
from collections.abc import Iterator
from typing import Any

from webmcp_sdk._core.answer import Answer
from webmcp_sdk._core.observe.redaction import Redactor
from webmcp_sdk._core.scrubbing.scrubber import structure_in

WITHHELD = "(not kept, because the call carried a secret)"
# For calls that the server did not answer, of which only the code is known. These are always recorded.
UNANSWERED = {
    "invalid_arguments": "The arguments did not fit the schema.",
    "declined": "The person declined.",
    "duplicate": "It repeated the visitor's latest write, so it did not run.",
    "cancelled": "The agent cancelled the call.",
    "timeout": "No answer came in time.",
    "network": "The connection failed.",
    "navigating": "The page was being left.",
}
_GAP = "…"
_MOST_CHARS = 200
_READ_CHARS = 1_000
_MOST_VALUES = 200
_NUMBER = re.compile(r"\d+(?:[.,:/-]\d+)*")


def sentence_of(answer: Answer, redactor: Redactor) -> str:
    # A validator may quote a secret in part or reworded, which no search for its value would find.
    if redactor.secrets:
        return WITHHELD
    error = str(json.loads(answer.text).get("error", ""))
    whole = structure_in(error)
    if isinstance(whole, dict):  # its other fields are data, not a sentence
        said = (whole.get(key) for key in ("message", "msg", "detail", "error", "title", "reason"))
        error = next((text for text in said if isinstance(text, str)), "")
    text = " ".join(redactor.text(error[:_READ_CHARS]).split()).encode("utf-8", "replace").decode()
    return text if len(text) <= _MOST_CHARS else text[: _MOST_CHARS - 1] + _GAP


def generalized(sentence: str, arguments: dict[str, Any]) -> str:
    """Replaces numbers and the call's values with gaps, so that equal failures look equal."""
    lower = sentence.lower()
    quoted = {value for value in _texts(arguments) if value.strip() and value.lower() in lower}
    for value in sorted(quoted, key=len, reverse=True)[:_MOST_VALUES]:
        # Only as a word, or the value "a" would go from every sentence.
        sentence = re.sub(rf"(?<![A-Za-z]){re.escape(value)}(?![A-Za-z])", _GAP, sentence, flags=re.I)
    return _NUMBER.sub(_GAP, sentence)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value
