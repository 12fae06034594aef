"""Each figure against a count made from the calls themselves, and against the list that it opens."""

import random
import re
import statistics
import time
from collections import Counter, defaultdict
from itertools import pairwise
from urllib.parse import parse_qsl

import pytest
from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse
from selectolax.lexbor import LexborHTMLParser

from tests.toolkit.usage.rows import columns
from webmcp_sdk._core.record import CallRecord
from webmcp_sdk._drivers.usage.recorder import UsageRecorder
from webmcp_sdk._toolkit.usage.page import render

SERVICES = ("shop", "outlet")


def random_call(rng, journey, index, at):
    tool = rng.choice(["search", "search", "add", "pay"])
    revision = "old" if at < time.time() - 3 * 86400 else "new"
    call = CallRecord(
        tool, revision, tool == "search", journey, index, rng.choice(["/", "/hats/7"]), int(at * 1e9)
    )
    call.goal, call.takes_text, call.result_chars = tool == "pay", True, rng.randrange(500)
    luck = rng.random()
    if luck < 0.15:
        call.outcome, call.code, call.refused_by = "not_dispatched", "invalid_arguments", "script"
        call.unknown_arguments, call.invalid_arguments = rng.choice([(("coupon",), ()), ((), ("size",))])
    elif luck < 0.3:
        call.outcome, call.refused_by = "failed", "endpoint"
        call.code, call.status, call.message = rng.choice(
            [("not_found", 404, "None."), ("conflict", 409, "100% gone.")]
        )
    elif luck < 0.35 and tool != "search":
        call.outcome, call.code, call.status, call.exception = "unknown", "server_error", 500, "KeyError"
    elif luck < 0.5 and tool == "search":
        call.empty = True
    return call


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """The store, and each journey's calls in order. Workers write them out of order, in small batches."""
    rng, path, journeys = random.Random(3), tmp_path_factory.mktemp("usage") / "usage.db", {}
    for service in SERVICES:
        for number in range(70):
            name, at = f"j{number:02}", time.time() - rng.uniform(100, 6 * 86400)
            journeys[service, name] = [
                random_call(rng, name, index, at + index) for index in range(rng.randint(1, 6))
            ]
        calls = [call for key, its_calls in journeys.items() if key[0] == service for call in its_calls]
        rng.shuffle(calls)
        recorder = UsageRecorder(path, service)
        recorder.declare(["search", "add", "pay"], ["pay"])
        for number, call in enumerate(calls, 1):
            recorder.record(call)
            if number % 40 == 0 or number == len(calls):
                recorder.flush(30)
    return path, journeys


@pytest.fixture
def report(history, usage):
    return usage("--file", history[0], "--service", "shop")


@pytest.fixture
def journeys(history):
    return [calls for (service, _), calls in history[1].items() if service == "shop"]


def paid(call):
    return call.tool == "pay" and not call.code


def ending(calls):
    return "goal" if any(map(paid, calls)) else calls[-1].code or ("empty" if calls[-1].empty else "ok")


def counts(rows, *names):
    return dict(zip(columns(rows, *names), (row["count"] for row in rows), strict=True))


def test_failures_and_their_reasons(report, journeys):
    failed = [call for calls in journeys for call in calls if call.code]
    assert counts(
        report["reasons"], "tool", "code", "status", "refused_by", "exception", "message"
    ) == Counter(
        (call.tool, call.code, call.status, call.refused_by, call.exception, call.message) for call in failed
    )
    worst = Counter(call.tool for call in failed).most_common(1)
    assert columns([report["most_failing"]], "tool", "failures") == worst
    in_vain = [
        call
        for calls in journeys
        for call in calls
        if call.read_only and (call.empty or call.code == "not_found")
    ]
    assert columns(report["empty_reads"], "count", "not_found") == [
        (len(in_vain), sum(not call.empty for call in in_vain))
    ]


