"""Drift is a change to the site. An empty search, a missing record and a signed-out visitor are not."""

import secrets

import pytest
from fastapi import Request
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse

from tests.core.sdk.apps import Site
from webmcp_sdk.testing import ToolClient

MENU = "<nav><ul><li><a href=/>Home</a><li><a href=/hats>Hats</a><li><a href=/login>Sign in</a></ul></nav>"
SIGN_IN = "<form method=post action=/login><input name=user><input type=password name=password></form>"
CARDS = "<div class=card><a href=/1>Red hat</a></div><div class=card><a href=/2>Blue hat</a></div>"
POSTS = {"extract": {"posts": {"each": ".post", "title": "h2"}}}
RECORD = {"extract": {"title": ".title", "comments": {"each": ".comment"}}}
FORM = "<form method=post action=/notes>{}<button>Save</button></form>"


def takes(*names):
    return {
        "type": "object",
        "properties": {name: {"type": "string"} for name in names},
        "required": [*names[:1]],
    }


def page(content, status=200):
    return HTMLResponse(
        f"<!doctype html><html><head></head><body>{MENU}<main>{content}</main></body></html>", status
    )


def site_that_answers(answer, method, path, **options):
    app = Site()

    async def view(request: Request):
        return app.state.answer

    app.state.answer = answer
    app.get("/elsewhere")(lambda: page("<h1>All posts</h1>"))
    app.add_route("/note-form", view)
    app.add_route(path, view, methods=[method])
    app.webmcp.expose(method, path, name="tool", description="Under test.", **options)
    return app


def drift_of(answer, path, arguments, **options):
    with ToolClient(site_that_answers(answer, "GET", path, **options)) as agent:
        agent.call("tool", **arguments)
        [span] = agent.spans
    return span.attributes.get("webmcp.drift")


@pytest.mark.parametrize(
    ("content", "drift"),
    [
        (CARDS, "selector"),
        ("<article><a href=/1>The only hat</a></article>", "selector"),
        ("<div class=post><h3>Red hat</h3></div><div class=post><h3>Blue hat</h3></div>", "selector"),
        ("<h1>Search for hat</h1><p>No results.</p>" + CARDS, None),
        ("<h1>Suche nach hat</h1><p>Keine Treffer.</p>", None),
        ("<p>Keine Treffer.</p>" + CARDS.replace("hat", "scarf"), None),
        ("<div class=post>Keine Treffer.</div>", None),
        (SIGN_IN, None),
    ],
)
def test_a_search(content, drift):
    assert drift_of(page(content), "/search", {"q": "hat"}, input=takes("q"), **POSTS) == drift


@pytest.mark.parametrize(
    ("content", "selector", "drift"),
    [
        (CARDS, ".post", "selector"),
        ("<h1>Warenkorb</h1>", ".post", None),
        ("<p>Your cart is empty.</p>" + CARDS, ".post", None),
        ("<ul id=cart></ul>" + CARDS, "#cart li", None),
    ],
)
def test_a_list(content, selector, drift):
    assert drift_of(page(content), "/cart", {}, extract={"items": {"each": selector}}) == drift


@pytest.mark.parametrize(
    ("answer", "drift"),
    [
        (page("<h1>Hats</h1><p>All about hats.</p><p>No comments yet.</p>"), "selector"),
        (page("<h1 class=title>Hats</h1>"), None),
        (page("<h1>Page not found</h1>"), None),
        (page("<div class=noarticletext>Diese Seite fehlt.</div>"), None),
        (page("<p>Please log in to read this.</p>"), None),
        (page("<h1>Not Found</h1>", 404), None),
        (RedirectResponse("/elsewhere", 302), None),
        (page("Cannot GET /posts/7", 404), "route"),
        (page("Method Not Allowed", 405), "route"),
        (JSONResponse({"title": "Hats"}), "type"),
    ],
)
def test_a_record(answer, drift):
    assert drift_of(answer, "/posts/{id}", {"id": "7"}, **RECORD) == drift


