"""Finds where the page had each token that a request carried: the settings `values`, `headers` and `csrf`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from webmcp_sdk._core.results.document import parse
from webmcp_sdk._core.results.inline_json import inline_json
from webmcp_sdk._core.scrubbing.values import looks_random
from webmcp_sdk._toolkit.recording.jobs import values
from webmcp_sdk._toolkit.recording.jobs.history import History, json_of
from webmcp_sdk._toolkit.recording.jobs.routes import Routes
from webmcp_sdk._toolkit.recording.jobs.tries import Try
from webmcp_sdk._toolkit.recording.model import Exchange
from webmcp_sdk._toolkit.suggest.draft import Json
from webmcp_sdk._toolkit.suggest.page import resolved

AUTH_TOKEN = "auth_token"
_OWN_KEY = "webmcp_token"
_AGAINST_FORGERY = re.compile(r"[cx]srf|authenticity|verification|^_?token$|sectok|sesskey", re.IGNORECASE)
_MARKER = re.compile(r"""["']?[A-Za-z_$][\w$-]*["']?\s*[:=(]\s*(?=["']$)""")
_TOKEN_ADDRESS = re.compile(
    r"""["']((?:https?:)?\\?/[^"'\s]*(?:nonce|csrf|token)[^"'\s]*)["']""", re.IGNORECASE
)
_NEARBY_CHARS = 400
_MOST_PAGES = 30
_PATH_KEY = re.compile(r"[\w$@-]+")


