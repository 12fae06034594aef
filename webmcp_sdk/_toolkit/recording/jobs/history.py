"""What the browser had been shown when it made a request."""

import json
import re
from bisect import bisect_left
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import httpx

from webmcp_sdk._core.results.document import parse
from webmcp_sdk._toolkit.recording.model import Action, Exchange, Recording
from webmcp_sdk._toolkit.suggest.page import Page, resolved
from webmcp_sdk._toolkit.testing.form_link import addresses_in

# `webmcp record` drafts again and again while the recording grows.
_PAGES: WeakKeyDictionary[Exchange, Page] = WeakKeyDictionary()
_RECENT = 12
_MOST_JSON_CHARS = 2_000_000


def is_html(exchange: Exchange) -> bool:
    return bool(exchange.text) and "html" in exchange.media_type and exchange.redirect is None


def is_fragment(exchange: Exchange) -> bool:
    """Returns whether a script fetched a part of a page, such as a dialog."""
    return exchange.kind == "xhr" and not re.search(r"<(html|body)\b", exchange.text or "", re.IGNORECASE)


def page_of(exchange: Exchange) -> Page:
    """Returns the links and forms of an HTML answer."""
    if exchange not in _PAGES:
        _PAGES[exchange] = Page(exchange.url, exchange.text or "")
    return _PAGES[exchange]


def offered_by(page: Exchange) -> set[httpx.URL]:
    """Returns the addresses that an HTML answer has in its links, or gives to its scripts."""
    written = (resolved(page.url, address) for address in addresses_in(parse(page.text or "")))
    return {link.url for link in page_of(page).links} | {url for url in written if url}


def json_of(exchange: Exchange) -> Any:
    """Returns an answer's JSON object or list, or None."""
    text = exchange.text or ""
    if len(text) < _MOST_JSON_CHARS and text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return None


def first_of(exchange: Exchange) -> Exchange:
    """Returns the request whose redirects led to this one."""
    while exchange.previous is not None:
        exchange = exchange.previous
    return exchange


class History:
    """A recording's pages and script requests, in order."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.exchanges = [each for each in recording.exchanges if each.kind in ("document", "xhr")]
        self._positions = {each: position for position, each in enumerate(self.exchanges)}
        self.html = [each for each in self.exchanges if is_html(each)]
        self.documents = [each for each in self.html if each.kind == "document"]
        self.data = [
            each for each in self.exchanges if each.kind == "xhr" and each.text and not is_html(each)
        ]

    def position(self, exchange: Exchange) -> int:
        return self._positions.get(exchange, 0)

    def before(self, exchange: Exchange, among: list[Exchange], most: int = _RECENT) -> list[Exchange]:
        """Returns the latest of these that came before an exchange, with the newest first."""
        end = bisect_left(among, self.position(exchange), key=self.position)
        return among[max(end - most, 0) : end][::-1]

    def after(self, exchange: Exchange, among: list[Exchange], most: int = _RECENT) -> list[Exchange]:
        start = bisect_left(among, self.position(exchange) + 1, key=self.position)
        return among[start : start + most]

    def shown_before(self, exchange: Exchange) -> list[Exchange]:
        """Returns the pages and fragments that a request may have come from, with the likeliest first."""
        recent = self.before(exchange, self.html)
        page = self.page_before(exchange)
        # A fragment that came after the page is a part of it, such as a dialog.
        fragments = [
            each for each in recent if each.kind == "xhr" and (not page or each.started >= page.started)
        ]
        return list(dict.fromkeys([*fragments, *([page] if page else []), *recent]))

    def linking_page(self, exchange: Exchange) -> Exchange | None:
        """Returns the page or the dialog that had a request's address."""
        pages = (page for page in self.shown_before(exchange)[:4] if page.method == "GET")
        return next((page for page in pages if exchange.url in offered_by(page)), None)

    def page_before(self, exchange: Exchange) -> Exchange | None:
        """Returns the page that a request came from. With several tabs, that need not be the latest."""
        recent = self.before(exchange, self.documents)
        referrer = referrer_of(exchange)
        # Some sites name only their origin.
        named = [each for each in recent if each.url == referrer and each.url.raw_path != b"/"]
        return next(iter(named or recent), None)

    def actions_between(self, start: float, end: float) -> list[Action]:
        actions = self.recording.actions
        first, last = (bisect_left(actions, time, key=lambda action: action.time) for time in (start, end))
        return actions[max(first, last - 200) : last]


def referrer_of(exchange: Exchange) -> httpx.URL | None:
    with suppress(httpx.InvalidURL):
        if text := exchange.request_headers.get("referer"):
            return httpx.URL(text)
    return None
