"""`when` and `pages`: the tools follow the visitor, in Chromium."""

from typing import Annotated

import pytest
from fastapi import Depends, FastAPI, Header, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.testclient import TestClient
from starlette.middleware.sessions import SessionMiddleware

from tests.core.sdk.apps import INVALID, PAGE, Site, failed
from tests.servers import wait_until
from webmcp_sdk import webmcp_tool
from webmcp_sdk.testing import ToolClient

# Notes how many tools there are after each change, and every registration.
WATCH = """
    window.sizes = []; window.registrations = [];
    const live = new Set(), context = document.modelContext, register = context.registerTool.bind(context);
    context.registerTool = (tool, options) => {
        registrations.push(tool.name);
        live.add(tool);
        options.signal.addEventListener("abort", () => {
            live.delete(tool);
            queueMicrotask(() => sizes.push(live.size));
        });
        return register(tool, options);
    };
"""


def user(request: Request):
    if "user" not in request.session:
        raise HTTPException(401)
    return request.session["user"]


def signed_out(request: Request):
    return "user" not in request.session


def shop(app=None):
    app = app or Site()
    app.add_middleware(SessionMiddleware, secret_key="test")
    app.get("/products/{handle}")(lambda: HTMLResponse(PAGE))

    @app.post("/sign-in")
    @webmcp_tool(when=signed_out)
    def sign_in(request: Request):
        request.session["user"] = "ada"

    @app.post("/sign-out")
    @webmcp_tool(when=user)
    def sign_out(request: Request):
        request.session.clear()

    @app.get("/by-hand")
    def sign_in_by_hand(request: Request):
        sign_in(request)
        return RedirectResponse("/")

    @app.get("/api/product")
    @webmcp_tool(pages=["/products/{handle}", "/"])
    def get_product(handle: str, detail: bool = False):
        return {"handle": handle}

    return app


def test_the_new_tools_are_in_place_with_the_result(open_tab):
    tab = open_tab(shop(), init_script=WATCH)
    assert set(tab.tools()) == {"get_product", "sign_in"}
    tab.call("sign_in")
    assert set(tab.tools()) == {"get_product", "sign_out"}
    tab.call("sign_out")
    assert set(tab.tools()) == {"get_product", "sign_in"}
    assert tab.js("registrations") == ["get_product", "sign_in", "sign_out", "sign_in"]
    assert tab.js("sizes") == [2, 2]


def test_a_tool_whose_condition_has_lapsed_does_not_run(open_tab):
    tab = open_tab(shop(), "/by-hand")
    tab.do(tab.context.clear_cookies())
    assert failed(tab.call("sign_out")) == ("unavailable", "not_dispatched")
    assert "sign_in" in tab.tools()


def test_a_sign_in_in_another_tab(open_tab):
    tab = open_tab(shop())
    other = tab.sibling("/by-hand")
    wait_until(lambda: "sign_out" in tab.tools())
    other.call("sign_out")
    wait_until(lambda: "sign_in" in tab.tools())


def test_going_back_after_a_sign_in(open_tab):
    tab = open_tab(shop(), "/products/hat")
    tab.goto("/by-hand")
    tab.do(tab.page.go_back())
    wait_until(lambda: "sign_out" in tab.tools())


def test_a_page_restored_from_the_back_forward_cache(open_tab, caching_browser):
    tab = open_tab(shop(), "/products/hat", browser=caching_browser)
    tab.js("window.survived = true")
    tab.goto("/by-hand")
    tab.do(tab.page.go_back(wait_until="commit"))
    listed = "window.survived && document.modelContext.getTools().then(tools => tools.map(tool => tool.name))"
    wait_until(lambda: "sign_out" in (tab.js(listed) or ()))


def test_a_pages_value_fills_the_argument_and_follows_history(open_tab):
    tab = open_tab(shop(), "/products/caf%C3%A9")
    assert list(tab.tools()["get_product"]["inputSchema"]["properties"]) == ["detail"]
    assert tab.call("get_product") == {"handle": "café"}
    assert failed(tab.call("get_product", handle="other")) == INVALID
    tab.js("history.pushState(null, '', '/products/hat/')")
    assert tab.call("get_product") == {"handle": "hat"}
    tab.js("history.pushState(null, '', '/')")
    assert tab.tools()["get_product"]["inputSchema"]["required"] == ["handle"]
    tab.js("history.pushState(null, '', '/about')")
    assert "get_product" not in tab.tools()
    tab.js("history.back()")
    wait_until(lambda: "get_product" in tab.tools())


def test_one_visitors_catalog_is_never_cached_for_another():
    app = shop()
    ada, stranger = TestClient(app), TestClient(app)
    ada.get("/by-hand")
    hers = ada.get("/_webmcp/tools.js")
    theirs = stranger.get("/_webmcp/tools.js", headers={"If-None-Match": hers.headers["etag"]})
    assert hers.headers["cache-control"] == "private, no-cache"
    assert ("sign_out" in hers.text, "sign_out" in theirs.text, theirs.status_code) == (True, False, 200)


def test_a_mounted_apps_conditions_see_its_own_middleware():
    app = Site()
    app.mount("/shop", shop(FastAPI()))
    with ToolClient(app) as client:
        client.call("sign_in")
        assert [tool["name"] for tool in client.tools()] == ["get_product", "sign_out"]


def test_dependency_overrides_apply_and_a_broken_condition_means_no(caplog):
    app = shop()
    app.get("/broken")(webmcp_tool(name="broken", when=lambda: 1 / 0)(lambda: 1))
    app.dependency_overrides[user] = lambda: "ada"
    with ToolClient(app) as client:
        assert [tool["name"] for tool in client.tools()] == ["get_product", "sign_in", "sign_out"]


def test_a_page_adds_a_bearer_token_and_asks_for_a_refresh(open_tab):
    def bearer(authorization: Annotated[str, Header()] = ""):
        return authorization

    app = Site()

    @app.get("/me")
    @webmcp_tool(when=bearer)
    def me(token: Annotated[str, Depends(bearer)]):
        return token

    tab = open_tab(app)
    assert tab.tools() == {}
    tab.js("""
        document.addEventListener("webmcp:request", ({ detail }) =>
            detail.waitUntil(Promise.resolve("Bearer abc").then(
                (token) => detail.headers.set("Authorization", token))));
        document.dispatchEvent(new Event("webmcp:refresh"));
    """)
    wait_until(tab.tools)
    assert tab.call("me") == {"result": "Bearer abc"}


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_call_from_before_a_deploy_never_runs_as_something_else(open_tab, method):
    ran = []

    def release(description):
        app = Site()
        app.add_api_route(
            "/pay",
            webmcp_tool(name="pay", description=description, read_only=method == "GET")(
                lambda: ran.append(1)
            ),
            methods=[method],
        )
        return app

    running = [release("In euros.")]

    async def server(scope, receive, send):
        await running[-1](scope, receive, send)

    tab = open_tab(server)
    running.append(release("In cents."))
    assert failed(tab.call("pay")) == ("unavailable", "not_dispatched")
    assert (ran, tab.tools()["pay"]["description"]) == ([], "In cents.")
    tab.call("pay")
    assert ran == [1]
