"""Secrets reach neither telemetry, the stores nor the browser's storage."""

import json
import threading
from typing import Annotated

import pytest
from fastapi import Form
from pydantic import BaseModel, SecretStr, field_validator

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
            "note": f"You answered {team.answer}",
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
        assert "berry" in client.call("create_team", **TEAM)["note"]
        assert captured(client.spans[0]) == [
            {
                "members": [{"name": "Ada", "key": "[redacted]", "newPassword": "[redacted]"}],
                "answer": "[redacted]",
            },
            {"note": "You answered [redacted]", "access_token": "[redacted]", "size": 1},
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
    app.post("/slow")(webmcp_tool(name="slow", timeout=0.5)(lambda user, password: release.wait(30)))
    digests = []
    tab = open_tab(app)
    for user, password in (("ada", "hunter2"), ("ada", "swordfish"), ("bob", "hunter2")):
        tab.js("sessionStorage.setItem('webmcp', '{\"pending\": []}')")
        tab.call("slow", user=user, password=password)
        stored = tab.js("sessionStorage.webmcp")
        assert password not in stored
        digests.append(json.loads(stored)["pending"][0][0])
    release.set()
    assert digests[0] == digests[1] != digests[2]
