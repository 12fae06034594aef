"""What an agent sends is what the handler gets, in Chromium."""

from __future__ import annotations

from enum import Enum
from typing import Annotated, Literal

import pytest
from fastapi import BackgroundTasks, Body, Cookie, Depends, File, Form, Query, Request, UploadFile
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field

from tests.core.sdk.apps import FASTAPI, INVALID, Site, failed, temporary_store
from webmcp_sdk import webmcp_tool

app = Site(store=temporary_store())


class Node(BaseModel):
    name: str
    children: list[Node] = []


class Cat(BaseModel):
    kind: Literal["cat"] = "cat"
    lives: int


class Dog(BaseModel):
    kind: Literal["dog"]
    tricks: list[str]


class Odd(BaseModel):
    title: str
    description: str
    definitions: list[str] = []
    user_name: str = Field("", alias="userName")


class User(BaseModel):
    id: int
    name: str


class Patch(BaseModel):
    note: str | None = "unset"


class Filters(BaseModel, populate_by_name=FASTAPI < (0, 123, 3)):  # older ones read no alias without it
    tags: list[str] = []
    page_size: int = Field(10, alias="pageSize", le=50)


class Size(Enum):
    LARGE = "Large"
    SMALL = "Small"


def paging(page: int = 1, session: Annotated[str | None, Cookie()] = None):
    return page


@app.get("/lists/{list_id}/items/export")
def undecorated(list_id: int):
    raise AssertionError("reached through a tool")


@app.get("/lists/{list_id:int}/items/{item}")
@webmcp_tool
def get_item(list_id: int, item: str):
    return {"list_id": list_id, "item": item}


@app.get("/files/{p:path}")
@webmcp_tool
def get_file(p: str):
    return {"p": p}


@webmcp_tool
@app.post("/tree")
def plant(tree: Node):
    return tree


@app.post("/unions")
@webmcp_tool
def unions(
    maybe: Annotated[list[str] | None, Body()] = None,
    either: Annotated[str | list[str], Body()] = "",
    pet: Annotated[Annotated[Cat | Dog, Field(discriminator="kind")] | None, Body()] = None,
):
    return {"maybe": maybe, "either": either, "pet": pet}


@app.post("/odd")
@webmcp_tool
def odd(body: Odd):
    return body


@app.get("/injected")
@webmcp_tool
def injected(request: Request, tasks: BackgroundTasks, page: Annotated[int, Depends(paging)], q: str):
    return {"page": page, "q": q}


@app.put("/users/{id}")
@webmcp_tool
def put_user(id: int, user: User):
    return {"path": id, "body": user.id}


@app.post("/ids")
@webmcp_tool
def post_ids(ids: list[int]):
    return {"ids": ids}


@app.post("/several")
@webmcp_tool
def several(user: User, count: Annotated[int, Body()]):
    return {"name": user.name, "count": count}


@app.get("/filters")
@webmcp_tool
def query_model(filters: Annotated[Filters, Query()]):
    return filters


@app.post("/filters")
@webmcp_tool
def form_model(filters: Annotated[Filters, Form()]):
    return filters


@app.post("/profile")
@webmcp_tool
def optional_upload(name: Annotated[str, Form()], photo: Annotated[UploadFile | None, File()] = None):
    return {"name": name, "photo": photo}


@app.patch("/note")
@webmcp_tool
def patch_note(patch: Patch):
    return {"sent": patch.model_dump(exclude_unset=True)}


@app.get("/search")
@webmcp_tool
def search(
    request: Request,
    text: str | None = None,
    count: int | None = None,
    flag: bool | None = None,
    size: Size | None = None,
    tags: Annotated[list[str] | None, Query()] = None,
):
    return {"query": request.url.query, "text": text, "count": str(count), "size": size, "tags": tags}


@app.post("/anything")
@webmcp_tool
def anything(data: dict):
    return {"keys": list(data)}


class Line(BaseModel):
    item: str
    quantity: int = 1
    note: str | None = "none"


@app.post("/basket")
@webmcp_tool
def basket(lines: list[Line], tags: list[str] = [], rush: Annotated[bool, Body()] = True):  # noqa: B006
    return {"lines": lines, "tags": tags, "rush": rush}


@app.get("/odata")
@webmcp_tool
def odata(request: Request, where: Annotated[str, Query(alias="$filter")], valueOf: str = ""):
    return dict(request.query_params)


@app.put("/text")
@webmcp_tool
async def put_text(request: Request, text: Annotated[str, Body(media_type="text/plain")]):
    return {"type": request.headers["content-type"], "body": (await request.body()).decode()}


