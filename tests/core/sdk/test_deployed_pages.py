"""Pages as browsers, caches and front-end frameworks really ask for them."""

import pytest
from fastapi import Request
from fastapi.responses import HTMLResponse, Response, StreamingResponse
from fastapi.staticfiles import StaticFiles
from fastapi.testclient import TestClient

from tests.core.sdk.apps import PAGE, Site, failed
from tests.core.sdk.test_pages import NAVIGATION, TAG
from tests.core.stress.wire import HTML, Pages
from tests.end_to_end.programs import ROOT
from tests.servers import wait_until
from webmcp_sdk import webmcp_tool
from webmcp_sdk.testing import ToolClient

FETCH = "url => fetch(url).then((response) => response.text())"
FILE = PAGE.replace("</h1>", "</h1>" + "<p>text" * 500)


def site(directory=None, **options):
    app = Site(**options)
    app.get("/hello")(webmcp_tool(name="hello")(lambda: "hi"))
    if directory:
        for name in ("page.html", "v1.2/index.html", "notes.txt"):
            (directory / name).parent.mkdir(exist_ok=True)
            (directory / name).write_text(FILE)
        app.mount("/files", StaticFiles(directory=directory, html=True))
    return app


@pytest.mark.parametrize("caching", ["max-age=600", "no-cache"])
def test_a_script_fetches_the_apps_own_bytes_and_the_page_keeps_its_tools(open_tab, tmp_path, caching):
    app = site(tmp_path)

    @app.middleware("http")
    async def cache(request, call_next):
        response = await call_next(request)
        response.headers["Cache-Control"] = caching
        return response

    tab = open_tab(app, "/files/page.html")
    for path in ("/files/page.html", "/files/v1.2/") * 2:
        assert tab.js(FETCH, path) == FILE
        assert list(tab.goto("/").goto(path).tools()) == ["hello"]


def test_a_page_that_comes_through_a_service_worker_has_its_tools(open_tab):
    app = site()
    worker = "onfetch = (event) => event.respondWith(fetch(event.request))"
    app.get("/worker.js")(lambda: Response(worker, media_type="text/javascript"))
    tab = open_tab(app)
    tab.js("navigator.serviceWorker.register('/worker.js'), navigator.serviceWorker.ready.then(() => 0)")
    assert tab.goto("/?again").js("!!navigator.serviceWorker.controller")
    assert (list(tab.tools()), tab.js(FETCH, "/")) == (["hello"], PAGE)


@pytest.mark.parametrize("wanted", ["bytes=1000-", "bytes=0-9,20-29", f"bytes={len(FILE) + 5}-"])
def test_a_page_is_never_resumed_from_the_file_without_the_tag(tmp_path, wanted):
    client = TestClient(site(tmp_path))
    whole = client.get("/files/page.html")
    for condition in ({}, {"If-Range": whole.headers["last-modified"]}):
        again = client.get("/files/page.html", headers={"Range": wanted} | condition)
        assert (again.status_code, again.content) == (200, whole.content)


@pytest.mark.parametrize(("path", "headers"), [("notes.txt", {}), ("page.html", {"Sec-Fetch-Dest": "empty"})])
def test_what_gets_no_tag_still_resumes(tmp_path, path, headers):
    part = TestClient(site(tmp_path)).get(f"/files/{path}", headers={"Range": "bytes=1000-"} | headers)
    assert (part.status_code, part.text) == (206, FILE[1000:])


@pytest.mark.parametrize(
    ("headers", "seen"),
    [
        (NAVIGATION, None),
        ({"Accept": "text/html,*/*"}, None),
        ({}, "bytes=5-"),
        ({"Sec-Fetch-Dest": "video"}, "bytes=5-"),
        ({"Sec-Fetch-Dest": "empty", "Sec-Fetch-Mode": "navigate"}, "bytes=5-"),  # a resumed download
    ],
)
def test_the_app_runs_once_and_sees_a_range_unless_a_page_is_wanted(headers, seen):
    app, ranges = site(), []

    @app.get("/files/7")
    def download(request: Request):
        ranges.append(request.headers.get("range"))
        return HTMLResponse(PAGE, 206 if ranges[-1] else 200)

    TestClient(app).get("/files/7", headers={"Range": "bytes=5-"} | headers)
    assert ranges == [seen]


