"""The script as served, and as it registers tools under different pages and hosts."""

import gzip
from datetime import date

import pytest
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.testclient import TestClient
from flask import Flask
from pydantic import BaseModel, Field

from tests.core.sdk.apps import PAGE, Site, failed
from tests.servers import serving, wait_until
from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.flask import WebMCP as FlaskWebMCP
from webmcp_sdk.testing import ToolClient

HOSTILE = "Ends </script><script>alert(1)</script> \"quoted\" 'too' \u2028 `${x}` <!--"
HAS_CALL_SCRIPT = "performance.getEntriesByType('resource').some(({name}) => name.includes('?calls='))"
STAND_IN = """
    window.registered = [];
    const registerTool = (tool) => { registered.push(tool); return new Promise(() => {}); };
    Object.defineProperty(%s, "modelContext", { value: Object.freeze({ registerTool }) });
"""


def two_tools(page=PAGE, **options):
    app = Site(page, **options)
    app.get("/b")(webmcp_tool(name="beta", description=HOSTILE)(lambda: {"tool": "beta"}))
    app.get("/a")(webmcp_tool(name="alpha")(lambda: {"tool": "alpha"}))
    return app


def test_tools_are_ready_at_load_and_the_next_visit_needs_no_request(open_tab):
    app, served = two_tools(), []

    async def counting(scope, receive, send):
        served.append(scope.get("path", ""))
        await app(scope, receive, send)

    tab = open_tab(counting)
    assert list(tab.tools()) == ["alpha", "beta"]
    assert tab.tools()["beta"]["description"] == HOSTILE
    wait_until(lambda: tab.js(HAS_CALL_SCRIPT))
    assert list(tab.goto("/?again").tools()) == ["alpha", "beta"]
    wait_until(lambda: tab.js(HAS_CALL_SCRIPT))
    assert [path for path in served if "_webmcp" in path] == ["/_webmcp/tools.js"] * 2
    assert tab.errors == []
    assert app.spans() == []


@pytest.mark.parametrize(
    "policy",
    [
        "default-src 'self'",
        "script-src 'nonce-r4nd0m' 'strict-dynamic'; base-uri 'none'",
        "script-src 'nonce-r4nd0m'",
        "script-src 'self'; require-trusted-types-for 'script'; trusted-types 'none'",
    ],
)
def test_content_security_policies(open_tab, policy):
    app = two_tools()

    @app.middleware("http")
    async def add_policy(request, call_next):
        response = await call_next(request)
        response.headers["Content-Security-Policy"] = policy
        return response

    tab = open_tab(app)
    assert tab.call("alpha") == {"tool": "alpha"}
    assert tab.errors == []


@pytest.mark.parametrize("policy", ["script-src 'nonce-r4nd0m'", "script-src 'none'", "script-src 'self'"])
def test_a_policy_in_a_meta_tag(open_tab, policy):
    tab = open_tab(two_tools(f'<!doctype html><meta http-equiv=Content-Security-Policy content="{policy}">'))
    assert tab.call("alpha") == {"tool": "alpha"}
    assert tab.errors == []


def test_without_webmcp_it_does_nothing(open_tab, plain_browser):
    tab = open_tab(two_tools(), browser=plain_browser)
    assert tab.js("[document.modelContext, navigator.modelContext, sessionStorage.length]") == [None, None, 0]
    assert tab.errors == []
    assert len([url for url in tab.requests if "_webmcp" in url]) == 1


@pytest.mark.parametrize("holder", ["document", "navigator"])
def test_a_frozen_host_that_never_settles_and_a_script_included_twice(open_tab, plain_browser, holder):
    tag = '<script src="/_webmcp/tools.js" defer></script>'
    tab = open_tab(two_tools(PAGE + tag * 2), browser=plain_browser, init_script=STAND_IN % holder)
    assert tab.js("registered.map(tool => tool.name)") == ["alpha", "beta"]
    assert tab.js("registered[0].execute({})") == {"tool": "alpha"}
    assert tab.errors == []


def test_a_name_that_is_taken_leaves_the_rest(open_tab):
    own = "document.modelContext.registerTool({name: 'alpha', description: 'Own', execute: () => ({n: 1})})"
    tab = open_tab(two_tools(f"{PAGE}<script>{own}</script>"))
    assert (tab.call("alpha"), tab.call("beta")) == ({"n": 1}, {"tool": "beta"})
    assert tab.errors == []


