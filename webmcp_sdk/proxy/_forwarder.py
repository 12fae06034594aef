"""Checks tool calls and forwards requests to the site, as the ASGI app inside the SDK's middleware."""

from collections.abc import Callable, Iterable

from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from webmcp_sdk._core.call.call import Call
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.http import header, text_reply
from webmcp_sdk._core.publish.listing import Listing
from webmcp_sdk._drivers.asgi.messages import Message, Receive, Scope, Send, send_reply
from webmcp_sdk._drivers.base import GATE_KEY
from webmcp_sdk._drivers.flows import FlowRunner
from webmcp_sdk.proxy._cookie_paths import warn_of_cookie_paths
from webmcp_sdk.proxy._gate import Condition, ProxyGate
from webmcp_sdk.proxy._headers import FRONT_SERVER, TrustedProxies, Visitor
from webmcp_sdk.proxy._relay import Relay
from webmcp_sdk.proxy._upstream import Unreachable, Upstream, UpstreamFailed
from webmcp_sdk.proxy._websocket import relay_websocket

_READS = frozenset({"GET", "HEAD", "OPTIONS"})
_TRACE_CONTEXT = TraceContextTextMapPropagator()


class Forwarder:
    def __init__(
        self,
        upstream: Upstream,
        trusted: TrustedProxies,
        runner: FlowRunner,
        tools: Callable[[], Iterable[Tool]],
    ) -> None:
        self._upstream, self._trusted, self._runner, self._tools = upstream, trusted, runner, tools

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._lifespan(receive, send)
        visitor, asking = Visitor(scope, self._trusted), scope.get(GATE_KEY)
        if visitor.has_untrusted_front:
            await self._refuse_front(scope, send)
        elif not scope["raw_path"].startswith(b"/"):
            if scope["type"] == "http":
                await send_reply(send, text_reply(400, "Ask for a path of this site."))
        elif scope["type"] == "websocket":
            await relay_websocket(self._upstream, visitor, scope, receive, send)
        elif isinstance(asking, Listing):
            await self._runner.awaiting(asking.ask(ProxyGate(self._upstream, visitor, asking.request, ())))
        elif asking:
            await self._call(asking, visitor, scope, receive, send)
        else:
            relay = Relay(self._upstream, visitor, scope, receive)
            try:
                await relay.run(send, is_read=scope["method"] in _READS)
            except UpstreamFailed:
                if not relay.has_answered:  # else the server cuts the connection, as the upstream did
                    await send_reply(send, text_reply(502, "The site is not answering. Try again soon."))
            self._check_cookies(scope, relay)
        return None

    async def _refuse_front(self, scope: Scope, send: Send) -> None:
        """Sends nothing to the site. A listing then has only the tools without `when`."""
        asking = scope.get(GATE_KEY)
        if isinstance(asking, Call):
            asking.was_not_delivered()
        elif asking is None and scope["type"] == "http":
            reply = text_reply(502, "The proxy does not trust this front server.")
            reply.headers.append((FRONT_SERVER, b"untrusted"))  # Caddy then asks the site for the page
            await send_reply(send, reply)

    def _check_cookies(self, scope: Scope, relay: Relay) -> None:
        if header(relay.response_headers, b"set-cookie"):
            addresses = (tool.when.address for tool in self._tools() if isinstance(tool.when, Condition))
            warn_of_cookie_paths(scope["raw_path"].decode("latin-1"), relay.response_headers, addresses)

    async def _call(self, call: Call, visitor: Visitor, scope: Scope, receive: Receive, send: Send) -> None:
        gate = ProxyGate(self._upstream, visitor, call.request, self._tools())
        if not await self._runner.awaiting(call.admit(gate)):
            if gate.site_is_down:
                call.was_not_delivered()
            return
        trace: dict[str, str] = {}
        _TRACE_CONTEXT.inject(trace)  # so that the site's own spans nest under the call's
        if parent := trace.get("traceparent"):
            others = (pair for pair in visitor.headers if pair[0] != b"traceparent")
            visitor.headers = [*others, (b"traceparent", parent.encode())]
        is_read = scope["method"] in _READS and (call.tool.read_only or call.hop > 0)
        relay = Relay(self._upstream, visitor, scope, receive)

        async def collect(message: Message) -> None:
            call.facts.ends_at_close = relay.ends_at_close
            await send(message)

        try:
            await relay.run(collect, is_read=is_read)
        except Unreachable:
            call.was_not_delivered()
        self._check_cookies(scope, relay)

    async def _lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await self._upstream.close()
        await send({"type": "lifespan.shutdown.complete"})
