"""The bench: a page on a site's own origin where a person tries its tools from forms, in any browser.

The bench shows the real site in a frame. A framed page gets one more script, which stands in for
`document.modelContext`; the SDK's own script then registers its tools there. So tools come and go with the
page and the visitor, confirm and navigate just as they do for an agent. Pages outside a frame are untouched.
"""

import re

from fastapi import FastAPI, Request, Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import Message, Receive, Scope, Send

from webmcp_sdk._toolkit.demo.pages import PREFIX, page, static_files
from webmcp_sdk._toolkit.demo.sites import ServedSite

STAND_IN = f'<script src="{PREFIX}/static/stand-in.js"></script>'.encode()
HEAD = re.compile(rb"<head\b[^>]*>", re.IGNORECASE)


class WithBench:
    """A site, and its bench."""

    def __init__(self, demo: ServedSite, hub_port: int) -> None:
        self.site = demo.site.app
        self.bench = FastAPI(openapi_url=None)
        self.bench.mount(f"{PREFIX}/static", static_files)

        @self.bench.get(f"{PREFIX}/try")
        def bench(request: Request) -> Response:
            return page("bench.html", demo=demo, hub=f"http://{request.url.hostname}:{hub_port}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.site(scope, receive, send)
        elif scope["path"].startswith(f"{PREFIX}/"):
            await self.bench(scope, receive, send)
        elif Headers(scope=scope).get("sec-fetch-dest") == "iframe":
            await self.site(scope, receive, _adding_stand_in(send))
        else:
            await self.site(scope, receive, send)


def _adding_stand_in(send: Send) -> Send:
    start: Message = {}
    body = bytearray()

    async def send_page(message: Message) -> None:
        if message["type"] == "http.response.start":
            if Headers(raw=message["headers"]).get("content-type", "").startswith("text/html"):
                start.update(message)
                return
        elif start and message["type"] == "http.response.body":
            body.extend(message.get("body", b""))
            if message.get("more_body"):
                return
            html = HEAD.sub(lambda head: head[0] + STAND_IN, bytes(body), count=1)
            MutableHeaders(scope=start).update(
                {"Content-Length": str(len(html)), "Cache-Control": "no-store"}
            )
            await send(start)
            message = {"type": "http.response.body", "body": html}
        await send(message)

    return send_page
