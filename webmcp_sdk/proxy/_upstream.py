"""The HTTP client for the one server that the proxy talks to."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

import aiohttp
from yarl import URL

from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.http import Headers, lower_cased
from webmcp_sdk._core.results.response import Response
from webmcp_sdk.proxy._connector import Connector
from webmcp_sdk.proxy._headers import as_text

CONNECT_SECONDS = 5

_PROBE_SECONDS = 5
_HEADER_BYTES = 64 * 1024
_MOST_HEADERS = 10_000
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]", "0.0.0.0")


class UpstreamFailed(Exception):
    """Raised when a request to the site failed, and may have arrived there."""


class Unreachable(UpstreamFailed):
    """Raised when no connection was made, so nothing was sent."""


class Upstream:
    def __init__(self, address: str) -> None:
        try:
            self.url = URL(address).origin()
        except ValueError as error:
            raise ValueError(f"upstream is not an address: {error}.") from None
        host = self.url.host_subcomponent or ""
        port = "" if self.url.is_default_port() else f":{self.url.port}"
        # What the site may call itself, if it does not go by the Host header.
        self.names = {f"{name}{port}".encode() for name in (_LOOPBACK if host in _LOOPBACK else [host])}
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    async def send(
        self,
        method: str,
        target: str,
        headers: Headers,
        body: bytes | AsyncIterator[bytes] | None = None,
        *,
        repeatable: bool,
    ) -> aiohttp.ClientResponse:
        """Sends a request to the site.

        A write gets a new connection: on a kept one, a failure could not tell whether it had arrived.
        """
        path, _, query = target.partition("?")
        url = URL.build(
            scheme=self.url.scheme,
            authority=self.url.raw_authority,
            path=path,
            query_string=query,
            encoded=True,
        )
        session = self._sessions.get(repeatable) or self._new_session(repeatable)
        with self.failures():
            return await session.request(
                method, url, headers=as_text(headers), data=body, allow_redirects=False
            )

    async def read(self, target: str, headers: Headers) -> Response:
        with self.failures():
            async with asyncio.timeout(_PROBE_SECONDS):
                async with await self.send("GET", target, headers, repeatable=True) as answer:
                    response = Response(answer.status, lower_cased(answer.raw_headers))
                    while response.add(await answer.content.readany(), not answer.content.at_eof()):
                        pass
        return response

    @contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            reason = getattr(error, "os_error", "it timed out")
            log_fault("The upstream %s cannot be reached: %s", self.url, reason, traceback=False)
            raise Unreachable from None
        except (aiohttp.ClientError, TimeoutError) as error:
            # Never the error's text, which may hold a query.
            log_fault("The upstream %s broke off (%s).", self.url, type(error).__name__, traceback=False)
            raise UpstreamFailed from None

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()

    def _new_session(self, repeatable: bool) -> aiohttp.ClientSession:
        session = self._sessions[repeatable] = aiohttp.ClientSession(
            connector=Connector(force_close=not repeatable),
            middlewares=() if repeatable else (self._only_once,),
            cookie_jar=aiohttp.DummyCookieJar(),  # or one visitor's cookies would go out with the next's
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            auto_decompress=False,
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            max_line_size=_HEADER_BYTES,
            max_field_size=_HEADER_BYTES,
            max_headers=_MOST_HEADERS,
        )
        return session

    async def _only_once(
        self, request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """Keeps a request from being sent twice.

        aiohttp sends a PUT, DELETE or GET again when it sees one of its own errors.
        """
        with self.failures():
            return await handler(request)
