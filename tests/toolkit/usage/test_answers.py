"""From an app's tool calls to the page and the command."""

import sqlite3
from contextlib import closing

import pytest
from fastapi import FastAPI, HTTPException
from fastapi.testclient import TestClient
from selectolax.lexbor import LexborHTMLParser

from tests.toolkit.usage.rows import columns
from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient

MARKUP = '<img src=x onerror=alert(1)>"[bold]:smile:[/oops]{{7*7}}'


@pytest.fixture
def app(store):
    app = FastAPI()
    WebMCP(app, usage=True, report_missing=True, service_name="shop").mount_usage("/usage", public=True)

    @app.get("/search")
    @webmcp_tool
    def search(q: str, limit: int = 5) -> list[str]:
        """Find products."""
        return [name for name in ("hat", "scarf") if q in name][:limit]

    @app.post("/buy")
    @webmcp_tool
    def buy(name: str) -> dict[str, str]:
        """Buy a product."""
        if name != "hat":
            raise HTTPException(404, "No such product.")
        return {"bought": name}

    @app.get("/hours")
    @webmcp_tool
    def opening_hours() -> str:
        """Say when the shop is open."""
        return "Always."

    return app


@pytest.fixture
def visited(app):
    with ToolClient(app, journey="buyer-journey") as agent:
        agent.call("search", q="hat", colour="red")
        agent.call("search", q="hat")
        agent.call("buy", name="hat")
    with ToolClient(app, journey="unlucky-journey") as agent:
        agent.call("search", q="hat", limit="many")
        agent.call("search", q="boots")
        agent.call("buy", name="boots")
    with ToolClient(app, journey="sample-journey") as agent:
        agent.call("search", q="scarf")
        agent.call("report_missing_capability", need="Gift wrapping")
    return app


def open_page(app, query=""):
    response = TestClient(app).get(f"/usage{query}")
    assert response.status_code == 200
    return LexborHTMLParser(response.text)


def words(page):
    return " ".join(page.css_first("main").text().split())


def test_the_report_answers_all_three_questions(visited, usage):
    report = usage()
    assert columns(report["tools"], "tool", "calls", "failure_rate") == [
        ("search", 5, 0.4),
        ("buy", 2, 0.5),
        ("report_missing_capability", 1, 0),
    ]
    assert columns(report["unused_tools"], "tool") == [("opening_hours",)]
    assert columns(report["sequences"], "tools", "count")[0] == (["search", "buy"], 2)

    assert set(columns(report["failures"], "tool", "code", "argument")) == {
        ("search", "invalid_arguments", "(invented name)"),
        ("search", "invalid_arguments", "limit"),
        ("buy", "not_found", None),
    }
    assert set(columns(report["give_ups"], "tool", "after", "journey")) == {
        ("buy", "not_found", "unlucky-journey"),
        ("search", "reported_missing", "sample-journey"),
    }

    assert columns(report["invented_arguments"], "tool", "name") == [("search", "colour")]
    assert columns(report["empty_reads"], "tool", "count", "arguments") == [("search", 1, [])]
    assert columns(report["retries"], "tool", "count", "succeeded") == [("search", 2, 1)]
    assert columns(report["missing_capabilities"], "text") == [("Gift wrapping",)]


def test_the_page_and_the_terminal_say_the_same(visited, webmcp):
    for text in (words(open_page(visited)), webmcp("usage")[1]):
        for expected in (
            "8 calls in 3 journeys",
            "38%",
            "opening_hours",
            "not_found",
            "colour",
            "Gift wrapping",
        ):
            assert expected in text
        assert "Scripted sample traffic makes up 2 of 8 calls" in text


def test_the_calls_of_a_check_count_only_on_request(app, usage):
    for journey in ("buyer-journey", "sample-check-1"):
        with ToolClient(app, journey=journey) as agent:
            agent.call("search", q="hat")
    assert columns([usage()["totals"]], "calls", "journeys", "sample_calls_left_out") == [(1, 1, 1)]
    assert (usage("--show", "calls")["total"], usage("--traffic", "all")["totals"]["calls"]) == (1, 2)
    page = open_page(app)
    assert "leave out 1 call of sample traffic" in words(page)
    assert "2 calls in 2 journeys" in words(open_page(app, page.css_first(".notice a").attributes["href"]))


