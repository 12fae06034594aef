"""Finds a request's credentials, and decides whether two requests come from the same visitor."""

import base64
import hashlib
import re
import string
import time
from collections.abc import Iterable, Sequence
from fnmatch import translate
from functools import lru_cache
from typing import NamedTuple

from webmcp_sdk._core.http import Headers, Request
from webmcp_sdk._core.settings import Settings

# These cookies change by themselves and sign nobody in. docs/reference/settings.md links here.
IGNORED_COOKIES = {
    "Analytics and advertising": (
        "_ga _ga_* _gat _gat_* _gid _gcl_* __utm* _fbp _fbc _uetsid _uetvid _clck _clsk _hj* _pk_* _dd_s "
        "__hstc __hssc __hssrc __hs_* hubspotutk ajs_anonymous_id ph_*_posthog mp_*_mixpanel AMP_* _ttp "
        "_ym_* _rdt_uuid _pin_unauth sbjs_* __stripe_mid __stripe_sid"
    ),
    "Consent banners": "Optanon* CookieConsent cookieyes-consent cc_cookie euconsent-v2",
    "Load balancers and CDNs": (
        "__cf_bm _cfuvid __cflb cf_clearance AWSALB AWSALBCORS AWSALBTG AWSALBTGCORS AWSELB AWSELBCORS GCLB "
        "ARRAffinity ARRAffinitySameSite BIGipServer* INGRESSCOOKIE SERVERID ak_bmsc bm_sv bm_sz _abck "
        "datadome incap_ses_* visid_incap_*"
    ),
    "Messages and CSRF tokens": "messages webmcp_messages csrftoken XSRF-TOKEN",
}

# A header counts if its name has one of these words, or if the owner lists it in `supplied_headers`.
_CREDENTIAL_HEADER = re.compile(
    "auth|token|jwt|api-?key|access-?key|user|session|tenant|email|account|customer|member|identity|principal"
)
# These differ between one visitor's requests, or are the same for everyone.
_INCIDENTAL_HEADER = re.compile(
    "user-agent|sec-fetch-user|authority|[cx]srf|nonce|request-?id|correlation|trace|idempotency|timestamp"
)
# Content, time and signature, as Starlette, Flask and Django sign a session anew with each response.
_SIGNED = re.compile(r'"?(.+)[.:]([\w-]{6})[.:](?:[\w-]{27}|[\w-]{43}|[\w-]{86})"?', re.ASCII)
_BASE_62 = string.digits + string.ascii_uppercase + string.ascii_lowercase
_DAY_SECONDS = 86_400
_OLDEST_SIGNATURE_DAYS = 400  # browsers keep no cookie for longer

_DELETED = re.compile(r"max-age=(0|-)|expires=[^;]*19(70|69)", re.IGNORECASE)
_SHORT_LIVED = re.compile(r"max-age=\d{1,3}\b", re.IGNORECASE)
_PATH = re.compile(r";\s*path=([^;]*)", re.IGNORECASE)


class Credential(NamedTuple):
    """The hashes that the ledger keeps of one cookie or header."""

    value: str
    content: str  # without a signature and its time


# Cookies by name, and headers by name and a colon.
Visitor = dict[str, Credential]
# A replay may set a session's cookie, so a password counts too. Otherwise logged headers could earn one.
SECRET_ARGUMENTS = "secret arguments:"
# In an answer, the hashes of a cookie or a header as it will be once the page has stored the tool's `save`.
_SAVED_HEADER = b"webmcp-saved"


