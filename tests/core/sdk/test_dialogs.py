"""The person accepts only what they could read, in Chromium."""

from typing import Annotated

import pytest
from fastapi import Form, UploadFile
from fastapi.responses import HTMLResponse, Response

from tests.browser import Tab
from tests.core.sdk.apps import Site, failed
from tests.servers import serving, wait_until
from webmcp_sdk import webmcp_tool

STRICT_POLICY = "default-src 'self'; require-trusted-types-for 'script'; trusted-types 'none'"
PAGE = """<!doctype html><html><head><title>Shop</title><link rel=stylesheet href=/page.css>
    <meta name=viewport content="width=device-width, initial-scale=1"></head><body><h1>Shop</h1>"""
STYLES = [
    "body { background: #111 } p, label { color: #eee }",
    "dialog, p, button, label, input, div { display: none !important }",
    "@layer base { * { color: #fff !important; font-size: 1px !important; opacity: .1 !important } }",
    "html { font-size: 1px; letter-spacing: 2em; -webkit-text-fill-color: transparent; visibility: hidden }",
    "html { zoom: 4 }",
    "* { zoom: .25 !important }",
    "* { direction: rtl !important; unicode-bidi: bidi-override !important; writing-mode: vertical-lr }",
    "* { transform: scale(.2) rotate(90deg) !important; pointer-events: none !important }",
    "*::before, *::after { content: '0' !important; background: red; position: absolute; inset: 0 }",
    "::first-line, ::first-letter { color: #fff !important } ::file-selector-button { display: none }",
    "body { display: none } ::backdrop { display: none !important }",
]
# Notes, for each dialog, how many were open and whether Accept was disabled as it appeared.
WATCH = """() => {
    window.appeared = [];
    new MutationObserver((changes) => {
        for (const { target } of changes.filter(({ target }) => target.open)) {
            const isDisabled = target.querySelector("[value=accept]").disabled;
            appeared.push([document.querySelectorAll("dialog").length, isDisabled]);
        }
    }).observe(document, { subtree: true, attributeFilter: ["open"] });
}"""
# Whether a selector's element, or with `isText` its first letter, is in the visible part of the page.
IS_ON_SCREEN = """([selector, isText]) => {
    const element = document.querySelector(selector), letter = new Range(), view = visualViewport;
    if (isText) letter.setStart(element.firstChild, 0), letter.setEnd(element.firstChild, 1);
    const box = (isText ? letter : element).getBoundingClientRect();
    return box.left >= view.offsetLeft && box.right <= view.offsetLeft + view.width
        && box.top >= view.offsetTop && box.bottom <= view.offsetTop + view.height;
}"""


@pytest.fixture
def app():
    app = Site()
    app.state.paid, app.state.total, app.state.style = [], 30, ""
    app.state.previews = 0
    app.get("/shop")(lambda: HTMLResponse(PAGE, headers={"Content-Security-Policy": STRICT_POLICY}))
    app.get("/page.css")(lambda: Response(app.state.style, media_type="text/css"))

    @app.get("/cart")
    @webmcp_tool
    def view_cart():
        app.state.previews += 1
        return {"total": app.state.total}

    @app.post("/pay")
    @webmcp_tool(confirm="For {item}, pay {total} EUR?", preview="view_cart")
    def pay(item: str):
        app.state.paid.append((item, app.state.total))
        return {"paid": True}

    @app.post("/photos")
    @webmcp_tool
    def add_photo(caption: Annotated[str, Form()], photo: UploadFile):
        return {"stored": True}

    return app


def ready_button(tab, sentence, value="accept"):
    """Waits for the dialog, and until it can be accepted."""
    dialog = tab.page.get_by_role("alertdialog", name=sentence)
    tab.do(dialog.locator("[value=accept]:enabled").wait_for())
    return dialog.locator(f"[value={value}]")


def test_dialogs_come_one_at_a_time_with_accept_disabled_at_first(open_tab, app):
    tab = open_tab(app, "/shop")
    tab.js(WATCH)
    hat = tab.begin("pay", item="a hat")
    accept = ready_button(tab, "a hat")
    cap = tab.begin("pay", item="a cap")
    wait_until(lambda: app.state.previews >= 2)
    tab.do(accept.dblclick(delay=50))
    assert hat.result(30) == {"paid": True}
    tab.do(ready_button(tab, "a cap", "decline").click())
    assert failed(cap.result(30)) == ("declined", "not_dispatched")
    assert app.state.paid == [("a hat", 30)]
    assert (tab.js("appeared"), tab.errors) == ([[1, True], [1, True]], [])


