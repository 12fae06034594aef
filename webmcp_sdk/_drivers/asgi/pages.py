"""Passes a person's ASGI response through `tag_page`.

The `send` functions here return the server's own awaitable. A coroutine would cost each message a frame.
"""

from __future__ import annotations  # or each request would evaluate those of `watch`

import asyncio
from collections.abc import Awaitable
from pathlib import Path

from webmcp_sdk._core.http import lower_cased
from webmcp_sdk._core.publish.pages import PageTagger
from webmcp_sdk._core.publish.tagging import tag_page
from webmcp_sdk._core.site import Site
from webmcp_sdk._drivers.asgi.messages import Message, Scope, Send

_FOR_A_TAB = (b"sec-fetch-dest", b"document")


def tagging_html(site: Site, scope: Scope, root: str, send: Send) -> Send:
    """Wraps `send` for a request with no validator or range. Only an HTML response costs anything more."""
    asked = scope["headers"]  # the app may replace them
    held: Message | None = None  # the start of an HTML response

    def watch(message: Message) -> Awaitable[None]:
        nonlocal held, send
        if held is not None:
            start, held = held, None
            settings, prefix = site.settings, root.rstrip("/")
            # A whole page for a tab has no state to keep, so it goes straight to `tag_page`.
            is_whole = start["status"] == 200 and "body" in message and not message.get("more_body")
            if is_whole and _FOR_A_TAB in asked and settings.inject and settings.is_enabled():
                body = bytes(message["body"])
                if tagged := tag_page(settings, site.catalog, prefix, True, start["headers"], body, False):
                    return _send_both(send, {**start, "headers": tagged[0]}, {**message, "body": tagged[1]})
            send = PageSender(PageTagger(settings, site.catalog, prefix, dict(asked)), send).send
            return _send_both(send, start, message)
        if message["type"] == "http.response.start":
            headers = message["headers"] = list(message.get("headers", ()))  # it may be an iterator
            for name, value in headers:
                if name.lower() == b"content-type":
                    if value[:9].lower() == b"text/html":
                        held = message
                        return _nothing()
                    break
        return send(message)

    return watch


class PageSender:
    """An ASGI `send` that holds the response's start back until the tagger has settled the headers."""

    _is_tagging = False
    _start: Message | None = None  # while it is held back

    def __init__(self, tagger: PageTagger, send: Send) -> None:
        self._tagger = tagger
        self._send = send

    def send(self, message: Message) -> Awaitable[None]:
        tagger, kind = self._tagger, message["type"]
        if kind == "http.response.start":
            own = message["headers"] = list(message.get("headers", ()))
            headers = lower_cased(own)
            self._is_tagging = tagger.start(message["status"], headers)
            if self._is_tagging:
                self._start = message
                return _nothing()
            if tagger.headers is not headers:
                message = {**message, "headers": tagger.headers}
        if not self._is_tagging:
            return self._send(message)
        if kind == "http.response.body":
            body = tagger.feed(bytes(message.get("body", b"")), message.get("more_body", False))
            return _nothing() if body is None else self._release({**message, "body": body})
        if kind == "http.response.pathsend":
            return self._send_file(Path(message["path"]))
        return self._give_up(message)

    async def _send_file(self, path: Path) -> None:
        await self.send({"type": "http.response.body", "body": await asyncio.to_thread(path.read_bytes)})

    async def _give_up(self, message: Message) -> None:
        """Sends an extension's message, which may not overtake what was held back."""
        self._is_tagging = False
        if held := self._tagger.give_up():
            await self._release({"type": "http.response.body", "body": held, "more_body": True})
        await self._release(message)

    async def _release(self, message: Message) -> None:
        if start := self._start:
            self._start = None
            await self._send({**start, "headers": self._tagger.headers})
        await self._send(message)


async def _nothing() -> None:
    pass


async def _send_both(send: Send, start: Message, body: Message) -> None:
    await send(start)
    await send(body)
