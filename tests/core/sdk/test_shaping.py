"""Outcomes that the status does not tell, and results that the owner shapes."""

import gzip
import json
import tracemalloc

import brotli
import pytest
import zstandard
from fastapi import Depends, Form, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse, RedirectResponse

from tests.core.sdk.apps import Site, failed, unconfirmed
from webmcp_sdk import ToolDefinitionError, webmcp_tool
from webmcp_sdk.testing import ToolClient

REJECTED, UNKNOWN = ("rejected", "failed"), ("rejected", "unknown")
SIGNED_OUT, MAYBE_SIGNED_OUT = ("unauthenticated", "failed"), ("unauthenticated", "unknown")


def page(body, status=200):
    return HTMLResponse(f"<!doctype html>{body}", status)


def to(location, status=303):
    return RedirectResponse(location, status)


def site(response, method="POST", name="save", login_path="/login", **options):
    app = Site(login_path=login_path)
    app.get("/login")(lambda: page("<p>Sign in"))
    app.get("/account")(lambda: to("/login?next=/account"))
    app.get("/onwards")(lambda: to("/orders/7"))
    app.get("/orders/7")(lambda: page("<p class=done>Thanks<p class=error>Left over"))
    app.get("/basket")(lambda: page("<p class=error>Sold out"))
    app.get("/plain")(lambda: page("<p>Hello"))
    app.get("/ticket")(lambda request=Depends(_request): page(f"<p>Keep {request.query_params['key']}"))
    app.get("/gone")(lambda request=Depends(_request): PlainTextResponse(f"No {request.url.query}", 404))

    def endpoint(title: str = Form("")):
        return response

    def read():
        return response

    app.api_route("/save", methods=[method])(
        webmcp_tool(name=name, read_only=method == "GET", **options)(read if method == "GET" else endpoint)
    )
    return app


def _request(request: Request):
    return request


def call(response, name="save", session=False, **options):
    with ToolClient(site(response, name=name, **options)) as client:
        if session:
            client.http.cookies.set("session", "wren")
        return client.call(name)


def text_of(body, **options):
    return call(page(body), method="GET", **options)["text"]


@pytest.mark.parametrize(
    ("success", "location"),
    [
        ("/orders/{number}", "/orders/7"),
        ("/orders/{number}/", "http://testserver/orders/7?x=1"),
        ("/orders/7?saved={any}", "/orders/7?a=b&saved=1"),
        ("/orders/7", "/onwards"),
        (".done", "/onwards"),
    ],
)
def test_success_is_asked_before_errors(success, location):
    result = call(to(location), success=success, errors=".error")
    assert result == {"page": "/orders/7", "text": "Thanks\nLeft over"}


@pytest.mark.parametrize(
    "response", [to("/basket"), page("<p class=error>Sold out"), page("<p>x<p class=error>Sold out", 400)]
)
@pytest.mark.parametrize("success", [{}, {"success": "/orders/7"}, {"success": ".done"}])
def test_errors_become_the_failure(response, success):
    result = call(response, errors=".error", **success)
    assert (failed(result), result["error"]) == (REJECTED, "Sold out")


@pytest.mark.parametrize(
    ("success", "response"),
    [
        ("redirect", page("<p>The old page")),
        ("redirect", JSONResponse({})),
        ("/orders/7", to("/plain")),
        ("/plain?saved=1", to("/plain?saved=0")),
        (".done", page("<div class=done> </div><p class=done hidden>Thanks")),
    ],
)
def test_a_write_that_shows_neither_is_unknown(success, response):
    assert failed(call(response, success=success, errors=".error")) == UNKNOWN


def test_hidden_empty_and_nested_errors_are_not_told():
    quiet = (
        "<p class=error> </p><div hidden><p class=error>a</p></div><p class='error d-none'>b</p>"
        "<p class=error style='display: none'>c</p><template><p class=error>d</p></template>"
    )
    assert unconfirmed(call(page(quiet + "Fine"), errors=".error")) == {"page": "/save", "text": "Fine"}
    loud = "<ul class=error><li class=error>Too long<i hidden>e</i></ul><p class=error>No date"
    assert call(page(quiet + loud), errors=".error, ul", method="GET")["error"] == "Too long. No date"


