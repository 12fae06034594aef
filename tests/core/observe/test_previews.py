"""A preview is a part of its call: it has no span and no index, and its failure is the call's."""

import secrets

import pytest
from fastapi import HTTPException

from tests.core.sdk.apps import Site, published
from webmcp_sdk import webmcp_tool
from webmcp_sdk.testing import ToolClient


@pytest.fixture
def app():
    app = Site()
    app.state.cart = lambda: {"total": 10}
    app.get("/cart")(webmcp_tool(name="view_cart", result="{total: total}")(lambda: app.state.cart()))
    app.get("/hours")(webmcp_tool(name="hours")(lambda: {"opens": 9}))

    @app.post("/pay")
    @webmcp_tool(confirm="Pay {total}?", preview="view_cart")
    def pay(card: str):
        if card == "expired":
            raise HTTPException(402, "The card has expired.")
        return {"paid": True}

    return app


def broken_cart():
    raise HTTPException(409, "The cart is locked.")


def facts(app, count):
    keys = ("webmcp.call.index", "gen_ai.tool.name", "webmcp.outcome", "error.type", "webmcp.drift")
    return sorted(tuple(span.attributes.get(key) for key in keys) for span in app.spans(count))


@pytest.mark.parametrize("in_browser", [False, True])
def test_each_call_is_one_span_whatever_becomes_of_its_preview(app, open_tab, in_browser):
    tab = open_tab(app)

    def pay(card, button=None):
        if not in_browser:
            return client.call("pay", card=card)
        call = tab.begin("pay", card=card)
        if button:
            tab.do(tab.page.get_by_role("alertdialog").get_by_role("button", name=button).click())
        return call.result(30)

    with ToolClient(tab.url) as client:
        assert pay("good", "Accept") == {"paid": True}
        assert pay("expired", "Accept")["outcome"] == "failed"
        app.state.cart = broken_cart
        assert pay("other")["code"] == "conflict"
        app.state.cart = lambda: {"sum": 10}
        assert pay("other")["error"] == "The person cannot be asked: view_cart gave no total."
        (tab if in_browser else client).call("view_cart")

    assert facts(app, 5) == [
        (1, "pay", "ok", None, None),
        (2, "pay", "failed", "rejected", None),
        (3, "pay", "not_dispatched", "conflict", None),
        (4, "pay", "not_dispatched", "unavailable", "selector"),
        (5, "view_cart", "ok", None, "selector"),
    ]
    [locked] = (span.attributes for span in app.spans() if span.attributes["webmcp.call.index"] == 3)
    assert (locked["webmcp.rule"], locked["http.route"]) == ("inner_read", "/cart")


def test_a_declined_call_is_the_last_of_its_journey(app, open_tab):
    tab = open_tab(app)
    call = tab.begin("pay", card="good")
    tab.do(tab.page.get_by_role("alertdialog").get_by_role("button", name="Decline").click())
    assert call.result(30)["code"] == "declined"
    assert facts(app, 1) == [(1, "pay", "not_dispatched", "declined", None)]


def test_a_read_that_is_no_preview_of_the_named_tool_is_a_call(app):
    sent = {"Tool": "hours", "Call": secrets.token_hex(16), "Journey": "j", "Index": "1", "Page": "/"}
    with ToolClient(app) as client:
        sent |= {"Revision": published(app)["hours"]["revision"], "Within": "pay"}
        client.http.get("/hours", headers={f"WebMCP-{name}": value for name, value in sent.items()})
    assert facts(app, 1) == [(1, "hours", "ok", None, None)]


@pytest.mark.parametrize("preview", ["view_cart", "read_basket"])
def test_a_client_tool_is_confirmed_with_its_preview(app, open_tab, preview):
    app.webmcp.client_tool("read_basket", read_only=True)
    app.webmcp.client_tool("order", consequential=True, confirm="Order for {total}?", preview=preview)
    tab = open_tab(app)
    tab.js("""() => {
        Object.assign(window, {basket: {total: 10}, orders: 0});
        window.webmcpHandlers = {read_basket: () => basket, order: () => ({number: ++orders})};
    }""")

    def set_cart(cart):
        app.state.cart = lambda: cart
        tab.js("(cart) => { window.basket = cart; }", cart)

    def accept(sentence):
        dialog = tab.page.get_by_role("alertdialog").filter(has=tab.page.get_by_text(sentence))
        tab.do(dialog.get_by_role("button", name="Accept").click())

    set_cart({})
    assert tab.call("order")["error"] == f"The person cannot be asked: {preview} gave no total."

    set_cart({"total": 10})
    call = tab.begin("order")
    tab.do(tab.page.get_by_text("Order for 10?").wait_for())
    set_cart({"total": 25})
    accept("Order for 10?")
    accept("Order for 25?")
    assert call.result(30) == {"number": 1}
    assert app.outcomes(2) == [("order", "not_dispatched", "unavailable"), ("order", "ok", None)]
