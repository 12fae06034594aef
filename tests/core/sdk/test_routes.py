"""Plain Starlette routes, mounted apps and catch-all routes as tools."""

import random
import subprocess
import sys

import pytest
from fastapi.staticfiles import StaticFiles
from starlette.applications import Starlette
from starlette.endpoints import HTTPEndpoint
from starlette.responses import JSONResponse
from starlette.routing import Match, Mount, Route

from tests.core.sdk.apps import Site, failed, published
from webmcp_sdk import ToolDefinitionError, webmcp_tool
from webmcp_sdk.starlette._routes import walk
from webmcp_sdk.testing import ToolClient

NAME = {"type": "object", "properties": {"name": {"type": "string"}}}


async def echo(request):
    return JSONResponse(
        {"method": request.method, **{key: str(value) for key, value in request.path_params.items()}}
    )


def test_convertors_give_a_plain_routes_types():
    app = Site()
    app.mount("/shops/{shop:int}", Starlette(routes=[Route("/{id:uuid}/{size:float}/{rest:path}", echo)]))
    app.webmcp.expose("GET", "/shops/{shop}/{id}/{size}/{rest:path}")
    assert published(app)["echo"]["inputSchema"]["properties"] == {
        "shop": {"type": "integer", "minimum": 0},
        "id": {"type": "string", "format": "uuid"},
        "size": {"type": "number", "minimum": 0},
        "rest": {"type": "string"},
    }


def test_class_based_endpoints():
    class ShopItem(HTTPEndpoint):
        @webmcp_tool
        async def get(self, request):
            """Read an item."""
            return await echo(request)

        @webmcp_tool(name="rename", input=NAME)
        async def put(self, request):
            return JSONResponse(await request.json())

        async def delete(self, request): ...

    @webmcp_tool
    class Checkout(HTTPEndpoint):
        """Pay."""

        get = post = staticmethod(echo)

    app = Site()
    app.router.routes += [Route("/items/{id:int}", ShopItem), Route("/checkout", Checkout)]
    with ToolClient(app) as client:
        described = {tool["name"]: tool["description"] for tool in client.tools()}
        assert described == {"checkout": "Pay.", "get_shop_item": "Read an item.", "rename": "Rename"}
        assert client.call("get_shop_item", id=1) == {"method": "GET", "id": "1"}
        assert client.call("rename", id=1, name="Hat") == {"name": "Hat"}
        assert client.call("checkout") == {"method": "POST"}


def admin_site():
    app = Site()
    routes = [
        Route("/user/edit/all", echo, methods=["POST"]),
        Route("/{model}/edit/{pk:path}", echo, methods=["POST"]),
        Route("/{model}/{row:int}", echo),
    ]
    app.mount("/admin", Starlette(routes=routes))
    app.mount("/", StaticFiles(directory="."))
    return app


def test_a_path_that_a_wider_route_serves():
    app = admin_site()
    app.webmcp.expose("POST", "/admin/user/edit/{id}", name="edit_user")
    app.webmcp.expose("GET", "/admin/user/{id}", name="get_user")
    assert published(app)["get_user"]["inputSchema"]["properties"] == {
        "id": {"type": "integer", "minimum": 0}
    }
    with ToolClient(app) as client:
        assert client.call("edit_user", id="7") == {"method": "POST", "model": "user", "pk": "7"}
        assert client.call("get_user", id=7) == {"method": "GET", "model": "user", "row": "7"}
        assert failed(client.call("edit_user", id="all"))[1] == "not_dispatched"


@pytest.mark.parametrize(
    ("method", "path"), [("PUT", "/admin/user/edit/{id}"), ("POST", "/admn/user/edit/{id}")]
)
def test_a_path_that_nothing_serves_stops_start_up(method, path):
    app = admin_site()
    app.webmcp.expose(method, path)
    with pytest.raises(ToolDefinitionError, match="no such route"):
        published(app)


def test_a_path_inside_a_mounted_app_that_has_no_routes():
    async def legacy(scope, receive, send):
        await JSONResponse({"path": scope["path"]})(scope, receive, send)

    app = Site()
    app.mount("/old", legacy)
    app.webmcp.expose("GET", "/old/orders/{id:int}", name="get_order")
    with ToolClient(app) as client:
        assert client.call("get_order", id=3) == {"path": "/old/orders/3"}


def test_the_chosen_route_is_the_routers_own_choice():
    chance = random.Random(5)
    segments = ["a", "b", "", "1", "{%s}", "{%s:int}", "{%s:path}", "a{%s}", "{%s}.txt"]
    values = ["a", "b", "", "1", "ab", "a.txt", "a\n"]
    checked = 0
    for _ in range(150):
        paths = [
            "".join("/" + chance.choice(segments).replace("%s", f"p{n}") for n in range(chance.randint(1, 3)))
            for _ in range(12)
        ]
        app = Starlette(
            routes=[
                *(Route(path, echo) for path in paths[:6]),
                Mount("/b", app=echo),
                *(Route(path, echo) for path in paths[6:]),
            ]
        )
        _, routes, _ = walk(app)
        for _ in range(20):
            path = "".join("/" + chance.choice(values) for _ in range(chance.randint(1, 4)))
            scope = {"type": "http", "method": "GET", "path": "/root" + path, "root_path": "/root"}
            first = next((route for route in app.routes if route.matches(scope)[0] is Match.FULL), None)
            chosen = [route.original for route in routes if route.is_chosen_for(scope)]
            assert chosen == ([first] if isinstance(first, Route) else []), (paths, path)
            checked += len(chosen)
    assert checked > 1000


@pytest.mark.parametrize("shape", ["/api/{id}/t%d", "/api/t%d-{id}", "/api/{id}.t%d", "/api/{id:path}/t%d"])
def test_a_route_is_compared_with_few_others_however_many_are_alike(shape):
    table, _, _ = walk(Starlette(routes=[Route(shape % number, echo) for number in range(500)]))
    path = (shape % 499).replace("{id}", "7").replace("{id:path}", "7/8")
    assert [route.position for route in table.candidates(path)] == [499]


def test_discovery_needs_no_fastapi():
    program = """
import sys
sys.modules["fastapi"] = None
from starlette.applications import Starlette
from starlette.routing import Route
from webmcp_sdk import webmcp_tool
from webmcp_sdk.starlette._discovery import Declarations, Discovery
app = Starlette(routes=[Route("/", webmcp_tool(name="home")(lambda request: None))])
print([tool.name for tool in Discovery(app, Declarations(None, frozenset())).tools()])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "['home']"
