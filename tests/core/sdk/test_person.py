"""`navigate`, `confirm` and the page's events keep the person in the loop, in Chromium."""

import os
import signal
import threading
from typing import Annotated

import pytest
from fastapi import Form, HTTPException, UploadFile
from fastapi.responses import HTMLResponse

from tests.core.sdk.apps import CANCEL_AT_RESULT, PAGE, Site, failed
from tests.servers import wait_until
from webmcp_sdk import webmcp_tool
from webmcp_sdk.testing import ToolClient


@pytest.fixture
def app():
    app = Site()
    app.state.orders, app.state.release = [], threading.Event()
    app.get("/orders/{number}")(lambda: HTMLResponse(PAGE))

    @app.post("/orders")
    @webmcp_tool(navigate="/orders/{order.number}?item={item}")
    def order(item: str):
        app.state.orders.append(item)
        if item == "form error":
            return HTMLResponse("<p>Try again")
        return {"order": {"number": len(app.state.orders)}} if item != "no number" else {}

    @app.post("/cancel")
    @webmcp_tool(confirm="Cancel {item} x{count}?")
    def cancel(item: str, count: int = 1):
        app.state.orders.append(item)

    @app.get("/slow")
    @webmcp_tool
    def slow():
        return {"released": app.state.release.wait(30)}

    return app


def test_the_result_arrives_before_the_navigation_every_time(open_tab, app):
    tab = open_tab(app)
    for number in range(1, 11):
        assert tab.call("order", item="a&b", repeat=number) == {"order": {"number": number}}
        tab.do(tab.page.wait_for_url(f"{tab.url}/orders/{number}?item=a%26b"))
    assert len({span.attributes["session.id"] for span in app.spans(10)}) == 1
    assert [span.attributes["webmcp.call.index"] for span in app.spans()] == list(range(1, 11))


def test_a_navigation_waits_for_a_browser_that_is_slow_to_pass_the_result_on(open_tab, app, native_browser):
    session = native_browser.do(native_browser.playwright.new_browser_cdp_session())
    processes = native_browser.do(session.send("SystemInfo.getProcessInfo"))["processInfo"]
    (browser_id,) = [process["id"] for process in processes if process["type"] == "browser"]

    @app.get("/latest")
    @webmcp_tool(navigate="/orders/1")
    def show():
        return {"item": "hat"}

    @app.post("/stall")
    def stall():
        os.kill(browser_id, signal.SIGSTOP)  # the page has a process of its own, so its timers run on
        threading.Timer(1, os.kill, [browser_id, signal.SIGCONT]).start()

    tab = open_tab(app)
    tab.js("""async () => {
        document.addEventListener("webmcp:navigate", () => {
            const request = new XMLHttpRequest();
            request.open("POST", "/stall", false);
            request.send();
        });
        let result = "null";
        navigation.addEventListener("navigate", () => (sessionStorage.resultAtDeparture = result));
        const tool = (await document.modelContext.getTools()).find(({ name }) => name == "show");
        document.modelContext.executeTool(tool, {}).then((text) => (result = text));
    }""")
    tab.do(tab.page.wait_for_url("**/orders/1*"))
    assert tab.js("JSON.parse(sessionStorage.resultAtDeparture)") == {"item": "hat"}


def test_a_navigation_waits_for_other_calls_and_turns_new_ones_away(open_tab, app):
    tab = open_tab(app)
    slow = tab.begin("slow")
    wait_until(lambda: "/slow" in tab.requests)
    tab.call("order", item="hat")
    assert failed(tab.call("order", item="hat")) == ("navigating", "not_dispatched")
    app.state.release.set()
    assert slow.result(30) == {"released": True}
    tab.do(tab.page.wait_for_url("**/orders/1*"))
    assert app.state.orders == ["hat"]


def test_a_page_can_take_over_navigation_and_refresh_its_view(open_tab, app):
    tab = open_tab(app)
    tab.js("""
        window.seen = [];
        document.addEventListener("webmcp:result", ({ detail }) => seen.push(detail));
        document.addEventListener("webmcp:navigate", (event) => {
            event.preventDefault();
            seen.push(event.detail.url);
        });
    """)
    tab.call("order", item="hat")
    assert tab.js("seen") == [
        {"tool": "order", "arguments": {"item": "hat"}, "result": {"order": {"number": 1}}},
        f"{tab.url}/orders/1?item=hat",
    ]
    tab.call("order", item="no number")
    tab.call("order", item="form error")
    assert [item for item in tab.js("seen") if isinstance(item, str)] == [f"{tab.url}/orders/1?item=hat"]


def test_confirm(open_tab, app):
    tab = open_tab(app)
    dialog = tab.page.get_by_role("alertdialog", name="Cancel <b>hat</b> x1?")

    declined = tab.begin("cancel", item="<b>hat</b>")
    tab.do(dialog.wait_for())
    assert tab.js("document.activeElement.textContent") == "Decline"
    tab.do(tab.page.keyboard.press("Escape"))
    assert failed(declined.result(30)) == ("declined", "not_dispatched")
    assert app.state.orders == []

    accepted = tab.begin("cancel", item="<b>hat</b>")
    tab.do(dialog.get_by_role("button", name="Accept").click())
    assert accepted.result(30) == {"result": None}
    assert app.state.orders == ["<b>hat</b>"]
    assert tab.js("document.querySelector('dialog')") is None
    assert app.outcomes(2) == [("cancel", "not_dispatched", "declined"), ("cancel", "ok", None)]


