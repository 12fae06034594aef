"""Needs Logfire, which holds OpenTelemetry back. `scripts/test-versions logfire` runs it."""

import json
import subprocess
import sys

# In a process of its own, since Logfire sets the global providers.
SITE = """
import json, logfire
from fastapi import FastAPI
from fastapi.testclient import TestClient
from logfire.testing import TestExporter
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient

exporter = TestExporter()
processors = [SimpleSpanProcessor(exporter)]
logfire.configure(send_to_logfire=False, console=False, additional_span_processors=processors)
app = FastAPI()
WebMCP(app)
app.post("/orders")(webmcp_tool(name="order")(lambda item: {"ordered": item}))
with ToolClient(app) as client:
    result = client.call("order", item="hat")
spans = [span for span in exporter.exported_spans_as_dict() if "gen_ai.tool.name" in span["attributes"]]
print(json.dumps([result, [[span["name"], span["attributes"]["webmcp.outcome"]] for span in spans]]))
"""


def test_logfires_provider_gets_the_spans(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", SITE], cwd=tmp_path)
    assert json.loads(printed) == [{"ordered": "hat"}, [["execute_tool order", "ok"]]]
