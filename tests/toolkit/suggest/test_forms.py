"""Which forms become live tools, and what a draft says of them."""

from html import escape
from urllib.parse import unquote_plus

import pytest

from tests.toolkit.suggest.forge import ODD
from tests.toolkit.suggest.running import Drafted, pages_named, saved_sign_in
from webmcp_sdk.testing import ToolClient

ROWS = '<input type="checkbox" name="ids" value="7"><input type="checkbox" name="ids" value="8">'
QUERY = '<input name="q"><button>Find</button>'


def form(inside, action="/things", attributes=""):
    return f'<form {attributes} action="{action}">{inside}</form>'


def select(name, *values):
    return f'<select name="{name}">' + "".join(f"<option>{value}" for value in values) + "</select>"


def hidden(name, value):
    return f'<input type="hidden" name="{name}" value="{value}">'


@pytest.fixture
def drafted(pages, tmp_path):
    def draft(site, *, private=False):
        pages.show(site, private=private)
        first, *others = [path for path in site if path != "*"]
        sign_in = ["--sign-in", saved_sign_in(tmp_path)] if private else []
        return Drafted(tmp_path, pages.url + first, *pages_named(others), *sign_in)

    return draft


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize(
    ("html", "reason"),
    [
        (form(select("action", "", "delete") + ROWS + "<button>Apply</button>"), "ticked rows"),
        (form(select("akcja", "nic", "wytnij") + ROWS + "<button>Apply</button>"), "ticked rows"),
        (form(select("action", "-1", "trash") + '<input name="s">'), "chooses the action"),
        (form(hidden("_method", "DELETE") + QUERY), "'delete'"),
        (form(hidden("delete", "1") + '<input name="why"><button>OK</button>'), "'delete'"),
        (form('<input name="a"><button name="x" value="purge">Find</button>'), "'purge'"),
        (form('<textarea name="why"></textarea><button>Usuń</button>'), "'usun'"),
        (form('<textarea name="why"></textarea><button>Удалить</button>'), "'delete'"),
        (form('<input name="a"><button class="btn btn-danger">Find</button>'), "dangerous"),
        (form('<input name="a"><button onclick="return confirm(1)">Find</button>'), "confirm"),
        (form('<input name="a"><button formmethod="get">Save</button>', attributes="method=post"), "writes"),
        (form('<input name="a"><button formaction="//example.com/">Find</button>'), "another origin"),
        (form(QUERY, attributes='hx-put="/x"'), "a script"),
        (form('<input name="a"><button name="item" value="17">Find</button>'), "name one record"),
    ],
)
def test_a_form_that_may_destroy_or_go_wrong_is_a_comment(drafted, html, reason, private):
    draft = drafted({"/": html}, private=private)
    assert draft.tools == {}
    assert reason in " ".join(draft.text.replace("#", "").split())


def test_a_form_that_writes_is_left_to_a_recording(drafted):
    draft = drafted(
        {"/": form('<textarea name="text"></textarea><button>Comment</button>', "/", "method=post")}
    )
    assert "route:" not in draft.text
    assert "webmcp record" in draft.text


def test_an_at_sign_before_an_ordinary_word_names_no_person(drafted, pages):
    draft = drafted({"/": form('<input name="@search_text"><input name="@zelda">', "/find")}, private=True)
    assert "zelda" not in draft.text
    with draft.proxy() as url, ToolClient(url) as client:
        client.http.cookies.set("session", "wren")
        client.call(draft.routes["GET /find"], search_text="owl")
        assert pages.asked[-1] == "/find?%40search_text=owl"


