"""A write is not `ok` if its redirect, its message or its JSON says that the site refused it."""

import pytest
from flask import Flask, flash, redirect, request
from wtforms import Form, StringField

from tests.core.sdk.apps import PAGE, temporary_store
from webmcp_sdk import webmcp_tool
from webmcp_sdk.flask import WebMCP
from webmcp_sdk.testing import ToolClient


class Payment(Form):
    title = StringField()


def outcome_of(*, to="/", message="", json=None, title="Rent", **options):
    app = Flask(__name__)
    app.secret_key = "test"
    app.add_url_rule("/", "home", lambda: PAGE)
    app.add_url_rule("/<path:rest>", "page", lambda rest: PAGE)

    @app.post("/pay")
    @webmcp_tool(input=Payment, description="Pay.", **options)
    def pay():
        assert Payment(request.form).validate()
        if message:
            flash(message)
        return json or redirect(to)

    WebMCP(app, store=temporary_store())
    with ToolClient(app) as client:
        outcome = client.call(options.get("name", "pay"), title=title).get("outcome", "ok")
        assert [span.attributes["webmcp.outcome"] for span in client.spans] == [outcome]
    return outcome


@pytest.mark.parametrize(
    "answer",
    [
        {"to": "/payment/failed/"},
        {"to": "/payment/failed/", "errors": ".error"},
        {"to": "/access-denied.html"},
        {"to": "/?error=card"},
        {"to": "/?status=declined"},
        {"to": "/signin/?next=/pay"},
        {"message": "Not enough funds."},
        {"message": "We couldn't charge 'Visa'."},
        {"json": {"saved": False, "reason": "Locked"}},
        {"json": {"id": 4, "status": "declined"}},
    ],
    ids=str,
)
def test_a_refusal_in_words_is_unconfirmed(answer):
    assert outcome_of(**answer) == "unconfirmed"


@pytest.mark.parametrize(
    "answer",
    [
        {"to": "/errors/4/?error="},
        {"to": "/posts/build-failed/", "title": "Build failed"},
        {"to": "/signin/", "navigate": "/signin/"},
        {"to": "/payment/failed/", "success": "redirect"},
        {"message": 'The task "Cannot print" was saved.'},
        {"message": "Added Not enough chairs.", "title": "Not enough chairs"},
        {"json": {"id": 4, "sent": False}},
        {"json": {"status": "declined"}, "name": "decline_invitation"},
        {"json": {"status": "rejected"}, "title": "rejected"},
    ],
    ids=str,
)
def test_the_same_words_in_a_success_are_no_sign(answer):
    assert outcome_of(**answer) == "ok"
