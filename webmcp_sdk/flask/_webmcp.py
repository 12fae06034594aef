"""`WebMCP`: the Flask extension."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Unpack

import click
from flask import Flask, Response, abort, has_request_context, request
from markupsafe import Markup

from webmcp_sdk._core.declare.csrf import Csrf
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.errors import ToolDefinitionError
from webmcp_sdk._core.http import NO_SHARED_CACHE
from webmcp_sdk._core.publish.catalog import CATALOG_PATH, SCRIPT_PATH, SDK_PREFIX
from webmcp_sdk._drivers.base import OWN_WEBMCP, BaseWebMCP
from webmcp_sdk._drivers.keywords import WebMCPSettings
from webmcp_sdk._drivers.wrappers import layers_of
from webmcp_sdk._drivers.wsgi import WSGIMiddleware, as_text
from webmcp_sdk.flask._discovery import Discovery
from webmcp_sdk.flask._gate import install_gate

_TOKEN_PATH = SDK_PREFIX + "csrf"


class WebMCP(BaseWebMCP[Any]):
    """Offers a Flask app's tools to browser agents: `WebMCP(app)`, or `WebMCP().init_app(app)`."""

    def __init__(self, app: Flask | None = None, **settings: Unpack[WebMCPSettings]) -> None:
        self._given = settings
        self._usage_routes: list[tuple[str, Callable[..., Any] | None]] = []
        self._bound: list[WebMCP] = []
        super().__init__(app, **settings)

    def init_app(self, app: Flask, **settings: Unpack[WebMCPSettings]) -> None:
        """Serves this object's tools on an app. Each app of a factory gets its own store and telemetry."""
        bound = WebMCP(app, **(self._given | settings))
        bound._exposed, bound._client_tools = self._exposed, self._client_tools
        for route in self._usage_routes:
            bound._add_usage_route(*route)
        self._bound = [bound]
        self._usage_file = self._usage_file or bound._usage_file

    def _check_app(self, app: Any) -> None:
        if app is not None and not isinstance(app, Flask):
            raise TypeError(f"WebMCP takes the Flask app itself, not {type(app).__name__}.")
        if hasattr(app, OWN_WEBMCP):
            raise RuntimeError("This app has a WebMCP already. Use that one.")

    def _install(self) -> None:
        app = self._app
        if app is None:
            return
        holder, attribute = _innermost_holder(app)
        setattr(holder, attribute, WSGIMiddleware(getattr(holder, attribute), self))
        install_gate(app, self._runner)
        # So that no wider route, with its blueprint's own hooks, takes these on their way to the gate.
        for path in (SCRIPT_PATH, CATALOG_PATH):
            app.add_url_rule(path, f"webmcp_{path.rpartition('.')[2]}", lambda: abort(404))
        app.add_url_rule(_TOKEN_PATH, "webmcp_csrf", self._token_page)
        self._add_template_function(app.jinja_env)
        app.cli.command("webmcp")(self._list_tools)
        setattr(app, OWN_WEBMCP, self)
        app.extensions["webmcp"] = self

    def _find_tools(self) -> list[Tool]:
        app, settings = self._app, self._settings
        if settings.csrf is None and self._uses_flask_wtf():
            field = app.config.get("WTF_CSRF_FIELD_NAME", "csrf_token")
            header = app.config.get("WTF_CSRF_HEADERS", ["X-CSRFToken"])[0]
            settings = replace(settings, csrf=Csrf(field=field, header=header, page=_TOKEN_PATH))
        login_view = getattr(getattr(app, "login_manager", None), "login_view", None) or ""
        if not settings.login_paths:
            named = [rule.rule for rule in app.url_map.iter_rules() if rule.endpoint == login_view]
            settings = replace(
                settings, login_paths=(login_view,) if login_view.startswith("/") else tuple(named)
            )
        self._settings = settings
        discovery = Discovery(app, settings.csrf.field if settings.csrf else None)
        self._settings.page_routes = discovery.page_routes()
        exposed = [discovery.exposed(*declaration) for declaration in self._exposed]
        return [*discovery.decorated(), *exposed, *self._defined_client_tools()]

    def _uses_flask_wtf(self) -> bool:
        config = self._app.config
        has_key = config.get("WTF_CSRF_SECRET_KEY") or self._app.secret_key
        return bool("flask_wtf" in sys.modules and config.get("WTF_CSRF_ENABLED", True) and has_key)

    def _token_page(self) -> Response:
        """Serves a page that holds a CSRF token.

        Not every page has a form, and so the token that a write needs.
        """
        csrf = self._settings.csrf
        if not (csrf and csrf.page == _TOKEN_PATH and self._settings.is_enabled()):
            abort(404)
        token = sys.modules["flask_wtf.csrf"].generate_csrf()
        field = Markup('<input name="{}" value="{}">').format(csrf.field, token)
        return Response(field, headers=as_text([(b"cache-control", b"no-store"), *NO_SHARED_CACHE]))

    def _add_usage_route(self, path: str, access: Callable[..., Any] | None) -> None:
        def usage_page() -> Response:
            if access and not self._app.ensure_sync(access)(request):
                abort(403, "The usage page's access check did not return a true value.")
            reply = self._usage_page(request.args)
            return Response(reply.body, headers=as_text(reply.headers))

        self._usage_routes.append((path, access))
        if self._app is not None:
            self._app.add_url_rule(path, f"webmcp_usage_{len(self._usage_routes)}", usage_page)
        for bound in self._bound:
            bound._add_usage_route(path, access)

    def _list_tools(self) -> None:
        """Check the app's WebMCP tools, and list them."""
        try:
            tools = self._site().catalog.tools.values()
        except ToolDefinitionError as error:
            raise click.ClickException(str(error)) from None
        for tool in tools:
            click.echo(
                f"{tool.name}({', '.join(tool.arguments)}{'...' if tool.form_for else ''})  {tool.origin}"
            )

    def _root_in(self, template_context: Mapping[str, Any]) -> str:
        return request.script_root if has_request_context() else ""

    def _app_name(self) -> str:
        return str(self._app.name) if self._app else "site"


def _innermost_holder(app: Flask) -> tuple[Any, str]:
    """Returns the object and the attribute that hold Flask's own `wsgi_app`.

    The middleware goes there, inside existing wrappers, since they may be what sets the prefix or the client.
    """
    for layer in layers_of(app, ("wsgi_app", "app")):
        if getattr(layer.app, "__self__", None) is app:
            return layer.holder, layer.path[-1]
    return app, "wsgi_app"
