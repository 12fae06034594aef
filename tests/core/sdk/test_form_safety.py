"""A form call changes the right record and loses nothing, in Chromium and through ToolClient alike."""

import json
import time
from contextlib import ExitStack
from itertools import count
from urllib.parse import parse_qsl

import pytest
from fastapi import FastAPI, Form, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from pydantic import BaseModel

from tests.core.sdk.apps import INVALID, Site, failed, temporary_store
from tests.servers import serving
from webmcp_sdk import ToolDefinitionError
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient

TEXT, FLAG = {"type": "string"}, {"type": "boolean"}
REJECTED, CONFLICT = ("rejected", "not_dispatched"), ("conflict", "not_dispatched")

app = Site(store=temporary_store())
shown = {}  # the form's page, its script file, and the record that the read tool gives
received = []
_ids = count(1)


def fields(*required, **properties):
    return {"type": "object", "properties": properties, "required": [*required]}


@app.get("/form")
@app.get("/form/{id}")
def page():
    html = shown["page"].replace("NOW", str(int(time.time())))
    return RedirectResponse("/list") if shown.get("is_moved") else HTMLResponse(html)


app.get("/list")(lambda: HTMLResponse(shown["page"]))
app.get("/editor.js")(lambda: Response(shown["script"], media_type="text/javascript"))
app.get("/records/{id}")(lambda id: shown["record"])


async def save(request: Request):
    received.append((request.url.query, (await request.body()).decode("latin-1")))
    return Response('{"saved": true}', media_type="application/json")


app.add_route("/index.php", save, ["POST"])
app.add_route("/save/{id}", save, ["POST", "PATCH"])


def expose(name, route, method="POST", **options):
    # Tests repeat their calls, which are no duplicates.
    app.webmcp.expose(method, route, name=name, description="Save.", idempotent=True, **options)


class Note(BaseModel):
    title: str
    text: str


NOTE = fields(title=TEXT, text=TEXT)
DRAFT = fields(title=TEXT, status={"type": "string", "default": "draft"})
app.webmcp.expose("GET", "/records/{id}", name="read", description="Read.")
expose("edit", "/save/{id}", input=NOTE, form_page="/form/{id}")
expose("edit_model", "/save/{id}", input=Note, form_page="/form/{id}")
expose("edit_in_list", "/save/{id}", input=NOTE, form_page="/form")
expose("edit_version", "/save/{id}", input=fields(text=TEXT, date=TEXT), form_page="/form/{id}")
JSON_TEXT = {"type": "string", "contentMediaType": "application/json"}
expose("edit_json", "/save/{id}", input=fields(text=JSON_TEXT), form_page="/form/{id}")
expose("choose", "/save/{id}", input=fields(size=TEXT, title=TEXT), form_page="/form/{id}")
expose("wiki", "/index.php?action=submit", input=NOTE, form_page="/form?title={title}&action=edit")
expose("sign_in", "/index.php?title=Login", input=fields(user=TEXT), form_page="/form")
expose("post", "/save/{id}", send="form", input=fields(public=FLAG, text=TEXT, customer={"type": "object"}))
expose("renamed", "/save/{id}", send="form", input=fields(name=TEXT), rename={"name": "customer[name]"})
expose("draft", "/save/{id}", input=DRAFT)
expose("patch_draft", "/save/{id}", "PATCH", input=DRAFT)
expose("edit_draft", "/save/{id}", input=DRAFT, form_page="/form/{id}")


@app.post("/typed")
def typed(public: bool = Form(True)):
    return {"public": public}


app.webmcp.expose("POST", "/typed", name="typed", idempotent=True)


@pytest.fixture(autouse=True)
def fresh_site():
    shown.clear()
    received.clear()


@pytest.fixture
def id():
    """A record that no other test has read."""
    return str(next(_ids))


def show(inner, action, more=""):
    shown["page"] = f'<form method="post" action="{action}">{inner}</form>{more}'


def sent():
    ((_, body),) = received
    return dict(parse_qsl(body, keep_blank_values=True))


def note(title="Owl", text="Old text", more=""):
    return f'<input name="title" value="{title}"><textarea id="area" name="text">{text}</textarea>{more}'


