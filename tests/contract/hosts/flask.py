"""The shop on Flask."""

from flask import Flask, Response, request

from tests.contract import shop
from webmcp_sdk.flask import WebMCP


def view_of(view):
    def handle(**path_values):
        body = request.json if request.is_json else request.form.to_dict()
        headers = {name.lower(): value for name, value in request.headers}
        visit = shop.Visit({**request.args.to_dict(), **path_values, **body}, request.cookies, headers)
        status, answered, content = view(visit).parts()
        return Response(content, status, answered)

    return handle


def build():
    app = Flask(__name__)
    for method, path, view, _ in shop.ROUTES:
        app.add_url_rule(path.replace("{id}", "<id>"), path, view_of(view), methods=[method])
    webmcp = WebMCP(app, **shop.settings(lambda request: request.cookies))
    shop.declare(webmcp, lambda request: request.cookies.get("user"))
    return app
