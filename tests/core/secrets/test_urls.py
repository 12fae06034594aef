"""A secret argument in a URL stays out of the host's own server span and access log."""

import logging

import pytest
from fastapi import FastAPI
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests.servers import serving
from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient

SECRETS = {"word": "open sesame", "password": "sesame&é=", "phrase": "sesame"}


def with_door(app):
    WebMCP(app)

    @app.get("/doors/{door}/{word}/view")
    @webmcp_tool(sensitive=["word", "phrase"])
    def view_door(door: str, word: str, password: str, phrase: str, side: str):
        return {"got": [word, password, phrase] == [*SECRETS.values()]}

    return app


def call(target):
    with ToolClient(target) as client:
        assert client.call("view_door", door="north", side="left", **SECRETS) == {"got": True}


@pytest.mark.skipif(not hasattr(FastAPI(), "_telemetry"), reason="This FastAPI has no telemetry of its own.")
def test_fastapis_server_span_has_no_secret():
    tracers, exporter = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    tracers.add_span_processor(SimpleSpanProcessor(exporter))
    call(with_door(FastAPI(telemetry={"tracer_provider": tracers})))
    spans = exporter.get_finished_spans()
    (server,) = [span.attributes for span in spans if "north" in span.attributes.get("url.path", "")]
    assert server["url.path"] == "/doors/north/REDACTED/view"
    assert sorted(server["url.query"].split("&")) == ["password=REDACTED", "phrase=REDACTED", "side=left"]
    assert not any("sesame" in span.to_json() for span in spans)


def test_uvicorns_access_log_has_no_secret(caplog, monkeypatch):
    logger = logging.getLogger("uvicorn.access")
    monkeypatch.setattr(logger, "handlers", [caplog.handler])
    with (
        caplog.at_level("INFO", "uvicorn.access"),
        serving(with_door(FastAPI()), access_log=True) as url,
    ):
        call(url)
    logged = " ".join(record.getMessage() for record in caplog.records if record.name == logger.name)
    assert "/doors/north/REDACTED/view?" in logged and "side=left" in logged
    assert "sesame" not in logged