def test_goals(report, journeys):
    ways = [[*map(paid, calls)].index(True) + 1 for calls in journeys if ending(calls) == "goal"]
    (goals,) = report["goals"]
    assert columns([goals], "journeys", "reached", "median_calls") == [
        (70, len(ways), statistics.median_low(ways))
    ]
    stops = Counter((calls[-1].tool, ending(calls)) for calls in journeys if ending(calls) != "goal")
    assert counts(goals["stops"], "tool", "after") == stops
    assert report["totals"]["gave_up"] == sum(ending(calls) not in ("goal", "ok") for calls in journeys)


def test_fixes(report, journeys):
    def trouble(call):
        if call.code == "invalid_arguments":
            return (call.tool, *(("invented", "coupon") if call.unknown_arguments else ("wrong", "size")))
        if call.read_only and (call.empty or call.code == "not_found"):
            return call.tool, "nothing", ""
        return call.code and (call.tool, "unknown" if call.outcome == "unknown" else "failed", call.code)

    affected = Counter(each for calls in journeys for each in set(map(trouble, calls)) if each)
    stopped = Counter(trouble(calls[-1]) for calls in journeys if ending(calls) != "goal")
    assert [fix["count"] for fix in report["fixes"]] == sorted(affected.values(), reverse=True)[:10]
    for fix in report["fixes"]:
        key = (fix["tool"], fix["rule"], fix["subject"])
        assert (fix["count"], fix["stopped"]) == (affected[key], stopped[key])
        assert f"in {affected[key]} journeys; {stopped[key]} stopped there" in fix["evidence"]


def test_revisions(report, journeys):
    found, retries = defaultdict(list), Counter()
    for calls in journeys:
        for call in calls:
            found[call.tool, call.revision].append(call)
        retries.update(
            (b.tool, b.revision) for a, b in pairwise(calls) if a.tool == b.tool and (a.code or a.empty)
        )
    assert len(report["changes"]) == 3
    for change in report["changes"]:
        for side, key in (("before", (change["tool"], "old")), ("after", (change["tool"], "new"))):
            sizes = [call.result_chars for call in found[key] if not call.code]
            assert columns([change[side]], "calls", "failures", "retries", "mean_result_chars") == [
                (len(found[key]), len(found[key]) - len(sizes), retries[key], round(statistics.mean(sizes)))
            ]


def open_link(history, link):
    return LexborHTMLParser(render(history[0], dict(parse_qsl(link[1:].partition("#")[0]))))


def test_every_count_opens_as_many_calls_or_journeys(history):
    checked = 0
    for link in open_link(history, "?").css("a[href*='show=']"):
        text = " ".join(link.text().split())
        if shown := re.search(r"UTC: (\d+) call|%, (\d+) of|chars, of (\d+)|^(\d+)(?: [a-z]+)?$", text):
            heading = open_link(history, link.attributes["href"]).css_first("h1").text()
            assert heading.split()[0] == shown[shown.lastindex], link.html
            checked += 1
    assert checked > 200


@pytest.mark.parametrize(
    ("options", "matches"),
    [
        ([], lambda call: True),
        (["--tool", "add"], lambda call: call.tool == "add"),
        (["--error", "409"], lambda call: call.status == 409),
        (["--error", " keyerror "], lambda call: call.exception),
        (["--error", "%"], lambda call: call.code == "conflict"),
        (
            ["--error", "not_found", "--page", "hats"],
            lambda call: call.code == "not_found" and call.page != "/",
        ),
        (["--journey", "j1"], lambda call: call.journey.startswith("j1")),
    ],
)
@pytest.mark.parametrize("show", ["calls", "journeys"])
def test_paging_through_a_search_finds_each_match_once(history, usage, show, options, matches):
    expected = [key for key, calls in history[1].items() for call in calls if matches(call)]
    expected = sorted(set(expected) if show == "journeys" else expected)
    found, paging = [], []
    while True:
        page = usage("--file", history[0], "--show", show, *options, *paging)
        found += columns(page[show], "service", "id" if show == "journeys" else "journey")
        assert page["total"] == len(expected) > 0
        if not page["next"]:
            break
        paging = ["--before", page["next"]]
    assert sorted(found) == expected


