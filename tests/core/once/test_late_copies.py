"""A call that was refused does not run when a copy of its request arrives much later."""

import httpx
import pytest
from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse

from tests.core.once.agent import outcome
from tests.core.once.members_shop import PAGE
from tests.servers import serving
from webmcp_sdk import webmcp_tool
from webmcp_sdk._core.call import ledger
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient


class Shop:
    def __init__(self):
        self.is_open, self.loses_requests = False, False
        self.orders, self.requests = [], []
        self.app = app = FastAPI()
        WebMCP(app, policy=lambda call: self.is_open)
        app.get("/", response_class=HTMLResponse)(lambda: PAGE)

        @app.post("/order")
        @webmcp_tool(description="Order.")
        def order(item: str):
            self.orders.append(item)

    async def __call__(self, scope, receive, send):
        if scope.get("path") == "/order":
            request = Request(scope)
            self.requests.append((str(request.url), dict(request.headers)))
            if self.loses_requests:
                return await HTMLResponse("Back soon")(scope, receive, send)
        return await self.app(scope, receive, send)


@pytest.fixture
def shop(monkeypatch):
    monkeypatch.setattr(ledger, "_KEPT_REFUSALS", 1)
    shop = Shop()
    with serving(shop) as shop.url:
        yield shop


@pytest.fixture(params=["Chromium", "ToolClient"])
def agent(request, shop):
    if request.param == "Chromium":
        yield request.getfixturevalue("open_tab")(shop.url)
    else:
        with ToolClient(shop.url) as client:
            yield client


@pytest.mark.parametrize("is_a_repeat", [False, True])
def test_a_copy_does_not_run_after_its_refusal_has_been_dropped(shop, agent, is_a_repeat):
    if is_a_repeat:
        shop.loses_requests = True
        assert outcome(agent.call("order", item="hat")) == "unknown"
        shop.loses_requests = False
    for item in ("hat", "scarf"):
        assert outcome(agent.call("order", item=item)) == "not_dispatched"

    shop.is_open = True
    for url, headers in shop.requests[:-1]:
        assert outcome(httpx.post(url, headers=headers, trust_env=False).json()) == "unknown"
    assert shop.orders == []
    assert outcome(agent.call("order", item="hat")) == "ok"
    assert shop.orders == ["hat"]
