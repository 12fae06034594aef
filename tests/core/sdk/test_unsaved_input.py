"""`navigate` never loses what the person has entered, in Chromium."""

from fastapi.responses import HTMLResponse

from tests.core.sdk.apps import PAGE, Site
from webmcp_sdk import webmcp_tool

FORMS = """<!doctype html><html><head><title>Forms</title></head><body>
<form method=post>
  <textarea id=comment></textarea><input id=title value=Plan><input id=urgent type=checkbox>
  <select id=team><option>Sales<option>Support</select>
</form>
<div id=editor contenteditable>Dear</div>
<input id=controlled oninput="this.defaultValue = this.value">
<input id=search type=search><input id=filter type=checkbox><input id=scripted>
<form method=post><input id=login><input id=password type=password></form>
</body></html>"""
STAYED = "The page was not changed or reloaded, because the user has unsaved input in it."


def site():
    app = Site()
    app.get("/forms")(lambda: HTMLResponse(FORMS))
    app.get("/done")(lambda: HTMLResponse(PAGE))

    @app.post("/save")
    @webmcp_tool(navigate="/done", idempotent=True)
    def save(note: str = ""):
        return {"note": note} if note else {"saved": 1}

    return app


def press(tab, control, key):
    tab.do(tab.page.press(f"#{control}", key))


def test_the_page_stays_while_input_is_unsaved_and_the_agent_is_told(open_tab):
    tab = open_tab(site(), "/forms")
    for control, change, undo in [
        ("comment", "a", "Backspace"),
        ("title", "a", "Backspace"),
        ("editor", "a", "Backspace"),
        ("controlled", "a", "Backspace"),
        ("urgent", "Space", "Space"),
        ("team", "ArrowDown", "ArrowUp"),
    ]:
        press(tab, control, change)
        assert tab.call("save") == {"saved": 1, "note": STAYED}, control
        assert tab.call("save", note="Own") == {"note": "Own", "webmcp_note": STAYED}
        press(tab, control, undo)

    for control in ("search", "login", "password"):
        press(tab, control, "a")
    press(tab, "filter", "Space")
    tab.js("scripted.value = 'by a script'")
    assert tab.call("save") == {"saved": 1}
    tab.do(tab.page.wait_for_url("**/done"))


def test_a_page_that_keeps_its_own_drafts_can_let_the_navigation_go_ahead(open_tab):
    tab = open_tab(site(), "/forms")
    tab.js("document.addEventListener('webmcp:stay', (event) => event.preventDefault())")
    press(tab, "comment", "a")
    assert tab.call("save") == {"saved": 1}
    tab.do(tab.page.wait_for_url("**/done"))