def hidden(name, value):
    return f'<input type="hidden" name="{name}" value="{value}">'


def test_the_actions_query_says_which_page_is_edited(agent):
    show('<textarea name="text">Old</textarea>', "/index.php?title=Barn_owl&amp;action=submit")
    agent.call("wiki", title="barn owl", text="New")
    assert received == [("title=Barn_owl&action=submit", "text=New")]


def test_a_page_that_only_another_address_names_is_not_edited(agent):
    show('<textarea name="text">Old</textarea>', "/index.php/Owl?action=submit")
    result = agent.call("wiki", title="Owl", text="New")
    assert (failed(result), received) == (REJECTED, [])
    assert "would not carry title" in result["error"]


@pytest.mark.parametrize("search", ["", 'method="get"', 'method="post"'])
def test_a_form_at_the_routes_path_is_not_taken_for_the_tools(agent, search):
    other = f'<form {search} action="/index.php"><input name="search">{hidden("title", "Search")}</form>'
    show('<input name="user">' + hidden("token", "t"), "/index.php/Login", other)
    agent.call("sign_in", user="ada")
    assert received == [("title=Login", "user=ada&token=t")]


def test_a_get_form_with_the_same_fields_is_not_submitted(agent, id):
    shown["page"] = f'<form action="/save/{id}">{note()}</form>'
    assert (failed(agent.call("edit", id=id, title="New")), received) == (REJECTED, [])


def test_another_records_form_is_not_submitted(agent, id):
    show(note(), "/save/0")
    assert (failed(agent.call("edit_in_list", id=id, title="New")), received) == (REJECTED, [])


def test_a_form_that_a_redirect_led_to_must_have_the_route(agent, id):
    show(note("", ""), "/add")
    shown["is_moved"] = True
    assert (failed(agent.call("edit", id=id, title="New")), received) == (REJECTED, [])


@pytest.mark.parametrize("action", ["/save/{}", "/elsewhere"])
def test_an_argument_with_no_control_is_refused_by_name(agent, id, action):
    show('<input name="title"><textarea name="body"></textarea>', action.format(id))
    result = agent.call("edit", id=id, title="New", text="Words")
    assert (failed(result), received) == (REJECTED, [])
    assert result["error"].endswith(" text.")


@pytest.mark.parametrize("change", [{"size": "xl"}, {"title": "two\nlines"}])
def test_what_a_control_cannot_hold_is_refused(agent, id, change):
    show('<input name="title"><select name="size"><option>s<option>m</select>', f"/save/{id}")
    assert (failed(agent.call("choose", id=id, **change)), received) == (INVALID, [])


@pytest.mark.parametrize(
    ("limits", "bad", "good", "wanted"),
    [
        ('type="number" max="5"', "99", "5", "at most 5"),
        ('type="number" min="0" step="2"', "-1", "1.5", "at least 0"),
        ('type="number" max="many"', "two", "2", "a number"),
        ('type="date"', "2031-02-30", "2031-02-28", "a date as YYYY-MM-DD"),
        ('type="date" min="2031-01-01"', "2030-12-31", "2031-01-01", "at least 2031-01-01"),
        ('maxlength="3"', "ab🦉", "abc", "at most 3 characters"),
        ('maxlength="3" value="Older"', "Newer", "Older", "at most 3 characters"),
        ('minlength="3"', "ab", "", "at least 3 characters"),
        (r'pattern="[A-Z]{2}\d|x"', "xAB1", "AB1", r"text that matches [A-Z]{2}\d|x"),
        ('pattern="[a-z-]+" maxlength="2"', "ABC", "AB", "at most 2 characters"),
        ('type="email" multiple', "a@b.test,c", "a@b.test,c@d", "an email address"),
        ('type="url"', "b.test", "https://b.test", "a whole URL, such as https://example.com/"),
    ],
)
def test_what_a_browser_would_stop_is_refused_by_name(agent, id, limits, bad, good, wanted):
    show(f'<input name="title" {limits}><input name="text" type="email" value="old">', f"/save/{id}")
    result = agent.call("edit", id=id, title=bad)
    assert (failed(result), result["error"], received) == (INVALID, f"title: the form takes {wanted}.", [])
    agent.call("edit", id=id, title=good)
    assert sent() == {"title": good, "text": "old"}


