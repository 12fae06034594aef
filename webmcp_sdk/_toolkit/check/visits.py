"""What both ways of visiting a site share."""

import re
from collections.abc import Iterable, Mapping
from string import punctuation
from typing import Any
from urllib.parse import quote

from webmcp_sdk._toolkit.browser.sign_in import REFUSED

_ASCII = punctuation + " "


def shown(url: str) -> str:
    """Returns an address without its credentials and query, either of which may be a secret."""
    bare = re.sub(r"(?<=//)[^/]*@", "", re.split("[?#]", url)[0], count=1)
    return bare + "/" if re.fullmatch(r"\w+://[^/]+", bare) else bare


def not_a_page(status: int, content_type: str) -> str | None:
    """Returns why a response cannot be checked, and the fix."""
    if status in (401, 403):
        return f"answered {status}: pass a saved sign-in with --sign-in."
    if status >= 300:
        return f"answered {status}: name a page that opens."
    if "html" not in content_type.lower():
        return f"is {content_type.partition(';')[0] or 'empty'}, not a page: name one that is HTML."
    return None


def cannot_open(url: str, error: Exception) -> str:
    """Returns why the browser could not open an address, and the fix."""
    cause = next(iter(str(error).splitlines()), "it stopped answering").partition(" at http")[0]
    if "new_context" in cause:
        return REFUSED
    return f"cannot open {shown(url)} ({cause.removeprefix('Page.goto: ')}): is the site running?"


def add_cookies(http: Any, cookies: Iterable[Mapping[str, Any]]) -> None:
    """Gives an HTTP client a browser's cookies, for the client's own host."""
    host = http.base_url.host
    domain = host if "." in host else f"{host}.local"  # as the standard library's cookie jar files it
    unescaped = {}
    for cookie in cookies:
        name, value, path = (quote(cookie[key], safe=_ASCII) for key in ("name", "value", "path"))
        http.cookies.set(name, value, domain, path)
        unescaped[f"{name}={value}"] = f"{cookie['name']}={cookie['value']}"

    def as_a_browser(request: Any) -> None:
        """Writes the request's cookies in UTF-8, as a browser does. The jar holds only ASCII."""
        if pairs := request.headers.get("cookie"):
            request.headers.encoding = "utf-8"
            request.headers["cookie"] = "; ".join(unescaped.get(pair, pair) for pair in pairs.split("; "))

    http.event_hooks["request"].append(as_a_browser)
