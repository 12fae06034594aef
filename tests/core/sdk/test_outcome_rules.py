"""The outcome of each kind of response, in the result and the span, in Chromium and through ToolClient."""

import gzip
from contextlib import nullcontext
from itertools import count

import pytest
from fastapi import Cookie, HTTPException, Response
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse, RedirectResponse

from tests.core.sdk.apps import Site, temporary_store
from tests.servers import wait_until
from webmcp_sdk import ToolDefinitionError, webmcp_tool
from webmcp_sdk.testing import ToolClient

OK, UNCONFIRMED = ("ok", None), ("unconfirmed", None)
REJECTED, SIGNED_OUT = ("failed", "rejected"), ("failed", "unauthenticated")
SIGN_IN = "<form method=post><input name=user><input type=password name=p></form>"
SIGN_IN_PAGE = f"<title>Log in</title><h1>Log in</h1>{SIGN_IN}"
INVALID_FORM = "<form><input name=mail aria-invalid=true aria-describedby=why><p id=why>Needs an @.</form>"
ORDERS = {"extract": {"orders": {"each": ".order", "name": "a"}}}
TITLED_ORDERS = {"extract": {"title": "h1", **ORDERS["extract"]}}
REFUSES_WITH_500 = {"errors": {"json": "message", "status": [500]}}
ELSEWHERE = "https://elsewhere.test/pay"


def page(body, status=200):
    return HTMLResponse(f"<!doctype html>{body}", status)


def to(location, status=303):
    return RedirectResponse(location, status)


def json_text(body, **headers):
    return Response(body, headers=headers, media_type="application/json")


class Unfinished(Response):
    """An app that returns before the end of its body."""

    async def __call__(self, scope, receive, send):
        await send(
            {"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/html")]}
        )
        await send({"type": "http.response.body", "body": b"<p>Hal", "more_body": True})


