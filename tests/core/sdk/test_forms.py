"""`form_page`, `fixed` and `send` submit what a browser would, in Chromium and through ToolClient alike."""

import pytest
from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse

from tests.core.sdk.apps import CANCEL_AT_RESULT, INVALID, Site, failed, temporary_store

EDIT = """
<form action="/search"><input name="title"></form>
<form id="edit" method="post" action="/save?next=%2Fhome" ENCTYPE>
  <input type="hidden" name="id" value="7"><input type="hidden" name="action" value="edit">
  <input type="hidden" name="elements" value="3">
  <input name="title" value="Caf&eacute; &amp; bar">
  <textarea name="body">\nline one\nline two</textarea>
  <input type="checkbox" name="public" checked><input type="checkbox" name="pinned" value="y">
  <input type="hidden" name="mail" value="0"><input type="checkbox" name="mail" value="1" checked>
  <input type="checkbox" name="tags" value="a" checked><input type="checkbox" name="tags" value="b">
  <input type="radio" name="size" value="s"><input type="radio" name="size" value="m" checked>
  <select name="queue"><option disabled>Pick</option><option> First  one </option><option>2</option></select>
  <select name="owners" multiple><option selected>x<option>y<option selected>z</select>
  <input name="off" value="1" disabled><input name="number" value="9" readonly>
  <fieldset disabled><input name="frozen" value="1"></fieldset>
  <input type="hidden" name="form-0-id" value="4"><input type="file" name="photo">
  <input name="elsewhere" form="other" value="1"><noscript><input name="nojs" value="1"></noscript>
  <button name="status" value="close">Close</button><input type="submit" name="go" value="Save">
</form>
<input name="outside" form="edit" value="out">"""
SIGN_IN = '<form method="post" action="/save"><input name="u"><input type="password" name="p"></form>'
PAGES = {
    "plain": EDIT,
    "multipart": EDIT.replace("ENCTYPE", 'enctype="multipart/form-data"'),
    "none": '<p class="error">This ticket\n is <b>locked</b>.</p>',
    "twice": '<form method="post" action="/save"><input name="title"></form>' * 2,
    "two_routed": '<form method="post" action="/save"><input name="other"></form>'
    '<form method="post" action="/save"><input name="title"><input name="own" value="1"></form>',
    "unrouted": '<form method="post" action="/a"><input name="q"></form>'
    '<form method="post" action="/b"><input name="title"><input name="own" value="1"></form>',
    "locked": '<form method="post" action="/save"><textarea name="title" readonly>Old</textarea></form>',
    "denied": SIGN_IN,
}
TEXT, FLAG, TEXTS = {"type": "string"}, {"type": "boolean"}, {"type": "array", "items": {"type": "string"}}

app = Site(store=temporary_store(), login_path="/login")
received = []
app.get("/login")(lambda: HTMLResponse("<p>Sign in with your provider."))


@app.middleware("http")
async def trusted_types(request, call_next):
    response = await call_next(request)
    response.headers["Content-Security-Policy"] = "require-trusted-types-for 'script'; trusted-types 'none'"
    return response


@app.get("/pages/{kind}")
def page(kind: str):
    if kind == "private":
        return RedirectResponse("/login?next=/pages/private")
    return HTMLResponse("<!doctype html>" + PAGES.get(kind, ""), 200 if kind in PAGES else 404)


async def save(request: Request):
    items = (await request.form()).multi_items()
    received.append(
        [[name, value if isinstance(value, str) else {"file": value.filename}] for name, value in items]
    )
    return {"type": request.headers["content-type"].split(";")[0], "query": request.url.query}


def expose(path, name, fields, **options):
    app.post(path)(save)
    app.webmcp.expose(
        "POST",
        path,
        name=name,
        input={"type": "object", "properties": fields, "required": [*{"kind"} & {*fields}]},
        **options,
    )


FIELDS = {
    "kind": TEXT,
    "title": TEXT,
    "body": TEXT,
    "public": FLAG,
    "pinned": FLAG,
    "mail": FLAG,
    "tags": TEXTS,
}
FIELDS |= {"size": TEXT, "queue": TEXT, "owners": TEXTS, "number": TEXT, "frozen": TEXT}
expose("/save", "edit", FIELDS, form_page="/pages/{kind}")
app.webmcp.expose(
    "POST",
    "/save",
    name="retitle",
    input={"type": "object", "properties": {"kind": TEXT, "title": TEXT}, "required": ["kind"]},
    form_page="/pages/{kind}",
    errors=".error",
)
expose("/close", "close", {}, form_page="/pages/plain", form_selector="#edit", fixed={"status": "close"})
expose("/note", "note", {"text": TEXT}, send="multipart", fixed={"do[save]": 1})


