"""The script as served, and as it registers tools under different pages and hosts."""

import gzip

import pytest
from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import HTMLResponse
from fastapi.testclient import TestClient

from tests.browser import Browser
from tests.core.sdk.apps import PAGE, Site
from tests.servers import serving
from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP

HOSTILE = "Ends </script><script>alert(1)</script> \"quoted\" 'too' \u2028 `${x}` <!--"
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


@pytest.fixture(scope="module")
def plain_browser():
    browser = Browser(native=False)
    yield browser
    browser.close()


def test_tools_are_ready_at_load_after_one_request_and_none_on_the_next_visit(open_tab):
    app, served = two_tools(), []

    async def counting(scope, receive, send):
        served.append(scope.get("path", ""))
        await app(scope, receive, send)

    tab = open_tab(counting)
    assert list(tab.tools()) == ["alpha", "beta"]
    assert tab.tools()["beta"]["description"] == HOSTILE
    assert list(tab.goto("/?again").tools()) == ["alpha", "beta"]
    assert [path for path in served if "_webmcp" in path] == ["/_webmcp/tools.js"]
    assert tab.errors == []
    assert app.spans() == []


@pytest.mark.parametrize(
    "policy",
    [
        "default-src 'self'",
        "script-src 'nonce-r4nd0m' 'strict-dynamic'; base-uri 'none'",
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
