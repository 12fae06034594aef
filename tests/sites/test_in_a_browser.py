"""What only a browser shows: its Back button, and a second click that cancels the first."""

import threading
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright

from tests.browser import Browser
from webmcp_sdk._toolkit.browser.launch import find_chromium
from webmcp_sdk.demo_sites.store.shop import Shop
from webmcp_sdk.golden_impls import build


@asynccontextmanager
async def keeping_pages_for_back(native):
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=find_chromium(), ignore_default_args=["--disable-back-forward-cache"]
        )
        yield browser
        await browser.close()


@pytest.fixture(scope="module")
def browser():
    browser = Browser(launch=keeping_pages_for_back)
    yield browser
    browser.close()


def click(tab, name, leads_to):
    tab.do(tab.page.get_by_role("button", name=name).click())
    tab.do(tab.page.wait_for_url(tab.url + leads_to))


def test_back_after_signing_out_shows_nothing_private(open_tab, browser, tmp_path):
    crm = build("crm", tmp_path, tools=False)
    tab = open_tab(crm.app, "/customer", browser=browser)
    for label, value in crm.facts["account"].items():
        tab.do(tab.page.get_by_label(label).fill(value))
    click(tab, "Sign in", "/customer")
    click(tab, "Sign out", "/login")
    tab.js("history.back()")
    tab.do(tab.page.wait_for_url("**/login?next=*"))
    assert "Acme" not in tab.do(tab.page.content())


def test_a_second_click_on_a_slow_connection_adds_nothing(open_tab, browser, tmp_path, monkeypatch):
    store, add = build("store", tmp_path, tools=False), Shop.add
    arrivals = threading.Semaphore(0)

    async def counting(scope, receive, send):
        if scope.get("method") == "POST":
            arrivals.release()
        await store.app(scope, receive, send)

    def add_once_both_have_arrived(*arguments):
        assert arrivals.acquire(timeout=20) and arrivals.acquire(timeout=20)
        add(*arguments)

    monkeypatch.setattr(Shop, "add", add_once_both_have_arrived)
    tab = open_tab(counting, "/products/shorts", browser=browser)
    tab.do(tab.page.get_by_role("radio").first.check())
    click_twice = "button => { button.click(); setTimeout(() => button.click(), 500) }"
    tab.do(tab.page.get_by_role("button", name="Add to cart").evaluate(click_twice))
    assert tab.do(tab.page.get_by_role("status").inner_text()) == "Added to your cart."
    assert [line["quantity"] for line in store.state()["carts"][0]["lines"]] == [1]
