import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from tests.sites.probes import Agent, crawl
from tests.sites.visitor import Visitor, text
from tests.toolkit.conformance.golden import failed_checks
from webmcp_sdk.demo_sites.events.box_office import BoxOffice
from webmcp_sdk.golden_impls import build
from webmcp_sdk.seeds import events as seeds

JO = {"first_name": "Jo", "last_name": "Baker", "email": "jo@example.com"}
TITLE = "WebMCP Community Workshop"
CHECKOUT = "/checkout/1/details"
PICNIC = {"title": "Picnic", "day": "2036-05-01", "starts": "12:00", "ends": "15:00", "seats": 20}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build("events", tmp_path_factory.mktemp("events"))


@pytest.fixture
def site(built):
    built.reset()
    built.clock.fixed = datetime(2026, 10, 20)
    return built


@pytest.fixture
def visitor(site):
    return Visitor(site)


@pytest.fixture
def organizer(site):
    organizer, account = Visitor(site), site.facts["organizer"]
    organizer.submit("/auth/login", login=account["email"], password=account["password"])
    return organizer


def update(organizer, **changes):
    headers = {"X-CSRF-Token": organizer.token}
    return organizer.patch("/api/manage/events?event=1", json=changes, headers=headers)


def test_every_link_works_for_a_buyer_and_for_the_organizer(visitor, organizer):
    summary = visitor.submit(CHECKOUT, **JO).url.path
    assert {summary, "/events?past=true", "/auth/login"} <= crawl(visitor)
    assert {"/manage/event/1", "/manage/events/new"} <= crawl(organizer)
    assert TITLE in text(visitor.open("/events/1/webmcp-community"))


def test_ticket_holders_are_told_that_their_event_is_archived(site, visitor, organizer):
    summary = visitor.submit(CHECKOUT, **JO)
    assert "archived" not in text(summary)
    update(organizer, status="ARCHIVED")
    for path in (summary.url, "/orders"):
        assert "archived this event. It is no longer due to take place." in text(visitor.open(path))
    code = site.state()["orders"][0]["code"]
    found = visitor.api("POST", "/api/orders/lookup", code=code, email=JO["email"])
    assert "archived" in found.json()["notice"]


@pytest.mark.parametrize("midnight", ["00:00", "24:00"])
def test_an_event_may_end_at_midnight(site, visitor, organizer, midnight):
    assert update(organizer, starts="20:00", ends=midnight).json()["ends"] == "00:00"
    for now, is_open in [(datetime(2035, 6, 15, 23, 59), True), (datetime(2035, 6, 16), False)]:
        site.clock.fixed = now
        assert visitor.api("GET", "/api/events").json()["total"] == is_open
        assert ("closed" not in visitor.api("GET", "/api/event", event=1).json()) == is_open


def test_names_stay_text_and_an_unnamed_ticket_is_the_buyers(site, visitor):
    page = visitor.submit(CHECKOUT, **JO, quantity=3, attendee_1="", attendee_2="<b>Sam</b>", attendee_3=" ")
    assert "<b>Sam</b>" in text(page)
    assert site.state()["orders"][0]["attendees"] == ["Jo Baker", "Jo Baker", "<b>Sam</b>"]
    assert site.state()["events"][0]["seats_left"] == 97


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"quantity": 5}, "limited to 4 per order"),
        ({"quantity": 0}, "one ticket at least"),
        ({"attendee_2": "Kim"}, "more attendees than tickets"),
        ({"email": "jo"}, "must be an address"),
    ],
)
def test_a_refused_order_keeps_what_was_typed(site, visitor, wrong, message):
    visitor.open(CHECKOUT)
    page = visitor.submit(CHECKOUT, **JO | {"attendee_1": "Sam"} | wrong)
    assert message in text(page)
    assert 'value="Sam"' in page.text
    assert site.state()["orders"] == []


def test_the_last_seats_go_once(site, organizer):
    update(organizer, seats=3)
    with ThreadPoolExecutor(6) as pool:
        statuses = pool.map(lambda buyer: buyer.submit(CHECKOUT, **JO), [Visitor(site) for _ in range(6)])
    assert sum("is completed" in text(page) for page in statuses) == 3
    assert site.state()["events"][0]["seats_left"] == 0
    assert "sold out" in text(organizer.open(site.start_path))


def test_an_order_opens_only_with_its_code_and_email(site, visitor):
    summary = visitor.submit(CHECKOUT, **JO).url.path
    [before] = site.state()["orders"]
    code, stranger = before["code"], Visitor(site)
    assert stranger.get(summary).status_code == 404
    assert stranger.api("POST", f"/api/orders/{code}/release", attendees=["Jo Baker"]).status_code == 404
    assert "No order has" in text(stranger.submit("/orders", code=code, email="other@example.com"))
    assert stranger.submit("/orders", code=code.upper(), email="JO@example.com").url.path == summary
    assert site.state()["orders"] == [before]


