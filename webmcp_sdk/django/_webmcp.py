"""Collects a project's declarations in `webmcp`, and builds the `WebMCP` from them at first use."""

import inspect
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from asgiref.sync import async_to_sync, iscoroutinefunction, sync_to_async
from django.conf import settings
from django.conf.urls.i18n import is_language_prefix_patterns_used
from django.core.exceptions import ImproperlyConfigured, PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.template import engines
from django.urls import get_resolver
from django.utils import translation
from django.utils.module_loading import autodiscover_modules
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie

from webmcp_sdk._core.declare.options import ClientToolOptions, ToolOptions
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.errors import ToolDefinitionError
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.observe.missing import missing_capability_tool
from webmcp_sdk._core.settings import PageRoute
from webmcp_sdk._core.site import Site
from webmcp_sdk._core.steps import Run, Step
from webmcp_sdk._drivers.base import BaseWebMCP
from webmcp_sdk._drivers.flows import FlowRunner
from webmcp_sdk.django._discovery import Discovery
from webmcp_sdk.django._http import response_of
from webmcp_sdk.django._languages import default_language, language_of
from webmcp_sdk.django._settings import GATE, TOKEN_FIELD, TOKEN_PATH, configured_settings, login_paths


class Registry:
    """A project's declarations. Make them in an app's `webmcp_tools.py`, or in `urls.py`."""

    def __init__(self) -> None:
        self._declarations: list[Callable[[WebMCP], None]] = []
        self._made: WebMCP | None = None
        self._making = threading.RLock()

    def expose(self, method: str, path: str, **options: Unpack[ToolOptions]) -> None:
        """Make a tool of a view that you cannot decorate, by its URL's name or its path."""
        self._declare(lambda made: made.expose(method, path, **options))

    def client_tool(self, name: str, *, input: Any = None, **options: Unpack[ClientToolOptions]) -> None:
        """Declare a tool that the page handles, as `window.webmcpHandlers[name]`."""
        self._declare(lambda made: made.client_tool(name, input=input, **options))

    def mount_usage(
        self, path: str = "/usage", *, access: Callable[..., Any] | None = None, public: bool = False
    ) -> None:
        """Serve the usage page, to those for whose request `access` returns a true value."""
        self._declare(lambda made: made.mount_usage(path, access=access, public=public))

    def _declare(self, declaration: "Callable[[WebMCP], None]") -> None:
        self._declarations.append(declaration)
        self._forget()

    def _forget(self) -> None:
        self._made = None

    def _make(self) -> "WebMCP":
        """Raises for a mistake in the settings or the declarations."""
        get_resolver().url_patterns  # noqa: B018 (importing them may declare tools)
        autodiscover_modules("webmcp_tools")
        try:
            made = WebMCP(None, **configured_settings())
            for declare in self._declarations:
                declare(made)
        except (TypeError, ValueError) as mistake:
            raise ToolDefinitionError(str(mistake)) from mistake
        return made

    def _current(self) -> "WebMCP":
        """Returns the WebMCP for a request. It never raises: people are served, with the tools off."""
        if self._made:
            return self._made
        with self._making:
            try:
                self._made = self._made or self._make()
            except Exception as error:
                log_fault("WebMCP's tools are off: %s", error)
                self._made = WebMCP(None, enabled=False)
            return self._made


