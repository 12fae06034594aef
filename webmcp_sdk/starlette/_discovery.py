"""Finds an app's tools: decorated endpoints, exposed routes and client tools."""

import inspect
import re
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

from starlette.applications import Starlette
from starlette.routing import WebSocketRoute
from starlette.staticfiles import StaticFiles

from webmcp_sdk._core.declare.csrf import Csrf
from webmcp_sdk._core.declare.definition import define_tool
from webmcp_sdk._core.declare.errors import DeclarationError, defining
from webmcp_sdk._core.declare.options import ToolOptions, decorated, innermost, options_of
from webmcp_sdk._core.declare.tool import Endpoint, Input, Tool
from webmcp_sdk._core.faults import logger
from webmcp_sdk._core.settings import PageRoute
from webmcp_sdk._drivers.base import OWN_WEBMCP
from webmcp_sdk.starlette._paths import PARAMETER, path_schemas, plain_path
from webmcp_sdk.starlette._routes import METHODS, Route, Table, serving, walk

# Stand-ins for an exposed path's placeholders, one for each kind of convertor.
_SAMPLES = {"str": "sample-{:03}", "int": "90807{:03}", "uuid": "00000000-0000-4000-8000-{:012}"}


@dataclass
class Declarations:
    """Holds what the owner has declared on the WebMCP object, beside the decorators."""

    csrf: Csrf | None
    supplied_headers: frozenset[str]
    exposed: list[tuple[str, str, ToolOptions]] = field(default_factory=list)
    client_tools: list[Tool] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Location:
    """Says which route a tool belongs to."""

    table: Table
    chain: list[Route]  # empty for a client tool


class Discovery:
    def __init__(self, app: Starlette, declarations: Declarations) -> None:
        self._app, self._declarations = app, declarations
        self._root, self._routes, self.delegated = walk(app)
        self._by_path: dict[str, list[Route]] = {}
        for route in self._routes:
            self._by_path.setdefault(route.path, []).append(route)

    def tools(self) -> list[Tool]:
        # One function may serve several routes. Bound methods of one object are equal, though not identical.
        marked: dict[Any, list[tuple[Route, str]]] = {}
        for route in self._routes:
            for method in route.methods or ["GET"]:
                for view in (route.handlers.get(method), route.endpoint):
                    if options_of(view) is not None:
                        marked.setdefault(view, []).append((route, method))
                        break
        self._warn_of_unrouted({innermost(view) for view in marked})

        tools = [self._decorated(choices, options_of(view) or {}) for view, choices in marked.items()]
        tools += [self._exposed(*declaration) for declaration in self._declarations.exposed]
        return tools + [self._bind(tool, self._root, []) for tool in self._declarations.client_tools]

    def page_routes(self) -> tuple[PageRoute, ...]:
        pages = (route for route in self._routes if route.takes("GET") or route.takes("POST"))
        return tuple(PageRoute(route.path, path_schemas(route.template)) for route in pages)

    def _describe(self, route: Route, method: str, options: ToolOptions) -> Endpoint:
        if hasattr(route.context, "dependant") and "input" not in options:
            raise DeclarationError(
                "it is a FastAPI route. Give its app a webmcp_sdk.fastapi.WebMCP, or pass input=."
            )
        inputs = [Input("path", name, schema, True) for name, schema in path_schemas(route.template).items()]
        return Endpoint(method, route.path, inputs)

    def _bind(self, tool: Tool, table: Table, chain: list[Route]) -> Tool:
        tool.binding = Location(table, chain)
        return tool

    def _decorated(self, choices: list[tuple[Route, str]], options: ToolOptions) -> Tool:
        preference = ("GET", *METHODS) if options.get("read_only") else METHODS

        def rank(choice: tuple[Route, str]) -> tuple[bool, bool, int]:
            route, method = choice
            order = preference.index(method) if method in preference else len(preference)
            return route.shadow(method) is not None, bool(getattr(route.context, "deprecated", False)), order

        route, method = min(choices, key=rank)
        return self._tool(route, method, route.path, options)

    def _exposed(self, method: str, address: str, options: ToolOptions) -> Tool:
        path = address.partition("?")[0]
        at_path = self._by_path.get(plain_path(path), [])
        for route in sorted(at_path, key=lambda route: not route.methods):
            if method in route.methods or not route.methods:
                return self._tool(route, method, address, options)
        if found := self._catch_all(method, path):
            return self._tool(found[0], method, address, options, found[1])
        known = [f"{verb} {route.path}" for route in self._routes for verb in route.methods]
        nearest = get_close_matches(f"{method} {path}", known, n=3, cutoff=0.5)
        with defining(f"{method} {path}"):
            hint = f" The nearest are {', '.join(nearest)}." if nearest else ""
            raise DeclarationError(
                f"the app has no such route. Give expose() its full path, prefixes included.{hint}"
            )

    def _catch_all(self, method: str, path: str) -> tuple[Route, dict[str, str]] | None:
        """Returns a wider route that serves the path, and which of its placeholders each of the path's
        stands for.
        """
        for fallback in _SAMPLES.values():
            samples = {
                name: _SAMPLES.get(kind, fallback).format(number)
                for number, (name, kind) in enumerate(PARAMETER.findall(path))
            }
            found = serving(self._root, method, PARAMETER.sub(r"{\1}", path).format_map(samples))
            if found and _can_serve(found[0], method):
                names = {value: name for name, value in found[1].items()}
                return found[0], {name: names[value] for name, value in samples.items() if value in names}
        return None

    def _tool(
        self,
        route: Route,
        method: str,
        address: str,
        options: ToolOptions,
        twins: dict[str, str] | None = None,
    ) -> Tool:
        name, docstring = _name_and_docstring(route, method)
        with defining(f"{method} {plain_path(address)} ({options.get('name', name)})"):
            _check_callable_by_fetch(route, method)
            endpoint = self._describe(route, method, options)
            csrf = self._declarations.csrf
            inputs = endpoint.inputs if twins is None else _narrowed(endpoint.inputs, address, twins)
            endpoint = replace(
                endpoint, path=plain_path(address), inputs=inputs, csrf_field=csrf.field if csrf else None
            )
            tool = define_tool(endpoint, docstring, {"name": name, **options})
            return self._bind(tool, route.table, route.chain())

    def _warn_of_unrouted(self, routed: set[Any]) -> None:
        """Logs the marked functions that have no route.

        Only for the module that holds the app: elsewhere, a function may belong to another app.
        """
        apps: dict[int, list[Starlette]] = {}
        for function in map(innermost, list(decorated)):
            if function in routed or not inspect.isfunction(function) or self.delegated:
                continue
            module = function.__globals__
            if id(module) not in apps:
                apps[id(module)] = [value for value in module.values() if isinstance(value, Starlette)]
            if apps[id(module)] == [self._app] and function.__name__ == function.__qualname__:
                logger.warning(
                    "%s has @webmcp_tool but is on no route, so it is no tool. "
                    "Add a route decorator, or include its router.",
                    function.__name__,
                )