@pytest.mark.parametrize(
    ("answer", "result", "drift"),
    [
        (JSONResponse({"data": {"name": "Hat"}}), "item.name", "selector"),
        (JSONResponse({"data": {"name": "Hat"}}), lambda body: body["item"], "selector"),
        (JSONResponse([{"name": "Hat"}]), "item.name", "selector"),
        (JSONResponse({"items": [{"title": "Hat"}]}), "items[].{name: name}", "selector"),
        (JSONResponse({"items": [{"id": 1, "title": "Hat"}]}), "sort_by(items, &id)[0].name", "selector"),
        (JSONResponse({"items": [{"id": 1, "name": None}]}), "sort_by(items, &id)[0].name", None),
        (JSONResponse({"item": None}), "item.name", None),
        (JSONResponse({"items": []}), "items[0].name", None),
        (JSONResponse({}), "item.name", None),
        (JSONResponse({"error": "Unknown item"}), "item.name", None),
        (JSONResponse({"detail": "You have no cart."}, 404), "item.name", None),
        (JSONResponse({"detail": "Not Found"}, 404), "item.name", "route"),
        (page("<h1>Welcome</h1>"), "item.name", "type"),
        (page(SIGN_IN), "item.name", None),
    ],
)
def test_json(answer, result, drift):
    assert drift_of(answer, "/item", {}, result=result) == drift


def test_the_script_and_the_client_name_the_same_drift_of_a_form(open_tab):
    app = site_that_answers(None, "POST", "/notes", input=takes("title", "text"), form_page="/note-form")
    cases = [
        (page("<h1>Notes</h1>"), "form", None),
        (page(FORM.format("<input name=title><input name=body>")), "field", "text"),
        (page("<form method=post action=/v2><input name=title></form>"), "field", "text"),
        (page("<h1>Not Found</h1>", 404), "route", None),
        (page("<p>Sign in to leave a note.</p>"), None, None),
        (page("<p>This thread is closed.</p>"), None, None),
        (page(SIGN_IN), None, None),
        (page("<h1>Forbidden</h1>", 403), None, None),
        (RedirectResponse("/elsewhere", 302), None, None),
    ]
    tab = open_tab(app)
    with ToolClient(tab.url) as client:
        for number, (app.state.answer, *expected) in enumerate(cases, 1):
            results = [caller.call("tool", title="Hello", text="There") for caller in (tab, client)]
            assert results[0] == results[1] and results[0]["outcome"] == "not_dispatched"
            for span in app.spans(2 * number)[-2:]:
                found = [span.attributes.get(key) for key in ("webmcp.drift", "webmcp.drift.argument")]
                assert found == expected, number


@pytest.mark.parametrize(
    ("options", "sent", "recorded"),
    [
        ({"form_page": "/note-form"}, {"drift": "field", "argument": "ada@example.com"}, "field"),
        ({"form_page": "/note-form"}, {"drift": "selector"}, None),
        ({"form_page": "/note-form"}, {"drift": "form", "outcome": "unknown"}, None),
        ({}, {"drift": "form"}, None),
    ],
)
def test_a_browsers_report_counts_only_as_far_as_it_could_be_true(options, sent, recorded):
    app = site_that_answers(None, "POST", "/notes", input=takes("title"), **options)
    call = {"tool": "tool", "call": secrets.token_hex(16), "journey": "j", "index": 1, "page": "/"}
    report = call | {"outcome": "not_dispatched", "code": "rejected"} | sent
    with ToolClient(app) as agent:
        assert agent.http.post("/_webmcp/report", json=report | {"drift": "anything"}).status_code == 400
        assert agent.http.post("/_webmcp/report", json=report).status_code == 204
    [span] = app.spans(1)
    assert span.attributes.get("webmcp.drift") == recorded
    assert "webmcp.drift.argument" not in span.attributes
