"""The tools that are drafted for jobs that were done in dialogs, and with the small forms of a page."""

import pytest

from tests.toolkit.recording.visit import SHELL, TOKEN, Visit, arguments, page, routes
from webmcp_sdk._toolkit.recording.progress import Progress
from webmcp_sdk._toolkit.suggest.draft import Draft

CSRF = f'<input type="hidden" name="csrf_token" value="{TOKEN}">'
CARD = "/?controller=CardViewController&action=show&card_id=7"
ERROR = '<p class="form-errors">Hours must be a number</p>'


def at_card():
    visit = Visit()
    visit.headers = {"X-Requested-With": "XMLHttpRequest"}
    visit.open("/", page("<h1>Boards</h1>"))
    visit.open(CARD, page('<div id="card"><h1 class="card-title">Oil the gate</h1><p>It squeaks.</p></div>'))
    return visit


def dialog(heading, action, title="", notes=""):
    return (
        f'<h2>{heading}</h2><form method="post" action="{action}">{CSRF}<input name="title" value="{title}">'
        f'<div class="editor"><script type="text/template">{notes}</script></div>'
        '<input name="hours" value="0"></form>'
    )


def send_twice(visit, address, action, form, **fields):
    """Sends a dialog's form with a mistake, and then from the answer to that."""
    visit.act("click", "Open")
    visit.fetch(f"GET {address}", form, after=0.1)
    fields = {"csrf_token": TOKEN, "title": "Oil the hinge", **fields}
    visit.fetch(f"POST {action}", ERROR + form, form=fields | {"hours": "many"})
    visit.fetch(f"POST {action}", "", form=fields | {"hours": "0"})


@pytest.mark.parametrize("notes", ["It squeaks at night", "", "0"])
def test_an_edit_in_a_dialog_starts_from_its_form_and_keeps_no_value_of_the_record(notes):
    visit, action = at_card(), "/?controller=CardModificationController&action=update&card_id=7"
    form = dialog("Send invoice", action, "Oil the gate", notes)
    send_twice(visit, action.replace("update", "edit"), action, form, notes=notes)

    file = visit.draft()
    tool = file["tools"]["edit_card"]
    assert tool["form_page"] == "/?controller=CardModificationController&action=edit&card_id={card_id}"
    assert list(arguments(tool)) == ["card_id!", "notes!", "title", "hours"]
    assert tool["scripted_fields"] == ["notes"]
    assert tool["form_headers"] == visit.headers
    assert "fixed" not in tool and "csrf" not in file and "default" not in visit.text
    if " " in notes:
        assert file["tools"]["read_card_source"]["extract"]["notes"] == ".editor script"


@pytest.mark.parametrize(
    ("controller", "heading", "name"),
    [
        ("NoteController", "Garden &gt; New note", "create_note"),
        ("NoteCreationController", "Neu", "create_note"),
        ("CommentController", "Neu", "add_comment"),
    ],
)
def test_a_write_is_named_by_its_controller_and_its_dialog_is_no_tool(controller, heading, name):
    visit, action = at_card(), f"/?controller={controller}&action=save&card_id=7"
    address = action.replace("save", "show") + "&lane_id=2"
    send_twice(visit, address, action, dialog(heading, action).replace('value="0"', ""), notes="Use the can")

    tools = visit.draft()["tools"]
    assert list(tools) == ["read_card", name]
    assert "action=show" in tools[name]["form_page"]
    assert tools[name]["scripted_fields"] == ["notes"]


