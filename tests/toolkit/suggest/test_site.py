import asyncio
import json
from types import SimpleNamespace

import httpx
import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse, StreamingResponse

from tests.servers import free_port, serving
from tests.toolkit.suggest import forge
from tests.toolkit.suggest.running import Drafted, status_of
from webmcp_sdk._toolkit.suggest.crawl import Crawl
from webmcp_sdk.testing import ToolClient

TOKEN = {"authenticity_token": "t0ken-of-wren"}


def saved_sign_in(folder, value="wren", domain="127.0.0.1"):
    file = folder / "sign-in.json"
    file.write_text(json.dumps({"cookies": [{"name": "session", "value": value, "domain": domain}]}))
    return file


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, other = tmp_path_factory.mktemp("forge"), forge.build("")
    with serving(other) as elsewhere, serving(app := forge.build(elsewhere)) as url:
        draft = Drafted(folder, url, "--sign-in", saved_sign_in(folder))
        crawled = list(app.state.asked)
        with draft.proxy() as proxy, ToolClient(proxy) as client:
            client.http.cookies.set("session", "wren")
            yield SimpleNamespace(
                url=url, draft=draft, crawled=crawled, client=client, posted=app.state.posted, other=other
            )


def test_the_crawl_only_reads(site):
    assert {method for method, _ in site.crawled} == {"GET"}
    asked = {address for _, address in site.crawled}
    assert {"/shortcut", "/away", "/contact"} <= asked
    assert not asked & {*forge.TRAPS, "/notes/2", "/signout"}
    assert site.other.state.asked == []
    assert len([address for address in asked if "/birdhouse/issues/" in address]) == 2


def test_a_search_runs(site):
    assert site.draft.routes["GET /find?in=all"] == "search"
    assert "Found: wren & co" in site.client.call("search", q="wren & co")["text"]


def test_pages_of_one_kind_make_one_tool(site):
    (route,) = [route for route in site.draft.routes if route.endswith("/comments")]
    assert route == "POST /{name}/{name_2}/issues/{issue_id}/comments"
    site.client.call("comment", name="ada", name_2="loft", issue_id="700", text="Hello")
    assert site.posted[-1] == ("/ada/loft/issues/700/comments", TOKEN | {"text": "Hello"})
    assert "Private title 9" in site.client.call("get_issue", name="a", name_2="b", issue_id="9")["text"]


def test_a_hidden_field_comes_from_the_page_that_the_agent_names(site):
    site.client.call("add_to_basket", product="gloves", quantity=2)
    assert site.posted[-1] == ("/basket", TOKEN | {"product": "gloves", "quantity": "2"})


def test_words_come_from_labels_buttons_and_headings(site):
    tool = site.draft.tools["write_to_us"]
    assert tool["input"] == {
        "type": "object",
        "properties": {
            "topic": {"type": "string", "enum": ["no", "b"], "description": "Topic. b: Billing"},
            "to": {"type": "string", "description": "For. The value of one of the choices in the page."},
            "message": {"type": "string", "description": "Message.", "minLength": 1},
            "copy": {"type": "boolean", "description": "Send me a copy."},
        },
        "required": ["message"],
    }
    site.client.call("write_to_us", message="Hi", topic="no", copy=True)
    sent = {"topic": "no", "to": "17", "message": "Hi", "copy": "yes", "go": "Submit"}
    assert site.posted[-1] == ("/contact", TOKEN | sent)


def test_the_visitors_data_stays_out(site):
    assert "Private" not in site.draft.text
    assert "t0ken" not in site.draft.text


def test_what_destroys_or_is_secret_is_commented_out(site):
    assert "'delete'" in site.draft.reason("POST /account/close")
    assert "secret, 'n'" in site.draft.reason("POST /account/code")
    assert "secret, 'p'" in site.draft.reason("POST /login")
    assert site.draft.data["login_path"] == "/login"
    assert site.draft.tools["pay_now"]["confirm"] == "Pay (now)?"


def test_the_sites_text_stays_text(site):
    name = site.draft.routes["POST /café"]
    assert site.draft.tools[name]["input"]["properties"]["c"]["enum"] == [forge.ODD, "010", "null"]
    assert "evil" not in {*site.draft.tools, *site.draft.data}
    site.client.call(name, a_b="x", c="010")
    assert site.posted[-1] == ("/café", {"a: #b": "x", "c": "010"})


def test_a_site_without_end_is_cut_short(tmp_path):
    app, asked = FastAPI(), []

    async def forever(chunk, pause):
        while True:
            yield chunk
            await asyncio.sleep(pause)

    app.get("/flood")(lambda: StreamingResponse(forever("word " * 50_000, 0.001), media_type="text/html"))
    app.get("/drip")(lambda: StreamingResponse(forever(" ", 0.05), media_type="text/html"))
    app.get("/events")(lambda: StreamingResponse(forever(" ", 0.05), media_type="text/event-stream"))

    @app.get("/{path:path}")
    def maze(path: str):
        asked.append(path)
        forms = "".join(
            f'<form method="post" action="/{path}{letter}/x"><input name="a"><button>Tell</button></form>'
            for letter in "ghijklmnop"
        )
        return HTMLResponse(f'<a href="/flood">a</a><a href="/events">b</a><a href="/{path}z">c</a>{forms}')

    with serving(app) as url:
        draft = Drafted(tmp_path, url, "--max-pages", 6)
        assert len(asked) == 4
        crawl = Crawl(10, None, seconds=2).run([httpx.URL(url + "/"), httpx.URL(url + "/drip")])
    assert crawl.limit == "2 seconds"
    assert "its limit of 6 pages" in draft.text
    assert len(draft.tools) == 30
    assert draft.text.count("not among the 30 most useful") == 10


def test_mistakes_name_their_cause(site, tmp_path, capsys):
    taken = tmp_path / "taken.yaml"
    taken.write_text("mine")

    def refusal(*arguments):
        assert status_of(*arguments) == 2
        return capsys.readouterr().err

    assert "check that it is running" in refusal(f"http://127.0.0.1:{free_port()}")
    assert "not understood" in refusal("http://")
    assert "there is no file" in refusal("localhost:8000")
    assert "may hold your edits" in refusal(site.url, "-o", taken)
    assert "not a path" in refusal(site.url, "--page", "contact")
    assert "save a fresh one" in refusal(f"{site.url}/account", "--sign-in", saved_sign_in(tmp_path, "old"))
    assert "no sign-in for" in refusal(site.url, "--sign-in", saved_sign_in(tmp_path, domain="example.com"))
    assert "another origin" in refusal(f"{site.url}/away", "--sign-in", saved_sign_in(tmp_path))
    assert taken.read_text() == "mine"
