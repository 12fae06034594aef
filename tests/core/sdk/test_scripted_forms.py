"""Forms and links that a page's script completes, in Chromium and through ToolClient alike."""

import pytest
from fastapi import Request
from fastapi.responses import HTMLResponse

from tests.core.sdk.apps import Site, temporary_store

FORM = """<form method="post" action="/save"><input name="hours" value="4">
    <div class="editor"><script type="text/template">Salt &amp; sand\n\n&gt; dry</script></div></form>"""
SCRIPT = {"X-Requested-With": "XMLHttpRequest"}
TEXT = {"type": "string"}

app = Site(store=temporary_store())
shown = {}
received = []


@app.get("/dialog")
def dialog(request: Request):
    return HTMLResponse(shown["page"] if "x-requested-with" in request.headers else "")


async def act(request: Request):
    received.append((await request.body()).decode() or request.url.query)
    return HTMLResponse("<p class=done>Done")


app.add_route("/save", act, ["POST"])
app.add_route("/close", act, ["GET"])
WRITE = {"description": "Change it.", "idempotent": True, "form_page": "/dialog", "success": ".done"}
WRITE["form_headers"] = SCRIPT
app.webmcp.expose(
    "POST",
    "/save",
    name="save",
    input={"type": "object", "properties": {"body": TEXT, "hours": TEXT}},
    rename={"text": "body"},
    scripted_fields=["body"],
    **WRITE,
)
app.webmcp.expose("GET", "/close", name="close", read_only=False, **WRITE)
app.webmcp.expose(
    "GET", "/dialog", name="read", description="Read it.", headers=SCRIPT, extract={"text": ".editor script"}
)


def test_a_scripted_field_is_sent_beside_the_forms_present_values(agent):
    shown["page"] = FORM
    agent.call("save", text="Dry")
    assert received.pop() == "hours=4&body=Dry"
    agent.call("save", hours="5")
    assert received.pop() == "hours=5"


def test_a_template_gives_its_text_as_an_editor_would_show_it(agent):
    shown["page"] = FORM
    assert agent.call("read")["text"] == "Salt & sand\n\n> dry"


@pytest.mark.parametrize("given", ["/close?token=k&amp;sure=1", r'{"url": "\/close?token=k&amp;sure=1"}'])
def test_an_address_in_a_data_attribute_counts_as_a_link(agent, given):
    shown["page"] = f"<div data-other='/open?token=z'></div><div data-params='{given}'></div>"
    agent.call("close")
    assert received.pop() == "token=k&sure=1"