class SetCookie(NamedTuple):
    name: str
    value: str  # empty if the cookie is deleted
    attributes: str
    saved: Credential | None = None  # for what `save` stores, which is known only by its hashes

    @classmethod
    def parse(cls, line: bytes) -> "SetCookie":
        pair, separator, attributes = line.decode("latin-1").partition(";")
        name, _, value = pair.strip().partition("=")
        return cls(name, "" if _DELETED.search(attributes) else value, separator + attributes)

    @classmethod
    def parse_saved(cls, line: bytes) -> "SetCookie":
        name, *hashes = line.decode("latin-1").split(" ")
        return cls(name, "".join(hashes), "", Credential(*hashes) if len(hashes) == 2 else None)

    @property
    def credential(self) -> Credential | None:
        return self.saved or (_credential(self.value) if self.value else None)

    def may_be_absent_at(self, path: str) -> bool:
        """True if the cookie is for another path, or expires within minutes."""
        scope = _PATH.search(self.attributes)
        is_for_another_path = scope is not None and not path.startswith(scope[1].strip())
        return is_for_another_path or bool(self.value and _SHORT_LIVED.search(self.attributes))


def saved_credential(name: str, value: str) -> tuple[bytes, bytes]:
    """A header for an answer, by which a token that the page saves counts as a cookie that the answer set."""
    hashes = _credential(value.encode("latin-1", "replace").decode("latin-1")) if value else ()
    return _SAVED_HEADER, " ".join((name, *hashes)).encode("latin-1")


def credentials_of(request: Request, settings: Settings) -> dict[str, str]:
    """The request's cookies by name, and its credential headers by name and a colon."""
    found: dict[str, str] = {}
    for key, raw in request.headers:
        name, text = key.decode("latin-1"), raw.decode("latin-1")
        if name == "cookie":
            for pair in text.split(";"):
                cookie, _, value = pair.strip().partition("=")
                if value and not _is_ignored(cookie, settings):
                    found[cookie] = f"{found[cookie]};{value}" if cookie in found else value
        elif _is_credential_header(name, settings):
            found[name + ":"] = text
    return found


def describe_visitor(request: Request, settings: Settings, secrets: str = "") -> Visitor:
    """`secrets` is the request's secret arguments, as ASCII."""
    credentials = credentials_of(request, settings) | ({SECRET_ARGUMENTS: secrets} if secrets else {})
    return {name: _credential(value) for name, value in credentials.items()}


def changes_before_replay(
    first: Visitor, answer: Headers, now: Visitor, settings: Settings, *, same_call: bool
) -> list[str]:
    """Names the credentials that keep a lost answer from being replayed. None do for the same visitor.

    The answer's cookies may have arrived or not. `same_call` means that the script or the browser is
    retrying by itself, moments after the first request.
    """
    cookies = {cookie.name: cookie for cookie in _set_cookies(answer)}
    some_arrived = any(
        cookie.value and now.get(name) == cookie.credential != first.get(name)
        for name, cookie in cookies.items()
    )
    changed = []
    for name in _names(settings, first, now):
        before, present, cookie = first.get(name), now.get(name), cookies.get(name)
        if present == before or (name == SECRET_ARGUMENTS and before is None):  # version 2 did not note them
            is_same = True
        elif cookie is None:
            is_same = _same_content(present, before)
        elif present is None:
            # A missing cookie may also be a sign-out, so something else must show that the answer came.
            is_same = (some_arrived and same_call) if cookie.value else (some_arrived or same_call)
        else:
            is_same = _same_content(present, cookie.credential) or (same_call and _is_cut(cookie, present))
        if not is_same:
            changed.append(name)
    return changed


def replayed_headers(first: Visitor, answer: Headers, now: Visitor) -> Headers:
    """Leaves out cookies that have been signed anew since.

    The SDK cannot check a signature, so a request must not be able to trade a false one for a valid one.
    """
    signed_anew = {
        cookie.name
        for cookie in _set_cookies(answer)
        if now.get(cookie.name) not in (first.get(cookie.name), cookie.credential)
        and _same_content(now.get(cookie.name), cookie.credential)
    }
    return [
        (name, value)
        for name, value in answer
        if name != b"set-cookie" or SetCookie.parse(value).name not in signed_anew
    ]


