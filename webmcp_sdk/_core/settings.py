"""Validates and holds a site's settings."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from webmcp_sdk._core.declare.csrf import Csrf
from webmcp_sdk._core.declare.page_values import PageValues
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.scrubbing.rules import Rules

MIN_RESULT_CHARS = 200

_COOKIE_NAME = re.compile(r"[^\s=;,?]+")
_ORIGIN = re.compile(r"(https?)://([a-z0-9._-]+|\[[0-9a-f:]+\])(:\d+)?/?")


class PageRoute(NamedTuple):
    """One of the app's routes, by which telemetry may name a page."""

    path: str  # with {name} and {name:path} placeholders
    schemas: Mapping[str, Mapping[str, object]]  # of the placeholders, where routing knows their types


@dataclass(slots=True, kw_only=True)
class Settings:
    inject: bool = True
    csrf: Csrf | None = None
    login_paths: tuple[str, ...] = ()  # where the site sends those who must sign in; each may hold a query
    origins: tuple[str, ...] = ()
    supplied_headers: frozenset[str] = frozenset()  # in lower case
    ignore_cookies: tuple[str, ...] = ()  # names, in which * stands for any characters
    policy: Callable[[Any], str | Awaitable[str | None] | None] | None = None
    visitor: Callable[[Any], object] | None = None
    sensitive: Rules = field(default_factory=Rules)
    max_result_chars: int = 16_000
    origin_trial: str = ""
    enabled: bool | Callable[[], bool] = True
    service_name: str | None = None
    error_text: bool = False
    page_values: PageValues = field(default_factory=PageValues)
    script: str = ""  # the text of the owner's own
    observe_early: bool = False
    ask_intent: bool = False
    page_routes: tuple[PageRoute, ...] = ()  # from the adapter, in the order in which they match
    # From the driver. Given a request's key and what makes an entry, it tells the owner's `webmcp call`.
    explain: Callable[[bytes, Callable[[], object]], None] = lambda key, make: None

    def __post_init__(self) -> None:
        if self.csrf is not None and not isinstance(self.csrf, Csrf):
            raise TypeError(
                'csrf takes a webmcp_sdk.Csrf, such as Csrf(cookie="csrftoken", header="X-CSRF").'
            )
        for switch in ("error_text", "observe_early", "ask_intent"):
            if not isinstance(value := getattr(self, switch), bool):  # "false" would switch it on
                raise TypeError(f"{switch} is True or False, not {value!r}.")
        for path in self.login_paths:
            if not path.startswith("/"):
                raise ValueError(f'login_path is a path such as "/login", not {path!r}.')
        self.origins = tuple(map(_as_browsers_send_it, self.origins))
        for name in self.ignore_cookies:
            if not (isinstance(name, str) and _COOKIE_NAME.fullmatch(name) and name.strip("*")):
                raise ValueError(f'ignore_cookies takes names such as "theme" or "ab_*", not {name!r}.')
        if self.max_result_chars < MIN_RESULT_CHARS:
            raise ValueError(f"max_result_chars must be at least {MIN_RESULT_CHARS}.")
        if not (self.origin_trial.isascii() and self.origin_trial.isprintable()):
            raise ValueError("origin_trial is the token that the browser's maker issued: one line of base64.")

    def is_enabled(self) -> bool:
        try:
            return bool(self.enabled() if callable(self.enabled) else self.enabled)
        except Exception:
            log_fault("WebMCP(enabled=...) raised, so the tools are off.")
            return False


def several(value: str | Sequence[str] | None) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value or ())


def _as_browsers_send_it(origin: str) -> str:
    match = _ORIGIN.fullmatch(origin.strip().lower())
    if match is None:
        raise ValueError(
            f'origins takes origins such as "https://app.example.com", with no path or "*", not {origin!r}.'
        )
    is_usual_port = (match[1], match[3]) in (("http", ":80"), ("https", ":443"))
    return f"{match[1]}://{match[2]}{'' if is_usual_port else match[3] or ''}"
