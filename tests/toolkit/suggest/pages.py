"""A site whose pages each test writes for itself."""

import asyncio
from types import SimpleNamespace

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response


class Pages:
    """An ASGI app. A page is HTML, a response, or a function that returns one of those."""

    def __init__(self):
        self.url = ""
        self.show({})

    def show(self, pages, *, private=False):
        self.pages, self.private = pages, private
        self.requests = []
        self.most_at_once = self._at_once = 0

    @property
    def asked(self):
        return [request.address for request in self.requests]

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return
        request = Request(scope, receive)
        address = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        self.requests.append(SimpleNamespace(method=request.method, address=address, headers=request.headers))
        self._at_once += 1
        self.most_at_once = max(self.most_at_once, self._at_once)
        await asyncio.sleep(0.001)
        response = await self._answer(request, address)
        self._at_once -= 1
        await response(scope, receive, send)

    async def _answer(self, request, address):
        if self.private and request.cookies.get("session") != "wren":
            return RedirectResponse("/login", 303)
        page = self.pages.get(address, self.pages.get("*", Response(status_code=404)))
        page = page(address) if callable(page) and not isinstance(page, Response) else page
        return HTMLResponse(page) if isinstance(page, str) else page
