"""A failure's sentence without the visitor's values, so that it may be kept and equal failures look equal."""

import json
import re
from collections.abc import Iterator
from typing import Any

from webmcp_sdk._core.answer import Answer
from webmcp_sdk._core.observe.redaction import Redactor, spellings, structure_in
from webmcp_sdk._core.observe.tokens import REDACTED

WITHHELD = "(not kept, because the call carried a secret or too many values)"
# For calls that the server did not answer, of which only the code is known.
UNANSWERED = {
    "invalid_arguments": "The arguments did not fit the schema.",
    "declined": "The person declined.",
    "cancelled": "The agent cancelled the call.",
    "timeout": "No answer came in time.",
    "network": "The connection failed.",
    "navigating": "The page was being left.",
}
_GAP = "…"
_MOST_CHARS = 200
_READ_CHARS = 1_000
_MOST_VALUES = 200

_WORD = re.compile(r"\w+")
_QUOTED = re.compile(r"""(?<!\w)(?:"[^"]*"|'[^']*'|“[^”]*”|«[^»]*»)(?![\w:])""")
_PERSONAL = re.compile(r"(?<!\S)(?=\S*(?:@|\d|://))\S*[^\s.,;:!?)]")
_PROPER_NAME = re.compile(
    r"(?<=[^.:;!?] )[A-ZÀ-Þ][a-zß-ÿ]\w*|\b[A-ZÀ-Þ][a-zß-ÿ]+(?= [A-ZÀ-Þ][a-zß-ÿ]+ [a-z])"
)
_GAPS = re.compile(f"{_GAP}(?:[ ,]*{_GAP})+")


def sentence_of(answer: Answer, arguments: dict[str, Any], redactor: Redactor) -> str:
    error = str(json.loads(answer.text).get("error", ""))
    if answer.code == "server_error" or answer.refused_by in ("when", "rate_limit"):
        return _PERSONAL.sub(_GAP, error)[:_MOST_CHARS]  # the SDK's own words
    values = {value for value in _values(arguments) if value.strip()}
    # A validator may quote a secret in part or reworded, which no search for its value would find.
    if redactor.secrets or len(values) > _MOST_VALUES:
        return WITHHELD
    whole = structure_in(error)
    if isinstance(whole, dict):  # its other fields are data, not a sentence
        said = (whole.get(key) for key in ("message", "msg", "detail", "error", "title", "reason"))
        error = next((text for text in said if isinstance(text, str)), "")
    text = " ".join(redactor.text(error[:_READ_CHARS]).replace(REDACTED, _GAP).split())
    text = _PERSONAL.sub(_GAP, _QUOTED.sub(_GAP, _without(values, text)))
    if any(word.islower() for word in text.split()):  # not a title, such as "Not Found"
        text = _PROPER_NAME.sub(_GAP, text)
    text = _GAPS.sub(_GAP, text).encode("utf-8", "replace").decode()
    return text if len(text) <= _MOST_CHARS else text[: _MOST_CHARS - 1] + _GAP


def _without(values: set[str], text: str) -> str:
    forms = {form.lower() for value in values for form in spellings(value[:_READ_CHARS])}
    lower = text.lower()
    for form in sorted((form for form in forms if form in lower), key=len, reverse=True):
        # A short value counts only as a word, or "a" would go from every sentence.
        pattern = re.escape(form) if len(form) > 4 else rf"(?<![A-Za-z]){re.escape(form)}(?![A-Za-z])"
        text = re.sub(pattern, _GAP, text, flags=re.I)
    # A site may quote only a part of a value.
    parts = {word for form in forms for word in _WORD.findall(form) if len(word) > 4}
    return _WORD.sub(lambda word: _GAP if word[0].lower() in parts else word[0], text)


def _values(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values(item)
    elif inner := structure_in(value):
        yield from _values(inner)
    elif isinstance(value, str):  # numbers go from every sentence anyway
        yield value
