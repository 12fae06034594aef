"""Scans JSON text for any sign of a secret, so that a result without one needs no full scrub.

Results repeat their keys and most of their words, so each different word is looked at only once.
"""

import re
import string

from webmcp_sdk._core.scrubbing import names, values

_SEPARATORS = (string.digits + string.whitespace + string.punctuation).replace("_", "").replace("-", "")
_TO_SPACES = bytes.maketrans(_SEPARATORS.encode(), b" " * len(_SEPARATORS))
_ESCAPE = re.compile(r"\\(?:[nrtbf]|u[0-9a-f]{4})")
# Words that matter though they are no secret's name: the start of a format, a part of a name with spaces
# such as "card number", or a path that signs its visitor in.
_OTHER_WORDS = re.compile(
    rf"{values.PREFIXES}|(?i:(?:card|cc|security|phrase|seed|motde|passe)\Z|reset|magic)|Bearer|PRIVATE"
)
_HASH_START = re.compile(r"\$(?:2[abxy]|[156yPHS]|apr1)\$")
_URL_PASSWORD = re.compile(r"://[^\s/:@\"']{0,200}:")

_ORDINARY: set[bytes] = set()  # words that were found to be no hint
_MOST_ORDINARY = 4096
_LONGEST_WORD = 24
MOST_HINTS = 50  # with more, it is quicker to look at everything


def hints_in(text: str) -> set[str]:
    """Pieces of the text that may belong to a secret. A key or a string without any of them has none."""
    plain = _ESCAPE.sub(" ", text) if "\\" in text else text
    words = set(plain.encode("utf-8", "replace").translate(_TO_SPACES).split())
    hints = {word.decode() for word in words - _ORDINARY if _is_hint(word)}
    if len(hints) <= MOST_HINTS:
        hints = {word[:_LONGEST_WORD] for word in hints if not _is_harmless_key(word, text)}
    if "$" in text:
        hints.update(_HASH_START.findall(text))
    if "%3" in text:  # a URL inside a URL
        hints.add("%3")
    if "@" in text and _URL_PASSWORD.search(text):
        hints.add("@")
    return hints


def _is_hint(word: bytes) -> bool:
    text = word.decode()
    if _OTHER_WORDS.search(text) or names.may_name_secret(text):
        return True
    if len(word) <= _LONGEST_WORD:
        if len(_ORDINARY) >= _MOST_ORDINARY:
            _ORDINARY.clear()
        _ORDINARY.add(word)
    return False


def _is_harmless_key(word: str, text: str) -> bool:
    """As a key, `code` or `sort_key` is data. In a URL, or after another word, it may not be."""
    if names.secrecy_of_field(word) or _OTHER_WORDS.search(word):
        return False
    return text.count(word) == text.count(f'"{word}":')
