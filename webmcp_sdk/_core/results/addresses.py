"""Matches addresses against the owner's patterns, and keeps the secrets in a query out of results."""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import parse_qsl, quote, quote_plus, unquote, unquote_plus, urljoin, urlsplit

from webmcp_sdk._core.declare.secrets import looks_secret
from webmcp_sdk._core.declare.tool import PLACEHOLDER, compile_path
from webmcp_sdk._core.http import Request

MASK = "***"

_TOKEN = re.compile(
    r"[cx]srf|nonce|sectok|sess(ion)?_?id|signature|(\b|_)(key|sig|sid|auth)\Z", re.IGNORECASE
)
_CURSOR = re.compile(r"(page|next|continuation)[_-]?token", re.IGNORECASE)
_PARAMETER = re.compile(r"([?&;#])([^?&;#=]+)=([^&#]*)")
_MIN_SECRET_CHARS = 6  # a shorter value would blot out ordinary words and numbers


@dataclass(frozen=True, slots=True)
class Address:
    """A place on this site."""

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


def names_secret(name: str) -> bool:
    return bool(_TOKEN.search(name) or looks_secret(name)) and not _CURSOR.search(name)


def masked(url: str) -> str:
    return _PARAMETER.sub(
        lambda pair: f"{pair[1]}{pair[2]}={MASK}" if names_secret(unquote_plus(pair[2])) else pair[0], url
    )


def without_query_secrets(text: str, request: Request) -> str:
    """For a landing page, which may repeat the key that its address holds."""
    for name, value in own_address(request).query:
        if len(value) >= _MIN_SECRET_CHARS and names_secret(name):
            for spelling in (value, quote(value), quote_plus(value)):
                text = text.replace(spelling, MASK)
    return text
