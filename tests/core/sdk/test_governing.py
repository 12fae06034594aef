"""Time-outs, cancellation, `policy`, `enabled`, and requests that lie."""

import threading

import pytest
from fastapi import Request
from fastapi.testclient import TestClient
from starlette.middleware.sessions import SessionMiddleware

from tests.core.sdk.apps import Site, failed
from tests.servers import ledger_of, wait_until
from webmcp_sdk import current_call, webmcp_tool
from webmcp_sdk.testing import ToolClient

# Keeps each definition, so that a test can pass its own signal and still read the result.
KEEP = """
    window.definitions = {};
    const context = document.modelContext, register = context.registerTool.bind(context);
    context.registerTool = (tool, options) => register(definitions[tool.name] = tool, options);
"""


def site(timeout=30, **options):
    app = Site(**options)
    app.state.ran, app.state.release = [], threading.Event()

    def hang():
        app.state.ran.append("hang")
        app.state.release.wait(30)

    app.get("/hang")(webmcp_tool(name="hanging_read", timeout=timeout)(lambda: hang()))
    app.post("/hang")(webmcp_tool(name="hanging_write", timeout=timeout)(lambda: hang()))

    @app.post("/pay")
    @webmcp_tool(consequential=True)
    def pay(body: dict):
        app.state.ran.append("pay")

    @app.get("/look")
    @webmcp_tool
    def look(request: Request):
        app.state.ran.append("look")
        return {"tool": current_call() and current_call().name}

    return app


HANGING = [("hanging_read", "failed"), ("hanging_write", "unknown")]


@pytest.mark.parametrize(("tool", "outcome"), HANGING)
def test_a_timeout_is_one_span(open_tab, tool, outcome):
    app = site(timeout=1)
    tab = open_tab(app)
    assert failed(tab.call(tool)) == ("timeout", outcome)
    app.spans(1)
    app.state.release.set()
    tab.call("look")
    assert app.outcomes(2) == [(tool, outcome, "timeout"), ("look", "ok", None)]


@pytest.mark.parametrize(("tool", "outcome"), HANGING)
def test_a_cancellation_is_one_span(open_tab, tool, outcome):
    app = site()
    tab = open_tab(app, init_script=KEEP)
    tab.js(
        "name => { stop = new AbortController(); result = definitions[name].execute({}, stop); }",
        tool,
    )
    wait_until(lambda: app.state.ran)
    assert failed(tab.js("stop.abort(), result")) == ("cancelled", outcome)
    app.spans(1)
    app.state.release.set()
    assert failed(tab.js("definitions.look.execute({}, stop)")) == ("cancelled", "not_dispatched")
    assert app.outcomes(2) == [(tool, outcome, "cancelled"), ("look", "not_dispatched", "cancelled")]


def test_a_policy_sees_the_session_and_the_arguments():
    def policy(call):
        if call.consequential and call.arguments["body"]["euros"] > call.request.session.get("limit", 100):
            return "Agents may pay up to 100 euros."
        return None

    app = site(policy=policy)
    app.add_middleware(SessionMiddleware, secret_key="test")
    with ToolClient(app) as client:
        refused = client.call("pay", body={"euros": 101})
        assert (failed(refused), refused["error"]) == (
            ("forbidden", "not_dispatched"),
            "Agents may pay up to 100 euros.",
        )
        assert failed(client.call("pay", body={})) == ("server_error", "not_dispatched")
        assert app.state.ran == []
        assert client.call("pay", body={"euros": 100}) == {"result": None}
        assert client.http.post("/pay", json={"euros": 101}).status_code == 200


def test_the_off_switch(open_tab):
    switch = {"on": True}
    app = site(enabled=lambda: switch["on"])
    tab = open_tab(app)
    switch["on"] = False
    assert failed(tab.call("pay", body={})) == ("unavailable", "not_dispatched")
    assert (tab.tools(), app.state.ran) == ({}, [])
    assert "_webmcp" not in tab.do(tab.goto("/?again").page.content())


def test_a_handler_can_tell_a_call_from_a_persons_request():
    with ToolClient(site()) as client:
        assert client.call("look") == {"tool": "look"}
        assert client.http.get("/look").json() == {"tool": None}
        assert len(client.spans) == 1


def call_headers(client, tool, **changes):
    revisions = {item["name"]: item["revision"] for item in client.get("/_webmcp/tools.json").json()["tools"]}
    headers = {
        "tool": tool,
        "revision": revisions[tool],
        "call": "c" * 32,
        "journey": "j",
        "index": "1",
        "page": "/",
    }
    return {f"webmcp-{name}": value for name, value in (headers | changes).items() if value is not None}


@pytest.mark.parametrize(
    "changes",
    [
        {"call": "short"},
        {"call": None},
        {"journey": "j" * 65},
        {"index": "-1"},
        {"page": "/?q=1"},
        {"age": "1e9"},
    ],
)
def test_malformed_headers_get_a_4xx(changes, state_directory):
    app = site()
    client = TestClient(app)
    assert client.post("/pay", json={}, headers=call_headers(client, "pay", **changes)).status_code == 400
    assert (app.state.ran, app.spans(), state_directory.exists()) == ([], [], False)


def test_one_tool_cannot_be_passed_off_as_another():
    app = site()
    client = TestClient(app)
    assert client.post("/pay", json={}, headers=call_headers(client, "look")).status_code == 400
    assert client.post("/pay", json={}, headers=call_headers(client, "hanging_write")).status_code == 400
    assert (
        client.post(
            "/pay", json={}, headers=call_headers(client, "pay") | {"webmcp-tool": "invented"}
        ).status_code
        == 400
    )
    assert client.post("/pay", json={}, headers=call_headers(client, "look", hop="1")).status_code == 400
    assert (app.state.ran, app.spans()) == ([], [])
    assert (
        client.post(
            "/pay", json={}, headers=call_headers(client, "pay", ledger=ledger_of(client))
        ).status_code
        == 200
    )


def test_a_request_that_pretends_to_follow_a_redirect_is_nobodys_call():
    app = site()
    client = TestClient(app)
    assert client.get("/look", headers=call_headers(client, "pay", hop="1")).json()["tool"] is None
    assert app.spans() == []


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"[" * 100_000, 400), (b'{"a":"%s"}' % (b"x" * 300_000), 413)],
    ids=["deep", "large"],
)
def test_the_server_holds_arguments_to_the_limits_too(body, status):
    app = site()
    client = TestClient(app)
    response = client.post(
        "/pay", content=body, headers=call_headers(client, "pay") | {"content-type": "application/json"}
    )
    assert (response.status_code, failed(response.json())) == (
        status,
        ("invalid_arguments", "not_dispatched"),
    )
    assert app.state.ran == []
