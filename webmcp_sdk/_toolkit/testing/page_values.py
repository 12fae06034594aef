"""The page's storage, and the site's `values` and `headers`. The script's counterpart is site-values.js."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from typing import Any
from urllib.parse import quote, unquote

import httpx
from selectolax.lexbor import LexborHTMLParser

from webmcp_sdk._core.declare.page_values import Source
from webmcp_sdk._core.declare.placeholders import TOKEN, names_in
from webmcp_sdk._core.declare.value_reading import as_text, at_path, texts_to_mask, value_in
from webmcp_sdk._core.publish.catalog import CATALOG_PATH
from webmcp_sdk._core.results.inline_json import inline_json
from webmcp_sdk._toolkit.testing.arguments import Definition, NotDispatched

_MASK = "***[masked]***"
_MASK_NOTE = "Secrets are masked in this result. Never send a mask back."
_NOT_FETCHED = "The page could not fetch a value that the call needs. Try again."


class PageState:
    """What the visitor's page holds.

    Args:
        http: Gives the visitor's HTTP client.
        page: Gives the path that the visitor is on.
    """

    def __init__(self, http: Callable[[], Any], page: Callable[[], str]) -> None:
        self.local_storage: dict[str, str] = {}
        self.session_storage: dict[str, str] = {}
        self.globals: dict[str, Any] = {}
        self._http, self._page = http, page
        self._headers: dict[str, str] = {}  # as of the latest reading
        self._secrets: set[str] = set()
        self._has_value: dict[str, bool] = {}

    def catalog(self) -> dict[str, Any]:
        """Returns the site's catalog, with the tools whose `when` holds."""
        self._headers = {}
        catalog: dict[str, Any] = self._http().get(CATALOG_PATH).raise_for_status().json()
        if not (catalog.get("values") or catalog.get("headers")):
            return catalog
        if self._add_headers not in (hooks := self._http().event_hooks["request"]):
            hooks.append(self._add_headers)
        self._secrets = set()
        has_value = self._deciding_values(catalog)
        if self._headers and catalog["perVisitor"]:
            catalog = self._http().get(CATALOG_PATH).raise_for_status().json()
        catalog["tools"] = [
            tool
            for tool in catalog["tools"]
            if "when" not in tool or tool["when"]["wanted"] is has_value.get(tool["when"]["value"])
        ]
        return catalog

    def _deciding_values(self, catalog: Definition) -> dict[str, bool]:
        """Returns whether the page has each value that a `when` names. If a fetch fails, nothing changes."""
        with suppress(NotDispatched):
            values = self.read(
                catalog, [tool["when"]["value"] for tool in catalog["tools"] if "when" in tool]
            )
            self._has_value = {name: value is not None for name, value in values.items()}
        return self._has_value

    def read(self, catalog: Definition, names: Iterable[str]) -> dict[str, Any]:
        """Reads the named values and the headers'. A missing one is None. Raises NotDispatched."""
        sources = _sources(catalog)
        wanted = {*names, *names_in(catalog.get("headers")), *catalog.get("digests", {}).values()}
        in_page = cache(lambda: LexborHTMLParser(self._http().get(self._page(), follow_redirects=True).text))
        values = {
            name: self._from_page(name, source, in_page)
            for name, source in sources.items()
            if name in wanted and source.kind != "fetch"
        }
        headers = _filled_headers(catalog, values)
        fetch = cache(lambda path: self._fetch(path, headers))
        fetch_page = cache(self._fetch_page)
        for name in wanted & sources.keys() - values.keys():
            source = sources[name]
            if source.inner:
                values[name] = value_in_html(fetch_page(source.key), source.inner)
            else:
                values[name] = value_in(fetch(source.key), source)
        self._headers = _filled_headers(catalog, values) | {
            header: sha256(as_text(values[name]).encode()).hexdigest()
            for header, name in catalog.get("digests", {}).items()
            if values[name] is not None
        }
        self._secrets.update(texts_to_mask(values))
        return values

    def take_saves(self, body: Any, flags: set[str]) -> Any:
        """Stores what an answer carries, and returns its body as it would be without `save`."""
        if "save" not in flags:
            return body
        for store, key, text in body["response"].pop("save"):
            if store == "cookie":
                self._set_cookie(key, text)
            elif text is None:
                getattr(self, store).pop(key, None)
            else:
                getattr(self, store)[key] = text
        if "response" in body["response"]:
            return body | body["response"]
        flags.discard("split")
        return body["result"]

    def masked(self, catalog: Definition, result: dict[str, Any]) -> dict[str, Any]:
        """Masks the values that the server could not, since the call did not send them."""
        sources = _sources(catalog)
        if not sources:
            return result
        at_hand = [
            name
            for name, source in sources.items()
            if source.kind != "fetch" and (source.kind != "global" or source.key in self.globals)
        ]
        self.read({"values": catalog["values"]}, at_hand)
        spellings = {form for text in self._secrets for form in (text, quote(text, safe="!'()*"))}
        clean: dict[str, Any] = _masked(result, sorted(spellings, key=len, reverse=True))
        if clean == result or "Secrets are masked" in str(clean.get("note")):
            return clean
        return clean | {"webmcp_note" if "note" in clean else "note": _MASK_NOTE}

    def headers_left_out(self, catalog: Definition, tool: Definition) -> list[str]:
        """Returns the site's headers that the latest reading lacks. A sign-in has no token yet."""
        when = tool.get("when", {})
        absent = None if when.get("wanted") else when.get("value")
        present = {name.lower() for name in (*self._headers, *self._http().headers, *tool.get("headers", ()))}
        return [
            name
            for name, template in catalog.get("headers", {}).items()
            if name.lower() not in present and absent not in names_in(template)
        ]

    def _add_headers(self, request: httpx.Request) -> None:
        """Adds the site's `headers` to a request.

        Only the script's own requests get them. A form's page is fetched as a person would open it.
        """
        is_own = "WebMCP-Call" in request.headers or "WebMCP-Asks" in request.headers
        if is_own or request.url.path.endswith(CATALOG_PATH):
            for name, text in self._headers.items():
                request.headers.setdefault(name, text)

    def _from_page(self, name: str, source: Source, page: Callable[[], LexborHTMLParser]) -> Any:
        if source.kind == "global":
            if source.key not in self.globals:
                raise LookupError(
                    f"The value {name} is in the page's variable {source.key}, and "
                    "ToolClient runs no scripts. "
                    f"Set client.globals[{source.key!r}] to its content, or to None if the page lacks it."
                )
            return value_in(json.dumps(self.globals[source.key]), source)
        if source.kind in ("meta", "script"):
            return value_in_html(page(), source)
        if source.kind == "cookie":
            return value_in(self._readable_cookie(source.key), source)
        return value_in(getattr(self, source.kind).get(source.key), source)

    def _readable_cookie(self, name: str) -> str | None:
        for cookie in self._http().cookies.jar:
            is_hidden = any(
                map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "httpOnly", "HTTPOnly"))
            )
            if cookie.name == name and not is_hidden:
                return unquote(cookie.value or "")
        return None

    def _set_cookie(self, name: str, text: str | None) -> None:
        value = quote(text or "", safe="!'()*")
        line = f"{name}={value}; Path=/{'; Max-Age=0' if text is None else ''}"
        request = httpx.Request("GET", str(self._http().base_url))
        self._http().cookies.extract_cookies(
            httpx.Response(200, headers={"Set-Cookie": line}, request=request)
        )

    def _fetch(self, path: str, headers: dict[str, str]) -> str | None:
        response = self._get(path, headers, follow_redirects=False)
        text: str = response.text.strip()
        return text if response.is_success and not text.startswith("<") else None

    def _fetch_page(self, path: str) -> LexborHTMLParser:
        """A refusal gives an empty page, and so does a redirect to another origin."""
        response = self._get(path, {"Accept": "text/html"}, follow_redirects=True)
        is_own = response.url.netloc == self._http().base_url.netloc
        return LexborHTMLParser(response.text if response.is_success and is_own else "")

    def _get(self, path: str, headers: dict[str, str], *, follow_redirects: bool) -> Any:
        try:
            response = self._http().get(path, headers=headers, follow_redirects=follow_redirects)
        except httpx.TransportError:
            raise NotDispatched("network", _NOT_FETCHED) from None
        if response.status_code >= 500 or response.status_code == 429:
            raise NotDispatched("unavailable", _NOT_FETCHED)
        return response