@pytest.mark.parametrize(("form", "button"), [("novalidate", ""), ("", "formnovalidate")])
def test_without_validation_only_the_length_is_limited(agent, id, form, button):
    controls = '<input name="title" type="number" max="5"><textarea name="text" maxlength="3"></textarea>'
    shown["page"] = f'<form method="post" action="/save/{id}" {form}>{controls}<button {button}>Save</button>'
    assert failed(agent.call("edit", id=id, text="long")) == INVALID
    agent.call("edit", id=id, title="99", text="a\r\nb")
    assert sent() == {"title": "99", "text": "a\r\nb"}


def test_a_list_that_a_script_completes_takes_any_choice(agent, id):
    show('<input name="title"><select name="size"><option selected>s</select>', f"/save/{id}")
    agent.call("choose", id=id, size="xl")
    assert sent() == {"title": "", "size": "xl"}


def test_controls_after_a_badly_nested_form_are_kept(agent, id):
    shown["page"] = (
        f'<div><form method="post" action="/save/{id}"><input name="title"></div>'
        f'<div><textarea name="text">Kept</textarea><button>Save</button>{hidden("token", "t")}</div></form>'
        '<input name="search">'
    )
    agent.call("edit", id=id, title="New")
    assert sent() == {"title": "New", "text": "Kept", "token": "t"}


@pytest.mark.parametrize(
    "version",
    [
        ("version", "2"),
        ("content_version", "2"),
        ("note[lock_version]", "2"),
        ("changecheck", "9e107d9d"),
        ("updated_at", "2031-02-03T09:30:00"),
        ("editRevId", "88"),
        ("RowVersion", "AAAAB9E="),
    ],
)
def test_a_colleagues_edit_is_a_conflict_until_it_is_read(agent, id, version):
    shown["record"] = {"body": "Old"}
    agent.call("read", id=id)
    shown["record"] = {"body": "Theirs"}
    show(note(text="Theirs", more=hidden(*version)), f"/save/{id}")
    for _ in range(2):
        assert (failed(agent.call("edit", id=id, text="Mine")), received) == (CONFLICT, [])
    agent.call("read", id="another")
    assert failed(agent.call("edit", id=id, text="Mine")) == CONFLICT

    agent.call("read", id=id)
    agent.call("edit", id=id, text="Theirs and mine")
    assert sent() == {"title": "Owl", "text": "Theirs and mine", version[0]: version[1]}


@pytest.mark.parametrize("name", ["date", "timestamp"])
def test_a_time_that_stands_still_is_a_version(agent, id, name):
    show(note(more=hidden(name, int(time.time()))), f"/save/{id}")
    assert (failed(agent.call("edit", id=id, text="Mine")), received) == (CONFLICT, [])


@pytest.mark.parametrize("field", [("@lastactivity", "2031-02-03.09:30:00"), ("last_edit", "1700000000")])
def test_the_time_of_the_last_write_is_a_version(agent, id, field):
    show(note(more=hidden(*field)), f"/save/{id}")
    assert (failed(agent.call("edit", id=id, text="Mine")), received) == (CONFLICT, [])


def test_a_field_with_a_sign_in_its_name_counts_as_read(agent, id):
    shown["record"] = {"page": 'Owl [@version="2"] [Save]'}
    agent.call("read", id=id)
    show(note(more=hidden("@version", "2")), f"/save/{id}")
    assert agent.call("edit", id=id, text="Mine") == {"saved": True}


def test_an_edit_after_the_second_read_is_a_conflict_too(agent, id):
    shown["record"] = {"body": "Second"}
    show(note(text="Second", more=hidden("version", "2")), f"/save/{id}")
    assert failed(agent.call("edit", id=id, text="Mine")) == CONFLICT
    agent.call("read", id=id)
    show(note(text="Third", more=hidden("version", "3")), f"/save/{id}")
    assert (failed(agent.call("edit", id=id, text="Mine")), received) == (CONFLICT, [])