@app.patch("/merge")
@webmcp_tool
def merge(request: Request, patch: Annotated[Patch, Body(media_type="application/merge-patch+json")]):
    return {"type": request.headers["content-type"], "note": patch.note}


@app.post("/bytes")
@webmcp_tool
async def raw_bytes(request: Request, user: User):
    return {"body": (await request.body()).decode()}


@pytest.mark.parametrize("item", ["..", ".", "", "a/b"])
def test_a_path_value_that_would_leave_its_route_is_refused_without_a_request(tab, item):
    tab.requests.clear()
    assert failed(tab.call("get_item", list_id=7, item=item)) == INVALID
    assert set(tab.requests) <= {"/_webmcp/report"}


@pytest.mark.parametrize("item", ["a?b#c", "50%", "naïve café", "%2e%2e", "a\\b", "a+b c"])
def test_a_path_value_arrives_unchanged(tab, item):
    assert tab.call("get_item", list_id=7, item=item) == {"list_id": 7, "item": item}


def test_a_path_convertor_takes_slashes_but_no_dot_segments(tab):
    assert tab.call("get_file", p="a/b c/d.txt") == {"p": "a/b c/d.txt"}
    assert failed(tab.call("get_file", p="a/../b")) == INVALID


def test_an_undecorated_route_is_no_tool_and_is_not_reached_through_one(tab):
    assert "undecorated" not in tab.tools()
    assert failed(tab.call("get_item", list_id=7, item="export")) == INVALID
    assert failed(tab.call("get_item", list_id=-1, item="x")) == INVALID


def test_every_schema_is_valid_finite_and_lean(tab):
    for tool in tab.tools().values():
        Draft202012Validator.check_schema(tool["inputSchema"])
        assert tool["inputSchema"]["type"] == "object"
        assert not any(
            word in str(tool["inputSchema"]) for word in ("$ref", "$defs", "oneOf", "const", "discrim")
        )


def test_a_recursive_model_arrives_at_any_depth(tab):
    tree = {"name": "leaf", "children": []}
    for name in "abcde":
        tree = {"name": name, "children": [tree]}
    assert tab.call("plant", **tree) == tree


def test_every_arm_of_a_union_survives(tab):
    properties = tab.tools()["unions"]["inputSchema"]["properties"]
    strings = {"type": "array", "items": {"type": "string"}}
    assert properties["maybe"] == {"anyOf": [strings, {"type": "null"}]}
    assert properties["either"] == {"anyOf": [{"type": "string"}, strings]}
    for arguments in (
        {"maybe": None, "either": "a", "pet": {"kind": "cat", "lives": 9}},
        {"maybe": ["x"], "either": ["a"], "pet": {"kind": "dog", "tricks": ["sit"]}},
    ):
        assert tab.call("unions", **arguments) == arguments
    assert "pet.lives: takes an integer" in tab.call("unions", pet={"kind": "cat", "lives": "many"})["error"]


def test_fields_named_like_keywords_and_aliases_stay(tab):
    arguments = {"title": "t", "description": "d", "definitions": ["x"], "userName": "u"}
    assert list(tab.tools()["odd"]["inputSchema"]["properties"]) == list(arguments)
    assert tab.call("odd", **arguments) == arguments


def test_only_real_inputs_are_arguments(tab):
    assert set(tab.tools()["injected"]["inputSchema"]["properties"]) == {"q", "page"}
    assert tab.call("injected", q="x", page=3) == {"page": 3, "q": "x"}


def test_a_clash_between_path_and_body_keeps_both(tab):
    assert tab.call("put_user", id=1, body_id=2, name="n") == {"path": 1, "body": 2}


def test_bodies_are_sent_as_fastapi_expects(tab):
    assert tab.call("post_ids", ids=[1, 2]) == {"ids": [1, 2]}
    assert tab.call("several", user={"id": 1, "name": "n"}, count=2) == {"name": "n", "count": 2}
    for tool in ("query_model", "form_model"):
        assert tab.call(tool, tags=["a", "b"], pageSize=5) == {"tags": ["a", "b"], "pageSize": 5}
        assert tab.call(tool) == {"tags": [], "pageSize": 10}


def test_an_optional_upload_is_left_out(tab):
    assert list(tab.tools()["optional_upload"]["inputSchema"]["properties"]) == ["name"]
    assert tab.call("optional_upload", name="a&b=c\n") == {"name": "a&b=c\n", "photo": None}


def test_null_arrives_and_absent_stays_absent(tab):
    assert tab.call("patch_note", note=None) == {"sent": {"note": None}}
    assert tab.call("patch_note") == {"sent": {}}