def test_a_cached_page_gets_a_renewed_trial_token(tmp_path):
    for inject in (True, False):
        first = TestClient(site(tmp_path, origin_trial="QQ==", inject=inject), headers=NAVIGATION)
        renewed = TestClient(site(origin_trial=["Qg==", "Qw=="], inject=inject), headers=NAVIGATION)
        renewed.app.mount("/files", StaticFiles(directory=tmp_path))
        cached = {"If-None-Match": first.get("/files/page.html").headers["etag"]}
        again = renewed.get("/files/page.html", headers=cached)
        assert (again.status_code, again.headers["origin-trial"]) == (304, "Qg==, Qw==")


def test_the_start_of_a_head_is_sent_before_the_rest_is_ready():
    reply = Pages().serve(
        [b"<!doctype html><html><head><link href=a><title>", b"Late</title></head>"], [HTML]
    )
    assert reply.messages[1]["body"] == b"<!doctype html><html><head><link href=a>"
    assert TAG.sub(b"|", reply.messages[2]["body"]) == b"<title>Late</title>|</head>"


def signed_in(request: Request):
    return True


@pytest.mark.parametrize("options", [{}, {"when": signed_in}])
def test_tools_load_under_an_integrity_policy(open_tab, options):
    app = site()
    app.get("/mine")(webmcp_tool(name="mine", **options)(lambda: "hi"))
    app.get("/strict")(
        lambda: HTMLResponse(PAGE, headers={"Integrity-Policy": "blocked-destinations=(script)"})
    )
    tab = open_tab(app, "/strict")
    wait_until(lambda: list(tab.tools()) == ["hello", "mine"])
    assert tab.errors == []


@pytest.mark.parametrize("chunk", [11, 10_000])
def test_react_hydrates_the_whole_document(open_tab, chunk):
    page = b"""<!doctype html><html><head><meta charset="utf-8"><title>Shop</title></head><body><h1>Shop</h1>
        <script src="/modules/react/umd/react.production.min.js"></script>
        <script src="/modules/react-dom/umd/react-dom.production.min.js"></script>
        <script>
          const h = React.createElement, served = document.querySelector("h1");
          const Page = () => {
            React.useLayoutEffect(() => void (window.kept = document.querySelector("h1") == served), []);
            const head = h("head", null, h("meta", { charSet: "utf-8" }), h("title", null, "Shop"));
            return h("html", null, head, h("body", null, h("h1", null, "Shop")));
          };
          ReactDOM.flushSync(() => ReactDOM.hydrateRoot(document, h(Page)));
        </script></body></html>"""
    app = site()
    chunks = [page[start : start + chunk] for start in range(0, len(page), chunk)]
    app.get("/react")(lambda: StreamingResponse(iter(chunks), media_type="text/html"))
    app.mount("/modules", StaticFiles(directory=ROOT / "node_modules"))
    tab = open_tab(app, "/react")
    wait_until(lambda: tab.js("'kept' in window"))
    assert (tab.js("kept"), tab.errors, list(tab.tools())) == (True, [], ["hello"])


def test_a_success_that_no_gate_admitted_is_not_given_to_the_agent(caplog):
    app = site()
    app.post("/pay")(webmcp_tool(name="pay")(lambda: "paid"))
    app.get("/mine")(webmcp_tool(name="mine", when=signed_in)(lambda: "hi"))

    @app.middleware("http")
    async def answer_early(request, call_next):
        return Response("early") if request.headers.get("webmcp-tool") else await call_next(request)

    with ToolClient(app) as client:
        assert failed(client.call("pay")) == ("unavailable", "unknown")
        assert failed(client.call("mine")) == ("unavailable", "failed")
        assert client.call("hello") == {"result": "early"}
    assert "pay before it was admitted" in caplog.text


def test_a_second_fault_is_logged_and_a_lasting_one_only_once(caplog):
    def policy(call):
        raise {"hello": KeyError, "other": OSError}[call.name]

    app = site(policy=policy)
    app.get("/other")(webmcp_tool(name="other")(lambda: "hi"))
    with ToolClient(app) as client:
        for name in ("hello", "other") * 3:
            client.call(name)
    assert [record.exc_info[0] for record in caplog.records if record.exc_info] == [KeyError, OSError]
