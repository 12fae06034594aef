"""Real Chromium with native WebMCP, for tests that are plain functions. Use the `open_tab` fixture."""

import asyncio
import threading
from contextlib import AsyncExitStack

from webmcp_sdk._toolkit.browser.launch import chromium


class Browser:
    """Playwright lives on a thread of its own, so that it shares an event loop with no test."""

    def __init__(self, native=True, launch=chromium):
        self._loop = asyncio.new_event_loop()
        self._exit = AsyncExitStack()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.playwright = self.do(self._exit.enter_async_context(launch(native)))

    def start(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def do(self, coroutine):
        return self.start(coroutine).result(120)

    def close(self):
        self.do(self._exit.aclose())
        self._loop.call_soon_threadsafe(self._loop.stop)


class Tab:
    def __init__(self, browser, context, url):
        self.do, self.start, self._browser = browser.do, browser.start, browser
        self.context, self.url = context, url
        self.errors, self.requests = [], []
        self.page = self.do(self._open())

    async def _open(self):
        page = await self.context.new_page()
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", self._note_console)
        page.on("request", lambda request: self.requests.append(request.url.removeprefix(self.url)))
        return page

    def _note_console(self, message):
        if message.type == "error" and "favicon" not in message.location["url"]:
            self.errors.append(message.text)

    def sibling(self, path="/"):
        """Another tab of the same visitor."""
        return Tab(self._browser, self.context, self.url).goto(path)

    def goto(self, path):
        self.do(self.page.goto(self.url + path))
        return self

    def js(self, expression, argument=None):
        return self.do(self.page.evaluate(expression, argument))

    def tools(self):
        return {tool["name"]: tool for tool in self.do(self.page.webmcp.tools())}

    def call(self, name, /, **arguments):
        return self.begin(name, **arguments).result(120)

    def begin(self, name, /, **arguments):
        """Start a call, and return its future."""
        return self.start(self.page.webmcp.call_tool(name, arguments))
