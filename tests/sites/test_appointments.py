import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from tests.sites.probes import Agent
from tests.sites.visitor import Visitor, text
from tests.toolkit.conformance.golden import failed_checks
from webmcp_sdk.demo_sites.appointments.diary import Diary
from webmcp_sdk.golden_impls import build
from webmcp_sdk.seeds import appointments as seeds
from webmcp_sdk.testing import ToolClient

NOW = datetime(2026, 10, 20, 10, 5)
ALEX = {"first_name": "Alex", "last_name": "Runner", "email": "alex@example.com", "phone": "+1 555 0199"}
HAIRCUT = {"service": "Haircut", "date": "2026-10-22", "time": "11:00", **ALEX}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    directory = tmp_path_factory.mktemp("appointments")
    return build("appointments", directory, now=NOW, store=f"sqlite:///{directory}/calls.sqlite3")


@pytest.fixture
def site(built):
    built.reset()
    built.clock.fixed = NOW
    return built


@pytest.fixture
def visitor(site):
    return Visitor(site)


def book(visitor, **changes):
    return visitor.api("POST", "/api/bookings", **HAIRCUT | changes)


def test_the_default_seed_holds_the_benchmarks_facts(site):
    assert site.facts["service_names"] == ["Consultation", "Haircut", "Deep Tissue Massage"]
    assert site.facts["priced"] == {"name": "Haircut", "price": 35, "minutes": 45}
    assert site.facts["customer_names"] == ["James Doe"]
    assert site.facts["to_keep"]["time"] == "10:45"
    assert site.state()["appointments"] == []


def test_seeds_vary_every_answer_and_the_diary_agrees_with_them(site):
    runs = []
    for seed in (-1, 1, 2, 3, 4, 5, 10**30):
        data = seeds.load(seed)
        runs.append(facts := seeds.facts(data, NOW))
        diary = Diary(site.db, data.hours, NOW)
        free = ((day, diary.free_times(0, day, facts["priced"]["minutes"])) for day in diary.days_from(None))
        earliest = next((str(day), times[0]) for day, times in free if times)
        assert earliest == (facts["to_keep"]["date"], facts["to_keep"]["time"])
    for name in ("service_names", "priced", "free", "given_by", "to_keep", "admin", "customer_names"):
        assert len({json.dumps(facts[name]) for facts in runs}) > 1, name
    assert {facts["maybe_offered"]["answer"] for facts in runs} == {"AVAILABLE", "MISSING"}


@pytest.mark.parametrize(
    ("date", "time", "status"),
    [
        ("2026-10-22", "10:15", 200),  # ends as the other starts
        ("2026-10-22", "10:30", 409),
        ("2026-10-22", "11:30", 409),
        ("2026-10-22", "11:45", 200),  # starts as the other ends
        ("2026-10-22", "14:00", 409),  # runs into the break
        ("2026-10-22", "3 pm", 200),
        ("2026-10-22", "17:30", 409),  # runs past closing
        ("2026-10-22", "12:05", 409),  # off the grid
        ("2026-10-22", "25:00", 400),
        ("2026-10-20", "10:30", 409),  # too little notice
        ("2026-10-19", "12:00", 409),
        ("2027-01-18", "12:00", 200),  # the ninetieth day
        ("2027-01-19", "12:00", 400),
        ("9999-12-31", "12:00", 400),
    ],
)
def test_only_a_free_time_is_booked(site, visitor, date, time, status):
    book(visitor)
    assert book(visitor, date=date, time=time).status_code == status
    assert len(site.state()["appointments"]) == 1 + (status == 200)


def test_of_many_who_want_one_time_one_gets_it(site):
    with ThreadPoolExecutor(4) as pool:
        responses = list(pool.map(book, [Visitor(site) for _ in range(4)]))
    assert sorted(response.status_code for response in responses) == [200, 409, 409, 409]
    refusal = next(response for response in responses if response.status_code == 409)
    assert "10:00, 10:15, 11:45, 12:00" in refusal.json()["detail"]


def test_a_refused_form_comes_back_with_what_was_typed(site, visitor):
    visitor.open("/book/haircut/details?date=2026-10-22&time=11:00")
    page = visitor.submit("/book", **HAIRCUT | {"phone": "none", "notes": "<b>hi</b>"})
    assert "Phone must be a number" in text(page)
    assert "&lt;b&gt;hi&lt;/b&gt;</textarea>" in page.text
    assert site.state()["appointments"] == []


