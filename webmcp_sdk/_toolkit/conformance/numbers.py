"""Decides whether an answer gives one number, among others that are only its context."""

import re
from collections.abc import Collection
from decimal import Decimal

from webmcp_sdk._toolkit.conformance.phrases import Span, is_negated, numbers_in

# A remark in brackets, a reference such as #3 or /issues/3, or a date.
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|(?:#|[a-z]/)\d+|\d{4}-\d\d-\d\d", re.IGNORECASE)
_MONTH = (
    r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
)
# A reference or a date in words. Unlike an aside, it is as often the answer itself.
_MENTION = re.compile(rf"\b(?:(?i:issue|ticket|page) \d+|(?:\d\d? {_MONTH}|{_MONTH} \d\d?)(?:,? \d{{4}})?)\b")
_DOUBT = re.compile(
    r"\b(?:or|either|maybe|perhaps|possibly|probably|might|could|actually|otherwise|else)\b", re.IGNORECASE
)
# What stands between the ends of a range, or the items of a list, with the first one's unit.
_JOINER = re.compile(r"\s*[^\s\d]*\s*(?:[-/]|\b(?:to|and)\b)\s*[^\w\s]?|\s*[,;]\s*[^\w\s]?", re.IGNORECASE)
_CURRENCY = re.compile(r"([$£€¥]|\b[A-Z]{3}) ?\Z")
_NEXT_WORD = re.compile(r" ?([^\W\d]+|[%$£€¥])")


def gives_only(wanted: Decimal, text: str, *, allowed: Collection[Decimal], expected: list[Span]) -> bool:
    """Returns whether `wanted` is the first number outside asides, and no later one is offered in its place.

    `allowed` numbers, and those inside the `expected` phrases, are never rivals.
    """
    stated = [(value, span) for value, span in numbers_in(text) if not is_negated(text, span)]
    own = [span for value, span in stated if value == wanted]
    others = [
        span
        for value, span in stated
        if value != wanted
        and value not in allowed
        and not is_inside(span, expected)
        and text[slice(*span)].lower() != "one"  # as often a pronoun as a number
    ]
    if not own:
        return False
    asides = [aside.span() for aside in _ASIDE.finditer(text)]
    mentions = [mention.span() for mention in _MENTION.finditer(text)]
    if not all(is_inside(span, mentions) for span in own):
        asides += mentions
    answer = next((span for span in own if not is_inside(span, asides)), own[0])
    return not any(_is_rival(other, answer, text, asides) for other in others)


def is_inside(span: Span, others: list[Span]) -> bool:
    return any(start <= span[0] and span[1] <= end for start, end in others)


def _is_rival(other: Span, answer: Span, text: str, asides: list[Span]) -> bool:
    first, second = sorted((other, answer))
    between = text[first[1] : second[0]]
    if _DOUBT.search(between):
        return True
    if is_inside(other, asides):
        return False
    if other < answer or is_inside(answer, asides):
        return True
    return bool(_JOINER.fullmatch(between)) or _unit(other, text) in ("", _unit(answer, text))


def _unit(span: Span, text: str) -> str:
    found = _CURRENCY.search(text, max(span[0] - 4, 0), span[0]) or _NEXT_WORD.match(text, span[1])
    return found[1].lower().removesuffix("s") if found else ""