def test_a_colleague_who_only_deleted_the_end_is_noticed(agent, id):
    shown["record"] = {"body": "A long first sentence. A second."}
    agent.call("read", id=id)
    show(note(text="A long first sentence.", more=hidden("version", "2")), f"/save/{id}")
    assert (failed(agent.call("edit", id=id, text="Mine")), received) == (CONFLICT, [])


@pytest.mark.parametrize(
    "record", [{"text": "Old text"}, {"version": 2}, {"page": 'Owl [version="2"] [Save]'}]
)
def test_an_edit_of_what_was_read_goes_at_once(agent, id, record):
    shown["record"] = record
    agent.call("read", id=id)
    show(note(title="Their title", more=hidden("version", "2")), f"/save/{id}")
    agent.call("edit", id=id, text="Mine")
    assert sent() == {"title": "Their title", "text": "Mine", "version": "2"}


def test_after_a_conflict_and_a_read_another_field_may_be_edited(agent, id):
    shown["record"] = {"body": "Rendered"}
    show(note(more=hidden("version", "2")), f"/save/{id}")
    assert failed(agent.call("edit", id=id, title="New")) == CONFLICT
    agent.call("read", id=id)
    agent.call("edit", id=id, text="Mine")
    assert sent()["text"] == "Mine"


@pytest.mark.parametrize("theirs", ["Call on Monday. Bring cake.", "Call on Friday.", "Call on"])
def test_without_a_version_a_colleagues_text_is_not_undone(agent, id, theirs):
    shown["record"] = {"text": "Call on Monday."}
    agent.call("read", id=id)
    show(note(text=theirs), f"/save/{id}")
    for _ in range(2):
        assert (failed(agent.call("edit", id=id, text="Call on Monday. Urgent.")), received) == (CONFLICT, [])
    shown["record"] = {"text": theirs}
    agent.call("read", id=id)
    agent.call("edit", id=id, text=f"{theirs} Urgent.")
    assert sent()["text"] == f"{theirs} Urgent."


@pytest.mark.parametrize(
    ("read", "held", "new"),
    [
        ("Call on Monday.", "Call on Monday.", "Call on Monday. Urgent."),
        ("Another kind of record", "Buy milk.", "Buy bread."),
        ("2031-02-03T09:30:00Z", "2031-02-03 10:30:00", "2031-02-03T09:30:00Z"),
        ("Quote this text.", "", "Quote this text. I agree."),
        ("Call on Monday.", "Call on Monday. Bring cake.", "Call on Monday. Bring cake. Urgent."),
    ],
)
def test_without_a_version_an_edit_that_undoes_nothing_goes(agent, id, read, held, new):
    shown["record"] = {"text": read}
    agent.call("read", id=id)
    show(note(text=held), f"/save/{id}")
    assert agent.call("edit", id=id, text=new) == {"saved": True}


def test_the_agents_own_edit_is_no_conflict(agent, id):
    shown["record"] = {"text": (held := "Feed the owls.")}
    agent.call("read", id=id)
    for new in ("Feed the owls. At six.", "Feed the owls. At seven."):
        show(note(text=held), f"/save/{id}")
        assert agent.call("edit", id=id, text=new) == {"saved": True}
        held = new


@pytest.mark.parametrize("value", [{"sizes": [1, None]}, '{"sizes":[1,null]}'])
def test_a_field_of_json_text_takes_data_too(agent, id, value):
    show(note(text="{}"), f"/save/{id}")
    agent.call("edit_json", id=id, text=value)
    assert sent()["text"] == '{"sizes":[1,null]}'


def test_a_version_that_the_agent_gives_is_the_sites_to_check(agent, id):
    show(note(more=hidden("date", "1700000009") + hidden("changecheck", "9e10")), f"/save/{id}")
    agent.call("edit_version", id=id, text="Mine", date="1700000001")
    assert sent()["date"] == "1700000001"


@pytest.mark.parametrize(
    "field",
    [
        ("csrfmiddlewaretoken", "f00d"),
        ("_wpnonce", "f00d"),
        ("timestamp", "NOW"),
        ("form_time", "1700000000"),
        ("_wpcf7_version", "5.8"),
        ("lock_version", "0"),
        ("date", "2031-02-03"),
        ("last_activity", "NOW"),
        ("activity", "swimming"),
    ],
)
def test_tokens_and_timestamps_do_not_block_a_form(agent, id, field):
    show(note(more=hidden(*field)), f"/save/{id}")
    assert agent.call("edit", id=id, text="Mine") == {"saved": True}


