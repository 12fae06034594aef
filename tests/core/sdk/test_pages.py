"""The tag reaches every whole page, and nothing else about a response changes."""

import gzip
import re
import zlib

import brotli
import pytest
import zstandard
from fastapi import FastAPI, Request, Response
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import HTMLResponse, StreamingResponse
from fastapi.staticfiles import StaticFiles
from fastapi.templating import Jinja2Templates
from fastapi.testclient import TestClient
from jinja2 import DictLoader, Environment

from tests.core.sdk.apps import PAGE, Site
from webmcp_sdk import webmcp_tool

TAG = re.compile(rb'<script src="[^"]*/_webmcp/tools\.js\?[vw]=\w+" defer( nonce="[^"]+")?></script>')
NAVIGATION = {"Sec-Fetch-Dest": "document"}


def fetch(response, headers=None, **options):
    """The response's headers and its undecoded bytes."""
    app = Site(**options)
    app.get("/page")(lambda: response)
    with TestClient(app).stream("GET", "/page", headers=headers) as answer:
        body = b"".join(answer.iter_raw())
    assert int(answer.headers.get("content-length", len(body))) == len(body)
    return answer.headers, body


@pytest.mark.parametrize("chunk", [1, 7, 10_000])
@pytest.mark.parametrize(
    "page",
    [
        b"<!DOCTYPE html>\n<html lang=en>\n<HEAD>|<base href='//cdn.example/'></head><body>x",
        b"<!doctype html><title>No head</title>|<header>x</header>",
        b"\xef\xbb\xbf<!-- <head> --><!doctype html><html data-x='a>b'>|<body>caf\xe9",
        b'<?xml version="1.0"?><html><!-- x --><head profile="a">|</head>',
        b"<html>|",
        b"<html><head><title>x</title><script>a</script><link><!--[if]><!--><script>/*<![C*/</script>|",
        b"<html><head><meta charset=utf-8><base href=/><script>'</head>'</script><!-- x --><link>| </head>",
        b"<html><head><style>a>b{}</style>|<script><!--<script></script>--></script></head>",
        b"<html><head><link>|<meta http-equiv=Content-Security-Policy content=\"script-src 'none'\">",
        b'<html><head><meta http-equiv=content-security-policy content="default-src &#x27;self&#x27;">|<p>',
    ],
)
def test_a_whole_page_gets_one_tag_however_it_is_streamed(page, chunk):
    plain = page.replace(b"|", b"")
    chunks = [plain[start : start + chunk] for start in range(0, len(plain), chunk)]
    _, body = fetch(StreamingResponse(iter(chunks), media_type="text/html"))
    assert TAG.sub(b"|", body) == page


def test_another_encoding_stays_intact():
    page = "<!doctype html><head><title>店</title>".encode("shift_jis")
    _, body = fetch(Response(page, media_type="text/html; charset=shift_jis"))
    assert TAG.sub(b"|", body) == page + b"|"


@pytest.mark.parametrize(("encoding", "charset"), [("utf-16", "utf-8"), ("utf-16-be", "UTF-16BE")])
def test_a_page_in_utf16_is_skipped_and_logged(encoding, charset, caplog):
    page = "<!doctype html><head><title>店</title>".encode(encoding)
    _, body = fetch(Response(page, media_type=f"text/html; charset={charset}"))
    assert body == page
    assert "Pages in UTF-16 get no WebMCP tag" in caplog.text


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("coding", "pack", "unpack"),
    [
        ("gzip", gzip.compress, gzip.decompress),
        ("deflate", zlib.compress, zlib.decompress),
        ("br", brotli.compress, brotli.decompress),
        ("zstd", zstandard.compress, lambda data: zstandard.decompress(data, 10**6)),
    ],
)
def test_compressed_pages(coding, pack, unpack, streamed):
    packed, headers = pack(PAGE.encode()), {"Content-Encoding": coding}
    pieces = iter([packed[:5], packed[5:60], packed[60:]])
    response = (
        StreamingResponse(pieces, 200, headers, "text/html")
        if streamed
        else HTMLResponse(packed, 200, headers)
    )
    answered, body = fetch(response, {"Accept-Encoding": coding})
    assert answered["content-encoding"] == coding
    assert TAG.sub(b"|", unpack(body)).decode() == PAGE.replace("</head>", "|</head>")


