"""What the agent gets for each kind of response, in Chromium."""

import asyncio
import gc
import itertools
import json
import threading
import tracemalloc
from typing import Annotated

import pytest
from fastapi import BackgroundTasks, Form, HTTPException, Response
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import (
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    StreamingResponse,
)

from tests.core.sdk.apps import Site, failed, temporary_store, unconfirmed
from tests.servers import wait_until
from webmcp_sdk import webmcp_tool

app = Site(login_path="/login", store=temporary_store())
app.add_middleware(GZipMiddleware, minimum_size=1)
handled, received = [], []
background_may_end, background_ended, stream_closed = threading.Event(), threading.Event(), threading.Event()

RESPONSES = {
    "object": (lambda: {"a": 1}, {"a": 1}),
    "list": (lambda: [1, 2], {"result": [1, 2]}),
    "null": (lambda: None, {"result": None}),
    "text": (lambda: PlainTextResponse('{"a": 1}'), {"result": '{"a": 1}'}),
    "nothing": (lambda: Response(status_code=204), {"ok": True}),
    "big": (
        lambda: {"n": [9007199254740993, -(2**53), 2**53 - 1]},
        {"n": ["9007199254740993", str(-(2**53)), 2**53 - 1]},
    ),
    "nan": (lambda: Response('{"n": NaN}', media_type="application/json"), {"n": "NaN"}),
    "png": (lambda: Response(b"\x89PNG" * 25, media_type="image/png"), {"type": "image/png", "size": 100}),
    "download": (
        lambda: PlainTextResponse("a,b", headers={"Content-Disposition": "attachment"}),
        {"type": "text/plain", "size": 3},
    ),
    "lines": (lambda: Response('{"a":1}\n2\n', media_type="application/jsonl"), {"result": [{"a": 1}, 2]}),
    "html": (
        lambda: HTMLResponse(
            "<style>p{}</style><h1>Hi</h1><p>a <b>b</b>\nc<p hidden><i>no</i></p><script>x</script>"
        ),
        {"page": "/respond", "text": "# Hi\na b c"},
    ),
    "latin": (
        lambda: Response("<p>café".encode("latin-1"), media_type="text/html; charset=iso-8859-1"),
        {"page": "/respond", "text": "café"},
    ),
    "to json": (lambda: RedirectResponse("/landing.json"), {"a": 1, "page": "/landing.json"}),
    "to paged": (lambda: RedirectResponse("/paged.json"), {"result": {"page": 2}, "page": "/paged.json"}),
    "twice": (lambda: RedirectResponse("onwards"), {"page": "/thanks", "text": "Thank you"}),
    "elsewhere": (
        lambda: RedirectResponse("https://pay.example/x?y=1"),
        {"redirect": "https://pay.example/x?y=1"},
    ),
}

app.get("/landing.json")(lambda: {"a": 1})
app.get("/paged.json")(lambda: {"page": 2})
app.get("/onwards")(lambda: RedirectResponse("/thanks"))
app.get("/thanks")(lambda: HTMLResponse("<!doctype html><p>Thank you"))
app.get("/account")(lambda: RedirectResponse("/login?next=/account"))
app.get("/circle")(lambda: RedirectResponse("/circle"))


@app.exception_handler(Exception)
def note_exception(request, error):
    handled.append(error)
    return JSONResponse({"detail": str(error)}, 500)


@app.get("/respond")
@webmcp_tool
def respond(kind: str):
    return RESPONSES[kind][0]()


@app.post("/form")
@webmcp_tool
def submit(email: Annotated[str, Form()], to: str = "/thanks", status: int = 303):
    if "@" not in email:
        return HTMLResponse("<!doctype html><p>That is no address")
    return RedirectResponse(to, status)


@app.post("/moved")
def moved(email: Annotated[str, Form()]):
    received.append(email)
    return {"email": email}


@app.get("/status")
@webmcp_tool
def read_status(status: int):
    raise HTTPException(status, "No such order", {"Retry-After": "7"} if status == 429 else None)


@app.get("/crash")
@webmcp_tool
def crashing_read():
    raise ValueError("secret")


@app.post("/crash")
@webmcp_tool
def crashing_write():
    raise ValueError("secret")


@app.get("/huge")
@webmcp_tool
def huge():
    return JSONResponse({"items": [{"n": n, "text": "x" * 80} for n in range(50_000)], "total": 50_000})