def test_an_error_names_the_fields_that_it_stands_beside():
    form = page(
        "<form><p class=error>Not saved</p><input type=hidden name=id>"
        "<div><input name=title><p class=error>Required</p></div>"
        "<div><input type=radio name=size><input type=radio name=size><p class=error>Required</p></div>"
        "<div><input name=from><input name=to><p class=error>Too far apart</p></div></form>"
    )
    result = call(form, errors=".error", rename={"subject": "title"})
    assert result["error"] == "Not saved. subject, size: Required. Too far apart"
    beside_a_search = page("<div><form><input name=q></form><p class=error>Sold out</p></div>")
    assert call(beside_a_search, errors=".error")["error"] == "Sold out"


def test_plain_text_may_hold_the_error():
    errors = {"json": "contains(@, 'error=') && 'Not deleted.'"}
    result = call(PlainTextResponse("/list?error=404"), errors=errors)
    assert (failed(result), result["error"]) == (REJECTED, "Not deleted.")
    assert unconfirmed(call(PlainTextResponse("/list"), errors=errors)) == {"result": "/list"}


def test_links_within_the_site_lose_its_origin():
    kept = ["http://testserver.example/a", "http://testserver//a.example", "/go?to=http://testserver/a"]
    links = "".join(f"<a href='{url}'>x</a> " for url in ["https://testserver/a?b=1", *kept])
    assert text_of(f"{links}<button hx-delete=http://testserver/7>y</button>").split() == [
        *(f"[x]({url})" for url in ["/a?b=1", *kept]),
        "[y]{hx-delete=/7}",
    ]


@pytest.mark.parametrize("key", ["validation_errors", "fieldErrors"])
def test_a_refusals_summary_is_followed_by_its_messages_about_fields(key):
    body = {"detail": "Validation error", key: {"title": ["Too short."]}, "input": {"title": ["Zq"]}}
    result = call(JSONResponse(body, 400))
    assert (failed(result), result["error"]) == (REJECTED, "Validation error. title: Too short.")


def test_json_may_hold_the_error_or_the_redirect():
    options = {"success": "/issues/{number}", "errors": {"json": "errorMessage"}}
    assert call(JSONResponse({"redirect": "/issues/2"}), **options) == {"redirect": "/issues/2"}
    for status in (200, 400):
        result = call(JSONResponse({"errorMessage": "Locked", "detail": "x"}, status), **options)
        assert (failed(result), result["error"]) == (REJECTED, "Locked")


@pytest.mark.parametrize(
    ("status", "body", "outcome"),
    [
        (400, {"title": ["Too long."]}, "failed"),
        (422, {"message": "Invalid", "errors": {"title": ["Too long"]}}, "failed"),
        (422, {"detail": [{"loc": ["form", "payload", "title"], "msg": "Too long"}]}, "failed"),
    ],
)
def test_errors_by_field_use_the_agents_names(status, body, outcome):
    result = call(JSONResponse(body, status), rename={"subject": "title"})
    assert (failed(result), result["error"]) == (("invalid_arguments", outcome), "subject: Too long.")


@pytest.mark.parametrize(
    ("name", "session", "location", "expected"),
    [
        ("change_password", True, "/login", UNKNOWN),
        ("change_password", False, "/login", MAYBE_SIGNED_OUT),
        ("change_password", True, "/login?next=/save", SIGNED_OUT),
        ("sign_up", False, "/login/?next=/welcome", MAYBE_SIGNED_OUT),
        ("save", False, "/login/?next=/welcome", MAYBE_SIGNED_OUT),
    ],
)
def test_a_write_that_ends_on_the_sign_in_page(name, session, location, expected):
    assert failed(call(to(location), name, session)) == expected


def test_the_sign_in_page_is_a_success_only_where_it_is_named():
    assert failed(call(to("/login"), success="redirect")) == MAYBE_SIGNED_OUT
    assert call(to("/login"), success="/login") == {"page": "/login", "text": "Sign in"}
    assert failed(call(to("/login?next=/save"), success="/login")) == SIGNED_OUT
    assert failed(call(Response(headers={"HX-Redirect": "/login"}))) == MAYBE_SIGNED_OUT