@pytest.mark.parametrize(
    "response",
    [
        HTMLResponse("<tr><td>A fragment</td></tr>"),
        HTMLResponse("<header>Not a head</header>"),
        HTMLResponse(""),
        HTMLResponse(gzip.compress(b"<li>fragment"), headers={"Content-Encoding": "gzip"}),
        HTMLResponse(b"not gzip", headers={"Content-Encoding": "gzip"}),
        HTMLResponse(PAGE, headers={"Content-Encoding": "unheard-of"}),
        HTMLResponse(PAGE, headers={"Content-Disposition": "attachment"}),
        HTMLResponse(PAGE, headers={"Content-Security-Policy": "script-src 'none'"}),
        HTMLResponse(PAGE, headers={"Content-Security-Policy": "sandbox"}),
        HTMLResponse(PAGE, 206),
        HTMLResponse('<!doctype html><script src="/_webmcp/tools.js" defer></script>'),
        Response(PAGE, media_type="text/plain"),
        Response('{"a":1}', media_type="application/json", headers={"ETag": '"1"'}),
    ],
)
def test_everything_else_is_byte_for_byte_as_before(response):
    raw_headers = list(response.raw_headers)
    headers, body = fetch(response)
    assert (headers.raw, body) == (raw_headers, response.body)


def test_a_bare_snippet_is_a_page_when_the_browser_navigates_to_it():
    assert TAG.sub(b"|", fetch(HTMLResponse("<h1>Hi</h1>"), NAVIGATION)[1]) == b"|<h1>Hi</h1>"


def test_middleware_added_before_or_after_makes_no_difference():
    app = Site()
    app.add_middleware(GZipMiddleware, minimum_size=1)
    response = TestClient(app).get("/")
    assert response.headers["content-encoding"] == "gzip"
    assert len(TAG.findall(response.content)) == 1


def static_site(directory, description, **options):
    app = Site(**options)
    app.get("/hello")(webmcp_tool(name="hello", description=description)(lambda: "hi"))
    app.mount("/app", StaticFiles(directory=directory, html=True))
    return TestClient(app, headers=NAVIGATION)


def test_a_static_page_is_revalidated_until_the_tools_change(tmp_path):
    (tmp_path / "index.html").write_text(PAGE)
    untagged = static_site(tmp_path, "One.", inject=False).get("/app/")
    site = static_site(tmp_path, "One.")
    first = site.get("/app/", headers={"If-None-Match": untagged.headers["etag"]})
    assert TAG.search(first.content)
    cached = {"If-None-Match": first.headers["etag"], "If-Modified-Since": first.headers["last-modified"]}
    again = site.get("/app/", headers=cached)
    assert (again.status_code, again.headers["etag"]) == (304, first.headers["etag"])
    deployed = static_site(tmp_path, "Two.").get("/app/", headers=cached)
    assert TAG.search(deployed.content)[0] != TAG.search(first.content)[0]


def test_a_mounted_apps_page_points_at_the_root():
    app, inner = Site(root_path="/shop"), FastAPI()
    inner.get("/")(lambda: HTMLResponse(PAGE))
    app.mount("/admin", inner)
    assert 'src="/shop/_webmcp/tools.js' in TestClient(app).get("/shop/admin/").text


def test_the_template_function_places_the_tag_by_hand():
    source = {"page": "<!doctype html><p>{{ webmcp_script(nonce=nonce) }}"}
    templates = Jinja2Templates(env=Environment(loader=DictLoader(source), autoescape=True))
    app = Site(inject=False, templates=templates, root_path="/shop")

    @app.get("/page")
    def page(request: Request):
        return templates.TemplateResponse(request, "page", {"nonce": '"><b>'})

    body = TestClient(app).get("/shop/page").content
    assert TAG.sub(b"|", body) == b"<!doctype html><p>|"
    assert b'src="/shop/_webmcp/' in body
    assert not TAG.search(TestClient(app).get("/shop/").content)


def test_the_origin_trial_token_goes_with_pages_only():
    assert fetch(HTMLResponse(PAGE), origin_trial="AbC+/=")[0]["origin-trial"] == "AbC+/="
    assert "origin-trial" not in fetch(Response("{}"), origin_trial="AbC+/=")[0]
