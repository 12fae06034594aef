"""Finds known secret values in text, also where a site has encoded or escaped them."""

import base64
import html
import json
import re
from collections.abc import Iterator
from urllib.parse import quote, quote_plus, unquote

_SHORTEST_ENCODED = 4  # the encoding of a shorter secret would be found in any text
_ALIKE = str.maketrans("+-_", "  /")  # a form's spaces, and the two alphabets of base64


class Echoes:
    """A set of known secrets."""

    def __init__(self) -> None:
        self.secrets: set[str] = set()
        self.spellings: set[str] = set()
        self._pattern: re.Pattern[str] | None = None
        self._encodings: set[str] | None = None

    def add(self, secret: str) -> None:
        if secret not in self.secrets:
            self.secrets.add(secret)
            self.spellings |= spellings(secret) - {""}
            self._pattern = self._encodings = None

    def replace(self, text: str, mask: str) -> str:
        """Puts the mask in place of each secret, also where it is quoted or escaped."""
        if not any(spelling in text for spelling in self.spellings):
            return text
        if self._pattern is None:
            longest_first = sorted(self.spellings, key=len, reverse=True)
            self._pattern = re.compile("|".join(map(re.escape, longest_first)))
        return self._pattern.sub(lambda _: mask, text)

    def are_encoded_in(self, text: str) -> bool:
        """Whether the text holds a secret in another case, escaped twice, or in hex or base64."""
        if self._encodings is None:
            long = [secret for secret in self.secrets if len(secret) >= _SHORTEST_ENCODED]
            self._encodings = {_normalized(form) for secret in long for form in (secret, *_encodings(secret))}
        normalized = _normalized(text) if self._encodings else ""
        return any(encoding in normalized for encoding in self._encodings)


def spellings(text: str) -> set[str]:
    """The text as it is, and as Python, JSON, HTML and URLs write it."""
    raw = text.encode("utf-8", "replace")
    quoted = (repr(text), json.dumps(text), json.dumps(text, ensure_ascii=False))
    escaped = (html.escape(text), quote(raw), quote(raw, safe=""), quote_plus(raw))
    return {text, " ".join(text.split()), *(form[1:-1] for form in quoted), *escaped}


def _encodings(text: str) -> Iterator[str]:
    raw = text.encode("utf-8", "replace")
    yield raw.hex()
    # Inside a longer text, base64 depends on where the secret starts. Its ends mix with its neighbours.
    for shift in range(3):
        encoded = base64.b64encode(bytes(shift) + raw).decode()
        yield encoded[(shift * 4 + 2) // 3 : (shift + len(raw)) * 4 // 3]


def _normalized(text: str) -> str:
    return html.unescape(unquote(unquote(text))).casefold().translate(_ALIKE)
