"""Values, headers, save, lookup and body. Each test runs in Chromium and through ToolClient."""

import json
from contextlib import ExitStack

import pytest
from fastapi import FastAPI, Form, Header, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel

from tests.core.scripted.site import CSRF, PAGE, PASSWORD, REGION, SHOP, TOOLS, Blog, takes
from tests.core.scripted.visitors import InBrowser
from tests.core.sdk.apps import failed
from tests.servers import serving, wait_until
from webmcp_sdk import fastapi
from webmcp_sdk.testing import ToolClient

MASK = "***[masked]***"
CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"


@pytest.fixture
def blog():
    return Blog().with_tools()


@pytest.fixture
def site(blog):
    return blog


def sign_in(agent, user="ada"):
    return agent.call("sign_in", user=user, password=PASSWORD)


def test_a_saved_token_signs_in_and_the_agent_never_sees_a_value(agent, blog):
    assert agent.names() == set(TOOLS) - {"sign_out", "whoami", "edit_post"}
    assert agent.call("echo")["sent"] == [None, None, MASK]
    assert agent.call("sign_in", user="ada", password="guess")["outcome"] == "unconfirmed"
    assert agent.stored("auth") is None

    assert sign_in(agent)["result"] == {"t": "***", "name": "ada"}
    assert json.loads(agent.stored("auth")) == {"current": {"t": next(iter(blog.tokens)), "name": "ada"}}
    assert agent.names() == set(TOOLS) - {"sign_in"}
    assert agent.call("whoami") == {"user": "ada"}
    assert agent.call("echo")["sent"] == [MASK] * 3
    # This call does not send the value that the page has.
    listed = agent.call("list_services")
    assert listed["services"] == [{"name": "Cut };", "minutes": 30}]
    assert listed["all"]["sig"] == MASK and "masked" in listed["note"]

    assert agent.call("sign_out") == {"ok": True}
    assert agent.stored("auth") is None and "sign_in" in agent.names() and "whoami" not in agent.names()


def test_an_edit_takes_what_it_needs_from_its_lookup_and_never_overwrites_anothers(agent, blog):
    sign_in(agent)
    assert agent.call("edit_post", id="1", modified="1", title="{csrf}", stars=3) == {"modified": 2}
    post = {"title": "{csrf}", "stars": 3, "status": "published", "by": 7}
    assert blog.received == [{"post": post, "kept": [blog.post["text"], "sk-9f8e7d6c5b4a"], "sig": CSRF}]

    again = agent.call("edit_post", id="1", modified="1", title="{csrf}", stars=3)
    assert (again["code"], again["earlier"]) == ("duplicate", {"modified": 2})
    stale = agent.call("edit_post", id="1", modified="1", title="Late")
    assert failed(stale) == ("conflict", "not_dispatched") and "read_post" in stale["error"]
    assert failed(agent.call("edit_post", id="9", modified="2")) == ("not_found", "not_dispatched")
    assert failed(agent.call("edit_post", id="1", title="Blind")) == ("invalid_arguments", "not_dispatched")
    assert len(blog.received) == 1

    del blog.post["status"]
    agent.call("edit_post", id="1", modified="2")
    assert blog.received[1]["post"] == {"status": "draft", "by": 7}
    del blog.post["author"]
    lacking = agent.call("edit_post", id="1", modified="3")
    assert failed(lacking) == ("unavailable", "not_dispatched") and "author.id" in lacking["error"]
    blog.nonce_status = 503
    assert failed(agent.call("order")) == ("unavailable", "not_dispatched")


def test_a_form_body_is_nested_and_needs_its_values(agent, blog):
    booked = agent.call("book", name="Zoë & co")
    assert CSRF not in json.dumps(booked) and MASK in booked["text"]
    tags = [("data[tags][]", "1"), ("data[tags][]", "2")]
    names = [("data[name]", "Zoë & co"), ("data[again]", "Dear Zoë & co {x}")]
    assert blog.received == [[*names, *tags, ("sig", CSRF)]]
    agent.goto("/plain")
    lacking = agent.call("book", name="Bo")
    assert failed(lacking) == ("unavailable", "not_dispatched") and '"csrf"' in lacking["error"]
    assert len(blog.received) == 1


def test_a_write_that_renews_the_token_is_not_run_twice_but_another_visitors_is(agent, blog):
    sign_in(agent)
    assert agent.call("order") == {"order": 1}
    assert agent.call("order")["earlier"] == {"order": 1}
    blog.tokens["t0ken-of-grace"] = "grace"
    agent.store("local", "auth", '{"current": {"t": "t0ken-of-grace"}}')
    assert agent.call("order") == {"order": 2}


