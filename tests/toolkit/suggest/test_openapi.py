import json
from pathlib import Path

import pytest
from fastapi import FastAPI, Request

from tests.servers import serving
from tests.toolkit.suggest.running import Drafted, status_of
from webmcp_sdk.testing import ToolClient

PETS = Path(__file__).with_name("pets.yaml")
SWAGGER = {
    "swagger": "2.0",
    "basePath": "/api",
    "paths": {
        "/notes/{id}": {
            "post": {
                "summary": "Annotate a note",
                "parameters": [
                    {"name": "id", "in": "path", "type": "integer"},
                    {"name": "body", "in": "body", "schema": {"$ref": "parts/note.json#/Note"}},
                ],
            },
            "put": {
                "operationId": "tagNote",
                "parameters": [{"name": "tag", "in": "formData", "type": "string", "required": True}],
            },
            "patch": {
                "operationId": "sortNote",
                "parameters": [{"name": "body", "in": "body", "schema": {"type": "array", "items": {}}}],
            },
        }
    },
}


@pytest.fixture(scope="module")
def echo():
    app = FastAPI()

    @app.api_route("/{path:path}", methods=["GET", "POST", "PUT", "PATCH"], include_in_schema=False)
    async def answer(request: Request):
        body = (await request.body()).decode()
        is_json = "json" in request.headers.get("content-type", "")
        return {"got": [request.url.path, dict(request.query_params), json.loads(body) if is_json else body]}

    with serving(app) as url:
        yield url


def test_openapi_3_runs(echo, tmp_path):
    draft = Drafted(tmp_path, PETS, "--upstream", echo)
    assert list(draft.tools) == ["search_pets", "replace_pet"]
    assert draft.tools["search_pets"]["description"] == "Find pets: by name, or by #tag."
    assert list(draft.tools["search_pets"]["input"]["properties"]) == ["q", "tags", "page_token"]
    assert draft.tools["replace_pet"]["input"]["required"] == ["name", "pet_id"]
    with draft.proxy() as url, ToolClient(url) as client:
        found = client.call("search_pets", q="rex", tags="a,b")
        assert found["got"] == ["/v1/pets", {"q": "rex", "tags": "a,b"}, ""]
        saved = client.call("replace_pet", pet_id=3, name="Rex", tame="no", query_name=True)
        assert saved["got"] == ["/v1/pets/3", {"name": "true"}, {"name": "Rex", "tame": "no"}]
        assert client.call("replace_pet", pet_id=3, name="Rex")["got"][1] == {}


def test_what_is_left_out_says_why(tmp_path):
    draft = Drafted(tmp_path, PETS)
    assert draft.data["upstream"] == "https://pets.example.com"
    assert "DELETE" in draft.reason("DELETE /v1/pets/{pet_id}")
    assert "'access_token'" in draft.reason("GET /v1/keyring")
    assert "X-Tenant" in draft.reason("GET /v1/tenant")
    assert "application/xml" in draft.reason("POST /v1/xml")
    assert "#/nowhere" in draft.reason("POST /v1/broken")


def test_swagger_2_in_several_files_runs(echo, tmp_path):
    (tmp_path / "parts").mkdir()
    parts = {"Note": {"properties": {"id": {"$ref": "#/Text"}}}, "Text": {"type": "string"}}
    (tmp_path / "parts/note.json").write_text(json.dumps(parts))
    (tmp_path / "api.json").write_text(json.dumps(SWAGGER), "utf-16")
    draft = Drafted(tmp_path, tmp_path / "api.json", "--upstream", echo)
    with draft.proxy() as url, ToolClient(url) as client:
        assert client.call("annotate_a_note", path_id=1, id="x")["got"] == ["/api/notes/1", {}, {"id": "x"}]
        assert client.call("tag_note", id="1", tag="a")["got"] == ["/api/notes/1", {}, "tag=a"]
        assert client.call("sort_note", id="1", body=[2, 1])["got"] == ["/api/notes/1", {}, [2, 1]]


def test_a_description_at_a_url(tmp_path):
    app = FastAPI()

    @app.get("/double")
    def double(number: int | None = None):
        return {"twice": 2 * number}

    with serving(app) as site:
        draft = Drafted(tmp_path, f"{site}/openapi.json")
        with draft.proxy() as url, ToolClient(url) as client:
            assert client.call(draft.routes["GET /double"], number=4) == {"twice": 8}


def test_references_that_multiply_stay_small(tmp_path):
    fields = {f"field{number}": {"$ref": f"#/definitions/S{number}"} for number in range(40)}
    body = {"name": "body", "in": "body", "schema": {"$ref": "#/definitions/S0"}}
    api = {"swagger": "2.0", "paths": {"/a": {"post": {"parameters": [body]}}}}
    api["definitions"] = {f"S{number}": {"properties": fields} for number in range(40)}
    (tmp_path / "api.json").write_text(json.dumps(api))
    assert len(Drafted(tmp_path, tmp_path / "api.json").text) < 50_000


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("api.json", '{"openapi": "3.0",\n}', "line "),
        ("api.yaml", "openapi: 3.0\npaths:\n\t/a: 1", "api.yaml:3"),
        ("api.yaml", "", "no OpenAPI file"),
        ("api.yaml", "swagger: 1.2", "version 1.2"),
        ("api.yaml", "openapi: 3.1.0\npaths: [1]", "no operations"),
    ],
)
def test_a_bad_file_names_its_cause(name, text, cause, tmp_path, capsys):
    (tmp_path / name).write_text(text)
    assert status_of(tmp_path / name) == 2
    assert cause in capsys.readouterr().err
