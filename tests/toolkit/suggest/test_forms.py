"""Which forms become live tools, and what a draft says of them."""

from html import escape

import pytest

from tests.toolkit.suggest.forge import ODD
from tests.toolkit.suggest.running import Drafted, pages_named, saved_sign_in
from webmcp_sdk.testing import ToolClient

ROWS = '<input type="checkbox" name="ids" value="7"><input type="checkbox" name="ids" value="8">'
COMMENT = '<textarea name="text"></textarea><button>Comment</button>'


def form(inside, action="/things", attributes='method="post"'):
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
        (form(select("akcja", "nic", "wytnij") + ROWS + "<button>Save</button>"), "ticked rows"),
        (form(select("action", "-1", "trash") + '<input name="s">', attributes=""), "chooses the action"),
        (form(select("bulk_action", "a", "b") + "<button>Save</button>"), "chooses the action"),
        (form(select("state", "deleted", "open") + "<button>Save</button>"), "is selected"),
        (form(hidden("_method", "DELETE") + "<button>Save</button>"), "'delete'"),
        (form(hidden("delete", "1") + '<input name="why"><button>OK</button>'), "'delete'"),
        (form('<input name="a"><button name="x" value="purge">Save</button>'), "'purge'"),
        (form('<textarea name="why"></textarea><button>Usuń</button>'), "'usun'"),
        (form('<textarea name="why"></textarea><button>Удалить</button>'), "'delete'"),
        (form('<input name="name"><button>Ondoa</button>'), "nothing shows what it does"),
        (form("<button>Yes, I am sure</button>"), "nothing shows what it does"),
        ("<h1>Erase the list?</h1>" + form('<input name="name"><button>OK</button>'), "'erase'"),
        (form('<input name="a"><button class="btn btn-danger">Save</button>'), "dangerous"),
        (form('<input name="a"><button onclick="return confirm(1)">Save</button>'), "confirm"),
        (form('<input name="a"><button formmethod="get">Save</button>'), "writes"),
        (form('<input name="a"><button formaction="//example.com/">Save</button>'), "another origin"),
        (form('<input name="a"><button>Save</button>', attributes='method=post hx-put="/x"'), "a script"),
        (form('<input name="a">', attributes='method="post" enctype="text/plain"'), "plain text"),
        (form('<button name="item" value="17">Add</button>'), "name one record"),
    ],
)
def test_a_form_that_may_destroy_or_go_wrong_is_a_comment(drafted, html, reason, private):
    draft = drafted({"/": html}, private=private)
    assert draft.tools == {}
    assert reason in " ".join(draft.text.replace("#", "").split())


@pytest.mark.parametrize("private", [False, True])
def test_an_edit_loses_the_choices_that_destroy(drafted, private):
    fields = '<input name="name"><input type="checkbox" name="note[_destroy]">'
    draft = drafted(
        {"/": form(fields + select("state", "open", "deleted") + "<button>Save")}, private=private
    )
    states = {} if private else {"state": {"type": "string", "enum": ["open"]}}
    assert draft.tools["save_thing"]["input"]["properties"] == {"name": {"type": "string"}, **states}


def post_with_id(address):
    return form(hidden("post", len(address)) + COMMENT, "/comments")


def post_with_slug(address):
    return form(hidden("on", address.strip("/").rpartition("=")[2]) + COMMENT, "/comments")


def post_with_own_action(address):
    return form(COMMENT, f"{address}/comments")


@pytest.mark.parametrize(
    ("page", "seen", "arguments", "sent"),
    [
        (post_with_id, ["/posts/hello"], {"post": "other"}, ("/comments", {"post": "12"})),
        (post_with_id, ["/", "/?p=3"], {"p": "1234"}, ("/comments", {"post": "8"})),
        (post_with_id, ["/hello/", "/goodbye/"], {"name": "a"}, ("/comments", {"post": "3"})),
        (post_with_slug, ["/hello"], {"name": "other"}, ("/comments", {"on": "other"})),
        (post_with_slug, ["/view?wpis=hello"], {"wpis": "other"}, ("/comments", {"on": "other"})),
        (post_with_own_action, ["/blog/hello"], {"blog": "other"}, ("/blog/other/comments", {})),
        (post_with_own_action, ["/hello", "/goodbye"], {"name": "other"}, ("/other/comments", {})),
    ],
)
def test_a_comment_goes_to_the_post_that_the_agent_names(drafted, pages, page, seen, arguments, sent):
    draft = drafted(dict.fromkeys([*seen, "*"], page))
    with draft.proxy() as url, ToolClient(url) as client:
        client.call("comment", text="Hi", **arguments)
    assert pages.posted == [(sent[0], sent[1] | {"text": "Hi"})]


