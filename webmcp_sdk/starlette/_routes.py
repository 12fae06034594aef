"""Walks an app's routes, through included routers and mounted apps, in the order in which they match."""

import inspect
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from starlette.applications import Starlette
from starlette.endpoints import HTTPEndpoint
from starlette.routing import Host, Match, Mount, Router, WebSocketRoute
from starlette.types import Scope

from webmcp_sdk._core.errors import ToolDefinitionError
from webmcp_sdk._drivers.base import OWN_WEBMCP
from webmcp_sdk._drivers.wrappers import layers_of
from webmcp_sdk.starlette._paths import PathIndex, may_overlap, plain_path

# Of a route's several methods, a write is the safe reading: it is never re-sent unguarded.
METHODS = ("POST", "PUT", "PATCH", "DELETE", "GET")


@dataclass(eq=False)
class Table:
    """One router's routes."""

    router: Router
    app: Any  # the nearest app that can have dependency overrides, else the outermost
    prefix: str  # with its convertors
    mounted_by: "Route | None"
    index: PathIndex["Route"] = field(default_factory=PathIndex)
    routes: list["Route"] = field(default_factory=list)

    def candidates(self, path: str) -> list["Route"]:
        # Starlette's patterns end in `$`, which lets a last line break through.
        found = {*self.index.candidates(path)}
        if path.endswith("\n"):
            found.update(self.index.candidates(path[:-1]))
        return sorted(found, key=lambda route: route.position)


@dataclass(eq=False)
class Route:
    table: Table
    position: int
    context: Any  # the route, or FastAPI's view of it under the routers that include it
    inner: Table | None = None  # a mount's routes

    @cached_property
    def original(self) -> Any:
        return getattr(self.context, "original_route", self.context)

    @cached_property
    def is_mount(self) -> bool:
        return isinstance(self.original, Mount | Host)

    @cached_property
    def template(self) -> str:
        return self.table.prefix + (getattr(self.context, "path", None) or "")

    @cached_property
    def path(self) -> str:
        """Returns the full path, with `:path` as the only convertor."""
        return plain_path(self.template)

    @cached_property
    def endpoint(self) -> Any:
        return unwrapped_app(self.original.app) if self.is_mount else getattr(self.context, "endpoint", None)

    @cached_property
    def handlers(self) -> dict[str, Any]:
        """Returns the methods of a class-based endpoint."""
        if not (inspect.isclass(self.endpoint) and issubclass(self.endpoint, HTTPEndpoint)):
            return {}
        found = {method: getattr(self.endpoint, method.lower(), None) for method in METHODS}
        return {method: handler for method, handler in found.items() if handler and self.takes(method)}

    @cached_property
    def methods(self) -> list[str]:
        """Returns the route's methods, or none if it does not say."""
        return sorted(self.handlers or getattr(self.context, "methods", None) or ())

    def takes(self, method: str) -> bool:
        """Whether the router stops here for that method, once the path matches."""
        methods = getattr(self.context, "methods", None)
        return method in methods if methods else not isinstance(self.original, WebSocketRoute | Host)

    def chain(self) -> list["Route"]:
        """Returns the mounts that lead here, and then this route."""
        return [*(self.table.mounted_by.chain() if self.table.mounted_by else ()), self]

    def shadow(self, method: str) -> "Route | None":
        """Returns an earlier route that takes all of this one's requests."""
        sample = getattr(self.context, "path_format", None) or ""
        for earlier in self.table.candidates(sample):
            pattern = getattr(earlier.context, "path_regex", None)
            if earlier.position >= self.position or not (pattern and earlier.takes(method)):
                continue
            if pattern.match(sample) or earlier.template == self.template:
                return earlier
        return None

    @cached_property
    def unshared_pattern(self) -> re.Pattern[str] | None:
        """The route's pattern, if a request that matches it and its methods can go to no earlier route."""
        own = getattr(self.context, "path", None)
        if not (own and self._matches_by_path) or self.is_mount:
            return None
        for earlier in self.table.routes[: self.position]:
            path = getattr(earlier.context, "path", None)
            if path is None or not earlier._matches_by_path:
                return None
            if earlier.is_mount:
                path += "/{path:path}"
            if any(map(earlier.takes, self.methods)) and may_overlap(own, path):
                return None
        return getattr(self.context, "path_regex", None)

    @cached_property
    def _matches_by_path(self) -> bool:
        """False for a class of the owner's, which may also look at headers."""
        return str(type(self.original).matches.__module__).startswith(("starlette.", "fastapi."))

    def is_chosen_for(self, scope: Scope) -> bool:
        """Whether the router will give this request to this route, and to no earlier one."""
        path, root = scope["path"], scope.get("root_path", "")
        for route in self.table.candidates(path[len(root) :] if f"{path}/".startswith(f"{root}/") else path):
            if route.context.matches(scope)[0] is Match.FULL:
                return route is self
        return False


def walk(app: Starlette) -> tuple[Table, list[Route], list[str]]:
    """Returns the app's own table, every route, and the prefixes of mounted apps that have a WebMCP of
    their own.
    """
    root = Table(app.router, app, "", None)
    delegated: list[str] = []
    return root, list(_walk(root, delegated)), delegated


def _walk(table: Table, delegated: list[str]) -> Iterator[Route]:
    # Newer FastAPI keeps included routers as a tree. An app that has one has imported FastAPI.
    flattened = getattr(sys.modules.get("fastapi.routing"), "iter_route_contexts", iter)
    for position, context in enumerate(flattened(table.router.routes)):
        if hasattr(context, "original_router"):
            raise ToolDefinitionError(
                "This FastAPI does not show its included routers. Install 0.137.2 or later."
            )
        route = Route(table, position, context)
        table.routes.append(route)
        own = getattr(context, "path", None) or ""
        table.index.add(own + "/{path:path}" if route.is_mount else own or "{path:path}", route)
        if not route.is_mount:
            yield route
            continue
        inner = route.endpoint
        router = inner if isinstance(inner, Router) else getattr(inner, "router", None)
        if hasattr(getattr(inner, "state", None), OWN_WEBMCP):
            delegated.append(route.path)
        elif isinstance(router, Router) and all(step.table.router is not router for step in route.chain()):
            owner = inner if hasattr(inner, "dependency_overrides") else table.app
            route.inner = Table(router, owner, route.template, route)
            yield from _walk(route.inner, delegated)


def serving(table: Table, method: str, path: str) -> tuple[Route, dict[str, str]] | None:
    """Returns the route that a request would reach, and its path's values."""
    for route in table.candidates(path):
        pattern = getattr(route.context, "path_regex", None)
        if pattern and route.takes(method) and (match := pattern.match(path)):
            values = match.groupdict()
            if route.inner is None:
                return route, values
            found = serving(route.inner, method, "/" + values.pop("path"))
            return found and (found[0], values | found[1])
    return None


def unwrapped_app(app: Any) -> Any:
    """Returns the app inside any middleware that was wrapped around it by hand."""
    for layer in layers_of(app, ("app",)):
        if isinstance(layer.app, Router) or hasattr(layer.app, "router"):
            break
    return layer.app
