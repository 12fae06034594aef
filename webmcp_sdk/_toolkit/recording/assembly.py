"""Makes a recording of loose exchanges: orders them, chooses the site, and links redirects."""

from collections import Counter
from collections.abc import Iterable

import httpx

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.recording.model import Exchange, Recording, origin_of


def assemble(exchanges: Iterable[Exchange], origin: str | None = None) -> Recording:
    """Returns the recording of one origin. By default that is the one on which most was done."""
    ordered = sorted(exchanges, key=lambda exchange: exchange.started)
    _link_redirects(ordered)
    _fill_from_cache(ordered)
    origin = origin or _busiest_origin(ordered)
    own = [each for each in ordered if origin_of(each.url) == origin]
    foreign = [
        each
        for each in ordered
        if origin_of(each.url) != origin and (each.kind == "xhr" or each.method != "GET")
    ]
    return Recording(origin, own, foreign)


def _link_redirects(ordered: list[Exchange]) -> None:
    waiting: dict[httpx.URL, Exchange] = {}
    for exchange in ordered:
        exchange.next, exchange.previous = None, None
        if earlier := waiting.pop(exchange.url, None):
            earlier.next, exchange.previous = exchange, earlier
        if exchange.redirect:
            waiting[exchange.redirect] = exchange


def _fill_from_cache(ordered: list[Exchange]) -> None:
    """Gives each 304 the body that the browser had in its cache."""
    cached: dict[httpx.URL, Exchange] = {}
    for exchange in (each for each in ordered if each.method == "GET"):
        if exchange.status == 304 and not exchange.text and (earlier := cached.get(exchange.url)):
            exchange.text = earlier.text
            exchange.response_headers.setdefault("content-type", earlier.media_type)
        if exchange.status == 304 and exchange.text:
            exchange.status = 200
        if exchange.status == 200 and exchange.text:
            cached[exchange.url] = exchange


def _busiest_origin(ordered: list[Exchange]) -> str:
    """Counts each origin's pages, and the requests that its own pages made to it."""
    scores: Counter[str] = Counter()
    for exchange in ordered:
        origin, headers = origin_of(exchange.url), exchange.request_headers
        is_from_itself = f"{headers.get('referer', headers.get('origin', ''))}/".startswith(f"{origin}/")
        is_page = exchange.kind == "document" and headers.get("sec-fetch-dest", "document") == "document"
        if is_page or (exchange.kind == "xhr" and is_from_itself):
            scores[origin] += 10 if exchange.method == "GET" else 30
        else:
            scores[origin] += 0
    if not scores:
        raise CannotRun("the recording has no request to a site. Start it before you open the first page.")
    return scores.most_common(1)[0][0]