# The response, the tool's options, the outcome and code, and text that the agent must get.
WRITES = {
    "no_body": (Response(status_code=204), {}, OK, ""),
    "json": (JSONResponse({"id": 7, "errors": {"name": []}, "error": None}), {}, OK, ""),
    "json_as_html": (HTMLResponse('{"id": 7}'), {"result": "{id: id}"}, OK, "7"),
    "page": (page("<p>Hello"), {}, UNCONFIRMED, "Hello"),
    "long_page": (page("<p>word " * 9000), {}, UNCONFIRMED, "truncated"),
    "text": (PlainTextResponse("0"), {}, UNCONFIRMED, ""),
    "text_with_success": (PlainTextResponse("1"), {"success": {"json": "@ == `1`"}}, OK, ""),
    "invalid_form": (page(INVALID_FORM), {}, UNCONFIRMED, "mail: Needs an @."),
    "invalid_form_extracted": (page(INVALID_FORM), {"extract": {"id": "h1"}}, UNCONFIRMED, "Needs an @."),
    "sign_against_success": (page(INVALID_FORM + "<p class=done>Sent"), {"success": ".done"}, OK, ""),
    "success_false": (
        JSONResponse({"success": False, "msg": "Sold out"}),
        {"result": "id"},
        UNCONFIRMED,
        "Sold out",
    ),
    "status_error": (JSONResponse({"Status": "ERROR", "note": "Late"}), {}, UNCONFIRMED, "Late"),
    "status_zero": (JSONResponse({"status": 0}), {}, UNCONFIRMED, ""),
    "status_zero_ok": (JSONResponse({"status": 0, "msg": "ok"}), {}, OK, ""),
    "status_of_a_record": (JSONResponse({"id": 7, "status": 0, "message": "Hello"}), {}, OK, ""),
    "code_one": (
        JSONResponse({"code": 1, "msg": "Sold out", "data": None}),
        {"result": "{said: msg}"},
        UNCONFIRMED,
        "Sold out",
    ),
    "code_negative": (
        JSONResponse({"code": "-1", "msg": "Not saved"}),
        {"result": "{said: msg}"},
        UNCONFIRMED,
        "Not saved",
    ),
    "code_one_saved": (JSONResponse({"code": 1, "msg": "Order placed"}), {"result": "{said: msg}"}, OK, ""),
    "code_zero": (JSONResponse({"code": 0, "msg": "Merci"}), {"result": "{said: msg}"}, OK, ""),
    "graphql": (JSONResponse({"errors": [{"message": "No"}]}), {"result": "data"}, UNCONFIRMED, "No"),
    "mutation_not_ok": (JSONResponse({"data": {"save": {"ok": False}}}), {}, UNCONFIRMED, ""),
    "mutation_with_errors": (
        JSONResponse({"data": {"save": {"note": None, "userErrors": [{"message": "Too long"}]}}}),
        {"result": "data.save.note"},
        UNCONFIRMED,
        "Too long",
    ),
    "mutation_without_errors": (JSONResponse({"data": {"save": {"ok": True, "errors": []}}}), {}, OK, ""),
    "wrapped_record": (JSONResponse({"data": {"id": 7, "success": False}}), {}, OK, ""),
    "own_is_error": (JSONResponse({"isError": True}), {}, UNCONFIRMED, ""),
    "html_for_json": (page("<p>Moved"), {"result": "{id: id}"}, UNCONFIRMED, "expects JSON"),
    "sign_in_page": (page(SIGN_IN_PAGE), ORDERS, UNCONFIRMED, "sign-in page"),
    "htmx_redirect": (Response(headers={"HX-Redirect": "/thanks"}), {}, UNCONFIRMED, ""),
    "redirect": (to("/thanks"), {}, UNCONFIRMED, "Thanks"),
    "redirect_extracted": (to("/thanks"), {"extract": {"said": "p"}}, UNCONFIRMED, "Thanks"),
    "redirect_with_errors": (to("/thanks"), {"errors": ".error"}, UNCONFIRMED, "Thanks"),
    "redirect_to_json": (to("/json"), {}, UNCONFIRMED, ""),
    "redirect_to_404": (to("/gone"), {}, UNCONFIRMED, "/gone"),
    "redirect_to_404_with_errors": (to("/gone"), {"errors": ".error"}, UNCONFIRMED, "/gone"),
    "redirect_on_to_login": (to("/account"), {}, UNCONFIRMED, "sign-in page"),
    "redirect_in_a_circle": (to("/circle"), {}, UNCONFIRMED, ""),
    "redirect_elsewhere": (to(ELSEWHERE), {}, UNCONFIRMED, ELSEWHERE),
    "redirect_elsewhere_with_errors": (to(ELSEWHERE), {"errors": ".error"}, UNCONFIRMED, ELSEWHERE),
    "redirect_unserved": (to("/static"), {}, UNCONFIRMED, "/static"),
    "redirect_unserved_with_errors": (to("/static"), {"errors": ".error"}, UNCONFIRMED, "/static"),
    "redirect_with_success": (to("/gone"), {"success": "redirect"}, OK, ""),
    "moved": (to("/json", 307), {}, OK, ""),
    "moved_to_a_page": (to("/thanks", 307), {}, UNCONFIRMED, ""),
    "moved_elsewhere": (to(ELSEWHERE, 307), {}, ("unknown", "unavailable"), ""),
    "to_login_filter": (to("/login"), {}, ("unknown", "unauthenticated"), ""),
    "to_login_preset": (to("/login"), {}, ("unknown", "unauthenticated"), ""),
    "refused_with_500": (JSONResponse({"message": "Taken"}, 500), REFUSES_WITH_500, REJECTED, "Taken"),
    "message_with_200": (JSONResponse({"message": "Saved"}), REFUSES_WITH_500, OK, "Saved"),
    "other_500": (JSONResponse({"trace": "x"}, 500), REFUSES_WITH_500, ("unknown", "server_error"), ""),
    "other_5xx": (JSONResponse({"message": "x"}, 504), REFUSES_WITH_500, ("unknown", "server_error"), ""),
    "raised_500": (
        HTTPException(500, "x"),
        {"errors": {"json": "detail", "status": [500]}},
        ("unknown", "server_error"),
        "",
    ),
    "half_json": (json_text('{"id": 7, "na'), {}, ("unknown", "network"), "cut short"),
}
READS = {
    "page": (page(INVALID_FORM), {}, OK, ""),
    "job_that_failed": (JSONResponse({"status": "failed"}), {}, OK, ""),
    "success_missed": (page("<p>Hello"), {"success": "#nothing"}, REJECTED, ""),
    "not_modified": (Response(status_code=304), {}, REJECTED, ""),
    "success_met": (page("<p id=it>Hello"), {"success": "#it"}, OK, ""),
    "success_path": (to("/thanks"), {"success": "/thanks"}, OK, "Thanks"),
    "success_path_missed": (to("/json"), {"success": "/thanks"}, REJECTED, ""),
    "success_then_404": (to("/gone"), {"success": "redirect"}, ("failed", "not_found"), ""),
    "empty_list": (page("<h1>Orders</h1>"), ORDERS, OK, "found nothing"),
    "empty_list_with_a_box": (
        page(f"<header>{SIGN_IN}</header><h1>Orders</h1>"),
        ORDERS,
        OK,
        "found nothing",
    ),
    "nothing_in_json": (JSONResponse({"key": 7}), {"result": "{id: id}"}, OK, "found nothing"),
    "sign_in_page": (page(SIGN_IN), ORDERS, SIGNED_OUT, ""),
    "sign_in_page_with_a_title": (page(SIGN_IN_PAGE), TITLED_ORDERS, SIGNED_OUT, ""),
    "sign_in_page_for_json": (page(SIGN_IN), {"result": "orders"}, SIGNED_OUT, ""),
    "unnamed_login_path": (to("/entry"), {}, SIGNED_OUT, "/entry"),
    "unnamed_login_path_extracted": (to("/entry"), ORDERS, SIGNED_OUT, "/entry"),
    "login_path_later": (to("/account"), {}, SIGNED_OUT, ""),
    "html_for_json": (
        page("<p>Moved"),
        {"result": "{page: page, id: id}"},
        ("failed", "server_error"),
        "JSON",
    ),
    "html_for_a_list": (page("<p>Moved"), {"result": "[].id"}, ("failed", "server_error"), "JSON"),
    "html_for_a_function": (
        page("<p>Moved"),
        {"result": lambda answer: answer.get("id")},
        ("failed", "server_error"),
        "JSON",
    ),
    "text_of_a_page": (page("<p>Hello"), {"result": "{said: text}"}, OK, "Hello"),
    "redirect_to_404": (to("/gone"), {}, ("failed", "not_found"), ""),
    "redirect_elsewhere": (to(ELSEWHERE), {}, OK, ELSEWHERE),
    "redirect_elsewhere_extracted": (to(ELSEWHERE), ORDERS, ("failed", "unavailable"), ""),
    "half_json": (json_text("[1, 2, 3"), {}, ("failed", "network"), "cut short"),
    "half_gzip": (
        PlainTextResponse(gzip.compress(b"Hello " * 50)[:-9], headers={"Content-Encoding": "gzip"}),
        {},
        ("failed", "network"),
        "cut short",
    ),
    "short_of_its_length": (
        PlainTextResponse("Hal", headers={"Content-Length": "5"}),
        {},
        ("failed", "network"),
        "",
    ),
    "unfinished": (Unfinished(), {}, ("failed", "network"), "cut short"),
}
CASES = {f"write_{name}": case for name, case in WRITES.items()}
CASES |= {f"read_{name}": case for name, case in READS.items()}

