"""Each feature of OpenAPI that changes a request gives the right request, a warning or a comment."""

import json
import random
from urllib.parse import unquote

import pytest
from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse

from tests.servers import serving
from tests.toolkit.suggest.running import Drafted
from webmcp_sdk.testing import ToolClient

JSON, FORM, MULTIPART = "application/json", "application/x-www-form-urlencoded", "multipart/form-data"
TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
TEXTS = {"type": "array", "items": TEXT}


def record(**properties):
    return {"type": "object", "properties": properties}


def body(schema, kind=JSON, **encoding):
    return {"requestBody": {"content": {kind: {"schema": schema, "encoding": encoding}}}}


def query(schema, name="v", **more):
    return {"parameters": [{"name": name, "in": "query", "schema": schema, **more}]}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


ADDRESS = record(town=TEXT)
NEEDS_ADDRESS = record(address=ADDRESS) | {"required": ["address"]}
SCHEMAS = {"Address": ADDRESS, "Maybe": TEXT | {"nullable": True}, "Fields": {"a": NUMBER}}
ELY = {"town": "Ely"}
DEEP = {"style": "deepObject", "explode": True}

# The operation, the agent's arguments, and the rest of the address and the body that the API gets.
WRITES = {
    "nullable": (body(record(due=TEXT | {"nullable": True})), {"due": None}, "", {"due": None}),
    "x_nullable": (body(record(due=TEXT | {"x-nullable": "true"})), {"due": None}, "", {"due": None}),
    "null_type": (body(record(due={"type": ["string", "null"]})), {"due": None}, "", {"due": None}),
    "null_arm": (body(record(a={"oneOf": [ADDRESS, {"type": "null"}]})), {"a": None}, "", {"a": None}),
    "null_enum": (body(record(a=TEXT | {"enum": ["x"], "nullable": True})), {"a": None}, "", {"a": None}),
    "null_ref": (body(record(a={"allOf": [ref("Address")], "nullable": True})), {"a": None}, "", {"a": None}),
    "null_inside": (body(record(a={"allOf": [ref("Maybe")]})), {"a": None}, "", {"a": None}),
    "null_nested": (body(record(a=record(b=ref("Maybe")))), {"a": {"b": None}}, "", {"a": {"b": None}}),
    "default": (body(record(a=TEXT, b=NUMBER | {"default": 5})), {"a": "x"}, "", {"a": "x"}),
    "free_object": (body({"type": "object"}), {"body": {"a": 1}}, "", {"a": 1}),
    "no_fields": (body(record(id=NUMBER | {"readOnly": True})), {}, "", {}),
    "undeclared": (body(record(a=TEXT) | {"required": ["b"]}), {"b": 1}, "", {"b": 1}),
    "arms_beside_fields": (
        body(record(a=TEXT) | {"oneOf": [record(b=TEXT), record(c=TEXT)]}),
        {"body": {"a": "x", "c": "y"}},
        "",
        {"a": "x", "c": "y"},
    ),
    "properties_ref": (body({"properties": ref("Fields")}), {"a": 1}, "", {"a": 1}),
    "binary_in_json": (
        body(record(a=TEXT | {"format": "binary"}) | {"required": ["a"]}),
        {"a": "x"},
        "",
        {"a": "x"},
    ),
    "typed_enum": (body(record(a={"type": "Int", "enum": ["1", "2"]})), {"a": 2}, "", {"a": 2}),
    "list_and_query": (body(TEXTS) | query(TEXT, required=True), {"body": ["a"], "v": "x"}, "?v=x", ["a"]),
    "no_body": (query(TEXT), {"v": "x"}, "?v=x", ""),
    "cased": ({"Parameters": [{"Name": "v", "In": "Query", "Schema": TEXT}]}, {"v": "x"}, "?v=x", ""),
    "exploded": (query(TEXTS), {"v": ["a", "b"]}, "?v=a&v=b", ""),
    "exploded_beside_body": (query(TEXTS) | body(ADDRESS), {"v": ["a", "b"]}, "?v=a&v=b", {}),
    "pipes": (query(TEXTS, style="pipeDelimited"), {"v": "a|b"}, "?v=a|b", ""),
    "deep_query": (query(ADDRESS, **DEEP), {"v_town": "Ely"}, "?v[town]=Ely", ""),
    "object_query": (query(ADDRESS), ELY, "?town=Ely", ""),
    "content": (query(None, content={JSON: {"schema": ADDRESS}}), {"v": '{"a":1}'}, '?v={"a":1}', ""),
    "deep_form": (body(NEEDS_ADDRESS, FORM, address=DEEP), {"address": ELY}, "", "address[town]=Ely"),
    "spread_form": (body(NEEDS_ADDRESS, FORM, address={"style": "form"}), ELY, "", "town=Ely"),
    "commas_form": (body(record(a=TEXTS), FORM, a={"explode": "false"}), {"a": "x,y"}, "", "a=x,y"),
    "list_form": (body(record(a=TEXTS), FORM), {"a": ["x", "y"]}, "", "a=x&a=y"),
}
COMMENTS = {
    "own_server": ({"servers": [{"url": "https://files.example.com/v1"}]}, "https://files.example.com"),
    "object_form": (body(NEEDS_ADDRESS, FORM), "does not say how"),
    "object_part": (body(NEEDS_ADDRESS, MULTIPART), "a part of the type application/json"),
    "joined_object": (query(ADDRESS, explode=False, required=True), "in the style form"),
    "list_of_objects": (query({"type": "array", "items": ADDRESS}, required=True), "list of objects"),
    "xml_query": (query(None, content={"application/xml": {}}, required=True), "application/xml"),
    "merge_patch": (body(ADDRESS, "application/merge-patch+json"), "merge-patch"),
    "any_bytes": (body(TEXT | {"format": "binary"}, "*/*"), "not JSON"),
    "nowhere": ({"parameters": [{"name": "v", "required": True}]}, "has no 'in'"),
    "header": ({"parameters": [{"name": "X-Shop", "in": "Header", "required": "true"}]}, "X-Shop"),
    "lost_file": ({"$ref": "lost.json"}, "lost.json"),
    "remote": ({"$ref": "https://example.com/a.json"}, "not fetched"),
    "anchor": (body({"$ref": "#address"}), "anchor"),
    "password": (query(TEXT, "password"), "password"),
    "password_format": (query(TEXT | {"format": "password"}, "p"), "'p'"),
    "key_in_query": ({"security": [{"key": []}]} | body(ADDRESS), "key in its query"),
    "choice": (body(record(type={"enum": ["resize", "destroy"]})), "the choice 'destroy'"),
    "switch": (query({"type": "boolean"}, "delete_source"), "'delete_source'"),
    "any_action": (body(record(action=TEXT)), "any action"),
    "described": ({"summary": "Permanently removes a thing"} | body(ADDRESS), "'remove'"),
    "unknown_verb": ({"operationId": "nuke"}, "nothing shows what it does"),
}
WARNINGS = {
    "query_beside_list": (body(TEXTS) | query(TEXT, "dry_run"), "'dry_run'"),
    "unknown_place": (body(ADDRESS) | {"parameters": [{"name": "v", "in": "url"}]}, "'v' is in 'url'"),
    "optional_header": (body(ADDRESS) | {"parameters": [{"name": "X-Shop", "in": "header"}]}, "X-Shop"),
    "optional_object": (body(record(a=TEXT, address=ADDRESS), FORM), "'address' is an object"),
    "optional_file": (body(record(a=TEXT, f=TEXT | {"format": "binary"}), MULTIPART), "'f' is a file"),
    "limit": (body(record(a=TEXT | {"maxLength": "long"})), "maxLength of 'a'"),
    "pattern": (body(record(a=TEXT | {"pattern": "[[:alpha:]]+"})), "pattern of 'a'"),
    "unknown_type": (body(record(a={"type": "money"})), "unknown type money"),
}