def test_a_navigation_that_cannot_be_filled_says_so(open_tab, app):
    tab, said = open_tab(app), []
    tab.page.on("console", lambda message: said.append(message.text))
    tab.call("order", item="no number")
    wait_until(lambda: any("order did not navigate" in text and "{order.number}" in text for text in said))


def test_a_fragment_navigates(open_tab, app):
    app.post("/milk")(webmcp_tool(name="add", navigate="/orders/1")(lambda: HTMLResponse("<li>Milk</li>")))
    tab = open_tab(app)
    tab.call("add")
    tab.do(tab.page.wait_for_url("**/orders/1"))


@pytest.mark.parametrize("later", [False, True])
def test_a_cancellation_that_crosses_the_result_leads_to_no_second_write(open_tab, app, later):
    app.post("/buy")(webmcp_tool(name="buy")(lambda item: app.state.orders.append(item) or {}))
    tab = open_tab(app)
    for item in "abcde":
        if tab.js(CANCEL_AT_RESULT, ["buy", {"item": item}, later]) == "AbortError":
            assert tab.call("buy", item=item) == {"replayed": True}
    assert tab.call("buy", item="e")["code"] == "duplicate"
    assert "".join(app.state.orders) == "abcde"


@pytest.fixture
def till(app):
    app.state.cart = {"total": 10, "lines": [{"name": "Hat"}, {"name": "Scarf"}]}

    @app.get("/cart")
    @webmcp_tool
    def view_cart(shipping: int = 0):
        cart = app.state.cart
        if cart is None:
            raise HTTPException(409, "The cart is empty.")
        return cart | {"total": cart["total"] + shipping} if cart else {}

    @app.post("/pay")
    @webmcp_tool(confirm="Pay {total} for {lines.name}?", preview="view_cart")
    def pay(shipping: int, note: str = ""):
        app.state.orders.append(app.state.cart["total"] + shipping)

    return app


def press(tab, sentence, button):
    dialog = tab.page.get_by_role("alertdialog", name=sentence)
    tab.do(dialog.get_by_role("button", name=button).click())


@pytest.mark.parametrize(("answer", "orders"), [("Accept", [525]), ("Decline", [])])
def test_a_preview_that_has_changed_is_asked_about_again(open_tab, till, answer, orders):
    tab = open_tab(till)
    call = tab.begin("pay", shipping=5, note="Ring")
    tab.do(tab.page.get_by_role("alertdialog").wait_for())
    till.state.cart["total"] = 520
    press(tab, "Pay 15 for Hat, Scarf?", "Accept")
    tab.do(tab.page.get_by_role("alertdialog", name="Pay 525").wait_for())
    assert till.state.orders == []
    press(tab, "Pay 525 for Hat, Scarf?", answer)
    assert call.result(30).get("code") == (None if orders else "declined")
    assert till.state.orders == orders


@pytest.mark.parametrize(("cart", "code"), [(None, "conflict"), ({}, "unavailable")])
def test_nothing_is_sent_without_a_whole_preview(open_tab, till, cart, code):
    till.state.cart = cart
    tab = open_tab(till)
    with ToolClient(tab.url) as client:
        result = client.call("pay", shipping=5)
    assert failed(result) == (code, "not_dispatched")
    assert tab.call("pay", shipping=5) == result
    assert till.state.orders == []


@pytest.fixture
def album(app):
    @app.post("/photos")
    @webmcp_tool
    async def add_photo(caption: Annotated[str, Form()], photo: UploadFile):
        app.state.orders.append((caption, photo.filename, await photo.read()))
        return {"stored": True}

    return app


def test_the_person_chooses_an_upload(open_tab, album, tmp_path):
    (path := tmp_path / "hat.png").write_bytes(bytes(range(256)) * 4_000)
    tab = open_tab(album)
    assert list(tab.tools()["add_photo"]["inputSchema"]["properties"]) == ["caption"]

    declined = tab.begin("add_photo", caption="Hat")
    press(tab, "add photo", "Decline")
    assert failed(declined.result(30)) == ("declined", "not_dispatched")

    accepted = tab.begin("add_photo", caption="Hat")
    press(tab, "add photo", "Accept")  # with no file yet, the dialog stays
    tab.do(tab.page.get_by_label("Photo", exact=True).set_input_files(path))
    press(tab, "add photo", "Accept")
    assert accepted.result(30) == {"stored": True}
    assert album.state.orders == [("Hat", "hat.png", path.read_bytes())]


def test_tool_client_declines_an_upload_until_it_has_the_file(album, tmp_path):
    (path := tmp_path / "hat.png").write_bytes(b"\x89PNG\r\n")
    with ToolClient(album) as client:
        assert failed(client.call("add_photo", caption="Hat")) == ("declined", "not_dispatched")
        client.files["photo"] = path
        assert client.call("add_photo", caption="Hat") == {"stored": True}
    assert album.state.orders == [("Hat", "hat.png", b"\x89PNG\r\n")]
