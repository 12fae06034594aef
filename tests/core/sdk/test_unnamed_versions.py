"""An edit does not undo a colleague's, whatever the form's version is called."""

from itertools import count

import pytest
from fastapi import HTTPException, Request
from fastapi.responses import HTMLResponse

from tests.core.sdk.apps import Site, failed, temporary_store
from webmcp_sdk.testing import ToolClient

CONFLICT, SAVED = ("conflict", "not_dispatched"), {"saved": True}
FIELDS = {"title": {"type": "string"}, "text": {"type": "string"}, "copies": {"type": "integer"}}

app = Site(store=temporary_store())
notes = {}
_ids, _numbers = count(1), count(1000)


@app.get("/notes/{id}")
def as_json(id: str):
    return {name: notes[id][name] for name in FIELDS}


@app.get("/notes/{id}/page")
def as_page(id: str):
    note = notes[id]
    if note.get("is_down"):
        raise HTTPException(503)
    note["token"] = str(next(_numbers))
    note["views"] += 1
    body = f"<h1>{note['title']}</h1><p>{note['text']}<p>{note['copies']} copies<p>{next(_numbers)} visits"
    return HTMLResponse(f"<main>{body}<p>{note.get('advert', list)()}</main>")


app.get("/notes/{id}/summary")(lambda id: {"state": notes[id]["seen"]})


@app.get("/notes/{id}/edit")
def form(id: str):
    note = notes[id]
    return HTMLResponse(
        f"""<form method="post" action="/notes/{id}"><input name="title" value="{note["title"]}">
        <textarea name="text">{note["text"]}</textarea><input name="copies" value="{note["copies"]}">
        <input type="hidden" name="seen" value="{note["seen"]}">
        <input type="hidden" name="csrf" value="{note["token"]}"></form>"""
    )


async def save(request: Request):
    sent, id = await request.form(), request.path_params["id"]
    if (sent["seen"], sent["csrf"]) != (notes[id]["seen"], notes[id]["token"]):
        raise HTTPException(400)
    change(id, title=sent["title"], text=sent["text"], copies=int(sent["copies"]))
    return SAVED


def change(id, **values):
    notes[id] |= values | {"seen": f"s{next(_numbers)}"}


app.post("/notes/{id}")(save)
app.webmcp.expose("GET", "/notes/{id}", name="read_json")
app.webmcp.expose("GET", "/notes/{id}/page", name="read_page")
app.webmcp.expose("GET", "/notes/{id}/summary", name="read_summary")
app.webmcp.expose(
    "POST",
    "/notes/{id}",
    name="edit",
    input={"type": "object", "properties": FIELDS},
    form_page="/notes/{id}/edit",
    idempotent=True,
)


@pytest.fixture
def id():
    id = f"n{next(_ids)}"
    notes[id] = {"token": "t", "views": 0}
    change(id, title="Owl", text="Feed them at six. Lock up.", copies=3)
    return id


@pytest.mark.parametrize("read", ["read_json", "read_page", "read_summary"])
@pytest.mark.parametrize(
    ("theirs", "mine"),
    [
        ({"text": "Feed them at seven. Lock up."}, {"text": "Something else."}),
        ({"text": "Feed them at six."}, {"text": "Lock up."}),
        ({"copies": 7}, {"copies": 4}),
    ],
)
def test_a_colleagues_change_is_a_conflict_until_it_is_read(agent, id, read, theirs, mine):
    agent.call(read, id=id)
    change(id, **theirs)
    for _ in range(2):
        assert failed(agent.call("edit", id=id, **mine)) == CONFLICT
    assert notes[id].items() >= theirs.items()
    agent.call(read, id=id)
    assert agent.call("edit", id=id, **mine) == SAVED


@pytest.mark.parametrize("read", ["read_json", "read_page"])
def test_a_change_to_another_field_is_kept_and_no_conflict(agent, id, read):
    agent.call(read, id=id)
    change(id, title="Barn owl")
    assert agent.call("edit", id=id, text="Mine") == SAVED
    assert (notes[id]["title"], notes[id]["text"]) == ("Barn owl", "Mine")


@pytest.mark.parametrize("read", ["read_json", "read_page", "read_summary"])
def test_the_agents_own_edits_are_no_conflict(agent, id, read):
    agent.call(read, id=id)
    for mine in ({"text": "First", "copies": 4}, {"text": "Second", "copies": 3}, {"title": "Hawk"}):
        assert agent.call("edit", id=id, **mine) == SAVED


def test_a_page_that_always_differs_stops_an_edit_only_once(agent, id):
    notes[id]["advert"] = lambda: "Owl " * notes[id]["views"]
    agent.call("read_page", id=id)
    assert failed(agent.call("edit", id=id, title="Hawk")) == CONFLICT
    agent.call("read_page", id=id)
    assert agent.call("edit", id=id, title="Hawk") == SAVED


@pytest.mark.parametrize("is_down", [False, True])
def test_the_second_read_is_no_call_of_its_own(id, is_down):
    with ToolClient(app) as client:
        client.call("read_page", id=id)
        notes[id]["is_down"] = is_down
        assert client.call("edit", id=id, title="Hawk") == SAVED
        outcomes = [(span.name, span.attributes["webmcp.outcome"]) for span in client.spans]
    assert outcomes == [("execute_tool read_page", "ok"), ("execute_tool edit", "ok")]
    assert notes[id]["views"] == (1 if is_down else 2)
