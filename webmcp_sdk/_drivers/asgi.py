"""The ASGI middleware: it tags pages, serves the script and takes tool calls. All else passes through."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from webmcp_sdk._asgi import ASGIApp, Headers, Message, Receive, Scope, Send, header, route_path
from webmcp_sdk._core.call.handler import Services, handle_call
from webmcp_sdk._core.call.headers import CALL_HEADERS
from webmcp_sdk._core.call.reports import Reports
from webmcp_sdk._core.publish.catalog import CATALOG_PATH, REPORT_PATH, SCRIPT_PATH, SDK_PREFIX
from webmcp_sdk._core.publish.pages import PageTagger, revalidate
from webmcp_sdk._core.publish.script import serve_catalog

ROOT_KEY = "webmcp.root_path"

_VALIDATORS = frozenset({b"if-none-match", b"if-modified-since"})
_WATCHED_HEADERS = CALL_HEADERS | _VALIDATORS


@dataclass(frozen=True, slots=True)
class Site:
    """What an adapter has found out about the app."""

    services: Services
    reports: Reports
    # Asks the app, through its own middleware, which tools this visitor is not offered.
    withheld: Callable[[ASGIApp, Scope], Awaitable[tuple[frozenset[str], Headers]]]
    # The paths of mounted apps that have a WebMCP of their own.
    delegated: list[re.Pattern[str]]

    def delegates(self, claimed_tool: bytes, path: str) -> bool:
        own = self.services.catalog.tools.get(claimed_tool.decode("latin-1"))
        if own and own.endpoint and own.path_pattern.fullmatch(path):
            return False
        return any(pattern.fullmatch(path) for pattern in self.delegated)


class WebMCPMiddleware:
    def __init__(self, app: ASGIApp, discover: Callable[[], Site]) -> None:
        self.app = app
        self._discover = discover
        self._site: Site | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(
                scope, receive, self._on_lifespan(send) if scope["type"] == "lifespan" else send
            )
        site = self._site or self._start(has_lifespan=False)

        # Every request of the host comes this way, so it is one pass over the headers and no parsing.
        is_conditional = False
        for name, _ in scope["headers"]:
            if name in _WATCHED_HEADERS:
                if name in _VALIDATORS:
                    is_conditional = True
                elif site.delegated and site.delegates(
                    header(scope["headers"], b"webmcp-tool"), route_path(scope)
                ):
                    return await self.app(scope, receive, send)
                else:
                    return await handle_call(site.services, self.app, scope, receive, send)
        if SDK_PREFIX in scope["path"] and (path := route_path(scope)) in (
            SCRIPT_PATH,
            CATALOG_PATH,
            REPORT_PATH,
        ):
            return await self._serve(site, path, scope, receive, send)
        if is_conditional and site.services.settings.inject:
            send = revalidate(
                scope, send, site.services.catalog.version if site.services.settings.is_enabled() else "off"
            )

        root = scope[ROOT_KEY] = scope.get("root_path", "")  # read now, since a mount changes it

        # Not a coroutine, which would cost each message a frame.
        def send_tagged(message: Message) -> Awaitable[None]:
            nonlocal send
            if message["type"] == "http.response.start":
                headers = message.get("headers", ())
                if type(headers) is not list:  # it may be an iterator, which reading would use up
                    headers = message["headers"] = list(headers)
                for name, value in headers:
                    if name.lower() == b"content-type":
                        if value[:9].lower() == b"text/html" and (
                            tagger := _on_page(site, scope, send, root, message)
                        ):
                            send = tagger.send
                            return _nothing()
                        break
            return send(message)

        return await self.app(scope, receive, send_tagged)

    def _start(self, *, has_lifespan: bool) -> Site:
        self._site = site = self._discover()
        site.services.observer.start(has_lifespan=has_lifespan)
        site.services.store.start()
        return site

    def _on_lifespan(self, send: Send) -> Send:
        async def send_after_own_work(message: Message) -> None:
            # After the host's own start-up, which may add routes and set providers.
            if message["type"] == "lifespan.startup.complete":
                self._start(has_lifespan=True)
            elif message["type"].startswith("lifespan.shutdown") and self._site:
                await asyncio.to_thread(self._site.services.observer.close)
            await send(message)

        return send_after_own_work

    async def _serve(self, site: Site, path: str, scope: Scope, receive: Receive, send: Send) -> None:
        if path == REPORT_PATH:
            return await site.reports.handle(scope, receive, send)
        return await serve_catalog(
            scope,
            send,
            site.services.catalog,
            lambda asked: site.withheld(self.app, asked),
            as_script=path == SCRIPT_PATH,
            enabled=site.services.settings.is_enabled(),
        )


async def _nothing() -> None:
    pass


def _on_page(site: Site, scope: Scope, send: Send, root: str, start: Message) -> PageTagger | None:
    settings, catalog = site.services.settings, site.services.catalog
    if not settings.is_enabled():
        return None
    if settings.origin_trial:
        start["headers"] = [*start["headers"], (b"origin-trial", settings.origin_trial.encode())]
    if not settings.inject:
        return None
    tagger = PageTagger(scope, send, root.rstrip("/"), catalog.version)
    return tagger if tagger.accepts(start) else None
