"""A valid form's redirect is a success, unless the owner's `errors` matches the page that it leads to."""

import threading

import pytest
from flask import Flask, redirect, request
from werkzeug.serving import make_server
from wtforms import Form, StringField

from tests.core.sdk.apps import PAGE, temporary_store
from webmcp_sdk import webmcp_tool
from webmcp_sdk.flask import WebMCP
from webmcp_sdk.testing import ToolClient


class Onward(Form):
    to = StringField()


def make_app():
    app = Flask(__name__)
    app.add_url_rule("/", "home", lambda: PAGE)
    app.add_url_rule("/late", "late", lambda: "<!doctype html><p class=error>Too late")

    @app.post("/enter")
    @webmcp_tool(input=Onward, errors=".error")
    def enter():
        form = Onward(request.form)
        assert form.validate()
        return redirect(form.to.data)

    WebMCP(app, store=temporary_store())
    return app


OUTCOMES = {"/": "ok", "/late": "failed", "https://elsewhere.test/pay": "ok"}


@pytest.mark.parametrize(("to", "outcome"), OUTCOMES.items())
def test_the_result_and_the_span_agree(to, outcome):
    with ToolClient(make_app()) as client:
        assert client.call("enter", to=to).get("outcome", "ok") == outcome
        assert [span.attributes["webmcp.outcome"] for span in client.spans] == [outcome]


def test_the_script_carries_the_evidence_to_the_landing_page(open_tab):
    server = make_server("127.0.0.1", 0, make_app(), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        tab = open_tab(f"http://127.0.0.1:{server.port}")
        assert {to: tab.call("enter", to=to).get("outcome", "ok") for to in OUTCOMES} == OUTCOMES
    finally:
        server.shutdown()
