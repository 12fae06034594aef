"""The ordinary words of web applications.

A draft may repeat these from a signed-in page, since they say nothing about a person or a record. Words that
are also common first names, such as "bill" and "mark", are left out on purpose.
"""

import re

from webmcp_sdk._core.word_set import word_set
from webmcp_sdk._toolkit.check.words import words

# They add, change or show something, and destroy nothing.
HARMLESS_VERBS = word_set(
    "add create new save update edit change modify rename send post comment reply publish upload register"
    " signup signin subscribe join book reserve order buy pay purchase checkout donate vote rate like star"
    " follow watch assign invite share ask answer report request contact write compose schedule enrol enroll"
    " search find filter sort show view list get browse read calculate preview pin open reopen complete"
)
# They say nothing about what a form does.
VAGUE_WORDS = word_set("submit ok go yes continue next apply confirm done")
VERBS = (
    HARMLESS_VERBS
    | VAGUE_WORDS
    | word_set(
        "delete remove destroy cancel close clear reset archive restore approve reject accept decline move"
        " copy merge import export download print enable disable toggle unsubscribe signout manage set place"
        " index detail history diff display"
    )
)
_NOUNS = word_set(
    "about account action activity address admin agenda album alert all announcement api app application"
    " appointment article asset attachment author auth avatar bag basket billing blog board body booking"
    " bookmark branch budget bug bulk calendar campaign card cart case catalog catalogue category channel"
    " chat checklist client code collection company content conversation coupon course customer dashboard"
    " data date deal delivery department description device directory discussion doc document draft email"
    " employee entry event expense faq favorite favourite feed feedback field file folder form forum gallery"
    " general group guestbook help home image inbox info inventory invoice issue item job label language lead"
    " lesson library link location mail main media meeting member membership menu message milestone name news"
    " newsletter note notification offer option organisation organization overview page password patient"
    " payment people permission person photo plan poll portal preference price privacy product profile"
    " project pull quantity query question quote recipe record release reminder repo repository reservation"
    " result review role room sale section security service session setting shipping shop site staff status"
    " step store student subject subscription summary supplier support survey tag task team template text"
    " thread ticket time title todo tool topic transaction type user video wiki wishlist workspace"
)
_LINKING_WORDS = word_set("a an the to for of in on and or my me your this now us as with no true false off")
_ORDINARY = VERBS | _NOUNS | _LINKING_WORDS


def singular(noun: str) -> str:
    return re.sub(r"(?<=ss)es$|(?<=[cs]h)es$|(?<![su])s$", "", re.sub("ies$", "y", noun))


def is_ordinary(text: str) -> bool:
    """Returns whether a text has only ordinary words: no digit, no name and no other script."""
    if not re.fullmatch(r"[A-Za-z _./!-]*", text):
        return False
    return all(word in _ORDINARY or singular(word) in _ORDINARY for word in words(text))


def ordinary_part(text: str) -> str:
    """Returns the ordinary words that a text starts with: "Send to" of "Send to Margaret" is "Send"."""
    kept: list[str] = []
    for word in text.split():
        if not is_ordinary(word):
            break
        kept.append(word)
    while kept and kept[-1].lower() in _LINKING_WORDS - {"now", "us"}:
        kept.pop()
    return " ".join(kept)
