"""What a sign-in stores and shows, and what is said when the page lacks a value."""

import json

import pytest
from flask import Flask, make_response, request

from tests.core.scripted.test_calls import CAPTURE
from webmcp_sdk.flask import WebMCP
from webmcp_sdk.testing import ToolClient

ACCESS, REFRESH = "TK9f8e7d6c5b4a3f2e1d0c9b8a", "RF1a2b3c4d5e6f7a8b9c0d1e2f"
USER = {
    "_id": "64b7f3c2a9e1d05f8c3b2a17",
    "teamId": "0b9e4c1a-7d2f-4e6b-9a3c-5f8d1e2b7c40",
    "name": "McDonaldVanDerBerg",
    "since": "2030-01-03T10:00:00Z",
}
MISSES = ["acess", "{current: acess, isIn: `true`}", "access.token", "join(' ', ['Bearer', acess])"]
SAVES = {"sign_in": "@", "expire": "expired"} | {f"miss_{at}": value for at, value in enumerate(MISSES)}


class Crm:
    def __init__(self, **settings):
        self.app = app = Flask(__name__)
        page = '<!doctype html><title>CRM</title><script>const boot = {"nonce": "n0nce-of-page"}</script>'
        answer = {"access": ACCESS, "refresh": REFRESH, "expired": None, "user": USER}
        app.add_url_rule("/", "home", lambda: page)
        app.add_url_rule("/login", "login", lambda: answer, methods=["POST"])
        app.add_url_rule("/calls", "calls", lambda: ({"message": "Bad nonce"}, 403), methods=["GET", "POST"])
        values = {
            "token": {"local_storage": "auth", "json": "access"},
            "nonce": {"script": "var boot =", "json": "nonce"},
        }
        headers = {"Authorization": "Bearer {token}", "X-Nonce": "{nonce}"}
        webmcp = WebMCP(app, values=values, headers=headers, **settings)
        for name, value in SAVES.items():
            webmcp.expose("POST", "/login", name=name, save={"local_storage": "auth", "value": value})
        save = {"local_storage": "auth", "value": "@"}
        webmcp.expose("POST", "/login", name="show_refresh", save=save, result="{again: refresh}")
        webmcp.expose("GET", "/calls", name="list_calls")
        webmcp.expose("POST", "/calls", name="log_call")
        webmcp.expose("POST", "/calls", name="edit_call", lookup="list_calls")


@pytest.fixture
def site():
    return Crm()


def test_a_sign_ins_tokens_are_masked_unless_result_names_them(agent):
    result = agent.call("sign_in")
    assert (result["access"], result["refresh"], result["user"]) == ("***", "***", USER)
    assert json.loads(agent.stored("auth"))["refresh"] == REFRESH
    assert agent.call("show_refresh") == {"again": REFRESH}


def test_a_save_that_finds_nothing_says_so_and_only_the_sites_null_removes(agent):
    agent.store("local", "auth", "earlier")
    for at in range(len(MISSES)):
        result = agent.call(f"miss_{at}")
        assert "stores as auth" in result["note"] and result["access"] == "***"
        assert agent.stored("auth") == "earlier"
    assert "stores as" not in agent.call("expire")["note"]
    assert agent.stored("auth") is None


def test_the_owner_learns_of_a_save_that_finds_nothing_and_no_token_is_exported(monkeypatch, caplog):
    monkeypatch.setenv(CAPTURE, "true")
    with ToolClient(Crm().app) as client:
        client.call("miss_0")
        client.call("sign_in")
        spans = [dict(span.attributes) for span in client.spans]
    assert [span.get("webmcp.drift") for span in spans] == ["selector", None]
    assert "The save= of miss_0 found nothing" in caplog.text
    assert USER["name"] in str(spans) and ACCESS not in str(spans) and REFRESH not in str(spans)


def test_a_refusal_names_the_headers_that_were_left_out(agent):
    assert agent.call("log_call")["note"].endswith("their values: authorization, x-nonce.")
    agent.call("sign_in")
    assert agent.call("edit_call")["note"].endswith("their values: x-nonce.")


@pytest.mark.parametrize(("ages", "kept"), [((60, 0), None), ((0, 60), "ada")])
def test_the_last_header_for_a_cookie_stands(ages, kept):
    app = Flask(__name__)
    app.add_url_rule("/me", "me", lambda: {"user": request.cookies.get("user")})

    @app.post("/leave")
    def leave():
        response = make_response({"left": True})
        for age in ages:
            response.set_cookie("user", "ada", max_age=age)
        return response

    webmcp = WebMCP(app)
    webmcp.expose("POST", "/leave", name="leave")
    webmcp.expose("GET", "/me", name="me")
    with ToolClient(app) as client:
        client.call("leave")
        assert client.call("me") == {"user": kept}