def test_a_page_that_may_not_use_storage_still_has_one_journey(open_tab):
    app = two_tools()
    blocked = "Object.defineProperty(window, 'sessionStorage', { get() { throw new Error('denied'); } })"
    tab = open_tab(app, init_script=blocked)
    assert tab.call("alpha") == tab.call("alpha") == {"tool": "alpha"}
    assert len({span.attributes["session.id"] for span in app.spans(2)}) == 1


def test_another_origin_cannot_load_it(open_tab):
    with serving(two_tools()) as url:
        thief = FastAPI()
        thief.get("/")(
            lambda: HTMLResponse(f'<script src="{url}/_webmcp/tools.js" onerror="refused = true"></script>')
        )
        tab = open_tab(thief)
        assert tab.js("refused") is True
        assert tab.tools() == {}


def test_caching_headers():
    client = TestClient(two_tools())
    source = client.get("/").text.split('src="')[1].split('"')[0]
    assert "immutable" in client.get(source).headers["cache-control"]
    other_version = client.get("/_webmcp/tools.js?v=old")
    assert other_version.headers["cache-control"] == "no-cache"
    assert client.get(source, headers={"If-None-Match": other_version.headers["etag"]}).status_code == 304
    assert client.post(source).status_code == 405


def test_ten_ordinary_tools_fit_the_size_budget():
    app = Site()
    for noun in ("product", "order", "invoice", "customer", "review"):

        def search(query: str, limit: int = 8): ...

        def update(id: int, status: str, note: str | None = None): ...

        app.get(f"/api/{noun}s")(
            webmcp_tool(name=f"find_{noun}s", description=f"Find {noun}s by name.")(search)
        )
        app.post(f"/api/{noun}s/{{id}}")(
            webmcp_tool(name=f"edit_{noun}", description=f"Change a {noun}.")(update)
        )
    with TestClient(app).stream("GET", "/_webmcp/tools.js") as response:
        served = b"".join(response.iter_raw())
    assert gzip.decompress(served).count(b'"revision"') == 10
    assert len(served) <= 7_000


def nested_app(**options):
    app, mounted, outer, inner = (
        Site(**options),
        FastAPI(),
        APIRouter(prefix="/v1"),
        APIRouter(prefix="/shop"),
    )

    @inner.get("/items/{id}", include_in_schema=False)
    @webmcp_tool(navigate="/?seen={id}", pages="/")
    def included(id: int, request: Request):
        return {"path": request.url.path}

    @mounted.post("/notes")
    @webmcp_tool
    def in_mount(request: Request, tenant: str):
        return {"path": request.url.path}

    outer.include_router(inner, prefix="/eu")
    app.include_router(outer, prefix="/api")
    app.mount("/admin", mounted)
    return app


@pytest.mark.parametrize("root", ["", "/behind/proxy"])
def test_each_prefix_appears_once(open_tab, root):
    tab = open_tab(nested_app(root_path=root), root + "/")
    assert tab.call("in_mount", tenant="a") == {"path": f"{root}/admin/notes"}
    assert tab.call("included", id=1) == {"path": f"{root}/api/v1/eu/shop/items/1"}
    tab.do(tab.page.wait_for_url(f"{tab.url}{root}/?seen=1"))


@pytest.mark.parametrize("parent_has_webmcp", [False, True])
def test_an_app_with_its_own_webmcp_can_be_mounted(open_tab, parent_has_webmcp):
    parent = FastAPI()
    parent.mount("/shop", two_tools())
    if parent_has_webmcp:
        WebMCP(parent)
    tab = open_tab(parent, "/shop/")
    assert tab.call("alpha") == {"tool": "alpha"}
    assert tab.errors == []


def test_a_polyfill_that_comes_after_the_load(open_tab, plain_browser):
    tab = open_tab(two_tools(), browser=plain_browser)
    tab.js(f"setTimeout(() => {{ {STAND_IN % 'document'} }}, 500)")
    wait_until(lambda: tab.js("window.registered?.length") == 2)


def test_a_refused_registration_is_told_in_the_console_and_reported(open_tab):
    app, said = two_tools(), []

    @app.middleware("http")
    async def deny_tools(request, call_next):
        response = await call_next(request)
        response.headers["Permissions-Policy"] = "tools=()"
        return response

    tab, reports = open_tab(app, "/openapi.json"), []
    tab.page.on("console", lambda message: said.append(message.text))
    tab.page.on(
        "request", lambda request: request.method == "POST" and reports.append(request.post_data_json)
    )
    tab.goto("/")
    wait_until(lambda: len(reports) == 2)
    assert {(report["tool"], report["refused"]) for report in reports} == {
        ("alpha", "NotAllowedError"),
        ("beta", "NotAllowedError"),
    }
    assert any("refused the tool alpha: NotAllowedError" in text for text in said)


