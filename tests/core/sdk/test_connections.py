"""What a call leaves of its connection to the server."""

from fastapi import FastAPI

from tests.servers import serving
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient


def test_the_answer_to_an_exception_says_that_the_connection_closes():
    app = FastAPI()
    app.get("/share")(lambda people: {"each": 6 // int(people)})
    WebMCP(app).expose("GET", "/share", name="share")
    with serving(app) as url, ToolClient(url) as client:
        closes = []
        client.http.event_hooks["response"].append(
            lambda response: (
                response.url.path == "/share" and closes.append(response.headers.get("connection"))
            )
        )
        assert client.call("share", people="2") == {"each": 3}
        assert client.call("share", people="0")["code"] == "server_error"
    assert closes == [None, "close"]
