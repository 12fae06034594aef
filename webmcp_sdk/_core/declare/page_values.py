"""The settings `values` and `headers`: what the script reads in the page, and how it sends that."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from webmcp_sdk._core.declare.errors import DeclarationError, choices
from webmcp_sdk._core.declare.placeholders import names_in
from webmcp_sdk._core.scrubbing.scrubber import Scrubber
from webmcp_sdk._core.scrubbing.values import is_opaque

# The page's own code writes these. The site's server writes the other sources, perhaps anew for each page.
STORES = ("local_storage", "session_storage", "cookie")
SOURCES = (*STORES, "meta", "script", "fetch", "global")

_KEYS = (*SOURCES, "json", "page")
_NAME = re.compile(r"[A-Za-z_]\w{0,63}", re.ASCII)
_PATH = re.compile(r"([\w$@-]+|\[\d+\])(\.[\w$@-]+|\[\d+\])*")
_SITE_PATH = re.compile(r"/(?![/\\])[^\s#{}]*")
_CREDENTIAL = re.compile("auth|token|jwt|key|secret|session|user|account|tenant", re.IGNORECASE)
_NONCE = re.compile("[cx]srf|nonce", re.IGNORECASE)
_HEADER_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")
# A browser drops these without a word, or the script sets them itself.
_RESERVED_HEADER = re.compile(
    "accept-(charset|encoding)|access-control-request-.*|connection|content-(length|type)|cookie2?|date|dnt"
    "|expect|host|keep-alive|origin|referer|set-cookie|te|trailer|transfer-encoding|upgrade|user-agent|via"
    "|(proxy|sec|webmcp)-.*"
)


class SettingMistake(ValueError):
    """A mistake in a setting. `place` holds the keys that lead to it, so that a file's line can be found."""

    def __init__(self, place: tuple[str, ...], problem: str) -> None:
        super().__init__(f"{'.'.join(place)} {problem}")
        self.place = place


@dataclass(frozen=True, slots=True)
class Source:
    """Where the page has a value."""

    kind: str  # one of SOURCES
    key: str  # a key, a name, the text before the JSON, or an address
    path: tuple[str, ...] | None = None  # into its JSON. None takes the text as it is
    inner: "Source | None" = None  # if a whole page is fetched, where that page has the value

    def published(self) -> dict[str, Any]:
        parts = {"path": self.path, "inner": self.inner and self.inner.published()}
        given = {name: part for name, part in parts.items() if part is not None}
        return {"kind": self.kind, "key": self.key} | given

    @classmethod
    def from_published(cls, published: Mapping[str, Any]) -> "Source":
        inner = cls.from_published(published["inner"]) if "inner" in published else None
        return cls(published["kind"], published["key"], published.get("path"), inner)


@dataclass(frozen=True)
class PageValues:
    sources: Mapping[str, Source] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)  # templates, by the name in lower case

    @cached_property
    def identifies_visitor(self) -> dict[str, bool]:
        """For each header that has a value, whether it tells visitors apart.

        A nonce from the site's server may differ on each page, and the cookies that earned it already count.
        """
        own = {name for name, source in self.sources.items() if source.kind in (*STORES, "global")}
        own = {name for name in own if not _NONCE.search(name)}
        return {
            name: name == "authorization" or not (_NONCE.search(name) or own.isdisjoint(names_in(template)))
            for name, template in self.headers.items()
            if names_in(template)
        } | dict.fromkeys(self.digests, True)

    @cached_property
    def digests(self) -> dict[str, str]:
        """The stored credentials that no header has, each under the header that carries its digest.

        They travel in `body`, and a question about a duplicate has no body.
        """
        in_headers = names_in(self.headers)
        described = {
            name: " ".join((name, source.key, *(source.path or ())))
            for name, source in self.sources.items()
            if source.kind.endswith("storage") and name not in in_headers
        }
        names = [
            name for name, text in described.items() if _CREDENTIAL.search(text) and not _NONCE.search(text)
        ]
        return {f"webmcp-value-{number}": name for number, name in enumerate(sorted(names))}

    @cached_property
    def has_unsent(self) -> bool:
        """Whether a call may go without one of the values. The server then cannot know it in a response."""
        in_headers = names_in(self.headers)
        return any(
            source.kind != "cookie" and name not in in_headers for name, source in self.sources.items()
        )

    def published(self) -> dict[str, Any]:
        values = {name: source.published() for name, source in self.sources.items()}
        parts = {"values": values, "headers": dict(self.headers), "digests": self.digests}
        return {key: part for key, part in parts.items() if part}