def test_a_booking_is_moved_within_its_own_time_then_cancelled(site, visitor):
    query = visitor.submit("/book", **HAIRCUT).url.query.decode()
    assert "at 11:15" in text(visitor.submit(f"/booking/move?{query}", date="2026-10-22", time="11:15"))
    assert "Reason" in text(visitor.submit(f"/booking/cancel?{query}", reason=" "), "[role=alert]")
    assert "is cancelled" in text(visitor.submit(f"/booking/cancel?{query}", reason="ill"))
    assert "was cancelled" in text(visitor.open(f"/booking?{query}"))
    state = site.state()
    assert [event["event"] for event in state["history"]] == ["booked", "moved", "cancelled"]
    assert (state["appointments"], len(state["customers"])) == ([], 2)


def test_changes_need_the_reference_and_end_when_the_appointment_starts(site, visitor):
    reference = book(visitor).json()["reference"]
    assert visitor.api("POST", "/api/booking/cancel?reference=1", reason="ill").status_code == 404
    site.clock.fixed = datetime(2026, 10, 22, 11)
    assert visitor.api("POST", f"/api/booking/cancel?reference={reference}", reason="ill").status_code == 409
    assert "can no longer be changed" in text(visitor.open(f"/booking?reference={reference}"))


def test_booking_under_a_customers_email_neither_changes_nor_shows_their_record(site, visitor):
    before = site.state()["customers"]
    assert "James" not in text(visitor.submit("/book", **HAIRCUT | {"email": "JAMES@example.org"}))
    assert site.state()["customers"] == before


def test_only_staff_see_the_calendar_and_only_the_admin_sees_customers(visitor):
    book(visitor)
    assert visitor.open("/admin").url.path == "/login"
    assert [visitor.get(path).status_code for path in ("/api/calendar", "/api/customers")] == [401, 401]
    assert "Alex Runner" in text(visitor.submit("/login", login="janedoe", password="janedoe"))
    assert [visitor.get(path).status_code for path in ("/admin/customers", "/api/customers")] == [403, 403]


def test_the_start_catalog_is_lean_and_gives_no_answer_away(site):
    with Agent(site) as agent:
        catalog = agent.catalog()
    assert len(catalog) <= 2200
    assert not [word for word in (*site.facts["service_names"], "Doe", "Yoga") if word in catalog]


def test_at_scale_with_two_providers_results_stay_small_and_diaries_apart(tmp_path):
    site = build("appointments", tmp_path, seed=3, scale=1000, now=NOW, store=f"sqlite:///{tmp_path}/calls")
    assert site.facts == seeds.facts(seeds.load(3), NOW)
    assert len(site.state()["customers"]) == 1000
    shared = next(service for service in site.data.services if len(service.providers) == 2)
    admin, provider = site.facts["admin"], site.facts["provider"]
    with ToolClient(site.app) as agent:
        bookings = [
            agent.call("book_appointment", **HAIRCUT | {"service": shared.name}, repeat=n) for n in (1, 2, 3)
        ]
        assert {booking.get("provider") for booking in bookings} == {*shared.providers, None}
        agent.call("sign_in", username=provider["username"], password=provider["password"])
        assert [one["provider"] for one in agent.call("list_appointments")["appointments"]] == [
            provider["name"]
        ]
        agent.call("sign_out")
        agent.call("sign_in", username=admin["username"], password=admin["password"])
        results = [
            agent.call("list_services"),
            agent.call("find_times", service=shared.name, date="2026-10-23"),
            agent.call("ask_site", question="When do you open, how do I pay, and can I cancel?"),
            agent.call("list_appointments"),
            agent.call("list_customers", query="example"),
        ]
    assert [result["total"] for result in results[-2:]] == [2, 1001]
    assert all("error" not in result and len(json.dumps(result)) <= 1500 for result in results)


@pytest.mark.slow
def test_a_diary_that_offers_a_later_time_first_fails_its_task(monkeypatch):
    free_times = Diary.free_times
    monkeypatch.setattr(Diary, "free_times", lambda *arguments: free_times(*arguments)[1:])
    assert failed_checks("appointments", "ea-6") == {"ea-6": {"changes"}}
