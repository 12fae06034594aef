"""The shop as each contender serves it. Each imports its own library, which only its environment has."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Annotated, Any

from fastapi import FastAPI, Form, Request

from benchmarks.targets.shop import SHOP_TOOLS, shop


def bare() -> FastAPI:
    return shop()


def sdk(tools: int = SHOP_TOOLS, idempotent: bool = False) -> FastAPI:
    from webmcp_sdk import webmcp_tool
    from webmcp_sdk.fastapi import WebMCP

    def mark(endpoint: Callable[..., Any]) -> Callable[..., Any]:
        is_marked = idempotent and endpoint.__name__ == "add_to_cart"
        return webmcp_tool(idempotent=True)(endpoint) if is_marked else webmcp_tool(endpoint)

    app = shop(mark, tools=tools)
    WebMCP(app)
    return app


def sdk_with_a_form() -> FastAPI:
    from webmcp_sdk import webmcp_tool

    app = sdk()

    @app.post("/comment")
    @webmcp_tool
    async def comment(body: Annotated[str, Form()]) -> None: ...

    return app


def sdk_with_every_option() -> FastAPI:
    """Ten tools that need every part of the script. A client tool takes the place of `ask_site`."""
    from webmcp_sdk import Csrf, webmcp_tool
    from webmcp_sdk.fastapi import WebMCP

    async def has_no_ban(request: Request) -> bool:
        return "banned" not in request.cookies

    options: dict[str, dict[str, Any]] = {
        "search_products": {"title": "Search", "untrusted_content": True, "rate_limit": "60/minute"},
        "add_to_cart": {"navigate": "/products/{product_id}", "pages": ["/", "/products/{product_id}"]},
        "remove_from_cart": {"idempotent": True},
        "place_order": {"consequential": True, "confirm": "Order for {email}?", "sensitive": "address"},
        "list_orders": {"when": has_no_ban, "timeout": 10},
    }

    def mark(endpoint: Callable[..., Any]) -> Callable[..., Any]:
        name = endpoint.__name__
        return endpoint if name == "ask_site" else webmcp_tool(**options.get(name, {}))(endpoint)

    app = shop(mark, head="<script>webmcpHandlers = {pick_colour: () => ({})}</script>")
    webmcp = WebMCP(app, csrf=Csrf(meta="csrf-token", header="X-CSRF-Token", page="/"), login_path="/login")
    colour = {"type": "object", "properties": {"colour": {"type": "string", "maxLength": 20}}}
    webmcp.client_tool("pick_colour", description="Show the product in another colour.", input=colour)
    return app


def otlp_providers() -> tuple[Any, Any]:
    """None is global, since that would add FastAPI's own telemetry to the peer's bill."""
    from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.metrics import MeterProvider
    from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    tracers = TracerProvider()
    tracers.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(), max_queue_size=8_192))
    return tracers, MeterProvider([PeriodicExportingMetricReader(OTLPMetricExporter())])


def _shop_that_flushes(*providers: Any) -> FastAPI:
    @asynccontextmanager
    async def flush_at_exit(_: FastAPI) -> AsyncIterator[None]:
        yield
        for provider in providers:
            provider.shutdown()

    app = shop()
    app.router.lifespan_context = flush_at_exit
    return app


def signals_alone() -> FastAPI:
    from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
    from opentelemetry.sdk.logs import LoggerProvider
    from opentelemetry.sdk.logs.export import BatchLogRecordProcessor

    from benchmarks.targets.floors import SignalsAlone

    loggers = LoggerProvider()
    loggers.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
    providers = (*otlp_providers(), loggers)
    app = _shop_that_flushes(*providers)
    app.add_middleware(SignalsAlone, *providers)
    return app


def floor(middleware: str) -> FastAPI:
    from benchmarks.targets import floors

    app = shop()
    app.add_middleware(getattr(floors, middleware))
    return app


def otel(lean: bool = False) -> FastAPI:
    from opentelemetry.instrumentation.fastapi import FastAPIInstrumentor

    tracers, meters = otlp_providers()
    app = _shop_that_flushes(tracers, meters)
    FastAPIInstrumentor.instrument_app(
        app,
        tracer_provider=tracers,
        meter_provider=meters,
        exclude_spans=["receive", "send"] if lean else None,
    )
    return app


def fastmcp() -> Any:
    """Its cheapest HTTP mode: no session, no event stream and no telemetry."""
    from fastmcp import FastMCP

    return FastMCP.from_fastapi(shop()).http_app(json_response=True, stateless_http=True)


def fastapi_webmcp(tools: int = SHOP_TOOLS) -> FastAPI:
    """The page imports the runtime inline, which saves one of the requests of the peer's own page."""
    from fastapi_webmcp import FastAPIWebMCP, webmcp_tool

    head = (
        '<script type="module">import {registerWebMCP} from "/agent/runtime.js";'
        'registerWebMCP({manifestUrl: "/agent/manifest.json"})</script>'
    )
    app = shop(webmcp_tool(), tools=tools, head=head)
    FastAPIWebMCP(app).mount(page="/agent")
    return app
