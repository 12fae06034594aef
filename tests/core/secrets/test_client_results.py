"""A client tool's result is masked by the same rules as an endpoint's, in Chromium."""

import json

import pytest
from fastapi.testclient import TestClient

from tests.core.sdk.apps import Site, failed
from tests.core.secrets.test_results import IN_TEXT, OTHER_SECRETS, REAL_DATA, SECRET, SECRET_NAMES

MASK_PATH = "/_webmcp/mask"
PASSWORD = {"type": "object", "properties": {"password": {"type": "string"}}}


@pytest.fixture
def open_page(open_tab):
    """Opens a page whose tools return what the test has put in `window.answer`."""

    def open_page(**settings):
        app = Site(**settings)
        app.webmcp.client_tool("read", read_only=True)
        app.webmcp.client_tool("write", input=PASSWORD, consequential=False)
        tab = open_tab(app)
        tab.js("""() => {
            window.webmcpHandlers = { read: () => window.answer, write: () => window.answer };
            document.addEventListener("webmcp:result", (event) => (window.seen = event.detail.result));
        }""")

        def call(answer, tool="read", **arguments):
            tab.js(f"() => {{ window.answer = {json.dumps(answer)}; }}")
            return tab.call(tool, **arguments)

        return tab, call

    return open_page


def test_secrets_are_masked_and_real_data_is_not(open_page):
    tab, call = open_page()
    named = [({name: SECRET}, {name: "***"}) for name in SECRET_NAMES.split()]
    for answer, masked in named + OTHER_SECRETS:
        result = call(answer)
        assert result.pop("note", "").startswith("Secrets are masked in: "), answer
        assert result == masked
    assert tab.js("() => window.seen") == answer
    for answer in REAL_DATA:
        assert call(answer) == answer


def test_a_refusal_an_echo_and_a_long_result_are_masked(open_page):
    _, call = open_page()
    refusal = call({"isError": True, "code": "forbidden", "error": f"Bad api_key={SECRET}"})
    assert refusal.pop("note").startswith("Secrets are masked in: error.")
    assert (failed(refusal), refusal["error"]) == (("forbidden", "failed"), f"Bad api_key={IN_TEXT}")
    assert call("Set to plum-42.", "write", password="plum-42")["result"] == f"Set to {IN_TEXT}."
    for rows in (1000, 9000):
        result = call({"rows": [{"id": 1, "api_key": SECRET}] * rows})
        assert (result["rows"][-1], "read on" in result["truncated"]) == ({"id": 1, "api_key": "***"}, True)


def test_the_sites_own_rules_apply(open_page):
    _, call = open_page(sensitive=["iban", "!invite_token"])
    assert call({"iban": "GB33BUKB2020"})["iban"] == "***"
    assert call({"invite_token": SECRET}) == {"invite_token": SECRET}


def test_an_ordinary_result_stays_in_the_browser(open_page):
    tab, call = open_page()
    answer = {"key": "a1", "author": "Ada", "passengers": 2, "shipping": "Free", "url": "/cart?page=2"}
    assert (call(answer), MASK_PATH in tab.requests) == (answer, False)


def test_without_the_server_a_secret_is_withheld_and_the_outcome_stays(open_page):
    tab, call = open_page()
    tab.do(tab.page.route(f"**{MASK_PATH}", lambda route: route.abort()))
    refusal = {"isError": True, "code": "conflict", "error": f"api_key={SECRET}"}
    results = [call({"api_key": SECRET}), call({"api_key": SECRET}, "write"), call(refusal, "write")]
    assert SECRET not in json.dumps(results)
    assert (failed(results[0]), failed(results[2])) == (("unavailable", "failed"), ("conflict", "failed"))
    assert list(results[1]) == ["note"]


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"{}", 400), (b"\xff", 400), (b"[" * 50_000, 400), (b" " * 70_000, 413)],
    ids=range(4),
)
def test_the_route_takes_nothing_else(body, status):
    app = Site()
    app.webmcp.client_tool("read")
    assert TestClient(app).post(MASK_PATH, content=body).status_code == status
