"""Arguments and results for telemetry, without their secrets."""

import json
from collections.abc import Iterator
from typing import Any

from webmcp_sdk._core.call.answer import compact
from webmcp_sdk._core.declare.secrets import looks_secret

REDACTED = "[redacted]"
MAX_CAPTURED_CHARS = 4_000
# Every text is searched for every secret, on the event loop. With more of them, nothing is captured.
_MAX_SPELLINGS = 64


class Redactor:
    """Removes secrets by name at any depth, and by value wherever the call's secret arguments are echoed."""

    def __init__(self, arguments: dict[str, Any], sensitive: frozenset[str]) -> None:
        self._arguments, self._sensitive = arguments, sensitive
        secrets = {text for text in self._secrets(arguments, False) if text.strip()}
        spellings = {form for text in secrets for form in (text, repr(text)[1:-1], json.dumps(text)[1:-1])}
        self._spellings = sorted(
            spellings | {" ".join(text.split()) for text in secrets}, key=len, reverse=True
        )

    def arguments(self) -> str:
        return _capped(self._clean(self._arguments))

    def result(self, text: str) -> str:
        result = json.loads(text)
        if self._spellings and result.get("isError") is True:
            # A validator may quote a secret in part or reworded, which no search for its value would find.
            result["error"] = REDACTED
        return _capped(self._clean(result))

    def _is_secret(self, name: str) -> bool:
        return name in self._sensitive or looks_secret(name)

    def _secrets(self, value: Any, secret: bool) -> Iterator[str]:
        if isinstance(value, dict):
            for name, item in value.items():
                yield from self._secrets(item, secret or self._is_secret(name))
        elif isinstance(value, list):
            for item in value:
                yield from self._secrets(item, secret)
        elif secret and value is not None and not isinstance(value, bool):
            yield str(value)

    def _clean(self, value: Any) -> Any:
        if len(self._spellings) > _MAX_SPELLINGS:
            return REDACTED
        if isinstance(value, dict):
            return {
                self._clean(name): REDACTED if self._is_secret(name) else self._clean(item)
                for name, item in value.items()
            }
        if isinstance(value, list):
            return [self._clean(item) for item in value]
        if isinstance(value, str):
            for spelling in self._spellings:
                value = value.replace(spelling, "\0")
            return value.replace("\0", REDACTED)
        return REDACTED if str(value) in self._spellings else value


def _capped(value: Any) -> str:
    text = compact(value).encode("utf-8", "replace").decode()
    return text if len(text) <= MAX_CAPTURED_CHARS else text[: MAX_CAPTURED_CHARS - 1] + "…"