def changes_since_answer(
    first: Visitor, answers: Headers, request: Request, settings: Settings, *, may_revert: bool
) -> dict[str, Credential | None]:
    """The credentials that have changed since a call's answers arrived, with their present values.

    With `may_revert`, a cookie may also be back at its value in the first request, as it is once a page
    has shown a flash message.
    """
    now = describe_visitor(request, settings)
    expected: dict[str, list[Credential | None]] = {name: [value] for name, value in first.items()}
    expected.pop(SECRET_ARGUMENTS, None)  # this request has no body, and the answer sets no cookie
    for cookie in _set_cookies(answers):
        earlier = expected.get(cookie.name, [None])
        kept = earlier if cookie.may_be_absent_at(request.root + request.path) else []
        expected[cookie.name] = [*kept, cookie.credential]
    changed = {}
    for name in _names(settings, expected, now):
        accepted = expected.get(name, [None])
        # A request with no credentials at all is what a sign-out leaves.
        if may_revert and now:
            accepted = [*accepted, first.get(name)]
        if not any(_same_content(now.get(name), value) for value in accepted):
            changed[name] = now.get(name)
    return changed


def _names(settings: Settings, *visitors: Iterable[str]) -> list[str]:
    """A stored visitor may have cookies that the owner has ignored since."""
    names = {name for visitor in visitors for name in visitor}
    return sorted(name for name in names if name.endswith(":") or not _is_ignored(name, settings))


def _is_ignored(cookie: str, settings: Settings) -> bool:
    if settings.csrf and cookie == settings.csrf.cookie:
        return True
    return bool(_ignored_pattern(settings.ignore_cookies).match(cookie))


@lru_cache
def _ignored_pattern(owners: tuple[str, ...]) -> re.Pattern[str]:
    published = " ".join(IGNORED_COOKIES.values()).split()
    # Only `*` is special. PHP sites have cookies such as `prefs[theme]`.
    return re.compile("|".join(translate(name.replace("[", "[[]")) for name in (*published, *owners)))


def _is_credential_header(name: str, settings: Settings) -> bool:
    if name in settings.page_values.identifies_visitor:
        return settings.page_values.identifies_visitor[name]
    if name not in settings.supplied_headers and not _CREDENTIAL_HEADER.search(name):
        return False
    csrf_header = settings.csrf and settings.csrf.header
    return not _INCIDENTAL_HEADER.search(name) and name != (csrf_header or "").lower()


def _set_cookies(headers: Headers) -> Sequence[SetCookie]:
    cookies = [SetCookie.parse(value) for name, value in headers if name == b"set-cookie"]
    return cookies + [SetCookie.parse_saved(value) for name, value in headers if name == _SAVED_HEADER]


def _same_content(one: Credential | None, other: Credential | None) -> bool:
    return (one and one.content) == (other and other.content)


def _is_cut(cookie: SetCookie, present: Credential) -> bool:
    """Over plain HTTP, Chromium keeps as much of a cookie as had come when the connection broke."""
    return any(_hashed(cookie.value[:length]) == present.value for length in range(1, len(cookie.value)))


def _credential(value: str) -> Credential:
    signed = _SIGNED.fullmatch(value)
    content = signed[1] if signed and _is_recent_time(signed[2]) else value
    return Credential(_hashed(value), _hashed(content))


def _is_recent_time(text: str) -> bool:
    """True if six characters spell a recent Unix time, in base 64 as itsdangerous does, or Django's 62."""
    times = [int.from_bytes(base64.urlsafe_b64decode(text + "=="))]
    if text.isalnum():
        times.append(sum(_BASE_62.index(digit) * 62**place for place, digit in enumerate(reversed(text))))
    return any(-1 < (time.time() - then) / _DAY_SECONDS < _OLDEST_SIGNATURE_DAYS for then in times)


def _hashed(text: str) -> str:
    return hashlib.blake2b(text.encode("latin-1"), digest_size=12).hexdigest()
