"""Every adapter records the calls of tools that a page registers itself."""

import httpx

from tests.contract import shop
from tests.contract.test_contract import Visitor


def test_a_reported_call_of_a_pages_own_tool_is_a_span(url):
    with httpx.Client(base_url=url, trust_env=False) as http:
        visitor = Visitor(http)
        report = {"tool": "own", "call": "c" * 32, "journey": visitor.journey, "index": 1, "page": "/"}
        facts = {"source": "page", "outcome": "unknown", "code": "server_error", "exception": "TypeError"}
        assert http.post("/_webmcp/report", json=report | facts).status_code == 204
        assert "registerTool" in http.get("/_webmcp/tools.js?early=").text
    visitor.spans(1)
    spans = (span["attributes"] for span in shop.lines("spans"))
    (span,) = (span for span in spans if span.get("session.id") == visitor.journey)
    keys = ("gen_ai.tool.name", "webmcp.source", "webmcp.outcome", "exception.type")
    assert [span[key] for key in keys] == ["own", "page", "unknown", "TypeError"]
