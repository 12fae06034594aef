"""The shop on FastAPI."""

from fastapi import FastAPI

from tests.contract import shop
from tests.contract.hosts.starlette import endpoint, signed_in
from webmcp_sdk.fastapi import WebMCP


def build():
    app = FastAPI()
    for method, path, view, _ in shop.ROUTES:
        app.add_api_route(path, endpoint(view), methods=[method])
    shop.declare(WebMCP(app, **shop.settings(lambda request: request.cookies)), signed_in)
    return app
