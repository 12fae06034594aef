"""No shared cache or service worker mixes a tool's answer with a person's, or two visitors' answers."""

import pytest
from fastapi import Cookie, FastAPI, Response
from fastapi.responses import HTMLResponse

from tests.core.once.members_shop import PAGE
from tests.core.once.nginx import EAGER, SURROGATE, caching_nginx
from tests.servers import serving
from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP

HATS = ["hat one", "hat two"]
CACHE_FIRST = """
addEventListener("install", () => skipWaiting());
addEventListener("activate", (event) => event.waitUntil(clients.claim()));
addEventListener("fetch", (event) => {
  const { request } = event, options = { ignoreVary: location.search == "?ignoreVary" };
  if (request.method != "GET" || !request.url.includes("/api/")) return;
  event.respondWith(caches.open("api").then(async (cache) => {
    const kept = await cache.match(request, options);
    if (kept) return kept;
    const response = await fetch(request);
    await cache.put(request, response.clone());
    return response;
  }));
});
"""
INSTALL = """(url) => new Promise((resolve) => {
  navigator.serviceWorker.oncontrollerchange = () => resolve();
  navigator.serviceWorker.register(url);
})"""


def is_alice(visitor: str = Cookie("")):
    return visitor == "alice"


@pytest.fixture(scope="module")
def origin():
    app = FastAPI()
    WebMCP(app)

    @app.get("/", response_class=HTMLResponse)
    async def home():
        return PAGE

    @app.get("/worker.js")
    async def worker():
        return Response(CACHE_FIRST, media_type="text/javascript")

    @app.get("/api/account")
    @webmcp_tool(description="Show the account.")
    async def account(response: Response, visitor: str = Cookie("")):
        response.headers.update({"X-Accel-Expires": "0", "Surrogate-Control": "no-store"})
        return {"account": visitor}

    @app.get("/api/products")
    @webmcp_tool(description="List the products.")
    async def products():
        return HATS

    @app.get("/api/payroll")
    @webmcp_tool(description="Show the payroll.", when=is_alice)
    async def payroll():
        return {}

    with serving(app) as url:
        yield url


def fetch(tab, path):
    return tab.js("(path) => fetch(path).then((answer) => answer.json())", path)


@pytest.fixture(params=[EAGER, SURROGATE], ids=["X-Accel-Expires", "Surrogate-Control"])
def visit(request, origin, open_tab):
    with caching_nginx(origin, rules=request.param) as nginx:

        def opened(name):
            tab = open_tab(nginx.url, "/worker.js")  # no page, so nothing of the SDK's is fetched yet
            tab.js(f"document.cookie = 'visitor={name}'")
            return tab.goto("/")

        yield opened


def test_a_shared_cache_keeps_nothing_of_one_visitors_for_the_next(visit):
    alice = visit("alice")
    assert alice.call("account") == {"account": "alice"}
    assert "payroll" in alice.tools()
    bob = visit("bob")
    assert bob.call("account") == fetch(bob, "/api/account") == {"account": "bob"}
    assert "payroll" not in bob.tools()
    for tab, offered in ((alice, True), (bob, False)):
        assert ("payroll" in str(fetch(tab, "/_webmcp/tools.json"))) == offered


def test_a_shared_cache_gives_a_page_its_own_json_and_still_caches_it(visit):
    tab = visit("alice")
    assert tab.call("products") == {"result": HATS}
    assert fetch(tab, "/api/products") == HATS
    assert tab.js("fetch('/api/products').then((answer) => answer.headers.get('X-Cache'))") == "HIT"
    assert tab.call("products") == {"result": HATS}


@pytest.mark.parametrize("first", ["tool", "page"])
def test_a_service_workers_cache_keeps_the_tools_answer_from_the_page(origin, open_tab, first):
    tab = open_tab(origin)
    tab.js(INSTALL, "/worker.js")
    if first == "page":
        assert fetch(tab, "/api/products") == HATS
    for _ in range(2):
        assert tab.call("products") == {"result": HATS}
        assert fetch(tab, "/api/products") == HATS


@pytest.mark.parametrize("worker", ["/worker.js", "/worker.js?ignoreVary"])
def test_a_service_worker_never_gives_a_call_the_last_visitors_answer(origin, open_tab, worker):
    tab = open_tab(origin)
    tab.js(INSTALL, worker)
    tab.js("document.cookie = 'visitor=alice'")
    assert tab.call("account") == {"account": "alice"}
    tab.js("document.cookie = 'visitor=bob'")
    result = tab.call("account")
    assert result == {"account": "bob"} or ("ignoreVary" in worker and result["isError"])
    assert "alice" not in str(result)
