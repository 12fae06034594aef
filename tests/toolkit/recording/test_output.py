"""What the commands write, given the drafts of a recording. Each test supplies its own drafts."""

import copy
import runpy
import sys

import pytest

from tests.toolkit.recording.har_files import ORIGIN, SESSION, save, visit
from tests.toolkit.suggest.forge import ODD
from tests.toolkit.suggest.running import status_of
from webmcp_sdk._toolkit.conformance import taskfile
from webmcp_sdk._toolkit.conformance.expressions import ExpressionError, fill
from webmcp_sdk._toolkit.recording import output
from webmcp_sdk._toolkit.recording.har import read_har
from webmcp_sdk._toolkit.recording.progress import Progress
from webmcp_sdk._toolkit.suggest.draft import Draft, Proposal, RecordedCall
from webmcp_sdk.proxy._toolfile import load
from webmcp_sdk.testing import ToolClient

HEAD = f"version: 1\nupstream: {ORIGIN}\n"
TYPED_AT = 1893553444  # when the visit's form was sent


def tool(name, route, calls=(), **options):
    return Draft(name, *route.split(), {"description": "Does a job.", **options}, calls=list(calls))


def fields(*names):
    return {"type": "object", "properties": {name: {"type": "string"} for name in names}}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "tools.yaml"


@pytest.fixture
def write(file, monkeypatch):
    har = save(file.with_name("visit.har"), visit())

    def run(*drafts, to=file, flags=(), status=0, **settings):
        proposal = Proposal(list(drafts), {"upstream": ORIGIN, **settings})
        monkeypatch.setattr(output, "draft_tools", lambda _: copy.deepcopy(proposal))
        assert status_of(har, "-o", to, *flags) == status
        return load(to).data if to == file and status == 0 else None

    return run


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(item in rest for item in part)


OWN = "  mine:   # kept\n    route: GET /mine\n    description: |\n      Two\n      # lines\n"


@pytest.mark.parametrize(
    "text",
    [
        f"{HEAD}tools:\n{OWN}",
        f"# Ours\n---\n{HEAD}tools:\n{OWN}\n  # old: 1\n\n# Settings\nvalues: {{a: {{meta: a}}}}\n...\n",
        f"{HEAD}values:\n    a: {{meta: a}}\ntools:\n" + OWN.replace("  ", "    ") + "# The end",
        f"{HEAD}headers: {{}}\ntools:   # none yet\n",
        f"{HEAD}tools: {{}}\nlogin_path: /in\n",
        HEAD,
        f'{{"version": 1, "upstream": "{ORIGIN}",\n "tools": '
        '{"mine": {"route": "GET /m", "description": "M."}}}',
    ],
)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_recording_again_adds_and_keeps_the_owners_text(write, file, text, encoding, line_end):
    file.write_text(text, encoding, newline=line_end)
    file.chmod(0o640)
    before, had = load(file).data, file.read_bytes()
    settings = {"values": {"token": {"cookie": "t"}}, "headers": {"X-Token": "{token}"}, "login_path": "/in"}
    data = write(tool("get_note", "GET /notes/{id}"), **settings)
    assert data["tools"] == (before.get("tools") or {}) | {
        "get_note": {"route": "GET /notes/{id}", "description": "Does a job."}
    }
    assert (data["values"]["token"], data["headers"], data["login_path"]) == (
        {"cookie": "t"},
        settings["headers"],
        "/in",
    )
    once = file.read_bytes()
    assert is_subsequence(had.replace(b"{}", b""), once)
    assert once.count(b"\n") == once.count(line_end.encode())
    assert file.stat().st_mode & 0o777 == 0o640
    write(tool("get_note", "GET /notes/{id}"), **settings)
    assert file.read_bytes() == once


def test_a_renamed_tool_is_not_added_twice_and_a_taken_name_is_not_reused(write, file):
    file.write_text(
        f"{HEAD}tools:\n  show: {{route: 'GET /notes/{{id}}', description: Mine.}}\n"
        "  act: {route: POST /do, description: Mine., fixed: {do: pin}}\n"
    )
    tools = write(
        tool("get_note", "GET /notes/{id}"),
        tool("edit_note", "PUT /notes/{id}", lookup="get_note", body={"a": "{a}", "b": "{lookup.b}"}),
        tool("pin", "POST /do", fixed={"do": "pin"}),
        tool("act", "POST /do", fixed={"do": "star"}),
    )["tools"]
    assert list(tools) == ["show", "act", "edit_note", "act_2"]
    assert (tools["edit_note"]["lookup"], tools["act_2"]["fixed"]) == ("show", {"do": "star"})


