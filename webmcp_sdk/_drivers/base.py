"""Defines the base class of every adapter's `WebMCP`: the settings, the declarations and start-up."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, Unpack, cast

from webmcp_sdk._core.call.context import ToolCall
from webmcp_sdk._core.declare.csrf import Csrf
from webmcp_sdk._core.declare.definition import define_client_tool
from webmcp_sdk._core.declare.errors import defining
from webmcp_sdk._core.declare.options import ClientToolOptions, ToolOptions, check_option_names
from webmcp_sdk._core.declare.page_values import read_page_values
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import allow_exception_text, log_fault
from webmcp_sdk._core.http import Reply
from webmcp_sdk._core.observe.missing import missing_capability_tool
from webmcp_sdk._core.observe.signals import Providers
from webmcp_sdk._core.packages import require
from webmcp_sdk._core.scrubbing.rules import parse_rules
from webmcp_sdk._core.settings import Settings, several
from webmcp_sdk._core.site import Site
from webmcp_sdk._drivers.access_logs import filter_access_logs
from webmcp_sdk._drivers.explanations import add_explanation
from webmcp_sdk._drivers.flows import FlowRunner
from webmcp_sdk._drivers.own_script import read_script
from webmcp_sdk._drivers.state import protect_state_directory, sqlite_path, state_directory
from webmcp_sdk._drivers.store import backend_for
from webmcp_sdk._drivers.store.store import SharedStore
from webmcp_sdk._drivers.telemetry.telemetry import Telemetry
from webmcp_sdk._drivers.wrappers import layers_of

if TYPE_CHECKING:
    from opentelemetry.metrics import MeterProvider
    from opentelemetry.trace import TracerProvider

    from webmcp_sdk._drivers.usage.recorder import UsageRecorder

App = TypeVar("App")

# Keys of an ASGI scope or a WSGI environ.
GATE_KEY = "webmcp.gate"
ROOT_KEY = "webmcp.root_path"
# The attribute of an app, or of its state, that holds its WebMCP.
OWN_WEBMCP = "_webmcp_sdk"

# What wrappers call the app inside them. The last three lead through a Django handler to its middleware.
_INNER = ("app", "application", "_middleware_chain", "__wrapped__", "get_response")
_USAGE_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; style-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
    ),
    (b"cache-control", b"no-store"),
]
# The host's middleware may replace that policy with its own, which seldom allows inline styles.
_STYLESHEET_LINK = '<link rel="stylesheet" href="?stylesheet">'


class BaseWebMCP(ABC, Generic[App]):
    def __init__(
        self,
        app: App,
        *,
        inject: bool = True,
        templates: Any = None,
        csrf: Csrf | None = None,
        login_path: str | Sequence[str] | None = None,
        origins: str | Sequence[str] = (),
        supplied_headers: Sequence[str] = (),
        ignore_cookies: str | Sequence[str] = (),
        values: Mapping[str, Mapping[str, str]] | None = None,
        headers: Mapping[str, str] | None = None,
        script: str | os.PathLike[str] | None = None,
        store: str | None = None,
        policy: Callable[[ToolCall], str | Awaitable[str | None] | None] | None = None,
        visitor: Callable[[ToolCall], object] | None = None,
        sensitive: str | Sequence[str] = (),
        max_result_chars: int = 16_000,
        origin_trial: str | Sequence[str] | None = None,
        usage: bool | str | None = False,
        usage_retention_days: float = 30,
        report_missing: bool = False,
        error_text: bool = False,
        observe_early: bool = False,
        ask_intent: bool = False,
        enabled: bool | Callable[[], bool] = True,
        service_name: str | None = None,
        tracer_provider: "TracerProvider | None" = None,
        meter_provider: "MeterProvider | None" = None,
        logger_provider: Any = None,
    ) -> None:
        """Offer an app's tools to browser agents on every HTML page.

        Args:
            inject: Add the script's tag to every HTML page.
            templates: Jinja2 templates that get `{{ webmcp_script() }}`, to place the tag by hand.
            csrf: How the site's pages find and send their CSRF token.
            login_path: A redirect to this path, or to one of these, means that the visitor must sign in.
            origins: Front ends on other origins that may load the script and call the tools.
            supplied_headers: Required headers that a proxy or the page's `webmcp:request` listener adds.
            ignore_cookies: Cookies that do not tell visitors apart, such as `"theme"` or `"ab_*"`.
            values: What the script reads in the page, as in `{"token": {"local_storage": "token"}}`.
            headers: Headers for every call, with `values`, as in `{"Authorization": "Bearer {token}"}`.
            script: The path of your own JavaScript file, which runs with the SDK's script.
            store: A `sqlite:///` or `redis://` URL for the call ledger and rate limits.
            policy: Given each `ToolCall`; returns None to allow it, or the reason to refuse it.
            visitor: Given a `ToolCall`; returns whom `rate_limit` counts. Default: the client's address.
            sensitive: More names of secrets, `!names` that are none, and `/patterns/` of secret values.
            max_result_chars: A longer result is cut at whole items.
            origin_trial: A browser's origin-trial token, or several, sent with every page.
            usage: True or a `sqlite:///` URL, to record calls for the usage page.
            usage_retention_days: How long recorded calls are kept.
            report_missing: Offer the built-in tool `report_missing_capability`.
            error_text: Record the site's error sentences, which may hold personal data, in telemetry.
            observe_early: Add a blocking script to the head, to see the results of inline scripts' tools.
            ask_intent: Give each tool an optional argument `intent`, and record what agents write in it.
            enabled: The off switch, or a quick function that gives its position.
            service_name: The site's name in telemetry and on the usage page. `OTEL_SERVICE_NAME` wins.
            tracer_provider: Default, as for the other two: the host's, else one from `OTEL_*` variables.
        """
        self._check_app(app)
        self._app = app
        self._settings = Settings(
            inject=inject,
            csrf=csrf,
            login_paths=several(login_path),
            origins=several(origins),
            supplied_headers=frozenset(name.lower() for name in several(supplied_headers)),
            ignore_cookies=several(ignore_cookies),
            policy=policy,
            visitor=visitor,
            sensitive=parse_rules(several(sensitive)),
            max_result_chars=max_result_chars,
            origin_trial=", ".join(token.strip() for token in several(origin_trial)),
            enabled=enabled,
            service_name=service_name,
            error_text=error_text,
            page_values=read_page_values(values, headers),
            script=read_script(script),
            observe_early=observe_early,
            ask_intent=ask_intent,
            explain=add_explanation,
        )
        self._supplied_headers = self._settings.supplied_headers.union(self._settings.page_values.headers)
        self._exposed: list[tuple[str, str, ToolOptions]] = []
        self._client_tools: list[tuple[Any, ToolOptions]] = []
        self._report_missing = report_missing
        self._usage_file = _usage_file(usage)
        self._usage = self._usage_recorder(usage_retention_days)
        hosts = self._hosts_providers()
        providers = Providers(
            tracer_provider or hosts.tracer, meter_provider or hosts.meter, logger_provider or hosts.logger
        )
        self._observer = Telemetry(providers, service_name, self._usage)
        self._store = SharedStore(backend_for(store), self._observer.note_store)
        self._runner = FlowRunner(self._store)
        self._discovered: Site | None = None
        self._served: Site | None = None
        self._starting = threading.RLock()
        if templates is not None:
            self._add_template_function(getattr(templates, "env", templates))
        self._install()

    def expose(self, method: str, path: str, **options: Unpack[ToolOptions]) -> None:
        """Make a tool of a route that you cannot decorate, by its full path, with the decorator's options."""
        self._check_not_started()
        check_option_names(options, ToolOptions)
        self._exposed.append((method.upper(), path, options))

    def client_tool(self, name: str, *, input: Any = None, **options: Unpack[ClientToolOptions]) -> None:
        """Declare a tool that the page handles, as `window.webmcpHandlers[name]`.

        Args:
            input: A pydantic model or a JSON Schema for the arguments.
        """
        self._check_not_started()
        check_option_names(options, ClientToolOptions)
        self._client_tools.append((input, cast(ToolOptions, {"name": name, **options})))

    def mount_usage(
        self, path: str = "/usage", *, access: Callable[..., Any] | None = None, public: bool = False
    ) -> None:
        """Serve the usage page.

        Args:
            access: As for `when`: it returns a true value for those who may see the page.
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
        require("The usage page", "jinja2")
        self._add_usage_route(path, access)

    # What an adapter provides.

    @abstractmethod
    def _check_app(self, app: App) -> None:
        """Raises if this is no app that the adapter can serve."""

    @abstractmethod
    def _install(self) -> None:
        """Puts a driver's middleware outside the host's, and a gate inside."""

    @abstractmethod
    def _find_tools(self) -> list[Tool]:
        """Decorated, exposed and client tools. Raises ToolDefinitionError."""

    @abstractmethod
    def _add_usage_route(self, path: str, access: Callable[..., Any] | None) -> None:
        """A route that answers with `_usage_page`, or with 403 unless `access` is None or says yes."""

    def _root_in(self, template_context: Mapping[str, Any]) -> str:
        """The root path of the request that a template is rendered for."""
        return ""

    def _app_name(self) -> str:
        return "site"

    def _hosts_providers(self) -> Providers:
        return Providers()

    # What adapters and drivers use.

    def _site(self) -> Site:
        """Finds the tools, once. Raises ToolDefinitionError."""
        with self._starting:
            if self._discovered is None:
                tools = self._find_tools() + ([missing_capability_tool()] if self._report_missing else [])
                self._discovered = Site(tools, self._settings, self._observer)
            return self._discovered

    def _start(self, *, has_lifespan: bool) -> Site:
        with self._starting:
            site = self._site()
            self._observer.settings = site.settings
            filter_access_logs(site.catalog.tools.values())
            self._observer.start(has_lifespan=has_lifespan)
            allow_exception_text(self, self._observer.records_error_text)
            protect_state_directory()
            if self._settings.enabled is not False:
                self._store.start()
                if self._usage and site.catalog.tools:
                    tools = site.catalog.tools
                    goals = [name for name, tool in tools.items() if tool.goal]
                    self._usage.declare(list(tools), goals, {name: tools[name].revision for name in tools})
            self._served = site
            return site

    def _serving(self) -> Site:
        """For a request, where no start-up has run. If that fails, people are served with the tools off."""
        if self._served:
            return self._served
        with self._starting:
            try:
                return self._served or self._start(has_lifespan=False)
            except Exception as error:
                log_fault("WebMCP's tools are off: %s", error)
                self._served = Site([], replace(self._settings, enabled=False), self._observer)
                return self._served

    def _defined_client_tools(self) -> list[Tool]:
        tools = []
        for input_type, options in self._client_tools:
            with defining(f"client_tool({options['name']!r})"):
                tools.append(define_client_tool(input_type, options))
        return tools

    def _script_tag(self, root: str, nonce: str | None = None, integrity: bool = False) -> str:
        site = self._serving()
        return site.catalog.tag(root.rstrip("/"), nonce, integrity) if site.settings.is_enabled() else ""

    def _usage_page(self, query: Mapping[str, str]) -> Reply:
        from webmcp_sdk._toolkit.usage.page import render, stylesheet  # the one seam into the toolkit

        assert self._usage_file is not None
        if "stylesheet" in query:
            media_type, text = b"text/css", stylesheet()
        else:
            page = render(self._usage_file, query)
            media_type, text = b"text/html", page.replace("</head>", _STYLESHEET_LINK + "</head>", 1)
        return Reply(
            200, [(b"content-type", media_type + b"; charset=utf-8"), *_USAGE_HEADERS], text.encode()
        )

    def _add_template_function(self, environment: Any) -> None:
        if not hasattr(environment, "globals"):
            raise TypeError(f"templates= takes your Jinja2Templates, not {type(environment).__name__}.")
        from jinja2 import pass_context
        from markupsafe import Markup

        @pass_context
        def webmcp_script(context: Any, nonce: str | None = None, integrity: bool = False) -> Markup:
            return Markup(self._script_tag(self._root_in(context), nonce and str(nonce), integrity))

        environment.globals["webmcp_script"] = webmcp_script

    def _check_not_started(self) -> None:
        if self._discovered or self._served:
            raise RuntimeError("The app has started, and its tools are published. Declare this one earlier.")

    def _usage_recorder(self, retention_days: float) -> "UsageRecorder | None":
        if self._usage_file is None:
            return None
        from webmcp_sdk._drivers.usage.recorder import UsageRecorder

        service = self._settings.service_name or os.environ.get("OTEL_SERVICE_NAME") or self._app_name()
        return UsageRecorder(self._usage_file, service, retention_days)


def webmcp_of(app: Any) -> BaseWebMCP[Any] | None:
    """Returns an app's WebMCP, also from inside middleware that was wrapped around the app by hand."""
    for layer in layers_of(app, _INNER):
        for holder in (layer.app, getattr(layer.app, "state", None)):
            if isinstance(found := getattr(holder, OWN_WEBMCP, None), BaseWebMCP):
                return found
    return None


def _usage_file(usage: bool | str | None) -> Path | None:
    if isinstance(usage, str):
        return sqlite_path(usage)
    return state_directory() / "usage.db" if usage else None
