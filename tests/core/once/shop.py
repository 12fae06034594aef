"""A shop with one tool for each way in which a write can go."""

import asyncio
from typing import Annotated

from fastapi import Body, Depends, FastAPI, HTTPException, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP

Text = Annotated[str, Body(embed=True)]


def customer(call):
    return call.request.headers.get("x-customer")


def build(order_log, description="Order an item.", **settings):
    app = FastAPI()
    webmcp = WebMCP(app, **settings)

    @app.get("/", response_class=HTMLResponse)
    async def home():
        return "<!doctype html><html><head><title>Shop</title><link rel=icon href=data:,></head></html>"

    async def order(item: str, response: Response, note: Text = ""):
        await order_log.pass_through(item, "before")
        receipt = order_log.add(item)
        await order_log.pass_through(item, "after")
        response.set_cookie("receipt", receipt)
        response.set_cookie("flavour", "cookie-dough")
        return {"receipt": receipt, "note": note}

    for name, options in {
        "order": {},
        "order_hastily": {"timeout": 2},
        "order_unguarded": {"idempotent": True},
        "order_sparingly": {"rate_limit": "3/hour"},
        "order_each_second": {"rate_limit": "1/second"},
    }.items():
        app.post(f"/{name}")(order)
        webmcp.expose("POST", f"/{name}", name=name, description=description, **options)

    @app.get("/list_orders")
    @webmcp_tool(description="List an item's orders.")
    async def list_orders(item: str):
        return {"receipts": order_log.orders(item)}

    @app.get("/count_orders")
    @webmcp_tool(description="Count an item's orders.", rate_limit="2/hour")
    async def count_orders(item: str):
        return {"count": len(order_log.orders(item))}

    @app.post("/order_by_form")
    @webmcp_tool(description="Order, and land on the list.")
    async def order_by_form(item: str):
        order_log.add(item)
        return RedirectResponse(f"/list_orders?item={item}", 303)

    @app.post("/order_and_break")
    @webmcp_tool(description="Order, then fail.")
    async def order_and_break(item: str):
        order_log.add(item)
        raise RuntimeError("the printer is on fire")

    @app.post("/order_sold_out")
    @webmcp_tool(description="Note the wish, and refuse it.")
    async def order_sold_out(item: str):
        order_log.add(item)
        raise HTTPException(409, "Sold out.")

    @app.post("/order_as_member")
    @webmcp_tool(description="Order, if signed in, which nobody is.")
    async def order_as_member(item: str):
        raise HTTPException(401)

    @app.post("/order_blocking")
    @webmcp_tool(description="Order, blocking the event loop while held.")
    async def order_blocking(item: str):
        order_log.pass_through_blocking(item, "before")
        return {"receipt": order_log.add(item)}

    @app.post("/place_bet")
    @webmcp_tool(description="Bet. The result has a field that failures have too.")
    async def place_bet(item: str):
        return {"receipt": order_log.add(item), "outcome": "unknown"}

    @app.post("/sign_in")
    @webmcp_tool(description="Sign in.")
    async def sign_in(item: str, password: Text):
        return {"receipt": order_log.add(item), "length": len(password)}

    async def transaction(item: str, commit_seconds: float = 0, commit_fails: bool = False):
        yield
        await asyncio.sleep(commit_seconds)
        if commit_fails:
            raise RuntimeError("could not commit")
        order_log.add(item)

    @app.post("/order_in_transaction", dependencies=[Depends(transaction)])
    @webmcp_tool(description="Order, committing after the response.")
    async def order_in_transaction():
        return {"ordered": True}

    return app


def without_tools(order_log, **settings):
    app = FastAPI()
    WebMCP(app, **settings)
    app.get("/")(lambda: "Closed.")
    return app
