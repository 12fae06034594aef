"""Which writes count as identical, in Chromium and ToolClient."""

import pytest
from pydantic import BaseModel

from tests.core.sdk.apps import Site, temporary_store
from webmcp_sdk import webmcp_tool

app = Site(store=temporary_store())
received = []


class Line(BaseModel):
    product: str
    quantity: int = 1
    note: str | None = None


@app.post("/cart")
@webmcp_tool
def add_line(line: Line):
    received.append(line.model_dump())
    return {"lines": len(received)}


@app.patch("/cart")
@webmcp_tool
def edit_line(line: Line):
    received.append(line.model_dump(exclude_unset=True))
    return {"edits": len(received)}


@pytest.fixture(autouse=True)
def _forget_requests():
    received.clear()


def test_a_repeat_that_spells_out_a_default_is_a_duplicate(agent):
    assert agent.call("add_line", product="hat") == {"lines": 1}
    for spelled_out in ({"quantity": 1}, {"note": None}, {"quantity": "1", "note": None}):
        repeat = agent.call("add_line", product="hat", **spelled_out)
        assert (repeat["code"], repeat["earlier"]) == ("duplicate", {"lines": 1})
    assert agent.call("add_line", product="hat", quantity=2) == {"lines": 2}


def test_an_edit_that_sets_a_default_differs_from_one_that_leaves_it_out(agent):
    agent.call("edit_line", product="cap")
    agent.call("edit_line", product="cap", note=None)
    assert received == [{"product": "cap"}, {"product": "cap", "note": None}]