@pytest.mark.parametrize(
    ("address", "html"),
    [
        ("/hello-world/", form(hidden("comment_post_ID", 1) + COMMENT, "/comments")),
        ("/hello-world", form(COMMENT, "/hello-world")),
        ("/my-post", form(COMMENT, "/my-post")),
        ("/2030/hello", form(hidden("post", 7) + '<input name="stars"><button>Rate</button>')),
        ("/", form(COMMENT, "/comments?post=5")),
        ("/", form(hidden("parent", 9) + COMMENT, "/posts/5/comments")),
        ("/posts/3", form(COMMENT, "/posts/5/comments")),
        ("/offer", form(hidden("productId", "hat") + "<button>Add to basket</button>")),
    ],
)
def test_a_form_that_works_for_one_record_only_is_a_comment(drafted, address, html):
    draft = drafted({address: html})
    assert not [route for route in draft.routes if route.startswith("POST")]
    assert "record" in draft.text


def test_an_edit_comes_with_a_way_to_read_what_it_replaces(drafted, pages):
    edit = form(hidden("version", 3) + '<textarea name="text">Old</textarea><button>Save</button>', "")
    draft = drafted({"/notes/1/edit": edit, "*": edit})
    with draft.proxy() as url, ToolClient(url) as client:
        assert client.call("save_note", note_id="2", text="New")["code"] == "conflict"
        assert "Old" in client.call("get_note_form", note_id="2")["text"]
        client.call("save_note", note_id="2", text="New")
    assert pages.posted == [("/notes/2/edit", {"version": "3", "text": "New"})]


def test_a_forms_own_id_is_no_record(drafted):
    draft = drafted({"/contact": form(hidden("form_id", "a1b2c3d4e5f6") + '<input name="a"><button>Send')})
    assert list(draft.routes) == ["POST /things"]


def test_an_at_sign_before_an_ordinary_word_names_no_person(drafted, pages):
    fields = '<textarea name="@note"></textarea><input name="@zelda"><button>Comment</button>'
    draft = drafted({"/": form(fields) + form('<input name="@search_text">', "/find", "")}, private=True)
    assert "zelda" not in draft.text
    with draft.proxy() as url, ToolClient(url) as client:
        client.http.cookies.set("session", "wren")
        client.call(draft.routes["GET /find"], search_text="owl")
        assert pages.asked[-1] == "/find?%40search_text=owl"
        client.call(draft.routes["POST /things"], note="Hi")
    assert pages.posted[-1][1]["@note"] == "Hi"


