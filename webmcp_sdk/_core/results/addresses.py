"""Matches addresses against the owner's patterns."""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import parse_qsl, quote, unquote, urljoin, urlsplit

from webmcp_sdk._core.declare.tool import PLACEHOLDER, compile_path
from webmcp_sdk._core.http import Request


@dataclass(frozen=True, slots=True)
class Address:
    """A URL on this site, in a form that can be compared."""

    root: str
    path: str  # decoded, with the root
    query: list[tuple[str, str]]

    def matches(self, pattern: str) -> bool:
        """A final slash does not count, nor do query values that the pattern leaves out."""
        path, query = _compiled(pattern)
        own = self.path.rstrip("/")
        return any(map(path.fullmatch, (own, own.removeprefix(self.root)))) and all(
            any(key == name and wanted.fullmatch(value) for key, value in self.query)
            for name, wanted in query
        )


@lru_cache(maxsize=512)
def _compiled(pattern: str) -> tuple[re.Pattern[str], list[tuple[str, re.Pattern[str]]]]:
    path, _, query = pattern.partition("?")
    pairs = parse_qsl(PLACEHOLDER.sub("{value:path}", query), keep_blank_values=True)
    return compile_path(unquote(path).rstrip("/")), [(name, compile_path(value)) for name, value in pairs]


def own_address(request: Request) -> Address:
    query = parse_qsl(request.query.decode("utf-8", "replace"), keep_blank_values=True)
    return Address(request.root, request.root + request.path, query)


def address_of(location: str, request: Request) -> Address | None:
    """None for another site."""
    try:
        target = urlsplit(urljoin(quote(request.root + request.path), location))
    except ValueError:
        return None
    if target.netloc.encode() not in (b"", request.header(b"host"), request.header(b"x-forwarded-host")):
        return None
    return Address(request.root, unquote(target.path), parse_qsl(target.query, keep_blank_values=True))
