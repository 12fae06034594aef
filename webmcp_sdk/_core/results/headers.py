"""Filters an endpoint's response headers, and adds those about paging to the result.

Cookies, security headers, `Vary` and bans on caching stay. Headers that allow caching or make a proxy act,
such as `X-Accel-Redirect`, do not. If the body has a key that a header would add, the header's gets the
prefix `http_`.
"""

import re
from functools import lru_cache
from typing import Any

from webmcp_sdk._core.http import Headers, header
from webmcp_sdk._core.results.response import Response

# These describe the endpoint's own body, or would make a proxy or the script act on the answer.
_DROPPED = re.compile(
    rb"content-(?!security-policy)|webmcp-|x-accel-|x-sendfile|x-lighttpd-|x-reproxy-"
    rb"|(?:etag|last-modified|(?:x-litespeed-)?location|refresh|transfer-encoding|trailer|accept-ranges|expires"
    rb"|(?:repr-)?digest)\Z"
)
_CACHING = (b"cache-control", b"surrogate-control", b"edge-control")
_RESTRICTION = re.compile(
    rb"private|no-(?:cache|store|transform)|(?:must|proxy)-revalidate|(?:max-age|s-maxage)=0|bypass-cache"
)
_TOTALS = (b"x-total-count", b"x-total", b"x-wp-total")
# The headers of a 200 that add to the result.
FACT_HEADERS = frozenset({b"link", *_TOTALS})
_LONG_AGO = re.compile(rb"0|-1|.* 19\d\d .*")
_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_RELATION = re.compile(r';\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))', re.IGNORECASE)
_PAGES = {"next": "next", "prev": "previous", "previous": "previous", "first": "first", "last": "last"}


def passed_on(headers: Headers) -> Headers:
    """What protects the visitor stays. Nothing stays that lets a cache keep the answer."""
    kept = []
    for name, value in headers:
        if _is_ordinary(name):
            kept.append((name, value))
        elif name.endswith(_CACHING):
            words = [word.strip() for word in value.lower().split(b",")]
            if words := list(filter(_RESTRICTION.fullmatch, words)):
                kept.append((name, b", ".join(dict.fromkeys([*words, b"no-store"]))))
        elif name.endswith(b"expires") and _LONG_AGO.fullmatch(value):
            kept.append((name, value))
    return kept


@lru_cache(maxsize=256)
def _is_ordinary(name: bytes) -> bool:
    return not (name.endswith(_CACHING) or _DROPPED.match(name))


def with_header_facts(result: dict[str, Any], response: Response) -> dict[str, Any]:
    """Adds the neighbouring pages, the count, and the address of what was made. The body's keys stay."""
    facts: dict[str, Any] = {}
    for name, value in response.headers:
        if name == b"link":
            for url, parameters in _LINK.findall(value.decode("latin-1")):
                relations = "".join(map("".join, _RELATION.findall(parameters)[:1])).lower().split()
                facts |= {_PAGES[relation]: url for relation in relations if relation in _PAGES}
        elif name in _TOTALS and value.isdigit() and len(value) < 16:
            facts["total_count"] = int(value)
    if response.status in (201, 202) and (location := header(response.headers, b"location")):
        facts["location"] = location.decode("latin-1")
    if not facts:
        return result
    return result | {
        key if result.get(key, fact) == fact else f"http_{key}": fact for key, fact in facts.items()
    }
