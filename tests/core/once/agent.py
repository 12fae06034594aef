"""A scripted agent's side of a tab."""

import asyncio
import json

from playwright.async_api import Error

_CALL = """async ([name, input]) => {
  const tool = (await document.modelContext.getTools()).find((tool) => tool.name == name);
  window.cancelling = new AbortController();
  return document.modelContext.executeTool(tool, input, { signal: cancelling.signal });
}"""
_FETCH = "([path, method]) => fetch(path, { method }).then((answer) => answer.json()).catch(() => null)"
_CROSS = """document.addEventListener("webmcp:result", () => cancelling.abort(), { once: true })"""
_CANCEL = """new Promise((resolve) => {
  document.modelContext.addEventListener("toolcancel", () => resolve(), { once: true });
  setTimeout(resolve, 10_000);
  cancelling.abort();
})"""
_LOSSES = ("context was destroyed", "abort", "has been closed")
# After a failed load, Chromium turns the next one down until it has put up its error page.
_PASSING_ERRORS = ("net::", "Not attached to an active page", "interrupted by another navigation")


class Agent:
    def __init__(self, page, url):
        self._page, self._url = page, url

    async def call(self, tool, item=None, **arguments):
        """The result, or None if a reload, a closed tab or a cancellation kept it from the agent."""
        try:
            text = await self._page.evaluate(_CALL, [tool, arguments | ({"item": item} if item else {})])
        except Error as error:
            if not any(words in error.message.lower() for words in _LOSSES):
                raise
            return None
        return json.loads(text)

    async def cancel(self):
        """Returns once the page has been told, or has had time to be."""
        await self._page.evaluate(_CANCEL)

    async def abort(self):
        """Cancels, whatever has become of the call."""
        await self._page.evaluate("cancelling.abort()")

    async def open_another_tab(self):
        other = Agent(await self._page.context.new_page(), self._url)
        await other.load()
        return other

    async def close(self):
        await self._page.close()

    async def cancel_on_the_next_result(self):
        await self._page.evaluate(_CROSS)

    async def fetch(self, path, method="GET"):
        """The page's own request, repeated if a worker dies under it."""
        for _ in range(20):
            if (answer := await self._page.evaluate(_FETCH, [path, method])) is not None:
                return answer
            await asyncio.sleep(0.2)
        raise AssertionError(f"{path} does not answer")

    async def cookies(self):
        return {cookie["name"]: cookie["value"] for cookie in await self._page.context.cookies()}

    async def load(self):
        """Opens or reloads the page. A worker may die under the page's own requests too."""
        for _ in range(10):
            try:
                if self._page.url.startswith(self._url):
                    await self._page.reload(timeout=90_000)
                else:
                    await self._page.goto(self._url, timeout=90_000)
                if await self._page.evaluate("document.modelContext.getTools().then((all) => all.length)"):
                    return
            except Error as error:
                if not any(words in error.message for words in _PASSING_ERRORS):
                    raise
                await asyncio.sleep(0.5)
        raise AssertionError("the page does not load")


def outcome(result):
    if result is None:
        return "lost"
    if not result.get("isError"):
        return "ok"
    return "duplicate" if result["code"] == "duplicate" else result["outcome"]
