"""Runs one call's request through the host's app, and collects the response instead of sending it."""

import asyncio
from contextlib import suppress
from contextvars import Context, copy_context

from webmcp_sdk._core.answer import Code
from webmcp_sdk._core.call.call import LAST_SHARE_OF_TIMEOUT, Call
from webmcp_sdk._core.http import Reply, header, lower_cased
from webmcp_sdk._core.results.response import Response
from webmcp_sdk._drivers.asgi.messages import ASGIApp, Message, Receive, Scope, Send, send_reply
from webmcp_sdk._drivers.base import GATE_KEY
from webmcp_sdk._drivers.flows import FlowRunner

# Most calls end sooner than this, and so never pay for a task that watches the clock and the connection.
_WATCH_AFTER_SECONDS = 0.05
# The script's report, which names the reason, usually follows the closed connection within this time.
_REPORT_SECONDS = 0.25
# No socket slows a collected stream down, so one that never waits would keep the event loop to itself.
_CHUNKS_PER_TURN = 100
_IDENTITY = (b"accept-encoding", b"identity")


class EnoughRead(OSError):
    """Raised to stop an endless response, as a closed connection would."""


class SlowCallTimer:
    """Starts a watcher for each call that is still running after a while. One timer serves a loop's calls."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.loop = loop
        self._unwatched: dict[Dispatch, float] = {}  # with when each is due, earliest first
        self._is_set = False

    def add(self, dispatch: "Dispatch", now: float) -> None:
        self._unwatched[dispatch] = now + _WATCH_AFTER_SECONDS
        if not self._is_set:
            self._set(_WATCH_AFTER_SECONDS)

    def remove(self, dispatch: "Dispatch") -> None:
        self._unwatched.pop(dispatch, None)

    def _set(self, seconds: float) -> None:
        self._is_set = True
        self.loop.call_later(seconds, self._watch_due, context=Context())  # not that of one request

    def _watch_due(self) -> None:
        self._is_set, now = False, self.loop.time()
        for dispatch, due in list(self._unwatched.items()):
            if due > now:
                self._set(due - now)
                break
            self.remove(dispatch)
            dispatch.start_watching()


class Dispatch:
    """Runs one call. Its answer goes as soon as it is known, though the app may work on in the background.

    Args:
        has_more: The request's body goes on beyond what the call has read, as an upload's does.
        waits_for_app: It is known only when the app returns, since a commit after the response may fail.
    """

    def __init__(
        self,
        call: Call,
        runner: FlowRunner,
        timer: SlowCallTimer,
        client: Receive,
        send: Send,
        *,
        has_more: bool,
        waits_for_app: bool,
    ) -> None:
        self._call, self._tool, self._runner = call, call.tool, runner
        self._client, self._send, self._waits_for_app = client, send, waits_for_app
        self._unread: Message | None = {
            "type": "http.request",
            "body": call.request.body,
            "more_body": has_more,
        }
        self._has_more = has_more
        self._loop, self._timer, self._context = timer.loop, timer, copy_context()
        now = self._loop.time()
        self._deadline = now + call.tool.timeout
        self._response: Response | None = None
        self._collecting = True
        self._chunks = 0
        self._cut = self._delivered = self._client_left = False
        self._has_hung_up = False
        self._hung_up: asyncio.Event | None = None  # made only for an app that waits for it
        self._watcher: asyncio.Task[None] | None = None
        self._delivery: asyncio.Task[None] | None = None
        timer.add(self, now)

    async def run(self, app: ASGIApp, scope: Scope) -> None:
        # The response is read here and not by the browser, so it should be a plain one.
        scope[GATE_KEY] = self._call
        scope["headers"] = [_IDENTITY if pair[0] == b"accept-encoding" else pair for pair in scope["headers"]]
        if extensions := scope.get("extensions"):
            scope["extensions"] = {
                key: value for key, value in extensions.items() if "http.response" not in key
            }
        with self._call.running():
            try:
                await app(scope, self._receive, self._collect)
            except Exception as error:
                if _is_caused_by_cut(error):
                    return await self._answer(self._response if self._tool.read_only else None)
                self._call.facts.note_exception(error)
                # The server drops the connection when it sees the exception, so no request may follow on it.
                await self._answer(None, is_last=scope.get("http_version") == "1.1")
                raise  # for the host's own handlers and logs
            else:
                if self._response and self._collecting:  # the app has returned before its body's end
                    self._response.broke_off = True
                return await self._answer(self._response)
            finally:
                scope[GATE_KEY] = None  # the cycle would leave every call to the garbage collector
                self._stop_watching()
                if self._delivery:
                    await self._delivery

    async def _receive(self) -> Message:
        if message := self._unread:
            self._unread = None
            return message
        if self._has_more:
            message = await self._client()
            self._has_more = message.get("more_body", False)
            return message
        # A write never learns of a dropped connection: it must finish, so that its answer can be recovered.
        if not self._has_hung_up:
            self._hung_up = self._hung_up or asyncio.Event()
            await self._hung_up.wait()
        return {"type": "http.disconnect"}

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
            if not self._waits_for_app:
                await self._answer(self._response)
        elif self._cut and more:
            raise EnoughRead
        self._chunks += 1
        if self._chunks % _CHUNKS_PER_TURN == 0:
            await asyncio.sleep(0)

    async def _answer(self, response: Response | None, *, is_last: bool = False) -> None:
        if self._delivered:
            return
        self._delivered = True
        self._stop_watching()
        if self._client_left:
            await self._runner.awaiting(self._call.abandon("cancelled"))
        reply = self._call.finish_at_once(response) or await self._runner.awaiting(
            self._call.finish(response)
        )
        if is_last:
            reply = Reply(reply.status, [*reply.headers, (b"connection", b"close")], reply.body)
        await send_reply(self._send, reply)
        if self._cut or (response and response.complete):
            self._hang_up()

    def _hang_up(self) -> None:
        """Tells an app that waits on `receive` that its client has gone."""
        self._has_hung_up = True
        if self._hung_up:
            self._hung_up.set()

    def start_watching(self) -> None:
        self._watcher = self._loop.create_task(self._watch(), context=self._context)

    def _stop_watching(self) -> None:
        self._timer.remove(self)
        if self._watcher:
            self._watcher.cancel()

    async def _watch(self) -> None:
        """Ends the call's record at its timeout, and a read's when its client leaves."""
        nearly_over = self._deadline - self._tool.timeout * LAST_SHARE_OF_TIMEOUT
        if self._tool.read_only and not self._has_more:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(nearly_over):
                    self._client_left = (await self._client())["type"] == "http.disconnect"
            if self._client_left:
                await asyncio.sleep(_REPORT_SECONDS)
                return await self._give_up("cancelled")
        await asyncio.sleep(nearly_over - self._loop.time())
        if self._tool.read_only and self._response and self._response.size:
            self._collecting, self._cut = False, True
            self._delivery = self._loop.create_task(self._answer(self._response))
            return None
        await asyncio.sleep(self._deadline - self._loop.time())
        return await self._give_up("timeout")

    async def _give_up(self, code: Code) -> None:
        await self._runner.awaiting(self._call.abandon(code))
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