@pytest.fixture(scope="module")
def echo():
    app = FastAPI()
    app.get("/")(lambda: HTMLResponse("<!doctype html><title>Echo</title>"))

    @app.api_route("/{path:path}", methods=["GET", "POST"])
    async def answer(request: Request):
        content = (await request.body()).decode()
        is_json = "json" in request.headers.get("content-type", "")
        address = request.scope["path"] + (f"?{unquote(request.url.query)}" if request.url.query else "")
        return {"got": [address, json.loads(content) if is_json else unquote(content)]}

    with serving(app) as url:
        yield url


def drafted(folder, paths, *arguments, **top):
    key = {"type": "apiKey", "in": "query", "name": "k"}
    api = {"paths": paths, "components": {"schemas": SCHEMAS, "securitySchemes": {"key": key}}, **top}
    (folder / "api.json").write_text(json.dumps(api if "swagger" in top else {"openapi": "3.0.3", **api}))
    return Drafted(folder, folder / "api.json", *arguments)


def one_post(operation):
    return {"/things": {"post": {"operationId": "save", **operation}}}


@pytest.fixture(scope="module")
def writes(echo, tmp_path_factory):
    paths = {
        f"/{name}": {"post": {"operationId": f"save_{name}", **case[0]}} for name, case in WRITES.items()
    }
    draft = drafted(tmp_path_factory.mktemp("api"), paths, "--upstream", echo)
    with draft.proxy() as url:
        yield url