FILLERS = [
    'document.getElementById("area").value = data',
    '$("#area").val(data)',
    "document.forms[0].text.value = data",
    'const box = document.querySelector("textarea[name=text]");\nload().then((text) => { box.value = text })',
    'document.querySelector("textarea").textContent = data',
]


@pytest.mark.parametrize("code", FILLERS)
@pytest.mark.parametrize("markup", ["<script>{}</script>", '<script src="/editor.js"></script>'])
def test_a_field_that_a_script_fills_must_be_given(agent, id, code, markup):
    shown["script"] = code
    show(note(text=""), f"/save/{id}", markup.format(code))
    result = agent.call("edit", id=id, title="New")
    assert (failed(result), received) == (INVALID, [])
    assert "Give text too" in result["error"]
    agent.call("edit", id=id, title="New", text="Whole")
    assert sent() == {"title": "New", "text": "Whole"}


@pytest.mark.parametrize(
    ("control", "after"),
    [
        ('<textarea name="body" v-model="note.body"></textarea>', ""),
        ('<textarea name="body"></textarea>', '<script type="application/json">{"body": "Hello"}</script>'),
        ('<input type="hidden" name="body" id="html">', "<script>html.value = editor.innerHTML</script>"),
        ('<input type="checkbox" name="body">', '<script>$("[name=body]").prop("checked", open)</script>'),
    ],
)
def test_a_scripted_field_that_is_no_argument_stops_the_edit(agent, id, control, after):
    show(note(more=control), f"/save/{id}", after)
    result = agent.call("edit", id=id, title="New")
    assert (failed(result), received) == (REJECTED, [])
    assert "fills the field body" in result["error"]


@pytest.mark.parametrize(
    "code",
    ['$("#area").focus()', 'count($("#area").val())', 'area.value = ""', 'if (area.value == "x") warn()'],
)
def test_a_script_that_only_uses_an_empty_field_does_not_stop_the_edit(agent, id, code):
    show(note(text=""), f"/save/{id}", f"<script>{code}</script>")
    assert agent.call("edit", id=id, title="New") == {"saved": True}


BUNDLE = '<script src="/editor.js"></script>'


@pytest.mark.parametrize("title", ["Owl", ""])
def test_a_field_that_was_read_with_a_text_is_not_blanked(agent, id, title):
    shown.update(script="mount()", record={"note": {"title": "Owl", "text": "Dear all"}})
    agent.call("read", id=id)
    show(note(title, ""), f"/save/{id}", BUNDLE)
    result = agent.call("edit", id=id, title="New")
    assert (failed(result), received) == (INVALID, [])
    assert "Give text too" in result["error"]
    agent.call("edit", id=id, text="", title="Owl")
    assert agent.call("edit", id=id, title="New") == {"saved": True}


@pytest.mark.parametrize(
    ("record", "after"),
    [
        ({"title": "Owl", "text": "Dear all"}, ""),
        ({"title": "Owl", "comments": [{"text": "Dear all"}]}, BUNDLE),
        ({"title": "Another kind of record", "text": "Dear all"}, BUNDLE),
        ({"title": "Owl", "text": "No text yet."}, BUNDLE),
    ],
)
def test_a_read_that_says_nothing_of_a_script_does_not_stop_the_edit(agent, id, record, after):
    shown.update(script="mount()", record=record)
    agent.call("read", id=id)
    show(note(text=""), f"/save/{id}", after)
    assert agent.call("edit", id=id, title="New") == {"saved": True}


