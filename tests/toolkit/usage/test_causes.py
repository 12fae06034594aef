"""The page says why calls fail or stay unconfirmed, without any of the site's text."""

import inspect
from urllib.parse import parse_qsl

import pytest
from fastapi import FastAPI, HTTPException
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field
from selectolax.lexbor import LexborHTMLParser

from tests.toolkit.usage.rows import columns
from webmcp_sdk import webmcp_tool
from webmcp_sdk._toolkit.usage.page import render
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient


class Booking(BaseModel):
    patient: str
    day: str = Field("mon", pattern="^(mon|tue)$", json_schema_extra=lambda schema: schema.pop("pattern"))


def take_slot(patient):
    if patient == "Margaret":
        raise HTTPException(409, f"{patient} already has an oncology appointment.")
    raise HTTPException(409, f"{patient} owes us money.")


def clinic(description="Book a visit.", success=None, **settings):
    app = FastAPI()
    WebMCP(app, usage=True, service_name="clinic", **settings)

    @app.post("/book")
    @webmcp_tool(goal=True, description=description)
    def book(booking: Booking):
        if booking.patient != "Ada":
            take_slot(booking.patient)
        return {"number": 1}

    @app.post("/notes")
    @webmcp_tool(goal=True, success=success)
    def add_note(text: str):
        return HTMLResponse('<main><p class="saved">Notes</p></main>')

    @app.post("/pay")
    @webmcp_tool
    def pay():
        return {"success": False}

    return app


@pytest.fixture
def page(store):
    return lambda link="?": LexborHTMLParser(render(store, dict(parse_qsl(link[1:]))))


def words(node):
    return " ".join(node.text().split())


def card(page, title):
    return next(card for card in page.css("section.card") if words(card).startswith(title))


@pytest.fixture
def refused(store):
    with ToolClient(clinic()) as agent:
        for patient in ("Margaret", "Margaret", "Bob"):
            agent.call("book", patient=patient)
        agent.call("book", patient="Ada", day="sun")
        agent.call("book", patient="Ada", coupon="FREE")


def test_failures_are_told_apart_by_the_line_that_raised_and_the_fields_codes(refused, page, usage, webmcp):
    first = inspect.getsourcelines(take_slot)[1]
    lines, start = inspect.getsourcelines(clinic)
    caller = start + next(number for number, line in enumerate(lines) if "take_slot" in line)
    booked, owing = (f"usage/test_causes.py:{first + n} from usage/test_causes.py:{caller}" for n in (2, 3))
    assert set(columns(usage()["reasons"], "count", "status", "raised_at", "fields")) == {
        (2, 409, booked, None),
        (1, 409, owing, None),
        (1, 422, None, "day (string_pattern_mismatch)"),
        (1, None, None, None),
    }
    for text in (words(card(page(), "Why calls fail")), " ".join(webmcp("usage")[1].split())):
        assert f"raised HTTPException at {booked}." in text
        assert "Missing or wrong: day (string_pattern_mismatch)" in text
        assert "oncology" not in text
    for link in card(page(), "Why calls fail").css("a"):
        assert page(link.attributes["href"]).css_first("h1").text().split()[0] == link.text()


@pytest.mark.parametrize(
    ("sought", "total"),
    [
        ("coupon", 1),
        ("Invented: coupon", 1),
        ("HTTP 409", 3),
        ("Refused by the Endpoint", 4),
        ("test_causes.py", 3),
        ("pattern", 1),
    ],
)
def test_the_search_finds_the_words_that_the_list_shows(refused, usage, sought, total):
    assert usage("--error", sought)["total"] == total


def test_with_error_text_equal_failures_are_grouped_under_one_sentence(store, usage):
    with ToolClient(clinic(error_text=True)) as agent:
        for patient in ("Bob", "Élodie"):
            agent.call("book", patient=patient)
    assert columns(usage()["reasons"], "count", "message") == [(2, "… owes us money.")]


