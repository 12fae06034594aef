"""`navigate`, `confirm` and the page's events keep the person in the loop, in Chromium."""

import threading

import pytest
from fastapi.responses import HTMLResponse

from tests.core.sdk.apps import PAGE, Site, failed
from tests.servers import wait_until
from webmcp_sdk import webmcp_tool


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
        assert tab.call("order", item="a&b") == {"order": {"number": number}}
        tab.do(tab.page.wait_for_url(f"{tab.url}/orders/{number}?item=a%26b"))
    assert len({span.attributes["session.id"] for span in app.spans(10)}) == 1
    assert [span.attributes["webmcp.call.index"] for span in app.spans()] == list(range(1, 11))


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
