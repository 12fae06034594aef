"""A tool that has stopped working heads the fixes, until it works again."""

import random

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.toolkit.usage.rows import columns
from webmcp_sdk._toolkit.usage.page import render
from webmcp_sdk._toolkit.usage.wording import timestamp


def test_drift_is_listed_from_its_first_call_until_a_success(write, call, usage, webmcp):
    refused = {"code": "rejected", "outcome": "not_dispatched", "drift": "field", "drift_argument": "email"}
    first = call("edit", "a", age=300, **refused)
    write(call("edit", "a", age=900), first, call("edit", "b", age=200, **refused))
    write(call("edit", "c", age=100, code="forbidden"), call("edit", "late", age=400), call("search"))
    report = usage()
    since = timestamp(first.started_ns / 1e9)
    assert columns(report["broken"], "tool", "drift", "since", "count") == [("edit", "field", since, 2)]
    assert columns(report["fixes"], "subject") == [("forbidden",)]
    assert (
        "UTC: edit no longer fits the site: its form has no field for the argument email."
        in webmcp("usage")[1]
    )
    assert usage("--error", "no field for")["total"] == 2

    write(call("edit", "d"))
    assert usage()["broken"] == []


def test_a_check_that_finds_the_tool_working_ends_the_entry_but_not_for_real_traffic(write, call, usage):
    write(call(age=60, drift="selector"), call(journey="sample-1"))
    assert (usage()["broken"], len(usage("--traffic", "real")["broken"])) == ([], 1)


@pytest.mark.parametrize("doubt", [{"empty": True}, {"outcome": "unconfirmed"}])
def test_a_jump_in_doubtful_results_is_listed_until_a_success(write, call, usage, doubt):
    write(*(call(journey=f"a{n}", age=900 - n, **doubt if n % 10 == 5 else {}) for n in range(40)))
    run = [call(journey=f"b{n}", age=500 - n, **doubt) for n in range(6)]
    write(*run[:3])
    assert usage()["broken"] == []
    write(*run[3:])
    [entry] = usage()["broken"]
    assert (entry["since"], entry["drift"]) == (timestamp(run[0].started_ns / 1e9), None)
    assert entry["evidence"].endswith("in 6 of 6 calls. Before, it was 10%.")
    write(call(journey="c"))
    assert usage()["broken"] == []


def test_what_is_usual_for_a_tool_is_no_jump(write, call, usage):
    chance = random.Random(1)
    for batch in range(10):
        ages = range(3000 - 40 * batch, 2960 - 40 * batch, -1)
        write(
            *(call("search", f"j{age}", age=age, empty=chance.random() < 0.4) for age in ages),
            *(call("note", f"j{age}", age=age, outcome="unconfirmed") for age in ages),
        )
        assert usage()["broken"] == []


def test_one_agent_that_searches_in_vain_is_no_jump(write, call, usage):
    write(*(call(journey=f"a{n}", age=900 - n) for n in range(40)))
    write(*(call(journey="b", age=500 - n, empty=True) for n in range(8)))
    assert usage()["broken"] == []


def test_what_only_a_check_has_found_is_listed_though_its_calls_are_not_counted(store, write, call, webmcp):
    write(call(journey="sample-check", drift="selector"))
    assert "search no longer fits the site" in webmcp("usage")[1]
    link = LexborHTMLParser(render(store, {})).css_first(".broken a").attributes["href"]
    assert webmcp("usage", "--link", link)[1].startswith("1 call ")
