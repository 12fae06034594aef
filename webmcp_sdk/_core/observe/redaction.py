"""Prepares arguments and results for telemetry, by removing secrets and cutting them to size."""

import json
import re
from typing import Any

from webmcp_sdk._core.answer import compact
from webmcp_sdk._core.results.truncation import with_ellipses
from webmcp_sdk._core.scrubbing.rules import Rules
from webmcp_sdk._core.scrubbing.scrubber import TELEMETRY, Scrubber
from webmcp_sdk._core.scrubbing.values import looks_random

MAX_CAPTURED_CHARS = 4_000
# Every text is searched for every secret, inside the request. With more of them, nothing is captured.
_MOST_SECRETS = 32
_SHORTEST_ISSUED = 8  # a site's `"pin": 1` must not blank every 1
_LONG_WORD = re.compile(r"[\w.+/=~%-]{16,}", re.ASCII)


class Redactor:
    """Prepares the content of one call for export.

    `masks_random` is for a site whose pages hold secrets that the server may not know. Whatever looks random
    could be one of them.
    """

    def __init__(
        self,
        arguments: dict[str, Any],
        sensitive: frozenset[str],
        rules: Rules | None = None,
        *,
        masks_random: bool = False,
    ) -> None:
        self._arguments, self._masks_random = arguments, masks_random
        self._scrubber = Scrubber(TELEMETRY, rules, secret=sensitive)
        self.secrets = {text for text in self._scrubber.secrets_in(arguments) if text.strip()}

    def arguments(self) -> str:
        return self._captured(self._arguments, self.secrets)

    def result(self, text: str) -> str:
        result = json.loads(text)
        issued = [secret for secret in self._scrubber.secrets_in(result) if len(secret) >= _SHORTEST_ISSUED]
        return self._captured(result, self.secrets.union(issued))

    def text(self, text: str) -> str:
        return str(self._scrubbed(text, self.secrets))

    def _captured(self, value: Any, secrets: set[str]) -> str:
        fitted = with_ellipses(self._scrubbed(value, secrets), MAX_CAPTURED_CHARS)
        return compact(fitted).encode("utf-8", "replace").decode()

    def _scrubbed(self, value: Any, secrets: set[str]) -> Any:
        if len(secrets) > _MOST_SECRETS:
            return TELEMETRY.mask
        self._scrubber.learn_values(secrets)
        scrubbed = self._scrubber.data(value)
        return _without_random(scrubbed) if self._masks_random else scrubbed


def _without_random(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_random(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_random, value))
    if isinstance(value, str):
        return _LONG_WORD.sub(lambda word: TELEMETRY.mask if looks_random(word[0]) else word[0], value)
    return value
