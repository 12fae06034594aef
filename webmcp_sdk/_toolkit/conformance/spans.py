"""Check that every call made exactly one span."""

import asyncio
import gzip
import time
import zlib
from collections import Counter
from collections.abc import Sequence

from google.protobuf.message import DecodeError  # type: ignore[import-untyped,unused-ignore]
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from webmcp_sdk._core.observe.signals import Signals
from webmcp_sdk._drivers.telemetry.providers import Providers
from webmcp_sdk._toolkit.browser.transcript import Call
from webmcp_sdk._toolkit.conformance.checks import Failure
from webmcp_sdk.fastapi import WebMCP

_PREFIX = "execute_tool "


class SpanLog(SpanProcessor):
    """A site's tool spans, from this process or from OTLP."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._spans: list[tuple[int, str]] = []

    def listen_to(self, webmcp: WebMCP) -> None:
        """Collects a site's spans beside its own providers, so that the `OTEL_*` variables still export the
        run.
        """
        provider = TracerProvider(sampler=ALWAYS_ON, shutdown_on_exit=False)
        provider.add_span_processor(self)
        webmcp._observer.listeners.append(Signals(Providers(provider)))

    def on_end(self, span: ReadableSpan) -> None:
        self._spans.append((span.end_time or 0, span.name))

    def otlp_receiver(self) -> Starlette:
        """Serves an OTLP/HTTP endpoint.

        It accepts logs and metrics too, so that the site's exporter stays quiet.
        """

        async def receive(request: Request) -> Response:
            if request.path_params["signal"] == "traces":
                try:
                    self._add_batch(await request.body(), request.headers.get("content-encoding", ""))
                except (DecodeError, OSError, EOFError, zlib.error):
                    return Response("Send OTLP as http/protobuf.", 400)
            return Response(media_type="application/x-protobuf")

        return Starlette(routes=[Route("/v1/{signal}", receive, methods=["POST"])])

    async def check(self, calls: Sequence[Call], since_ns: int) -> list[Failure]:
        wanted = Counter(call.tool for call in calls if call.delivered)
        deadline = time.monotonic() + self._patience
        while wanted - self._tools(since_ns) and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        found = self._tools(since_ns)
        return [
            Failure("spans", f"one span for each call of {tool}: {wanted[tool]}", f"there were {found[tool]}")
            for tool in wanted | found
            if wanted[tool] != found[tool]
        ]

    def _tools(self, since_ns: int) -> Counter[str]:
        names = (name for ended, name in list(self._spans) if ended >= since_ns)
        return Counter(name.removeprefix(_PREFIX) for name in names if name.startswith(_PREFIX))

    def _add_batch(self, body: bytes, encoding: str) -> None:
        if encoding:
            body = gzip.decompress(body) if encoding == "gzip" else zlib.decompress(body)
        self._spans += [
            (span.end_time_unix_nano, span.name)
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans
            for scope in resource.scope_spans
            for span in scope.spans
        ]