def _can_serve(route: Route, method: str) -> bool:
    if route.is_mount:
        has_own_webmcp = hasattr(getattr(route.endpoint, "state", None), OWN_WEBMCP)
        return not has_own_webmcp and not isinstance(route.endpoint, StaticFiles)
    return method in route.methods or not route.methods


def _narrowed(inputs: list[Input], address: str, twins: dict[str, str]) -> list[Input]:
    """Returns an exposed path's own placeholders, in place of those of the wider route."""
    path = address.partition("?")[0]
    wider = {item.wire_name: item for item in inputs if item.place == "path"}
    untyped = {name for name, kind in PARAMETER.findall(path) if not kind}
    own = [
        replace(wider[twins[name]], wire_name=name)
        if name in untyped and twins.get(name) in wider
        else Input("path", name, schema, True)
        for name, schema in path_schemas(path).items()
    ]
    return [*own, *(item for item in inputs if item.place != "path")]


def _name_and_docstring(route: Route, method: str) -> tuple[str, str | None]:
    view = innermost(route.endpoint)
    name = getattr(view, "__name__", type(view).__name__)
    if handler := route.handlers.get(method):
        name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
        is_one_of_several = len(route.handlers) > 1 and options_of(view) is None
        return f"{method.lower()}_{name}" if is_one_of_several else name, handler.__doc__ or view.__doc__
    declared = getattr(route.context, "description", None) or getattr(route.context, "summary", None)
    return name, None if route.is_mount else view.__doc__ or declared


def _check_callable_by_fetch(route: Route, method: str) -> None:
    if isinstance(route.original, WebSocketRoute):
        raise DeclarationError(
            "it is a WebSocket, and a call is one HTTP request. Add an HTTP endpoint for the tool."
        )
    if method in ("CONNECT", "TRACE", "HEAD", "OPTIONS"):
        raise DeclarationError(f"{method} gives an agent no result. Use GET, POST, PUT, PATCH or DELETE.")
    if earlier := route.shadow(method):
        raise DeclarationError(
            f"the earlier route {earlier.path or '/'} takes its requests. Declare this one first."
        )
