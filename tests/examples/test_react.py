"""A React front end on its own origin, with a bearer token, through tools alone."""

import json

import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse

from tests.core.observe.collector import Collector, attributes
from tests.core.sdk.apps import PAGE, failed
from tests.examples.running import seeded
from tests.servers import free_port, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

API_PORT = free_port()
ADA = {"email": "ada@example.com", "password": "plum-kettle-42"}
MEMBERS_TOOLS = {"sign_in", "sign_out", "list_items", "add_item"}
collector = Collector()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with collector.over_http() as endpoint, pytest.MonkeyPatch.context() as patch:
        patch.setenv("API_PORT", str(API_PORT))
        patch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)
        patch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
        patch.setenv("OTEL_BSP_SCHEDULE_DELAY", "100")
        patch.setenv("OTEL_BLRP_SCHEDULE_DELAY", "100")
        running = seeded("react", tmp_path_factory)
        started = next(running)
        patch.undo()
        yield started
        running.close()


def test_the_agent_signs_in_creates_and_lists_and_never_has_the_token(site, open_tab):
    tab = open_tab(site.reset().url)
    [sign_in] = tab.tools().values()
    assert list(sign_in["inputSchema"]["properties"]) == ["email", "password"]
    wrong = tab.call("sign_in", **ADA | {"password": "guess"})
    assert (failed(wrong), wrong["error"]) == (("rejected", "failed"), "Incorrect email or password")

    assert tab.call("sign_in", **ADA) == {"signed_in": True}
    assert set(tab.tools()) == MEMBERS_TOOLS
    token = tab.js("localStorage.access_token")
    lantern = {"id": 3, "title": "<b>Lantern</b>", "description": None}
    assert tab.call("add_item", title="<b>Lantern</b>") == lantern
    assert site.rows("items")[2:] == [lantern | {"owner_id": 1}]
    tab.do(tab.page.get_by_text("<b>Lantern</b>").wait_for())
    assert [item["title"] for item in tab.call("list_items")["data"]] == ["Tent", "<b>Lantern</b>"]
    assert token not in json.dumps(tab.tools())

    assert tab.call("sign_out") == {"ok": True}
    assert (list(tab.tools()), tab.js("localStorage.access_token")) == (["sign_in"], None)
    tab.do(tab.page.get_by_role("button", name="Sign in").wait_for())

    wait_until(lambda: len(collector.spans) == len(collector.events) == 5)
    assert [attributes(span)["gen_ai.tool.name"] for span in collector.spans].count("sign_in") == 2
    exported = str([collector.spans, collector.events])
    assert "Lantern" in exported and "signed_in" in exported
    stored = b"".join(path.read_bytes() for path in (site.data / "state").iterdir()).decode("latin-1")
    for secret in (token, ADA["password"]):
        assert secret not in exported + stored


def test_the_tools_follow_what_the_person_does(site, open_tab):
    tab = open_tab(site.reset().url)
    other = tab.sibling()
    tab.do(tab.page.get_by_label("Email").fill(ADA["email"]))
    tab.do(tab.page.get_by_label("Password").fill(ADA["password"]))
    tab.do(tab.page.get_by_role("button", name="Sign in").click())
    wait_until(lambda: set(tab.tools()) == set(other.tools()) == MEMBERS_TOOLS)
    tab.goto("/")
    wait_until(lambda: set(tab.tools()) == MEMBERS_TOOLS)
    tab.do(tab.page.get_by_role("button", name="Sign out").click())
    wait_until(lambda: list(tab.tools()) == list(other.tools()) == ["sign_in"])
    assert tab.errors == []


def test_a_double_click_adds_one_item(site, open_tab):
    tab = open_tab(site.reset().url)
    tab.call("sign_in", **ADA)
    tab.do(tab.page.get_by_label("Title").fill("Lantern"))
    tab.do(tab.page.get_by_role("button", name="Add").dblclick())
    tab.do(tab.page.get_by_role("listitem").filter(has_text="Lantern").first.wait_for())
    assert [item["title"] for item in tab.call("list_items")["data"]] == ["Tent", "Lantern"]


TRIES = """async (api) => {
    const script = Object.assign(document.createElement("script"), { src: api + "/_webmcp/tools.js" });
    const loaded = new Promise((end) => (script.onload = script.onerror = ({ type }) => end(type == "load")));
    document.head.append(script);
    const reads = (path, options) => fetch(api + path, options).then(() => true, () => false);
    return Promise.all([
        loaded,
        reads("/_webmcp/tools.json"),
        reads("/_webmcp/ledger", { method: "POST", headers: { "WebMCP-Asks": crypto.randomUUID() } }),
        reads("/api/v1/items/", { headers: { "WebMCP-Tool": "list_items" } }),
        reads("/api/v1/items/"),
    ]);
}"""


def test_another_origin_gains_nothing(site, open_tab):
    elsewhere, api = FastAPI(), f"http://127.0.0.1:{API_PORT}"
    elsewhere.get("/")(lambda: HTMLResponse(PAGE))
    assert open_tab(site.url).js(TRIES, api) == [True] * 5
    tab = open_tab(elsewhere)
    assert (tab.js(TRIES, api), tab.tools()) == ([False] * 5, {})


@pytest.mark.parametrize("options", [[], ["--no-webmcp"]], ids=["tools", "pages"])
def test_its_tasks_pass(site, options):
    site.pass_tasks(*options)
