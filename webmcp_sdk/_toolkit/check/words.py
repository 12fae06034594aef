"""What a name or a sentence says about a tool. English only."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_SESSION_PHRASE = re.compile(r"\b(?:log|sign) ?(in|on|out|off|up)\b")
_SESSION_WORDS = {"in": "signin", "on": "signin", "out": "signout", "off": "signout", "up": "signup"}


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


READ_VERBS = _set("get list search find read view show lookup look fetch browse describe count")
WRITE_VERBS = _set(
    "add create delete remove destroy erase update edit modify rename save submit send publish cancel"
    " buy pay subscribe unsubscribe enrol enroll approve reject revoke reset clear insert upload toggle"
    " enable disable activate deactivate assign redeem reserve purge withdraw signin signout signup"
)
# These are nouns as often: `order_status`, `book_details`.
POSSIBLE_WRITE_VERBS = _set(
    "order book post set place checkout purchase transfer refund charge register schedule mark move"
    " change vote like follow invite archive close start stop run apply accept confirm record write"
    " put reply share import sync claim join leave release restore"
)


def words(text: str) -> list[str]:
    """Lower-case words, with `logOut`, `sign_off` and the like as one: `signout`."""
    spaced = " ".join(_WORD.findall(text)).lower()
    return _SESSION_PHRASE.sub(lambda match: _SESSION_WORDS[match[1]], spaced).split()


def first_word(text: str) -> str:
    return next(iter(words(text)), "")


def opening_verb(description: str) -> str:
    """`delete`, for "Deletes a note."."""
    word = first_word(description)
    known = READ_VERBS | WRITE_VERBS | POSSIBLE_WRITE_VERBS
    return next(
        (stem for stem in (word, word.removesuffix("s"), word.removesuffix("es")) if stem in known), word
    )


def write_verb_in(text: str) -> str | None:
    return next((word for word in words(text) if word in WRITE_VERBS), None)
