"""`ask_intent`, and the id and description of a call's span."""

import pytest
from fastapi import Request
from pydantic import BaseModel, ConfigDict

from tests.core.sdk.apps import Site, failed
from webmcp_sdk import webmcp_tool
from webmcp_sdk.testing import ToolClient


class Account(BaseModel):
    model_config = ConfigDict(extra="forbid")
    user: str
    password: str


def shop(**options):
    app = Site(**options)

    @app.post("/accounts")
    @webmcp_tool
    async def join(account: Account, request: Request):
        """Make an account."""
        app.state.call_id = request.headers["webmcp-call"]
        return {"sent": sorted(await request.json()), "query": request.url.query}

    @app.get("/payments")
    @webmcp_tool
    def find_payment(intent: str):
        return {"found": intent}

    return app


@pytest.fixture(params=["ToolClient", "Chromium"])
def agent_of(request, open_tab):
    """Gives an agent, and each tool's schema."""

    def agent_of(app):
        if request.param == "Chromium":
            agent = open_tab(app)
            tools = agent.tools().values()
        else:
            agent = ToolClient(app).__enter__()
            request.addfinalizer(agent.__exit__)
            tools = agent.tools()
        return agent, {tool["name"]: tool["inputSchema"] for tool in tools}

    return agent_of


def test_an_intent_is_recorded_without_secrets_and_is_no_argument_of_the_endpoint(agent_of):
    app = shop(ask_intent=True)
    agent, schemas = agent_of(app)
    assert list(schemas["join"]["properties"]) == ["user", "password", "intent"]
    assert schemas["join"]["required"] == ["user", "password"]
    assert list(schemas["find_payment"]["properties"]) == ["intent", "webmcp_intent"]

    account = {"user": "mira", "password": "quince-58"}
    joined = agent.call("join", **account, intent="Join\r\nwith quince-58, 100% 日本語")
    assert joined == {"sent": ["password", "user"], "query": ""}
    assert agent.call("join", **account, intent="Try again")["code"] == "duplicate"
    assert failed(agent.call("join", password="quince-58", intent="Use quince-58"))[0] == "invalid_arguments"
    assert agent.call("find_payment", intent="pi_1", webmcp_intent="😀" * 900) == {"found": "pi_1"}
    assert agent.call("find_payment", intent="pi_2", webmcp_intent={"no": "text"}) == {"found": "pi_2"}

    spans = sorted((span.attributes for span in app.spans(5)), key=lambda span: span["webmcp.call.index"])
    first, duplicate, invalid, long, odd = (span.get("webmcp.intent") for span in spans)
    assert (first, duplicate, invalid, odd) == (
        "Join with [redacted], 100% 日本語",
        "Try again",
        "Use [redacted]",
        None,
    )
    assert set(long) == {"😀"} and len(long) <= 200


def test_without_the_setting_no_intent_is_asked_for_or_recorded():
    app = shop()
    with ToolClient(app) as agent:
        assert not any("webmcp_intent" in tool["inputSchema"]["properties"] for tool in agent.tools())
        agent.http.headers["WebMCP-Intent"] = "Pay"
        assert agent.call("find_payment", intent="pi_1") == {"found": "pi_1"}
        assert "webmcp.intent" not in agent.spans[0].attributes


def test_a_span_has_the_description_and_an_id_that_unlocks_nothing():
    app = shop()
    with ToolClient(app) as agent:
        agent.call("join", user="mira", password="quince-58")
        (span,) = agent.spans
    assert span.attributes["gen_ai.tool.description"] == "Make an account."
    assert len(span.attributes["gen_ai.tool.call.id"]) == 24
    assert app.state.call_id[:12] not in span.to_json()