@app.get("/endless")
@webmcp_tool
def endless(media_type: str):
    async def chunks():
        try:
            yield b"["
            for _ in itertools.count():
                yield b'"%s",' % (b"x" * 100) * 500
        finally:
            stream_closed.set()

    return StreamingResponse(chunks(), media_type=media_type)


@app.get("/events")
@webmcp_tool(timeout=4)
def events():
    async def ticks():
        while True:
            yield "data: tick\n\n"
            await asyncio.sleep(0.2)

    return StreamingResponse(ticks(), media_type="text/event-stream")


@app.post("/later")
@webmcp_tool
def with_background(tasks: BackgroundTasks):
    tasks.add_task(lambda: background_may_end.wait(30) and background_ended.set())
    return {"queued": True}


@pytest.mark.parametrize("kind", RESPONSES)
def test_responses(tab, kind):
    assert tab.call("respond", kind=kind) == RESPONSES[kind][1]


def test_a_forms_redirect_is_followed_and_its_error_page_claims_nothing(tab):
    assert unconfirmed(tab.call("submit", email="a@b.test")) == {"page": "/thanks", "text": "Thank you"}
    assert unconfirmed(tab.call("submit", email="nope")) == {"page": "/form", "text": "That is no address"}


def test_a_307_repeats_the_write_at_its_new_address(tab):
    assert tab.call("submit", email="a@b.test", to="/moved", status=307) == {
        "email": "a@b.test",
        "page": "/moved",
    }
    assert received == ["a@b.test"]


def test_a_redirect_to_the_login_page(tab):
    assert failed(tab.call("submit", email="a@b.test", to="/login?next=/form")) == (
        "unauthenticated",
        "failed",
    )
    assert unconfirmed(tab.call("submit", email="a@b.test", to="/account")) == {"page": "/login"}


@pytest.mark.parametrize("to", ["/missing", "/circle"])
def test_a_write_whose_landing_page_fails_may_have_happened(tab, to):
    assert unconfirmed(tab.call("submit", email="a@b.test", to=to)) == {"page": to}


@pytest.mark.parametrize(
    ("status", "code"),
    [(400, "rejected"), (401, "unauthenticated"), (403, "forbidden"), (404, "not_found"), (409, "conflict")],
)
def test_a_refusal_keeps_its_text(tab, status, code):
    result = tab.call("read_status", status=status)
    assert (failed(result), result["error"]) == ((code, "failed"), "No such order")


def test_the_hosts_own_limit_says_when_to_retry(tab):
    result = tab.call("read_status", status=429)
    assert failed(result) == ("rate_limited", "failed")
    assert "7 seconds" in result["error"]


@pytest.mark.parametrize(("tool", "outcome"), [("crashing_read", "failed"), ("crashing_write", "unknown")])
def test_an_exception_reaches_the_host_but_not_the_agent(tab, tool, outcome):
    handled.clear()
    result = tab.call(tool)
    assert failed(result) == ("server_error", outcome)
    assert "secret" not in result["error"]
    assert [str(error) for error in wait_until(lambda: handled)] == ["secret"]


def test_a_huge_result_is_cut_at_whole_items(tab):
    result = tab.call("huge")
    kept = len(result["items"])
    assert 15_000 < len(json.dumps(result, separators=(",", ":"))) <= 16_000
    assert result["items"] == [{"n": n, "text": "x" * 80} for n in range(kept)]
    assert result["total"] == 50_000
    assert f"{50_000 - kept} of 50000 items" in result["truncated"]


@pytest.mark.parametrize("media_type", ["application/json", "text/plain", "video/mp4"])
def test_an_endless_stream_is_stopped_in_bounded_memory(tab, media_type):
    stream_closed.clear()
    handled.clear()
    tracemalloc.start()
    try:
        result = tab.call("endless", media_type=media_type)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 80_000_000
    assert len(json.dumps(result)) < 17_000
    assert result["size"].startswith("over") if media_type == "video/mp4" else "Narrow" in result["truncated"]
    wait_until(
        lambda: gc.collect() >= 0 and stream_closed.is_set()
    )  # Starlette leaves the generator to the collector
    assert not handled


def test_a_slow_stream_gives_what_it_has_before_the_timeout(tab):
    result = tab.call("events")
    assert result["result"].startswith("data: tick\n\n")
    assert "unfinished stream" in result["truncated"]


def test_the_result_and_the_span_do_not_wait_for_a_background_task(tab):
    assert tab.call("with_background") == {"queued": True}
    assert app.spans()[-1].name == "execute_tool with_background"
    assert not background_ended.is_set()
    background_may_end.set()
    assert background_ended.wait(20)
