"""The script supplies the token, also after a sign-in has changed it."""

import secrets
from typing import Annotated
from urllib.parse import quote

import pytest
from fastapi import Body, Form, Header, HTTPException, Request, Response
from fastapi.responses import HTMLResponse

from tests.core.sdk.apps import Site
from webmcp_sdk import Csrf, webmcp_tool
from webmcp_sdk.testing import ToolClient

SCHEMES = [
    (Csrf(cookie="xsrf", header="X-Token"), "by_header"),
    (Csrf(meta="csrf-token", header="X-Token"), "by_header"),
    (Csrf(hidden="csrf_token", header="X-Token"), "by_header"),
    (Csrf(field="csrf_token"), "by_form"),
    (Csrf(field="csrf_token"), "by_undeclared_form"),
    (Csrf(cookie="xsrf", field="csrf_token"), "by_json"),
    (Csrf(field="csrf_token", page="/page"), "by_form"),
]


def site(csrf, tool, **options):
    app = Site(csrf=csrf, **options)
    app.state.token = "first/+="

    def check_and_rotate(token, response):
        if token != app.state.token:
            raise HTTPException(403, "Bad token")
        app.state.token = secrets.token_hex(4) + "/+="
        response.set_cookie("xsrf", quote(app.state.token))

    @app.get("/page")
    def page():
        token = app.state.token
        html = (
            f'<!doctype html><meta name=csrf-token content="{token}"><input name=csrf_token value="{token}">'
        )
        response = HTMLResponse(
            html, headers={"Content-Security-Policy": "require-trusted-types-for 'script'"}
        )
        response.set_cookie("xsrf", quote(token))
        return response

    def by_header(response: Response, x_token: Annotated[str, Header()], note: str):
        check_and_rotate(x_token, response)

    def by_form(response: Response, csrf_token: Annotated[str, Form()], note: Annotated[str, Form()]):
        check_and_rotate(csrf_token, response)

    async def by_undeclared_form(response: Response, request: Request, note: str):
        check_and_rotate((await request.form())["csrf_token"], response)

    def by_json(response: Response, csrf_token: Annotated[str, Body()], note: Annotated[str, Body()]):
        check_and_rotate(csrf_token, response)

    app.post("/write")(webmcp_tool(name="write")(locals()[tool]))
    return app


@pytest.mark.parametrize(("csrf", "tool"), SCHEMES)
def test_in_the_browser(open_tab, csrf, tool):
    tab = open_tab(site(csrf, tool), "/" if csrf.page else "/page")
    assert list(tab.tools()["write"]["inputSchema"]["properties"]) == ["note"]
    assert [tab.call("write", note=f"n{n}") for n in range(3)] == [{"result": None}] * 3
    assert tab.errors == []


@pytest.mark.parametrize(("csrf", "tool"), SCHEMES)
def test_in_the_test_client(csrf, tool):
    with ToolClient(site(csrf, tool), "/" if csrf.page else "/page") as client:
        assert [client.call("write", note=f"n{n}") for n in range(2)] == [{"result": None}] * 2


@pytest.mark.parametrize(("csrf", "tool"), [SCHEMES[0], SCHEMES[3]])
def test_a_page_without_a_token_gets_one_from_the_login_page(open_tab, csrf, tool):
    assert open_tab(site(csrf, tool, login_path="/page")).call("write", note="n") == {"result": None}
    with ToolClient(site(csrf, tool, login_path="/page")) as client:
        assert client.call("write", note="n") == {"result": None}


def test_the_persons_own_form_gets_the_new_token(open_tab):
    app = site(*SCHEMES[3])
    tab = open_tab(app, "/page")
    tab.call("write", note="n")
    assert tab.js("document.querySelector('input').value") == app.state.token != "first/+="


def test_the_script_holds_no_token(open_tab):
    tab = open_tab(site(*SCHEMES[1]), "/page")
    assert "first/" not in tab.js("fetch(document.scripts[0].src).then(response => response.text())")