@pytest.mark.parametrize(
    ("asking", "verb"), [("confirm", "remove"), ("close", "close"), ("delete", "delete")]
)
def test_a_get_with_a_token_behind_a_question_is_a_write(asking, verb):
    visit, address = at_card(), "/?controller=CardController&action=%s&card_id=7"
    link = f"{address % verb}&csrf_token={TOKEN}"
    visit.fetch(
        f"GET {address % asking}", f"""<div class="confirm" data-params='{{"url": "{link}"}}'>Sure?</div>"""
    )
    visit.fetch(f"GET {link}", "")
    visit.exchanges[-1].response_headers["x-ajax-redirect"] = "self"

    tools = visit.draft()["tools"]
    assert list(tools) == ["read_card", f"{verb}_card"]
    tool = tools[f"{verb}_card"]
    assert tool["form_page"] == (address % asking).replace("7", "{card_id}")
    assert (tool["read_only"], tool["confirm"]) == (False, f"{verb.title()} card {{card_id}}?")
    assert TOKEN not in visit.text


def test_a_read_of_a_page_succeeds_only_with_its_record():
    tool = at_card().draft()["tools"]["read_card"]
    assert tool["success"] == ".card-title"


def with_small_form(name, value):
    small = f'<input type="hidden" name="{name}" value="{value}"><button>Remove</button>'
    forms = ('<input name="title" value="Gate"><button>Save</button>', small)
    html = page("".join(f'<form method="post" action="/issues/7">{CSRF}{each}</form>' for each in forms))
    visit = Visit()
    visit.open("/issues/7", html)
    visit.submit("/issues/7", {"csrf_token": TOKEN, name: value}, page("Done"), to="/issues/7")
    return visit.draft()["tools"]


@pytest.mark.parametrize("value", ["1", "2", "7"])
def test_a_small_form_that_removes_a_part_of_a_record_takes_that_part(value):
    tool = with_small_form("@remove@files", value)["remove_file"]
    assert list(arguments(tool)) == ["issue_id!", "file_id!"]
    assert "{file_id}" in tool["confirm"]


def test_a_small_form_with_no_argument_is_told_from_the_records_own():
    assert with_small_form("remove", "yes")["remove_issue"]["form_selector"] == 'form:has([name="remove"])'


@pytest.mark.parametrize(
    ("sent", "name", "least"),
    [
        ("DELETE /api/notes", "ids", 1),
        ("POST /api/notes/bulk", "chosen", 1),
        ("PATCH /api/notes", "note_ids", 1),
        ("PATCH /api/notes/7", "label_ids", None),
    ],
)
def test_a_list_of_the_records_to_change_cannot_be_empty(sent, name, least):
    visit = Visit()
    visit.open("/", SHELL)
    visit.fetch(sent, {"ok": True}, {name: [3, 4]})
    [tool] = visit.draft()["tools"].values()
    assert arguments(tool)[f"{name}!"].get("minItems") == least


def test_a_search_does_not_require_an_order():
    visit = Visit()
    visit.open("/", SHELL)
    visit.fetch("GET /api/notes?q=gate&ordering=-created_at", {"results": [{"id": 3, "title": "Gate"}]})
    assert list(arguments(visit.draft()["tools"]["search_notes"])) == ["query!", "ordering"]


def test_a_result_has_its_id_and_not_its_menu():
    rows = "".join(
        f'<div class="card-row"><div class="dropdown"><strong>#{number}</strong>'
        f'<a class="ask" href="/cards/{number}/remove">Remove</a><a href="/cards/{number}/copy">+</a></div>'
        f'<span class="card-title"><a href="/cards/{number}">{title}</a></span></div>'
        for number, title in ((3, "Oil the gate"), (4, "Paint the gate"))
    )
    visit = Visit()
    visit.open("/cards?q=gate", page(rows))
    file = visit.draft()
    assert routes(file) == {"search_cards": "GET /cards"}
    results = file["tools"]["search_cards"]["extract"]["results"]
    assert (list(results), results["id"]) == (["each", "title", "url", "id"], "strong")


def test_the_terminal_names_the_tools_that_it_showed_and_the_file_lacks(capsys):
    progress, kept = Progress(), Draft("sign_in", "POST", "/login", {})
    progress.show([Draft("view_auth", "GET", "/auth", {}), kept])
    progress.show_withdrawn([kept])
    assert capsys.readouterr().err.endswith("other names: view_auth.\n")
