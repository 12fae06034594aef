"""Small apps for the SDK's tests."""

from contextlib import ExitStack
from tempfile import TemporaryDirectory

from fastapi import FastAPI, __version__
from fastapi.responses import HTMLResponse
from fastapi.testclient import TestClient
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests.servers import wait_until
from webmcp_sdk.fastapi import WebMCP

FASTAPI = tuple(map(int, __version__.split(".")[:3]))
PAGE = "<!doctype html><html><head><title>Shop</title></head><body><h1>Shop</h1></body></html>"

_directories = []


def temporary_store():
    """For an app that a whole module shares."""
    _directories.append(TemporaryDirectory())
    return f"sqlite:///{_directories[-1].name}/ledger.db"


class Site(FastAPI):
    """An app with a home page, a WebMCP, and its spans at hand."""

    def __init__(self, page=PAGE, root_path="", **options):
        super().__init__()
        self.root_path = root_path
        self._exporter = InMemorySpanExporter()
        self.tracers = TracerProvider(shutdown_on_exit=False)
        self.tracers.add_span_processor(SimpleSpanProcessor(self._exporter))
        self.webmcp = WebMCP(self, tracer_provider=self.tracers, **options)
        self.get("/")(lambda: HTMLResponse(page))

    def spans(self, at_least=0):
        wait_until(lambda: len(self._exporter.get_finished_spans()) >= at_least)
        return list(self._exporter.get_finished_spans())

    def outcomes(self, at_least):
        attributes = sorted((span.attributes for span in self.spans(at_least)), key=_index)
        return [
            (item["gen_ai.tool.name"], item["webmcp.outcome"], item.get("error.type")) for item in attributes
        ]


def published(app):
    """The tools as the script gets them."""
    with ExitStack() as started:
        # A second lifespan would shut down an app that is being served.
        client = TestClient(app) if app.middleware_stack else started.enter_context(TestClient(app))
        return {tool["name"]: tool for tool in client.get("/_webmcp/tools.json").json()["tools"]}


def _index(attributes):
    return attributes["webmcp.call.index"]


def failed(result):
    assert result.get("isError") is True, result
    assert set(result) - {"replayed"} == {"isError", "error", "code", "outcome"}
    return result["code"], result["outcome"]


def unconfirmed(result):
    """The rest of an unconfirmed write's result."""
    assert (result.get("outcome"), "isError" in result) == ("unconfirmed", False), result
    assert "Check before" in result["note"]
    return {key: value for key, value in result.items() if key not in ("outcome", "note")}


INVALID = ("invalid_arguments", "not_dispatched")

# Cancels a call at the last moment, and gives the name of the error once the script has had time to finish.
CANCEL_AT_RESULT = """async ([name, input, later]) => {
    const tools = document.modelContext, cancel = new AbortController(), abort = () => cancel.abort();
    document.addEventListener("webmcp:result", later ? () => setTimeout(abort) : abort, { once: true });
    const tool = (await tools.getTools()).find((tool) => tool.name == name);
    const end = await tools.executeTool(tool, input, { signal: cancel.signal }).catch((error) => error.name);
    for (let turn = 0; turn < 5; turn++) await tools.getTools();
    return end;
}"""