@pytest.mark.parametrize("gesture", ["double click", "Enter"])
def test_a_gesture_that_goes_on_does_not_answer_the_next_question(open_tab, app, gesture):
    tab = open_tab(app, "/shop")
    call = tab.begin("pay", item="a hat")
    accept = ready_button(tab, "pay 30 EUR")
    app.state.total = 90
    if gesture == "double click":
        tab.do(accept.click())
        ready_button(tab, "pay 90 EUR")
        tab.do(tab.page.mouse.down(click_count=2))
        tab.do(tab.page.mouse.up(click_count=2))
    else:
        tab.do(accept.focus())
        tab.do(tab.page.keyboard.down(gesture))
        ready_button(tab, "pay 90 EUR")
        tab.do(tab.page.keyboard.down(gesture))  # a repeat, since the key is still down
        tab.do(tab.page.keyboard.up(gesture))
    assert tab.js("document.querySelector('dialog[open] p')?.textContent") == "For a hat, pay 90 EUR?"
    assert app.state.paid == []
    tab.do(ready_button(tab, "pay 90 EUR").press("Enter"))
    assert (call.result(30), app.state.paid) == ({"paid": True}, [("a hat", 90)])


def test_a_cancelled_or_removed_dialog_holds_up_no_other(open_tab, app):
    tab = open_tab(app, "/shop")
    removed = tab.begin("pay", item="a hat")
    ready_button(tab, "a hat")
    cancelled = """async () => {
        const tool = (await document.modelContext.getTools()).find(({ name }) => name == "add_photo");
        const signal = AbortSignal.timeout(300);
        document.modelContext.executeTool(tool, { caption: "Hat" }, { signal }).catch(() => {});
        return new Promise((resolve) =>
            document.addEventListener("webmcp:result", ({ detail }) => resolve(detail.result.code)));
    }"""
    assert tab.js(cancelled) == "cancelled"
    last = tab.begin("pay", item="a \u202ecap")
    tab.js("document.querySelector('dialog').remove()")
    assert failed(removed.result(30)) == ("unavailable", "not_dispatched")
    tab.do(ready_button(tab, "For a cap, pay 30 EUR?").click())
    assert last.result(30) == {"paid": True}
    assert tab.js("[document.querySelector('dialog'), document.adoptedStyleSheets.length]") == [None, 0]


def test_no_style_of_the_page_changes_a_pixel_of_the_dialog(open_tab, app):
    tab = open_tab(app, "/shop")
    pictures = {}
    for style in ["", *STYLES]:
        app.state.style = style
        call = tab.goto("/shop").begin("add_photo", caption="Hat")
        tab.do(tab.page.locator("[value=accept]:enabled").wait_for())
        box = tab.do(tab.page.locator("dialog").bounding_box())
        # The page shows through the rounded corners.
        inside = {
            "x": box["x"] + 8,
            "y": box["y"] + 8,
            "width": box["width"] - 16,
            "height": box["height"] - 16,
        }
        pictures[style] = tab.do(tab.page.screenshot(clip=inside, caret="initial"))
        tab.do(tab.page.click("dialog [value=decline]"))
        assert failed(call.result(30)) == ("declined", "not_dispatched")
    assert [style for style in STYLES if pictures[style] != pictures[""]] == []
    assert tab.errors == []


@pytest.mark.parametrize("style", ["", "body { width: 2000px; height: 3000px }"])
def test_a_dialog_fits_a_phone_and_opens_at_its_start(native_browser, app, style):
    app.state.style = style
    phone = native_browser.playwright.new_context(viewport={"width": 320, "height": 480}, is_mobile=True)
    context = native_browser.do(phone)
    with serving(app) as url:
        tab = Tab(native_browser, context, url).goto("/shop")
        for name, arguments in [
            ("add_photo", {"caption": "Hat"}),
            ("pay", {"item": "a very long name " * 100 + "x" * 200}),
        ]:
            call = tab.begin(name, **arguments)
            tab.do(tab.page.locator("dialog[open]").wait_for())
            for part in (["dialog", False], ["dialog [value=accept]", False], ["dialog p", True]):
                assert tab.js(IS_ON_SCREEN, part), (name, part)
            assert tab.do(tab.page.locator("dialog p").evaluate("p => p.scrollWidth <= p.clientWidth"))
            tab.do(tab.page.keyboard.press("Escape"))
            assert failed(call.result(30)) == ("declined", "not_dispatched")
    native_browser.do(context.close())
