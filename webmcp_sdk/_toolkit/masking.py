"""Keeps secrets out of reports, run files and the terminal."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote_plus

from webmcp_sdk._core.scrubbing.scrubber import REPORT, Scrubber

MASK = REPORT.mask
_SHORTEST_FOUND = 4  # a site's `"pin": 1` must not blank every 1
_SHORTEST_SESSION = 8  # nor its cookie `lang=en` every "en"


class Masker(Scrubber):
    """The scrubber of one report. It learns from what a command was given, and from what it saw."""

    def __init__(self, sensitive: Iterable[str] = ()) -> None:
        super().__init__(REPORT, secret=sensitive)

    def learn_given(self, data: Any) -> None:
        """Remembers the secrets in inputs and arguments, however short."""
        self.learn(data)

    def learn_found(self, data: Any) -> None:
        """Remembers the secrets in what a site returns or holds."""
        self.learn(data, shortest=_SHORTEST_FOUND)

    def learn_sign_in(self, state: dict[str, Any] | None) -> None:
        """Remembers a browser's cookies and stored values, since any of them may be the session."""
        if state:
            stored = [item for origin in state["origins"] for item in origin.get("localStorage", ())]
            values = [str(item.get("value", "")) for item in (*state["cookies"], *stored)]
            self.learn_values([*values, *map(unquote_plus, values)], shortest=_SHORTEST_SESSION)
            self.learn_found(values)

    def text(self, text: str, *, is_error: bool = False) -> str:
        return _encodable(super().text(text, is_error=is_error))

    def _key(self, name: str) -> str:
        return _encodable(super()._key(name))


def _encodable(text: str) -> str:
    """Replaces what UTF-8 cannot encode. A page can send half of a surrogate pair, which no file can hold."""
    return text.encode(errors="replace").decode()
