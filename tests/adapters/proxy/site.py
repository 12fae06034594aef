"""A site with no SDK in it, and a tool file for it."""

import asyncio
import gzip
import hashlib
import threading

from starlette.applications import Starlette
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, RedirectResponse, StreamingResponse
from starlette.routing import Route, WebSocketRoute

PAGE = (
    "<!doctype html><html><head><title>S</title><script>const end = '</head>'</script></head><body>%s</body>"
)
FRONT_END = "https://app.example.com"
TOOLS = f"""\
version: 1
upstream: %s
origins: {FRONT_END}
tools:
  echo:
    route: GET /echo
  find:
    route: GET /echo?do=find&q={{query}}
  menu:
    route: GET /files/caf%%C3%%A9%%20menu
  sign_in:
    route: POST /login
    when: {{not: /members}}
    send: form
    success: /
  order:
    route: POST /orders
    input: {{type: object, properties: {{item: {{type: string}}}}}}
    when: /members
    success: .done
    errors: .error
  manage:
    route: GET /files/{{name:path}}
    when: {{page: /members, selector: .staff}}
"""


class Site(Starlette):
    def __init__(self):
        self.orders, self.probes = [], []
        self.stream_ended = threading.Event()
        every = ["GET", "POST", "PUT", "OPTIONS"]
        pages = ("echo", "login", "members", "basket", "events", "leave", "untitled", "download", "source")
        super().__init__(
            routes=[
                Route("/", self.home),
                Route("/orders", self.order, methods=["POST"]),
                Route("/files/{name:path}", self.echo),
                *(Route(f"/{name}", getattr(self, name), methods=every) for name in pages),
                WebSocketRoute("/socket", self.socket),
            ]
        )

    async def home(self, request):
        if "gzip" in request.headers.get("accept-encoding", ""):
            return HTMLResponse(gzip.compress((PAGE % "Home").encode()), headers={"Content-Encoding": "gzip"})
        return HTMLResponse(PAGE % "Home")

    async def untitled(self, request):
        return HTMLResponse(
            "<html><head></head>", headers={"Content-Security-Policy": "script-src 'nonce-ab+c'"}
        )

    async def download(self, request):
        return HTMLResponse(PAGE, headers={"Content-Disposition": "attachment"})

    async def source(self, request):
        return FileResponse(__file__, media_type="text/plain")

    async def echo(self, request):
        digest = hashlib.sha256()
        async for chunk in request.stream():
            digest.update(chunk)
        target = f"{request.scope['raw_path'].decode()}?{request.scope['query_string'].decode()}"
        response = JSONResponse(
            {"target": target, "headers": dict(request.headers), "body": digest.hexdigest()}
        )
        response.set_cookie("first", "1")
        response.set_cookie("second", "2")
        return response

    async def login(self, request):
        response = RedirectResponse("/", 303)
        response.set_cookie("user", "ada")
        return response

    async def members(self, request):
        self.probes.append(user := request.cookies.get("user"))
        response = HTMLResponse(PAGE % f"<p class={user}>Hello</p>") if user else RedirectResponse("/")
        response.set_cookie("return_to", "members")
        return response

    async def order(self, request):
        item = (await request.json())["item"]
        self.orders.append(item)
        return RedirectResponse("/basket?problem" if item == "sold out" else "/basket", 303)

    async def basket(self, request):
        notice = "<p class=error>Sold out.</p>" if request.url.query else "<p class=done>Ordered.</p>"
        return HTMLResponse(PAGE % notice)

    async def events(self, request):
        async def endless():
            try:
                yield "data: first\n\n"
                await asyncio.Future()
            finally:
                self.stream_ended.set()

        return StreamingResponse(endless(), media_type="text/event-stream")

    async def leave(self, request):
        return RedirectResponse(request.query_params["to"], 302)

    async def socket(self, websocket):
        if "user" not in websocket.cookies:
            return await websocket.close()
        await websocket.accept("chat")
        await websocket.send_text(websocket.headers["host"])
        await websocket.send_bytes(await websocket.receive_bytes())
        return await websocket.close(4001, "enough")
