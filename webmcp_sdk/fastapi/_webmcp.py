"""`WebMCP`: the one object that an owner adds to a FastAPI app."""

from collections.abc import Callable
from typing import Any

from fastapi import Depends, FastAPI, Request, Response

from webmcp_sdk._core.observe.signals import Providers
from webmcp_sdk.fastapi._conditions import Condition
from webmcp_sdk.fastapi._discovery import FastAPIDiscovery
from webmcp_sdk.starlette import _webmcp


class WebMCP(_webmcp.WebMCP):
    """Offers a FastAPI app's tools to browser agents. `when` and `access` are dependencies."""

    _app: FastAPI
    _app_class = FastAPI
    _discovery_class = FastAPIDiscovery

    def _condition(self, when: Callable[..., Any], app: Any) -> Callable[[Any], Any]:
        return Condition(when, app if isinstance(app, FastAPI) else self._app).holds

    def _add_usage_route(self, path: str, access: Callable[..., Any] | None) -> None:
        check = access or (lambda: True)

        def usage_page(request: Request, allowed: object = Depends(check)) -> Response:
            return self._usage_response(request, allowed)

        self._app.add_api_route(path, usage_page, include_in_schema=False)

    def _app_name(self) -> str:
        return self._app.title

    def _hosts_providers(self) -> Providers:
        # FastAPI (0.168) has no public way to read back the providers given as FastAPI(telemetry=...).
        given = getattr(self._app, "_telemetry", {})
        return Providers(
            given.get("tracer_provider"), given.get("meter_provider"), given.get("logger_provider")
        )
