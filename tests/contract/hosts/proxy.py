"""The shop as a site with no SDK in it, behind the proxy."""

import io
import threading
from socketserver import ThreadingMixIn
from types import SimpleNamespace
from wsgiref.simple_server import WSGIServer, make_server

from tests.contract import shop
from tests.contract.hosts.wsgi import cookies_of, shop_app
from webmcp_sdk._core.call.context import active_call
from webmcp_sdk._core.http import header
from webmcp_sdk.proxy._webmcp import WebMCP


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


def site(environ, start_response):
    if environ["PATH_INFO"] == "/members":
        start_response("200 OK" if "user" in cookies_of(environ) else "403 Forbidden", [])
        return []
    # Behind the proxy, a header is what tells a site that a request is a call.
    name = environ.get("HTTP_WEBMCP_TOOL")
    active_call.set(name and SimpleNamespace(tool=SimpleNamespace(name=name)))
    body = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
    return shop_app(environ | {"wsgi.input": io.BytesIO(body)}, start_response)


def build():
    server = make_server("127.0.0.1", 0, site, Server)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    tools = {"export": {"route": "GET /items/export"}}  # the proxy knows only the routes in its file
    for method, path, _, options in shop.ROUTES:
        if options:
            entry = (
                options | {"route": f"{method} {path}"} | ({"when": "/members"} if "when" in options else {})
            )
            tools[entry.pop("name")] = entry
    hooks = shop.settings(
        lambda gate: cookies_of({"HTTP_COOKIE": header(gate._asked.headers, b"cookie").decode()})
    )
    return WebMCP({"upstream": f"http://127.0.0.1:{server.server_port}", "tools": tools}, **hooks)