def test_a_sign_in_page_may_differ_by_its_query_alone():
    assert failed(call(to("/plain?id=a&do=login"), login_path="/plain?do=login")) == MAYBE_SIGNED_OUT
    assert call(to("/plain?do=show"), login_path="/plain?do=login")["text"] == "Hello"


@pytest.mark.parametrize("path", ["/ticket", "/gone"])
def test_a_secret_in_a_redirects_query_is_not_repeated(path):
    told = json.dumps(call(to(f"{path}?key=open-sesame")))
    assert path in told and "***" in told and "sesame" not in told


def test_extract_and_then_result():
    issues = page(
        "<h1>Open\n <b>issues</b></h1><pre>a\n  b</pre><input type=hidden name=rev value=3>"
        "<p class=issue data-id=1><a href=/1>One</a><p class=issue data-id=2>Two"
    )
    extract = {
        "title": "h1",
        "code": "pre",
        "rev": "input[name='rev']@value",
        "missing": "h2",
        "none": {"each": "li", "name": "a"},
        "issues": {"each": ".issue", "id": "@data-id", "name": ".", "url": "a@href"},
    }
    assert call(issues, method="GET", extract=extract) == {
        "title": "Open issues",
        "code": "a\n  b",
        "rev": "3",
        "missing": None,
        "none": [],
        "issues": [{"id": "1", "name": "One", "url": "/1"}, {"id": "2", "name": "Two", "url": None}],
    }
    assert call(issues, method="GET", extract=extract, result="issues[].id") == {"result": ["1", "2"]}


def test_result_reads_a_text_attachment_and_exact_numbers():
    raw = PlainTextResponse("a\n b", headers={"Content-Disposition": "attachment"})
    assert call(raw, method="GET", result="{text: @}") == {"text": "a\n b"}
    big = JSONResponse({"id": 2**53})
    assert call(big, method="GET", result=lambda answer: answer["id"] + 1) == {"result": str(2**53 + 1)}


def test_a_token_goes_to_the_page_and_not_to_the_agent(open_tab):
    tab = open_tab(site(JSONResponse({"token": "abc", "user": "wren"}), result="{user: user}"))
    tab.js("document.addEventListener('webmcp:result', (e) => (window.got = e.detail.response))")
    assert tab.call("save") == {"user": "wren"}
    assert tab.js("window.got") == {"token": "abc", "user": "wren"}


@pytest.mark.parametrize("option", [{"result": "abs(token)"}, {"extract": {"title": "h1"}}])
def test_a_broken_option_gives_nothing_away_and_a_write_stays_done(option, caplog, open_tab):
    answer = JSONResponse({"token": "sesame"})
    read = call(answer, "look", method="GET", **option)
    write = open_tab(site(answer, **option)).call("save")
    assert failed(read) == ("server_error", "failed")
    assert write["ok"] is True and "isError" not in write
    assert "look" in caplog.text
    assert "sesame" not in f"{read}{write}{caplog.text}"


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ({"success": "redirct"}, '"redirect"'),
        ({"success": True}, "not text"),
        ({"success": "thanks/"}, "landing path"),
        ({"success": "/orders/{id"}, "landing path"),
        ({"errors": ""}, "CSS selector"),
        ({"errors": {"jsno": "a"}}, '"json"'),
        ({"errors": {"json": "a["}}, "not JMESPath"),
        ({"result": ""}, "not JMESPath"),
        ({"result": "lenght(@)"}, "Use length"),
        ({"result": "a[0:2].join(b)"}, "Give it 2"),
        ({"result": lambda: 1}, "one argument"),
        ({"extract": "h1"}, "names and CSS selectors"),
        ({"extract": {"rows": {"each": "tr", "url": "a[@href"}}}, "extract.rows.url"),
    ],
)
def test_a_mistake_stops_start_up(option, words):
    with pytest.raises(ToolDefinitionError) as caught:
        call(page(""), **option)
    assert words in str(caught.value) and "/save" in str(caught.value)


