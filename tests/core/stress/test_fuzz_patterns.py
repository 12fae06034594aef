"""Page patterns are refused or work, and mean the same to Chromium and to `ToolClient`."""

import json
import random

from fastapi.responses import HTMLResponse
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.sdk.apps import PAGE, Site
from webmcp_sdk import ToolDefinitionError, webmcp_tool
from webmcp_sdk.testing import ToolClient

PATTERN_PARTS = [
    "/",
    "/",
    "/",
    "x",
    "é",
    "*",
    "{a}",
    "{b:path}",
    ".",
    "+",
    "(",
    "[",
    "\\",
    "$",
    " ",
    "-",
    "%",
]
PATH_PARTS = ["/", "/", "/", "x", "x", "%C3%A9", "%2F", "%25", "%20", "%0A", "%E9", "x.", "+", "(", "$", "-"]

CALL_EVERY_TOOL = """async () => {
  const context = document.modelContext, results = {};
  for (const tool of await context.getTools()) results[tool.name] = await context.executeTool(tool, {});
  return results;
}"""


def site_with(patterns):
    app = Site()
    for number, pattern in enumerate(patterns):

        async def echo(a: str | None = None, b: str | None = None):
            return {"a": a, "b": b}

        app.get(f"/tools/{number}")(webmcp_tool(name=f"tool{number}", pages=pattern)(echo))
    return app


def is_accepted(pattern):
    try:
        with ToolClient(site_with([pattern])) as client:
            return client.http.get("/_webmcp/tools.js").status_code == 200
    except ToolDefinitionError as error:
        assert repr(pattern) in str(error)
        return False


@settings(max_examples=50)
@given(st.lists(st.sampled_from([*PATTERN_PARTS, "{", "}", "?"]) | st.text(max_size=2)).map("".join))
def test_any_pattern_is_refused_by_name_or_can_be_matched(rest):
    if is_accepted(pattern := "/" + rest):
        assert len(ToolClient(site_with([pattern, "*"]), page="/x/y").tools()) in (1, 2)


def test_chromium_and_the_test_client_agree(open_tab):
    chance = random.Random(1)

    def made_of(parts, count):
        return ["/" + "".join(chance.choices(parts, k=chance.randint(0, 4))) for _ in range(count)]

    usual = ["/{a}", "/{a}/", "/{b:path}", "/x/*", "/{b:path}/{a}", "/{b:path}/*", "/{a}*", "*x", "/*/{a}"]
    app = site_with([*usual, *filter(is_accepted, sorted(set(made_of(PATTERN_PARTS, 50))))])
    app.get("/{anything:path}")(lambda: HTMLResponse(PAGE))
    tab, matches = open_tab(app), 0
    with ToolClient(app) as client:
        for path in ["/x/x/x", "/x%2Fx", "/x/", "/x%E9%20", *made_of(PATH_PARTS, 16)]:
            client.page = tab.goto(path).url + path
            expected = {tool["name"]: client.call(tool["name"]) for tool in client.tools()}
            results = tab.js(CALL_EVERY_TOOL)
            assert {name: json.loads(text) for name, text in results.items()} == expected, path
            matches += len(expected)
    assert matches > 50
    assert tab.errors == []