def test_an_unconfirmed_write_is_neither_a_failure_nor_a_goal(store, page, usage, webmcp):
    with ToolClient(clinic()) as agent:
        agent.call("pay")
        agent.call("add_note", text="one")
        agent.call("add_note", text="two")
        spans = agent.spans
    assert {(span.attributes["webmcp.outcome"], span.status.is_ok) for span in spans} == {
        ("unconfirmed", True)
    }
    assert not any(key in span.attributes for span in spans for key in ("error.type", "webmcp.goal"))

    report = usage()
    assert columns([report["totals"]], "calls", "failures", "unconfirmed", "gave_up") == [(3, 0, 3, 0)]
    assert (report["goals"][0]["reached"], report["retries"], report["reasons"]) == (0, [], [])
    assert columns(report["unconfirmed"], "tool", "rule", "count") == [
        ("add_note", "no_evidence", 2),
        ("pay", "refusal_sign", 1),
    ]
    unconfirmed = card(page(), "Unconfirmed calls")
    for text in (words(unconfirmed), words(card(page(), "Ranked by")), webmcp("usage")[1]):
        assert "Set success=" in text and "Set errors=" in text
    opened = [page(link.attributes["href"]).css_first("h1").text() for link in unconfirmed.css("a")]
    assert opened == ["2 calls", "1 call"]
    assert page("?show=calls&verdict=succeeded").css_first("h1").text() == "0 calls"


def test_setting_success_shows_as_more_successes(store, usage):
    for success in (None, ".saved"):
        with ToolClient(clinic(success=success)) as agent:
            agent.call("add_note", text="one")
    (change,) = usage()["changes"]
    assert columns([change["before"], change["after"]], "calls", "successes") == [(1, 0), (1, 1)]


def test_a_duplicate_that_was_held_back_is_no_failure(write, call, usage, page):
    write(call("pay"), call("pay", outcome="not_dispatched", code="duplicate", refused_by="script"))
    report = usage()
    assert columns([report["totals"]], "calls", "failures", "duplicates", "gave_up") == [(2, 0, 1, 0)]
    assert report["fixes"] == report["reasons"] == []
    assert "It repeated the visitor's latest write, so it did not run." in words(page("?journey=j").body)


def test_a_definition_that_comes_back_begins_a_new_period(store, usage, page):
    for description, calls in (("A", 1), ("B", 2), ("A", 3), ("A", 1)):
        with ToolClient(clinic(description)) as agent:
            for _ in range(calls):
                agent.call("book", patient="Bob")
    back, away = usage()["changes"]
    assert [change[side]["calls"] for change in (away, back) for side in ("before", "after")] == [1, 2, 2, 4]
    assert away["before"]["revision"] == back["after"]["revision"] != back["before"]["revision"]
    for side in (away["before"], back["after"]):
        assert len(page(f"?show=calls&revision={side['period']}").css(".call")) == side["calls"]


def test_removing_a_term_also_removes_what_only_qualified_it(write, call, page):
    write(call(age=600), call(code="conflict"))
    for selector, total in ((".chart a", "2 calls"), ("a[href*='stopped=']", "1 journey")):
        listing = page(page().css_first(selector).attributes["href"])
        without = page(listing.css_first(".tags a[aria-label=Remove]").attributes["href"])
        assert without.css_first("h1").text() == total
        assert not without.css("a[aria-label=Remove]")


def test_a_long_journey_has_one_start(write, call, usage):
    write(*(call(age=60 * minutes) for minutes in range(20, 0, -1)))
    listed, whole = usage()["journeys"][0], usage("--journey", "j")
    assert (listed["earlier_calls"], whole["earlier_calls"]) == (8, 0)
    assert (listed["start"], listed["calls"]) == (whole["start"], whole["calls"][8:])


def test_a_tie_names_all_who_share_it(write, call, page, webmcp):
    write(call("add", code="conflict"), call("pay", code="timeout"))
    used, failing, _ = map(words, page().css(".answers .card"))
    assert "Most often add and pay." in used
    assert "Most often add and pay: 1 failure each." in failing
    assert "Most often add, pay: 1 failure each." in webmcp("usage")[1]