def note_headers_left_out(result: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """Adds a likely cause to the site's 401 or 403."""
    if not (names and result.get("isError") and result.get("code") in ("unauthenticated", "forbidden")):
        return result
    sentence = f"These headers were left out, since the page lacks their values: {', '.join(names)}."
    key = "webmcp_note" if "note" in result else "note"
    return result | {key: " ".join(filter(None, (result.get(key), sentence)))}


def value_in_html(page: LexborHTMLParser, source: Source) -> Any:
    """A value whose source is `meta` or `script`, or None."""
    if source.kind == "meta":
        tags = (node.attributes for node in page.css("meta"))
        return value_in(
            next((tag.get("content") for tag in tags if tag.get("name") == source.key), None), source
        )
    found = at_path(inline_json(page.root, source.key), source.path or ()) if page.root else None
    return None if found is False or found == "" else found


def _sources(catalog: Definition) -> dict[str, Source]:
    return {name: Source.from_published(source) for name, source in catalog.get("values", {}).items()}


def _filled_headers(catalog: Definition, values: dict[str, Any]) -> dict[str, str]:
    headers = {
        name: TOKEN.sub(lambda match: match[1] or as_text(values[match[2]]), template).strip()
        for name, template in catalog.get("headers", {}).items()
        if all(values.get(value) is not None for value in names_in(template))
    }
    for name, text in headers.items():
        if re.search(r"[^\t -~]", text):
            problem = f"The page's value for the header {name} is not one line of plain text."
            raise NotDispatched("unavailable", problem)
    return headers


def _masked(value: Any, secrets: list[str]) -> Any:
    if isinstance(value, dict):
        return {_masked(key, secrets): _masked(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, secrets) for item in value]
    if not isinstance(value, str):
        return _MASK if as_text(value) in secrets else value
    for secret in secrets:
        value = value.replace(secret, _MASK)
    return value
