"""What ordinary apps do: flash messages, error pages, forms that redirect, and a newcomer's slips."""

from typing import Annotated

import pytest
from fastapi import Depends, FastAPI, Form, HTTPException, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.testclient import TestClient
from starlette.middleware.sessions import SessionMiddleware

from tests.core.sdk.apps import Site, failed
from webmcp_sdk import Csrf, ToolDefinitionError, webmcp_tool
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient


class NotSignedIn(Exception):
    pass


def site_with(settings=None, **options):
    app = Site(**settings or {})

    @app.post("/books")
    @webmcp_tool(**options)
    def add_book(request: Request):
        return {name: request.headers.get(name) for name in ("origin", "referer", "sec-fetch-site")}

    return app


@pytest.mark.parametrize(
    ("refusal", "handled"),
    [(NotSignedIn(), NotSignedIn), (HTTPException(401), HTTPException), (HTTPException(401), 401)],
)
def test_listing_tools_leaves_the_persons_flash_messages_alone(refusal, handled, caplog):
    def current_user():
        raise refusal

    app = site_with(when=current_user)
    app.add_middleware(SessionMiddleware, secret_key="test")

    @app.exception_handler(handled)
    def to_login(request, error):
        request.session["flash"] = "Please sign in."
        return RedirectResponse("/flash", 303)

    @app.get("/flash")
    def show_flash(request: Request):
        return request.session.pop("flash", None)

    app.get("/account")(current_user)

    with ToolClient(app) as client:
        assert client.tools() == []
        assert client.http.get("/flash").json() is None
        assert client.http.get("/account").json() == "Please sign in."
    assert not caplog.records


def require_login() -> None:
    pass


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"when": require_login}, "returns None, so the tool would never be offered"),
        ({"when": Annotated[str, Depends(require_login)]}, "inside its Depends"),
        ({"when": lambda request: True}, "in a def"),
        ({"navigate": True}, "no path of this site"),
        ({"pages": "/books/:id"}, "/products/{handle}"),
        ({"pages": "/books/<int:id>"}, "/products/{handle}"),
    ],
)
def test_a_slip_in_the_decorator_names_its_fix(options, advice):
    with pytest.raises(ToolDefinitionError, match=advice), TestClient(site_with(**options)):
        pass


def test_a_slip_in_the_settings_names_its_fix():
    with pytest.raises(TypeError, match="takes your Jinja2Templates"):
        WebMCP(FastAPI(), templates="templates")
    with pytest.raises(TypeError, match="without Depends"):
        WebMCP(FastAPI(), usage=True).mount_usage(access=Depends(require_login))


def test_a_sign_in_form_that_leads_back_to_itself_was_not_accepted():
    app = Site(login_path="/login")

    @app.post("/login")
    @webmcp_tool
    def sign_in():
        return RedirectResponse("/login", 303)

    with ToolClient(app) as client:
        result = client.call("sign_in")
    assert failed(result) == ("unauthenticated", "failed")
    assert "not accepted" in result["error"]


@pytest.mark.parametrize(
    ("csrf", "advice"),
    [
        (None, "csrf=Csrf(...)"),
        (Csrf(field="token"), 'Csrf(page="/login")'),
        (Csrf(hidden="token", header="X-Token"), 'Csrf(page="/login")'),
        (Csrf(field="token", page="/form"), None),
        (Csrf(hidden="token", header="X-Token", page="/form"), None),
    ],
)
def test_the_log_says_when_a_refused_write_had_no_csrf_token(csrf, advice, caplog, monkeypatch):
    app = Site(csrf=csrf)
    app.get("/form")(lambda: HTMLResponse('<input type="hidden" name="token" value="expired">'))

    @app.post("/books")
    @webmcp_tool
    def add_book(title: Annotated[str, Form()]):
        raise HTTPException(403, "CSRF check failed")

    with ToolClient(app) as client:
        assert failed(client.call("add_book", title="Emma")) == ("forbidden", "failed")
    assert [advice in message for message in caplog.messages] == ([True] if advice else [])


@pytest.mark.parametrize(
    ("options", "advice"),
    [({"pages": "/books/*"}, "matches /books/"), ({"when": lambda: None}, "its `when`")],
)
def test_the_client_says_why_a_tool_is_not_offered(options, advice):
    with ToolClient(site_with(**options)) as client, pytest.raises(LookupError, match=advice):
        client.call("add_book")


def test_the_client_says_where_a_call_comes_from_as_a_browser_does(open_tab):
    app = site_with()
    app.get("/shelf")(lambda: HTMLResponse("<!doctype html><title>Shelf</title>"))
    tab = open_tab(app, "/shelf")
    with ToolClient(tab.url, "/shelf") as client:
        assert client.call("add_book") == tab.call("add_book")


def test_one_client_does_not_use_up_anothers_rate_limit():
    app = site_with(rate_limit="1/year")
    for _ in range(2):
        with ToolClient(app) as client:
            assert [client.call("add_book", repeat=n).get("code") for n in (1, 2)] == [None, "rate_limited"]


@pytest.mark.parametrize(("navigate", "code"), [("/login", None), ("/", "unauthenticated")])
def test_a_sign_out_may_end_on_the_sign_in_page_if_it_says_so(navigate, code):
    app = Site(login_path="/login")
    app.get("/login")(lambda: HTMLResponse("<!doctype html><p>Signed out."))

    @app.post("/logout")
    @webmcp_tool(navigate=navigate)
    def sign_out():
        return RedirectResponse("/login", 303)

    with ToolClient(app) as client:
        assert client.call("sign_out").get("code") == code
        assert client.page == navigate


def test_the_usage_page_keeps_its_looks_under_the_apps_own_policy(open_tab):
    app = site_with({"usage": True})
    app.webmcp.mount_usage(public=True)

    @app.middleware("http")
    async def set_policy(request, call_next):
        response = await call_next(request)
        if "strict" in request.query_params:
            response.headers["Content-Security-Policy"] = "default-src 'self'"
        return response

    tab, fonts = open_tab(app), []
    for path in ("/", "/usage", "/usage?strict"):
        tab.do(tab.page.goto(tab.url + path))
        fonts.append(tab.js("getComputedStyle(document.body).fontFamily"))
    assert fonts[0] != fonts[1] == fonts[2]