def test_nothing_of_a_signed_in_page_is_in_the_draft(drafted, pages):
    note = f"""<h1>Notes on Zelda</h1><form id="zelda"><legend>Edit Zelda</legend>
        <label>Message for Zelda <textarea name="text" placeholder="Zelda">Zelda is ill</textarea></label>
        <label>Doctor {select("doctor", "zelda", "Зельда")}</label>
        <label><input type="radio" name="ward" value="zelda">Zelda's</label>
        <label><input type="checkbox" name="tell" value="4711">Tell Zelda</label>
        <input type="number" name="amount" min="1" max="4711" value="4711" title="Zelda owes 4711">
        <input name="dose[4711]"><input name="mail_zelda@example.com">
        <input type="number" name="share[zelda]"><input type="number" name="share[otto]">
        {hidden("owner", "zelda")}<button>Find for Zelda</button></form>
        {form('<input name="a"><button name="to" value="zelda">Find</button>', "")}"""
    inbox = form(hidden("owner", "zelda") + hidden("team", 4711) + '<input name="q">', "/find", "")
    inbox += form(QUERY, "/users/zelda/notes?doctor=zelda") + form(QUERY, "/message/zelda")
    inbox += form(QUERY, "/zelda/settings") + form(QUERY, "/a/zelda@example.com/4711")
    inbox += form('<input name="a"><input type="submit" name="go" value="Pay Zelda 4711">', "/bill")
    site = {"/inbox": inbox, "/patients/zelda-ray/notes": note, "/chart?who=zelda": note, "/zelda/edit": note}
    draft = drafted(site | {"*": note}, private=True)
    for private in ("zelda", "зельда", "otto", "4711"):
        assert private not in draft.text.lower()
    assert "may be private" in draft.reason("GET /message/{message}")
    with draft.proxy() as url, ToolClient(url) as client:
        client.http.cookies.set("session", "wren")
        client.call(draft.routes["GET /find"], q="x")
        assert pages.asked[-1] == "/find?owner=zelda&team=4711&q=x"


def test_a_form_that_a_stranger_sees_too_keeps_its_words(pages, tmp_path):
    topics = '<label>Your concern <select name="topic"><option value="b">Billing</select></label>'
    pages.show({"/kontakt": "<h1>Browse Acme</h1>" + form(f'{topics}<input name="a">', "/kontakt")})
    draft = Drafted(tmp_path, f"{pages.url}/kontakt", "--sign-in", saved_sign_in(tmp_path))
    topic = draft.tools["browse_acme"]["input"]["properties"]["topic"]
    assert topic == {"type": "string", "enum": ["b"], "description": "Your concern. b: Billing"}


def test_a_sign_in_form_in_a_pages_place_does_not_make_it_public(pages, tmp_path):
    search = form(hidden("team", 7) + QUERY, "/find")
    sign_in = '<a href="/zelda">Up</a>' + form('<input type="password" name="p">', "/login", "method=post")
    answers = iter([search, search + sign_in])
    pages.show({"/zelda/edit": lambda _: next(answers)})
    draft = Drafted(tmp_path, f"{pages.url}/zelda/edit", "--sign-in", saved_sign_in(tmp_path))
    assert "form_page: /{name}/edit" in draft.text
    assert "zelda" not in draft.text


def test_the_sites_text_stays_text(drafted, pages):
    choices = f'<select name="c"><option value="{escape(ODD)}">x<option>010<option>null</select>'
    inside = f'<label>{escape(ODD)}<input name="a: #b"></label>{choices}<button>Find {escape(ODD)}</button>'
    draft = drafted({"/café": form(inside, "/café") + form(choices, "/drop")})
    name = draft.routes["GET /café"]
    assert draft.tools[name]["input"]["properties"]["c"]["enum"] == [ODD, "010", "null"]
    assert "evil" not in {*draft.tools, *draft.data}
    with draft.proxy() as url, ToolClient(url) as client:
        client.call(name, a_b="x", c="010")
    assert unquote_plus(pages.asked[-1]) == "/café?a: #b=x&c=010"


def test_a_crawl_finds_kinds_of_records_and_the_sign_in(drafted, pages):
    listing = "".join(f'<li><a href="/issues/{number}">An issue</a>' for number in range(1, 50))
    sign_in = form(
        '<input name="u"><input type="password" name="p"><button>Log in</button>', "/login", "method=post"
    )
    home = '<a href="/issues">Issues</a><a href="/login">In</a>'
    draft = drafted({"/": home, "/issues": listing, "/login": sign_in, "*": "An issue"})
    assert draft.routes == {"GET /issues/{issue_id}": "get_issue", "GET /issues": "list_issues"}
    assert len([address for address in pages.asked if address.startswith("/issues/")]) == 2
    assert draft.data["login_path"] == "/login"