site = Site(store=temporary_store(), login_path="/login")
site.api_route("/thanks", methods=["GET", "POST"])(lambda: page("<p>Thanks"))
site.api_route("/json", methods=["GET", "POST"])(lambda: {"id": 7})
site.get("/login")(lambda: page(SIGN_IN_PAGE))
site.get("/entry")(lambda: page(SIGN_IN_PAGE))
site.get("/account")(lambda: to("/login?next=/account"))
site.get("/circle")(lambda: to("/circle"))
attempts = count()


def add_tool(name, response, options):
    def endpoint(attempt: int):
        if isinstance(response, Exception):
            raise response
        return response

    method = "GET" if name.startswith("read_") else "POST"
    site.api_route(f"/tools/{len(site.routes)}", methods=[method])(
        webmcp_tool(name=name, **options)(endpoint)
    )


for name, (response, options, *_) in CASES.items():
    add_tool(name, response, options)


async def app(scope, receive, send):
    """Another server has /static."""
    await (page("<p>A file") if scope.get("path") == "/static" else site)(scope, receive, send)


@pytest.mark.parametrize("in_browser", [True, False])
def test_a_write_that_was_sent_to_sign_in_runs_after_the_sign_in(open_tab, in_browser):
    shop, basket = Site(login_path="/login"), []

    @shop.post("/session")
    @webmcp_tool
    def sign_in(response: Response):
        response.set_cookie("session", "ada")

    @shop.post("/basket")
    @webmcp_tool
    def add(session: str = Cookie("")):
        if not session:
            return to("/login")
        basket.append(session)
        return {"added": True}

    with nullcontext(open_tab(shop)) if in_browser else ToolClient(shop) as agent:
        assert agent.call("add")["code"] == "unauthenticated"
        agent.call("sign_in")
        assert (agent.call("add"), basket) == ({"added": True}, ["ada"])


def spans_of(name):
    return [span.attributes for span in site.spans() if span.attributes["gen_ai.tool.name"] == name]


@pytest.mark.parametrize("name", CASES)
def test_the_result_and_the_span_have_the_outcome_that_the_evidence_gives(agent, name):
    *_, expected, text = CASES[name]
    before = len(spans_of(name))
    result = agent.call(name, attempt=next(attempts))
    assert (result.get("outcome", "ok"), result.get("code")) == expected, result
    assert result.get("isError", False) is (expected[1] is not None)
    assert text in str(result)
    if expected == UNCONFIRMED:
        assert "Check before" in result["note"]
    spans = wait_until(lambda: spans_of(name)[before:])
    assert [(span["webmcp.outcome"], span.get("error.type")) for span in spans] == [expected]


@pytest.mark.parametrize(
    ("response", "navigates"),
    [(to("/thanks"), True), (page(INVALID_FORM), False), (JSONResponse({"ok": False}), False)],
)
def test_navigate_follows_an_unconfirmed_redirect_but_not_a_refusal(response, navigates):
    shop = Site()
    shop.get("/thanks")(lambda: page("<p>Thanks"))
    shop.post("/buy")(webmcp_tool(name="buy", navigate="/thanks")(lambda: response))
    with ToolClient(shop) as client:
        assert client.call("buy")["outcome"] == "unconfirmed"
        assert client.page == ("/thanks" if navigates else "/")


@pytest.mark.parametrize(
    ("status", "words"), [([502], "gateway"), ([], "list"), (["500"], "list"), ([5], "list")]
)
def test_a_status_that_cannot_show_a_refusal_stops_start_up(status, words):
    shop = Site()
    shop.post("/buy")(webmcp_tool(name="buy", errors={"json": "message", "status": status})(lambda: None))
    with pytest.raises(ToolDefinitionError, match=words), ToolClient(shop):
        pass
