"""Prefect's server, a FastAPI app from PyPI, gains tools through `expose` alone.

PREFECT_VENV names an environment that has Prefect and this project; otherwise one is made.
"""

from pathlib import Path

import httpx
import pytest
from jsonschema import Draft202012Validator

from tests.end_to_end.programs import INNER_PORT, ROOT, isolated_server, kept_environment

pytestmark = [pytest.mark.opt_in, pytest.mark.timeout(1800)]


@pytest.fixture(scope="module")
def prefect(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefect")
    programs = kept_environment("PREFECT_VENV", folder / "venv", "prefect==3.9.8", ROOT)
    settings = {
        "PREFECT_HOME": str(folder),
        "PREFECT_UI_API_URL": "/api",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    }
    command = [
        programs / "uvicorn",
        "prefect_site:app",
        "--app-dir",
        Path(__file__).parent,
        "--port",
        INNER_PORT,
    ]
    with isolated_server(command, "/api/health", folder, settings) as url:
        yield url


def test_its_own_pages_offer_tools_that_read_and_write(prefect, open_foreign_page):
    tab = open_foreign_page(prefect, "/api/health", "/v2/variables")

    def stored():
        return httpx.get(f"{prefect}/api/variables/name/region", timeout=60)

    created = tab.call("create_variable", name="region", value={"zones": [1, 2]}, tags=["eu"])
    assert stored().json()["id"] == created["id"]
    assert tab.call("read_variable_by_name", name="region")["value"] == {"zones": [1, 2]}
    found = tab.call("read_variables", variables={"name": {"like_": "reg"}}, sort="NAME_DESC", limit=5)
    assert [variable["name"] for variable in found["result"]] == ["region"]
    assert tab.call("count_variables") == {"result": 1}

    assert tab.call("update_variable_by_name", name="region", value="north-sea") == {"ok": True}
    tab.goto("/v2/variables").do(tab.page.get_by_text("north-sea").first.wait_for(timeout=120_000))

    assert tab.call("create_variable", name="region", value=1)["code"] == "conflict"
    refusal = tab.call("create_variable", name="Not a name!", value=1)
    assert refusal["code"] == "invalid_arguments" and "letters" in refusal["error"], refusal

    assert tab.call("delete_variable_by_name", name="region") == {"ok": True}
    assert stored().status_code == 404
    assert tab.call("read_variable_by_name", name="region")["code"] == "not_found"


def test_every_route_has_the_arguments_that_its_openapi_document_gives(prefect):
    document = httpx.get(f"{prefect}/api/openapi.json", timeout=120).json()
    tools = httpx.get(f"{prefect}/_webmcp/tools.json", timeout=120).json()["tools"]
    assert len(tools) == sum(map(len, document["paths"].values())) > 150

    for tool in tools:
        schema = tool["inputSchema"]
        Draft202012Validator.check_schema(schema)
        path = tool["path"].removeprefix("/api").replace(":path}", "}")
        offered = {
            (place, None if place == "body" else tool.get("renamed", {}).get(name, name)): name
            in schema.get("required", ())
            for name, place in tool.get("places", {}).items()
        }
        assert offered == documented(document["paths"][path][tool["method"].lower()], document), tool["name"]


def documented(operation, document):
    """Whether each value is required, by its place and name."""
    values = {
        (parameter["in"], parameter["name"]): parameter["required"]
        for parameter in operation.get("parameters", ())
        if parameter["in"] in ("path", "query")
    }
    if body := operation.get("requestBody"):
        schema, is_required = body["content"]["application/json"]["schema"], body.get("required", False)
        reference = schema.get("anyOf", [schema])[0].get("$ref", "")
        model = document["components"]["schemas"].get(reference.rpartition("/")[2], {})
        if "properties" not in model:
            return values | {("body", None): is_required}
        for name in model["properties"]:
            values["json", name] = is_required and name in model.get("required", ())
    return values
