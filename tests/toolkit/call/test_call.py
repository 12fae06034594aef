"""`webmcp call`, in Chromium, against a site that runs on this machine."""

import json
import stat
import tempfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi import FastAPI, Form, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from tests.servers import free_port, serving
from webmcp_sdk import webmcp_tool
from webmcp_sdk._toolkit.cli import main
from webmcp_sdk.fastapi import WebMCP

PASSWORD = "plum-ladder"
SESSION = "5e55aa10c0ffee99beef"
TOKEN = "Zk3j9Qw7Lm2Xp8Rt4Vb6"
BIRDS = {"each": ".bird", "name": "a", "ring": ".ring"}


def is_signed_in(request: Request):
    return request.cookies.get("visit") == SESSION


def make_app():
    app = FastAPI()
    WebMCP(app)
    birds = app.state.birds = ["Wren", "Owl"]

    def page(body):
        return HTMLResponse(f"<!doctype html><html><head></head><body>{body}</body></html>")

    @app.get("/")
    def home():
        form = f'<input type="hidden" name="guard" value="{TOKEN}"><input name="user"><input name="word">'
        return page(f'<form id="enter" method="post" action="/enter">{form}</form>')

    @app.post("/enter")
    @webmcp_tool(success="/birds", errors=".error", form_page="/", form_selector="#enter", sensitive=["word"])
    def sign_in(user: str = Form(), word: str = Form()):
        """Sign in."""
        if word != PASSWORD:
            return page(f'<p class="error">{word} is wrong.</p>')
        answer = RedirectResponse("/birds", 303)
        answer.set_cookie("visit", SESSION, httponly=True)
        return answer

    @app.get("/birds")
    @webmcp_tool(extract={"title": "h2", "birds": BIRDS})
    def list_birds():
        """List the birds."""
        return page("".join(f'<p class="bird"><a href="#">{name}</a></p>' for name in birds))

    @app.get("/api/job")
    @webmcp_tool
    def read_job():
        """Read the last job."""
        return {"error": "The disk was full."}

    @app.delete("/birds/{name}")
    @webmcp_tool(when=is_signed_in, confirm="Remove {name}?")
    def remove_bird(name: str):
        """Remove a bird."""
        birds.remove(name)
        return {"removed": name, "echo": SESSION}

    @app.post("/feed")
    @webmcp_tool
    def feed():
        """Feed the birds."""
        return page("<p>Perhaps.</p>")

    return app


@pytest.fixture
def site():
    app = make_app()
    with serving(app) as url:
        app.state.url = url
        yield app.state