@pytest.mark.parametrize("name", WRITES)
def test_the_request_is_the_one_that_the_file_describes(writes, name):
    _, arguments, query, content = WRITES[name]
    with ToolClient(writes) as client:
        assert client.call(f"save_{name}", **arguments) == {"got": [f"/{name}{query}", content]}


def test_chromium_sends_the_same_requests(writes, open_tab):
    tab = open_tab(writes, "/")
    for name, (_, arguments, query, content) in WRITES.items():
        assert tab.call(f"save_{name}", **arguments) == {"got": [f"/{name}{query}", content]}


@pytest.mark.parametrize("name", COMMENTS)
def test_what_a_tool_cannot_do_is_a_comment(name, tmp_path):
    operation, reason = COMMENTS[name]
    assert reason in drafted(tmp_path, one_post(operation)).reason("POST /things")


@pytest.mark.parametrize("name", WARNINGS)
def test_what_a_tool_leaves_out_is_a_warning(name, tmp_path):
    operation, warning = WARNINGS[name]
    draft = drafted(tmp_path, one_post(operation))
    assert list(draft.tools) == ["save"]
    assert warning in draft.remarks("POST /things")


def test_wrongly_written_keywords_are_kept(tmp_path):
    note = {"type": "String", "maxLength": "2000", "minlength": 1.0, "required": True, "default": 1.5}
    tool = drafted(tmp_path, one_post(body(record(note=note)))).tools["save"]
    kept = {"type": "string", "minLength": 1, "maxLength": 2000, "description": 'Default: "1.5".'}
    assert tool["input"] == record(note=kept) | {"required": ["note"]}


def test_a_sign_in_by_get_is_a_comment(tmp_path):
    parameters = [{"name": name, "in": "query", "schema": TEXT} for name in ("username", "password")]
    draft = drafted(tmp_path, {"/account/login": {"get": {"parameters": parameters}}})
    assert draft.tools == {}
    assert "password" in draft.text


def test_styles_and_servers_make_the_path(echo, tmp_path):
    def get(name, servers=None, **parameter):
        parameters = [{"name": "Id", "in": "path", "schema": NUMBER, **parameter}]
        return {"GET": {"operationId": f"get_{name}", "parameters": parameters, "servers": servers}}

    paths = {
        "/label/{Id}": get("label", style="label"),
        "/matrix{Id}": get("matrix", style="matrix"),
        "/cased/{id}": get("cased"),
        "/own/{Id}": get("own", [{"url": "https://other.example"}, {"url": "https://API.example:443/v2/"}]),
    }
    draft = drafted(tmp_path, paths, "--upstream", echo, servers=[{"url": "api.example/v1"}])
    with draft.proxy() as url, ToolClient(url) as client:
        found = [client.call(f"get_{name}", Id=5)["got"][0] for name in ("label", "matrix", "own")]
        assert found == ["/v1/label/.5", "/v1/matrix;Id=5", "/v2/own/5"]
        assert client.call("get_cased", id=5)["got"][0] == "/v1/cased/5"


