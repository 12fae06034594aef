"""The fault test's shop, with visitors who sign in. Another framework's needs the routes of `build`."""

import secrets

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse

from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP

PAGE = "<!doctype html><html><head><title>Shop</title><link rel=icon href=data:,></head></html>"
NOT_FOR_CACHES = {"X-Accel-Expires": "0", "Surrogate-Control": "no-store"}


def session_for(visitor):
    return f"{visitor}.{secrets.token_hex(8)}"


def visitor_of(session):
    """Nobody, for a cookie cut short. Chromium keeps one if plain HTTP breaks off in the headers."""
    visitor, _, secret = (session or "").partition(".")
    return visitor if len(secret) == 16 else ""


def build(order_log, cookie="session", flaw=None, **settings):
    """`cookie` and `flaw` serve only to show that the test's checks can fail."""
    app = FastAPI()
    WebMCP(app, **settings)

    def signed_in(request):
        if visitor := visitor_of(request.cookies.get(cookie)):
            return visitor
        raise HTTPException(401)

    @app.get("/", response_class=HTMLResponse)
    async def home():
        return PAGE

    @app.post("/session")
    async def sign_in_or_out(response: Response, visitor: str = ""):
        if visitor:
            response.set_cookie(cookie, session_for(visitor))
        else:
            response.delete_cookie(cookie)
        return {}

    @app.post("/order")
    @webmcp_tool(description="Order an item.", idempotent=flaw == "skips the ledger")
    async def order(item: str, request: Request, response: Response):
        visitor = signed_in(request)
        await order_log.pass_through(item, "before")
        receipt = "none" if flaw == "only says so" else order_log.add(item, visitor)
        await order_log.pass_through(item, "after")
        if flaw == "denies it":
            raise HTTPException(409)
        response.set_cookie(cookie, session_for(visitor))
        return {"receipt": receipt, "visitor": visitor}

    @app.get("/list_orders")
    @webmcp_tool(description="List the visitor's orders of an item.")
    async def list_orders(item: str, request: Request, response: Response):
        visitor = signed_in(request)
        response.headers.update(NOT_FOR_CACHES)
        return {"receipts": order_log.orders(item, visitor), "visitor": visitor}

    return app
