"""Schemas and descriptions, and the tools that stop start-up."""

import functools
import os
import re
import subprocess
import sys
from datetime import datetime
from typing import Annotated

import pytest
from fastapi import APIRouter, Body, Depends, FastAPI, Form, Header, Query, WebSocket
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi.testclient import TestClient
from pydantic import BaseModel, SecretStr

from tests.core.sdk.apps import PAGE, Site
from webmcp_sdk import Csrf, ToolDefinitionError, webmcp_tool
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient


def tools_of(app):
    with ToolClient(app) as client:
        return {tool["name"]: tool for tool in client.tools()}


def test_the_decorator_returns_the_function_unchanged():
    def endpoint(): ...

    assert webmcp_tool(endpoint) is endpoint
    assert webmcp_tool(name="other")(endpoint) is endpoint


def test_parameters_of_one_type_each_keep_their_own_notes():
    app = Site()

    @app.get("/products")
    @webmcp_tool
    def search(
        shelf: Annotated[int, Query(description="From list_shelves.")],
        stars: Annotated[int, Query(le=5)],
        year: Annotated[int, Query(examples=[1999])],
        size: Annotated[int, Query(json_schema_extra={"enum": [38, 40]})],
        price: int,
        limit: int = 8,
        brand: int | None = None,
    ):
        """Find products."""

    integer = {"type": "integer"}
    assert tools_of(app)["search"]["inputSchema"]["properties"] == {
        "shelf": integer | {"description": "From list_shelves."},
        "stars": integer | {"maximum": 5},
        "year": integer | {"examples": [1999]},
        "size": integer | {"enum": [38, 40]},
        "price": integer,
        "limit": integer | {"default": 8},
        "brand": integer,
    }


