"""Find words and numbers in free text, however they were spelled."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from webmcp_sdk._files.located_yaml import Spelt

Span = tuple[int, int]

_SMALL_NUMBERS = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
).split()
# Not part of a word, a code such as A-12, a time or a longer number.
_NUMBER = r"(?<![^\W_])(?<!\d[.,:])(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?![.:]?\d)"
_ANY_NUMBER = re.compile(rf"{_NUMBER}|\b(?:{'|'.join(_SMALL_NUMBERS)})\b", re.IGNORECASE)
_NEGATION = re.compile(
    r"(?:\b(?:not|no|never|non|nor|cannot)|n't)[ -]+(?:(?:an?|the|be|yet) +)?$", re.IGNORECASE
)
_PUNCTUATION = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
    | {"\u2014": " - ", "\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "*": "", "`": ""}
)


def plain(text: str) -> str:
    """Returns the text with one kind of dash and quote, and no Markdown emphasis. `find` expects this."""
    return unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)


def flatten(phrases: Any) -> list[Any]:
    if isinstance(phrases, list | tuple):
        return [phrase for part in phrases for phrase in flatten(part)]
    return [phrases]


def numbers_in(text: str) -> Iterator[tuple[Decimal, Span]]:
    for found in _ANY_NUMBER.finditer(text):
        word = found[0].lower()
        value = _SMALL_NUMBERS.index(word) if word in _SMALL_NUMBERS else word.replace(",", "")
        yield Decimal(value), found.span()


def as_number(value: Any) -> Decimal:
    try:
        return Decimal(repr(value) if isinstance(value, Spelt) else str(value).replace(",", ""))
    except ArithmeticError:
        raise ValueError(f"{value!r} is not a number") from None


def find(phrase: Any, text: str, *, affirmed: bool = False) -> list[Span]:
    """Returns where the phrase stands in the text.

    With `affirmed`, not where a negation comes just before.
    """
    if isinstance(phrase, dict) and "any" in phrase:
        return [span for one in flatten(phrase["any"]) for span in find(one, text, affirmed=affirmed)]
    if isinstance(phrase, dict) and "regex" in phrase:
        return [found.span() for found in re.finditer(phrase["regex"], text, re.IGNORECASE)]
    if isinstance(phrase, dict):
        spans = _quantities(phrase.get("number"), flatten(phrase["unit"]), text)
    elif isinstance(phrase, int | float | Decimal) and not isinstance(phrase, bool):
        spans = [span for value, span in numbers_in(text) if value == as_number(phrase)]
        if isinstance(phrase, Spelt) and not spans:
            spans = find(str(phrase), text)
    else:
        spans = [found.span() for found in re.finditer(_words(str(phrase)), text, re.IGNORECASE)]
    return [span for span in spans if not (affirmed and is_negated(text, span))]


def is_negated(text: str, span: Span) -> bool:
    return bool(_NEGATION.search(text, max(0, span[0] - 24), span[0]))


def absent(phrases: Any, text: str, *, affirmed: bool = False) -> list[Any]:
    """Returns the phrases that the text lacks."""
    text = plain(text)
    return [phrase for phrase in flatten(phrases) if not find(phrase, text, affirmed=affirmed)]


def describe(phrase: Any) -> str:
    if not isinstance(phrase, dict):
        return f'"{phrase}"' if isinstance(phrase, str) else str(phrase)
    if "any" in phrase:
        return " or ".join(describe(one) for one in flatten(phrase["any"])) or "one of an empty list"
    if "regex" in phrase:
        return f"/{phrase['regex']}/"
    return f"{phrase.get('number', 'a number of')} {flatten(phrase['unit'])[0]}"


def _words(phrase: str) -> str:
    phrase = re.sub(r"(?<=\d) to (?=\d)", "-", plain(phrase).strip().rstrip(".").lower())
    tokens = re.findall(r"[^\W_]+|[^\w\s-]", phrase)
    if not tokens:
        raise ValueError("a phrase is empty, and would match anything")
    pattern = ""
    for previous, token in zip(["", *tokens], tokens, strict=False):
        if previous.isdigit() and token.isdigit():
            pattern += r"(?:[\s_-]+|\s+(?:to|and)\s+)"
        elif previous:
            pattern += r"[\s_-]+" if previous.isalnum() and token.isalnum() else r"[\s_-]*"
        pattern += _spellings(token)
    # An apostrophe joins letters: the size "S" is not in "it's", nor "can" in "can't".
    before = r"(?<![^\W_])(?<!\w')" if tokens[0].isalnum() else ""
    after = r"(?![^\W_])(?!'t\b)" if tokens[-1].isalnum() else ""
    if tokens[0].isdigit():
        before += r"(?<!\d[.,])"
    if tokens[-1].isdigit():
        after += r"(?![.,]\d)"
    return before + pattern + after


def _spellings(token: str) -> str:
    for value, word in enumerate(_SMALL_NUMBERS):
        if token in (word, str(value)):
            return f"(?:{value}|{word})"
    return re.escape(token)


def _quantities(number: Any, units: list[str], text: str) -> list[Span]:
    spans = []
    for unit in units:
        follows = re.compile(rf"[ -]?{re.escape(unit)}(?![^\W_])", re.IGNORECASE)
        # Only a currency stands before its number: "USD 35", but not "minutes 35".
        is_currency = not unit.isalpha() or (unit.isupper() and len(unit) == 3)
        precedes = re.compile(rf"{re.escape(unit)} ?$", re.IGNORECASE)
        for value, (start, end) in numbers_in(text):
            if number is not None and value != as_number(number):
                continue
            if after := follows.match(text, end):
                spans.append((start, after.end()))
            elif is_currency and (before := precedes.search(text, max(0, start - len(unit) - 1), start)):
                spans.append((before.start(), end))
    return spans
