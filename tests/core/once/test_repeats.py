"""An identical write does not run twice unless the agent says `repeat`, in Chromium and in ToolClient."""

import secrets
from types import SimpleNamespace
from typing import Annotated

import pytest
from fastapi import Body, Cookie, FastAPI, Form, HTTPException, Request, Response, UploadFile
from fastapi.responses import HTMLResponse, RedirectResponse

from tests.core.once.members_shop import PAGE
from tests.core.sdk.apps import temporary_store
from tests.servers import serving, wait_until
from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient


def build(shop):
    app = FastAPI()
    webmcp = WebMCP(app, store=temporary_store(), report_missing=True, ignore_cookies="theme")

    def write(*what):
        shop.writes.append(what)
        wait_until(lambda: not shop.is_held, 60)
        return {"number": len(shop.writes)}

    @app.get("/", response_class=HTMLResponse)
    def home(response: Response):
        if shop.encrypts_anew:
            response.set_cookie("session", secrets.token_hex())
        return PAGE

    @app.get("/cookie")
    def set_cookie(name: str, value: str, response: Response, path: str = "/"):
        response.set_cookie(name, value, max_age=None if value else 0, path=path)

    @app.post("/shop/order")
    @webmcp_tool
    def order(request: Request, item: str, note: Annotated[str, Body(embed=True)] = ""):
        assert "repeat" not in str(request.url)
        if item in shop.sold_out:
            raise HTTPException(409, "Sold out.")
        return write(item)

    @app.get("/orders")
    @webmcp_tool
    def count_orders():
        return {"count": len(shop.writes)}

    @app.put("/address")
    @webmcp_tool(idempotent=True)
    def set_address():
        return write("address")

    @app.post("/remind")
    @webmcp_tool
    def remind(repeat: str):
        return write(repeat)

    @app.post("/sign_in")
    @webmcp_tool
    def sign_in(password: Annotated[str, Body(embed=True)], response: Response):
        response.set_cookie("session", secrets.token_hex())
        return write(password)

    @app.post("/settings")
    @webmcp_tool
    def configure(settings: dict[str, str]):
        return write(settings)

    @app.post("/upload")
    @webmcp_tool
    def upload(photo: UploadFile):
        return write(photo.file.read())

    @app.get("/tickets/{id}/edit", response_class=HTMLResponse)
    def ticket_form(id: int):
        shop.form_fetches += 1
        if ("closed", id) in shop.writes:
            raise HTTPException(404)
        return f"<form method=post action=/tickets/{id}/close><input name=reason></form>"

    @app.post("/tickets/{id}/close")
    @webmcp_tool(form_page="/tickets/{id}/edit", success="redirect")
    def close_ticket(id: int, reason: Annotated[str, Form()] = ""):
        write("closed", id)
        response = RedirectResponse("/closed", 303)
        response.set_cookie("session", "with-a-message")
        return response

    @app.get("/closed", response_class=HTMLResponse)
    def closed(response: Response, session: str = Cookie("")):
        if session != "with-a-message":
            return PAGE
        response.set_cookie("session", "message-shown")
        return PAGE.replace("</html>", "<main>Closed.</main></html>")

    @app.post("/cart")
    @webmcp_tool
    def add_to_cart(item: str, response: Response):
        response.set_cookie("session", item)
        return write(item)

    @app.post("/subscribe")
    @webmcp_tool(navigate="/closed")
    def subscribe(response: Response):
        response.set_cookie("session", "with-a-message")
        return write("subscription")

    @app.post("/comment", response_class=HTMLResponse)
    @webmcp_tool
    def comment():
        write("comment")
        return "<!doctype html><html><body><main>A page.</main></body></html>"

    def has_cart():
        return ("checkout",) not in shop.writes

    @app.post("/checkout")
    @webmcp_tool(when=has_cart, consequential=True)
    def checkout(name: str):
        return write("checkout")

    @app.post("/pay")
    @webmcp_tool(confirm="Pay?")
    def pay():
        return write("payment")

    pin = {"type": "object", "properties": {"pin": {"type": "string"}}}
    webmcp.client_tool("send", description="Send.", consequential=True, input=pin)
    webmcp.client_tool("zoom", description="Zoom.")

    async def behind_a_proxy(scope, receive, send):
        is_write = b"webmcp-age" in dict(scope.get("headers", ()))
        if not (is_write and shop.loses_answers):
            return await app(scope, receive, send)

        async def lose(message):
            pass

        await app(scope, receive, lose)
        return await HTMLResponse("Back soon")(scope, receive, send)

    return behind_a_proxy


