"""A read with no rule takes a short path, and gets the answer and the span that the full path would give."""

import json
import sys
from pathlib import Path

import pytest
from fastapi import Response

import webmcp_sdk
from tests.core.sdk.apps import Site
from tests.core.stress.wire import call_headers, request
from webmcp_sdk import Csrf, current_call, webmcp_tool

SDK = str(Path(webmcp_sdk.__file__).parent)
SESSION = "3f9c1b7e5a2d48c6b0e1f7a9d3c5e8b2"
BROWSER = [(b"cookie", f"session={SESSION}; theme=dark".encode()), (b"x-api-token", b"Zk3Vq8LmT1xB7nRw")]
JSON = {"content-type": "application/json"}


def site(**settings):
    app = Site(csrf=Csrf(cookie="csrf", field="formid"), max_result_chars=300, **settings)

    @app.get("/orders/export")
    async def export():
        return {"all": "orders"}

    @app.get("/orders/{number}")
    @webmcp_tool
    async def read_order(number: str):
        current_call().set_attribute("order", number)
        return {"number": number}

    @app.get("/shops/{shop}/products")
    @webmcp_tool
    async def find_products(shop: str):
        body, status, headers = app.state.response
        return Response(body, status, headers)

    return app


@pytest.fixture(scope="module")
def sites():
    """A policy is a rule, so the second site's reads take the full path."""
    return site(), site(policy=lambda call: None)


def files_run(action):
    files = set()
    sys.setprofile(lambda frame, event, _: files.add(frame.f_code.co_filename))
    try:
        action()
    finally:
        sys.setprofile(None)
    return sorted(name.removeprefix(SDK) for name in files if name.startswith(SDK))


def test_a_plain_read_runs_code_in_at_most_14_files(sites):
    def files_of(app):
        app.state.response = ('[{"id":1,"name":"Linen shirt"}]', 200, JSON | {"x-frame-options": "DENY"})
        first, second = ([*call_headers(app, "find_products"), *BROWSER] for _ in range(2))
        request(app, "/shops/1/products", headers=first)
        files = files_run(lambda: request(app, "/shops/1/products", headers=second))
        assert app.spans()[-1].attributes["webmcp.outcome"] == "ok"
        return files

    short, full = map(files_of, sites)
    assert len(short) <= 14, short
    assert len(full) > 14


BODIES = [
    *map(json.dumps, [{"a": [1, 2], "é": "\n"}, [], {"total": 0}, None, "text", 7, {"note": "x" * 400}]),
    '{"name":"Hat","price":1.5,"tags":[]}',
    '[{"name":"Hat"}]\n',
    '{"items":[]}',
    '{"id":12345678901234567890}',
    '{"ratio":NaN}',
    '{"api_key":"Zk3Vq8LmT1xB7nRw99"}',
    '{"\\u0061pi_\\u006bey":"Zk3Vq8LmT1xB7nRw99"}',
    '{"formid":"plain"}',
    f'{{"who":"{SESSION}"}}',
    '{"sent":"Zk3Vq8LmT1xB7nRw"}',
    '{"url":"/a?token=Zk3Vq8LmT1xB7nRw99"}',
    '{"a":"\\ud83d"}',
    '{"success":false}',
    '{"cut":[1,',
    '{"a":1} and more',
    '\ufeff{"a":1}',
    b'{"a":"\xe9"}',
    "",
]
HEADERS = [
    {"link": '</page/2>; rel="next"'},
    {"x-total-count": "40"},
    {"set-cookie": "session=Qw7Er8Ty9Ui0Op1As2", "cache-control": "public, max-age=60", "vary": "Cookie"},
    {"content-disposition": "attachment"},
    {"content-type": "application/json; charset=latin-1"},
    {"content-type": "text/plain"},
    {"hx-redirect": "/"},
    {"access-control-allow-origin": "*"},
]


@pytest.mark.parametrize(
    "response",
    [
        *((body, 200, JSON) for body in BODIES),
        *(('{"née":"Qw7Er8Ty9Ui0Op1As2"}', 200, JSON | headers) for headers in HEADERS),
        *(('{"a":1}', status, JSON | {"location": "/"}) for status in (201, 303, 404, 500)),
    ],
)
def test_both_paths_give_the_same_answer_and_span(sites, response):
    def call(app):
        app.state.response, before = response, len(app.spans())
        headers = [*call_headers(app, "find_products"), *BROWSER, (b"origin", b"http://shop")]
        reply = request(app, "/shops/1/products", headers=headers)
        spans = [dict(span.attributes) | {"gen_ai.tool.call.id": ""} for span in app.spans()[before:]]
        return reply.status, [pair for pair in reply.headers if pair[0] != b"webmcp-for"], reply.body, spans

    short, full = map(call, sites)
    assert short == full


def test_a_plain_read_does_not_reach_an_earlier_route(sites):
    app = sites[0]
    refused = request(app, "/orders/export", headers=call_headers(app, "read_order")).json()
    assert (refused["code"], refused["outcome"]) == ("invalid_arguments", "not_dispatched")


def test_a_retry_of_a_plain_read_is_answered_but_recorded_once(sites):
    app, before = sites[0], len(sites[0].spans())
    headers = call_headers(app, "read_order")
    assert [request(app, "/orders/7", headers=headers).json() for _ in range(2)] == [{"number": "7"}] * 2
    assert [span.attributes["order"] for span in app.spans()[before:]] == ["7"]
