"""The tool's span joins the host's own telemetry."""

import pytest
from fastapi import FastAPI
from opentelemetry.instrumentation.fastapi import FastAPIInstrumentor
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind

from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient


def fastapis_own(provider):
    app = FastAPI(telemetry={"tracer_provider": provider})
    WebMCP(app)
    return app


def contrib_first(provider):
    app = FastAPI()
    FastAPIInstrumentor.instrument_app(app, tracer_provider=provider)
    WebMCP(app, tracer_provider=provider)
    return app


def contrib_last(provider):
    app = FastAPI()
    WebMCP(app, tracer_provider=provider)
    FastAPIInstrumentor.instrument_app(app, tracer_provider=provider)
    return app


@pytest.mark.parametrize("make_app", [fastapis_own, contrib_first, contrib_last])
def test_the_span_sits_between_the_servers_and_the_endpoints(make_app):
    provider, exporter = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    app = make_app(provider)

    @app.get("/stock")
    @webmcp_tool
    def stock():
        with provider.get_tracer("database").start_as_current_span("SELECT"):
            return 3

    with ToolClient(app) as client:
        client.call("stock")
    spans = {span.context.span_id: span for span in exporter.get_finished_spans()}
    (span,) = (span for span in spans.values() if span.name == "SELECT")
    ancestors = []
    while span.parent:
        ancestors.append(span := spans[span.parent.span_id])
    assert [span.name for span in ancestors[-2:]] == ["execute_tool stock", "GET /stock"]
    assert [span.name for span in spans.values()].count("execute_tool stock") == 1
    assert [span.kind for span in spans.values() if span.name == "GET /stock"] == [SpanKind.SERVER]


@pytest.mark.parametrize("hook", ["on_start", "on_end"])
def test_a_fault_in_telemetry_never_reaches_the_request(hook):
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(type("Broken", (SpanProcessor,), {hook: lambda *_, **__: 1 / 0})())
    app = FastAPI()
    WebMCP(app, tracer_provider=provider)
    app.post("/pay")(webmcp_tool(name="pay")(lambda: {"paid": True}))
    with ToolClient(app) as client:
        assert client.call("pay") == {"paid": True}