class Tokens:
    """The values that the drafted tools read in the page."""

    def __init__(self, history: History, routes: Routes, sign_ins: list[Try]) -> None:
        self._history, self._routes, self._sign_ins = history, routes, sign_ins
        self.sources: dict[str, Json] = {}
        self.csrf: Json = {}
        self.saves: list[Json] = []  # what the sign-in stores
        self.notes: list[str] = []
        self._names: dict[str, str | None] = {}

    @property
    def sign_in_value(self) -> str | None:
        """The value that a page has only while its visitor is signed in."""
        return AUTH_TOKEN if AUTH_TOKEN in self.sources else None

    def use_csrf(self, token: str, one: Try, way: str, name: str) -> bool:
        """Has the setting `csrf` send a token as this header or field, if it can. It renews a stale one."""
        if not _AGAINST_FORGERY.search(name) and way == "header":
            return False
        for source in self._csrf_sources(token, one):
            if "hidden" in source and way == "header" and self._in_every_page(token, one):
                return False
            wanted = {**source, way: name}
            if "cookie" not in source and (
                page := self._page_with(source.get("meta") or source["hidden"], is_renewed=True)
            ):
                wanted["page"] = page
            is_same_source = not self.csrf or source.items() <= self.csrf.items()
            if is_same_source and self.csrf.get(way, name) == name:
                self.csrf |= wanted
                return True
        return False

    def name_of(self, token: str, one: Try, hint: str) -> str | None:
        """Returns the name of the value that gives a token, or None if nothing shows where it came from."""
        if token not in self._names:
            self._names[token] = self._declare(token, one, hint)
        return self._names[token]

    def assume_bearer(self) -> str | None:
        """Returns the value for a sign-in's token, where the recording lacks the header that carried it."""
        for one in self._sign_ins:
            for key, value in values.walk(json_of(one.exchange)):
                is_access = bool(key) and values.plain_name(key[-1]) in (
                    "token",
                    "access_token",
                    "access",
                    "jwt",
                )
                if is_access and isinstance(value, str) and looks_random(value):
                    return self.name_of(value, one, "authorization")
        return None

    def _declare(self, token: str, one: Try, hint: str) -> str | None:
        issued = self._issued(token)
        source = self._stored(token, one)
        if issued and (source is None or "cookie" not in source or not self._was_set(source["cookie"])):
            source = self._save(token, source, *issued)
        source = source or self._fetched(token, one) or self._in_page(token, one)
        if source is None:
            return None
        if known := next((name for name, each in self.sources.items() if each == source), None):
            return known
        is_sign_in = (issued is not None or hint == "authorization") and AUTH_TOKEN not in self.sources
        is_sign_in = is_sign_in and not _AGAINST_FORGERY.search(hint)
        name = AUTH_TOKEN if is_sign_in else "page_" + (values.plain_name(hint).removeprefix("x_") or "value")
        name = name if name not in self.sources else f"{name}_{len(self.sources) + 1}"
        self.sources[name] = source
        return name

    # What the sign-in gave.

    def _issued(self, token: str) -> tuple[Any, values.Key] | None:
        for one in self._sign_ins:
            answer = json_of(one.exchange)
            for key, value in values.walk(answer):
                if value == token:
                    return answer, key
        return None

    def _was_set(self, cookie: str) -> bool:
        return any(cookie in each.set_cookies for each in self._history.exchanges)

    def _save(self, token: str, source: Json | None, answer: Any, key: values.Key) -> Json:
        """Has the sign-in store its answer as the page's own script did."""
        if source is None:
            source = {"session_storage": _OWN_KEY if not self.saves else f"{_OWN_KEY}_{len(self.saves) + 1}"}
            self.notes.append(
                "A HAR file does not show where the page keeps its token, so the tools keep their own, and a "
                "person who signs in by hand does not get them. `webmcp record` finds the page's key."
            )
        store, name = next(iter(source.items()))
        stored = (
            next(
                _parsed(text)
                for kind, each, text in self._storage()
                if (kind, each) == (store, name) and token in text
            )
            if "json" in source
            else token
        )
        save = {store: name, "value": _rebuilt(stored, answer) or values.expression(key)}
        if not any(each.get(store) == name for each in self.saves):
            self.saves.append(save)
        return source

    # What the browser kept.

    def _storage(self) -> Iterator[tuple[str, str, str]]:
        for snapshot in reversed(self._history.recording.storage):
            stores = {
                "local_storage": snapshot.local,
                "session_storage": snapshot.session,
                "cookie": snapshot.cookies,
            }
            for kind, store in stores.items():
                yield from (
                    (kind, key, unquote(text) if kind == "cookie" else text) for key, text in store.items()
                )

    def _stored(self, token: str, one: Try) -> Json | None:
        cookies = (("cookie", name, text) for name, text in self._readable_cookies(one.exchange).items())
        for kind, key, text in (*self._storage(), *cookies):
            if text == token:
                return {kind: key}
            if token in text and (path := _path_to(token, _parsed(text))):
                return {kind: key, "json": path}
        return None

    def _readable_cookies(self, exchange: Exchange) -> dict[str, str]:
        lines = (
            line
            for each in self._history.exchanges
            if each.set_cookies
            for line in each.response_headers.get_list("set-cookie")
        )
        hidden = {line.partition("=")[0].strip() for line in lines if "httponly" in line.lower()}
        return {
            name: unquote(text).strip('"') for name, text in exchange.cookies.items() if name not in hidden
        }

    # What the site sent.

    def _fetched(self, token: str, one: Try) -> Json | None:
        for answer in self._history.before(one.exchange, self._history.exchanges, 300):
            text = answer.text or ""
            if answer.method != "GET" or answer.kind != "xhr" or token not in text:
                continue
            address = answer.url.copy_remove_param("_").raw_path.decode()
            if text.strip() == token:
                return {"fetch": address}
            if path := _path_to(token, json_of(answer)):
                return {"fetch": address, "json": path}
        return None

    def _pages_with(self, token: str, one: Try) -> Iterator[tuple[Exchange, LexborNode]]:
        pages = (each for each in self._history.shown_before(one.exchange) if token in (each.text or ""))
        return ((page, parse(page.text or "")) for page in pages)

    def _page_with(self, text: str, *, is_renewed: bool) -> str | None:
        """Returns a plain address to read a value from, if the visitor's own page will not do.

        Args:
            text: What a page with the value contains.
            is_renewed: The script fetches the visitor's page again after a sign-in, which changes a token.
        """
        history = self._history
        later = (
            history.after(self._sign_ins[0].exchange, history.documents, _MOST_PAGES)
            if self._sign_ins
            else []
        )
        pages = later or history.documents[:_MOST_PAGES]
        having = [each for each in pages if text in (each.text or "")]
        if len(having) == len(pages) and (is_renewed or not self._sign_ins):
            return None
        plain = (each.url.path for each in having if each.method == "GET" and self._is_plain(each))
        return min(plain, key=len, default=None)

    def _is_plain(self, page: Exchange) -> bool:
        return (
            not page.url.query
            and not self._routes.of(page.url).slots
            and not re.search("new|add|create|(log|sign)[_-]?in", page.url.path)
        )

    def _csrf_sources(self, token: str, one: Try) -> Iterator[Json]:
        yield from (
            {"cookie": name} for name, text in self._readable_cookies(one.exchange).items() if text == token
        )
        for _, root in self._pages_with(token, one):
            for kind, selector, attribute in (
                ("meta", "meta[name]", "content"),
                ("hidden", "input[name]", "value"),
            ):
                holders = (node.attributes for node in root.css(selector))
                yield from ({kind: each["name"]} for each in holders if each.get(attribute) == token)

    def _scripts_with(self, token: str, one: Try) -> Iterator[tuple[Exchange, str, Json | None]]:
        """Yields each inline script that has a token, with its page and the source that reads it there."""
        for page, root in self._pages_with(token, one):
            scripts = (node.text() for node in root.css("script:not([src])"))
            yield from ((page, each, _marker_of(token, each, root)) for each in scripts if token in each)

    def _in_every_page(self, token: str, one: Try) -> Json | None:
        pages = self._history.documents[:_MOST_PAGES]
        markers = (marker for _, _, marker in self._scripts_with(token, one) if marker)
        return next(
            (each for each in markers if all(each["script"] in (page.text or "") for page in pages)), None
        )

    def _in_page(self, token: str, one: Try) -> Json | None:
        for _, root in self._pages_with(token, one):
            for node in root.css("meta[name]"):
                if node.attributes.get("content") == token:
                    return self._from_any_page({"meta": node.attributes["name"]})
        if marker := self._in_every_page(token, one):
            return self._from_any_page(marker)
        for page, script, marker in self._scripts_with(token, one):
            if address := _renewal_address(page, script, token):
                return {"fetch": address}
            if marker:
                return self._from_any_page(marker)
        return None

    def _from_any_page(self, source: Json) -> Json:
        """Adds the page to fetch, so that a tool also works where the visitor's own page lacks the value."""
        [text, *_] = source.values()
        if page := self._page_with(text, is_renewed=False):
            return source | {"page": page}
        if any(text not in (each.text or "") for each in self._history.documents[-3:]):
            self.notes.append(f"Not every page has the value at `{text}`. Give it a `page` that does.")
        return source


