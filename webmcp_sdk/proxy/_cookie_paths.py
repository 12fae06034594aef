"""Tells the owner when a `when` address depends on a cookie that the proxy cannot pass to it.

A browser sends a cookie only below its `Path`. The tools are listed at /_webmcp/, so a cookie with
`Path=/admin` is missing from the request that the proxy then makes to /admin/profile.
"""

import re
from collections.abc import Iterable

from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.http import Headers
from webmcp_sdk._core.publish.catalog import SCRIPT_PATH

_PATH_ATTRIBUTE = re.compile(r";\s*path\s*=\s*([^;]*)", re.IGNORECASE)
_ADVICE = "Give the session's cookie Path=/, or replace `when` with `pages`."


def warn_of_cookie_paths(request_path: str, response_headers: Headers, addresses: Iterable[str]) -> None:
    """Logs each `when` address that a cookie of this response is for, unless /_webmcp/ gets it too."""
    cookies = [value.decode("latin-1") for name, value in response_headers if name == b"set-cookie"]
    paths = {_path_of(cookie, request_path) for cookie in cookies}
    narrow_paths = [path for path in paths if not _is_below(SCRIPT_PATH, path)]
    if not narrow_paths:
        return
    for address in addresses:
        for path in narrow_paths:
            if _is_below(address.partition("?")[0], path):
                log_fault(
                    "`when: %s` is checked without the site's cookie that has Path=%s, "
                    "since browsers do not send it to /_webmcp/. %s",
                    address,
                    path,
                    _ADVICE,
                    traceback=False,
                )


def warn_of_refused_probe(address: str, status: int) -> None:
    """Logs that the site turned the proxy away from a page that the visitor has open."""
    log_fault(
        "`when: %s` got %d for a visitor who is on that page. If the site's cookie has a Path, "
        "browsers do not send it to /_webmcp/. %s",
        address,
        status,
        _ADVICE,
        traceback=False,
    )


def _path_of(set_cookie: str, request_path: str) -> str:
    """Follows RFC 6265: without a Path of its own, a cookie is for the request's folder."""
    stated: list[str] = _PATH_ATTRIBUTE.findall(set_cookie)
    if stated and stated[-1].startswith("/"):
        return stated[-1].strip()
    return request_path.rpartition("/")[0] or "/"


def _is_below(path: str, cookie_path: str) -> bool:
    return path == cookie_path or path.startswith(cookie_path.removesuffix("/") + "/")
