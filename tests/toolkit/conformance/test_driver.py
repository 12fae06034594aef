"""The driver, on pages that do not use the SDK."""

import asyncio
import time
from contextlib import asynccontextmanager

import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse

from tests.servers import serving
from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.browser.driver import HostFailure, open_tab
from webmcp_sdk._toolkit.browser.launch import chromium, find_chromium

pytestmark = pytest.mark.anyio

PAGE = """<!doctype html><body><script>
const controllers = {};
function offer(name, execute, inputSchema = {type: "object", properties: {n: {type: "integer"}}}) {
  controllers[name]?.abort();
  const {signal} = controllers[name] = new AbortController();
  const tool = {name, description: name, inputSchema, execute};
  return document.modelContext.registerTool(tool, {signal}).catch(() => {});
}
const write = async () => (await fetch("/write", {method: "POST"})).json();
offer("where", async (input) => ({path: location.pathname, input}));
offer("write", write);
offer("write_and_leave", async () => { await write(); location = "/next"; await new Promise(() => {}); });
offer("announce", async () => {
  document.dispatchEvent(new CustomEvent("webmcp:result"));
  document.dispatchEvent(new CustomEvent("webmcp:navigate", {cancelable: true}));
  setTimeout(() => location = "/next", 600);
  return {ok: true};
});
offer("announce_and_hydrate", async () => {
  document.dispatchEvent(new CustomEvent("webmcp:result"));
  document.dispatchEvent(new CustomEvent("webmcp:navigate", {detail: {url: origin + "/next"}}));
  history.replaceState({router: true}, "");
  setTimeout(() => location = "/next", 600);
  return {ok: true};
});
offer("leave_quietly", async () => { setTimeout(() => location = "/next", 100); return {ok: true}; });
offer("hang", () => new Promise(() => {}));
offer("throw", async () => { throw new Error("out of stock"); });
offer("refuse", async () => ({isError: true, error: "No.", outcome: "not_dispatched"}));
offer("ask", () => new Promise((resolve) => {
  const dialog = document.createElement("dialog");
  dialog.dataset.webmcpConfirm = "";
  dialog.innerHTML = "<form method=dialog>Pay?<button value=decline>No</button><button value=accept>Yes";
  dialog.onclose = () => { dialog.remove(); resolve({said: dialog.returnValue}); };
  document.body.appendChild(dialog).showModal();
}));
</script>"""
OUT_OF_SIGHT = "<iframe src=/lazy loading=lazy style='position: absolute; top: 50000px'></iframe>"
# Its reported shape: getters only, `source` for `window`, null for what is absent.
CHROME_160 = """<script>{
const host = document.modelContext, real = new WeakMap();
const [getTools, executeTool] = [host.getTools.bind(host), host.executeTool.bind(host)];
class Tool { get source() { return real.get(this).window; } }
for (const key of ["name", "title", "description", "origin", "inputSchema", "outputSchema", "annotations"])
  Object.defineProperty(Tool.prototype, key, {get() { return real.get(this)[key] ?? null; }});
host.getTools = async () => (await getTools()).map((old) => {
  const tool = new Tool();
  real.set(tool, old);
  return tool;
});
host.executeTool = async (tool, ...rest) => {
  if (tool.name != "write") return executeTool(real.get(tool), ...rest);
  await offer("write", write);
  throw new DOMException("Registered anew.", "NotFoundError");
};
}</script>"""


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
async def browser():
    async with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def site():
    app = FastAPI()
    app.state.writes = 0

    @app.post("/write")
    def write():
        app.state.writes += 1
        return {"writes": app.state.writes}

    @app.get("/{name:path}", response_class=HTMLResponse)
    def page(name):
        time.sleep(1.2 if name == "slow" else 0)
        pages = {
            "bare": "<p>No tools",
            "framed": PAGE + "<iframe src=/inner></iframe>",
            "slowly": PAGE + "<iframe src=/slow></iframe><iframe></iframe>" + OUT_OF_SIGHT,
            "slow": "<script>for (const end = Date.now() + 1200; Date.now() < end; );</script>" + PAGE,
            "chrome160": CHROME_160 + PAGE,
        }
        return pages.get(name, PAGE)

    with serving(app) as url:
        app.state.url = url
        yield app.state


@pytest.fixture
def visit(browser, site):
    site.writes = 0

    @asynccontextmanager
    async def visit(host="native", path="/"):
        async with open_tab(browser, site.url + path, host=host) as tab:
            yield tab, await refs(tab)

    return visit


async def refs(tab):
    return {tool.name: tool.ref for tool in await tab.tools()}


both_hosts = pytest.mark.parametrize("host", ["native", "injected"])


