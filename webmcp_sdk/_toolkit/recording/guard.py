"""The last check of a draft: it must hold no password, cookie, token or typed value.

Drafting leaves these out by design. This looks for them in what it produced, and removes any that it finds.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from webmcp_sdk._core.json_values import leaves
from webmcp_sdk._core.scrubbing.names import Secrecy, secrecy_of_field
from webmcp_sdk._core.scrubbing.values import CREDENTIAL, is_opaque, looks_random
from webmcp_sdk._toolkit.recording.model import Exchange, Recording
from webmcp_sdk._toolkit.suggest.draft import Draft, Json, Proposal

GAP = "…"

_PROSE = ("description", "title", "confirm")
# A tool still sends the right request without these.
_DISPENSABLE = ("success", "errors", "extract", "result", "navigate")
_SCHEMA_VALUES = ("default", "examples", "enum", "const", "pattern")
_SHORTEST_VALUE = 4
_LONGEST_ANSWER_WITH_TOKEN = 20_000


def guarded(proposal: Proposal, recording: Recording) -> Proposal:
    """Removes the private values from the proposal, and returns it."""
    private = PrivateValues(recording, proposal.drafts)
    for number, draft in enumerate(proposal.drafts, 1):
        if private.blank_key(draft.name) != draft.name:
            rename(proposal.drafts, draft, f"job_{number}")
        _guard_tool(draft, private)
    for key in proposal.settings.keys() - {"upstream"}:
        setting = proposal.settings[key]
        holder = setting if key in ("values", "headers") else proposal.settings
        for name in list(setting) if holder is setting else [key]:
            if private.is_in(holder[name]):
                del holder[name]
                proposal.notes.append(f"'{name}' was left out of the settings: it held a recorded value.")
    proposal.notes = private.blank(proposal.notes)
    proposal.problems = private.blank(proposal.problems)
    return proposal


def rename(drafts: list[Draft], draft: Draft, name: str) -> None:
    """Renames a tool, also where other tools name it."""
    for other in drafts:
        for option in ("lookup", "preview"):
            if other.options.get(option) == draft.name:
                other.options[option] = name
    draft.name = name


def _guard_tool(draft: Draft, private: "PrivateValues") -> None:
    is_broken = private.is_in(draft.address)
    draft.address = private.blank(draft.address)
    for option, value in list(draft.options.items()):
        if option == "input":
            draft.options[option] = _guarded_schema(value, private)
        elif option in _DISPENSABLE and private.is_in(value):
            del draft.options[option]
            draft.advice.append(f"Add `{option}` yourself. The drafted one held a recorded value.")
        elif option not in ("lookup", "preview", "unchanged", "sensitive", "send") and private.is_in(value):
            draft.options[option] = private.blank(value)
            is_broken = is_broken or option not in _PROSE
    if is_broken:
        draft.held = f"its request held a recorded value. Put a placeholder where it has {GAP}"
    draft.held, draft.note, draft.advice = private.blank([draft.held, draft.note, draft.advice])


def _guarded_schema(schema: Any, private: "PrivateValues") -> Any:
    if not isinstance(schema, dict):
        return schema
    kept: Json = {}
    for key, value in schema.items():
        if key == "properties":
            kept[key] = {
                private.blank_key(name): _guarded_schema(item, private) for name, item in value.items()
            }
        elif key == "required":
            kept[key] = [private.blank_key(name) for name in value]
        elif key in _PROSE:
            kept[key] = private.blank(value)
        elif key not in _SCHEMA_VALUES or not private.is_in(value):
            kept[key] = _guarded_schema(value, private)
    return kept


class PrivateValues:
    """The secrets of a recording, and the texts that the owner typed.

    A typed text that the site had shown before is the site's own word, such as "issue" or "password".
    """

    def __init__(self, recording: Recording, drafts: list[Draft]) -> None:
        self._exchanges = recording.exchanges
        secrets = set(secrets_in(recording))
        self._typed: dict[str, float] = {}  # each text, and when it was first typed
        for time, text in sorted(_typed_texts(recording, drafts)):
            if len(text) >= _SHORTEST_VALUE:
                self._typed.setdefault(text, time)
        # A password that is a plain word is looked for as any typed word is.
        self._secrets = {text for text in secrets if not _is_plain(text)}
        self._was_shown: dict[str, bool] = {}
        self._spellings = {
            spelling.lower(): text
            for text in sorted(self._secrets | self._typed.keys(), key=len, reverse=True)
            for spelling in (text, quote(text), quote(text, safe=""), quote_plus(text), *_slugs(text))
        }

    def is_in(self, value: Any) -> bool:
        return bool(self.blank(value) != value)

    def blank(self, value: Any) -> Any:
        """Returns a copy of a JSON value, with a gap for each private value."""
        if isinstance(value, dict):
            return {self.blank_key(key): self.blank(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.blank(item) for item in value]
        return self._blank_text(value, with_words=True) if isinstance(value, str) else value

    def blank_key(self, key: str) -> str:
        return self._blank_text(key, with_words=False)

    def _blank_text(self, text: str, with_words: bool) -> str:
        text = CREDENTIAL.sub(GAP, text)
        lowered = text.lower()
        for spelling, value in self._spellings.items():
            if spelling not in lowered:
                continue
            if value in self._secrets:
                pattern = re.escape(spelling)
            elif not _is_plain(value):
                pattern = rf"(?<![^\W_]){re.escape(spelling)}(?![^\W_])"
            elif with_words:
                # As a part of a path, a selector or a placeholder, a plain word is the site's.
                pattern = rf"(?<![\w./#{{\[-]){re.escape(spelling)}(?![\w/\[=-]|\.\w)"
            else:
                continue
            if re.search(pattern, text, re.IGNORECASE) and not self._is_sites_own(value):
                text = re.sub(pattern, GAP, text, flags=re.IGNORECASE)
        return text

    def _is_sites_own(self, value: str) -> bool:
        if value in self._secrets:
            return False
        if value not in self._was_shown:
            earlier = (each for each in self._exchanges if each.started < self._typed[value])
            word = value.lower()
            self._was_shown[value] = any(
                word in each.url.path.lower() or word in (each.text or "").lower() for each in earlier
            )
        return self._was_shown[value]


def secrets_in(recording: Recording) -> Iterator[str]:
    """Yields the recording's passwords, cookies and tokens."""
    for action in recording.actions:
        if action.type == "password" and len(action.value) >= _SHORTEST_VALUE:
            yield action.value
    stored = [(each.local | each.session) for each in recording.storage]
    pairs = {pair for store in stored for pair in store.items()}
    pairs |= {pair for key, text in pairs for pair in named_texts(_parsed(text), key)}
    cookies: set[tuple[str, str]] = set()
    for exchange in recording.exchanges:
        pairs.update(_named_values(exchange))
        cookies.update(exchange.cookies.items(), exchange.set_cookies.items())
    for name, text in pairs | cookies:
        secrecy = secrecy_of_field(name)
        is_password = secrecy >= Secrecy.CERTAIN and len(text) >= _SHORTEST_VALUE and " " not in text
        is_token = (secrecy or (name, text) in cookies) and _may_be_token(text)
        if (is_password or is_token) and not text.startswith(("/", "%2F", "http")):
            yield from (text, unquote(text))


