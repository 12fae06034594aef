"""The app that the stress tests load. The environment names its store and its order book."""

import asyncio
import logging
import os
from itertools import count

from fastapi import Body, FastAPI, HTTPException, Response
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import HTMLResponse, StreamingResponse

from tests.core.stress import heap
from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP

PAGE = "<!doctype html><html><head><title>Shop</title></head><body>" + "<p>A fine product.</p>" * 400
HUGE_MEGABYTES = 200

logging.basicConfig()
app = FastAPI(telemetry={"tracing": False, "metrics": False, "logs": False})
app.add_middleware(GZipMiddleware, compresslevel=1)
WebMCP(app, store=os.environ.get("SHOP_STORE"), usage=True)


@app.get("/")
async def home():
    return HTMLResponse(PAGE)


@app.get("/search")
@webmcp_tool
async def search(q: str):
    if q == "missing":
        raise HTTPException(404, "No such product")
    return {"items": [{"name": q, "price": 20}]}


@app.post("/order")
@webmcp_tool(rate_limit="1000000/minute")
async def order(item: str = Body(embed=True)):
    with open(os.environ["SHOP_ORDERS"], "a") as book:
        book.write(item + "\n")
    return {"item": item}


@app.get("/catalog")
@webmcp_tool
async def catalog():
    return Response(
        b"[" + b",".join([b'{"name":"%s"}' % (b"x" * 88)] * 50_000) + b"]", media_type="text/json"
    )


@app.get("/huge")
@webmcp_tool
async def huge():
    async def pieces():
        yield PAGE
        for _ in range(HUGE_MEGABYTES * 10):
            yield b"x" * 100_000

    return StreamingResponse(pieces(), media_type="text/html")


@app.get("/drip")
@webmcp_tool(timeout=3)
async def drip(kind: str = "text/event-stream"):
    async def pieces():
        yield "<!doctype html><head>"
        for number in count():
            yield f"data: {number}\n\n"
            await asyncio.sleep(0.2)

    return StreamingResponse(pieces(), media_type=kind)


@app.get("/in-use")
async def in_use():
    return heap.in_use()


@app.get("/tasks")
async def tasks():
    return len(asyncio.all_tasks())