@pytest.fixture
def call(site, monkeypatch, capsys):
    def run(*arguments, url=None):
        monkeypatch.setattr("sys.argv", ["webmcp", "call", url or site.url, *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            in_own_thread(main)
        return stopped.value.code, *capsys.readouterr()

    return run


def in_own_thread(function):
    """Playwright's sync API, which other tests use, keeps an event loop running in this thread."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(function).result()


def test_it_explains_what_each_selector_matched(call):
    status, printed, said = call("list_birds", "--explain")
    birds = [{"name": "Wren", "ring": None}, {"name": "Owl", "ring": None}]
    assert (status, json.loads(printed)) == (0, {"title": None, "birds": birds})
    lines = said.splitlines()
    assert lines[0] == "> GET /birds  (list_birds)" and lines[1].startswith("< 200 text/html, ")
    assert lines[2:] == [
        "  extract.title `h2` matches nothing",
        "  extract.birds `.bird` matches 2 elements",
        '  extract.birds.name `a` matches in 2 of 2 rows: "Wren"',
        "  extract.birds.ring `.ring` matches in 0 of 2 rows",
        "Outcome: ok. Rule `status`: the response's status decided.",
    ]


def test_a_refusal_is_explained_without_its_secrets(call):
    status, printed, said = call("sign_in", '{"user": "mira", "word": "pear-stairs"}', "--explain")
    assert (status, json.loads(printed)["outcome"]) == (1, "failed")
    assert "form_selector `#enter` matches 1" in said and '"user":"mira"' in said
    assert 'errors `.error` matches 1 element: ["[masked] is wrong."]' in said
    assert said.endswith("Outcome: failed. Rule `errors`: `errors` matched.\n")
    assert "pear-stairs" not in said + printed and TOKEN not in said


@pytest.mark.slow
def test_a_saved_sign_in_offers_a_tool_that_asks_first(call, site, tmp_path):
    saved = tmp_path / "sign-in.json"
    arguments = json.dumps({"user": "mira", "word": PASSWORD})
    status, _, said = call("sign_in", arguments, "--save-sign-in", saved, "--explain")
    assert status == 0 and stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert "< 303 to /birds\n  success `/birds` matches the address\n> GET /birds" in said
    assert said.endswith("Outcome: ok. Rule `success`: `success` matched.\n")

    status, printed, said = call(
        "remove_bird", '{"name": "Owl"}', "--sign-in", saved, "--decline", "--explain"
    )
    assert (status, json.loads(printed)["code"], site.birds) == (1, "declined", ["Wren", "Owl"])
    assert "Declined: " in said and said.endswith("did not send the tool's request.\n")

    status, printed, said = call("remove_bird", '{"name": "Owl"}', "--sign-in", saved, "--explain")
    assert (status, json.loads(printed)["removed"], site.birds) == (0, "Owl", ["Wren"])
    assert said.startswith("Confirmed: ") and "Remove Owl?" in said and SESSION not in said


@pytest.mark.slow
def test_a_saved_sign_in_keeps_a_token_in_session_storage(call, tmp_path):
    app = FastAPI()
    WebMCP(app, values={"token": {"session_storage": "key"}}, headers={"X-Pass": "{token}"})
    app.get("/")(lambda: HTMLResponse("<!doctype html><html><head></head><body></body></html>"))

    @app.post("/enter")
    @webmcp_tool(save={"session_storage": "key", "value": "key"})
    def sign_in():
        """Sign in."""
        return {"key": TOKEN}

    @app.get("/me")
    @webmcp_tool(when={"value": "token"})
    def whoami(request: Request):
        """Say who is signed in."""
        return {"known": request.headers["x-pass"] == TOKEN}

    with serving(app) as url:
        status, _, said = call("sign_in", "--save-sign-in", tmp_path / "me.json", "--explain", url=url)
        assert status == 0 and TOKEN not in said
        status, printed, said = call("whoami", "--sign-in", tmp_path / "me.json", "--explain", url=url)
    assert (status, json.loads(printed)) == (0, {"known": True})
    assert "headers: x-pass" in said and TOKEN not in said


def test_only_ok_exits_with_zero(call):
    status, printed, said = call("feed")
    assert (status, json.loads(printed)["outcome"], said) == (1, "unconfirmed", "")


@pytest.mark.slow
def test_a_record_with_a_field_named_error_is_ok(call):
    status, printed, said = call("read_job", "--explain")
    assert (status, json.loads(printed)) == (0, {"error": "The disk was full."})
    assert '{"error":"The disk was full."}\nOutcome: ok. Rule `status`' in said


@pytest.mark.slow
def test_a_tool_that_is_not_offered_is_named_with_the_reason(call):
    status, printed, said = call("remove_bird", '{"name": "Owl"}')
    assert (status, printed) == (1, "")
    assert "its `when` does not hold" in said and "On offer: feed, list_birds, read_job, sign_in." in said


@pytest.mark.slow
def test_no_server(call):
    status, printed, said = call("list_birds", url=f"http://127.0.0.1:{free_port()}")
    assert (status, printed) == (1, "") and "is the site running?" in said


@pytest.mark.slow
def test_a_server_elsewhere_is_not_guessed_at(call, monkeypatch):
    monkeypatch.setattr("webmcp_sdk._drivers.explanations._is_private", lambda file: False)
    status, _, said = call("list_birds", "--explain")
    assert status == 0 and "< 200 from the SDK: ok page" in said
    assert "The server gave no explanation" in said and "extract" not in said


def test_a_visitor_who_asks_for_an_explanation_gets_nothing_more(site, tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    tools = httpx.get(f"{site.url}/_webmcp/tools.json").json()["tools"]
    headers = {
        "WebMCP-Tool": "list_birds",
        "WebMCP-Revision": next(tool["revision"] for tool in tools if tool["name"] == "list_birds"),
        "WebMCP-Call": "a" * 32,
        "WebMCP-Journey": "b" * 32,
        "WebMCP-Index": "1",
        "WebMCP-Page": "/",
    }
    for path, sent in (("/birds", headers), ("/_webmcp/tools.json", {})):
        plain = httpx.get(site.url + path, headers=sent)
        asking = httpx.get(site.url + path, headers=sent | {"WebMCP-Explain": "c" * 32})
        assert plain.status_code == 200 and asking.text == plain.text
        assert {**asking.headers, "date": ""} == {**plain.headers, "date": ""}
    assert not list(folder.iterdir())
