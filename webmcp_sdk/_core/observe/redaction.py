"""Arguments and results for telemetry, without their secrets."""

import base64
import html
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from webmcp_sdk._core.answer import compact
from webmcp_sdk._core.declare.secrets import looks_secret
from webmcp_sdk._core.observe.tokens import REDACTED, text_without_tokens

MAX_CAPTURED_CHARS = 4_000
# Every text is searched for every secret, inside the request. With more of them, nothing is captured.
_MOST_SECRETS = 32
_SHORTEST_DISGUISED = 4  # a shorter one would be found in any text


class Redactor:
    """Removes secrets by name at any depth, and by value wherever they are echoed."""

    def __init__(self, arguments: dict[str, Any], sensitive: frozenset[str]) -> None:
        self._arguments, self._sensitive = arguments, sensitive
        self.secrets = {text for text in self._secrets_in(arguments, False) if text.strip()}

    def arguments(self) -> str:
        return self._captured(self._arguments, self.secrets)

    def result(self, text: str) -> str:
        result = json.loads(text)
        issued = [secret for secret in self._secrets_in(result, False) if len(secret) >= 8]
        return self._captured(result, self.secrets.union(issued))

    def text(self, text: str) -> str:
        return (
            str(self._clean(text, _Echoes(self.secrets))) if len(self.secrets) <= _MOST_SECRETS else REDACTED
        )

    def _captured(self, value: Any, secrets: set[str]) -> str:
        clean = self._clean(value, _Echoes(secrets)) if len(secrets) <= _MOST_SECRETS else REDACTED
        return compact(_fitted(clean, MAX_CAPTURED_CHARS)).encode("utf-8", "replace").decode()

    def _is_secret(self, name: str) -> bool:
        return name in self._sensitive or looks_secret(name)

    def _secrets_in(self, value: Any, secret: bool) -> Iterator[str]:
        if isinstance(value, dict):
            for name, item in value.items():
                yield from self._secrets_in(item, secret or self._is_secret(name))
        elif isinstance(value, list):
            for item in value:
                yield from self._secrets_in(item, secret)
        elif inner := structure_in(value):
            yield from self._secrets_in(inner, secret)
        elif secret and value is not None and not isinstance(value, bool):
            yield str(value)

    def _clean(self, value: Any, echoes: "_Echoes") -> Any:
        if isinstance(value, dict):
            return {
                echoes.removed(name): REDACTED if self._is_secret(name) else self._clean(item, echoes)
                for name, item in value.items()
            }
        if isinstance(value, list):
            return [self._clean(item, echoes) for item in value]
        if inner := structure_in(value):
            return compact(self._clean(inner, echoes))
        if isinstance(value, str):
            return text_without_tokens(echoes.removed(value), self._sensitive).replace("\0", REDACTED)
        return REDACTED if str(value) in echoes.spellings else value


class _Echoes:
    """The ways in which a site gives a secret back: quoted, escaped, or encoded."""

    def __init__(self, secrets: set[str]) -> None:
        self.spellings = sorted({form for text in secrets for form in spellings(text)}, key=len, reverse=True)
        long = [text for text in secrets if len(text) >= _SHORTEST_DISGUISED]
        self._disguises = {_plain(form) for text in long for form in (text, *_encodings(text))}

    def removed(self, text: str) -> str:
        for spelling in self.spellings:
            text = text.replace(spelling, "\0")
        plain = _plain(text) if self._disguises else ""
        if any(disguise in plain for disguise in self._disguises):
            return REDACTED
        return text.replace("\0", REDACTED)


def spellings(text: str) -> set[str]:
    raw = text.encode("utf-8", "replace")
    quoted = (repr(text)[1:-1], json.dumps(text)[1:-1], html.escape(text), " ".join(text.split()))
    return {text, *quoted, quote(raw), quote(raw, safe=""), quote_plus(raw)}


def structure_in(value: Any) -> Any:
    """The object or list that a text holds as JSON, if it does."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return json.loads(value)
    return None


def _encodings(text: str) -> Iterator[str]:
    raw = text.encode("utf-8", "replace")
    yield raw.hex()
    # Inside a longer text, base64 depends on where the secret starts. Its ends mix with its neighbours.
    for shift in range(3):
        encoded = base64.b64encode(bytes(shift) + raw).decode()
        yield encoded[(shift * 4 + 2) // 3 : (shift + len(raw)) * 4 // 3]


def _plain(text: str) -> str:
    return html.unescape(unquote(unquote(text))).casefold().translate(_ALIKE)


_ALIKE = str.maketrans("+-_", "  /")  # a form's spaces, and base64's two alphabets


def _fitted(value: Any, room: int) -> Any:
    """The start of a value, whose JSON has at most so many characters. An ellipsis marks each cut."""
    if len(compact(value)) <= room:
        return value
    if isinstance(value, str):
        text = value[: max(room - 3, 0)]
        while text and (excess := len(compact(text)) + 1 - room) > 0:
            text = text[: -(excess + 5) // 6 or -1]  # an escape takes up to six characters
        return text + "…"
    if not isinstance(value, dict | list):
        return "…"
    kept: dict[Any, Any] = {}
    marker = len(',"…":"…"')
    room -= 1
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        room -= len(compact(key)) + 2 if isinstance(value, dict) else 1
        for_item = room if len(kept) == len(value) - 1 else room - marker
        if for_item < marker + 2:
            kept["…"] = "…"
            break
        kept[key] = _fitted(item, for_item)
        room -= len(compact(kept[key]))
    return kept if isinstance(value, dict) else list(kept.values())
