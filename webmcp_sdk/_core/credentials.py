"""What in a request may tell the site who the visitor is."""

import hashlib
import re
from typing import NamedTuple

from webmcp_sdk._core.http import Headers, Request
from webmcp_sdk._core.settings import Settings

# Cookies of trackers, consent banners, balancers and CDNs. They change by themselves, and sign nobody in.
_ANONYMOUS = re.compile(
    r"_ga(_\w+)?|_gat(_[\w-]+)?|_gid|_gcl_\w+|__utm[a-z]|_fb[pc]|_uet[sv]id|_cl[cs]k|_hj\w+|_pk_[\w.]+|_dd_s"
    r"|__hs\w+|hubspotutk|ajs_anonymous_id|ph_\w+_posthog|mp_\w+_mixpanel|AMP_\w+|__stripe_[ms]id"
    r"|Optanon\w+|CookieConsent|cookieyes-consent|cc_cookie|euconsent-v2"
    r"|__cf_bm|_cfuvid|__cflb|cf_clearance|AWSALB(TG)?(CORS)?|ak_bmsc|bm_s[vz]|_abck|datadome"
    r"|(webmcp_)?messages|csrftoken|XSRF-TOKEN"
)
_IDENTIFYING = re.compile("auth|token|api-?key|user|session|tenant|email")
_INCIDENTAL = re.compile("user-agent|sec-fetch-user|[cx]srf|authority")
_KEY_NAME = re.compile(
    "sess|sid|id$|auth|token|jwt|key|log.?in|sign|user|name|who|account|member|customer|visitor|cart|basket",
    re.IGNORECASE,
)
_KEY_CHARS = 20
# Content, time and signature, as Starlette, Flask and Django sign a session anew with each response.
_SIGNED = re.compile(r'"?(.+)[.:][\w-]{5,7}[.:][\w-]{27,86}"?')
_DELETED = re.compile(r"max-age=(0|-)|expires=[^;]*1970", re.IGNORECASE)


def credentials_of(request: Request, settings: Settings) -> dict[str, str]:
    """Cookies by name, and headers by name and a colon. Whatever is not known to be harmless counts."""
    found: dict[str, str] = {}
    csrf = settings.csrf
    for key, raw in request.headers:
        name, text = key.decode("latin-1"), raw.decode("latin-1")
        if name == "cookie":
            for pair in text.split(";"):
                cookie, _, value = pair.strip().partition("=")
                if value and not _ANONYMOUS.fullmatch(cookie) and not (csrf and cookie == csrf.cookie):
                    found[cookie] = f"{found[cookie]};{value}" if cookie in found else value
        elif _IDENTIFYING.search(name) and not _INCIDENTAL.search(name):
            found[name + ":"] = text
    return found


class Mark(NamedTuple):
    """What the ledger keeps of a credential."""

    value: str  # hashed
    content: str  # the same, without a signature and its time
    is_key: bool  # by its name or its length, it may well be a session's


Visitor = dict[str, Mark]


def describe_visitor(request: Request, settings: Settings) -> Visitor:
    return {name: _mark(name, value) for name, value in credentials_of(request, settings).items()}


def for_same_visitor(first: Visitor, answered: Headers, now: Visitor, *, same_call: bool) -> Headers | None:
    """A stored answer's headers, if the visitor who asks `now` is the one who made the `first` request."""
    values = dict(_cookie(value) for name, value in answered if name == b"set-cookie")
    given = {name: _mark(name, value) if value else None for name, value in values.items()}
    has_same_key = any(mark.is_key and _says_the_same(mark, now.get(name)) for name, mark in first.items())
    has_given_one = any(mark and mark == now.get(name) != first.get(name) for name, mark in given.items())
    newer: set[str] = set()  # cookies that the replay leaves as they are
    for name in first.keys() | now.keys():
        before, present = first.get(name), now.get(name)
        if present == before:
            continue
        if name in given and present == given[name]:  # the answer's headers arrived, and its body did not
            # Having no cookie is no proof of having been signed out by this very call.
            is_same = bool(present) or has_given_one or same_call
        elif _says_the_same(before, present):
            # We cannot check a signature, so one that differs never earns a valid one.
            is_same = _says_the_same(before, given.get(name, before))
            newer.add(name)
        else:  # a short value, such as a theme or a counter, may change where something else vouches
            is_renewed = before is not None and given.get(name) == before
            is_cut = _is_start_of(values.get(name, ""), present)
            is_cut_here = is_cut and bool(present) and has_given_one  # this answer's earlier cookies came
            is_key = (is_renewed and not is_cut_here) or any(
                mark and mark.is_key for mark in (before, present)
            )
            is_same = not is_key and (before is None or has_same_key or same_call or is_cut)
            if not is_cut:
                newer.add(name)
        if not is_same:
            return None
    return [pair for pair in answered if pair[0] != b"set-cookie" or _cookie(pair[1])[0] not in newer]


def _says_the_same(one: Mark | None, other: Mark | None) -> bool:
    return bool(one and other and one.content == other.content)


def _is_start_of(value: str, present: Mark | None) -> bool:
    """Over plain HTTP, Chromium keeps as much of a cookie as had come when the connection broke."""
    starts = {_hashed(value[:length]) for length in range(_KEY_CHARS)}
    return bool(value) and (present is None or present.value in starts)


def _cookie(line: bytes) -> tuple[str, str]:
    """The name and the value in a Set-Cookie line. The value is empty if the line deletes the cookie."""
    pair, _, attributes = line.decode("latin-1").partition(";")
    name, _, value = pair.strip().partition("=")
    return name, "" if _DELETED.search(attributes) else value


def _mark(name: str, value: str) -> Mark:
    signed = _SIGNED.fullmatch(value)
    is_key = name.endswith(":") or len(value) >= _KEY_CHARS or bool(_KEY_NAME.search(name))
    return Mark(_hashed(value), _hashed(signed[1] if signed else value), is_key)


def _hashed(text: str) -> str:
    return hashlib.blake2b(text.encode("latin-1"), digest_size=12).hexdigest()