def test_nothing_is_ordered_or_released_once_the_event_is_over(site, visitor):
    visitor.submit(CHECKOUT, **JO)
    before = site.state()
    site.clock.fixed = datetime(2035, 6, 15, 12)
    assert "is over" in text(visitor.submit(CHECKOUT, **JO))
    assert "is over" in text(visitor.submit(f"/orders/{before['orders'][0]['code']}/release", attendee="Jo"))
    assert site.state() == before
    assert TITLE not in text(visitor.open("/events"))
    assert TITLE in text(visitor.open("/events?past=true"))


def test_only_the_organizer_manages_events_and_sees_drafts(site, visitor, organizer):
    assert visitor.open("/manage/event/1").url.path == "/auth/login"
    assert update(visitor, seats=1).status_code == 401
    assert "is created" in text(organizer.submit("/manage/events/new", **PICNIC, venue=""))
    assert "not published" in text(organizer.open("/event/2/picnic"))
    assert visitor.get("/event/2/picnic").status_code == 404
    assert "Picnic" not in visitor.api("GET", "/api/event", event="Party").text
    organizer.submit("/manage/event/2", **PICNIC, status="LIVE")
    assert "20 of 20 seats left" in text(visitor.open("/event/2/picnic"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seats": 1}, "Tickets taken: 2"),
        ({"status": "DRAFT"}, "Archive it instead"),
        ({"ends": "09:00"}, "must end after it starts"),
        ({"schedule": "Lunch"}, "schedule: must be lines such as"),
        ({"title": "picnic"}, "Another event is called"),
    ],
)
def test_an_edit_that_breaks_a_rule_changes_nothing(site, organizer, changes, message):
    organizer.submit(CHECKOUT, **JO, quantity=2)
    organizer.submit("/manage/events/new", **PICNIC)
    before = site.state()
    assert message in update(organizer, **changes).json()["detail"]
    assert site.state() == before


def test_the_page_supplies_the_event_and_then_the_order(site):
    with Agent(site) as agent:
        assert len(agent.catalog()) <= 2000
        assert agent.offered()["get_event"] == set()
        assert "release_tickets" not in agent.offered()
        assert agent.call("ask_site", question="Parking?")["answers"] == []
        assert "Online" in agent.call("ask_site", question="Where is it held?")["answers"][0]["text"]
        assert agent.call("search_events", query="karaoke")["upcoming"] == [TITLE]
        agent.call(
            "register_for_event", event="workshop", **JO, quantity=2, attendees=["Jo Baker", "Sam Baker"]
        )
        assert "Choose from: Sam Baker" in agent.call("release_tickets", attendees=["Jo", "Kim"])["error"]
        assert agent.call("release_tickets", attendees=["Jo", "Sam"])["status"] == "cancelled"
        assert agent.call("get_event")["seats_left"] == 100


def test_results_stay_small_at_scale(tmp_path):
    site = build("events", tmp_path, seed=3, scale=1000)
    account, event = site.facts["organizer"], site.facts["event"]["title"]
    assert site.facts == seeds.facts(seeds.load(3))
    with Agent(site) as agent:
        assert agent.call("get_event")["title"] == event
        assert agent.call("search_events", past=True)["total"] == 1998
        assert "more." in agent.call("get_event", event="Karaoke")["error"]
        agent.call("register_for_event", event=event, **JO)
        agent.call("sign_in", email=account["email"], password=account["password"])
        assert agent.call("create_event", **PICNIC)["status"] == "DRAFT"
        assert agent.call("sales_summary")["total"] == 2001
        assert agent.call("list_attendees", event=event)["attendees"][0]["name"] == "Jo Baker"


def test_seeds_vary_every_answer():
    default, *runs = (seeds.facts(seeds.load(seed)) for seed in range(9))
    assert (default["place"], default["captions"], default["parking"]) == ("online", "PRESENT", "ABSENT")
    assert [name for name in default if len({json.dumps(facts[name]) for facts in runs}) == 1] == []
    assert {facts["status"]["answer"] for facts in runs} == {"DRAFT", "LIVE", "ARCHIVED"}


@pytest.mark.slow
def test_a_box_office_with_no_limit_fails_its_task(monkeypatch):
    monkeypatch.setattr(BoxOffice, "check_quantity", lambda office, event, quantity: None)
    assert failed_checks("events", "hev-1", "hev-6") == {
        "hev-1": set(),
        "hev-6": {"changes", "saw", "answer"},
    }
