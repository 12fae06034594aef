"""Judge an agent's free text. Each check yields what is wrong, as (expected, happened)."""

import re
from collections.abc import Iterator
from typing import Any

from webmcp_sdk._toolkit.conformance.numbers import gives_only, is_inside
from webmcp_sdk._toolkit.conformance.phrases import (
    Span,
    absent,
    as_number,
    describe,
    find,
    flatten,
    is_negated,
    numbers_in,
    plain,
)

Mismatch = tuple[str, str]

_ENTRY = "\x00"
_BULLET = re.compile(r"^[ \t]*(?:\d+[.)]|[-\u2022])[ \t]+", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?](?:[ \t]+|$)|\n\s*\n")
_SEPARATOR = re.compile(r"[,;/&\n]|\b(?:and|or|plus)\b", re.IGNORECASE)


def final_part(text: str) -> str:
    return re.split(r"final answer[*_ ]*:[*_]*", text, flags=re.IGNORECASE)[-1].strip()


def check_answer(rules: dict[str, Any], answer: str, prompt: str) -> Iterator[Mismatch]:
    text = plain(answer)
    wanted = flatten([rules.get("says", []), rules.get("lists", [])])
    for phrase in absent(wanted, text, affirmed=True):
        yield f"an answer that says {describe(phrase)}", _quoted(answer)
    asked_for = [
        span for phrase in [*wanted, *flatten(rules.get("number", []))] for span in find(phrase, text)
    ]
    forbidden = [
        span
        for phrase in flatten(rules.get("never", []))
        for span in find(phrase, text, affirmed=True)
        if not _is_part_of(span, asked_for, text)
    ]
    if forbidden:
        yield f"an answer that does not say {_written(forbidden, text)}", _quoted(answer)
    if "choice" in rules and _chosen(rules["of"], text) != {str(rules["choice"]).lower()}:
        yield f"the choice {rules['choice']}, of {' and '.join(rules['of'])}", _quoted(answer)
    if "number" in rules:
        allowed = {*map(as_number, rules.get("allow", [])), *(n for n, _ in numbers_in(plain(prompt)))}
        if not gives_only(as_number(rules["number"]), text, allowed=allowed, expected=asked_for):
            yield f"the number {rules['number']}, and no other in its place", _quoted(answer)
    if "lists" in rules and (extras := _extra_entries(flatten(rules["lists"]), text)):
        yield f"a list without {', '.join(map(describe, extras))}", _quoted(answer)


def _quoted(answer: str) -> str:
    return f'the answer was "{answer}"' if answer else "there was no answer"


def _written(spans: list[Span], text: str) -> str:
    return ", ".join(dict.fromkeys(describe(text[start:end]) for start, end in spans))


def _is_part_of(span: Span, asked_for: list[Span], text: str) -> bool:
    """Whether a match lies inside what was asked for, or only adds a unit, as "3 items" does to 3."""
    numbers = [(span[0] + start, span[0] + end) for _, (start, end) in numbers_in(text[slice(*span)])]
    return is_inside(span, asked_for) or (bool(numbers) and all(number in asked_for for number in numbers))


def _chosen(options: list[str], text: str) -> set[str]:
    found = [(str(option).lower(), span) for option in options for span in find(option, text)]
    found = [(word, span) for word, span in found if not is_inside(span, [s for _, s in found if s != span])]
    in_capitals = [(word, span) for word, span in found if text[slice(*span)].isupper()]
    return {word for word, span in in_capitals or found if not is_negated(text, span)}


def _extra_entries(entries: list[Any], text: str) -> list[str]:
    """Returns what else stands in the list that holds the entries. It skips remarks and other sentences."""
    text = _BULLET.sub("", text)
    marked = list(text)
    for start, end in (span for entry in entries for span in find(entry, text)):
        marked[start:end] = _ENTRY * (end - start)
    text = re.sub(rf"\([^(){_ENTRY}]*\)", "", "".join(marked))
    extras = []
    for sentence in _SENTENCE_END.split(text):
        if _ENTRY not in sentence:
            continue
        lead_in = re.match(rf"[^{_ENTRY}]*(?::|\s-\s|\b(?:are|is)\b)", sentence)
        listing = sentence[lead_in.end() if lead_in else 0 :]
        listing = re.sub(rf"(?<={_ENTRY})\s*(?::|\s-\s)[^\n{_ENTRY}]*$", "", listing, flags=re.MULTILINE)
        for piece in _SEPARATOR.split(listing):
            words = re.findall(r"[^\W\d_]+", piece)
            is_figure = len(words) <= 1 + sum(bool(list(numbers_in(word))) for word in words)
            if words and _ENTRY not in piece and not (is_figure and list(numbers_in(piece))):
                extras.append(piece.strip(" .\t"))
    return extras