def test_swagger_lists(echo, tmp_path):
    parameters = [
        {"name": "a", "in": "query", **TEXTS},
        {"name": "b", "in": "formData", **TEXTS, "collectionFormat": "multi"},
    ]
    draft = drafted(tmp_path, one_post({"parameters": parameters}), "--upstream", echo, swagger="2.0")
    with draft.proxy() as url, ToolClient(url) as client:
        assert client.call("save", a="x,y", b=["x", "y"])["got"] == ["/things?a=x,y", "b=x&b=y"]


def test_an_operation_in_another_file(echo, tmp_path):
    (tmp_path / "shelves").mkdir()
    operation = {"operationId": "addShelf", "summary": {"$ref": "parts.yaml#/summary"}}
    operation |= {"parameters": {"$ref": "parts.yaml#/parameters"}, **body({"$ref": "parts.yaml#/shelf"})}
    (tmp_path / "shelves/add.json").write_text(json.dumps(operation))
    (tmp_path / "shelves/parts.yaml").write_text(
        "summary: Add a shelf\nparameters: [{name: room, in: query}]\n"
        "shelf: {properties: {size: {type: string, enum: [1.10, true]}}}"
    )
    draft = drafted(tmp_path, {"/shelves": {"post": {"$ref": "shelves/add.json"}}}, "--upstream", echo)
    assert draft.tools["add_shelf"]["description"] == "Add a shelf."
    assert draft.tools["add_shelf"]["input"]["properties"]["size"]["enum"] == ["1.10", "true"]
    with draft.proxy() as url, ToolClient(url) as client:
        assert client.call("add_shelf", room="a", size="1.10")["got"] == ["/shelves?room=a", {"size": "1.10"}]


def test_a_long_chain_of_parts_keeps_every_field(tmp_path):
    schema = record()
    for number in range(12):
        schema = {"allOf": [schema, record(**{f"field{number}": TEXT})]}
    assert len(drafted(tmp_path, one_post(body(schema))).tools["save"]["input"]["properties"]) == 12


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_file_gives_a_draft_that_loads(seed, tmp_path):
    chance = random.Random(seed)
    oddities = [
        None,
        "",
        "x y",
        "{",
        "é\n",
        0,
        -1.5,
        True,
        [],
        [None],
        ["a", 1],
        {},
        {"a": 1},
        ref("Address"),
    ]

    def damaged(node):
        if chance.random() < 0.06:
            return chance.choice(oddities)
        if isinstance(node, dict):
            return {key: damaged(value) for key, value in node.items()}
        return [damaged(item) for item in node] if isinstance(node, list) else node

    cases = [case[0] for case in (WRITES | COMMENTS | WARNINGS).values()]
    paths = {f"/things{number}": {"post": damaged(case)} for number, case in enumerate(cases)}
    draft = drafted(tmp_path, paths)
    assert draft.tools
    assert draft.text.count("route: ") == len(paths)


def test_a_huge_file_gives_a_catalog_that_a_model_can_take(echo, tmp_path):
    def operation(size):
        return {
            "post": body(record(**{f"field{n}": TEXT | {"description": "word " * 99} for n in range(size)}))
        }

    paths = {f"/things{number}": operation(12) for number in range(14)} | {"/giant": operation(60)}
    draft = drafted(tmp_path, paths, "--upstream", echo)
    with draft.proxy() as url, ToolClient(url) as client:
        shown = [
            {key: tool[key] for key in ("name", "description", "inputSchema")} for tool in client.tools()
        ]
    assert 15_000 < len(json.dumps(shown, separators=(",", ":"))) <= 20_000
    assert "characters to describe" in draft.reason("POST /giant")
    assert draft.text.count("route: ") == len(paths)