def test_a_key_in_the_body_tells_visitors_apart(agent, blog):
    agent.store("session", "api_key", "k3y-of-ada")
    assert agent.call("pay", sum="5")["with"] == MASK
    assert agent.call("pay", sum="5")["earlier"]["paid"] == 1
    agent.store("session", "api_key", "k3y-of-grace")
    assert agent.call("pay", sum="5")["paid"] == 2
    assert [payment["k"] for payment in blog.received] == ["k3y-of-ada", "k3y-of-grace"]


def test_result_sees_the_arguments_with_their_types_after_a_redirect(agent):
    assert agent.call("search", words="owls BARN")["hits"] == ["Barn Owls", "Owls in a barn"]
    found = agent.call("search", words="owls", since=2020)
    assert (found["hits"], found["literal"]) == (["Owls in a barn"], "{words}")
    assert agent.call("search", words="'] | @")["hits"] == []


def test_an_argument_may_be_one_segment_of_a_path_in_the_query(agent):
    assert agent.call("routed", id="a&b") == {"to": "/posts/a&b/raw", "id": "a&b"}
    for id in ("1/../../users", "..", ""):
        assert failed(agent.call("routed", id=id)) == ("invalid_arguments", "not_dispatched")


def test_a_value_that_the_call_did_not_send_is_not_exported(monkeypatch):
    monkeypatch.setenv(CAPTURE, "true")
    key, blog = "Zq8xK2mP9vL4nR7tW1yB", Blog()
    blog.app.add_url_rule("/about", "about", lambda: {"said": f"Owls use {key}", "slug": "barn-owls-in-2031"})
    with ToolClient(blog.with_tools({"about": {"route": "GET /about"}}).app) as client:
        client.session_storage["api_key"] = key
        assert client.call("about")["said"] == f"Owls use {MASK}"
        [span] = client.spans
    exported = json.loads(span.attributes["gen_ai.tool.call.result"])
    assert exported == {"said": "Owls use [redacted]", "slug": "barn-owls-in-2031"}


def test_a_call_with_a_lookup_is_one_span_and_no_value_is_exported_or_stored(monkeypatch, state_directory):
    monkeypatch.setenv(CAPTURE, "true")
    blog = Blog().with_tools(usage=True)
    with ToolClient(blog.app) as client:
        sign_in(client)
        client.call("edit_post", id="1", modified="1", title="Mine")
        client.call("edit_post", id="1", modified="1", title="Late")
        client.call("book", name="Bo")
        client.call("echo")
        spans = [dict(span.attributes) for span in client.spans]
    assert [span["gen_ai.tool.name"] for span in spans] == [
        "sign_in",
        "edit_post",
        "edit_post",
        "book",
        "echo",
    ]
    assert "Mine" in str(spans[1]) and "sent" in str(spans[4])
    stored = b"".join(path.read_bytes() for path in state_directory.iterdir()).decode("latin-1")
    for value in (*blog.tokens, *blog.nonces, CSRF, REGION):
        assert value not in str(spans) + stored


def test_a_function_in_result_may_take_the_arguments():
    def search(entries, arguments):
        return [entry["title"] for entry in entries if entry["year"] == arguments["year"]]

    tools = {"search": {"route": "GET /moved.json", "input": takes(year="integer"), "result": search}}
    with ToolClient(Blog().with_tools(tools).app) as client:
        assert client.call("search", year=2019) == {"result": ["Barn Owls"]}


class Comment(BaseModel):
    text: str
    stars: int = 3
    csrf: str


def test_a_signature_gives_the_arguments_and_the_page_gives_the_rest():
    app = FastAPI()
    app.get("/")(lambda: HTMLResponse(PAGE))

    @app.post("/comments")
    def comment(comment: Comment, x_shop: str = Header()):
        return {"is_right": (comment.csrf, x_shop) == (CSRF, SHOP), "stars": comment.stars}

    @app.post("/votes")
    def vote(choice: int = Form(), sig: str = Form()):
        return {"is_right": sig == CSRF, "choice": choice}

    values = {"csrf": {"script": "const vars =", "json": "sig"}, "shop": {"global": "settings.shop.id"}}
    webmcp = fastapi.WebMCP(app, values=values, headers={"X-Shop": "{shop}"})
    webmcp.expose("POST", "/comments", body={"text": "{text}", "stars": "{stars}", "csrf": "{csrf}"})
    webmcp.expose("POST", "/votes", body={"choice": "{choice}", "sig": "{csrf}"})
    with ToolClient(app) as client:
        with pytest.raises(LookupError, match=r"runs no scripts. Set client.globals\['settings'\]"):
            client.tools()
        client.globals["settings"] = {"shop": {"id": SHOP}}
        assert [list(tool["inputSchema"]["properties"]) for tool in client.tools()] == [
            ["text", "stars"],
            ["choice"],
        ]
        assert client.call("comment", text="Hi") == {"is_right": True, "stars": 3}
        assert client.call("vote", choice=2) == {"is_right": True, "choice": 2}


