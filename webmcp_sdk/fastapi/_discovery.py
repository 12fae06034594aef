"""Starlette's discovery, with what FastAPI adds: typed signatures, and `when` as a dependency."""

from collections.abc import Callable
from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute

from webmcp_sdk._core.declare.options import ToolOptions
from webmcp_sdk._core.declare.tool import Endpoint, Tool
from webmcp_sdk.fastapi._conditions import Condition
from webmcp_sdk.fastapi._gate import Binding, Gate
from webmcp_sdk.fastapi._inputs import describe_route
from webmcp_sdk.starlette import _discovery
from webmcp_sdk.starlette._discovery import Declarations
from webmcp_sdk.starlette._routes import Route, Table


class Discovery(_discovery.Discovery):
    def __init__(self, app: FastAPI, declarations: Declarations) -> None:
        super().__init__(app, declarations)
        self._conditions: dict[tuple[int, int], Condition] = {}

    def _describe(self, route: Route, method: str, options: ToolOptions) -> Endpoint:
        if not isinstance(route.original, APIRoute):
            return super()._describe(route, method, options)
        return describe_route(route, method, self._declarations, "input" in options)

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
