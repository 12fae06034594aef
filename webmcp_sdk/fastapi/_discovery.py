"""Finds an app's tools: decorated endpoints, exposed routes and client tools."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute
from starlette.routing import WebSocketRoute

from webmcp_sdk._core.declare.csrf import Csrf
from webmcp_sdk._core.declare.definition import define_client_tool, define_tool
from webmcp_sdk._core.declare.mistakes import Unworkable, defining
from webmcp_sdk._core.declare.options import ToolOptions, decorated, innermost, options_of
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import logger
from webmcp_sdk.fastapi._conditions import Condition
from webmcp_sdk.fastapi._gate import Binding, Gate
from webmcp_sdk.fastapi._inputs import describe_route
from webmcp_sdk.fastapi._routes import Route, Table, plain_path, walk

# Of a route's several methods, a write is the safe reading: it is never re-sent unguarded.
_METHOD_PREFERENCE = ("POST", "PUT", "PATCH", "DELETE", "GET")


@dataclass
class Declarations:
    """What the owner has declared on the WebMCP object, beside the decorators."""

    csrf: Csrf | None
    supplied_headers: frozenset[str]
    exposed: list[tuple[str, str, ToolOptions]] = field(default_factory=list)
    client_tools: list[tuple[Any, ToolOptions]] = field(default_factory=list)


class Discovery:
    def __init__(self, app: FastAPI, declarations: Declarations) -> None:
        self._app, self._declarations = app, declarations
        self._conditions: dict[tuple[int, int], Condition] = {}
        self._routes, self.delegated = walk(app)
        self._by_path: dict[str, list[Route]] = {}
        for route in self._routes:
            self._by_path.setdefault(route.path, []).append(route)

    def tools(self) -> list[Tool]:
        # One function may serve several routes. Bound methods of one object are equal, though not identical.
        marked: dict[Any, list[Route]] = {}
        for route in self._routes:
            if options_of(route.context.endpoint) is not None:
                marked.setdefault(route.context.endpoint, []).append(route)
        self._warn_of_unrouted({innermost(endpoint) for endpoint in marked})

        tools = [self._decorated(routes, options_of(endpoint) or {}) for endpoint, routes in marked.items()]
        tools += [self._exposed(*declaration) for declaration in self._declarations.exposed]
        root = Table(self._app.router, self._app, "", None)
        for input_type, options in self._declarations.client_tools:
            with defining(f"client_tool({options['name']!r})"):
                tools.append(self._bind(define_client_tool(input_type, options), root, []))
        return tools

    def _decorated(self, routes: list[Route], options: ToolOptions) -> Tool:
        preference = ("GET", *_METHOD_PREFERENCE) if options.get("read_only") else _METHOD_PREFERENCE

        def rank(choice: tuple[Route, str]) -> tuple[bool, bool, int]:
            route, method = choice
            order = preference.index(method) if method in preference else len(preference)
            return route.shadow(method) is not None, bool(getattr(route.context, "deprecated", False)), order

        choices = [(route, method) for route in routes for method in sorted(route.context.methods or ["GET"])]
        return self._tool(*min(choices, key=rank), options)

    def _exposed(self, method: str, path: str, options: ToolOptions) -> Tool:
        at_path = self._by_path.get(plain_path(path), [])
        for route in at_path:
            if method in (route.context.methods or ()):
                return self._tool(route, method, options)
        for route in at_path:
            if not route.context.methods:
                return self._tool(route, method, options)
        known = [f"{verb} {route.path}" for route in self._routes for verb in route.context.methods or ()]
        nearest = get_close_matches(f"{method} {path}", known, n=3, cutoff=0.5)
        with defining(f"{method} {path}"):
            hint = f" The nearest are {', '.join(nearest)}." if nearest else ""
            raise Unworkable(
                f"the app has no such route. Give expose() its full path, prefixes included.{hint}"
            )

    def _tool(self, route: Route, method: str, options: ToolOptions) -> Tool:
        function = innermost(route.context.endpoint)
        name = getattr(function, "__name__", type(function).__name__)
        with defining(f"{method} {route.path} ({name})"):
            _check_callable_by_fetch(route, method)
            declared = self._declarations
            endpoint = describe_route(route, method, declared.csrf, declared.supplied_headers)
            docstring = function.__doc__ or route.context.description or route.context.summary
            tool = define_tool(endpoint, docstring, {"name": name, **options})
            return self._bind(tool, route.table, route.chain())

    def _bind(self, tool: Tool, table: Table, chain: list[Route]) -> Tool:
        tool.binding = Binding(table, chain, self._condition(tool.when, table.app) if tool.when else None)
        for router in (table.router, *(step.table.router for step in chain)):
            Gate.install(router)
        return tool

    def _condition(self, when: Callable[..., Any], app: FastAPI) -> Condition:
        key = (id(when), id(app))
        if key not in self._conditions:
            self._conditions[key] = Condition(when, app)
        return self._conditions[key]

    def _warn_of_unrouted(self, routed: set[Any]) -> None:
        """Only for the module that holds the app: elsewhere, a function may belong to another app."""
        for function in map(innermost, list(decorated)):
            if function in routed or not inspect.isfunction(function) or self.delegated:
                continue
            apps = [value for value in function.__globals__.values() if isinstance(value, FastAPI)]
            if apps == [self._app] and function.__name__ == function.__qualname__:
                logger.warning(
                    "%s has @webmcp_tool but is on no route, so it is no tool. "
                    "Add a route decorator, or include its router.",
                    function.__name__,
                )


def _check_callable_by_fetch(route: Route, method: str) -> None:
    if isinstance(route.context.original_route, WebSocketRoute):
        raise Unworkable(
            "it is a WebSocket, and a call is one HTTP request. Add an HTTP endpoint for the tool."
        )
    if not isinstance(route.context.original_route, APIRoute):
        raise Unworkable(
            "a plain Starlette route has no types to read. Declare it with FastAPI's decorators."
        )
    if method in ("CONNECT", "TRACE", "HEAD", "OPTIONS"):
        raise Unworkable(f"{method} gives an agent no result. Use GET, POST, PUT, PATCH or DELETE.")
    if rival := route.shadow(method):
        raise Unworkable(f"the earlier route {rival.path or '/'} takes its requests. Declare this one first.")