def test_the_tools_follow_the_pages_storage_and_the_owners_script_runs(open_tab, tmp_path):
    script = tmp_path / "tools.js"
    script.write_text(
        "webmcpHandlers.peek = () => ({ shop: settings.shop.id, é: 1 }); // no line end", "utf-8"
    )
    values = {"token": {"local_storage": "auth"}, "shop": {"global": "settings.shop.id"}}
    tools = {"me": {"route": "GET /api/me", "when": lambda request: "Authorization" in request.headers}}
    blog = Blog().with_tools(tools, values=values, headers={"Authorization": "Bearer {token}"}, script=script)
    blog.webmcp.client_tool("peek", read_only=True, when={"value": "shop"})
    blog.app.add_url_rule("/hashed", "hashed", lambda: PAGE + blog.webmcp._script_tag("", integrity=True))
    blog.tokens["t0ken-of-ada"] = "ada"
    tab = open_tab(blog.app, interface="wsgi")
    assert list(tab.tools()) == ["peek"]
    tab.js("localStorage.auth = 't0ken-of-ada'")
    for path in ("/", "/hashed"):
        wait_until(lambda: set(tab.tools()) == {"me", "peek"})
        assert tab.call("me") == {"user": "ada"}
        tab.goto(path)
        peeked = tab.call("peek")
        assert (peeked["shop"], peeked["é"]) == (MASK, 1)
    tab.js("localStorage.clear()")
    wait_until(lambda: list(tab.tools()) == ["peek"])
    assert tab.errors == []


def test_headers_never_follow_a_redirect_to_another_origin(open_tab):
    other, seen = FastAPI(), []

    @other.api_route("/", methods=["GET", "OPTIONS"])
    def note(request: Request):
        seen.append(request.method)

    with serving(other) as elsewhere:
        app = FastAPI()
        app.get("/")(lambda: HTMLResponse(PAGE))
        app.get("/away", name="away")(lambda: RedirectResponse(elsewhere))
        values = {"region": {"meta": "region"}, "nonce": {"fetch": "/away"}}
        webmcp = fastapi.WebMCP(app, values=values, headers={"X-Region": "{region}", "X-Nonce": "{nonce}"})
        webmcp.expose("GET", "/away", name="away")
        assert open_tab(app).call("away") == {"redirect": elsewhere + "/"}
    assert seen == []


def test_a_token_is_saved_from_the_replay_of_a_lost_response(open_tab, blog):
    tab, lost = open_tab(blog.app, interface="wsgi"), []

    async def lose_response(route):
        lost.append((await route.fetch()).status)
        await route.abort()

    tab.do(tab.page.route("**/api/login", lose_response, times=1))
    agent = InBrowser(tab)
    assert sign_in(agent)["result"] == {"t": "***", "name": "ada"}
    assert lost == [200]
    assert [json.loads(agent.stored("auth"))["current"]["t"]] == list(blog.tokens)
    assert agent.call("whoami") == {"user": "ada"}


@pytest.mark.parametrize("in_browser", [False, True])
def test_a_value_may_be_on_another_page(request, in_browser):
    app, statuses, received = FastAPI(), [200], []
    editor = '<meta name=key content=k3y-of-editor><script>boot({"nonce": "n0nce-of-editor"})</script>'
    app.get("/")(lambda: HTMLResponse(PAGE))
    app.get("/editor")(lambda: HTMLResponse(editor, statuses[-1]))

    @app.post("/notes")
    def add_note(note: dict, x_key: str = Header("")):
        received.append((note, x_key))
        return {"echo": f"{note['sig']} {x_key}"}

    values = {
        "key": {"meta": "key", "page": "/editor"},
        "nonce": {"script": "boot(", "json": "nonce", "page": "/editor"},
    }
    webmcp = fastapi.WebMCP(app, values=values, headers={"X-Key": "{key}"})
    webmcp.expose("POST", "/notes", body={"text": "{text}", "sig": "{nonce}"})
    with ExitStack() as stack:
        open_client = request.getfixturevalue("open_tab") if in_browser else None
        client = open_client(app) if open_client else stack.enter_context(ToolClient(app))
        assert client.call("add_note", text="Hi")["echo"] == f"{MASK} {MASK}"
        for status, said in ((403, 'lacks the value "nonce"'), (503, "could not fetch")):
            statuses.append(status)
            refused = client.call("add_note", text=str(status))
            assert failed(refused) == ("unavailable", "not_dispatched") and said in refused["error"]
    assert received == [({"text": "Hi", "sig": "n0nce-of-editor"}, "k3y-of-editor")]
