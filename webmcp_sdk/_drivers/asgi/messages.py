"""Converts between ASGI's messages and the core's plain values."""

import asyncio
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from webmcp_sdk._core.http import Reply, Request

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
ASGIApp = Callable[[Scope, Receive, Send], Awaitable[None]]


def request_of(scope: Scope, root: str, path: str) -> Request:
    """Makes the core's request. Routing rewrites a scope's root and path, so pass those from its arrival."""
    root = root.rstrip("/")
    # Servers differ on whether `path` includes the root path.
    path = path[len(root) :] if root and path.startswith(root + "/") else path
    return Request(scope["method"], root, path, scope["query_string"], scope["headers"])


async def read_body(receive: Receive, limit: int) -> tuple[bytes, bool] | None:
    """Returns the body, cut soon after `limit` bytes, and whether more follows. None if the client left."""
    body = bytearray()
    while True:
        message = await receive()
        if message["type"] != "http.request":
            return None
        body += message.get("body", b"")
        if len(body) > limit or not message.get("more_body"):
            return bytes(body), bool(message.get("more_body"))


def bodiless() -> Receive:
    """Returns a `receive` for a request that the SDK makes of the app. Its client never leaves."""
    unread: list[Message] = [{"type": "http.request", "body": b"", "more_body": False}]

    async def receive() -> Message:
        return unread.pop() if unread else await asyncio.Future()

    return receive


async def send_reply(send: Send, reply: Reply) -> None:
    try:
        await send({"type": "http.response.start", "status": reply.status, "headers": reply.sized_headers()})
        await send({"type": "http.response.body", "body": reply.body})
    except OSError:
        pass  # the client has gone, and the ledger has a write's answer
