"""An agent can read all of a result that was cut, and cannot write back only its start."""

import json
import random
import re

import pytest
from fastapi import Body
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.sdk.apps import PAGE, Site, failed
from webmcp_sdk import webmcp_tool
from webmcp_sdk.testing import ToolClient


def prose(seed, length):
    words = random.Random(seed).choices(["wren", "owl", "heron", "marsh", "nest", "dusk", "reed\n"], k=length)
    return " ".join(words)[:length]


def wiki(page=PAGE, **options):
    app = Site(page, **options)
    app.pages = {1: prose(1, 40_713), 2: "Short."}

    @app.get("/pages/{id}")
    @webmcp_tool
    def read_page(id: int):
        return {"id": id, "text": app.pages[id]}

    @app.put("/pages/{id}")
    @webmcp_tool
    def save_page(id: int, text: str = Body(embed=True)):
        app.pages[id] = text
        return {"saved": id}

    return app


def cursor_in(result):
    offer = re.search(r'add "(\w+)": "([^"]+)"', result.get("truncated", ""))
    return offer and {offer[1]: offer[2]}


def parts_of(agent, name, **arguments):
    parts = [agent.call(name, **arguments)]
    while cursor := cursor_in(parts[-1]):
        parts.append(agent.call(name, **arguments, **cursor))
    return parts


@pytest.fixture(params=["browser", "ToolClient"])
def visit(request, open_tab):
    app = wiki()
    if request.param == "browser":
        yield app, open_tab(app)
    else:
        with ToolClient(app) as client:
            yield app, client


def test_an_edit_of_a_cut_text_waits_until_the_agent_has_read_all_of_it(visit):
    app, agent = visit
    original = app.pages[1]
    start = agent.call("read_page", id=1)["text"]
    for text in (start.replace("wren", "Wren", 1), start[:4_000], start.upper(), start + prose(2, 30_000)):
        assert failed(agent.call("save_page", id=1, text=text)) == ("invalid_arguments", "not_dispatched")
    assert app.pages[1] == original
    assert agent.call("save_page", id=2, text=prose(3, 20_000).upper()) == {"saved": 2}
    assert agent.call("save_page", id=2, text=f"I agree with this: {start[:200]}") == {"saved": 2}

    whole = "".join(part["text"] for part in parts_of(agent, "read_page", id=1))
    assert whole == original
    agent.call("read_page", id=1)
    assert agent.call("save_page", id=1, text=whole + " Signed.") == {"saved": 1}
    assert app.pages[1] == original + " Signed."


def test_parts_of_two_versions_are_never_joined(visit):
    app, agent = visit
    cursor = cursor_in(agent.call("read_page", id=1))
    app.pages[1] = "A new first line. " + app.pages[1]
    assert failed(agent.call("read_page", id=1, **cursor)) == ("conflict", "failed")
    app.pages[1] = "Now short."
    assert failed(agent.call("read_page", id=1, **cursor)) == ("conflict", "failed")
    assert failed(agent.call("read_page", id=1, continue_from="9-9-9-00")) == ("conflict", "failed")
    assert failed(agent.call("read_page", id=1, continue_from="é")) == ("invalid_arguments", "not_dispatched")


def test_the_cursor_joins_the_schema_once_offered_and_another_tab_is_guarded_too(open_tab):
    tab = open_tab(wiki())
    assert list(tab.tools()["read_page"]["inputSchema"]["properties"]) == ["id"]
    start = tab.call("read_page", id=1)["text"]
    assert list(tab.tools()["read_page"]["inputSchema"]["properties"]) == ["id", "continue_from"]
    assert tab.sibling().call("save_page", id=1, text=start)["outcome"] == "not_dispatched"
    assert "wren" not in tab.js("JSON.stringify([localStorage, sessionStorage])")


def test_a_client_tool_is_read_to_its_end(open_tab):
    text = prose(4, 40_000)
    app = wiki(PAGE + f"<script>webmcpHandlers = {{draft: () => ({{text: {json.dumps(text)}}})}}</script>")
    app.webmcp.client_tool("draft", description="The text in the editor.", read_only=True)
    tab = open_tab(app)
    assert tab.call("save_page", id=2, text=tab.call("draft")["text"])["outcome"] == "not_dispatched"
    first, *later = parts_of(tab, "draft")
    assert first["text"] + json.loads("".join(part["json"] for part in later))["text"] == text
    assert tab.call("save_page", id=2, text=text) == {"saved": 2}


def letters_in(value):
    if isinstance(value, dict | list):
        return "".join(map(letters_in, value.values() if isinstance(value, dict) else value))
    return str(value)


def test_the_parts_of_any_result_hold_all_of_it_once():
    app, answer = Site(max_result_chars=400), {}
    app.get("/any")(webmcp_tool(name="read")(lambda: answer["value"]))
    leaves = st.integers(0, 99) | st.builds(prose, st.integers(0, 9), st.sampled_from([0, 5, 70, 500]))
    values = st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.sampled_from("abcde"), inner),
        max_leaves=15,
    )
    with ToolClient(app) as client:

        @settings(max_examples=60)
        @given(values)
        def check(value):
            answer["value"] = {"value": value}
            parts = parts_of(client, "read")
            assert all(len(json.dumps(part, separators=(",", ":"))) <= 400 for part in parts)
            given_letters = letters_in([part.get("value", "") for part in parts])
            assert sorted(given_letters) == sorted(letters_in(value))

        check()
