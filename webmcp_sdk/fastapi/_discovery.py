"""Finds a FastAPI app's tools as for Starlette, and reads their typed signatures."""

from fastapi.routing import APIRoute

from webmcp_sdk._core.declare.options import ToolOptions
from webmcp_sdk._core.declare.tool import Endpoint
from webmcp_sdk.fastapi._inputs import describe_route
from webmcp_sdk.starlette._discovery import Discovery
from webmcp_sdk.starlette._routes import Route


class FastAPIDiscovery(Discovery):
    def _describe(self, route: Route, method: str, options: ToolOptions) -> Endpoint:
        if not isinstance(route.original, APIRoute):
            return super()._describe(route, method, options)
        return describe_route(route, method, self._declarations, "input" in options)
