"""ToolClient, like the script, takes no answer that was made for another call."""

import itertools

from fastapi import FastAPI

from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient


def test_a_response_for_another_call_is_asked_for_again():
    app, runs = FastAPI(), itertools.count(1)
    app.get("/count")(lambda: {"run": next(runs)})
    WebMCP(app).expose("GET", "/count", name="count")
    other_calls = ["not this"]

    def answer_from_cache(response):
        if response.url.path == "/count" and other_calls:
            response.headers["WebMCP-For"] = other_calls.pop()

    with ToolClient(app) as client:
        client.http.event_hooks["response"].append(answer_from_cache)
        assert client.call("count") == {"run": 2}
        other_calls += ["not this"] * 2
        refused = client.call("count")
        assert (refused["code"], refused["outcome"]) == ("network", "failed")
