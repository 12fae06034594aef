"""The little that the core needs of ASGI, so that it imports no web framework."""

from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from typing import Any

from webmcp_sdk._core.http import Reply, Request

Scope = MutableMapping[str, Any]
Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
ASGIApp = Callable[[Scope, Receive, Send], Awaitable[None]]
Headers = list[tuple[bytes, bytes]]


def header(headers: Iterable[tuple[bytes, bytes]], name: bytes) -> bytes:
    """The first value of a header, or nothing. ASGI gives names in lower case."""
    for key, value in headers:
        if key == name:
            return value
    return b""


def lower_cased(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    """Servers accept capitals in a response's header names, and apps such as Django's send them."""
    return [(name.lower(), value) for name, value in headers]


def root_path(scope: Scope) -> str:
    return str(scope.get("root_path", "")).rstrip("/")


def route_path(scope: Scope) -> str:
    """The path as the app's routes see it. Servers differ on whether `path` includes the root path."""
    path: str = scope["path"]
    root = root_path(scope)
    return path[len(root) :] if root and path.startswith(root + "/") else path


def is_cross_origin(scope: Scope) -> bool:
    return header(scope["headers"], b"sec-fetch-site") in (b"cross-site", b"same-site")


async def read_body(receive: Receive, limit: int) -> bytes | None:
    """The request's body, cut soon after `limit` bytes. None if the client left before sending it all."""
    body = bytearray()
    while True:
        message = await receive()
        if message["type"] != "http.request":
            return None
        body += message.get("body", b"")
        if len(body) > limit or not message.get("more_body"):
            return bytes(body)


async def respond(send: Send, status: int, headers: Headers, body: bytes = b"") -> None:
    if status not in (204, 304):
        headers = [*headers, (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


async def respond_text(send: Send, status: int, text: str) -> None:
    headers = [(b"content-type", b"text/plain; charset=utf-8"), (b"cache-control", b"no-store")]
    await respond(send, status, headers, text.encode())


def request_of(scope: Scope, body: bytes) -> Request:
    return Request(
        scope["method"], root_path(scope), route_path(scope), scope["query_string"], scope["headers"], body
    )


async def send_reply(send: Send, reply: Reply) -> None:
    await respond(send, reply.status, reply.headers, reply.body)