def test_values_and_headers_that_clash_leave_the_owners_alone(write, file, capsys):
    file.write_text(HEAD + "values: {token: {meta: a}, key: {cookie: k}}\nheaders: {x-token: '{token}'}\n")
    data = write(
        tool("add", "POST /a", body={"t": "{token}", "n": "{nonce}", "a": "{a}"}, when={"value": "token"}),
        values={"token": {"local_storage": "auth"}, "nonce": {"cookie": "k"}},
        headers={"X-Token": "{nonce}", "Authorization": "Bearer {token}"},
    )
    assert data["values"] == {
        "token": {"meta": "a"},
        "key": {"cookie": "k"},
        "token_2": {"local_storage": "auth"},
    }
    assert data["headers"] == {"x-token": "{token}", "Authorization": "Bearer {token_2}"}
    assert data["tools"]["add"]["body"] == {"t": "{token_2}", "n": "{key}", "a": "{a}"}
    assert data["tools"]["add"]["when"] == {"value": "token_2"}
    assert "own header X-Token stays" in capsys.readouterr().err


def test_a_recorded_mistake_gives_a_known_tool_what_it_lacks(write, file):
    first = tool("add", "POST /a", success=".mine")
    first.advice = ["Submit this form once with a mistake."]
    write(first, tool("other", "GET /b"))
    refused = [RecordedCall(0, {}, is_refused=True)]
    entry = write(tool("add", "POST /a", refused, success=".ok", errors=".error"))["tools"]["add"]
    assert (entry["success"], entry["errors"]) == (".mine", ".error")
    assert "with a mistake" not in file.read_text()


def test_a_file_with_a_mistake_is_named_and_left_alone(write, file, capsys):
    file.write_text(text := f"{HEAD}tools:\n  a: [\n")
    write(tool("b", "GET /b"), status=2)
    assert f"{file}:" in capsys.readouterr().err
    assert file.read_text() == text


def test_a_tool_that_would_not_load_is_a_comment_once(write, file):
    drafts = (
        tool("good", "GET /a"),
        tool("bad", "POST /b", errors="div[["),
        tool("needy", "PUT /c", lookup="no"),
    )
    for _ in range(2):
        assert list(write(*drafts, csrf={"cookie": "c"})["tools"]) == ["good"]
        assert file.read_text().count("Left out") == 2


def test_private_values_do_not_reach_the_draft_or_the_terminal(write, file, capsys):
    typed = [RecordedCall(TYPED_AT, {"title": "Thé & milk", "button": "Add note"})]
    schema = {"type": "object", "properties": {"title": {"type": "string", "default": "Thé & milk"}}}
    note = tool("add", "POST /notes", typed, input=schema, success={"text": "THÉ & MILK"})
    note.options["description"] = "Add note, such as Thé & milk."
    note.advice = [f"The cookie was {SESSION}."]
    data = write(
        note,
        tool("by_slug", "GET /notes/th%C3%A9%20%26%20milk"),
        tool("with_token", "POST /b", body={"t": "k9Qz71LmA0pXw2Rt"}),
        headers={"X-Session": SESSION, "X-Version": "2"},
    )
    expected = {"route": "POST /notes", "description": "Add note, such as ….", "input": fields("title")}
    assert (data["tools"], data["headers"]) == ({"add": expected}, {"X-Version": "2"})
    shown = (file.read_text() + capsys.readouterr().err).lower()
    assert not [private for private in ("milk", SESSION, "k9qz") if private in shown]


def test_jobs_that_were_shown_outlive_a_fault_in_drafting(file, monkeypatch, capsys):
    recording, progress = read_har(save(file.with_name("visit.har"), visit())), Progress()
    progress.update(recording)
    monkeypatch.setattr(output, "draft_tools", lambda _: 1 / 0)
    output.Output.checked(file, None, None, None).write(recording, progress)
    assert "POST /notes" in [entry["route"] for entry in load(file).data["tools"].values()]
    assert "failed with ZeroDivisionError" in capsys.readouterr().err


