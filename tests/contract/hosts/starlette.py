"""The shop on plain Starlette."""

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from tests.contract import shop
from webmcp_sdk.starlette import WebMCP


def endpoint(view):
    async def handle(request: Request):
        is_json = request.headers.get("content-type") == "application/json"
        body = await request.json() if is_json else await request.form()
        values = {**request.query_params, **request.path_params, **body}
        answer = await run_in_threadpool(view, shop.Visit(values, request.cookies, dict(request.headers)))
        status, headers, content = answer.parts()
        return (Response if isinstance(content, bytes) else StreamingResponse)(content, status, headers)

    return handle


def signed_in(request: Request):
    return request.cookies.get("user")


def build():
    app = Starlette()
    for method, path, view, _ in shop.ROUTES:
        app.router.add_route(path, endpoint(view), [method])
    shop.declare(WebMCP(app, **shop.settings(lambda request: request.cookies)), signed_in)
    return app
