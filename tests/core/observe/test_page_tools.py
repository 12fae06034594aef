"""The tools and declarative forms that a site registers itself, in Chromium."""

import pytest
from fastapi.responses import HTMLResponse

from tests.browser import Tab
from tests.core.sdk.apps import Site
from tests.servers import serving, wait_until

PAGE = """<!doctype html><html><head><meta charset=utf-8><title>Shop</title><script>
const add = (name, execute, more) =>
    document.modelContext.registerTool({ name, description: "For Margaret.", execute, ...more });
add("inline", () => ({ isError: true }));
</script></head><body>
<form toolname=answer tooldescription=d toolautosubmit><input name=kind required><input name=matches></form>
<form toolname=ask tooldescription=d><input name=kind required><button>Send</button></form>
<form toolname=leave tooldescription=d toolautosubmit method=post action=/refuse><input name=kind></form>
<div id=open></div><div id=closed></div>
<script>
const ANSWERS = {
    good: async () => ({ card: "4111 1111" }),
    error: async () => ({ isError: true, error: "Sorry, Margaret." }),
    reject: async () => { throw new RangeError("Sorry, Margaret.") },
};
function answer(event) {
    event.preventDefault();
    const kind = event.target.kind.value;
    event.target.kind.value = "";
    if (event.agentInvoked && ANSWERS[kind]) event.respondWith(ANSWERS[kind]());
}
for (const mode of ["open", "closed"]) {
    const root = document.getElementById(mode).attachShadow({ mode });
    root.innerHTML = `<form toolname=${mode} tooldescription=d toolautosubmit>
        <input name=kind required></form>`;
    root.firstChild.onsubmit = answer;
}
document.forms[0].onsubmit = document.forms[1].onsubmit = answer;
</script></body></html>"""

# Starts a call as an agent in the page would, and does not wait for its end.
BEGIN = """async ([name, input]) => {
    const tools = document.modelContext, tool = (await tools.getTools()).find((tool) => tool.name == name);
    window.cancel = new AbortController();
    const activated = new Promise((resolve) => tools.addEventListener("toolactivated", () => resolve()));
    window.ending = tools.executeTool(tool, input, { signal: cancel.signal }).catch((error) => error.name);
    await activated;
}"""


class Visit:
    def __init__(self, app, tab):
        self.app, self.tab, self._seen = app, tab, 0

    def load(self):
        self.tab.goto("/?customer=Margaret")
        wait_until(lambda: self.tab.js("performance.getEntries().some((each) => /calls=/.test(each.name))"))
        return self

    def begin(self, name, /, **arguments):
        self.tab.js(BEGIN, [name, arguments])

    def span(self):
        """The attributes of the one span that has come since this was last asked."""
        self._seen += 1
        spans = self.app.spans(self._seen)
        assert len(spans) == self._seen
        # The space keeps the card's digits from matching a random id or a time.
        assert not any(text in spans[-1].to_json() for text in ("Margaret", "4111 1111"))
        return spans[-1].attributes

    def ending(self):
        """The source and the outcome of that span, and what it has of a code, a rule and an exception."""
        span = self.span()
        keys = ("webmcp.source", "webmcp.outcome", "error.type", "webmcp.rule", "exception.type")
        return " ".join(span[key] for key in keys if key in span)


@pytest.fixture(scope="module")
def shared_visit(native_browser, tmp_path_factory):
    app = Site(PAGE, store=f"sqlite:///{tmp_path_factory.mktemp('store')}/ledger.db")
    app.post("/refuse")(lambda: HTMLResponse("<!doctype html>No.", 422))
    with serving(app) as url:
        context = native_browser.do(native_browser.playwright.new_context())
        yield Visit(app, Tab(native_browser, context, url))
        native_browser.do(context.close())


@pytest.fixture
def visit(shared_visit):
    return shared_visit.load()