def named_texts(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Yields each text in a JSON value, with the nearest key above it."""
    return ((key, leaf) for key, leaf in leaves(value, name) if isinstance(leaf, str))


def _named_values(exchange: Exchange) -> Iterator[tuple[str, str]]:
    yield from exchange.url.params.multi_items()
    yield from exchange.body.fields
    yield from named_texts(exchange.body.json)
    for name, value in exchange.request_headers.multi_items():
        if name != "cookie":
            yield name, value.rpartition(" ")[2]  # without a scheme such as `Bearer`
    if "json" in exchange.media_type and len(exchange.text or "") < _LONGEST_ANSWER_WITH_TOKEN:
        # An answer also names secrets to say what is wrong with them, as in {"password": "too_short"}.
        yield from (pair for pair in named_texts(_parsed(exchange.text or "")) if _may_be_token(pair[1]))


def _typed_texts(recording: Recording, drafts: list[Draft]) -> Iterator[tuple[float, str]]:
    """Without `record`, the arguments of the calls are what is known to have come from the owner."""
    texts = [(each.time, each.value) for each in recording.actions if each.kind == "type"]
    for call in (call for draft in drafts for call in draft.calls):
        texts += [(call.time, text) for _, text in named_texts(call.arguments)]
    for time, text in texts:
        yield time, text.strip()
        if "\n" in text:
            yield from ((time, line.strip()) for line in text.splitlines() if " " in line.strip())


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def _may_be_token(text: str) -> bool:
    return looks_random(text) or (len(text) >= 8 and is_opaque(text) and any(map(str.isdigit, text)))


def _is_plain(text: str) -> bool:
    """True for a word or a number, which a site may well use too."""
    return len(text) <= 12 and (text.isalpha() or text.isdigit())


def _slugs(text: str) -> list[str]:
    words = re.findall(r"[^\W_]+", text)
    return [mark.join(words) for mark in "-_ "] if len(words) > 1 and len(text) >= 8 else []
