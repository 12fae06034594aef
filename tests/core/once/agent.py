"""A scripted agent's side of a tab."""

import asyncio
import json

from playwright.async_api import Error

_CALL = """async ([name, input]) => {
  const tool = (await document.modelContext.getTools()).find((tool) => tool.name == name);
  window.cancelling = new AbortController();
  return document.modelContext.executeTool(tool, input, { signal: cancelling.signal });
}"""
_CANCEL = """new Promise((resolve) => {
  document.modelContext.addEventListener("toolcancel", () => resolve(), { once: true });
  setTimeout(resolve, 10_000);
  cancelling.abort();
})"""


class Agent:
    def __init__(self, page, url):
        self._page, self._url = page, url

    async def call(self, tool, item, **arguments):
        """The result, or None if a reload or a cancellation kept it from the agent."""
        try:
            text = await self._page.evaluate(_CALL, [tool, {"item": item, **arguments}])
        except Error as error:
            if "context was destroyed" not in error.message and "abort" not in error.message.lower():
                raise
            return None
        return json.loads(text)

    async def cancel(self):
        """Returns once the page has been told, or has had time to be."""
        await self._page.evaluate(_CANCEL)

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
                if "net::" not in error.message:
                    raise
                await asyncio.sleep(0.5)
        raise AssertionError("the page does not load")


def outcome(result):
    return "lost" if result is None else result["outcome"] if result.get("isError") else "ok"
