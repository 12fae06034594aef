"""What the usage page says of intents, and of the tools that a page registers itself."""

from tests.toolkit.usage.rows import columns
from webmcp_sdk._toolkit.usage.page import render


def test_intents_are_text_in_journeys_and_lists(store, write, call, webmcp):
    said = "Find a <b>hat</b>"
    write(call(intent=said), call(intent=said), call("order", intent="Buy it"), call())
    shown = "Intent: “Find a &lt;b&gt;hat&lt;/b&gt;”"
    for query, times in [({}, 1), ({"show": "journeys"}, 1), ({"show": "calls"}, 2), ({"journey": "j"}, 2)]:
        page = render(store, query)
        assert (page.count(shown), page.count("Buy it"), said in page) == (times, 1, False), query
    assert webmcp("usage")[1].count(f"Intent: “{said}”") == 1


def test_advice_on_a_pages_own_tools_fits_them(write, call, usage):
    write(
        call("inline", source="page", outcome="unconfirmed", rule="result_unseen"),
        call("subscribe", source="form", outcome="unconfirmed", rule="form_unanswered"),
        call("convert", source="page", outcome="unknown", code="server_error", exception="TypeError"),
    )
    fixes = {tool: words for tool, *words in columns(usage()["fixes"], "tool", "evidence", "advice")}
    assert "observe_early=True" in fixes["inline"][1]
    assert "respondWith" in fixes["subscribe"][1]
    assert fixes["convert"][0].startswith("convert broke in the page")
    assert not any(word in str(fixes) for word in ("write", "success="))
