"""A link's token, a tool's own headers and a form's version reach the site, in Chromium and ToolClient."""

import pytest
from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse

from tests.core.sdk.apps import Site, temporary_store
from webmcp_sdk import ToolDefinitionError
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient

PAGE = """<form action="/act"><input name="q"></form>
<a href="/act?do=close&id=1&token=first">Close</a>
<a href="/act?do=close&id=2&token=all&others=1">Close all</a>
<a href="/act?do=close&id=2&token=a%26b">Close</a>
<a href="https://elsewhere.invalid/act?do=close&id=3&token=far">Close</a>"""
FORM = """<form method="post" action="/act">
<input type="hidden" name="rev" value="7"><textarea name="text">Old</textarea></form>"""
TEXT = {"type": "string"}

app = Site(store=temporary_store())
received = []

app.get("/list")(lambda: HTMLResponse(PAGE))
app.get("/edit")(lambda: HTMLResponse(FORM))


async def act(request: Request):
    sent = dict(await request.form()) if request.method == "POST" else dict(request.query_params)
    received.append(
        sent | {name: text for name, text in request.headers.items() if name in ("x-mode", "if-match")}
    )
    return HTMLResponse("<p class=done>Done")


app.add_route("/act", act, ["GET", "POST"])
write = {"description": "Act.", "idempotent": True, "success": ".done", "read_only": False}
app.webmcp.expose("GET", "/act?do=close&id={id}", name="close", form_page="/list", **write)
app.webmcp.expose("POST", "/act", name="deploy", send="form", headers={"X-Mode": "full"}, **write)
app.webmcp.expose("GET", "/edit", name="read", description="Read.", extract={"version": "[name=rev]@value"})
checked = {"lookup": "read", "unchanged": ["version"], "headers": {"If-Match": 'W/"{version}"'}}
app.webmcp.expose("POST", "/act", name="publish", send="form", **checked, **write)
app.webmcp.expose(
    "POST",
    "/act",
    name="edit",
    input={"type": "object", "properties": {"text": TEXT, "rev": TEXT}},
    rename={"version": "rev"},
    form_page="/edit",
    lookup="read",
    unchanged=["version"],
    **write,
)


@pytest.fixture(autouse=True)
def _forget_requests():
    received.clear()


def test_a_get_takes_the_token_of_the_link_to_its_own_record(agent):
    agent.call("close", id="2")
    assert received == [{"do": "close", "id": "2", "token": "a&b"}]


def test_a_link_to_another_site_gives_no_token(agent):
    agent.call("close", id="3")
    assert not any("token" in each for each in received)


def test_a_tools_own_headers_go_only_with_that_tool(agent):
    agent.call("deploy")
    agent.call("close", id="1")
    assert [each.get("x-mode") for each in received] == ["full", None]


def test_a_forms_version_is_checked_by_the_lookup_and_sent_too(agent):
    assert agent.call("edit", text="New", version="6")["code"] == "conflict"
    agent.call("edit", text="New", version="7")
    assert received == [{"rev": "7", "text": "New"}]


def test_a_header_carries_the_version_that_the_lookup_checked(agent):
    assert agent.call("publish", version="6")["code"] == "conflict"
    assert agent.call("publish", version="7\nü")["code"] == "conflict"
    agent.call("publish", version="7")
    assert received == [{"if-match": 'W/"7"'}]


@pytest.mark.parametrize(
    ("headers", "message"),
    [({"X-Id": "{id}"}, "takes no placeholder"), ({"Cookie": "a=b"}, "set by the browser")],
)
def test_a_header_that_cannot_be_sent_stops_start_up(headers, message):
    site = FastAPI()
    site.add_route("/act", act, ["POST"])
    with pytest.raises(ToolDefinitionError, match=message):
        WebMCP(site).expose("POST", "/act", name="deploy", description="Deploy.", headers=headers)
        with ToolClient(site) as client:
            client.tools()