def fresh():
    flags = {"is_held": False, "loses_answers": False, "encrypts_anew": False}
    return {"writes": [], "sold_out": set(), "form_fetches": 0, **flags}


@pytest.fixture(scope="module")
def served():
    shop = SimpleNamespace(**fresh())
    with serving(build(shop)) as shop.url:
        yield shop


@pytest.fixture
def shop(served):
    vars(served).update(fresh())
    yield served
    served.is_held = False


class InChromium:
    def __init__(self, tab):
        self.tab, self.call = tab, tab.call

    def get(self, path):
        self.tab.js("(path) => fetch(path).then(() => {})", path)

    def schemas(self):
        return {name: tool["inputSchema"] for name, tool in self.tab.tools().items()}

    def upload(self, path):
        call = self.tab.begin("upload")
        dialog = self.tab.page.get_by_role("alertdialog")
        self.tab.do(dialog.locator("input").set_input_files(path))
        self.tab.do(dialog.get_by_role("button", name="Accept").click())
        return call.result(60)

    def open_another_page(self):
        self.tab.goto("/?another")


class InToolClient:
    def __init__(self, client):
        self.client, self.call, self.get = client, client.call, client.http.get

    def schemas(self):
        return {tool["name"]: tool["inputSchema"] for tool in self.client.tools()}

    def upload(self, path):
        self.client.files["photo"] = path
        return self.call("upload")

    def open_another_page(self):
        self.get("/?another")


@pytest.fixture(params=["Chromium", "ToolClient"])
def agent(request, shop):
    if request.param == "Chromium":
        yield InChromium(request.getfixturevalue("open_tab")(shop.url))
    else:
        with ToolClient(shop.url) as client:
            yield InToolClient(client)


def earlier(result):
    assert (result.get("isError"), result.get("code"), result.get("outcome")) == (
        True,
        "duplicate",
        "not_dispatched",
    ), result
    return result.get("earlier")


def test_an_identical_write_is_a_duplicate_until_the_agent_counts_it(agent, shop):
    assert agent.call("order", item="hat", note="blue") == {"number": 1}
    assert "repeat" not in agent.schemas()["order"]["properties"]
    agent.open_another_page()

    second = agent.call("order", note="blue", item="hat")
    assert earlier(second) == {"number": 1}
    assert second["error"].endswith(
        ' s ago, and its result is in `earlier`. Only if the user wants another, add "repeat": 2.'
    )
    assert agent.schemas()["order"]["properties"]["repeat"]["type"] == "integer"
    assert earlier(agent.call("order", item="hat", note="blue", repeat=1)) == {"number": 1}

    assert agent.call("order", item="hat", note="blue", repeat=2) == {"number": 2}
    for more in ({"repeat": 2}, {}):
        third = agent.call("order", item="hat", note="blue", **more)
        assert earlier(third) == {"number": 2}
        assert '"repeat": 3' in third["error"]
    assert agent.call("order", item="hat", note="blue", repeat=3) == {"number": 3}
    assert agent.call("order", item="hat", note="red") == {"number": 4}


def test_repeat_is_always_accepted_but_only_as_a_count(agent, shop):
    assert agent.call("order", item="hat", repeat=2) == {"number": 1}
    assert earlier(agent.call("order", item="hat", repeat=2)) == {"number": 1}
    assert agent.call("count_orders", repeat=2) == {"count": 1}
    for wrong in (True, 0, 2.5, "again", [3]):
        assert agent.call("order", item="hat", repeat=wrong)["code"] == "invalid_arguments"


def test_a_tool_with_a_repeat_of_its_own_takes_webmcp_repeat(agent, shop):
    agent.call("remind", repeat="weekly")
    assert '"webmcp_repeat": 2' in agent.call("remind", repeat="weekly")["error"]
    assert list(agent.schemas()["remind"]["properties"]) == ["repeat", "webmcp_repeat"]
    agent.call("remind", repeat="weekly", webmcp_repeat=2)
    assert shop.writes == [("weekly",)] * 2