def test_every_link_stays_on_the_page_and_leads_somewhere(visited):
    page = open_page(visited)
    assert not page.css("script, [src]")
    links = {link.attributes["href"] for link in page.css("a")}
    assert {link[0] for link in links} == {"?", "#"}
    assert all(page.css_first(link) for link in links if link[0] == "#")
    opened = {link: words(open_page(visited, link)) for link in links if link[0] == "?"}
    assert "Invented: colour" in opened["?service=shop&journey=buyer-journey"]
    assert "scripted sample traffic" in opened["?service=shop&journey=sample-journey"]
    assert "Gift wrapping" not in opened["?traffic=real"]
    assert len(open_page(visited, "?ended=badly").css(".journey")) == 2


def test_a_journey_reads_in_order_in_the_terminal(visited, webmcp):
    printed = webmcp("usage", "--journey", "unlucky-journey")[1]
    steps = [
        "search (invalid_arguments)",
        "Missing or wrong: limit",
        "search (found nothing)",
        "buy (not_found)",
    ]
    assert sorted(steps, key=printed.index) == steps
    assert webmcp("usage", "--journey", "nobody")[0] == 2


def test_nonsense_in_the_query_is_ignored(visited):
    assert "8 calls" in words(open_page(visited, "?range=-1&traffic=%00&service='--&ended=x&path=/"))
    assert "No such journey" in words(open_page(visited, "?journey=%ff%00<b>"))


def test_the_page_before_any_call(app):
    assert "No calls yet" in words(open_page(app))


def test_agents_text_stays_text(app, webmcp, write, call):
    with ToolClient(app, journey="rude-journey") as agent:
        agent.call("report_missing_capability", need=MARKUP)
    # The SDK filters such names out before the store, which must not rely on that.
    names = ("<script>x</script>", "\x1b[2J\x9b\u202e\ud800")
    write(call(journey="rude-journey", code="invalid_arguments", unknown_arguments=names))
    for query in ("", "?journey=rude-journey"):
        page = open_page(app, query)
        assert not page.css("img, script")
        assert MARKUP in words(page) and "<script>x</script>" in words(page)
    for options in ([], ["--journey", "rude-journey"]):
        printed = webmcp("usage", *options)[1]
        assert MARKUP in printed
        assert not set(printed) & set("\x1b\x9b\u202e")


def test_captured_queries_show_what_was_not_found(monkeypatch, request, usage):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    with ToolClient(request.getfixturevalue("app")) as agent:
        agent.call("search", q="boots")
    assert columns(usage()["empty_reads"], "arguments") == [(['{"q":"boots"}'],)]


def test_a_store_that_cannot_be_used_breaks_neither_tools_nor_the_page(app, store):
    store.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(store)) as db:
        db.execute("CREATE TABLE orders (id)")
    with ToolClient(app) as agent:
        assert agent.call("search", q="hat") == {"result": ["hat"]}
    text = words(open_page(app))
    assert "cannot be read" in text and str(store) not in text


@pytest.mark.parametrize("goal", [False, True])
def test_to_find_the_cart_empty_after_buying_is_not_to_give_up(store, usage, goal):
    app = FastAPI()
    WebMCP(app, usage=True, error_text=True)
    app.post("/checkout")(webmcp_tool(name="checkout", goal=goal)(lambda: {"number": 1}))
    app.get("/cart")(webmcp_tool(name="view_cart")(lambda: {"items": []}))

    @app.get("/products/{name}")
    @webmcp_tool
    def get_product(name: str):
        raise HTTPException(404, f"We have no {name}.")

    with ToolClient(app, journey="buyer") as agent:
        agent.call("checkout")
        agent.call("view_cart")
    with ToolClient(app, journey="seeker") as agent:
        agent.call("get_product", name="boots")
    report = usage()
    assert columns(report["journeys"], "id", "gave_up") == [("seeker", True), ("buyer", False)]
    assert columns(report["goals"], "journeys", "reached") == [(2, 1)] * goal
    assert ("get_product", 1) in columns(report["empty_reads"], "tool", "not_found")
    assert columns(report["reasons"], "status", "message") == [(404, "We have no ….")]