def test_a_tools_outcome_comes_from_what_it_returns_or_throws(visit):
    cases = {
        "({ card: '4111 1111' })": "page ok",
        "Promise.resolve('Done.')": "page ok",
        "undefined": "page ok",
        "({ isError: true, content: [{ text: 'Margaret' }] })": "page failed rejected error_result",
        "Promise.resolve({ isError: true, code: 'not_found' })": "page failed not_found error_result",
        "JSON.stringify({ isError: true, code: 'Margaret' })": "page failed rejected error_result",
        "({ success: false })": "page unconfirmed doubtful_result",
        "({ error: 'Sorry, Margaret.' })": "page unconfirmed doubtful_result",
        "null.card": "page unknown server_error TypeError",
        "Promise.reject(new DOMException('Margaret', 'DataError'))": "page unknown server_error DataError",
        "Promise.reject({ name: 'Margaret' })": "page unknown server_error Error",
        "({ then: (resolve) => resolve(window.runs = (window.runs ?? 0) + 1) })": (
            "page unconfirmed result_unseen"
        ),
    }
    for number, (returned, expected) in enumerate(cases.items()):
        visit.tab.js(f"add('tool_{number}', () => {returned})")
        visit.begin(f"tool_{number}", customer="Margaret")
        assert visit.ending() == expected, returned
    assert visit.tab.js("runs") == 1


def test_a_span_has_its_tool_its_place_and_its_duration(visit):
    visit.tab.js("add('slow', () => new Promise((resolve) => setTimeout(resolve, 60, { found: 2 })))")
    assert visit.tab.call("slow") == {"found": 2}
    first = visit.span()
    span = visit.app.spans()[-1]
    assert (span.name, first["webmcp.page"]) == ("execute_tool slow", "/")
    assert span.end_time - span.start_time >= 50_000_000

    visit.begin("inline")
    second = visit.span()
    assert (second["webmcp.outcome"], second["webmcp.rule"]) == ("unconfirmed", "result_unseen")
    assert second["session.id"] == first["session.id"]
    assert second["webmcp.call.index"] == first["webmcp.call.index"] + 1


def test_a_call_that_is_cancelled_or_outlasted_by_its_page_is_not_ok(visit):
    visit.tab.js("add('wait', (_, { signal }) => new Promise((_, reject) => (signal.onabort = reject)))")
    visit.begin("wait")
    visit.tab.js("cancel.abort()")
    assert visit.ending() == "page unknown cancelled Error"
    visit.begin("wait")
    visit.load()
    assert visit.ending() == "page unconfirmed result_unseen"


@pytest.mark.parametrize("name", ["answer", "open"])
def test_a_form_is_ok_only_if_it_responds_so(visit, name):
    for arguments, expected in [
        ({"kind": "good"}, "form ok"),
        ({}, "form not_dispatched invalid_arguments"),
        ({"kind": "error"}, "form failed rejected error_result"),
        ({"kind": "good", "invented": 1}, "form not_dispatched invalid_arguments"),
        ({"kind": "reject"}, "form unknown server_error RangeError"),
        ({"kind": "silent"}, "form unknown server_error no_response"),
    ]:
        visit.begin(name, **arguments)
        assert visit.ending() == expected, arguments


def test_a_closed_shadow_root_shows_only_what_its_form_responds(visit):
    visit.begin("closed", kind="error")
    assert visit.ending() == "form failed rejected error_result"
    visit.begin("closed")
    assert visit.ending() == "page unconfirmed result_unseen"


def test_a_form_that_loads_another_page_is_unconfirmed(visit):
    visit.begin("leave", kind="any")
    assert visit.ending() == "form unconfirmed form_unanswered"
    visit.tab.do(visit.tab.page.wait_for_url("**/refuse"))


def test_a_form_that_waits_for_the_person_ends_with_what_they_do(visit):
    press = "document.querySelector('button').click()"
    for arguments, action, expected in [
        ({"kind": "good"}, press, "form ok"),
        ({}, press, "form not_dispatched invalid_arguments"),
        ({"invented": 1}, "", "form not_dispatched invalid_arguments"),
        ({"kind": "good"}, "document.forms[1].reset()", "form not_dispatched cancelled"),
        ({"kind": "good"}, "cancel.abort()", "form not_dispatched cancelled"),
        ({"kind": "good"}, "location.reload()", "form unconfirmed form_unanswered"),
    ]:
        visit.begin("ask", **arguments)
        visit.tab.js(f"new Promise((resolve) => setTimeout(resolve, 20)).then(() => {{ {action} }})")
        assert visit.ending() == expected, (arguments, action)


def test_a_call_is_reported_even_if_the_second_script_never_comes(open_tab):
    app = Site(PAGE)
    app.get("/blank")(lambda: "")
    tab = open_tab(app, "/blank")
    tab.do(tab.page.route("**/*calls=*", lambda route: route.abort()))
    visit = Visit(app, tab.goto("/"))
    tab.js("document.forms[2].addEventListener('submit', (event) => event.preventDefault())")
    visit.begin("leave")
    tab.js("dispatchEvent(new Event('pagehide'))")
    assert visit.ending() == "form unconfirmed result_unseen"
