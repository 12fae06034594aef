"""`WebMCP`: the one object that an owner adds to a FastAPI app."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

from fastapi import FastAPI
from starlette.middleware import Middleware

from webmcp_sdk._asgi import ASGIApp
from webmcp_sdk._core.call.handler import Services
from webmcp_sdk._core.call.ledger import Ledger
from webmcp_sdk._core.call.reports import Reports
from webmcp_sdk._core.declare.csrf import Csrf
from webmcp_sdk._core.declare.options import ClientToolOptions, ToolOptions, check_option_names
from webmcp_sdk._core.declare.tool import compile_path
from webmcp_sdk._core.observe.missing import missing_capability_tool
from webmcp_sdk._core.publish.catalog import Catalog
from webmcp_sdk._core.publish.script import script_tag
from webmcp_sdk._core.settings import Policy, Settings, Visitor
from webmcp_sdk._drivers.asgi import ROOT_KEY, Site, WebMCPMiddleware
from webmcp_sdk._drivers.state import sqlite_path, state_directory
from webmcp_sdk._drivers.store import backend_for
from webmcp_sdk._drivers.store.store import Store
from webmcp_sdk._drivers.telemetry.providers import Providers
from webmcp_sdk._drivers.telemetry.telemetry import Telemetry
from webmcp_sdk.fastapi._discovery import Discovery
from webmcp_sdk.fastapi._gate import Surveyor
from webmcp_sdk.fastapi._usage import mount_usage_page
from webmcp_sdk.starlette._discovery import Declarations
from webmcp_sdk.starlette._routes import OWN_WEBMCP

if TYPE_CHECKING:
    from jinja2 import Environment
    from opentelemetry.logs import LoggerProvider
    from opentelemetry.metrics import MeterProvider
    from opentelemetry.trace import TracerProvider
    from starlette.templating import Jinja2Templates

    from webmcp_sdk._drivers.usage.recorder import UsageRecorder


class WebMCP:
    """Offers an app's `@webmcp_tool` endpoints to browser agents on every HTML page.

    Args:
        inject: Add the script's tag to every HTML page.
        templates: Jinja2 templates that get `{{ webmcp_script() }}`, to place the tag by hand.
        csrf: How the site's pages find and send their CSRF token.
        login_path: A redirect to this path means that the visitor must sign in.
        supplied_headers: Required headers that a proxy or the page's `webmcp:request` listener adds.
        store: A `sqlite:///` or `redis://` URL for the call ledger and rate limits.
        policy: Given each `ToolCall`; returns None to allow it, or the reason to refuse it.
        visitor: Given a `ToolCall`; returns whom `rate_limit` counts. Default: the client's address.
        max_result_chars: A longer result is cut at whole items.
        origin_trial: Chrome's origin-trial token, sent with every page.
        usage: True or a `sqlite:///` URL, to record calls for the usage page.
        usage_retention_days: How long recorded calls are kept.
        report_missing: Offer the built-in tool `report_missing_capability`.
        enabled: The off switch, or a quick function that gives its position.
        service_name: The site's name in telemetry and on the usage page. `OTEL_SERVICE_NAME` overrides it.
        tracer_provider: Default, as for the other two: the host's, else one built from `OTEL_*` variables.
    """

    def __init__(
        self,
        app: FastAPI,
        *,
        inject: bool = True,
        templates: "Jinja2Templates | Environment | None" = None,
        csrf: Csrf | None = None,
        login_path: str | None = None,
        supplied_headers: Sequence[str] = (),
        store: str | None = None,
        policy: Policy | None = None,
        visitor: Visitor | None = None,
        max_result_chars: int = 16_000,
        origin_trial: str | None = None,
        usage: bool | str | None = False,
        usage_retention_days: float = 30,
        report_missing: bool = False,
        enabled: bool | Callable[[], bool] = True,
        service_name: str | None = None,
        tracer_provider: "TracerProvider | None" = None,
        meter_provider: "MeterProvider | None" = None,
        logger_provider: "LoggerProvider | None" = None,
    ) -> None:
        if not isinstance(app, FastAPI):
            raise TypeError(f"WebMCP takes the FastAPI app itself, not {type(app).__name__}.")
        if hasattr(app.state, OWN_WEBMCP):
            raise RuntimeError("This app has a WebMCP already. Use that one.")
        if app.middleware_stack is not None:
            raise RuntimeError("The app has started. Call WebMCP(app) where the app is created.")
        self._app = app
        self._settings = Settings(
            inject, csrf, login_path, policy, visitor, max_result_chars, origin_trial, enabled, service_name
        )
        headers = [supplied_headers] if isinstance(supplied_headers, str) else supplied_headers
        self._declarations = Declarations(csrf, frozenset(name.lower() for name in headers))
        self._report_missing = report_missing
        self._store = Store(backend_for(store))
        self._usage_file = _usage_file(usage)
        self._usage = self._usage_recorder(usage_retention_days)
        # FastAPI (0.168) has no public way to read back the providers given as FastAPI(telemetry=...).
        hosts = getattr(app, "_telemetry", {})
        providers = Providers(
            tracer_provider or hosts.get("tracer_provider"),
            meter_provider or hosts.get("meter_provider"),
            logger_provider or hosts.get("logger_provider"),
        )
        self._observer = Telemetry(providers, service_name, self._usage)
        self._site: Site | None = None
        if templates is not None:
            self._add_template_function(getattr(templates, "env", templates))
        self._install_middleware()
        setattr(app.state, OWN_WEBMCP, self)

    def expose(self, method: str, path: str, **options: Unpack[ToolOptions]) -> None:
        """Make a tool of a route that you cannot decorate, by its full path, with the decorator's options."""
        self._check_not_started()
        check_option_names(options, ToolOptions)
        self._declarations.exposed.append((method.upper(), path, options))

    def client_tool(self, name: str, *, input: Any = None, **options: Unpack[ClientToolOptions]) -> None:
        """Declare a tool that the page handles, as `window.webmcpHandlers[name]`.

        Args:
            input: A pydantic model or a JSON Schema for the arguments.
        """
        self._check_not_started()
        check_option_names(options, ClientToolOptions)
        self._declarations.client_tools.append((input, cast(ToolOptions, {"name": name, **options})))

    def mount_usage(
        self, path: str = "/usage", *, access: Callable[..., Any] | None = None, public: bool = False
    ) -> None:
        """Serve the usage page.

        Args:
            access: A dependency that returns a true value for those who may see the page.
            public: Show it to everyone instead.
        """
        if self._usage_file is None:
            raise ValueError("No usage is recorded. Pass WebMCP(app, usage=True).")
        if (access is None) != (public is True):
            raise ValueError(
                "Say who may see the usage page: pass either access=a_dependency or public=True."
            )
        if access is not None and not callable(access):
            raise TypeError("access= is not callable. Pass the function itself, without Depends() or a call.")
        mount_usage_page(self._app, path, self._usage_file, access or (lambda: True))

    def _check_not_started(self) -> None:
        if self._site is not None:
            raise RuntimeError("The app has started, and its tools are published. Declare this one earlier.")

    def _usage_recorder(self, retention_days: float) -> "UsageRecorder | None":
        if self._usage_file is None:
            return None
        from webmcp_sdk._drivers.usage.recorder import UsageRecorder

        service = self._settings.service_name or os.environ.get("OTEL_SERVICE_NAME") or self._app.title
        return UsageRecorder(self._usage_file, service, retention_days)

    def _install_middleware(self) -> None:
        """Outside all of the host's middleware, whenever that is added, to see its final headers."""
        app, build = self._app, self._app.build_middleware_stack
        own = Middleware(WebMCPMiddleware, discover=self._discover)

        def build_with_webmcp() -> ASGIApp:
            app.user_middleware[:] = [own, *(item for item in app.user_middleware if item is not own)]
            return build()

        app.build_middleware_stack = build_with_webmcp  # type: ignore[method-assign]

    def _add_template_function(self, environment: Any) -> None:
        from jinja2 import pass_context
        from markupsafe import Markup

        if not hasattr(environment, "globals"):
            raise TypeError(f"templates= takes your Jinja2Templates, not {type(environment).__name__}.")

        @pass_context
        def webmcp_script(context: Any, nonce: str | None = None) -> Markup:
            if not self._settings.is_enabled():
                return Markup()
            scope = getattr(context.get("request"), "scope", {})
            root = scope.get(ROOT_KEY, self._app.root_path).rstrip("/")
            return Markup(script_tag(root, self._discover().services.catalog.version, nonce))

        environment.globals["webmcp_script"] = webmcp_script

    def _discover(self) -> Site:
        if self._site is None:
            discovery = Discovery(self._app, self._declarations)
            tools = discovery.tools()
            surveyor = Surveyor({tool.name: tool.binding for tool in tools})
            catalog = Catalog(
                [*tools, missing_capability_tool()] if self._report_missing else tools, self._settings
            )
            services = Services(self._settings, catalog, self._store, Ledger(self._store), self._observer)
            delegated = [compile_path(prefix + "/*") for prefix in discovery.delegated]
            if self._usage and catalog.tools:
                self._usage.declare(list(catalog.tools))
            self._site = Site(services, Reports(services), surveyor.withheld, delegated)
        return self._site


def _usage_file(usage: bool | str | None) -> Path | None:
    if isinstance(usage, str):
        return sqlite_path(usage)
    return state_directory() / "usage.db" if usage else None
