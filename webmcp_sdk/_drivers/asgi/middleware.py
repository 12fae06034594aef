"""The ASGI middleware: it tags pages, serves the script and takes tool calls. All else passes through."""

import asyncio
from typing import Any

from webmcp_sdk._core.call.call import Call
from webmcp_sdk._core.call.plain_read import PlainRead, match_plain_read
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.http import Headers, Request, lower_cased
from webmcp_sdk._core.publish.catalog import CATALOG_PATH, SDK_PREFIX
from webmcp_sdk._core.publish.listing import Listing
from webmcp_sdk._core.publish.pages import CONDITIONAL_HEADERS
from webmcp_sdk._core.site import BODY_BYTES, OWN_HEADERS, Site
from webmcp_sdk._drivers.asgi.dispatch import Dispatch, SlowCallTimer
from webmcp_sdk._drivers.asgi.messages import (
    ASGIApp,
    Message,
    Receive,
    Scope,
    Send,
    bodiless,
    read_body,
    request_of,
    send_reply,
)
from webmcp_sdk._drivers.asgi.pages import PageSender, tagging_html
from webmcp_sdk._drivers.base import GATE_KEY, ROOT_KEY, BaseWebMCP

_WATCHED_HEADERS = OWN_HEADERS | CONDITIONAL_HEADERS


class ASGIMiddleware:
    """Wraps the app, outside its middleware. It leaves a `Call` or `Listing` at GATE_KEY for the gate."""

    def __init__(self, app: ASGIApp, webmcp: BaseWebMCP[Any]) -> None:
        self.app, self._webmcp = app, webmcp
        self._timer: SlowCallTimer | None = None

    def is_delegated(self, site: Site, request: Request) -> bool:
        """Returns whether the request is for an app further in that has a WebMCP of its own."""
        return False

    def commits_late(self, tool: Tool) -> bool:
        """Returns whether the app may still fail after its response to this write."""
        return True

    def by_gate(self, tools: list[Tool]) -> list[tuple[str, list[Tool]]]:
        """Groups the tools by their gate, with the path prefix that leads there."""
        return [("", tools)]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(
                scope, receive, self._on_lifespan(send) if scope["type"] == "lifespan" else send
            )
        site = self._webmcp._served or self._webmcp._serving()
        root, path = scope.get("root_path", ""), scope["path"]
        scope[ROOT_KEY] = root

        # Every request of the host comes this way, so it is one pass over the headers and no parsing.
        for name, _ in scope["headers"]:
            if name in _WATCHED_HEADERS:
                break
        else:
            if SDK_PREFIX not in path:
                return await self.app(scope, receive, tagging_html(site, scope, root, send))
        request = request_of(scope, root, path)
        if read := match_plain_read(site.services, request):
            return await self._serve(site, request, read, scope, receive, send)
        if not site.owns(request):
            tagger = site.page_tagger(request)
            scope["headers"] = tagger.prepare(request)
            return await self.app(scope, receive, PageSender(tagger, send).send)
        if self.is_delegated(site, request):
            return await self.app(scope, receive, send)
        return await self._serve(site, request, None, scope, receive, send)

    async def _serve(
        self, site: Site, request: Request, read: PlainRead | None, scope: Scope, receive: Receive, send: Send
    ) -> None:
        body = await read_body(receive, BODY_BYTES)
        if body is None:
            return None
        request.body, has_more = body
        runner = self._webmcp._runner
        served = read if read and read.start() else await runner.awaiting(site.serve(request))
        if isinstance(served, Call):
            loop, timer = asyncio.get_running_loop(), self._timer
            if timer is None or timer.loop is not loop:
                timer = self._timer = SlowCallTimer(loop)
            waits = not served.tool.read_only and self.commits_late(served.tool)
            dispatch = Dispatch(served, runner, timer, receive, send, has_more=has_more, waits_for_app=waits)
            return await dispatch.run(self.app, scope)
        if isinstance(served, Listing):
            served = served.reply(await self._ask_app(served, scope))
        return await send_reply(send, served)

    async def _ask_app(self, listing: Listing, scope: Scope) -> Headers:
        headers: Headers = []

        async def keep_headers(message: Message) -> None:
            headers.extend(lower_cased(message.get("headers", ())))

        for prefix, tools in self.by_gate(listing.due):
            listing.due, path = tools, listing.request.root + prefix + CATALOG_PATH
            asked = {**scope, "path": path, "raw_path": path.encode(), "query_string": b"", GATE_KEY: listing}
            try:
                await self.app(asked, bodiless(), keep_headers)
            except Exception:
                log_fault("The app's middleware raised while WebMCP listed a visitor's tools.")
        return headers

    def _on_lifespan(self, send: Send) -> Send:
        async def send_after_own_work(message: Message) -> None:
            # After the host's own start-up, which may add routes and set providers.
            if message["type"] == "lifespan.startup.complete":
                self._webmcp._start(has_lifespan=True)
            elif message["type"].startswith("lifespan.shutdown"):
                await asyncio.to_thread(self._webmcp._observer.close)
            await send(message)

        return send_after_own_work