class WebMCP(BaseWebMCP[None]):
    def _check_app(self, app: None) -> None:
        """Checks nothing, since a process has one project, and its settings name it."""

    def _install(self) -> None:
        self._runner = _DjangoPerformer(self._store)
        self._own_views: dict[str, Callable[[HttpRequest], HttpResponse]] = {TOKEN_PATH: _token_page}
        self._translated: dict[str, Site] = {}
        self._has_languages = self._has_own_login = False
        for engine in engines.all():
            if hasattr(engine, "env"):
                self._add_template_function(engine.env)

    def _find_tools(self) -> list[Tool]:
        if GATE not in settings.MIDDLEWARE:
            raise ImproperlyConfigured(
                'Add "webmcp_sdk.django" to INSTALLED_APPS, and its WebMCPMiddleware to MIDDLEWARE.'
            )
        self._has_languages = is_language_prefix_patterns_used(settings.ROOT_URLCONF)[0]
        self._has_own_login = bool(self._settings.login_paths)
        discovery = self._discovery(default_language())
        self._settings.login_paths = self._login_paths(discovery)
        self._settings.page_routes = _page_routes(discovery)
        return discovery.tools()

    def _discovery(self, language: str) -> Discovery:
        return Discovery(
            language, self._settings.csrf, self._supplied_headers, self._exposed, self._client_tools
        )

    def _login_paths(self, discovery: Discovery) -> tuple[str, ...]:
        with translation.override(discovery.routes.language):
            paths = self._settings.login_paths if self._has_own_login else login_paths()
        return tuple(dict.fromkeys([*paths, *map(discovery.routes.localized, paths)]))

    def _site_for(self, request: HttpRequest) -> Site:
        """Returns the site for the request's language.

        Under `i18n_patterns`, each language has the same tools at its own addresses.
        """
        site = self._serving()
        if not self._has_languages or site.settings.enabled is False:
            return site
        language = language_of(request)
        if language == default_language():
            return site
        if language not in self._translated:
            try:
                discovery = self._discovery(language)
                tools = discovery.tools() + ([missing_capability_tool()] if self._report_missing else [])
                own = replace(
                    self._settings,
                    login_paths=self._login_paths(discovery),
                    page_routes=_page_routes(discovery),
                )
                site = Site(tools, own, self._observer)
            except Exception as error:
                log_fault("Pages in %s get the default language's tools: %s", language, error)
            self._translated.setdefault(language, site)
        return self._translated[language]

    def _tag_for(self, request: HttpRequest | None, nonce: str | None, integrity: bool) -> str:
        site = self._site_for(request) if request else self._serving()
        root = self._root_in({"request": request}).rstrip("/")
        return site.catalog.tag(root, nonce, integrity) if site.settings.is_enabled() else ""

    def _root_in(self, template_context: Mapping[str, Any]) -> str:
        meta = getattr(template_context.get("request"), "META", {})
        return str(meta.get("SCRIPT_NAME") or settings.FORCE_SCRIPT_NAME or "")

    def _app_name(self) -> str:
        return str(settings.ROOT_URLCONF).partition(".")[0]

    def _add_usage_route(self, path: str, access: Callable[..., Any] | None) -> None:
        may_see = async_to_sync(access) if access and iscoroutinefunction(access) else access

        def usage_page(request: HttpRequest) -> HttpResponse:
            allowed = may_see is None or may_see(request)
            # A check that gives None for a stranger, or a coroutine that nobody ran, must not open the page.
            if not allowed or inspect.isawaitable(allowed):
                raise PermissionDenied("The usage page's access check did not return a true value.")
            return response_of(self._usage_page(request.GET.dict()))

        self._own_views["/" + path.lstrip("/")] = usage_page


class _DjangoPerformer(FlowRunner):
    async def _await(self, step: Step) -> Any:
        """Performs one step.

        An owner's plain function runs in the request's own thread, which has its database connection.
        """
        if isinstance(step, Run) and not iscoroutinefunction(step.function):
            value = await sync_to_async(partial(step.function, *step.arguments))()
            return await value if inspect.isawaitable(value) else value
        return await super()._await(step)


def _page_routes(discovery: Discovery) -> tuple[PageRoute, ...]:
    return tuple(PageRoute(route.path, route.schemas) for route in discovery.routes.all)


def _token_form(request: HttpRequest) -> HttpResponse:
    return HttpResponse(f'<input type="hidden" name="{TOKEN_FIELD}" value="{get_token(request)}">')


# Django issues a token only to pages that render one, and a page with tools need have no form.
_token_page = never_cache(ensure_csrf_cookie(_token_form))

webmcp = Registry()
