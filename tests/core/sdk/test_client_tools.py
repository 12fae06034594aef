"""Tools that the page handles, and declarative forms, in Chromium."""

import json

import pytest
from pydantic import BaseModel, Field

from tests.core.sdk.apps import INVALID, PAGE, Site, failed

HANDLERS = """<script>
    window.webmcpHandlers = {
        zoom: (input) => input,
        odd: ({ kind }) => ({
            nothing() {},
            text: () => "done",
            big: () => ({ id: 9007199254740993n }),
            long: () => ({ items: Array(5000).fill({ text: "0123456789" }), total: 5000 }),
            refuse: () => ({ isError: true, code: "not_found", error: "No such layer." }),
            crash() { throw new Error("secret"); },
            hang: () => new Promise(() => {}),
        })[kind](),
    };
</script>"""
FORM = """
    <form toolname="subscribe" tooldescription="Get the newsletter." toolautosubmit
          onsubmit="event.preventDefault();
                    if (event.agentInvoked) event.respondWith(Promise.resolve({ done: true }))">
      <input name="email"><button>Subscribe</button>
    </form>"""


class Zoom(BaseModel):
    level: int = Field(ge=1, le=20)
    layer: str = Field("roads", pattern="^[a-z]+$")


def site():
    app = Site(PAGE + HANDLERS + FORM)
    app.webmcp.client_tool("zoom", description="Zoom the map.", input=Zoom)
    kind = {"type": "object", "properties": {"kind": {"type": ["string", "null"]}}}
    app.webmcp.client_tool("odd", description="Misbehave.", input=kind, timeout=1)
    app.webmcp.client_tool("absent", description="Has no handler.")
    return app


def test_the_same_validation_and_telemetry(open_tab):
    app = site()
    tab = open_tab(app)
    assert tab.call("zoom", level="3") == {"level": 3, "layer": "roads"}
    result = tab.call("zoom", level=21, layer="A", levle=1)
    assert failed(result) == INVALID
    assert (
        result["error"]
        == "level: must be at most 20; layer: must match ^[a-z]+$; levle: unknown (did you mean level?)."
    )
    assert app.outcomes(2) == [("zoom", "ok", None), ("zoom", *reversed(INVALID))]
    refusal = next(span.attributes for span in app.spans() if "error.type" in span.attributes)
    assert (refusal["webmcp.arguments.invalid"], refusal["webmcp.arguments.unknown"]) == (
        ("level", "layer"),
        ("levle",),
    )


class Filter(BaseModel):
    words: str = ""
    tags: list[str] = []
    limits: dict[str, int] = {}


@pytest.mark.parametrize("input", [Filter, Filter.model_json_schema()], ids=["model", "schema"])
def test_a_handler_gets_defaults_that_are_empty(open_tab, input):
    app = Site()
    app.webmcp.client_tool("echo", input=input)
    tab = open_tab(app)
    tab.js("() => { window.webmcpHandlers = {echo: (input) => input}; }")
    assert tab.call("echo") == {"words": "", "tags": [], "limits": {}}


def test_the_same_results(open_tab):
    tab = open_tab(site())
    assert tab.call("odd", kind="nothing") == {"ok": True}
    assert tab.call("odd", kind="text") == {"result": "done"}
    assert tab.call("odd", kind="big") == {"id": "9007199254740993"}
    long = tab.call("odd", kind="long")
    assert 15_000 < len(json.dumps(long, separators=(",", ":"))) <= 16_000
    assert (long["total"], long["items"][-1], "Narrow" in long["truncated"]) == (
        5000,
        {"text": "0123456789"},
        True,
    )
    assert failed(tab.call("odd", kind="refuse")) == ("not_found", "failed")
    crash = tab.call("odd", kind="crash")
    assert (failed(crash), "secret" in crash["error"]) == (("server_error", "unknown"), False)
    assert failed(tab.call("odd", kind="hang")) == ("timeout", "unknown")
    assert failed(tab.call("absent")) == ("unavailable", "not_dispatched")


def test_an_agents_form_submission_is_a_span_and_a_persons_is_not(open_tab):
    app = site()
    tab = open_tab(app)
    tab.do(tab.page.get_by_role("button", name="Subscribe").click())
    assert tab.call("subscribe", email="a@b.test") == {"done": True}
    assert app.outcomes(1) == [("subscribe", "ok", None)]
    assert app.spans()[0].attributes["webmcp.call.index"] == 1
