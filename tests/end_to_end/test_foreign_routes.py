"""Shapes of routes found in other people's apps, which once came out wrong."""

from fastapi import FastAPI

from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient


def test_a_switch_with_a_secret_like_name_is_no_secret():
    app = FastAPI()

    @app.post("/notes")
    def save(token: str = "guest", include_secrets: bool = True, pin: bool | None = None): ...

    WebMCP(app).expose("POST", "/notes", confirm="Save it (pinned: {pin})?")
    with ToolClient(app) as client:
        (tool,) = client.http.get("/_webmcp/tools.json").json()["tools"]
    assert tool["sensitive"] == ["token"]
    assert tool["inputSchema"]["properties"]["include_secrets"]["default"] is True
