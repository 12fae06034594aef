"""The least that any library would add for the same output. They hold none of the SDK's code or checks."""

import time
from typing import Any

from opentelemetry import trace


class SignalsAlone:
    """Gives OpenTelemetry's SDK a successful read's span, event and duration, from constants."""

    def __init__(self, app: Any, tracers: Any, meters: Any, loggers: Any) -> None:
        self._app, self._tracer, self._logger = app, tracers.get_tracer("floor"), loggers.get_logger("floor")
        self._duration = meters.get_meter("floor").create_histogram("gen_ai.execute_tool.duration", "s")
        self._labels = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": "search_products",
            "gen_ai.tool.type": "function",
            "webmcp.outcome": "ok",
        }
        self._of_event = self._labels | {
            "gen_ai.tool.call.id": "0" * 24,
            "gen_ai.tool.description": "Find products by name. The best matches come first.",
            "session.id": "0" * 32,
            "webmcp.call.index": 1,
            "webmcp.page": "/",
            "webmcp.result.chars": 800,
            "webmcp.tool.revision": "0" * 12,
        }
        self._of_span = self._of_event | {"input.value": "search_products", "output.value": "ok"}

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.monotonic()
        span = self._tracer.start_span("execute_tool search_products", attributes=self._of_span)
        await self._app(scope, receive, send)
        span.end()
        context = trace.set_span_in_context(span)
        self._duration.record(time.monotonic() - started, self._labels, context)
        return self._logger.emit(
            event_name="webmcp.tool.call",
            body="search_products: ok",
            attributes=self._of_event,
            context=context,
        )


class Relay:
    """Sees each message of a response, as it must to find the pages, and does nothing with it."""

    def __init__(self, app: Any) -> None:
        self._app = app

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        await self._app(scope, receive, lambda message: send(message))


class TagAlone:
    """Puts a tag before `</head>` of any response, without looking at the request or the page."""

    _TAG = b'<script src="/_webmcp/tools.js?v=000000000000" defer></script>'

    def __init__(self, app: Any) -> None:
        self._app = app

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        async def send_tagged(message: dict[str, Any]) -> None:
            if "headers" in message:
                message["headers"] = [
                    (name, b"%d" % (int(value) + len(self._TAG)) if name == b"content-length" else value)
                    for name, value in message["headers"]
                ]
            elif "body" in message:
                message["body"] = message["body"].replace(b"</head>", self._TAG + b"</head>", 1)
            await send(message)

        await self._app(scope, receive, send_tagged)