def test_nothing_of_a_signed_in_page_is_in_the_draft(drafted, pages):
    note = f"""<h1>Notes on Zelda</h1><form method="post" id="zelda"><legend>Edit Zelda</legend>
        <label>Message for Zelda <textarea name="text" placeholder="Zelda">Zelda is ill</textarea></label>
        <label>Doctor {select("doctor", "zelda", "Зельда")}</label>
        <label><input type="radio" name="ward" value="zelda">Zelda's</label>
        <label><input type="checkbox" name="tell" value="4711">Tell Zelda</label>
        <input type="number" name="amount" min="1" max="4711" value="4711" title="Zelda owes 4711">
        <input name="dose[4711]"><input name="mail_zelda@example.com">
        <input type="number" name="share[zelda]"><input type="number" name="share[otto]">
        {hidden("owner", "zelda")}<button>Send to Zelda</button></form>
        {form('<input name="a"><button name="to" value="zelda">Send</button>', "")}"""
    inbox = form(hidden("owner", "zelda") + hidden("team", 4711) + '<input name="q">', "/find", "")
    inbox += form(COMMENT, "/users/zelda/notes?doctor=zelda") + form(COMMENT, "/message/zelda")
    inbox += form(COMMENT, "/zelda/settings") + form(COMMENT, "/a/zelda@example.com/4711")
    inbox += form('<input name="a"><input type="submit" name="go" value="Pay Zelda 4711">', "/bill")
    site = {"/inbox": inbox, "/patients/zelda-ray/notes": note, "/chart?who=zelda": note, "/zelda/edit": note}
    draft = drafted(site | {"*": note}, private=True)
    for private in ("zelda", "зельда", "otto", "4711"):
        assert private not in draft.text.lower()
    assert "may be private" in draft.reason("POST /message/{message}")
    with draft.proxy() as url, ToolClient(url) as client:
        client.http.cookies.set("session", "wren")
        client.call(draft.routes["GET /find"], q="x")
        assert pages.asked[-1] == "/find?owner=zelda&team=4711&q=x"
        client.call(draft.routes["POST /patients/{patient}/notes"], patient="ada", text="Hi")
    assert pages.posted[-1][0] == "/patients/ada/notes"
    assert pages.posted[-1][1]["text"] == "Hi"


def test_a_form_that_a_stranger_sees_too_keeps_its_words(pages, tmp_path):
    topics = '<label>Your concern <select name="topic"><option value="b">Billing</select></label>'
    pages.show({"/kontakt": "<h1>Write to Acme</h1>" + form(f'{topics}<input name="a">', "/kontakt")})
    draft = Drafted(tmp_path, f"{pages.url}/kontakt", "--sign-in", saved_sign_in(tmp_path))
    topic = draft.tools["write_to_acme"]["input"]["properties"]["topic"]
    assert topic == {"type": "string", "enum": ["b"], "description": "Your concern. b: Billing"}


def test_a_sign_in_form_in_a_pages_place_does_not_make_it_public(pages, tmp_path):
    newsletter = form('<input type="email" name="to"><button>Subscribe</button>', "/newsletter")
    sign_in = '<a href="/zelda">Up</a>' + form('<input type="password" name="p">', "/login")
    answers = iter([newsletter, newsletter + sign_in])
    pages.show({"/zelda/edit": lambda _: next(answers)})
    draft = Drafted(tmp_path, f"{pages.url}/zelda/edit", "--sign-in", saved_sign_in(tmp_path))
    assert draft.tools["subscribe"]["form_page"] == "/{name}/edit"


def test_the_sites_text_stays_text(drafted, pages):
    choices = f'<select name="c"><option value="{escape(ODD)}">x<option>010<option>null</select>'
    inside = f'<label>{escape(ODD)}<input name="a: #b"></label>{choices}<button>Pay {escape(ODD)}</button>'
    draft = drafted({"/café": form(inside, "/café") + form(choices, "/drop")})
    name = draft.routes["POST /café"]
    assert draft.tools[name]["input"]["properties"]["c"]["enum"] == [ODD, "010", "null"]
    assert "evil" not in {*draft.tools, *draft.data}
    with draft.proxy() as url, ToolClient(url) as client:
        client.call(name, a_b="x", c="010")
    assert pages.posted == [("/café", {"a: #b": "x", "c": "010"})]


def test_a_crawl_finds_kinds_of_records_and_the_sign_in(drafted, pages):
    listing = "".join(f'<li><a href="/issues/{number}">An issue</a>' for number in range(1, 50))
    sign_in = form('<input name="u"><input type="password" name="p"><button>Log in</button>', "/login")
    home = '<a href="/issues">Issues</a><a href="/login">In</a>'
    draft = drafted({"/": home, "/issues": listing, "/login": sign_in, "*": "An issue"})
    assert draft.routes == {"GET /issues/{issue_id}": "get_issue", "GET /issues": "list_issues"}
    assert len([address for address in pages.asked if address.startswith("/issues/")]) == 2
    assert "secret, 'p'" in draft.reason("POST /login")
    assert draft.data["login_path"] == "/login"
