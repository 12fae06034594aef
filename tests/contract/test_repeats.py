"""Every adapter refuses an identical write, and tells visitors apart in the same way."""

import secrets

import pytest

from tests.contract import shop
from webmcp_sdk.testing import ToolClient


@pytest.mark.parametrize("tool", ["order", "order_by_form"])
def test_an_identical_write_runs_only_with_repeat_or_for_another_visitor(url, tool):
    item = secrets.token_hex(4)
    with ToolClient(url) as client:
        client.call("sign_in", user="ada", password="hunter2")
        first = client.call(tool, item=item)
        client.http.cookies.set("visits_today", "2")
        second = client.call(tool, item=item)
        assert (second["code"], second["earlier"]) == ("duplicate", first)

        client.call(tool, item=item, repeat=2)
        client.http.post("/login", json={"user": "bob", "password": "hunter3"})
        client.call(tool, item=item)
    assert [order["user"] for order in shop.lines("orders") if order["item"] == item] == ["ada", "ada", "bob"]
