"""A write's redirect that no landing page settles, in Chromium and through ToolClient alike."""

import pytest
from fastapi.responses import RedirectResponse

from tests.core.sdk.apps import Site, failed, temporary_store
from tests.servers import wait_until
from webmcp_sdk import webmcp_tool

site = Site(store=temporary_store())


@site.post("/settled")
@webmcp_tool(success="redirect")
def settled(to: str):
    return RedirectResponse(to, 303)


@site.post("/open")
@webmcp_tool(name="open", success=".thanks")
def left_open(to: str):
    return RedirectResponse(to, 303)


async def app(scope, receive, send):
    """Another server has /static."""
    await (RedirectResponse("/") if scope.get("path") == "/static" else site)(scope, receive, send)


def test_a_settled_write_is_a_success_whoever_has_the_page(agent):
    assert agent.call("settled", to="/static") == {"page": "/static"}


@pytest.mark.parametrize("to", ["/static", "https://elsewhere.test/pay"])
def test_an_open_write_is_unknown_and_recorded_so(agent, to):
    before = len([span for span in site.spans() if span.attributes["gen_ai.tool.name"] == "open"])
    result = agent.call("open", to=to)
    assert (failed(result), to in result["error"]) == (("unavailable", "unknown"), True)
    spans = wait_until(
        lambda: [s for s in site.spans() if s.attributes["gen_ai.tool.name"] == "open"][before:]
    )
    assert [span.attributes["webmcp.outcome"] for span in spans] == ["unknown"]
