"""A front end on its own origin, with a bearer token, in Chromium."""

from typing import Annotated

import pytest
from fastapi import FastAPI, Header, Request, Response
from fastapi.responses import HTMLResponse

from tests.core.sdk.apps import Site
from tests.servers import serving, wait_until
from webmcp_sdk import webmcp_tool
from webmcp_sdk.testing import ToolClient

FRONT_END = """<!doctype html><script>
    document.addEventListener("webmcp:request", ({ detail }) => {
        if (sessionStorage.token) detail.headers.set("Authorization", `Bearer ${sessionStorage.token}`);
    });
    document.addEventListener("webmcp:result", ({ detail }) => {
        if (detail.response?.access_token) sessionStorage.token = detail.response.access_token;
        if (detail.tool == "sign_out") delete sessionStorage.token;
    });
    window.webmcpHandlers = { sign_out() {} };
</script><script src="%s/_webmcp/tools.js" defer></script>"""


def signed_in(authorization: Annotated[str, Header()] = ""):
    return authorization == "Bearer t0ken"


def api(**options):
    app = Site(**options)
    app.webmcp.client_tool("sign_out", description="Sign out.", when=signed_in)

    @app.post("/token")
    @webmcp_tool(result="{user: user}")
    def sign_in(user: str, response: Response):
        response.set_cookie("device", "known")
        return {"access_token": "t0ken", "user": user}

    @app.post("/items/{list_name}")
    @webmcp_tool(when=signed_in, pages="/lists/{list_name}", navigate="/lists/{list_name}?added")
    def add(list_name: str, request: Request):
        return {"list": list_name, "cookies": request.cookies}

    return app


@pytest.fixture
def tab(open_tab):
    front, api_url = FastAPI(), []
    front.get("/lists/{name}")(lambda: HTMLResponse(FRONT_END % api_url[0]))
    with serving(front) as front_url, serving(api(origins=[front_url])) as url:
        api_url.append(url)
        yield open_tab(front_url, "/lists/food")


def test_the_token_reaches_the_page_and_the_tools_follow_it(tab):
    assert list(tab.tools()) == ["sign_in"]
    assert tab.call("sign_in", user="ada") == {"user": "ada"}
    assert sorted(tab.tools()) == ["add", "sign_in", "sign_out"]
    assert tab.tools()["add"]["description"].endswith(" It applies to what the current page shows.")

    assert tab.call("add") == {"list": "food", "cookies": {"device": "known"}}
    tab.do(tab.page.wait_for_url(f"{tab.url}/lists/food?added"))
    wait_until(lambda: "sign_out" in tab.tools())
    tab.call("sign_out")
    assert list(tab.tools()) == ["sign_in"]
    assert tab.errors == []


def test_tool_client_gets_the_token_as_the_page_does():
    with ToolClient(api(), page="/lists/food") as client:
        assert client.call("sign_in", user="ada") == {"user": "ada"}
        client.http.headers["Authorization"] = f"Bearer {client.response['access_token']}"
        assert client.call("add")["list"] == "food"
