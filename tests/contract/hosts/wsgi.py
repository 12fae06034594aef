"""The shop as a bare WSGI app, and the least adapter that the WSGI driver needs."""

import json
import re
from dataclasses import dataclass
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl

from tests.contract import shop
from webmcp_sdk._core.declare.definition import define_tool
from webmcp_sdk._core.declare.tool import Endpoint, Input
from webmcp_sdk._core.publish.listing import Listing
from webmcp_sdk._drivers.base import GATE_KEY, BaseWebMCP
from webmcp_sdk._drivers.wsgi import WSGIMiddleware, as_text


def cookies_of(environ):
    return {name: morsel.value for name, morsel in SimpleCookie(environ.get("HTTP_COOKIE", "")).items()}


def route_for(environ):
    for method, path, view, _ in shop.ROUTES:
        match = re.fullmatch(
            path.replace("{id}", "(?P<id>[^/]+)"), environ["PATH_INFO"].encode("latin-1").decode()
        )
        if match and method == environ["REQUEST_METHOD"]:
            return path, view, match.groupdict()
    return None, lambda visit: shop.Answer(status=404), {}


def shop_app(environ, start_response):
    """A generator, so it starts its response as late as WSGI allows."""
    _, view, values = route_for(environ)
    text = environ["wsgi.input"].read().decode()
    values |= json.loads(text) if environ.get("CONTENT_TYPE") == "application/json" else dict(parse_qsl(text))
    values |= dict(parse_qsl(environ.get("QUERY_STRING", "")))
    headers = {
        key[5:].lower().replace("_", "-"): value for key, value in environ.items() if key[:5] == "HTTP_"
    }
    status, answered, body = view(shop.Visit(values, cookies_of(environ), headers)).parts()
    if isinstance(body, bytes):
        answered["Content-Length"], body = str(len(body)), [body]
    start_response(f"{status} Done", list(answered.items()))
    yield from body


@dataclass
class Gate:
    request: dict

    @property
    def address(self):
        return self.request["REMOTE_ADDR"]

    def reaches(self, tool):
        return route_for(self.request)[0] == tool.endpoint.path

    def condition(self, tool):
        return tool.when


class WebMCP(BaseWebMCP):
    def _check_app(self, app):
        assert callable(app)

    def _install(self):
        self.wsgi_app = WSGIMiddleware(self._gate, self)

    def _gate(self, environ, start_response):
        asking, perform = environ.get(GATE_KEY), self._runner.blocking
        if isinstance(asking, Listing):
            perform(asking.ask(Gate(environ)))
        elif asking is None and environ["PATH_INFO"] == self._usage_path:
            if self._may_see_usage(environ):
                reply = self._usage_page(dict(parse_qsl(environ["QUERY_STRING"])))
                start_response("200 OK", as_text(reply.headers))
                return [reply.body]
        elif asking is None or perform(asking.admit(Gate(environ))):
            return self._app(environ, start_response)
        start_response("403 Forbidden", [])
        return []

    def _find_tools(self):
        return [
            define_tool(
                Endpoint(
                    method,
                    path,
                    [Input("path", name, {"type": "string"}, True) for name in re.findall("{(.+)}", path)],
                ),
                None,
                options,
            )
            for method, path, options in self._exposed
        ]

    def _add_usage_route(self, path, access):
        self._usage_path, self._may_see_usage = path, access


def build():
    webmcp = WebMCP(shop_app, **shop.settings(cookies_of))
    shop.declare(webmcp, lambda environ: cookies_of(environ).get("user"))
    return webmcp.wsgi_app
