"""The owner is told when a cookie's Path keeps it from a `when` address."""

import pytest
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, RedirectResponse
from starlette.routing import Route

from tests.adapters.proxy.running import client
from tests.servers import serving
from webmcp_sdk.proxy._webmcp import WebMCP


def sign_in(request):
    return HTMLResponse("Hello", headers={"Set-Cookie": "user=ada" + request.query_params["attributes"]})


def profile(request):
    return HTMLResponse("Ada") if "user" in request.cookies else RedirectResponse("/admin/login")


@pytest.fixture
def http():
    site = Starlette(routes=[Route("/admin/login", sign_in), Route("/admin/profile", profile)])
    tools = {"profile": {"route": "GET /admin/profile", "when": "/admin/profile"}}
    with (
        serving(site) as upstream,
        serving(WebMCP({"upstream": upstream, "tools": tools})) as url,
        client(url) as opened,
    ):
        yield opened


@pytest.mark.parametrize(
    ("attributes", "is_told"),
    [
        ("; Path=/admin", True),
        ("; path=/admin/; HttpOnly", True),
        ("", True),
        ("; Path=/", False),
        ("; Path=/adm", False),
    ],
)
def test_a_sign_in_through_the_proxy_shows_the_path(http, caplog, attributes, is_told):
    http.get("/admin/login", params={"attributes": attributes})
    is_offered = bool(http.get("/_webmcp/tools.json").json()["tools"])
    assert is_offered == (attributes == "; Path=/")
    warning = "`when: /admin/profile` is checked without the site's cookie that has Path=/admin"
    assert (warning in caplog.text) == bool(caplog.text) == is_told


def test_behind_a_front_server_the_visitors_page_shows_it(http, caplog):
    http.get("/_webmcp/tools.js", headers={"Referer": str(http.base_url.join("/admin/login"))})
    assert caplog.text == ""
    http.get("/_webmcp/tools.js", headers={"Referer": str(http.base_url.join("/admin/profile"))})
    assert "`when: /admin/profile` got 307 for a visitor who is on that page" in caplog.text
