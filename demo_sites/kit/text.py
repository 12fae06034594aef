"""Finding things by the words that people use."""

import difflib
import heapq
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import accumulate
from typing import Any, TypeVar

from webmcp_sdk.demo_sites.kit.refusal import Refused
from webmcp_sdk.seeds import Topic

T = TypeVar("T")

MAX_CHOICES = 10
MAX_CHOICES_CHARS = 700
_FILLER = re.compile(
    "a|about|an|and|any|are|at|be|by|can|do|does|for|from|have|how|i|if|in|is|it|me|my|of|on|or|our|"
    "policy|that|the|there|this|to|we|what|when|which|will|with|you|your"
)
# Signs that are part of a name, as in C++, C# and A+. The one in ada+news@example.test is not.
_SIGNS = re.compile(r"(?<=[^\W_])(\+\++|[+#](?![^\W_]))")
_SIGN_NAMES = str.maketrans({"+": " plus ", "#": " sharp "})
# Unicode does not split these into a letter and an accent.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})
_ENDING = re.compile(r"(?<=\w{3})(ies|ing|ed|es|(?<!s)s|e|y)$")


def folded(text: str) -> str:
    """Lower case, with no accents."""
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return plain.translate(_PLAIN_LETTERS)


@lru_cache(maxsize=50_000)
def slug(text: str) -> str:
    """Lower case, with no accents, and hyphens between words."""
    plain = _SIGNS.sub(lambda signs: signs[0].translate(_SIGN_NAMES), folded(text))
    return "-".join(re.findall(r"[^\W_]+", plain))


@lru_cache(maxsize=50_000)
def words(text: str) -> frozenset[str]:
    """The words that carry meaning, without common English endings."""
    parts = slug(re.sub(r"['\u2019]s\b", "", text)).split("-")
    return frozenset(_ENDING.sub("", word) for word in parts if word and not _FILLER.fullmatch(word))


def searchable(text: str) -> str:
    """A text in the form that `fragments` are looked for in."""
    return f"-{slug(text)}-"


def fragments(query: str) -> set[str]:
    """What a match must hold: one letter as a word, two at the start of one, and more anywhere."""
    parts = words(query) or filter(None, slug(query).split("-"))
    return {{1: f"-{part}-", 2: f"-{part}"}.get(len(part), part) for part in parts}


def search(query: str, items: Iterable[T], text: Callable[[T], str]) -> list[T]:
    """The items that have every word of the query: first as whole words, then as parts of words."""
    wanted, whole = fragments(query), words(query)
    if not wanted:  # the query is empty, or has only signs
        signs = query.strip()
        return [item for item in items if not signs or signs in text(item)]
    found = [item for item in items if all(part in searchable(text(item)) for part in wanted)]
    return sorted(found, key=lambda item: not whole <= words(text(item)))


def answers(question: str, topics: Iterable[Topic], limit: int = 3) -> list[Topic]:
    """The topics that best fit a question. Rare words and words in a title count most."""
    asked = words(question)
    hits = [(topic, asked & words(f"{topic.title} {topic.keywords} {topic.text}")) for topic in topics]
    spread = Counter(word for _, shared in hits for word in shared)

    def score(topic: Topic, shared: frozenset[str]) -> float:
        return math.fsum((2 if word in words(topic.title) else 1) / spread[word] for word in shared)

    def is_about_it(topic: Topic, shared: frozenset[str]) -> bool:
        """One word in passing, such as the "live" of "live captions", does not make an answer."""
        return bool(shared & words(f"{topic.title} {topic.keywords}")) or 2 * len(shared) > len(asked)

    ranked = sorted((hit for hit in hits if is_about_it(*hit)), key=lambda hit: -score(*hit))
    return [topic for topic, _ in ranked[:limit]]


def pick(wanted: str, choices: Iterable[T], what: str, name: Callable[[T], Any] = str) -> T:
    """The one choice with this name, or else with these words in its name. A refusal lists what is valid."""
    named = [(str(name(choice)), choice) for choice in choices]
    key, parts = slug(wanted), words(wanted)
    found = (
        [pair for pair in named if pair[0] == wanted]
        or [pair for pair in named if slug(pair[0]) == key]
        or [pair for pair in named if parts and parts <= words(pair[0])]
    )
    if len(found) == 1:
        return found[0][1]
    shown = wanted[:80]
    if found:
        raise Refused(f"More than one {what} matches '{shown}'. {_listed(shown, found)}")
    if not key:
        raise Refused(f"Say which {what}. {_listed(shown, named)}")
    raise Refused(f"There is no {what} '{shown}'. {_listed(shown, named)}", 404)


def _listed(wanted: str, named: list[tuple[str, T]]) -> str:
    names = some = [label for label, _ in named]
    if not names:
        return "There are none."
    if _room_for(names) < len(names):
        # Comparing spellings is slow, so only the names that share the most words are compared.
        parts = words(wanted)
        likely = heapq.nlargest(100, names, key=lambda name: len(parts & words(name)))
        some = list(dict.fromkeys(difflib.get_close_matches(wanted, likely, 3, cutoff=0.8) + names))
    some = some[: _room_for(some)]
    rest = f", and {len(names) - len(some)} more" if len(some) < len(names) else ""
    return f"Choose from: {', '.join(some)}{rest}."


def _room_for(names: list[str]) -> int:
    """How many of the first names a refusal can list."""
    return sum(length <= MAX_CHOICES_CHARS for length in accumulate(map(len, names[:MAX_CHOICES])))
