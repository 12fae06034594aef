"""Chooses the language of a request's URLs, under `i18n_patterns`."""

from contextlib import suppress
from urllib.parse import urlsplit

from django.conf import settings
from django.conf.urls.i18n import is_language_prefix_patterns_used
from django.http import HttpRequest
from django.utils import translation

from webmcp_sdk._core.publish.catalog import SDK_PREFIX


def default_language() -> str:
    with suppress(LookupError):
        return str(translation.get_supported_language_variant(settings.LANGUAGE_CODE))
    return str(settings.LANGUAGE_CODE)


def language_of(request: HttpRequest) -> str:
    """Returns the request's language, as LocaleMiddleware will decide it.

    The script and the catalog follow the page that asks for them.
    """
    path = request.path_info
    if path.startswith(SDK_PREFIX):
        with suppress(ValueError):
            page = urlsplit(request.META.get("HTTP_REFERER", "")).path
            path = page.removeprefix(request.META.get("SCRIPT_NAME", "").rstrip("/"))
    if language := translation.get_language_from_path(path):
        return str(language)
    if not is_language_prefix_patterns_used(settings.ROOT_URLCONF)[1]:
        return default_language()
    return str(translation.get_language_from_request(request))
