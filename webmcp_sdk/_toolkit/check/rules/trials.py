"""Origin-trial tokens that switch nothing on. Only the browser can verify a signature."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from webmcp_sdk._toolkit.check.facts import Inspection, Page
from webmcp_sdk._toolkit.check.rules.rule import Problem, Problems, rule

NOTICE = timedelta(days=14)
_PAYLOAD_AT = 1 + 64 + 4  # after a version, a signature and the payload's length
_RENEW = "Renew the token, and pass the new one as origin_trial=."


@dataclass(frozen=True)
class _Token:
    origin: str
    feature: str
    expiry: datetime
    covers_subdomains: bool


@rule("warning", _RENEW)
def origin_trial_expired(site: Inspection) -> Problems:
    """Finds an origin-trial token that has expired."""
    for page, token in _own_tokens(site):
        if token.expiry <= datetime.now(UTC):
            yield Problem(f"The token for {token.origin} expired on {token.expiry:%Y-%m-%d}.", page=page.path)


@rule("info", _RENEW)
def origin_trial_expiring(site: Inspection) -> Problems:
    """Finds an origin-trial token that expires within 14 days."""
    for page, token in _own_tokens(site):
        if timedelta() < token.expiry - datetime.now(UTC) <= NOTICE:
            yield Problem(f"The token for {token.origin} expires on {token.expiry:%Y-%m-%d}.", page=page.path)


@rule("warning", "Register this origin for the trial. A token holds for one scheme, host and port.")
def origin_trial_wrong_origin(site: Inspection) -> Problems:
    """Finds a page that has origin-trial tokens, but none for its origin. It needs a URL."""
    # In process the site's public name is not known, and a local copy needs no token of its own.
    for page in (page for page in site.pages if page.rendering and not page.is_local):
        tokens = _webmcp_tokens(page)
        if tokens and not any(_is_for(token, page) for token in tokens):
            origins = ", ".join(dict.fromkeys(token.origin for token in tokens))
            yield Problem(f"Its tokens are for {origins}, and none is for this origin.", page=page.path)


@rule("warning", "Copy the whole token again. Part several with commas.")
def origin_trial_unreadable(site: Inspection) -> Problems:
    """Finds an origin-trial token that is garbled."""
    for page in site.pages:
        for number, text in enumerate(page.trial_tokens, 1):
            if _read(text) is None:
                yield Problem(f"Its origin-trial token number {number} is not a token.", page=page.path)


def _own_tokens(site: Inspection) -> Iterator[tuple[Page, _Token]]:
    """Yields each origin trial token that is meant for its page. One browser's trial is no use to another."""
    for page in site.pages:
        knows_origin = page.rendering and not page.is_local
        yield from ((page, one) for one in _webmcp_tokens(page) if not knows_origin or _is_for(one, page))


def _webmcp_tokens(page: Page) -> list[_Token]:
    tokens = filter(None, map(_read, page.trial_tokens))
    return [token for token in tokens if "mcp" in token.feature.lower()]


def _read(text: str) -> _Token | None:
    with suppress(ValueError, LookupError, TypeError, OverflowError, OSError):
        fields = json.loads(base64.b64decode(text, validate=True)[_PAYLOAD_AT:])
        expiry = datetime.fromtimestamp(fields["expiry"], UTC)
        _origin(origin := str(fields["origin"]))
        return _Token(origin, str(fields["feature"]), expiry, fields.get("isSubdomain") is True)
    return None


def _is_for(token: _Token, page: Page) -> bool:
    (host, *rest), (own_host, *own_rest) = _origin(token.origin), _origin(page.url)
    return rest == own_rest and (
        own_host == host or (token.covers_subdomains and own_host.endswith(f".{host}"))
    )


def _origin(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.scheme, parts.port or (443 if parts.scheme == "https" else 80)