@both_hosts
async def test_calls_and_their_outcomes(visit, host):
    async with visit(host) as (tab, ref):
        call = await tab.call(ref["where"], {"n": 1})
        assert (call.outcome, call.result, call.schema_errors) == ("ok", {"path": "/", "input": {"n": 1}}, [])
        assert (await tab.call(ref["where"], {"n": "x"})).schema_errors == ["n: 'x' is not of type 'integer'"]
        assert (await tab.call(ref["refuse"], {})).outcome == "not_dispatched"
        assert (await tab.call("t99", {})).result["code"] == "unknown_reference"
        thrown = await tab.call(ref["throw"], {})
        assert thrown.outcome == "unknown"
        assert ("out of stock" in thrown.text) == (host == "injected")
        hung = await tab.call(ref["hang"], {}, timeout=0.1)
        assert (hung.outcome, hung.result["code"]) == ("unknown", "timeout")
        assert await refs(tab) == ref


@both_hosts
async def test_a_stale_reference_is_refused_and_never_redirected(visit, site, host):
    async with visit(host) as (tab, first):
        await tab.page.evaluate("void offer('write', write)")  # the same words, but a new registration
        replaced = await tab.call(first["write"], {})
        second = await refs(tab)
        assert second["write"] != first["write"] and second["where"] == first["where"]
        await tab.page.reload()
        reloaded = await tab.call(second["write"], {})
        for call in (replaced, reloaded):
            assert (call.outcome, call.result["code"]) == ("not_dispatched", "stale_reference")
        assert site.writes == 0
        assert (await tab.call((await refs(tab))["write"], {})).result == {"writes": 1}


@both_hosts
async def test_a_result_lost_to_navigation_is_unknown_and_not_sent_again(visit, site, host):
    async with visit(host) as (tab, ref):
        call = await tab.call(ref["write_and_leave"], {})
        assert (call.outcome, call.result["code"]) == ("unknown", "result_lost")
        assert (await tab.call((await refs(tab))["where"], {})).result["path"] == "/next"
    assert site.writes == 1


@pytest.mark.parametrize("tool", ["announce", "announce_and_hydrate", "leave_quietly"])
async def test_a_call_returns_once_its_navigation_is_over(visit, tool):
    async with visit() as (tab, ref):
        assert (await tab.call(ref[tool], {})).result == {"ok": True}
        assert tab.path == "/next"
        assert not set(ref.values()) & set((await refs(tab)).values())


async def test_the_driver_plays_the_person(visit):
    async with visit() as (tab, ref):
        for accept, said in ((True, "accept"), (False, "decline")):
            call = await tab.call(ref["ask"], {}, accept=accept)
            assert (call.result, call.confirmations) == (
                {"said": said},
                [{"text": "Pay?", "accepted": accept}],
            )


async def test_tools_of_one_name_in_two_frames_stay_apart(visit):
    async with visit(path="/framed") as (tab, _):
        twins = [tool.ref for tool in await tab.tools() if tool.name == "where"]
        assert [(await tab.call(ref, {})).result["path"] for ref in twins] == ["/framed", "/inner"]
        await tab.page.evaluate("document.querySelector('iframe').remove()")
        assert (await tab.call(twins[1], {})).outcome == "not_dispatched"


async def test_a_slow_frame_is_waited_for_and_one_that_will_not_load_is_not(browser, site, monkeypatch):
    monkeypatch.setattr("webmcp_sdk._toolkit.browser.driver.FRAME_SECONDS", 600)
    async with asyncio.timeout(60), open_tab(browser, site.url + "/slowly") as tab:
        frames = [tool.frame.url for tool in await tab.tools() if tool.name == "where"]
    assert frames == [site.url + "/slowly", site.url + "/slow"]


async def test_tools_in_the_shape_of_chrome_160(visit):
    async with visit(path="/chrome160") as (tab, ref):
        call = await tab.call(ref["where"], {"n": "x"})
        assert (call.result["path"], len(call.schema_errors)) == ("/chrome160", 1)
        assert (await tab.call(ref["write"], {})).result["code"] == "stale_reference"


async def test_a_schema_that_points_elsewhere_is_reported_and_not_fetched(visit, site):
    async with visit() as (tab, _):
        await tab.page.evaluate("url => offer('far', write, {$ref: url})", site.url + "/schema")
        [far] = [tool for tool in await tab.tools() if tool.name == "far"]
        assert "dangling reference" in far.schema_errors({})[0]


async def test_the_injected_host_is_as_harsh_as_windtunnels(visit, site):
    async with visit("injected") as (tab, _):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(tab.page.evaluate("offer('nothing', () => {})"), 0.2)
        await tab.page.evaluate("void offer('long', () => 'x'.repeat(30000), {anyOf: [{type: 'object'}]})")
        tools = {tool.name: tool for tool in await tab.tools()}
        assert tools["long"].input_schema == {"type": "object", "properties": {}}
        assert len((await tab.call(tools["long"].ref, {})).text) == 20_000
        with pytest.raises(HostFailure, match="returned undefined"):
            await tab.call(tools["nothing"].ref, {})
        await tab.page.goto(site.url + "/bare")
        with pytest.raises(HostFailure, match="/bare offers no tools"):
            await tab.tools()


def test_a_wrong_browser_setting_names_itself(monkeypatch, tmp_path):
    monkeypatch.setenv("WEBMCP_CHROMIUM", str(tmp_path / "nothing"))
    with pytest.raises(CannotRun, match=r"WEBMCP_CHROMIUM is .* not a program"):
        find_chromium()
