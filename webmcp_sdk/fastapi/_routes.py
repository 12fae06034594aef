"""Walks an app's routes, through included routers and mounted apps, in the order in which they match."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fastapi import FastAPI
from fastapi.routing import RouteContext, iter_route_contexts
from starlette.routing import Host, Match, Mount, Router

from webmcp_sdk._asgi import Scope

OWN_WEBMCP = "_webmcp_sdk"  # the attribute of an app's state that holds its WebMCP

_CONVERTOR = re.compile(r"(\{\w+):(?!path\})\w+\}")
_MAX_WRAPPERS = 20


@dataclass(eq=False)
class Table:
    """One router's routes, indexed by the literal start of their paths."""

    router: Router
    app: FastAPI  # the nearest app, whose dependency overrides apply
    prefix: str
    mounted_by: "Route | None"
    routes: list["Route"] = field(default_factory=list)
    by_start: dict[str, list["Route"]] = field(default_factory=lambda: defaultdict(list))


@dataclass(eq=False)
class Route:
    table: Table
    position: int
    context: RouteContext

    @cached_property
    def own_path(self) -> str:
        suffix = "/{path:path}" if isinstance(self.context.original_route, Mount | Host) else ""
        return (self.context.path or "") + suffix

    @cached_property
    def path(self) -> str:
        """The full path, with `:path` as the only convertor."""
        return plain_path(self.table.prefix + (self.context.path or ""))

    @cached_property
    def start(self) -> str:
        """The whole path if it is literal, else its directories before the first placeholder."""
        literal, placeholder, _ = self.own_path.partition("{")
        return literal[: literal.rfind("/") + 1] if placeholder else literal

    def chain(self) -> list["Route"]:
        """The mounts that lead here, and then this route."""
        return [*(self.table.mounted_by.chain() if self.table.mounted_by else ()), self]

    def shadow(self, method: str) -> "Route | None":
        """An earlier route that takes all of this one's requests."""
        sample = self.context.path_format or ""
        for rival in self._above:
            pattern = getattr(rival.context, "path_regex", None)
            if _serves(rival, method) and pattern and (pattern.match(sample) or rival.path == self.path):
                return rival
        return None

    def is_chosen_for(self, scope: Scope) -> bool:
        """Whether the router will give this request to this route, and to no earlier one."""
        for rival in self._rivals:
            if rival.context.matches(scope)[0] is Match.FULL:
                return False
        return bool(self.context.matches(scope)[0] is Match.FULL)

    @cached_property
    def _above(self) -> list["Route"]:
        starts = {self.start[: match.end()] for match in re.finditer("/", self.start)} | {self.start}
        found = (rival for start in starts for rival in self.table.by_start.get(start, ()))
        return [rival for rival in found if rival.position < self.position]

    @cached_property
    def _rivals(self) -> list["Route"]:
        """Found at the first call, which keeps start-up linear."""
        if "{" not in self.own_path:
            return self._above
        earlier = self.table.routes[: self.position]
        return list({*self._above, *(rival for rival in earlier if rival.start.startswith(self.start))})


def _serves(route: Route, method: str) -> bool:
    return isinstance(route.context.original_route, Mount) or method in (route.context.methods or ())


def plain_path(path: str) -> str:
    return _CONVERTOR.sub(r"\1}", path)


def walk(app: FastAPI) -> tuple[list[Route], list[str]]:
    """Every route, and the prefixes of mounted apps that have a WebMCP of their own."""
    delegated: list[str] = []
    return list(_walk(Table(app.router, app, "", None), delegated)), delegated


def _walk(table: Table, delegated: list[str]) -> Iterator[Route]:
    for position, context in enumerate(iter_route_contexts(table.router.routes)):
        route = Route(table, position, context)
        table.routes.append(route)
        table.by_start[route.start].append(route)
        if not isinstance(context.original_route, Mount | Host):
            yield route
            continue
        inner = unwrapped_app(context.original_route.app)
        router = inner if isinstance(inner, Router) else getattr(inner, "router", None)
        if hasattr(getattr(inner, "state", None), OWN_WEBMCP):
            delegated.append(route.path)
        elif isinstance(router, Router) and all(step.table.router is not router for step in route.chain()):
            owner = inner if isinstance(inner, FastAPI) else table.app
            yield from _walk(Table(router, owner, route.path, route), delegated)


def unwrapped_app(app: Any) -> Any:
    """The app inside any middleware that was wrapped around it by hand."""
    for _ in range(_MAX_WRAPPERS):
        if isinstance(app, Router) or hasattr(app, "router") or not hasattr(app, "app"):
            break
        app = app.app
    return app
