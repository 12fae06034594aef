"""Runs one call's request through the host's app, and collects the response instead of sending it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from webmcp_sdk._asgi import ASGIApp, Message, Receive, Scope, header, lower_cased
from webmcp_sdk._core.call.answer import Code
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.results.response import Response

# Most calls end sooner than this, and so never pay for a task that watches the clock and the connection.
_WATCH_AFTER_SECONDS = 0.05
# In this last share of the timeout, an unfinished stream or commit is no longer waited for.
_LAST_SHARE = 0.1
# The script's report, which names the reason, usually follows the closed connection within this time.
_REPORT_SECONDS = 0.25
# No socket slows a collected stream down, so one that never waits would keep the event loop to itself.
_CHUNKS_PER_TURN = 100


class EnoughRead(OSError):
    """Stops an endless response, the way a closed connection would."""


class Dispatch:
    """`deliver` is awaited once, with the response (None if the endpoint broke) and whether the client left.

    `abandoned` says the agent has gone.
    """

    def __init__(
        self,
        tool: Tool,
        body: bytes,
        client: Receive,
        deliver: Callable[[Response | None, bool], Awaitable[None]],
        abandoned: Callable[[Code], Awaitable[None]],
    ) -> None:
        self._tool, self._client, self._deliver, self._abandoned = tool, client, deliver, abandoned
        self._body: bytes | None = body
        self._loop = asyncio.get_running_loop()
        self._deadline = self._loop.time() + tool.timeout
        self._nearly_over = self._deadline - tool.timeout * _LAST_SHARE
        self._response: Response | None = None
        self._collecting = True
        self._chunks = 0
        self._cut = self._delivered = self._hung_up = False
        self._hang_up_event: asyncio.Event | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._watcher: asyncio.Task[None] | None = None
        self._delivery: asyncio.Task[None] | None = None
        self._client_left = False

    async def run(self, app: ASGIApp, scope: Scope) -> None:
        self._timer = self._loop.call_later(_WATCH_AFTER_SECONDS, self._start_watching)
        try:
            await app(scope, self._receive, self._collect)
        except Exception as error:
            was_cut = _is_caused_by_cut(error)
            await self._answer(self._response if was_cut and self._tool.read_only else None)
            if not was_cut:
                raise  # for the host's own handlers and logs
        else:
            await self._answer(self._response)
        finally:
            self._stop_watching()
            if self._delivery:
                await self._delivery

    async def _receive(self) -> Message:
        if self._body is not None:
            body, self._body = self._body, None
            return {"type": "http.request", "body": body, "more_body": False}
        # A write never learns of a dropped connection: it must finish, so that its answer can be recovered.
        if not self._hung_up:
            self._hang_up_event = self._hang_up_event or asyncio.Event()
            await self._hang_up_event.wait()
        return {"type": "http.disconnect"}

    def _hang_up(self) -> None:
        self._hung_up = True
        if self._hang_up_event:
            self._hang_up_event.set()

    async def _collect(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._response = Response(message["status"], lower_cased(message.get("headers", ())))
        if message["type"] != "http.response.body" or self._response is None:
            return
        more = message.get("more_body", False)
        if self._collecting and not self._response.add(message.get("body", b""), more):
            self._collecting = False
            # A write's response of known length runs to its end, since cutting it could roll the write back.
            finite = header(self._response.headers, b"content-length")
            self._cut = more and (self._tool.read_only or not finite)
            if self._commits_late():
                self._stop_watching()
                self._timer = self._loop.call_at(self._nearly_over, self._answer_in_background)
            else:
                await self._answer(self._response)
        elif self._cut and more:
            raise EnoughRead
        self._chunks += 1
        if self._chunks % _CHUNKS_PER_TURN == 0:
            await asyncio.sleep(0)

    def _commits_late(self) -> bool:
        return (
            not self._tool.read_only and self._tool.endpoint is not None and self._tool.endpoint.commits_late
        )

    async def _answer(self, response: Response | None) -> None:
        if self._delivered:
            return
        self._delivered = True
        self._stop_watching()
        await self._deliver(response, self._client_left)
        if self._cut or (response and response.complete):
            self._hang_up()

    def _answer_in_background(self) -> None:
        self._delivery = self._loop.create_task(self._answer(self._response))

    def _start_watching(self) -> None:
        self._watcher = self._loop.create_task(self._watch())

    def _stop_watching(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if self._watcher:
            self._watcher.cancel()

    async def _watch(self) -> None:
        if self._tool.read_only:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(self._nearly_over):
                    self._client_left = (await self._client())["type"] == "http.disconnect"
            if self._client_left:
                await asyncio.sleep(_REPORT_SECONDS)
                return await self._give_up("cancelled")
        await asyncio.sleep(self._nearly_over - self._loop.time())
        if self._tool.read_only and self._response and self._response.size:
            self._collecting, self._cut = False, True
            return self._answer_in_background()
        await asyncio.sleep(self._deadline - self._loop.time())
        return await self._give_up("timeout")

    async def _give_up(self, code: Code) -> None:
        await self._abandoned(code)
        if self._tool.read_only:
            self._collecting, self._cut = False, True
            self._hang_up()


def _is_caused_by_cut(error: BaseException | None, trail: tuple[int, ...] = ()) -> bool:
    # An exception that was unwrapped from a group has that group as its context.
    if error is None or id(error) in trail:
        return False
    trail = (*trail, id(error))
    if isinstance(error, BaseExceptionGroup):
        return all(_is_caused_by_cut(inner, trail) for inner in error.exceptions)
    return isinstance(error, EnoughRead) or _is_caused_by_cut(error.__context__, trail)
