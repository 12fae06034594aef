from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright

from tests.browser import Browser, Tab
from tests.servers import serving
from webmcp_sdk._toolkit.browser.launch import find_chromium
from webmcp_sdk.testing import ToolClient


@pytest.fixture(scope="module")
def tab(request, native_browser):
    """One tab on the test module's `app`."""
    with serving(request.module.app) as url:
        context = native_browser.do(native_browser.playwright.new_context())
        yield Tab(native_browser, context, url).goto("/")
        native_browser.do(context.close())


@pytest.fixture(scope="module", params=["script", "ToolClient"])
def agent(request, tab):
    """Runs a test twice: in that tab, and with a ToolClient on the same server."""
    with ToolClient(tab.url) as client:
        yield tab if request.param == "script" else client


@pytest.fixture(scope="module")
def caching_browser():
    """Playwright switches the back/forward cache off, unless told not to."""
    browser = Browser(launch=_with_back_forward_cache)
    yield browser
    browser.close()


@asynccontextmanager
async def _with_back_forward_cache(native):
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(
            executable_path=find_chromium(),
            args=["--enable-features=WebMCP", "--disable-background-networking"],
            ignore_default_args=["--disable-back-forward-cache"],
        )
