"""Calls an app in-process, with no HTTP server to dilute a ratio."""

import asyncio
import gzip
from typing import Any

from benchmarks.targets.traffic import Request

_YIELD_EVERY = 32


class Batch:
    """Requests that are built beforehand, so that only the app's work is left to time."""

    def __init__(self, request: Request, count: int) -> None:
        self._request = request
        self._scopes = [_scope(request, index) for index in range(count)]

    async def send_to(self, app: Any) -> None:
        statuses, headers, last_body = set(), [], b""
        arrival = {"type": "http.request", "body": self._request.body.encode(), "more_body": False}

        async def receive() -> dict[str, Any]:
            nonlocal unread
            if not unread:
                await asyncio.Future()  # the client never leaves
            unread = False
            return arrival

        async def send(message: dict[str, Any]) -> None:
            nonlocal headers, last_body
            if "status" in message:
                statuses.add(message["status"])
                headers = message["headers"]
            else:
                last_body = message.get("body") or last_body

        while self._scopes:
            unread = True
            await app(self._scopes.pop(), receive, send)
            if not len(self._scopes) % _YIELD_EVERY:
                await asyncio.sleep(0)  # the loop clears cancelled timers
        is_gzipped = (b"content-encoding", b"gzip") in headers
        self._request.check(statuses, gzip.decompress(last_body) if is_gzipped else last_body)


def _scope(request: Request, index: int) -> dict[str, Any]:
    path, _, query = request.target.partition("?")
    return {
        "type": "http",
        "asgi": {"version": "3.0", "spec_version": "2.3"},
        "http_version": "1.1",
        "scheme": "http",
        "server": ("127.0.0.1", 80),
        "client": ("127.0.0.1", 50000),
        "method": request.method,
        "root_path": "",
        "path": path,
        "raw_path": path.encode(),
        "query_string": query.encode(),
        # New objects for each request, as from a server: Python caches the hash of those it has seen.
        "headers": [
            (name.lower().encode(), value.encode()) for name, value in request.fresh_headers(index).items()
        ],
        "state": {},
    }
