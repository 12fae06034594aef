"""Implements the core's `Gate` for the proxy, which sees a site's routes and sessions only from outside."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from webmcp_sdk._core.call.admission import is_on_route
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.http import Request
from webmcp_sdk._core.publish.catalog import SCRIPT_PATH
from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.response import Response
from webmcp_sdk.proxy._cookie_paths import warn_of_cookie_paths, warn_of_refused_probe
from webmcp_sdk.proxy._headers import Visitor
from webmcp_sdk.proxy._other_routes import may_reach_another_route
from webmcp_sdk.proxy._upstream import Upstream, UpstreamFailed


@dataclass(frozen=True, slots=True)
class Condition:
    """A tool's `when`."""

    address: str
    selector: str | None
    wanted: bool

    async def __call__(self, gate: "ProxyGate") -> bool:
        page = await gate.probe(self.address)
        if page is None:
            return False  # under `not` too: a site that is down says nothing about its visitor
        shown = page.response.status < 300 and (self.selector is None or page.shows(self.selector))
        return shown == self.wanted


class ProxyGate:
    def __init__(self, upstream: Upstream, visitor: Visitor, asked: Request, tools: Iterable[Tool]) -> None:
        self._upstream, self._visitor, self._asked, self._tools = upstream, visitor, asked, tools
        self._probed: dict[str, Content | None] = {}
        self.address = visitor.address
        self.site_is_down = False

    @property
    def request(self) -> "ProxyGate":
        return self

    def reaches(self, tool: Tool) -> bool:
        asked = self._asked
        return is_on_route(tool, asked) and not may_reach_another_route(tool, asked, self._tools)

    def condition(self, tool: Tool) -> Callable[[Any], Any]:
        assert isinstance(tool.when, Condition)
        return tool.when.__call__

    async def probe(self, address: str) -> Content | None:
        if address not in self._probed and not self.site_is_down:
            try:
                response = await self._upstream.read(address, self._visitor.probe_headers())
            except UpstreamFailed:
                self.site_is_down = True
            else:
                self._probed[address] = Content(response) if response.status < 500 else None
                self._check_cookies(address, response)
        return self._probed.get(address)

    def _check_cookies(self, address: str, response: Response) -> None:
        warn_of_cookie_paths(address.partition("?")[0], response.headers, [address])
        # Behind a front server the proxy sees no sign-in, but it does see which page loads the script.
        is_on_that_page = self._asked.header(b"referer") == self._visitor.origin + address.encode()
        is_page_load = self._asked.path == SCRIPT_PATH
        if is_page_load and is_on_that_page and 300 <= response.status <= 403:
            warn_of_refused_probe(address, response.status)
