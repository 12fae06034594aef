"""A repeat that waits on its way, as behind a worker that is restarting."""

import asyncio

from fastapi import FastAPI
from fastapi.responses import HTMLResponse

from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP

READ_THEN_LOSE_AN_ORDER = """async () => {
  const tools = Object.fromEntries((await document.modelContext.getTools()).map((tool) => [tool.name, tool]));
  await document.modelContext.executeTool(tools.list_orders, {});
  const cancel = new AbortController();
  document.addEventListener("webmcp:result", () => cancel.abort(), { once: true });
  await document.modelContext.executeTool(tools.order, {}, { signal: cancel.signal }).catch(() => {});
  await new Promise((resolve) => setTimeout(resolve, 300));
  document.cookie = "session=" + "b".repeat(32);
}"""


def test_a_read_from_before_the_write_does_not_free_a_slow_repeat(open_tab):
    app, orders = FastAPI(), []
    WebMCP(app)
    app.get("/")(lambda: HTMLResponse("<html><head></head></html>"))

    @app.post("/order")
    @webmcp_tool
    async def order():
        orders.append("hat")
        return {}

    @app.get("/orders")
    @webmcp_tool
    async def list_orders():
        return orders

    async def slow_for_repeats(scope, receive, send):
        if scope.get("path") == "/order" and orders:
            await asyncio.sleep(2)
        await app(scope, receive, send)

    tab = open_tab(slow_for_repeats, init_script='document.cookie = "session=" + "a".repeat(32)')
    tab.js(READ_THEN_LOSE_AN_ORDER)
    assert (tab.call("order").get("outcome"), orders) == ("unknown", ["hat"])