@pytest.mark.parametrize(
    ("markup", "is_refused"),
    [
        ('<textarea name="body" hidden></textarea>', True),
        ('<div contenteditable></div> <textarea name="body"></textarea>', True),
        ('<textarea name="body"></textarea> <div class="tall ql-editor"></div>', True),
        ('<textarea name="body"></textarea><div data-editor="rich"></div>', True),
        ('<div id="editor"><p>Dear all</p></div><input type="hidden" name="body">', True),
        ('<select name="body"></select>', True),
        ('<select name="body"><option value="">Loading...</select>', True),
        ('<select name="body" data-selected="2"><option>1<option>2</select>', True),
        ('<select name="body" multiple></select>', False),
        ('<select name="body"><option value="">None</select>', False),
        ('<input type="hidden" name="body" id="body"><trix-editor input="body"></trix-editor>', False),
        ('<textarea name="honeypot" style="display: none"></textarea>', False),
        ('<textarea name="body" class="editor"></textarea><p class="editor-help">Markdown</p>', False),
    ],
)
def test_a_control_that_waits_for_a_script_stops_the_edit(agent, id, markup, is_refused):
    shown["script"] = "mount()"
    show(note(more=f"<div>{markup}</div>"), f"/save/{id}", BUNDLE)
    result = agent.call("edit", id=id, title="New")
    assert ("fills the field body" in result.get("error", ""), not received) == (is_refused, is_refused)


CHOICES = '<select name="body"><option value="1">Draft<option value="2">Public</select>'


@pytest.mark.parametrize("source", ["read", "attribute", "script"])
@pytest.mark.parametrize(
    ("control", "lost", "kept"),
    [
        (CHOICES, 2, 1),
        (CHOICES, "Public", "Unheard of"),
        ('<select name="body[]" multiple></select>', [4, 5], []),
        ('<input type="checkbox" name="body">', True, False),
        ('<input type="radio" name="body" value="a"><input type="radio" name="body" value="b">', "b", None),
        ('<input type="number" name="body">', 12, 0),
        (hidden("body", ""), ["owls"], ""),
    ],
)
def test_a_control_that_lacks_the_records_value_stops_the_edit(agent, id, source, control, lost, kept):
    for value in (lost, kept):
        shown.update(script="mount()", record={"title": "Owl", "body": value})
        data = json.dumps({"props": shown["record"]})
        carriers = {
            "attribute": f"<div data-page='{data}'></div>",
            "script": f'<script type="application/json">{data}</script>',
        }
        if source == "read":
            agent.call("read", id=id)
        show(note(more=control), f"/save/{id}", carriers.get(source, "") + BUNDLE)
        result = agent.call("edit", id=id, title="New")
        assert ("fills the field body" in result.get("error", ""), not received) == (value is lost,) * 2


@pytest.mark.parametrize(
    ("control", "code", "is_refused"),
    [
        (CHOICES, '$("[name=body]").val(note.status)', True),
        (CHOICES.replace('"2"', '"2" selected'), '$("[name=body]").val(note.status)', False),
        (
            '<select name="body" id="s"><option></select>',
            'document.getElementById("s").add(new Option(a))',
            True,
        ),
        (CHOICES, '$("[name=body]").select2()', False),
    ],
)
def test_a_list_whose_choice_a_script_makes_stops_the_edit(agent, id, control, code, is_refused):
    shown["script"] = code
    show(note(more=control), f"/save/{id}", BUNDLE)
    result = agent.call("edit", id=id, title="New")
    assert ("fills the field body" in result.get("error", ""), not received) == (is_refused, is_refused)


def test_a_field_that_was_emptied_after_the_read_does_not_stop_the_edit(agent, id):
    shown.update(script="mount()", record={"title": "Owl", "text": "Dear all", "public": True})
    agent.call("read", id=id)
    shown["record"] = {"title": "Owl", "text": "", "public": False}
    show(note(text="", more='<input type="checkbox" name="public">'), f"/save/{id}", BUNDLE)
    assert agent.call("edit", id=id, title="New") == {"saved": True}


def test_a_form_with_no_page_follows_a_browsers_rules(agent):
    agent.call("post", id="1", public=False, text="a\nb", customer={"name": "Al", "tags": ["x"], "new": True})
    assert sent() == {
        "text": "a\r\nb",
        "customer[name]": "Al",
        "customer[tags][]": "x",
        "customer[new]": "on",
    }


