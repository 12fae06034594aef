"""Carries a WebSocket between a visitor and the upstream."""

import asyncio
from contextlib import suppress
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.datastructures import Headers as Handshake
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import EXTERNAL_CLOSE_CODES, CloseCode

from webmcp_sdk._core.http import Headers, header
from webmcp_sdk._drivers.asgi.messages import Receive, Scope, Send
from webmcp_sdk.proxy._headers import Visitor, as_text, end_to_end
from webmcp_sdk.proxy._relay import target_of
from webmcp_sdk.proxy._upstream import CONNECT_SECONDS, Upstream

MESSAGE_BYTES = 16 * 1024 * 1024


class _WithoutRedirects(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        return exc


async def relay_websocket(
    upstream: Upstream, visitor: Visitor, scope: Scope, receive: Receive, send: Send
) -> None:
    await receive()
    url = upstream.url
    host = header(visitor.headers, b"host").decode("latin-1") or url.raw_authority
    passed = [pair for pair in visitor.headers if not pair[0].startswith((b"sec-websocket-", b"host"))]
    tls: dict[str, Any] = {"server_hostname": url.host} if url.scheme == "https" else {}
    try:
        site = await _WithoutRedirects(
            f"{'wss' if tls else 'ws'}://{host}{target_of(scope)}",  # only for the handshake's text
            host=url.host,
            port=url.port,
            proxy=None,
            additional_headers=as_text(passed),
            user_agent_header=None,
            subprotocols=scope.get("subprotocols") or None,
            compression=None,
            open_timeout=CONNECT_SECONDS,
            ping_interval=None,
            max_size=MESSAGE_BYTES,
            **tls,
        )
    except InvalidStatus as refusal:
        response = refusal.response
        return await _refuse(send, response.status_code, _passed_back(response.headers), bytes(response.body))
    except (OSError, ValueError, WebSocketException):
        return await _refuse(send, 502, [], b"")
    assert site.response is not None
    headers = _passed_back(site.response.headers)
    async with site:
        await send({"type": "websocket.accept", "subprotocol": site.subprotocol, "headers": headers})
        downward = asyncio.create_task(_to_the_visitor(site, send))
        try:
            with suppress(ConnectionClosed):
                while (message := await receive())["type"] == "websocket.receive":
                    await site.send(message["bytes"] if message.get("text") is None else message["text"])
                await site.close(_sendable(message.get("code")), message.get("reason") or "")
            await downward
        finally:
            downward.cancel()


async def _to_the_visitor(site: ClientConnection, send: Send) -> None:
    with suppress(OSError, RuntimeError):  # the visitor has gone
        with suppress(ConnectionClosed):
            async for data in site:
                await send({"type": "websocket.send", "text" if isinstance(data, str) else "bytes": data})
        await send(
            {"type": "websocket.close", "code": _sendable(site.close_code), "reason": site.close_reason}
        )


async def _refuse(send: Send, status: int, headers: Headers, body: bytes) -> None:
    await send({"type": "websocket.http.response.start", "status": status, "headers": headers})
    await send({"type": "websocket.http.response.body", "body": body})


def _passed_back(handshake: Handshake) -> Headers:
    headers = [
        (name.lower().encode(), value.encode("utf-8", "replace")) for name, value in handshake.raw_items()
    ]
    own = (b"sec-websocket-", b"content-length", b"date", b"server")
    return [pair for pair in end_to_end(headers) if not pair[0].startswith(own)]


def _sendable(code: int | None) -> int:
    """Returns a close code that may be sent.

    Some codes only describe how a connection ended, and no frame may carry them.
    """
    if code and (code in EXTERNAL_CLOSE_CODES or 3000 <= code < 5000):
        return code
    return CloseCode.NORMAL_CLOSURE if code == CloseCode.NO_STATUS_RCVD else CloseCode.INTERNAL_ERROR
