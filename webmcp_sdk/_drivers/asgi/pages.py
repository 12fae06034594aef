"""Carries a person's response through the core's `Page`."""

from __future__ import annotations  # or each request would evaluate those of `watch`

import asyncio
from collections.abc import Awaitable
from pathlib import Path

from webmcp_sdk._core.http import lower_cased
from webmcp_sdk._core.publish.pages import Course, Page, tag_usual_page
from webmcp_sdk._core.site import Site
from webmcp_sdk._drivers.asgi.messages import ASGIApp, Message, Receive, Scope, Send, bodiless, request_of


def watching_for_page(site: Site, scope: Scope, send: Send) -> Send:
    """For a request that has no validator or range. Only a response that is HTML costs anything more."""
    root, path, asked = scope.get("root_path", ""), scope["path"], scope["headers"]  # routing changes them
    start: Message | None = None

    # Not a coroutine, which would cost each message a frame.
    def watch(message: Message) -> Awaitable[None]:
        nonlocal start, send
        if start is not None:
            held, start = start, None
            is_usual = held["status"] == 200 and "body" in message and not message.get("more_body")
            if is_usual and (b"sec-fetch-dest", b"document") in asked:
                page = bytes(message["body"])
                if tagged := tag_usual_page(
                    site.settings, site.catalog, root.rstrip("/"), held["headers"], page
                ):
                    return _send_both(send, {**held, "headers": tagged[0]}, {**message, "body": tagged[1]})
            send = PageSender(site.page(request_of(scope, root, path)), send).send
            return _send_both(send, held, message)
        if message["type"] == "http.response.start":
            headers = message["headers"] = list(message.get("headers", ()))  # it may be an iterator
            for name, value in headers:
                if name.lower() == b"content-type" and value[:9].lower() == b"text/html":
                    start = message
                    return _nothing()
        return send(message)

    return watch


async def _nothing() -> None:
    pass


async def _send_both(send: Send, start: Message, body: Message) -> None:
    await send(start)
    await send(body)


class PageSender:
    def __init__(self, page: Page, send: Send) -> None:
        self._page, self._send = page, send
        self._course = Course.PASS
        self._start: Message | None = None  # while it is held back

    async def run(self, app: ASGIApp, scope: Scope, receive: Receive) -> None:
        """For a request that has validators or a range."""
        scope["headers"] = self._page.request_headers()
        unrouted = dict(scope)
        await app(scope, receive, self.send)
        if self._course is Course.AGAIN:
            unrouted["headers"] = [pair for pair in unrouted["headers"] if pair[0] != b"range"]
            await app(unrouted, bodiless(receive), self.send)

    async def send(self, message: Message) -> None:
        page, kind = self._page, message["type"]
        if kind == "http.response.start":
            own = message["headers"] = list(message.get("headers", ()))
            headers = lower_cased(own)
            self._course = page.start(message["status"], headers)
            if self._course is Course.FEED:
                self._start = message
            elif self._course is Course.PASS:
                await self._send(message if page.headers is headers else {**message, "headers": page.headers})
        elif self._course is Course.PASS:
            await self._send(message)
        elif self._course is Course.AGAIN:
            pass
        elif kind == "http.response.body":
            body = page.feed(bytes(message.get("body", b"")), message.get("more_body", False))
            if body is not None:
                await self._release({**message, "body": body})
        elif kind == "http.response.pathsend":
            body = await asyncio.to_thread(Path(message["path"]).read_bytes)
            await self.send({"type": "http.response.body", "body": body})
        else:  # an extension's message may not overtake what was held back
            self._course, held = Course.PASS, page.give_up()
            if held:
                await self._release({"type": "http.response.body", "body": held, "more_body": True})
            await self._release(message)

    async def _release(self, message: Message) -> None:
        if start := self._start:
            self._start = None
            await self._send({**start, "headers": self._page.headers})
        await self._send(message)