def test_a_hook_sees_a_nested_argument_whole():
    seen = []
    site = Site(policy=lambda call: seen.append(call.arguments))
    site.add_route("/save", save, ["POST"])
    site.webmcp.expose("POST", "/save", name="save", send="form", input=fields(order={"type": "object"}))
    order = {"name": "Al", "tags": ["x"], "lines": [{"item": "tea"}, {"item": "jam"}]}
    with ToolClient(site) as client:
        client.call("save", order=order)
    assert seen == [{"order": order}]


def test_a_required_field_may_be_left_out_only_if_the_form_has_it(agent, id):
    show(note("", ""), f"/save/{id}")
    result = agent.call("edit_model", id=id, text="Words")
    assert (failed(result), result["error"]) == (INVALID, "title: required.")
    show(note(), f"/save/{id}")
    agent.call("edit_model", id=id, text="Words")
    assert sent() == {"title": "Owl", "text": "Words"}


def test_a_typed_signature_is_told_false(agent):
    assert agent.call("typed", public=False) == {"public": False}


def test_rename_gives_an_inputs_field_a_name_that_no_argument_could_have(agent):
    agent.call("renamed", id="1", name="Al")
    assert sent() == {"customer[name]": "Al"}


def test_rename_explains_itself_with_an_example_that_is_not_masked():
    site = Site()
    site.add_route("/save", save, ["POST"])
    site.webmcp.expose("POST", "/save", name="save", input=NOTE, rename={"a[b]": "title"})
    with pytest.raises(ToolDefinitionError, match=r'as in \{"subject": "subj"\}'), ToolClient(site):
        pass


def test_a_default_is_sent_but_not_over_a_present_value(agent, id):
    show('<input name="title"><input name="status" value="public">', f"/save/{id}")
    for tool in ("draft", "patch_draft", "edit_draft"):
        agent.call(tool, id=id)
    assert [body for _, body in received] == ['{"status":"draft"}', "{}", "title=&status=public"]


@pytest.mark.parametrize("caller", ["script", "ToolClient"])
@pytest.mark.parametrize("declaration", ["; charset=iso-8859-1", ""])
def test_a_latin_1_site_gets_latin_1(open_tab, caller, declaration):
    site, seen = FastAPI(), []
    form = '<head></head><form method="post" action="/save">'
    form += '<input name="name" value="Zoë Müller"><input name="phone">'
    site.get("/")(
        lambda: Response(form.encode("latin-1"), headers={"Content-Type": "text/html" + declaration})
    )
    site.add_route("/save", save, ["GET", "POST"])
    webmcp = WebMCP(site, policy=lambda call: seen.append(call.arguments))
    webmcp.expose("POST", "/save", name="edit", input=fields(name=TEXT, phone=TEXT), form_page="/")
    webmcp.expose("GET", "/save?q={words}", name="search", read_only=True)
    tab = open_tab(site)
    with ToolClient(tab.url) as client:
        agent = tab if caller == "script" else client
        agent.call("edit", phone="1")
        agent.call("search", words="Müller")
    assert received == [("", "name=Zo%EB+M%FCller&phone=1"), ("q=M%FCller", "")]
    assert seen == [{"name": "Zoë Müller", "phone": "1"}, {"words": "Müller"}]


def test_a_front_end_on_another_origin_reads_only_the_tools_form_page(open_tab):
    front, api_url = FastAPI(), []
    front.get("/")(lambda: HTMLResponse(f'<script src="{api_url[0]}/_webmcp/tools.js" defer></script>'))
    with ExitStack() as servers:
        front_url = servers.enter_context(serving(front))
        api = Site(origins=[front_url])
        api.get("/form/{id}")(page)
        api.add_route("/save/{id}", save, ["POST"])
        api.webmcp.expose("POST", "/save/{id}", name="edit", input=NOTE, form_page="/form/{id}")
        api_url.append(servers.enter_context(serving(api)))
        show(note(), "/save/1")
        assert open_tab(front_url).call("edit", id="1", title="New") == {"saved": True}
        assert sent() == {"title": "New", "text": "Old text"}

        with ToolClient(api_url[0]) as client:
            for path, origin in (("/", front_url), ("/form/1", "https://example.com")):
                response = client.http.get(path, headers={"Origin": origin, "WebMCP-Form": "edit"})
                assert "Access-Control-Allow-Origin" not in response.headers