def test_only_another_write_that_may_have_changed_something_ends_the_guard(agent, shop):
    shop.sold_out = {"scarf"}
    agent.call("order", item="hat")
    agent.call("count_orders")
    agent.call("report_missing_capability", need="A receipt")
    assert agent.call("order", item="scarf")["outcome"] == "failed"
    assert agent.call("order", colour="red")["outcome"] == "not_dispatched"
    assert earlier(agent.call("order", item="hat")) == {"number": 1}

    assert [agent.call("set_address"), agent.call("set_address")] == [{"number": 2}, {"number": 3}]
    assert agent.call("order", item="hat") == {"number": 4}
    agent.call("order", item="gloves")
    assert agent.call("order", item="hat") == {"number": 6}


def test_a_write_that_failed_has_no_guard(agent, shop):
    shop.sold_out = {"hat"}
    assert agent.call("order", item="hat")["outcome"] == "failed"
    shop.sold_out = set()
    assert agent.call("order", item="hat") == {"number": 1}
    shop.sold_out = {"hat"}
    assert agent.call("order", item="hat", repeat=2)["outcome"] == "failed"
    shop.sold_out = set()
    assert earlier(agent.call("order", item="hat")) == {"number": 1}
    assert agent.call("order", item="hat", repeat=2) == {"number": 2}


def test_an_unconfirmed_write_has_a_guard(agent, shop):
    first = agent.call("comment")
    assert first["outcome"] == "unconfirmed"
    assert earlier(agent.call("comment")) == first


def test_a_lost_answer_is_replayed_also_with_repeat(agent, shop):
    for count in (1, 2):
        shop.loses_answers = True
        assert agent.call("order", item="hat", repeat=count)["outcome"] == "unknown"
        shop.loses_answers = False
        assert agent.call("order", item="hat", repeat=count) == {"number": count, "replayed": True}
        assert earlier(agent.call("order", item="hat", repeat=count)) == {"number": count}


def test_a_duplicate_needs_no_form_and_gets_the_landing_page_as_it_was(agent, shop):
    first = agent.call("close_ticket", id=7, reason="Done")
    assert first["text"] == "Closed."
    assert earlier(agent.call("close_ticket", id=7, reason="Done")) == first
    assert (shop.writes, shop.form_fetches) == ([("closed", 7)], 1)


def test_the_guard_ends_with_a_change_of_visitor(agent, shop):
    agent.get("/cookie?name=u&value=1&path=/shop")
    agent.call("order", item="hat")
    agent.get("/cookie?name=theme&value=dark")
    assert earlier(agent.call("order", item="hat")) == {"number": 1}
    agent.get("/cookie?name=u&value=2&path=/shop")
    assert agent.call("order", item="hat") == {"number": 2}


def test_a_session_that_changes_with_every_page_does_not_end_the_guard(agent, shop):
    shop.encrypts_anew = True
    agent.open_another_page()
    agent.call("order", item="hat")
    agent.open_another_page()
    assert earlier(agent.call("order", item="hat")) is None  # it may as well be another visitor
    assert agent.call("order", item="hat", repeat=2) == {"number": 2}


def test_a_sign_in_runs_again_after_a_sign_out_or_with_another_password(agent, shop):
    agent.get("/cookie?name=language&value=en")
    agent.call("sign_in", password="hunter2")
    assert earlier(agent.call("sign_in", password="hunter2")) == {"number": 1}
    agent.get("/cookie?name=session&value=")
    assert agent.call("sign_in", password="hunter2") == {"number": 2}
    assert agent.call("sign_in", password="hunter3") == {"number": 3}


def test_a_lost_answer_of_another_visitors_offers_repeat(agent, shop):
    shop.loses_answers = True
    agent.call("order", item="hat")
    shop.loses_answers = False
    agent.get("/cookie?name=u&value=2")
    result = agent.call("order", item="hat")
    assert (result["code"], result["outcome"]) == ("conflict", "unknown")
    assert '"repeat": 2' in result["error"]
    assert agent.call("order", item="hat", repeat=2) == {"number": 2}


