"""Streams one request to the upstream, and its response back.

A write is sent once, on a new connection. If the upstream cannot be reached, a person gets a 502 and a write
is `not_dispatched`. If it breaks off, a write is `unknown`.
"""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import suppress

from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.http import Headers, lower_cased
from webmcp_sdk._drivers.asgi.messages import Receive, Scope, Send
from webmcp_sdk.proxy._headers import Visitor, end_to_end
from webmcp_sdk.proxy._upstream import Upstream

_ADDRESS_HEADERS = frozenset({b"location", b"content-location", b"refresh", b"hx-redirect"})
_FRAMING_HEADERS = ("Content-Length", "Transfer-Encoding")
_ABSOLUTE = re.compile(rb"(\d+\s*;\s*url=|)(?:https?:)?//([^/?#]*)(.*)", re.IGNORECASE)


def target_of(scope: Scope) -> str:
    """Returns the path and query, exactly as they came."""
    query = scope["query_string"]
    return str((scope["raw_path"] + (b"?" + query if query else b"")).decode("utf-8", "replace"))


class Relay:
    def __init__(self, upstream: Upstream, visitor: Visitor, scope: Scope, receive: Receive) -> None:
        self._upstream, self._visitor, self._scope, self._receive = upstream, visitor, scope, receive
        self._body_is_read = asyncio.Event()
        self._limit = asyncio.timeout(None)
        self.has_answered = False
        self.ends_at_close = False  # the response has no length or chunks, so a cut looks like its end
        self.response_headers: Headers = []

    async def run(self, send: Send, *, is_read: bool) -> None:
        """Returns early if the client leaves. Raises UpstreamFailed."""
        with suppress(TimeoutError):
            async with self._limit:
                watcher = asyncio.create_task(self._end_when_client_leaves())
                try:
                    await self._exchange(send, is_read)
                finally:
                    watcher.cancel()

    async def _exchange(self, send: Send, is_read: bool) -> None:
        scope, upstream = self._scope, self._upstream
        first = await self._receive()
        if first["type"] != "http.request":
            return
        body = first.get("body") or None
        if is_streamed := first.get("more_body"):
            body = self._body(body or b"")
        else:
            self._body_is_read.set()
        async with await upstream.send(
            scope["method"],
            target_of(scope),
            self._visitor.headers,
            body,
            repeatable=is_read and not is_streamed,
        ) as response:
            headers = self._for_the_visitor(response.status, lower_cased(response.raw_headers))
            self.ends_at_close = not any(name in response.headers for name in _FRAMING_HEADERS)
            self.response_headers = headers
            self.has_answered = more = True
            await send({"type": "http.response.start", "status": response.status, "headers": headers})
            while more:
                with upstream.failures():
                    chunk = await response.content.readany()
                more = not response.content.at_eof()
                await send({"type": "http.response.body", "body": chunk, "more_body": more})

    async def _body(self, first: bytes) -> AsyncIterator[bytes]:
        yield first
        while not self._body_is_read.is_set():
            message = await self._receive()
            if message["type"] != "http.request":
                self._body_is_read.set()
                await asyncio.Future()  # until the watcher ends it all: half a body must not pass for a whole
            if not message.get("more_body"):
                self._body_is_read.set()
            yield message.get("body", b"")

    async def _end_when_client_leaves(self) -> None:
        await self._body_is_read.wait()
        await self._receive()
        self._limit.reschedule(0)

    def _for_the_visitor(self, status: int, headers: Headers) -> Headers:
        return [
            (name, self._on_the_proxy(value) if name in _ADDRESS_HEADERS else value)
            for name, value in end_to_end(headers)
            if name != b"content-length" or status not in (204, 304)
        ]

    def _on_the_proxy(self, address: bytes) -> bytes:
        """Points an address at the proxy.

        A site with a fixed base address would lead people to where there are no tools.
        """
        parts = _ABSOLUTE.fullmatch(address)
        origin = self._visitor.origin
        if parts is None or origin.lower().endswith(b"//" + parts[2].lower()):
            return address
        is_upstream = parts[2].lower() in self._upstream.names
        if is_upstream or parts[3].partition(b"?")[0] == self._scope["raw_path"]:
            log_fault(
                "The site redirects to %s%s. Set its base address to the one that visitors use.",
                parts[2].decode("latin-1"),
                "; such redirects are rewritten, but its links are not" if is_upstream else ", off the proxy",
                traceback=False,
            )
        return parts[1] + origin + parts[3] if is_upstream else address
