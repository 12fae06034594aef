"""What FastAPI's signatures say beyond names and types."""

import json
from typing import Annotated

import pytest
from fastapi import BackgroundTasks, Body, Depends, Form, Query, Request
from pydantic import BaseModel, Field, Json, Secret, SecretStr, create_model

from tests.core.sdk.apps import FASTAPI, INVALID, Site, failed, published, temporary_store
from webmcp_sdk import ToolDefinitionError, webmcp_tool
from webmcp_sdk.testing import ToolClient

app = Site(store=temporary_store())


@app.get("/odd")
@webmcp_tool(sensitive="x-key")
def odd(
    condition: Annotated[str, Query(alias="$filter")] = "",
    filter: str = "",
    numbers: Annotated[list[int], Query(alias="ids[]")] = [],  # noqa: B006
    size: Annotated[str, Query(alias="größe")] = "",
    key: Annotated[str, Query(alias="x-key")] = "",
):
    return [condition, filter, numbers, size]


@app.post("/aliased")
@webmcp_tool
def aliased(
    a: Annotated[str, Query(validation_alias="first")] = "lost",
    b: Annotated[str, Form(validation_alias="second")] = "lost",
    c: Annotated[bool, Form(alias="is-on")] = True,
):
    return [a, b, c]


class Filters(BaseModel):
    words: str = Field("lost", alias="q")
    sizes: list[int] = []
    exact: bool = True


@app.get("/query-model")
@webmcp_tool
def query_model(filters: Annotated[Filters, Query()]):
    return list(filters.model_dump().values())


@app.post("/form-model")
@webmcp_tool
def form_model(filters: Annotated[Filters, Form()]):
    return list(filters.model_dump().values())


class Line(BaseModel):
    id: int = Field(0, json_schema_extra={"readOnly": True})
    item: str


class Order(BaseModel, extra="forbid"):
    number: int = Field(0, json_schema_extra={"readOnly": True})
    lines: list[Line] = []


def documented(media_type, schema):
    return {"requestBody": {"content": {media_type: {"schema": schema}}, "required": True}}


async def raw(request: Request):
    return [request.headers["content-type"].partition(";")[0], (await request.body()).decode()]


for name, media_type, schema in [
    ("raw_json", "application/json", Order.model_json_schema()),
    ("raw_form", "application/x-www-form-urlencoded", Line.model_json_schema()),
    ("raw_text", "text/csv", {"type": "string"}),
]:
    app.post(f"/{name}", openapi_extra=documented(media_type, schema))(raw)
    app.webmcp.expose("POST", f"/{name}", name=name)


@app.patch("/patch")
@webmcp_tool
def patch(line: Annotated[Line, Body(media_type="application/merge-patch+json")], request: Request):
    return [request.headers["content-type"], line.item]


@app.post("/text")
@webmcp_tool
def text(text: Annotated[str, Body(media_type="text/plain")], request: Request):
    return [request.headers["content-type"].partition(";")[0], text]


def test_names_that_providers_refuse_get_safer_ones(tab):
    tool = published(app)["odd"]
    assert list(tool["inputSchema"]["properties"]) == ["filter_2", "filter", "ids", "size", "x_key"]
    assert tool["sensitive"] == ["x-key", "x_key"]
    expected = {"result": ["a", "b", [1, 2], "L"]}
    assert tab.call("odd", filter_2="a", filter="b", ids=[1, 2], size="L") == expected


def test_an_alias_is_the_one_that_this_fastapi_reads(tab):
    names = published(app)["aliased"]["inputSchema"]["properties"]
    assert tab.call("aliased", **dict(zip(names, ["a", "b", False], strict=True))) == {
        "result": ["a", "b", False]
    }


@pytest.mark.parametrize("name", ["query_model", "form_model"])
def test_a_models_field_arrives_or_is_refused(tab, name):
    assert tab.call(name, sizes=[1, 2], exact=False) == {"result": ["lost", [1, 2], False]}
    if name == "query_model" and FASTAPI < (0, 123, 3):
        assert failed(tab.call(name, q="a")) == INVALID
    else:
        assert tab.call(name, q="a") == {"result": ["a", [], True]}