@pytest.mark.parametrize("is_lost", [False, True])
def test_another_file_is_another_write(agent, shop, tmp_path, is_lost):
    photo = tmp_path / "photo.png"
    photo.write_bytes(b"one")
    shop.loses_answers = is_lost
    agent.upload(photo)
    shop.loses_answers = False
    photo.write_bytes(b"two")
    assert agent.upload(photo) == {"number": 2}
    assert earlier(agent.upload(photo)) == {"number": 2}
    assert shop.writes == [(b"one",), (b"two",)]


def test_a_checkout_stays_listed_for_its_repeat_though_the_cart_is_empty(agent, shop):
    agent.call("checkout", name="Ada")
    agent.open_another_page()
    assert earlier(agent.call("checkout", name="Ada")) == {"number": 1}
    for other in ({"name": "Bob"}, {"name": "Ada", "repeat": 2}):
        assert agent.call("checkout", **other)["code"] == "unavailable"
    agent.call("set_address")
    assert "checkout" not in agent.schemas()


def test_a_withdrawn_checkout_is_not_listed_for_the_next_visitor(agent, shop):
    agent.call("checkout", name="Ada")
    agent.get("/cookie?name=u&value=2")
    agent.open_another_page()
    wait_until(lambda: "checkout" not in agent.schemas())


# The rest can happen only in a browser.

BLOCK = "Object.defineProperty({}, '{}', {{ get() {{ throw new DOMException('', 'SecurityError') }} }});"
NO_STORAGE = "".join(BLOCK.format("window", name) for name in ("indexedDB", "localStorage", "sessionStorage"))
NO_LOCKS = BLOCK.format("navigator", "locks")
NO_SHA = "Object.defineProperty(crypto, 'subtle', {})"
CALL_AT = """async (time) => {
  const tool = (await document.modelContext.getTools()).find(({ name }) => name == "order");
  await new Promise((resolve) => setTimeout(resolve, time - Date.now()));
  return JSON.parse(await document.modelContext.executeTool(tool, { item: "hat" + time }));
}"""
STORED = """async () => {
  const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const database = await result(indexedDB.open("webmcp"));
  const [writes] = await result(database.transaction("writes").objectStore("writes").getAll());
  return { writes, text: JSON.stringify([writes, sessionStorage, localStorage]) };
}"""
HANDLERS = "window.sent = 0; window.webmcpHandlers = { send: () => ({ sent: ++sent }), zoom: () => ({}) }"


def held(shop, tab, name, **arguments):
    shop.is_held, before = True, len(shop.writes)
    call = tab.begin(name, **arguments)
    wait_until(lambda: len(shop.writes) > before, 60)
    return call


def test_tabs_that_call_at_the_same_instant_write_once(open_tab, shop):
    first = open_tab(shop.url)
    tabs = [first, first.sibling(), first.sibling()]
    for number in range(1, 6):
        time = first.js("Date.now() + 100")
        calls = [tab.start(tab.page.evaluate(CALL_AT, time)) for tab in tabs]
        results = [call.result(60) for call in calls]
        results.remove({"number": number})
        assert [earlier(result) for result in results] == [{"number": number}] * 2


@pytest.mark.parametrize(
    "lacking", ["", NO_STORAGE + NO_LOCKS, NO_SHA], ids=["nothing", "storage", "SHA-256"]
)
def test_a_repeat_after_the_agents_own_time_out_waits_for_the_first_call(open_tab, shop, lacking):
    tab = open_tab(shop.url, init_script=lacking)
    first = held(shop, tab, "order", item="hat")
    second = tab.begin("order", item="hat")
    assert tab.call("count_orders") == {"count": 1}
    assert not second.done()
    shop.is_held = False
    assert earlier(second.result(60)) == first.result(60) == {"number": 1}
    assert tab.errors == []


def test_a_write_that_began_before_the_first_result_does_not_end_the_guard(open_tab, shop):
    tab = open_tab(shop.url)
    calls = [held(shop, tab, "order", item=item) for item in ("hat", "scarf")]
    shop.is_held = False
    results = [call.result(60) for call in calls]
    assert [earlier(tab.call("order", item=item)) for item in ("hat", "scarf")] == results


