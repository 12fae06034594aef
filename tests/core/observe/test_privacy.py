"""Secrets reach neither telemetry, the stores nor the browser's storage."""

import base64
import html
import json
import threading
from typing import Annotated
from unittest.mock import ANY
from urllib.parse import quote, urlencode

import pytest
from fastapi import Form, HTTPException
from pydantic import BaseModel, Json, Secret, SecretStr, field_validator

from tests.core.sdk.apps import Site
from webmcp_sdk import webmcp_tool
from webmcp_sdk.testing import ToolClient


class Member(BaseModel):
    name: str
    key: SecretStr
    newPassword: str = ""

    @field_validator("newPassword")
    @classmethod
    def is_long(cls, value):
        if len(value) < 8:
            raise ValueError(f"{value.upper()} is too short")
        return value


class Team(BaseModel):
    members: list[Member]
    answer: str = ""


def site(**options):
    app = Site(**options)

    @app.post("/teams")
    @webmcp_tool(sensitive=["answer"])
    def create_team(team: Team):
        return {
            "said": f"You answered {team.answer}",
            "access_token": "issued-by-the-site",
            "size": len(team.members),
        }

    @app.post("/login")
    @webmcp_tool
    def sign_in(user: Annotated[str, Form()], password: Annotated[str, Form()]):
        return "x" * 10_000

    return app


TEAM = {
    "members": [{"name": "Ada", "key": "k3y-value", "newPassword": "long-enough"}],
    "answer": 'blue"berry',
}


