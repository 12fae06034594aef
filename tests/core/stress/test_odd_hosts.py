"""Responses and requests that are legal but rare."""

import asyncio
import gzip
import json

import pytest
import zstandard
from fastapi import Body, Response
from fastapi.responses import StreamingResponse

from tests.core.sdk.apps import PAGE, Site
from tests.core.sdk.test_pages import TAG
from tests.core.stress.wire import HTML, NAVIGATION, Pages, call_headers, request
from webmcp_sdk import webmcp_tool

BYTES = PAGE.encode()
MARKED = BYTES.replace(b"</head>", b"|</head>")
pages = Pages()


@pytest.mark.parametrize("content_type", [b"content-type", b"Content-Type"])
def test_a_pages_header_names_may_have_capitals(content_type):
    packed = gzip.compress(BYTES)
    headers = [
        (content_type, b"text/html"),
        (b"Content-Length", b"%d" % len(packed)),
        (b"Content-Encoding", b"gzip"),
        (b"Content-Security-Policy", b"script-src 'nonce-abc'"),
    ]
    page = gzip.decompress(pages.serve([packed], headers, headers=NAVIGATION).body)
    assert TAG.sub(b"|", page) == MARKED
    assert b'nonce="abc"' in page


def test_a_tools_header_names_may_have_capitals():
    app, response = Site(), Response()
    response.body = b'{"a": 1}'
    response.raw_headers = [
        (b"Content-Type", b"application/json"),
        (b"Content-Length", b"8"),
        (b"Cache-Control", b"public, max-age=60"),
    ]
    app.get("/read")(webmcp_tool(name="read")(lambda: response))
    reply = request(app, "/read", headers=call_headers(app, "read"))
    assert (reply.json(), reply.values(b"cache-control")) == ({"a": 1}, [b"no-store"])


@pytest.mark.parametrize("content_type", [b"text/html", b"text/plain"])
def test_headers_may_be_an_iterator(content_type):
    headers = [(b"set-cookie", b"a=1"), (b"content-type", content_type)]
    assert pages.serve([BYTES], iter(headers)).headers == headers


def test_an_empty_error_page_stays_empty_so_that_the_browser_shows_its_own():
    assert pages.serve([b""], status=404, headers=NAVIGATION).body == b""


def test_a_body_sent_by_an_extension_follows_its_headers():
    start = {"type": "http.response.start", "status": 200, "headers": [HTML]}
    opening = {"type": "http.response.body", "body": b"<!doctype html>", "more_body": True}
    messages = [start, opening, {"type": "http.response.zerocopysend", "file": 7}]
    assert pages.send(messages).messages == messages


def test_trailers_follow_the_tagged_page():
    start = {"type": "http.response.start", "status": 200, "headers": [HTML], "trailers": True}
    trailers = {"type": "http.response.trailers", "headers": [(b"server-timing", b"db;dur=1")]}
    reply = pages.send([start, {"type": "http.response.body", "body": BYTES}, trailers])
    assert (reply.messages[0]["trailers"], reply.messages[-1]) == (True, trailers)
    assert TAG.sub(b"|", reply.body) == MARKED


def unpack_zstd(data):
    return zstandard.ZstdDecompressor().decompressobj(read_across_frames=True).decompress(data)


@pytest.mark.parametrize("joined", [False, True])
@pytest.mark.parametrize(
    ("coding", "pack", "unpack"),
    [(b"gzip", gzip.compress, gzip.decompress), (b"zstd", zstandard.compress, unpack_zstd)],
)
def test_a_page_that_was_compressed_piece_by_piece_stays_whole(coding, pack, unpack, joined):
    pieces = [pack(BYTES[:40]), pack(BYTES[40:])]
    reply = pages.serve([b"".join(pieces)] if joined else pieces, [HTML, (b"content-encoding", coding)])
    assert TAG.sub(b"|", unpack(reply.body)) == MARKED


def test_a_page_that_was_compressed_twice_is_left_alone():
    packed = gzip.compress(gzip.compress(BYTES))
    headers = [HTML, *[(b"content-encoding", b"gzip")] * 2]
    assert pages.serve([packed], headers, headers=NAVIGATION).body == packed


def test_a_head_tag_beyond_the_scan_keeps_its_attributes():
    page = b'<!doctype html><html><head data-state="%s">' % (b"x" * 20_000)
    assert pages.serve([page]).body == page


@pytest.mark.parametrize("root", ["//other.example", "other.example"])
def test_no_root_path_points_the_tag_at_another_host(root):
    assert b'src="/other.example/_webmcp/' in pages.serve([BYTES], root_path=root).body


def test_a_busy_endless_stream_gives_what_came_in_time():
    app = Site()

    @app.get("/feed")
    @webmcp_tool(timeout=0.3)
    def feed():
        async def lines():
            while True:
                yield b"x"
                await asyncio.sleep(0)

        return StreamingResponse(lines(), media_type="text/plain")

    result = request(app, "/feed", headers=call_headers(app, "feed"), asgi={"spec_version": "2.4"}).json()
    assert result.keys() == {"result", "truncated"}


def test_a_stream_that_never_waits_does_not_hold_up_other_requests():
    app, others_ran = Site(), []

    @app.get("/feed")
    @webmcp_tool
    def feed():
        async def lines():
            asyncio.get_running_loop().call_soon(others_ran.append, True)
            for _ in range(5_000):
                yield b""
            yield b"yes" if others_ran else b"no"

        return StreamingResponse(lines(), media_type="text/plain")

    assert request(app, "/feed", headers=call_headers(app, "feed")).json() == {"result": "yes"}


def test_a_number_beyond_a_floats_range_stays_json():
    app, response = Site(), Response(b"[1e999]", media_type="application/json")
    app.get("/read")(webmcp_tool(name="read")(lambda: response))
    assert request(app, "/read", headers=call_headers(app, "read")).json() == {"result": ["Infinity"]}


def test_arguments_with_too_many_secrets_to_search_for_are_not_captured(monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    app = Site()

    @app.post("/write")
    @webmcp_tool
    def write(password: list[str] = Body(), notes: list[str] = Body()):
        return notes

    words = [f"word{number}" for number in range(1_000)]
    headers = [*call_headers(app, "write"), (b"content-type", b"application/json")]
    body = json.dumps({"password": words, "notes": words}).encode()
    assert request(app, "/write", method="POST", headers=headers, body=body).status == 200
    captured = app.spans(1)[0].attributes
    assert captured["gen_ai.tool.call.arguments"] == captured["gen_ai.tool.call.result"] == '"[redacted]"'
