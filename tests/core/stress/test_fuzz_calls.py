"""Whatever a client sends and an endpoint answers, the result is bounded JSON and one span."""

import json
import secrets

from fastapi import Body, Response
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.core.sdk.apps import Site, temporary_store
from tests.core.stress.wire import call_headers, request
from webmcp_sdk import webmcp_tool

LIMIT = 300

app = Site(store=temporary_store(), max_result_chars=LIMIT)
responses = []


@app.get("/read")
@webmcp_tool
async def read():
    return responses.pop() if responses else {}


@app.post("/write")
@webmcp_tool
async def write(note: str = Body("", embed=True)):
    return {}


def values(leaves):
    return st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | leaves,
        lambda inner: st.lists(inner, max_size=5) | st.dictionaries(leaves, inner, max_size=5),
        max_leaves=12,
    )


def spans_of(action):
    before = len(app.spans())
    return action(), len(app.spans()) - before


NAMES = [b"webmcp-" + name for name in b"tool revision call journey index page age hop".split()]
header_values = st.binary(max_size=30) | st.sampled_from(
    [b"", b"0", b"1", b"-1", b"9" * 9, b"9" * 5_000, b"read", b"write", b"gone", b"a" * 12, b"/\n", b"/?a"]
)
bodies = st.one_of(
    st.binary(max_size=20),
    st.just(b" " * 300_000),
    values(st.text(max_size=5)).map(lambda value: json.dumps({"note": value}).encode()),
    st.sampled_from([33, 950, 5_000]).map(lambda depth: b"[" * depth + b"]" * depth),
)


@settings(max_examples=150)
@given(
    st.sampled_from([("GET", "read"), ("POST", "write"), ("HEAD", "read"), ("POST", "read")]),
    st.dictionaries(st.sampled_from(NAMES), st.none() | header_values, max_size=2),
    st.lists(st.tuples(st.sampled_from(NAMES), header_values), max_size=1),
    bodies,
    st.binary(max_size=10),
)
def test_any_call_gets_an_answer_that_is_no_server_error(route, changes, extra, body, query):
    method, tool = route
    named = dict(call_headers(app, tool)) | changes | {b"content-type": b"application/json"}
    headers = [*((name, value) for name, value in named.items() if value is not None), *extra]
    reply, spans = spans_of(lambda: answer(f"/{tool}", method, headers, body, query))
    assert reply.values(b"webmcp-answer")
    assert reply.status == 200 or reply.json()["isError"]
    assert reply.status < 500
    assert spans <= 1


def answer(path, method, headers, body, query):
    return request(app, path, method=method, headers=headers, body=body, query_string=query)


FIELDS = ["tool", "call", "journey", "index", "page", "outcome", "code", "milliseconds"]
FIELDS += ["chars", "form", "invalid", "unknown", "other"]
plausible = st.sampled_from(
    ["ok", "unknown", "timeout", "write", "/", True, 10**30, -1, ["note"], ["\ud800"]]
)


@settings(max_examples=150)
@given(
    st.dictionaries(st.sampled_from(FIELDS), plausible | values(st.text(max_size=70)), max_size=2),
    st.just(b"") | st.binary(max_size=3),
    st.integers(0, 200),
)
def test_any_report_is_one_span_or_is_refused(changes, noise, place):
    report = {"tool": "read", "call": secrets.token_hex(16), "journey": "j", "index": 1, "page": "/"}
    text = json.dumps(report | {"outcome": "not_dispatched", "code": "declined"} | changes).encode()
    body = text[:place] + noise + text[place:]
    reply, spans = spans_of(lambda: request(app, "/_webmcp/report", method="POST", body=body))
    assert (reply.status, spans) in ((204, 1), (400, 0), (413, 0))


def result_of(response):
    responses.append(response)
    reply, spans = spans_of(lambda: request(app, "/read", headers=call_headers(app, "read")))
    assert spans == 1
    return reply


def is_part_of(part, whole):
    if isinstance(whole, dict):
        return all(is_part_of(item, whole[key]) for key, item in part.items())
    if isinstance(whole, list):
        return len(part) <= len(whole) and all(map(is_part_of, part, whole))
    if isinstance(whole, str):
        return whole.startswith(part)
    # A number that JavaScript would spoil is text, which is whole or empty.
    return part == "" or json.dumps(whole) in (part, json.dumps(part))


# With so few letters, no text is a secret's name, which would be masked and not cut.
short_text = st.text(
    st.characters(codec="utf-8", exclude_categories=["L"], include_characters="xé髙"), max_size=4
)
long_text = st.builds(str.__mul__, short_text, st.sampled_from([1, 1, 20, 200]))
collections = st.builds(
    lambda value, size, keyed: dict.fromkeys(map(str, range(size)), value) if keyed else [value] * size,
    values(long_text),
    st.sampled_from([2, 39, 41]),
    st.booleans(),
)


@settings(max_examples=150)
@given(values(long_text) | collections)
@example({str(key): 10**20 for key in range(6)} | {"text": "x" * LIMIT})
def test_any_json_is_cut_to_a_part_of_itself_within_the_limit(value):
    reply = result_of(Response(json.dumps(value), media_type="application/json"))
    result, whole = reply.json(), value if isinstance(value, dict) else {"result": value}
    assert len(reply.body.decode()) <= LIMIT
    was_cut = result.pop("truncated", None)
    assert is_part_of(result, whole)
    assert was_cut or result.keys() == whole.keys()


MEDIA = ["application/json", "application/x-ndjson", "text/html", "text/plain", "image/png", ""]
CHARSETS = ["", "; charset=utf-16", "; charset=utf-7", "; charset=hex", "; charset=idna", "; charset=none"]
pieces = st.sampled_from(
    [b'{"detail":', b'[{"loc":["body"],"msg":1}]', b"}", b"1e999", b"<svg><p hidden>", b"\n"]
)


@settings(max_examples=100)
@given(
    st.lists(pieces | st.binary(max_size=6), max_size=4).map(b"".join),
    st.sampled_from([200, 204, 303, 304, 400, 422]),
    st.sampled_from(MEDIA),
    st.sampled_from(CHARSETS),
)
def test_any_response_becomes_a_result(body, status, media_type, charset):
    reply = result_of(Response(body, status, {"content-type": media_type + charset}))
    result = reply.json()
    if result.get("code") == "network":  # the body is only the start of some JSON
        assert (status < 300, "json" in media_type, "cut short" in result["error"]) == (True, True, True)
    else:
        assert reply.status < 500
        assert result.get("isError", False) == (status >= 300)