@pytest.mark.parametrize("start", ["", "range=30d&traffic=real&ended=badly", "service=outlet"])
def test_filters_stay_as_they_were_on_the_way_in_and_back(history, start):
    link = "?" + start
    for step in (".answers b a", "a[rel=next]", ".call a", ".top a", ".top a"):
        link = open_link(history, link).css_first(step).attributes["href"]
    assert dict(parse_qsl(link[1:])) == dict(parse_qsl(start))


def test_a_link_of_the_page_opens_in_the_terminal(history, webmcp):
    link = open_link(history, "?").css_first("a[href*='why=']")
    status, printed = webmcp(
        "usage", "--file", history[0], "--link", "https://shop.example/usage" + link.attributes["href"]
    )
    assert status == 0 and printed.startswith(f"{link.text()} calls")
    assert "No tool is called 'ad'" in webmcp("usage", "--file", history[0], "--tool", "ad")[1]


def test_nonsense_in_a_search_finds_nothing(history):
    for query in (
        "from=x&seconds=y",
        "why=%00'",
        "argument=%ff",
        "stopped=1",
        "revision=<b>&before=" + "9" * 40,
    ):
        assert open_link(history, f"?show=calls&{query}").css_first("h1").text().startswith("0 ")


def test_the_failures_card_names_the_tool_with_most_failures(store, write, call):
    write(*(call("pay", code="conflict") for _ in range(3)))
    write(*(call("add", code=code) for code in ("conflict", "timeout", "timeout", "network")))
    card = LexborHTMLParser(render(store, {})).css(".answers .card")[1]
    assert "Most often add: 4 failures, above all timeout." in " ".join(card.text().split())


def test_the_time_that_a_person_takes_to_decline_is_no_latency(write, call, usage):
    write(
        call("pay", ms=10), call("pay", ms=60_000, code="declined"), call("quit", ms=9_000, code="declined")
    )
    assert columns(usage()["tools"], "calls", "p95_ms") == [(2, pytest.approx(10, rel=0.05)), (1, None)]


@pytest.mark.parametrize(
    ("calls", "failures", "chars", "verdicts"),
    [
        (29, 0, 10, ("too few calls",) * 3),
        (100, 0, 10, ("higher", "lower", "lower")),
        (100, 45, 101, ("no clear change",) * 3),
        (200, 160, 900, ("lower", "higher", "higher")),
    ],
)
def test_a_verdict_needs_enough_calls_and_a_clear_difference(
    write, call, usage, webmcp, calls, failures, chars, verdicts
):
    for revision, age, total, failed, size in (("a", 100, 100, 50, 100), ("b", 0, calls, failures, chars)):
        made = [
            call(journey=revision, age=age, code="conflict" if n < failed else None, result_chars=size)
            for n in range(total)
        ]
        for each in made:
            each.revision = revision
        write(*made)
    assert columns(usage()["changes"], "success", "retries", "result_size") == [verdicts]
    assert verdicts[0] in webmcp("usage")[1]


def test_no_view_is_clipped_on_a_phone(history, open_tab):
    app = FastAPI()

    @app.get("/")
    def usage_page(request: Request):
        return HTMLResponse(render(history[0], request.query_params))

    tab = open_tab(app)
    tab.do(tab.page.set_viewport_size({"width": 340, "height": 700}))
    address = tab.page.url.partition("?")[0]
    for query in ("", "?show=calls&verdict=failed", "?show=journeys", "?journey=j01"):
        tab.do(tab.page.goto(address + query))
        too_wide = (
            "[...document.querySelectorAll('html, .card')].filter(e => e.scrollWidth > e.clientWidth).length"
        )
        assert tab.js(too_wide) == 0, query
