"""What the browser reports is bounded, and checked against the catalog."""

import secrets

import pytest
from fastapi.testclient import TestClient

from tests.core.sdk.apps import Site
from webmcp_sdk import webmcp_tool
from webmcp_sdk.testing import ToolClient

REFUSAL = {
    "tool": "pay",
    "journey": "j",
    "index": 1,
    "page": "/",
    "outcome": "not_dispatched",
    "code": "declined",
}


@pytest.fixture
def app():
    app = Site(report_missing=True)
    app.post("/pay")(webmcp_tool(name="pay")(lambda euros: None))
    return app


def report(app, headers=None, **changes):
    body = REFUSAL | {"call": secrets.token_hex(16)} | changes
    return TestClient(app).post("/_webmcp/report", json=body, headers=headers).status_code


@pytest.mark.parametrize(
    "changes",
    [
        {"tool": "invented"},
        {"code": "invented"},
        {"outcome": "ok", "code": None},
        {"source": "page", "outcome": "ok"},
        {"source": "page", "outcome": "unconfirmed", "code": None},
        {"source": "page", "outcome": "ok", "code": None, "rule": "success"},
        {"source": "page", "outcome": "unknown", "exception": "Margaret Smith"},
        {"source": "page", "refused": "TypeError"},
        {"source": "server", "outcome": "ok", "code": None},
        {"code": None},
        {"page": "/?q=1"},
        {"unknown": ["a"] * 9},
        {"arguments": {"password": "x"}},
        {"journey": "x" * 5_000},
        {"headers": {"Sec-Fetch-Site": "cross-site"}},
    ],
)
def test_a_report_that_cannot_be_true_is_refused(app, changes):
    assert 400 <= report(app, **changes) < 500
    assert app.spans() == []


def test_a_report_counts_once_and_keeps_only_plausible_names(app):
    for _ in range(2):
        assert (
            report(app, call="c" * 32, invalid=["euros", "other"], unknown=["amount", "euros", "<b>"]) == 204
        )
    (span,) = app.spans()
    assert span.attributes["webmcp.arguments.invalid"] == ("euros",)
    assert span.attributes["webmcp.arguments.unknown"] == ("amount",)


def test_form_names_are_bounded(app):
    for number in range(50):
        report(app, tool=f"form_{number}", source="form", outcome="ok", code=None)
    assert len({span.name for span in app.spans(50)}) == 33


def test_a_call_that_never_arrived_is_recorded_from_its_report(open_tab, app):
    tab = open_tab(app)
    tab.do(tab.page.route("**/pay*", lambda route: route.abort()))
    assert tab.call("pay", euros=1)["code"] == "network"
    assert app.outcomes(1) == [("pay", "unknown", "network")]


def test_an_agent_says_what_it_missed(app):
    with ToolClient(app) as client:
        assert client.call("report_missing_capability", need="Gift\nwrapping") == {"ok": True}
        assert client.spans[0].attributes["webmcp.missing_capability"] == "Gift wrapping"
