"""A form call goes by what the page shows a person, in Chromium and through ToolClient alike."""

import pytest
from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse

from tests.core.sdk.apps import INVALID, Site, failed, temporary_store

SIGN_IN = '<form method="post" action="/in"><input name="user"><input type="password" name="pass"></form>'
LIST = """<select name="size"><option value="1">Small<option value="2">Extra  large<option value="3">Odd
    <option value="4">Odd<option value="5">1<option value="6">40<option value="7">b<option>b</select>"""
RADIOS = """<label><input type="radio" name="size" value="1"> Small</label>
    <input type="radio" name="size" value="2" id="xl"><label for="xl">Extra large</label>"""

app = Site(store=temporary_store())
shown = {}
received = []

app.get("/form")(lambda: HTMLResponse(shown["page"]))


async def save(request: Request):
    received.append((await request.body()).decode())
    return HTMLResponse("<p class=saved>Saved")


app.add_route("/save", save, ["POST"])
for name, options in {"choose": {}, "choose_in": {"form_selector": "#edit"}}.items():
    app.webmcp.expose(
        "POST",
        "/save",
        name=name,
        description="Save.",
        idempotent=True,
        input={"type": "object", "properties": {"size": {"type": "string"}}},
        form_page="/form",
        success=".saved",
        **options,
    )


app.add_route("/back", lambda request: RedirectResponse(request.headers["referer"], 303), ["POST"])
app.webmcp.expose(
    "POST",
    "/back",
    name="save_and_return",
    description="Save.",
    idempotent=True,
    input={"type": "object", "properties": {"size": {"type": "string"}}},
    form_page="/form?step=zwölf",
    success="/form?step=zwölf",
)


def show(inner, more=""):
    received.clear()
    shown["page"] = f'{more}<form id="edit" method="post" action="/save">{inner}</form>'


@pytest.mark.parametrize(
    ("controls", "given", "sent"),
    [
        (LIST, "extra large", "2"),
        (LIST, "1", "1"),
        (LIST, "b", "b"),
        (RADIOS, "Small", "1"),
        (RADIOS, "Extra large", "2"),
    ],
)
def test_a_label_picks_its_choice_unless_it_is_a_value(agent, controls, given, sent):
    show(controls)
    agent.call("choose", size=given)
    assert received == [f"size={sent}"]


@pytest.mark.parametrize("given", ["Odd", "40", "Huge"])
def test_a_doubtful_choice_is_refused_with_the_labels(agent, given):
    show(LIST)
    result = agent.call("choose", size=given)
    assert (failed(result), received) == (INVALID, [])
    assert result["error"].startswith('size: the form offers only "1" (Small), "2" (Extra large), "3" (Odd)')


@pytest.mark.parametrize("tool", ["choose", "choose_in"])
def test_a_form_that_is_only_text_beside_a_sign_in_asks_for_one(agent, tool):
    show('Size: small <input type="hidden" name="template" value="item">', SIGN_IN)
    assert (failed(agent.call(tool, size="1")), received) == (("unauthenticated", "not_dispatched"), [])


def test_a_renamed_field_beside_a_sign_in_is_still_named(agent):
    show('<input name="width">', SIGN_IN)
    assert agent.call("choose", size="1")["error"] == "The form has no field size."


def test_a_redirect_back_leads_to_the_forms_page(agent):
    shown["page"] = '<form method="post" action="/back"><input name="size"></form>'
    result = agent.call("save_and_return", size="1")
    assert (result.get("outcome"), result["page"]) == (None, "/form")