def test_a_schema_that_is_refused_for_its_keywords_is_offered_without_them(open_tab, plain_browser):
    class Stay(BaseModel):
        format: date = Field(description="Arrival.")
        guests: list[date] | None = Field(None, max_length=3)
        nights: int = Field(1, ge=1)

    app = Site()

    @app.post("/stays")
    @webmcp_tool
    def book(stay: Stay): ...

    strict = STAND_IN.replace(
        "registered.push(tool);",
        """if (/"(anyOf|maxItems)"|"format":"/.test(JSON.stringify(tool))) throw new TypeError("keyword");
        registered.push(tool);""",
    )
    tab = open_tab(app, browser=plain_browser, init_script=strict % "document")
    assert tab.js("registered[0].inputSchema.properties") == {
        "format": {"type": "string", "description": "Arrival."},
        "guests": {"type": "array", "items": {"type": "string"}},
        "nights": {"type": "integer", "minimum": 1, "default": 1},
    }
    assert tab.js("registered[0].execute({format: '2027-01-05', guests: null})") == {"result": None}


def test_the_browsers_agent_is_asked_to_wait_for_a_refresh(open_tab):
    tab = open_tab(
        two_tools(), init_script="document.modelContext.waitForToolsUntil = (work) => window.work = work"
    )
    tab.js("document.dispatchEvent(new Event('webmcp:refresh')), work.then(() => {})")
    assert "/_webmcp/tools.json" in tab.requests


def test_results_under_a_polyfill_that_looks_for_mcp_envelopes(open_tab, plain_browser):
    app = Site()
    app.get("/page")(webmcp_tool(name="page")(lambda: {"content": [{"id": 1}], "total": 1}))
    host = STAND_IN.replace("{ registerTool }", "{ registerTool, __isBrowserMcpServer: true }")
    tab = open_tab(app, browser=plain_browser, init_script=host % "document")
    assert tab.js("registered[0].execute({})") == {"result": {"content": [{"id": 1}], "total": 1}}
    refusal = tab.js("registered[0].execute({wrong: 1})")
    assert "wrong: unknown" in refusal.pop("content")[0]["text"]
    assert failed(refusal) == ("invalid_arguments", "not_dispatched")


def test_tools_are_ready_without_the_second_script_and_a_call_fetches_it_again(open_tab):
    app, is_down = two_tools(), [True]

    async def failing(scope, receive, send):
        is_refused = is_down and scope.get("query_string", b"").startswith(b"calls=")
        await (Response(status_code=502) if is_refused else app)(scope, receive, send)

    tab = open_tab(failing)
    assert list(tab.tools()) == ["alpha", "beta"]
    result = tab.call("alpha")
    assert (result["code"], result["outcome"]) == ("network", "not_dispatched")
    assert app.spans(1)[0].attributes["error.type"] == "network"
    is_down.clear()
    assert tab.call("alpha") == {"tool": "alpha"}


def test_another_versions_second_script_is_not_served():
    response = TestClient(two_tools()).get("/_webmcp/tools.js?calls=000000000000")
    assert (response.status_code, response.headers["cache-control"]) == (404, "no-store")


def test_tool_client_sends_secure_cookies_to_a_local_site():
    app = Site()

    @app.get("/visit")
    @webmcp_tool
    def visit(request: Request, response: Response):
        response.set_cookie("seen", "yes", secure=True)
        return request.cookies

    with serving(app) as url:
        for address in (url, url.replace("127.0.0.1", "localhost")):
            with ToolClient(address) as client:
                assert (client.call("visit"), client.call("visit")) == ({}, {"seen": "yes"})


def test_tool_client_drives_a_wsgi_app():
    app = Flask(__name__)
    FlaskWebMCP(app)
    app.post("/tags/<name>")(webmcp_tool(name="tag")(lambda name: {"name": name}))
    with ToolClient(app) as client:
        assert client.call("tag", name="café") == {"name": "café"}
        assert [span.attributes["gen_ai.tool.name"] for span in client.spans] == ["tag"]
