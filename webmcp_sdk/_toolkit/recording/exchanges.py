"""Makes an exchange of what a browser reports about a request."""

import re
from collections.abc import Iterable
from contextlib import suppress
from http.cookiejar import http2time  # type: ignore[attr-defined]

import httpx

from webmcp_sdk._toolkit.recording.model import Exchange, Kind

Pairs = Iterable[tuple[str, str]]

_KIND_OF_RESOURCE: dict[str, Kind] = {
    "document": "document",
    "xhr": "xhr",
    "fetch": "xhr",
    **dict.fromkeys(("script", "stylesheet", "image", "font", "media", "manifest", "texttrack"), "asset"),
}
_KIND_OF_DESTINATION: dict[str, Kind] = {
    "document": "document",
    "iframe": "document",
    "frame": "document",
    "empty": "xhr",
    "report": "other",
}
_ASSET_TYPE = re.compile(r"^(image|font|audio|video)/|javascript|ecmascript|css|font|wasm|manifest")
_ASSET_PATH = re.compile(r"\.(m?js|css|map|png|jpe?g|gif|svg|webp|avif|ico|woff2?|ttf)$")
_TEXT_TYPE = re.compile(r"(?!.*(stream|ndjson|jsonl|json-seq))($|text/|.*(json|[/+]xml|javascript))")


def exchange_of(
    method: str,
    url: httpx.URL,
    sent: Pairs,
    status: int,
    received: Pairs,
    resource_type: str,
    started: float = 0,
) -> Exchange:
    """Returns an exchange that lacks only its two bodies. `resource_type` is the browser's, or empty."""
    exchange = Exchange(
        method.upper(),
        _plain(url),
        started=started,
        request_headers=_headers(sent),
        status=status,
        response_headers=_headers(received),
    )
    exchange.kind = _kind(exchange, resource_type.lower())
    exchange.cookies = parse_cookies("; ".join(exchange.request_headers.get_list("cookie")))
    exchange.set_cookies = dict(
        _set_cookie(line, started) for line in exchange.response_headers.get_list("set-cookie")
    )
    if status in (301, 302, 303, 307, 308) and "location" in exchange.response_headers:
        with suppress(httpx.InvalidURL, ValueError):
            exchange.redirect = _plain(exchange.url.join(exchange.response_headers.get_list("location")[0]))
    return exchange


def has_useful_body(exchange: Exchange) -> bool:
    """True if drafting may read the response's body."""
    is_answer = exchange.kind in ("document", "xhr") and not exchange.redirect
    return is_answer and bool(_TEXT_TYPE.match(exchange.media_type))


def parse_cookies(header: str) -> dict[str, str]:
    pairs = (pair.strip().partition("=") for pair in header.split(";"))
    return {name: value for name, _, value in pairs if name}


def _plain(url: httpx.URL) -> httpx.URL:
    return url.copy_with(fragment=None, userinfo=b"", raw_path=url.raw_path)


def _headers(pairs: Pairs) -> httpx.Headers:
    """Drops the pseudo-headers of HTTP/2, and splits the values that a browser joined with line breaks."""
    lines = [(name, line) for name, value in pairs if not name.startswith(":") for line in value.split("\n")]
    encoded = [(name.encode(errors="replace"), line.encode(errors="replace")) for name, line in lines]
    return httpx.Headers(encoded, encoding="utf-8")


def _set_cookie(line: str, now: float) -> tuple[str, str]:
    """Returns a cookie's name and its value, which is empty if the header removes it."""
    pair, _, rest = line.partition(";")
    name, _, value = pair.strip().partition("=")
    attributes = {key.lower(): text for key, text in parse_cookies(rest).items()}
    if "max-age" in attributes:
        is_removed = attributes["max-age"].startswith("-") or attributes["max-age"] == "0"
    else:
        expires = http2time(attributes.get("expires", ""))
        is_removed = expires is not None and expires <= now
    return name, "" if is_removed else value


def _kind(exchange: Exchange, resource_type: str) -> Kind:
    """Firefox and older Safari name no type, and plain HTTP has no Sec-Fetch headers."""
    headers = exchange.request_headers
    if (
        "access-control-request-method" in headers
        or "prefetch" in headers.get("sec-purpose", headers.get("purpose", ""))
        or exchange.status == 101
        or exchange.media_type == "text/event-stream"
    ):
        return "other"
    if resource_type:
        return _KIND_OF_RESOURCE.get(resource_type, "other")
    if destination := headers.get("sec-fetch-dest"):
        if destination == "empty" and headers.get("sec-fetch-mode") == "no-cors":
            return "other"  # a beacon
        return _KIND_OF_DESTINATION.get(destination, "asset")
    if "upgrade-insecure-requests" in headers or headers.get("accept", "").startswith(
        "text/html,application"
    ):
        return "document"
    is_asset = _ASSET_TYPE.search(exchange.media_type) or _ASSET_PATH.search(exchange.url.path)
    return "asset" if is_asset and exchange.method == "GET" else "xhr"