def _renewal_address(page: Exchange, script: str, token: str) -> str | None:
    """Returns the address that a script names beside its token, for getting a new one."""
    at = script.index(token)
    found = _TOKEN_ADDRESS.search(script, max(at - _NEARBY_CHARS, 0), at + _NEARBY_CHARS)
    url = resolved(page.url, found[1].replace("\\/", "/")) if found else None
    if url is None or token in str(url) or any(map(looks_random, url.params.values())):
        return None
    return url.raw_path.decode()


def _marker_of(token: str, script: str, root: LexborNode) -> Json | None:
    """Returns the source for a token in an inline script: the text before it, or before its JSON."""
    at = script.index(token)
    nearest = _MARKER.search(script[max(at - 80, 0) : at])
    if nearest and inline_json(root, nearest[0].rstrip()) == token:
        return {"script": nearest[0].rstrip()}
    assignments = list(re.finditer(r"[A-Za-z_$][\w$.]*\s*[=(](?=\s*\{)", script[:at]))
    for found in reversed(assignments[-5:]):
        if path := _path_to(token, inline_json(root, found[0])):
            return {"script": found[0], "json": path}
    return None


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def _path_to(token: str, data: Any) -> str | None:
    for key, value in values.walk(data):
        if value == token and all(map(_PATH_KEY.fullmatch, key)):
            return ".".join(key) or "@"
    return None


def _rebuilt(stored: Any, answer: Any) -> str | None:
    """Returns the JMESPath that makes of a sign-in's answer what the page stored."""
    if stored is None or isinstance(stored, bool) or stored in (0, "", [], {}):
        return f"`{json.dumps(stored)}`"
    for key, part in (*values.objects_in(answer), *values.walk(answer)):
        if part == stored:
            return values.expression(key)
    if not isinstance(stored, dict):
        return None
    parts = {name: _rebuilt(inner, answer) for name, inner in stored.items()}
    fields = [f"{values.expression([name])}: {part}" for name, part in parts.items() if part]
    return "{" + ", ".join(fields) + "}" if fields else None