def test_a_cookie_that_a_parallel_write_set_does_not_end_the_guard(open_tab, shop):
    tab = open_tab(shop.url)
    calls = [held(shop, tab, "add_to_cart", item=item) for item in ("hat", "scarf")]
    shop.is_held = False
    assert all(call.result(60) for call in calls)
    assert [tab.call("add_to_cart", item=item).get("code") for item in ("hat", "scarf")] == ["duplicate"] * 2


@pytest.mark.parametrize("end", ["close", "reload"])
def test_another_tab_gets_the_answer_of_a_tab_that_went_away(open_tab, shop, end):
    tab = open_tab(shop.url)
    other = tab.sibling()
    held(shop, tab, "order", item="hat")
    repeat = other.begin("order", item="hat")
    tab.do(getattr(tab.page, end)())
    shop.is_held = False
    assert repeat.result(60) == {"number": 1, "replayed": True}


def test_a_cookie_that_the_navigation_changed_does_not_end_the_guard(open_tab, shop):
    tab = open_tab(shop.url)
    tab.call("subscribe")
    tab.do(tab.page.wait_for_url("**/closed"))
    assert earlier(tab.call("subscribe")) is None
    InChromium(tab).get("/cookie?name=session&value=another")
    assert tab.call("subscribe") == {"number": 2}


def test_the_guard_ends_after_ten_minutes(open_tab, shop):
    tab = open_tab(shop.url)
    later = "(seconds) => { const now = Date.now; Date.now = () => now() + seconds * 1000 }"
    tab.call("order", item="hat")
    tab.js(later, 540)
    assert earlier(tab.call("order", item="hat")) == {"number": 1}
    tab.js(later, 61)
    assert tab.call("order", item="hat") == {"number": 2}


@pytest.mark.parametrize("is_lost", [False, True])
def test_the_person_is_not_asked_again(open_tab, shop, is_lost):
    tab = open_tab(shop.url)
    shop.loses_answers = is_lost
    first = tab.begin("pay")
    tab.do(tab.page.get_by_role("button", name="Accept").click())
    first.result(60)
    shop.loses_answers = False
    second = tab.call("pay")
    assert second == {"number": 1, "replayed": True} if is_lost else earlier(second) == {"number": 1}


def test_a_duplicate_does_not_run_while_the_ledger_is_out_of_reach(open_tab, shop):
    tab = open_tab(shop.url)
    tab.call("order", item="hat")
    tab.do(tab.page.route("**/_webmcp/ledger", lambda route: route.fulfill(status=404, body="No such page")))
    assert earlier(tab.call("order", item="hat")) is None
    assert len(shop.writes) == 1


def test_storage_holds_no_argument_or_result_and_nothing_that_depends_on_a_secret(open_tab, shop):
    keys = []
    for secret in ("hunter2", "hunter3"):
        tab = open_tab(shop.url, init_script=HANDLERS)
        for name, arguments in [
            ("sign_in", {"password": secret}),
            ("configure", {"settings": {"smtp_password": secret}}),
            ("send", {"pin": secret}),
            ("checkout", {"name": "Lovelace"}),
        ]:
            shop.writes.clear()
            assert "isError" not in tab.call(name, **arguments)
            stored = tab.js(STORED)
            assert not any(text in stored["text"] for text in (secret, "Lovelace", "number"))
            (write,) = stored["writes"]
            assert set(write) == {"key", "id", "ledger", "count", "started", "sent", "finished", "indexes"}
            keys.append(write["key"])
    assert keys[:4] == keys[4:]


def test_a_client_tool_has_a_guard_if_it_is_consequential(open_tab, shop):
    tab = open_tab(shop.url, init_script=HANDLERS)
    assert tab.call("zoom") == tab.call("zoom") == {}
    assert tab.call("send", pin="1234") == {"sent": 1}
    assert earlier(tab.call("send", pin="1234")) == {"sent": 1}
    assert earlier(tab.sibling().call("send", pin="1234")) is None
    assert tab.call("send", pin="1234", repeat=2) == {"sent": 2}
    assert tab.call("send", pin="4321") == {"sent": 3}
