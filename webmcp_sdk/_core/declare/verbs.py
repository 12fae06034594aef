"""Notices a GET that looks like a write, by the English words in its name and address.

This is a guess, so it decides nothing: it only makes the owner set `read_only`.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from webmcp_sdk._core.declare.tool import PLACEHOLDER, Input
from webmcp_sdk._core.word_set import word_set

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_SESSION_PHRASE = re.compile(r"\b(?:log|sign) ?(in|on|out|off|up)\b")
_SESSION_WORDS = {"in": "signin", "on": "signin", "out": "signout", "off": "signout", "up": "signup"}
_JOINED_VERB = re.compile(r"add(?=to)|(?:delete|remove)(?![ds])")  # as in "addtocart"


READ_VERBS = word_set("get list search find read view show lookup look fetch browse describe count")
WRITE_VERBS = word_set(
    "add create delete remove destroy erase update edit modify rename save submit send publish cancel"
    " buy pay subscribe unsubscribe enrol enroll approve reject revoke reset clear insert upload toggle"
    " enable disable activate deactivate assign redeem reserve purge withdraw signin signout signup"
)
_VERBS = WRITE_VERBS | word_set(
    "del unpublish unassign unfollow unlike unlock unblock unban unpin unstar unarchive unhold upvote"
    " downvote increment decrement dismiss resend reopen regenerate"
)
# Verbs when they open a name, unless what follows makes them a noun, as in `vote_count`.
_OFTEN_VERBS = word_set(
    "set mark move vote like follow invite archive close start stop apply accept decline confirm verify join"
    " leave restore place register claim sync hold pin star lock block ban flag rate change checkout purchase"
    " transfer refund reply import empty complete renew"
)
_VERBS_EVEN_BEFORE_NOUNS = word_set("set mark change")
# These are mostly nouns, so they count only before one of these words.
_VERBS_BEFORE = {
    "book": word_set("a now table room seat slot ticket appointment flight hotel meeting"),
    "order": word_set("a now again product food"),
    "post": word_set("a comment message reply review"),
    "schedule": word_set("a appointment meeting call"),
}
_NOUNS_WHEN_ALONE = word_set("archive start place rate block")
# A GET of these is usually the page with the form.
_FORM_PAGES = word_set("edit create update upload signin signup")
_OPENS_A_READ = READ_VERBS | word_set(
    "check is has can how what who last latest recent next my preview download export suggest compare query"
)
_ENDS_A_READ = word_set(
    "status history log logs list detail details info count counts total totals summary stats policy options"
    " page form preview results result date dates time times limit limits rules fees quote search"
)
_NAMES_AN_ACTION = word_set("action act do op operation cmd command task method mode")
_NAMES_A_FILTER = word_set("sort order orderby by filter type kind status state tab q event")


def words(text: str) -> list[str]:
    """Returns the words in lower case, with `logOut`, `sign_off` and the like as one: `signout`."""
    spaced = " ".join(_WORD.findall(text)).lower()
    return _SESSION_PHRASE.sub(lambda match: _SESSION_WORDS[match[1]], spaced).split()


def sign_of_writing(
    name: str, path: str, fixed: Iterable[tuple[str, object]] = (), inputs: Iterable[Input] = ()
) -> str | None:
    """Returns the part of a GET's name or address that suggests a write, if there is one.

    Args:
        fixed: The names and values that every request of the tool has.
    """
    name_words = words(name)
    if _name_writes(name_words):
        return name
    is_named_as_read = bool(name_words) and name_words[0] in _OPENS_A_READ
    for part in (*path.split("/"), *_query_parts(fixed, inputs)):
        if _part_writes(words(PLACEHOLDER.sub("", part)), is_named_as_read):
            return part
    # `/posts/{id}/like` acts on a record, whereas `/archive` is a page.
    record, _, action = path.rstrip("/").rpartition("/")
    if not is_named_as_read and PLACEHOLDER.search(record) and action in _OFTEN_VERBS:
        return action
    return None


def _name_writes(name: list[str]) -> bool:
    if not name:
        return False
    first, last = name[0], name[-1]
    if any(word in ("and", "or") and verb in _VERBS for word, verb in pairwise(name)):
        return True
    if first in _OPENS_A_READ:
        return False
    if first in ("signin", "signup", "upload"):
        return last not in _ENDS_A_READ
    if _is_verb(first) or (first in _VERBS_EVEN_BEFORE_NOUNS and last not in ("log", "history")):
        return True
    if last in _ENDS_A_READ:
        return False
    if len(name) == 1:
        return first in _OFTEN_VERBS - _NOUNS_WHEN_ALONE
    return first in _OFTEN_VERBS or name[1] in _VERBS_BEFORE.get(first, ()) or not _VERBS.isdisjoint(name)


def _part_writes(part: list[str], is_named_as_read: bool) -> bool:
    """Judges a segment of the path, or a word of the query."""
    if not part or part[0] in _OPENS_A_READ:
        return False
    verbs = {word for word in part if _is_verb(word)}
    if is_named_as_read:
        return bool(verbs - _FORM_PAGES) and part[-1] not in _ENDS_A_READ
    return bool(verbs)


def _query_parts(fixed: Iterable[tuple[str, object]], inputs: Iterable[Input]) -> Iterator[str]:
    """Yields the names and values in the query that may choose an action."""
    for key, value in fixed:
        yield key
        if key.lower() not in _NAMES_A_FILTER:
            yield str(value)
    for source in inputs:
        name = words(source.wire_name)
        if source.wire_name.lower() in _NAMES_AN_ACTION:
            for schema in source.schema.get("anyOf") or (source.schema,):
                yield from map(
                    str, (*schema.get("enum", ()), schema.get("const", ""), schema.get("default", ""))
                )
        elif source.place == "query" and (len(name) == 1 or name[:2] == ["add", "to"]):
            yield "" if _FORM_PAGES.issuperset(name) else source.wire_name


def _is_verb(word: str) -> bool:
    return word in _VERBS or bool(_JOINED_VERB.match(word))
