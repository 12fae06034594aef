"""Rows, formats and own pages, as adapters describe them for form classes. In Chromium and ToolClient."""

from urllib.parse import parse_qsl

import pytest
from fastapi import Request
from fastapi.responses import HTMLResponse

from tests.core.sdk.apps import INVALID, Site, failed, temporary_store
from webmcp_sdk._core.declare.tool import Format, Input, InputFields, Rows

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
LINE = {
    "type": "object",
    "properties": {"id": {"type": "integer"}, "price": NUMBER, "gift": {"type": "boolean"}},
}
ROWS = Rows("line-{index}-{field}", "line-TOTAL", "line-SAVED", "id", {"price": Format(decimal=",")})
ORDER = InputFields(
    [
        Input("form", "lines", {"type": "array", "items": LINE}, False, rows=ROWS),
        Input("form", "due", TEXT, False, format=Format(pattern="%d %b %y %I:%M %p")),
    ],
    is_form=True,
)
PRESENT = {"due": "", "line-TOTAL": "2", "line-SAVED": "2"}
PRESENT |= {"line-0-id": "7", "line-0-price": "1,5", "line-1-id": "9", "line-1-price": "2"}

app = Site(store=temporary_store())
received = []


@app.get("/order")
def order_page():
    controls = "".join(f'<input name="{name}" value="{value}">' for name, value in PRESENT.items())
    return HTMLResponse(f'<form method="post">{controls}</form>')


@app.post("/order")
async def save(request: Request):
    received.append(dict(parse_qsl((await request.body()).decode(), keep_blank_values=True)))
    return {"decimal": request.headers["WebMCP-Decimal"]}


app.webmcp.expose("POST", "/order", name="edit", input=ORDER, form_page="/order", idempotent=True)
app.webmcp.expose("POST", "/order", name="replace", input=ORDER, idempotent=True)


def test_a_row_is_edited_by_its_key_and_a_new_one_follows_the_rest(agent):
    assert agent.call("edit", lines=[{"price": 1.125, "gift": True}, {"id": 9, "price": 3}]) == {
        "decimal": ","
    }
    changed = {"line-TOTAL": "3", "line-1-price": "3", "line-2-price": "1,125", "line-2-gift": "on"}
    assert received[-1] == PRESENT | changed


def test_a_time_is_typed_in_the_fields_format(agent):
    agent.call("edit", due="2031-02-03T00:05")
    assert received[-1] == PRESENT | {"due": "03 Feb 31 12:05 AM"}


@pytest.mark.parametrize(
    "change",
    [
        {"lines": [{"id": 8, "price": 1}]},
        {"due": "2031-02-03T09:30:15"},
        {"due": "2031-02-03T09:30+02:00"},
        {"due": "1931-02-03T09:30"},
        {"due": "09:30"},
    ],
)
def test_what_the_form_cannot_hold_is_refused(agent, change):
    assert failed(agent.call("edit", **change)) == INVALID


def test_with_no_page_only_a_whole_form_is_sent(agent):
    assert failed(agent.call("replace", due="")) == INVALID
    assert failed(agent.call("replace", due="", lines=[{"id": 7, "price": 1}])) == INVALID
    agent.call("replace", due="", lines=[{"price": 2}, {"id": 7, "price": 1, "gift": False}])
    rows = {"line-0-id": "7", "line-0-price": "1", "line-1-price": "2"}
    assert received[-1] == {"due": "", "line-TOTAL": "2", "line-SAVED": "1", **rows}