@pytest.fixture
def capturing(monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")


def captured(span):
    return [json.loads(span.attributes[f"gen_ai.tool.call.{part}"]) for part in ("arguments", "result")]


def test_no_content_by_default():
    with ToolClient(site()) as client:
        client.call("create_team", **TEAM)
        assert "Ada" not in client.spans[0].to_json()
        assert "answered" not in client.spans[0].to_json()


def test_captured_content_has_no_secret_at_any_depth(capturing):
    with ToolClient(site()) as client:
        assert client.call("create_team", **TEAM)["said"] == "You answered ***[masked]***"
        assert captured(client.spans[0]) == [
            {
                "members": [{"name": "Ada", "key": "[redacted]", "newPassword": "[redacted]"}],
                "answer": "[redacted]",
            },
            {"said": "You answered [redacted]", "access_token": "[redacted]", "size": 1, "note": ANY},
        ]


def test_a_validation_message_cannot_carry_a_secret_out(capturing):
    with ToolClient(site()) as client:
        result = client.call(
            "create_team", members=[{"name": "Ada", "key": "k3y-value", "newPassword": "tiny"}]
        )
        assert "TINY is too short" in result["error"]
        assert "tiny" not in client.spans[0].to_json().lower()


def test_forms_are_redacted_and_content_is_capped(capturing):
    with ToolClient(site()) as client:
        client.call("sign_in", user="ada", password="hunter2")
        attributes = client.spans[0].attributes
    assert json.loads(attributes["gen_ai.tool.call.arguments"]) == {"user": "ada", "password": "[redacted]"}
    assert len(attributes["gen_ai.tool.call.result"]) == 4_000


def test_nothing_on_disk_holds_a_secret(capturing, state_directory):
    with ToolClient(site(usage=True)) as client:
        client.call("create_team", **TEAM)
    stored = b"".join(file.read_bytes() for file in state_directory.iterdir())
    assert b"create_team" in stored
    assert not any(secret in stored for secret in (b"k3y-value", b"long-enough", b"berry", b"issued-by"))


def test_browser_storage_does_not_depend_on_a_secret(open_tab):
    app, release = Site(), threading.Event()

    @app.post("/slow")
    @webmcp_tool(timeout=0.5)
    def slow(user: Annotated[str, Form()], password: Annotated[str, Form()]):
        release.wait(30)

    digests, url = [], open_tab(app).url
    for user, password in (("ada", "hunter2"), ("ada", "swordfish"), ("bob", "hunter2")):
        tab = open_tab(url)
        tab.call("slow", user=user, password=password)
        stored = tab.js("sessionStorage.webmcp")
        assert password not in stored
        ((write,),) = json.loads(stored)["writes"].values()
        digests.append(write["key"])
    release.set()
    assert digests[0] == digests[1] != digests[2]


TOKEN = "abc+a/b==<é>'x"
ISSUED = "Zq8xK2mP9vL4nR7tW1yB"


def exported(result, **arguments):
    app = Site()

    @app.post("/join")
    @webmcp_tool
    def join(token: Annotated[str, Form()] = ""):
        if isinstance(result, Exception):
            raise result
        return {"kept": "other content", "value": result}

    with ToolClient(app) as client:
        client.call("join", **arguments)
        return client.spans[0].attributes


@pytest.mark.parametrize(
    "echo",
    [
        urlencode({"t": TOKEN}),
        quote(TOKEN).lower(),
        quote(quote(TOKEN)),
        html.escape(TOKEN),
        html.escape(TOKEN).replace("&#x27;", "&#39;"),
        TOKEN.encode().hex(),
        *(base64.b64encode(f"{user}:{TOKEN}".encode()).decode() for user in ("a", "ab", "abc")),
        base64.urlsafe_b64encode(TOKEN.encode()).decode().rstrip("="),
    ],
)
def test_an_encoded_echo_of_a_secret_is_removed(capturing, echo):
    result = json.loads(exported(f"See {echo}", token=TOKEN)["gen_ai.tool.call.result"])
    assert result["kept"] == "other content"
    assert result["value"] in ("[redacted]", "See [redacted]", "See t=[redacted]")


@pytest.mark.parametrize(
    ("value", "kept"),
    [
        ('{"user": {"password": "plain words"}, "n": 1}', '{"user":{"password":"[redacted]"},"n":1}'),
        ("Got {'api_key': 'plain words', 'n': 1}", "Got {'api_key': '[redacted]', 'n': 1}"),
        (f"/join?t={ISSUED}&page=2", "/join?t=[redacted]&page=2"),
        ("https://x.test/a?key=plain&q=hats", "https://x.test/a?key=[redacted]&q=hats"),
        (f"https://x.test/s/{ISSUED}/", "https://x.test/s/[redacted]/"),
        ("redis://app:plain@db/0", "redis://app:[redacted]@db/0"),
        ("Send Bearer plainplain now", "Send Bearer [redacted] now"),
        (
            {"token": "plainplain", "note": "It is plainplain"},
            {"token": "[redacted]", "note": "It is [redacted]"},
        ),
        ("/blog/top-10-hats-of-2026?sort=price", "/blog/top-10-hats-of-2026?sort=price"),
    ],
)
def test_a_secret_that_the_site_issues_is_removed(capturing, value, kept):
    assert json.loads(exported(value)["gen_ai.tool.call.result"])["value"] == kept


def test_a_secret_in_an_errors_detail_is_removed(capturing):
    text = str(dict(exported(HTTPException(409, {"message": "You have one.", "api_key": "plain"}))))
    assert "You have one." in text and "plain" not in text


class Credentials(BaseModel):
    user: str
    key: SecretStr


class Setup(BaseModel):
    answer: Secret[str]
    config: Json[Credentials]
    label: str


def test_pydantics_other_secrets_are_removed(capturing):
    app = Site()

    @app.post("/setup")
    @webmcp_tool
    def set_up(setup: Setup):
        return [setup.answer.get_secret_value(), setup.config.key.get_secret_value(), setup.label]

    with ToolClient(app) as client:
        client.call("set_up", answer="blue", config='{"user": "ada", "key": "green"}', label="red")
        assert captured(client.spans[0])[1] == {"result": ["[redacted]", "[redacted]", "red"]}
        assert not any(secret in client.spans[0].to_json() for secret in ("blue", "green"))
