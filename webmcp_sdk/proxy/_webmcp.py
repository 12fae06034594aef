"""The adapter: an ASGI app that serves one tool file."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from webmcp_sdk._core.declare.csrf import Csrf
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.settings import several
from webmcp_sdk._drivers.asgi.messages import Receive, Scope, Send
from webmcp_sdk._drivers.asgi.middleware import ASGIMiddleware
from webmcp_sdk._drivers.base import BaseWebMCP
from webmcp_sdk.proxy._forwarder import Forwarder
from webmcp_sdk.proxy._headers import TrustedProxies
from webmcp_sdk.proxy._tools import SCRIPT_TEXT, tool_of
from webmcp_sdk.proxy._upstream import Upstream, UpstreamFailed

# What a running proxy cannot change, since connections, stores and exporters were made from it.
NEEDS_RESTART = ("upstream", "trusted_proxies", "store", "usage", "usage_retention_days", "service_name")

_NOT_SETTINGS = ("version", "upstream", "trusted_proxies", "tools", "script", SCRIPT_TEXT)


class _Middleware(ASGIMiddleware):
    def commits_late(self, tool: Tool) -> bool:
        return False  # the response is all that the proxy will ever learn


class WebMCP(BaseWebMCP[Upstream]):
    def __init__(self, file: Mapping[str, Any], **more: Any) -> None:
        """Sets up the proxy.

        `file` is a checked tool file's data. `more` is settings that a file cannot hold.
        """
        self._file = file
        settings = {name: value for name, value in file.items() if name not in _NOT_SETTINGS}
        if "csrf" in settings:
            settings["csrf"] = Csrf(**settings["csrf"])
        super().__init__(Upstream(file["upstream"]), **settings | more)
        self._settings.script = file.get(SCRIPT_TEXT, self._settings.script)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(UpstreamFailed):  # it is logged, and the call has its answer
            await self._middleware(scope, receive, send)

    def reload(self, file: Mapping[str, Any]) -> None:
        """Calls that are under way end as they began."""
        fresh = WebMCP(file)
        self._file, self._settings, self._report_missing = file, fresh._settings, fresh._report_missing
        self._discovered = None
        self._start(has_lifespan=True)

    def _check_app(self, app: Upstream) -> None:
        """Checks nothing, since any server will do."""

    def _install(self) -> None:
        networks = self._file.get("trusted_proxies")
        trusted = TrustedProxies(None if networks is None else several(networks))
        forwarder = Forwarder(
            self._app, trusted, self._runner, lambda: self._serving().catalog.tools.values()
        )
        self._middleware = _Middleware(forwarder, self)

    def _find_tools(self) -> list[Tool]:
        return [tool_of(name, entry, self._file) for name, entry in (self._file.get("tools") or {}).items()]

    def _add_usage_route(self, path: str, access: Callable[..., Any] | None) -> None:
        raise TypeError("The proxy serves the usage page on a port of its own.")