def test_a_page_keeps_what_an_agent_can_act_on():
    assert text_of(
        "<header><nav><a href=/>Home</a></nav><p role=alert>Saved.</header><p>Cookies?"
        "<main><h1>Birds</h1><nav><a href=/up>Up</a></nav><table><tr id=bird-7>"
        "<td><input type=checkbox name=pick value=7>"
        "<td><div><a href='/birds/7?sectok=abc&tab=2'>Wren</a></div>"
        "<td><button hx-delete=/birds/7 title=Delete><svg></svg></button></table>"
        "<ul><li data-id=3>Milk</ul><form method=post action=/birds><input type=hidden name=id value=7>"
        "<input type=hidden name=_t value=abc><input name=csrf_token value=abc><input name=name value='a  b'>"
        "<input type=password name=p value=abc><textarea name=note>c\nd</textarea>"
        "<select name=size><option value=s selected>Small<option>L</select></form>"
        "<nav class=pagination><a href='?page=2'>Next</a></nav></main><footer>Legal</footer>"
    ).split("\n") == [
        "Saved.",
        "# Birds",
        "{id=bird-7} | [ ] pick=7 | [Wren](/birds/7?sectok=***&tab=2) | [Delete]{hx-delete=/birds/7} |",
        "- {data-id=3} Milk",
        '{post=/birds} [id="7"] [csrf_token] [name="a  b"] [p] [note="c\\nd"] [size: s=Small (selected), L]',
        "[Next](?page=2)",
    ]


def test_a_page_without_main_loses_only_its_surroundings():
    body = "<nav>Menu</nav><h2 class=header>Hats</h2><article><footer>By Wren</footer></article><footer>Legal"
    assert text_of(body) == "## Hats\nBy Wren"


def test_a_page_deeper_than_the_stack_keeps_its_text():
    assert text_of("<div>x" * 3000 + "<a href=/end>End</a>") == "x\n" * 2999 + "x[End](/end)"


def test_headers_that_tell_the_agent_something():
    link = '</a.css>; rel=preload, </s?cursor=c,9>; rel="next"'
    headers = {"Link": link, "X-Total-Count": "41", "X-Other": "no", "Set-Cookie": "a=b"}
    assert call(JSONResponse([1], headers=headers), method="GET") == {
        "result": [1],
        "next": "/s?cursor=c,9",
        "total_count": 41,
    }
    made = JSONResponse({"location": "Oslo"}, 201, {"Location": "/events/3"})
    assert call(made) == {"location": "Oslo", "http_location": "/events/3"}


def test_protective_headers_stay_and_permissive_ones_go():
    kept = {"content-security-policy": "sandbox", "x-frame-options": "DENY", "x-accel-expires": "0"}
    dropped = {"x-accel-redirect": "/file", "x-sendfile": "/file", "expires": "Fri, 01 Jan 2100 00:00:00 GMT"}
    caching = {"cache-control": "private, max-age=60", "surrogate-control": "no-store", "vary": "Cookie"}
    seen = []
    with ToolClient(site(JSONResponse({}, headers=kept | dropped | caching), method="GET")) as client:
        client.http.event_hooks["response"].append(seen.append)
        client.call("save")
    (headers,) = [response.headers for response in seen if response.url.path == "/save"]
    assert {name: headers[name] for name in kept} == kept
    assert not any(name in headers for name in dropped)
    assert set(headers["cache-control"].split(", ")) == {"private", "no-store"}
    assert headers["surrogate-control"] == "no-store" and "Cookie" in headers["vary"]


@pytest.mark.parametrize(
    ("coding", "pack"),
    [
        ("gzip", lambda data: gzip.compress(data, 1)),
        ("br", lambda data: brotli.compress(data, quality=2)),
        ("zstd", zstandard.compress),
    ],
)
def test_a_well_packed_answer_is_unpacked_in_bounded_memory(coding, pack):
    response = PlainTextResponse(pack(b"x" * 100_000_000), headers={"Content-Encoding": coding})
    with ToolClient(site(response, method="GET")) as client:
        tracemalloc.start()
        try:
            result = client.call("save")
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert result["result"].startswith("xxx") and "truncated" in result
    assert peak < 70_000_000
