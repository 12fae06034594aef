"""Quick checks of a JSON result, which the short path of a read shares with the general one."""

from typing import Any
from urllib.parse import unquote

from webmcp_sdk._core.http import Headers

_NOTHING: tuple[dict[str, Any], ...] = ({}, {"result": None}, {"result": ""})
_NUMBER_SHAPES = bytes.maketrans(b"123456789E", b"000000000e")
_SHORTEST_CREDENTIAL = 12
_CREDENTIAL_HEADERS = (b"cookie", b"authorization", b"x-")


def found_nothing(result: dict[str, Any]) -> bool:
    """True for null, and when the first list is empty, as in {"items": [], "categories": [...]}."""
    if result.get("total") == 0 or result in _NOTHING:
        return True
    for value in result.values():
        if isinstance(value, list):
            # A record with an empty list of tags is a find.
            return not value and result.keys().isdisjoint(("id", "name", "title"))
    return False


def may_hold_unsafe_number(text: str) -> bool:
    """True for sixteen digits, an exponent of three, NaN or Infinity. A pattern takes ten times as long."""
    shapes = text.encode("utf-8", "replace").translate(_NUMBER_SHAPES, b"+")
    return b"0" * 16 in shapes or b"0e000" in shapes or "NaN" in text or "Infinity" in text


def echoed_credentials(text: str, request: Headers, response: Headers) -> list[tuple[str, str]]:
    """Returns the name and value of each cookie or header, such as `Authorization`, that `text` repeats."""
    cookies = [value.partition(b";")[0] for name, value in response if name == b"set-cookie"]
    credentials = []
    for name, value in request:
        if name.startswith(_CREDENTIAL_HEADERS):  # one test for the many that are none
            if name == b"cookie":
                cookies.append(value)
            elif name == b"authorization" or name.startswith(b"x-"):
                credentials.append((name.decode("latin-1"), value.decode("latin-1").rpartition(" ")[2]))
    for cookie in b";".join(cookies).decode("latin-1").split(";"):
        cookie_name, _, cookie_value = cookie.strip().partition("=")
        credentials.append((cookie_name, cookie_value.strip('"')))
    echoed = []
    for label, secret in credentials:
        if len(secret) >= _SHORTEST_CREDENTIAL:
            if secret in text:
                echoed.append((label, secret))
            if "%" in secret and unquote(secret) in text:
                echoed.append((label, unquote(secret)))
    return echoed
