"""What a name or a sentence says about a tool. English only."""

from webmcp_sdk._core.declare.verbs import READ_VERBS as READ_VERBS
from webmcp_sdk._core.declare.verbs import WRITE_VERBS as WRITE_VERBS
from webmcp_sdk._core.declare.verbs import words as words
from webmcp_sdk._core.word_set import word_set

# These are nouns as often: `order_status`, `book_details`.
POSSIBLE_WRITE_VERBS = word_set(
    "order book post set place checkout purchase transfer refund charge register schedule mark move"
    " change vote like follow invite archive close start stop run apply accept confirm record write"
    " put reply share import sync claim join leave release restore"
)


def first_word(text: str) -> str:
    return next(iter(words(text)), "")


def opening_verb(description: str) -> str:
    """Returns a description's first word without its ending: `delete`, for "Deletes a note."."""
    word = first_word(description)
    known = READ_VERBS | WRITE_VERBS | POSSIBLE_WRITE_VERBS
    return next(
        (stem for stem in (word, word.removesuffix("s"), word.removesuffix("es")) if stem in known), word
    )


def write_verb_in(text: str) -> str | None:
    return next((word for word in words(text) if word in WRITE_VERBS), None)