@pytest.mark.parametrize(
    ("name", "arguments", "arrived"),
    [
        ("raw_json", {"lines": [{"item": "hat"}]}, ["application/json", '{"lines":[{"item":"hat"}]}']),
        ("raw_form", {"item": "hat"}, ["application/x-www-form-urlencoded", "item=hat"]),
        ("raw_text", {"body": 'a,"b"\n'}, ["text/csv", 'a,"b"\n']),
        ("patch", {"item": "hat"}, ["application/merge-patch+json", "hat"]),
        ("text", {"text": 'Say "hi"'}, ["text/plain", 'Say "hi"']),
    ],
)
def test_a_body_goes_as_the_route_declares_it(tab, name, arguments, arrived):
    assert tab.call(name, **arguments) == {"result": arrived}


def definition(endpoint, route=None, **options):
    site = Site()
    site.post("/thing", **route or {})(endpoint)
    site.webmcp.expose("POST", "/thing", name="thing", **options)
    return published(site)["thing"]


@pytest.mark.parametrize(
    "extra",
    [
        documented("application/x-yaml", Line.model_json_schema()),
        documented("application/json", {"$ref": "#/components/schemas/Line"}),
    ],
)
def test_a_documented_body_that_cannot_be_read_stops_start_up(extra):
    with pytest.raises(ToolDefinitionError, match="openapi_extra"):
        definition(raw, {"openapi_extra": extra})
    assert definition(raw, {"openapi_extra": extra}, input=Line)["places"] == {"item": "json"}


def test_options_may_use_an_arguments_wire_name():
    def verify(code: Annotated[str, Query(alias="2nd")], who: Annotated[str, Query(alias="user.name")]): ...

    tool = definition(verify, confirm="Use {2nd}?", navigate="/done/{2nd}", pages="/users/{user.name}")
    assert [tool["confirm"], tool["navigate"], tool["pages"]] == [
        "Use {_2nd}?",
        "/done/{_2nd}",
        ["/users/{user_name}"],
    ]


def test_read_only_fields_are_no_arguments_and_a_closed_model_stays_closed():
    def place(order: Order): ...

    line = {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]}
    assert definition(place)["inputSchema"] == {
        "type": "object",
        "properties": {"lines": {"type": "array", "items": line}},
        "additionalProperties": False,
    }


class Login(BaseModel):
    user: str
    key: SecretStr


class Connection(BaseModel):
    answer: Secret[str]
    digits: list[Secret[int]] | None = None
    config: Json[Login]
    layout: Json[Line]


def test_secret_types_are_sensitive_however_they_are_wrapped():
    def connect(connection: Connection): ...

    tool = definition(connect)
    assert tool["sensitive"] == ["answer", "config", "digits", "key"]
    assert tool["inputSchema"]["properties"]["answer"] == {"type": "string"}


def checkout(note: str = "") -> Order: ...


@pytest.mark.parametrize(
    ("wrong", "right"), [("nubmer", "number"), ("lines.0.itme", "lines.0.item"), ("noet", "note")]
)
def test_navigate_is_checked_against_the_return_type(wrong, right):
    with pytest.raises(ToolDefinitionError, match=f"navigate= uses '{wrong}'"):
        definition(checkout, navigate=f"/orders/{{{wrong}}}")
    assert definition(checkout, navigate=f"/orders/{{{right}}}")["navigate"]


def test_a_reshaped_result_is_not_held_to_the_return_type():
    assert "outputSchema" not in definition(checkout, navigate="/orders/{n}", result="{n: number}")


def test_the_output_schema_is_of_what_the_agent_gets():
    line = {"type": "object", "properties": {"id": {"type": "integer"}, "item": {"type": "string"}}}
    assert definition(checkout, {"response_model": Line})["outputSchema"] == line
    listing = {"type": "object", "properties": {"result": {"type": "array", "items": line}}}
    assert definition(checkout, {"response_model": list[Line]})["outputSchema"] == listing
    assert "outputSchema" not in definition(checkout, {"response_model": dict})


def test_a_large_return_type_is_told_less_deeply():
    wide = create_model("Wide", **{f"field_{number}": (str, ...) for number in range(200)})
    outer = create_model("Outer", id=(int, ...), details=(wide, ...))
    schema = definition(checkout, {"response_model": outer})["outputSchema"]
    assert json.dumps(schema["properties"]) == '{"id": {"type": "integer"}, "details": {"type": "object"}}'
    assert "outputSchema" not in definition(checkout, {"response_model": wide})


def test_no_success_before_a_commit_that_follows_background_tasks():
    def database():
        yield
        raise OSError("disk full")

    site = Site()

    @site.post("/book", dependencies=[Depends(database)])
    @webmcp_tool
    def book(tasks: BackgroundTasks):
        tasks.add_task(lambda: None)
        return {"booked": True}

    with ToolClient(site) as client:
        assert failed(client.call("book"))[0] == "server_error"