@pytest.mark.parametrize(
    ("arguments", "query"),
    [
        ({}, ""),
        ({"count": None}, ""),
        ({"count": 0}, "count=0"),
        ({"flag": False}, "flag=false"),
        ({"tags": ["a,b", "c"]}, "tags=a%2Cb&tags=c"),
        ({"count": "2"}, "count=2"),
        ({"text": 2}, "text=2"),
        ({"flag": "False"}, "flag=false"),
        ({"flag": "true"}, "flag=true"),
        ({"tags": "one"}, "tags=one"),
        ({"size": "large"}, "size=Large"),
        ({"count": "9007199254740993"}, "count=9007199254740993"),
    ],
)
def test_queries(tab, arguments, query):
    assert tab.call("search", **arguments)["query"] == query


def test_a_string_that_looks_like_json_stays_that_string(tab):
    assert tab.call("search", text='{"a": [1]}')["text"] == '{"a": [1]}'
    assert tab.call("unions", either='["a"]')["either"] == '["a"]'


def test_a_large_integer_goes_back_exactly(tab):
    assert tab.call("post_ids", ids=["9007199254740993"]) == {"ids": ["9007199254740993"]}


@pytest.mark.parametrize(
    ("tool", "arguments", "error"),
    [
        ("search", {"text": {"a": 1}}, "text: takes a string."),
        ("search", {"count": "two"}, "count: takes an integer."),
        ("search", {"count": 1.5}, "count: takes an integer."),
        ("search", {"size": "huge"}, 'size: takes one of "Large", "Small".'),
        ("search", {"tgas": ["a"]}, "tgas: unknown (did you mean tags?)."),
        ("injected", {"query": "a"}, "query: unknown (did you mean q?); q: required, and takes a string."),
        ("post_ids", {"ids": [1], "zzz": 1}, "zzz: unknown (the valid names are: ids)."),
        ("unions", {"either": 2}, "either: takes a string or an array."),
        (
            "several",
            {"user": {"id": 1, "name": "n", "nmae": ""}, "count": 1},
            "user.nmae: unknown (did you mean name?).",
        ),
        ("query_model", {"pageSize": 51}, "pageSize: Input should be less than or equal to 50."),
    ],
)
def test_a_mistake_is_named(tab, tool, arguments, error):
    result = tab.call(tool, **arguments)
    assert (failed(result), result["error"]) == (INVALID, error)


def test_arguments_past_the_limits_are_refused(tab):
    nested = {}
    for _ in range(40):
        nested = {"a": nested}
    assert "deeper than 32" in tab.call("anything", data=nested)["error"]
    tab.requests.clear()
    assert "256000 bytes" in tab.call("anything", data={"a": "é" * 130_000})["error"]
    assert "8000 characters" in tab.call("search", text="a" * 9_000)["error"]
    assert set(tab.requests) <= {"/_webmcp/report"}


@pytest.mark.parametrize(
    ("given", "tags"),
    [('["a","b"]', ["a", "b"]), (" [] ", []), (['["a"]'], ['["a"]']), ("[draft] one", ["[draft] one"])],
)
def test_a_list_that_comes_as_text_is_that_list(tab, given, tags):
    assert tab.call("basket", lines=[], tags=given)["tags"] == tags


@pytest.mark.parametrize("given", ["['a', 'b']", "[a, b]", '{"a": 1}', "null", "None", "", "[[1]]"])
def test_other_text_that_spells_a_structure_is_never_one_item(tab, given):
    assert failed(tab.call("basket", lines=[], tags=given)) == INVALID


def test_null_is_left_out_only_where_it_is_optional_and_no_value(agent):
    line = {"item": "hat", "quantity": None, "note": None}
    assert agent.call("basket", lines=[line], tags=None, rush=None) == {
        "lines": [{"item": "hat", "quantity": 1, "note": None}],
        "tags": [],
        "rush": True,
    }
    for wrong in ({"lines": None}, {"lines": [{"item": None}]}, {"lines": [], "rsuh": None}):
        assert failed(agent.call("basket", **wrong)) == INVALID


def test_a_call_takes_an_arguments_safer_name_and_not_its_wire_name(agent):
    assert agent.call("odata", filter="a", valueOf="b") == {"$filter": "a", "valueOf": "b"}
    refused = agent.call("odata", **{"$filter": "a"})
    assert failed(refused) == INVALID
    assert "did you mean filter?" in refused["error"]


def test_a_body_has_its_declared_media_type(agent):
    assert agent.call("put_text", text='say "hi"') == {"type": "text/plain", "body": 'say "hi"'}
    assert agent.call("merge", note="n") == {"type": "application/merge-patch+json", "note": "n"}


def test_values_go_in_the_schemas_order(agent):
    assert agent.call("raw_bytes", name="n", id=1) == {"body": '{"id":1,"name":"n"}'}
