"""No secret is published in the catalog."""

import json
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field, SecretStr, create_model

from tests.core.sdk.apps import Site, published
from webmcp_sdk import ToolDefinitionError, webmcp_tool
from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk.proxy._toolfile import load
from webmcp_sdk.testing import ToolClient

VALUE = "Zq8xK2mP9vL4nR7tW1yB"
TEXT = {"type": "string"}


def site(method="POST", path="/do", settings=None, **options):
    app = Site(**settings or {})
    app.add_route(path.partition("?")[0], lambda request: None, [method])
    app.webmcp.expose(method, path, name="look", description="Look.", **options)
    return app


def takes(**properties):
    return {"type": "object", "properties": properties}


@pytest.mark.parametrize(
    "options",
    [
        {"fixed": {"api_key": VALUE}},
        {"fixed": {"apiKey": "plain"}},
        {"fixed": {"token": VALUE}},
        {"fixed": {"pin": 4821}},
        {"fixed": {"auth": {"user": "bot", "password": VALUE}}},
        {"fixed": {"callback": f"https://hooks.test/in?access_token={VALUE}"}},
        {"fixed": {"account": f"sk_live_{VALUE}"}},
        {"fixed": {"password": VALUE}, "rename": {"password": "p"}, "input": takes(p=TEXT)},
        {"fixed": {"api_key": VALUE}, "path": "/do/{api_key}"},
        {"fixed": {"key": VALUE}, "method": "GET"},
        {"fixed": {"iban": VALUE}, "settings": {"sensitive": "iban"}},
        {"path": f"/do?api_key={VALUE}"},
        {"path": f"/do?q={{q}}&sig={VALUE}", "method": "GET"},
        {"navigate": f"/done?token={VALUE}"},
        {"input": takes(api_key={"type": "string", "const": VALUE})},
    ],
)
def test_a_secret_that_would_be_published_stops_start_up(options):
    with pytest.raises(ToolDefinitionError, match="would publish the secret") as error:
        published(site(**options))
    assert VALUE not in str(error.value).partition(" cannot be a tool")[2]


@pytest.mark.parametrize(
    "options",
    [
        {"fixed": {"action": "save", "max_tokens": 500, "token_type": "bearer", "author": "ada"}},
        {"fixed": {"pin": True, "secret": "on", "password": "", "token": "ETH"}},
        {"path": "/do?key=price&sort_key=created_at", "method": "GET"},
        {"fixed": {"api_key": VALUE}, "settings": {"sensitive": "!api_key"}},
    ],
)
def test_what_only_sounds_like_a_secret_is_a_tool(options):
    assert "look" in published(site(**options))


class Connection(BaseModel):
    host: str = "db.test"
    password: str = VALUE


class Settings(BaseModel):
    model_config = {"json_schema_extra": {"examples": [{"api_key": VALUE}]}}

    api_key: str | None = Field(VALUE, examples=[VALUE])
    connection: Connection = Connection()
    url: str = f"postgres://app:{VALUE}@db.test/shop"
    iban: list[Annotated[str, Field(examples=[VALUE])]] = [VALUE]
    unit: Literal["ETH", "BTC"] = "ETH"


def test_a_secrets_default_and_examples_stay_out_of_the_catalog():
    tool = published(site(input=Settings, settings={"sensitive": ["IBAN"]}))["look"]
    assert VALUE not in json.dumps(tool)
    fields = tool["inputSchema"]["properties"]
    assert fields["unit"]["default"] == "ETH"
    assert fields["connection"]["properties"]["host"]["default"] == "db.test"
    assert tool["sensitive"] == ["api_key", "iban", "password"]


def test_the_sites_own_secrets_may_not_be_shown_by_a_template():
    app = site(input=takes(iban=TEXT), navigate="/paid/{iban}", settings={"sensitive": "iban"})
    with pytest.raises(ToolDefinitionError, match="would show the sensitive value 'iban'"):
        published(app)


@pytest.mark.parametrize("entry", ["", "!", "*", "/[/", "/abc", "/x*/", 3])
def test_a_mistake_in_the_setting_is_an_error(entry):
    with pytest.raises(ValueError, match="sensitive"):
        Site(sensitive=[entry])


def test_the_proxy_names_the_line(tmp_path):
    file = tmp_path / "tools.yaml"
    file.write_text(
        "version: 1\nupstream: http://127.0.0.1:3000\nsensitive: [voucher]\n"
        "tools:\n  pay:\n    route: POST /pay\n    fixed: {voucher: abc}\n"
    )
    with pytest.raises(CannotRun, match=r"tools\.yaml:7.*would publish the secret 'voucher'"):
        load(file)


class Holder(BaseModel):
    values: dict[Annotated[str, Field(pattern="^[a-z]+$")], SecretStr]


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (dict[str, SecretStr], {"a": "plain"}),
        (dict[SecretStr, int], {"plain": 1}),
        (Holder, {"values": {"a": "plain"}}),
        (list[dict[Annotated[str, Field(pattern="^a")], list[SecretStr]]] | None, [{"a": ["plain"]}]),
    ],
)
def test_a_secret_in_a_mapping_is_not_captured(monkeypatch, annotation, value):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    app, model = Site(), create_model("Model", outer=(annotation, ...), label=(str, ...))

    @app.post("/keep")
    @webmcp_tool
    def keep(body: model):
        return {}

    with ToolClient(app) as client:
        client.call("keep", outer=value, label="kept")
        captured = client.spans[0].attributes["gen_ai.tool.call.arguments"]
    assert "kept" in captured and "plain" not in captured
