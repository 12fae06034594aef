"""An app for tests that need a process of its own. With HOST_PROVIDER set, it has a global provider."""

import os

from fastapi import FastAPI
from opentelemetry import trace

from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP

app = FastAPI()
WebMCP(app)

if os.environ.get("HOST_PROVIDER"):
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)


@app.get("/ping")
@webmcp_tool
def ping():
    return {"global_provider": type(trace.get_tracer_provider()).__name__}


outer = FastAPI()
outer.mount("/shop", app)