def submitted_by_chromium(tab, kind):
    person = tab.sibling(f"/pages/{kind}")
    with_no_button = "HTMLFormElement.prototype.submit.call(document.getElementById('edit'))"
    person.js(with_no_button)
    person.do(person.page.wait_for_url("**/save*"))
    person.do(person.page.close())
    return received[-1]


@pytest.mark.parametrize(
    ("kind", "media_type"),
    [("plain", "application/x-www-form-urlencoded"), ("multipart", "multipart/form-data")],
)
def test_an_untouched_form_goes_as_chromium_submits_it(agent, tab, kind, media_type):
    expected = submitted_by_chromium(tab, kind)
    assert ["outside", "out"] in expected
    received.clear()
    assert agent.call("edit", kind=kind) == {"type": media_type, "query": "next=%2Fhome"}
    assert received == [expected]


def test_arguments_are_laid_over_the_form(agent):
    changes = {"title": "New", "body": "a\nb", "public": False, "pinned": True, "mail": False}
    agent.call("edit", kind="plain", **changes, tags=["b"], size="s", owners=[], queue=None)
    assert received[-1] == [
        *(["id", "7"], ["action", "edit"], ["elements", "3"], ["title", "New"], ["body", "a\r\nb"]),
        *(["pinned", "y"], ["mail", "0"], ["tags", "b"], ["size", "s"], ["queue", "First one"]),
        *(["number", "9"], ["form-0-id", "4"], ["photo", ""], ["outside", "out"]),
    ]


def test_only_a_fixed_button_is_sent(agent):
    agent.call("close")
    assert [pair for pair in received[-1] if pair[0] in ("status", "go")] == [["status", "close"]]


def test_multipart_without_a_page(agent):
    assert agent.call("note", text='a "b" é')["type"] == "multipart/form-data"
    assert received[-1] == [["text", 'a "b" é'], ["do[save]", "1"]]


@pytest.mark.parametrize("kind", ["two_routed", "unrouted"])
def test_the_tools_fields_pick_the_form(agent, kind):
    agent.call("retitle", kind=kind, title="New")
    assert received[-1] == [["title", "New"], ["own", "1"]]


@pytest.mark.parametrize(
    ("kind", "code", "error"),
    [
        ("none", "rejected", "The page has no form for this tool. This ticket is locked."),
        ("twice", "rejected", "The page has several forms for this tool."),
        ("locked", "forbidden", "The form's field title is read-only."),
        ("gone", "not_found", "The form's page answered with status 404."),
        ("private", "unauthenticated", "The visitor must sign in first."),
        ("denied", "unauthenticated", "The visitor must sign in first."),
    ],
)
def test_what_no_person_could_submit_is_not_sent(agent, kind, code, error):
    received.clear()
    result = agent.call("retitle", kind=kind, title="New")
    assert (failed(result), result["error"], received) == ((code, "not_dispatched"), error, [])


@pytest.mark.parametrize("change", [{"number": "1"}, {"frozen": "2"}, {"queue": "Pick"}])
def test_a_field_or_choice_out_of_a_persons_reach_is_refused(agent, change):
    assert failed(agent.call("edit", kind="plain", **change)) == ("forbidden", "not_dispatched")


def test_an_argument_cannot_lead_to_another_page(agent):
    assert failed(agent.call("edit", kind="..")) == INVALID


@pytest.mark.parametrize("form_after", ["changed", "gone"])
def test_a_repeat_after_a_lost_result_is_one_write(open_tab, form_after):
    site, writes = Site(), []

    @site.get("/edit")
    def edit():
        if writes and form_after == "gone":
            return HTMLResponse("Gone", 404)
        return HTMLResponse(
            f'<form method="post" action="/save"><input name="version" value="{len(writes)}"></form>'
        )

    @site.post("/save")
    async def write(request: Request):
        writes.append(dict(await request.form()))
        return {"saved": True}

    site.webmcp.expose("POST", "/save", name="save", input={"type": "object"}, form_page="/edit")
    tab = open_tab(site)
    assert tab.js(CANCEL_AT_RESULT, ["save", {}]) == "AbortError"
    assert tab.call("save") == {"saved": True, "replayed": True}
    assert writes == [{"version": "0"}]