def test_a_definition_comes_from_types_and_docstring():
    app = Site()

    @app.get("/products")
    @webmcp_tool(consequential=True, untrusted_content=True)
    def search(
        q: Annotated[str, Query(description="Words to find.", max_length=40)],
        credentials: Annotated[object, Depends(HTTPBearer())],
        limit: Annotated[int, Query(gt=0, lt=21)] = 8,
        point: Annotated[tuple[int, int] | None, Query()] = None,
        since: datetime = datetime.now(),  # noqa: B008
        password: str = "hunter2",
    ):
        """Find products
        by name.

        Args:
            q: Overruled.
            limit: How many
                to return.

        Returns:
            Not for the agent.
        """

    assert tools_of(app)["search"] == {
        "name": "search",
        "description": "Find products by name.",
        "annotations": {"readOnlyHint": True, "consequentialHint": True, "untrustedContentHint": True},
        "inputSchema": {
            "type": "object",
            "properties": {
                "q": {"type": "string", "maxLength": 40, "description": "Words to find."},
                "limit": {
                    "type": "integer",
                    "minimum": 1,
                    "maximum": 20,
                    "default": 8,
                    "description": "How many to return.",
                },
                "point": {"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2},
                "since": {"type": "string", "format": "date-time"},
                "password": {"type": "string"},
            },
            "required": ["q"],
        },
    }


def test_the_catalog_is_the_same_in_every_process():
    program = """
from fastapi import FastAPI
from fastapi.testclient import TestClient
from pydantic import BaseModel, SecretStr
from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP
class Login(BaseModel):
    password: str
    pin: SecretStr
    tags: set[str] = {"a", "b", "c", "d"}
app = FastAPI()
WebMCP(app)
@app.api_route("/", methods=["PUT", "POST", "PATCH"])
@webmcp_tool
def login(body: Login): ...
print(TestClient(app).get("/_webmcp/tools.json").text)
"""
    run = functools.partial(subprocess.check_output, [sys.executable, "-c", program])
    assert run(env=os.environ | {"PYTHONHASHSEED": "1"}) == run(env=os.environ | {"PYTHONHASHSEED": "2"})


def test_wrapped_endpoints_methods_and_several_paths():
    def logged(function):
        @functools.wraps(function)
        def wrapper(**arguments):
            return function(**arguments)

        return wrapper

    class Views:
        @webmcp_tool
        def method(self, n: int):
            return n

    app, router = Site(), APIRouter()
    webmcp_tool(name="above")(logged(router.get("/above")(lambda: 1)))
    router.get("/below")(logged(webmcp_tool(name="below")(lambda: 2)))
    router.get("/method")(Views().method)
    app.include_router(router, prefix="/v1")
    app.include_router(router, prefix="/v2")
    with ToolClient(app) as client:
        assert [tool["name"] for tool in client.tools()] == ["above", "below", "method"]
        assert [client.call("above"), client.call("below"), client.call("method", n=3)] == [
            {"result": 1},
            {"result": 2},
            {"result": 3},
        ]


def test_expose_reaches_into_a_mounted_app():
    library, app = FastAPI(), Site()

    @library.delete("/items/{id:int}")
    def remove_item(id: int):
        """Remove an item."""
        return {"removed": id}

    library.get("/hidden")(lambda: 1)
    app.mount("/lib", library)
    app.webmcp.expose("delete", "/lib/items/{id}")
    with ToolClient(app) as client:
        assert [(tool["name"], tool["description"]) for tool in client.tools()] == [
            ("remove_item", "Remove an item.")
        ]
        assert client.call("remove_item", id=4) == {"removed": 4}


class Opaque:
    pass


class HoldsOpaque(BaseModel, arbitrary_types_allowed=True):
    thing: Opaque


class SignIn(BaseModel):
    user: str
    key: SecretStr


def header(x_tenant: Annotated[str, Header()]): ...
def token(csrf_token: Annotated[str, Form()]): ...
def opaque(body: HoldsOpaque): ...
def body(text: Annotated[str, Body()]): ...
def sign_in(form: SignIn): ...
def plain(id: int): ...


@pytest.mark.parametrize(
    ("method", "endpoint", "options", "reason"),
    [
        ("POST", header, {}, "required header 'x-tenant'"),
        ("POST", token, {}, "Csrf(field='csrf_token'"),
        ("POST", opaque, {}, "no usable JSON Schema"),
        ("GET", body, {}, "cannot send the body"),
        ("GET", plain, {"name": "has space"}, "Pass another as name="),
        ("GET", plain, {"timeout": 0}, "out of range"),
        ("GET", plain, {"rate_limit": "often"}, '"10/minute"'),
        ("GET", plain, {"pages": "products"}, "is no path"),
        ("GET", plain, {"pages": "/*/*/*"}, "ambiguous"),
        ("GET", plain, {"navigate": "//evil.example"}, "no path of this site"),
        ("GET", plain, {"navigate": "/{id"}, "broken placeholder"),
        ("GET", plain, {"confirm": "Remove {idd}?"}, "'idd', which is no argument"),
        ("GET", plain, {"sensitive": ["idd"]}, "'idd', which is no argument"),
        ("GET", plain, {"when": lambda request: True}, "Annotate it as Request"),
        ("GET", plain, {"when": True}, "not callable"),
        ("POST", sign_in, {"navigate": "/?k={key}"}, "sensitive value 'key'"),
    ],
)
def test_a_tool_that_cannot_work_stops_start_up(method, endpoint, options, reason):
    app = Site()
    app.add_api_route("/thing", endpoint, methods=[method])
    app.webmcp.expose(method, "/thing", **options)
    with pytest.raises(ToolDefinitionError) as raised, TestClient(app):
        pass
    assert f"{method} /thing" in str(raised.value)
    assert reason in str(raised.value)


def a_websocket(app):
    @app.websocket("/live")
    @webmcp_tool
    async def live(socket: WebSocket): ...


def a_shadowed_route(app):
    app.get("/items/{id}")(lambda id: id)
    app.get("/items/new")(webmcp_tool(name="new")(lambda: 1))


def a_route_after_a_catch_all_mount(app):
    app.mount("/", StaticFiles(directory="."))
    app.get("/api/late")(webmcp_tool(name="late")(lambda: 1))


def one_name_twice(app):
    app.get("/a")(webmcp_tool(name="same")(lambda: 1))
    app.get("/b")(webmcp_tool(name="same")(lambda: 2))


def a_missing_route(app):
    app.get("/api/items")(lambda: 1)
    app.webmcp.expose("GET", "/items")


def a_dangling_reference(app):
    app.webmcp.client_tool("pick", input={"type": "object", "properties": {"a": {"$ref": "#/$defs/A"}}})


@pytest.mark.parametrize(
    ("declare", "reason"),
    [
        (a_websocket, "/live.*WebSocket"),
        (a_shadowed_route, "earlier route /items/{id}"),
        (a_route_after_a_catch_all_mount, "earlier route /"),
        (one_name_twice, "GET /a and GET /b"),
        (a_missing_route, "nearest are GET /api/items"),
        (a_dangling_reference, "pick.*points at nothing"),
    ],
)
def test_where_no_lifespan_runs_people_are_served_and_the_log_has_the_mistake(declare, reason, caplog):
    app = Site()
    declare(app)
    client = TestClient(app)
    assert (client.get("/").text, client.get("/_webmcp/tools.json").json()) == (PAGE, {"tools": []})
    assert re.search(reason, caplog.text)
    with pytest.raises(ToolDefinitionError, match=reason):
        tools_of(app)


def test_a_header_that_something_supplies_is_no_argument():
    app = Site(supplied_headers=["X-Tenant"])
    app.post("/thing")(header)
    app.webmcp.expose("POST", "/thing")
    assert tools_of(app)["header"]["inputSchema"]["properties"] == {}


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: webmcp_tool(readonly=True), "Use read_only"),
        (lambda: webmcp_tool("search"), "write name='search'"),
        (lambda: Csrf(cookie="c"), "header= or field="),
        (lambda: Csrf(cookie="c", meta="m", header="h"), "one place"),
        (lambda: WebMCP(FastAPI(), store="postgres://user:pw@db/x"), "sqlite:/// or redis://"),
        (lambda: WebMCP(FastAPI(), login_path="login"), '"/login"'),
        (lambda: WebMCP(FastAPI(), origin_trial="a\r\nb"), "one line"),
        (lambda: WebMCP(Site()), "has a WebMCP already"),
        (lambda: WebMCP(APIRouter()), "the FastAPI app itself"),
        (lambda: Site(usage=True).webmcp.mount_usage(), "Say who may see"),
    ],
)
def test_a_mistaken_setting_names_its_fix(mistake, message):
    with pytest.raises((ToolDefinitionError, ValueError, TypeError, RuntimeError), match=message):
        mistake()


def test_a_decorated_function_on_no_route_is_not_dropped_in_silence(caplog):
    module = {"FastAPI": FastAPI, "WebMCP": WebMCP, "webmcp_tool": webmcp_tool}
    exec("app = FastAPI()\nWebMCP(app)\n@webmcp_tool\ndef forgotten(): ...", module)
    assert tools_of(module["app"]) == {}
    assert "forgotten has @webmcp_tool but is on no route" in caplog.text


def test_importing_the_sdk_loads_little():
    heavy = ("playwright", "typer", "rich", "jsonschema", "opentelemetry.exporter", "webmcp_sdk.demo_sites")
    program = f"""
import sys, webmcp_sdk
assert not {{"fastapi", "starlette"}} & set(sys.modules)
import webmcp_sdk._drivers.asgi.middleware, webmcp_sdk._drivers.wsgi
assert not {{"fastapi", "starlette"}} & set(sys.modules)
import webmcp_sdk.fastapi
print([name for name in sys.modules if name.startswith({heavy})])
"""
    alone = os.environ | {"PYDANTIC_DISABLE_PLUGINS": "__all__"}  # Logfire's would import Logfire
    assert subprocess.check_output([sys.executable, "-c", program], text=True, env=alone).strip() == "[]"