def read_page_values(values: object, headers: object) -> PageValues:
    """Checks the settings `values` and `headers`. Raises SettingMistake."""
    sources = {
        name: _source(name, given)
        for name, given in _mapping("values", values, '{"token": {"local_storage": "token"}}').items()
    }
    return PageValues(sources, _headers(headers, sources))


def _headers(headers: object, sources: Collection[str]) -> dict[str, str]:
    templates: dict[str, str] = {}
    for name, template in _mapping("headers", headers, '{"Authorization": "Bearer {token}"}').items():
        if name.lower() in templates:
            raise SettingMistake(("headers", name), "is given twice. Keep one.")
        templates[name.lower()] = _header(name, template, sources)
    return templates


def read_tool_headers(headers: object, unchanged: Collection[str] = ()) -> Mapping[str, str]:
    """Checks the option `headers` of one tool, which has only constants and the record's version."""
    if any(name not in unchanged for name in names_in(headers)):
        raise DeclarationError(
            "headers= of a tool takes no placeholder, except a name in unchanged=. "
            "Put one of `values` in the site's `headers`."
        )
    try:
        return _headers(headers, unchanged)
    except SettingMistake as mistake:
        raise DeclarationError(str(mistake)) from None


def _mapping(setting: str, given: object, example: str) -> Mapping[str, Any]:
    if given is not None and not (isinstance(given, Mapping) and all(isinstance(key, str) for key in given)):
        raise SettingMistake((setting,), f"is not a mapping of names. Write it like {example}.")
    return given or {}


def _source(name: str, given: object) -> Source:
    place = ("values", name)
    if not _NAME.fullmatch(name) or name == "lookup":
        raise SettingMistake(place, "cannot be a value's name. Use letters, digits and _, and not 'lookup'.")
    if not isinstance(given, Mapping):
        raise SettingMistake(place, 'does not say where the page has it. Write {"local_storage": "token"}.')
    for key in given:
        if key not in _KEYS:
            raise SettingMistake(place, f"takes no {key!r}. {choices(key, _KEYS)}")
    kinds = [kind for kind in SOURCES if kind in given]
    if len(kinds) != 1:
        raise SettingMistake(place, f"needs exactly one source. Give one of {', '.join(kinds or SOURCES)}.")
    kind, key = kinds[0], given[kinds[0]]
    if not (isinstance(key, str) and key.strip()):
        raise SettingMistake((*place, kind), "is not text. Give the name under which the page has the value.")
    for option, example in (("fetch", "/ajax?action=nonce"), ("page", "/account")):
        if option in given and not _SITE_PATH.fullmatch(str(given[option])):
            raise SettingMistake((*place, option), f'is no path of this site. Write it like "{example}".')
    if "page" in given and kind not in ("meta", "script"):
        raise SettingMistake((*place, "page"), "goes only with `meta` or `script`. Leave it out.")
    path = _path((*place, "json"), given["json"]) if "json" in given else None
    if kind == "global":
        first, *rest = _path((*place, kind), key.removeprefix("window."))
        return Source(kind, first, (*rest, *(path or ())))
    source = Source(kind, key, path or (() if kind == "script" else path))
    return Source("fetch", given["page"], inner=source) if "page" in given else source


def _path(place: tuple[str, ...], text: object) -> tuple[str, ...]:
    if not (isinstance(text, str) and _PATH.fullmatch(text)):
        raise SettingMistake(place, 'is not a path of keys. Write it like "current.token" or "users[0].id".')
    # As in JMESPath, `@` is the whole value.
    return () if text == "@" else tuple(re.findall(r"[\w$@-]+", text))


def _header(name: str, template: object, sources: Collection[str]) -> str:
    place = ("headers", name)
    if not _HEADER_NAME.fullmatch(name):
        raise SettingMistake(place, 'is no header\'s name. Write it like "X-Nonce".')
    if _RESERVED_HEADER.fullmatch(name.lower()):
        raise SettingMistake(place, "is set by the browser or the SDK. Leave it out.")
    if not (isinstance(template, str) and template.strip() and template.isascii() and template.isprintable()):
        raise SettingMistake(place, 'is not one line of ASCII text. Quote it, as in "{nonce}".')
    for value in names_in(template):
        if value not in sources:
            fix = choices(value, sources) if sources else "Say in `values` where the page has it."
            raise SettingMistake(place, f"uses {value!r}, which is not in `values`. {fix}")
    if not names_in(template):
        if re.search(r"\{[^\"]*$|^[^{]*\}", template):
            raise SettingMistake(place, "has a broken placeholder. Write {name}.")
        if is_opaque(template.split()[-1]) and Scrubber().is_secret(name, template):
            problem = "would publish a secret to every visitor. Read it from the page, with `values`."
            raise SettingMistake(place, problem)
    return template.strip()