def test_a_question_mark_is_quoted_for_older_parsers(write, file):
    write(values={"nonce": {"fetch": "/ajax?do=nonce"}})
    assert "fetch: '/ajax?do=nonce'" in file.read_text()


def test_the_sites_text_stays_text(write, file, capsys):
    odd = tool("odd", "GET /a", description=ODD)
    odd.advice = [f"\x1b[2J{ODD}"]
    file.write_text(HEAD)
    data = write(odd)
    assert data["tools"] == {"odd": {"route": "GET /a", "description": ODD}}
    assert "\x1b" not in capsys.readouterr().err + file.read_text()


def test_a_task_takes_secrets_from_the_environment_and_versions_from_reads(write, file, monkeypatch):
    text = "{{ 1 }} {% x %} '\\b\r\n"
    read = tool("get_note", "GET /notes/{id}")
    tries = [RecordedCall(1, {"password": "hunter-2x"}, True), RecordedCall(2, {"password": "hunter-22"})]
    edit = RecordedCall(3, {"id": "007", "text": text, "rev": 1}, read_from={"rev": (read, ("note", "rev"))})
    stale = RecordedCall(4, {"id": "007", "text": "Late", "rev": 1}, True, edit.read_from)
    drafts = read, tool("enter", "POST /in", tries), tool("edit", "PUT /notes/{id}", [edit, stale])
    path = file.with_name("tasks.yaml")
    for _ in range(2):
        write(*drafts, flags=["--tasks", path])
    assert "hunter" not in path.read_text()
    first, task = taskfile.load(path).tasks
    assert (first.id, task.id) == ("recording", "recording_2")
    with pytest.raises(ExpressionError, match="variable WEBMCP_PASSWORD is not set"):
        task.brief({}, "2030-01-01")
    monkeypatch.setenv("WEBMCP_PASSWORD", "given")
    names = task.brief({}, "2030-01-01").inputs | {"get_note_result": {"note": {"rev": 5}}}
    assert [(step["call"], step["with"]) for step in fill(task.script, names)[:-1]] == [
        ("enter", {"password": "Not-the-right-one-1"}),
        ("enter", {"password": "given"}),
        ("get_note", {"id": "007"}),
        ("edit", {"id": "007", "text": text, "rev": 5}),
        ("edit", {"id": "007", "text": "Late", "rev": 1}),
    ]


FLASK = """
from flask import Flask, request
app = Flask(__name__)
@app.post("/api/labels")
def add():
    return {"stored": request.json, "version": request.headers["X-Version"]}
app.get("/notes/<int:number>", endpoint="read")(lambda number: {"number": number})
"""
FASTAPI = """
from fastapi import Body, FastAPI, Request
app = FastAPI()
@app.post("/api/labels")
def add(request: Request, name: str = Body(embed=True)):
    return {"stored": {"name": name}, "version": request.headers["X-Version"]}
@app.get("/notes/{number}")
def read(number: int):
    return {"number": number}
"""


@pytest.mark.parametrize("source", [FLASK, FASTAPI], ids=["flask", "fastapi"])
def test_expose_calls_run_and_can_be_added_to(write, file, monkeypatch, source):
    monkeypatch.chdir(file.parent)
    monkeypatch.syspath_prepend(file.parent)
    file.with_name("recorded_app.py").write_text(source)
    module = file.with_name("webmcp_tools.py")
    label = tool("add_label", "POST /api/labels", input=fields("name"), when="/account", description=ODD)
    settings = {"headers": {"X-Version": "2"}, "csrf": {"cookie": "c", "header": "X-C"}}
    for drafts in ([label, tool("lost", "POST /lost")], [label, tool("get_note", "GET /notes/{note_id}")]):
        write(*drafts, to=module, flags=["--app", "recorded_app:app"], **settings)
        module.write_text(module.read_text().replace("'add_label'", "'make_label'"))
        del sys.modules["recorded_app"]
    app = runpy.run_path(str(module))["app"]
    del sys.modules["recorded_app"]
    with ToolClient(app) as client:
        assert {each["name"] for each in client.tools()} == {"make_label", "get_note"}
        assert client.call("make_label", name="Soon") == {"stored": {"name": "Soon"}, "version": "2"}
        assert client.call("get_note", note_id="7") == {"number": 7}


def test_expose_calls_need_the_app(write, file, capsys):
    write(to=file.with_suffix(".py"), status=2)
    assert "--app main:app" in capsys.readouterr().err
