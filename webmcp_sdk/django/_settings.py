"""Reads `settings.WEBMCP`, and what Django's own settings say about CSRF and signing in."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from django.apps import apps
from django.conf import settings
from django.shortcuts import resolve_url
from django.urls import NoReverseMatch, get_script_prefix
from django.utils.module_loading import import_string

from webmcp_sdk._core.declare.csrf import Csrf
from webmcp_sdk._core.declare.errors import choices
from webmcp_sdk._core.publish.catalog import SDK_PREFIX
from webmcp_sdk._drivers.base import BaseWebMCP

MIDDLEWARE = "webmcp_sdk.django.WebMCPMiddleware"
GATE = "webmcp_sdk.django._gate.GateMiddleware"
READ_AT_START = ("WEBMCP", "MIDDLEWARE", "ROOT_URLCONF", "CSRF_", "LOGIN_URL", "LANGUAGE", "TEMPLATES")
TOKEN_PATH = SDK_PREFIX.rstrip("/") + "/csrf"
TOKEN_FIELD = "csrfmiddlewaretoken"

# A settings module cannot import code that needs models, so these may be dotted paths.
_IMPORTED = (
    "policy",
    "visitor",
    "enabled",
    "templates",
    "tracer_provider",
    "meter_provider",
    "logger_provider",
)


def configured_settings() -> dict[str, Any]:
    given = getattr(settings, "WEBMCP", {})
    if not isinstance(given, Mapping):
        raise TypeError('WEBMCP is not a dict. Write it like {"usage": True}.')
    known = inspect.signature(BaseWebMCP).parameters.keys() - {"app"}
    options = {"csrf": _csrf(), **given}
    for name, value in given.items():
        if name not in known:
            raise TypeError(f"WEBMCP has no setting {name!r}. {choices(str(name).lower(), known)}")
        if name in _IMPORTED and isinstance(value, str):
            try:
                options[name] = import_string(value)
            except ImportError as error:
                raise ValueError(
                    f"WEBMCP[{name!r}] is text, but no dotted path to import: {error}."
                ) from error
    return options


def login_paths() -> tuple[str, ...]:
    """Returns the sign-in paths in the active language, without the script prefix."""
    targets = [settings.LOGIN_URL]
    if apps.is_installed("django.contrib.admin"):
        from django.contrib.admin.sites import all_sites

        targets += sorted(f"{site.name}:login" for site in all_sites)
    paths = []
    for target in targets:
        with suppress(NoReverseMatch):
            if (address := resolve_url(target)).startswith("/") and not address.startswith("//"):
                paths.append("/" + unquote(address).removeprefix(get_script_prefix()).lstrip("/"))
    return tuple(dict.fromkeys(paths))


def _csrf() -> Csrf:
    header = settings.CSRF_HEADER_NAME.removeprefix("HTTP_").replace("_", "-")
    is_readable = not (settings.CSRF_USE_SESSIONS or settings.CSRF_COOKIE_HTTPONLY)
    cookie = settings.CSRF_COOKIE_NAME if is_readable else None
    # The field as well, since many views take an empty `request.POST` for no submission.
    return Csrf(cookie=cookie, header=header, field=TOKEN_FIELD, page=TOKEN_PATH)
