"""An address with which anyone can post to a chat is a secret."""

import pytest
from fastapi import FastAPI

from tests.core.sdk.apps import temporary_store
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient

RANDOM = "Zq8xK2mP9vL4nR7tW1yB5cD3"


@pytest.mark.parametrize(
    ("address", "is_secret"),
    [
        (f"https://hooks.slack.com/services/T01/B02/{RANDOM}", True),
        (f"https://discord.com/api/webhooks/1234/{RANDOM}", True),
        (f"https://api.telegram.org/bot1234:{RANDOM}/sendMessage", True),
        (f"https://team.slack.com/archives/{RANDOM}", False),
        (f"https://discord.com/channels/1234/{RANDOM}", False),
    ],
)
def test_only_an_address_that_posts_is_masked(address, is_secret):
    app = FastAPI()
    app.get("/chat")(lambda: {"url": address})
    WebMCP(app, store=temporary_store()).expose("GET", "/chat", name="chat", description="Read.")
    with ToolClient(app) as client:
        shown = client.call("chat")["url"]
    assert (RANDOM not in shown, shown != address) == (is_secret, is_secret)
