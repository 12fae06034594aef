"""Keep secrets out of reports, run files and the terminal: by their names, and by their values."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote, quote_plus, unquote_plus

from webmcp_sdk._core.declare.secrets import looks_secret

MASK = "[masked]"
_SHORTEST_FOUND = 4  # a site's `"pin": 1` must not blank every 1
_SHORTEST_SESSION = 8  # nor its cookie `lang=en` every "en"
_SECRET_NAME = re.compile(r"password|secret|token", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"(?<=://)([^\s/:@]*:)[^\s/@]+(?=@)")
_IN_QUERY = re.compile(r"([?&#;]([\w.%\[\]-]+)=)[^\s&#;\"'<>]+")
# As JSON or Python writes a field. The text may have been cut off within the value.
_IN_TEXT = re.compile(r"""((["'])([\w.-]+)\2: ?)("(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|-?\d[\d.]*)""")


class Masker:
    """It masks what it has learnt, and whatever stands under a secret's name."""

    def __init__(self, sensitive: Iterable[str] = ()) -> None:
        self._sensitive = frozenset(sensitive)
        self._spellings: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def is_secret(self, name: str) -> bool:
        return name in self._sensitive or bool(_SECRET_NAME.search(name)) or looks_secret(name)

    def learn_given(self, data: Any) -> None:
        """The secrets in inputs and arguments, however short."""
        self._learn(self._secrets(data), 1)

    def learn_found(self, data: Any) -> None:
        """The secrets in what a site returns or holds."""
        self._learn(self._secrets(data), _SHORTEST_FOUND)

    def learn_sign_in(self, state: dict[str, Any] | None) -> None:
        """Any cookie or stored value may be the session."""
        if state:
            stored = [item for origin in state["origins"] for item in origin.get("localStorage", ())]
            values = [str(item.get("value", "")) for item in (*state["cookies"], *stored)]
            self._learn([*values, *map(unquote_plus, values)], _SHORTEST_SESSION)
            self.learn_found(values)

    def text(self, text: str) -> str:
        if self._spellings:
            longest_first = sorted({MASK, *self._spellings}, key=len, reverse=True)
            self._pattern = self._pattern or re.compile("|".join(map(re.escape, longest_first)))
            text = self._pattern.sub(MASK, text)
        text = _URL_PASSWORD.sub(rf"\1{MASK}", text)
        text = _IN_QUERY.sub(lambda m: m[1] + MASK if self.is_secret(unquote_plus(m[2])) else m[0], text)
        text = _IN_TEXT.sub(lambda m: f"{m[1]}{m[2]}{MASK}{m[2]}" if self.is_secret(m[3]) else m[0], text)
        # A page can send half of a surrogate pair, which no file can hold.
        return text.encode(errors="replace").decode()

    def data(self, value: Any, secret: bool = False) -> Any:
        """A copy of JSON data."""
        if isinstance(value, dict):
            return {
                self._key(str(key)): self.data(item, secret or self.is_secret(str(key)))
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self.data(item, secret) for item in value]
        if value is None or value == "" or isinstance(value, bool):
            return value
        if secret or str(value) in self._spellings:
            return MASK
        return self.text(value) if isinstance(value, str) else value

    def _key(self, key: str) -> str:
        """A session may be a key, but the password "name" is no reason to hide a field."""
        is_session = len(key) >= _SHORTEST_SESSION and key in self._spellings and not self.is_secret(key)
        return MASK if is_session else key.encode(errors="replace").decode()

    def _learn(self, secrets: Iterable[str], shortest: int) -> None:
        self._pattern = None
        for secret in {one.encode(errors="replace").decode() for one in secrets}:
            if len(secret.strip()) >= shortest:
                quoted = (json.dumps(secret), json.dumps(secret, ensure_ascii=False), repr(secret))
                self._spellings |= {secret, *(one[1:-1] for one in quoted), html.escape(secret)}
                self._spellings |= {quote(secret), quote(secret, safe=""), quote_plus(secret)}

    def _secrets(self, value: Any, secret: bool = False) -> Iterator[str]:
        if isinstance(value, dict):
            for key, item in value.items():
                yield from self._secrets(item, secret or self.is_secret(str(key)))
        elif isinstance(value, list | tuple):
            for item in value:
                yield from self._secrets(item, secret)
        elif secret and value and not isinstance(value, bool):
            yield str(value)
        elif isinstance(value, str):
            yield from (m[0][len(m[1]) :] for m in _IN_QUERY.finditer(value) if self.is_secret(m[2]))
            if value.startswith(("{", "[")):
                with suppress(ValueError, RecursionError):
                    yield from self._secrets(json.loads(value))
