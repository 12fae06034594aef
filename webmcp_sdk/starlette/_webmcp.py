"""`WebMCP`: the one object that an owner adds to a Starlette app."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import Response

from webmcp_sdk._core import http
from webmcp_sdk._core.declare.errors import defining
from webmcp_sdk._core.declare.tool import Tool, compile_path
from webmcp_sdk._core.publish.catalog import SDK_PREFIX
from webmcp_sdk._core.site import Site
from webmcp_sdk._drivers.asgi.messages import ASGIApp
from webmcp_sdk._drivers.asgi.middleware import ASGIMiddleware
from webmcp_sdk._drivers.base import OWN_WEBMCP, ROOT_KEY, BaseWebMCP
from webmcp_sdk.starlette._discovery import Declarations, Discovery
from webmcp_sdk.starlette._gate import Conditions, RouterGate, call_as_starlette_does
from webmcp_sdk.starlette._paths import plain_path

# Their middleware has nothing left to commit once a response has gone.
_PACKAGES_THAT_ONLY_RELAY = ("starlette.", "fastapi.", "opentelemetry.", "uvicorn.", "webmcp_sdk.")


class WebMCP(BaseWebMCP[Starlette]):
    """Offers a Starlette app's tools to browser agents on every HTML page."""

    _app_class: ClassVar[type[Starlette]] = Starlette
    _discovery_class: ClassVar[type[Discovery]] = Discovery

    def _check_app(self, app: Starlette) -> None:
        if not isinstance(app, self._app_class):
            raise TypeError(
                f"WebMCP takes the {self._app_class.__name__} app itself, not {type(app).__name__}."
            )
        if hasattr(app.state, OWN_WEBMCP):
            raise RuntimeError("This app has a WebMCP already. Use that one.")
        if app.middleware_stack is not None:
            raise RuntimeError("The app has started. Call WebMCP(app) where the app is created.")

    def _install(self) -> None:
        """Adds the middleware outside all of the host's, whenever that is added, to see its final headers."""
        app, build = self._app, self._app.build_middleware_stack
        own = Middleware(_Outermost, webmcp=self)

        def build_with_webmcp() -> ASGIApp:
            app.user_middleware[:] = [own, *(item for item in app.user_middleware if item is not own)]
            return build()

        app.build_middleware_stack = build_with_webmcp  # type: ignore[method-assign]
        setattr(app.state, OWN_WEBMCP, self)
        if not hasattr(app.state, "webmcp"):
            app.state.webmcp = self  # public, for code that has only the app
        self._delegated: list[re.Pattern[str]] = []  # the paths of mounted apps that have their own WebMCP

    def _find_tools(self) -> list[Tool]:
        declared = Declarations(
            self._settings.csrf, self._supplied_headers, self._exposed, self._defined_client_tools()
        )
        discovery = self._discovery_class(self._app, declared)
        tools = discovery.tools()
        self._settings.page_routes = discovery.page_routes()
        self._delegated = [compile_path(prefix + "/*") for prefix in discovery.delegated]
        conditions: Conditions = {}
        shared: dict[tuple[int, int], Callable[[Any], Any]] = {}
        routers: dict[int, Any] = {}  # by id, since routers compare by their routes
        for tool in tools:
            table = tool.binding.table
            routers |= {
                id(each.router): each.router for each in (table, *(step.table for step in tool.binding.chain))
            }
            if tool.when:
                if (key := (id(tool.when), id(table.app))) not in shared:
                    with defining(f"{tool.origin} ({tool.name})"):
                        shared[key] = self._condition(tool.when, table.app)
                conditions[tool.name] = shared[key]
        for router in routers.values():
            router.middleware_stack = RouterGate(router, self._runner, conditions).route
        return tools

    def _condition(self, when: Callable[..., Any], app: Any) -> Callable[[Any], Any]:
        return partial(_holds, when)

    def _add_usage_route(self, path: str, access: Callable[..., Any] | None) -> None:
        async def usage_page(request: Request) -> Response:
            allowed = access is None or await call_as_starlette_does(access, request)
            page: Response = await call_as_starlette_does(self._usage_response, request, allowed)
            return page

        self._app.router.add_route(path, usage_page, include_in_schema=False)

    def _usage_response(self, request: Request, allowed: object) -> Response:
        # A check that gives None for a stranger must not open the page.
        if not allowed:
            raise HTTPException(403, "The usage page's access check did not return a true value.")
        reply = self._usage_page(request.query_params)
        return Response(reply.body, headers={name.decode(): value.decode() for name, value in reply.headers})

    def _root_in(self, template_context: Mapping[str, Any]) -> str:
        scope = getattr(template_context.get("request"), "scope", {})
        return str(scope.get(ROOT_KEY, getattr(self._app, "root_path", "")))


async def _holds(when: Callable[..., Any], request: Request) -> object:
    try:
        return await call_as_starlette_does(when, request)
    except HTTPException:
        return False


class _Outermost(ASGIMiddleware):
    _webmcp: WebMCP

    def is_delegated(self, site: Site, request: http.Request) -> bool:
        if not any(pattern.fullmatch(request.path) for pattern in self._webmcp._delegated):
            return False
        own = site.catalog.tools.get(request.header(b"webmcp-tool").decode("latin-1"))
        is_call = bool(request.header(b"webmcp-tool")) or not request.path.startswith(SDK_PREFIX)
        return is_call and not (own and own.endpoint and own.path_pattern.fullmatch(request.path))

    def commits_late(self, tool: Tool) -> bool:
        apps = {id(step.table.app): step.table.app for step in tool.binding.chain}.values()
        layers = (item.cls for app in apps for item in app.user_middleware)
        return bool(tool.endpoint and tool.endpoint.commits_late) or not all(map(_only_relays, layers))

    def by_gate(self, tools: list[Tool]) -> list[tuple[str, list[Tool]]]:
        """Groups tools by the router that serves them. A mounted app's conditions see its own middleware."""
        tables: dict[Any, list[Tool]] = {}
        for tool in tools:
            tables.setdefault(tool.binding.table, []).append(tool)
        return [(plain_path(table.prefix), shared) for table, shared in tables.items()]


def _only_relays(middleware: Any) -> bool:
    ends_before_the_response = isinstance(middleware, type) and issubclass(middleware, BaseHTTPMiddleware)
    return ends_before_the_response or getattr(middleware, "__module__", "").startswith(
        _PACKAGES_THAT_ONLY_RELAY
    )
