"""Mistakes that any site can make, tried on each of the sites that could make them."""

from datetime import datetime
from functools import cache

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.sites.probes import Agent
from tests.sites.test_every_control import accounts
from tests.sites.tour import buttons, complaint
from tests.sites.visitor import Visitor, text
from webmcp_sdk.golden_impls import build

JO = {"first_name": "Jo", "last_name": "Baker", "email": "jo@example.test"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    @cache
    def built(name):
        folder = tmp_path_factory.mktemp(name)
        return build(name, folder, now=datetime(2026, 10, 20), store=f"sqlite:///{folder}/calls.db")

    return built


@pytest.fixture
def fresh(built):
    def fresh(name):
        built(name).reset()
        return built(name)

    return fresh


def staff(site):
    visitor = Visitor(site)
    visitor.submit(site.login_path, **accounts(site)[0])
    return visitor


def button(page, label):
    return next(one for one in buttons(page) if one.label == label)


def links(page, selector):
    return [link.attributes["href"] for link in LexborHTMLParser(page.text).css(f"{selector} a")]


@pytest.mark.parametrize(
    ("name", "account", "path", "status"),
    [
        ("appointments", 1, "/admin/customers?q=jo", 403),
        ("discussions", 1, "/app/users?q=ben", 403),
        ("crm", 0, "/invoice?client=nobody", 404),
        ("courses", 0, "/dash/courses?page=0", 422),
        ("events", 0, "/manage/event/99?page=1", 404),
        ("directory", 0, "/admin/bookmarks/nothing?from=mail", 404),
    ],
)
def test_signing_in_on_the_way_to_a_refused_page_ends_on_its_refusal(fresh, name, account, path, status):
    site = fresh(name)
    visitor = Visitor(site)
    visitor.open(f"{site.login_path}?next={path}")
    page = visitor.submit(site.login_path, **accounts(site)[account], next=path)
    assert (page.status_code, len(page.history)) == (status, 1)


@pytest.mark.parametrize(
    ("name", "path", "label", "theirs", "mine"),
    [
        ("events", "/manage/event/1", "Save", {"status": "ARCHIVED"}, {"venue": "The Barn"}),
        ("courses", "/dash/courses/1", "Save course", {"status": "archived"}, {"tags": "new"}),
        ("courses", "/dash/courses/1/lessons/1", "Save lesson", {"text": "A\nB"}, {"title": "New"}),
        ("crm", "/customer/1", "Save client", {"phone": "555 0199"}, {"country": "Peru"}),
        ("crm", "/invoice/update/1", "Save invoice", {"status": "cancelled"}, {"notes": "Thanks"}),
        ("crm", "/invoice/update/1", "Save invoice", {"price_1": "7.50"}, {"notes": "Thanks"}),
        ("directory", "/admin/bookmarks/github", "Save", {"tagline": "New"}, {"overview": "Long"}),
        ("discussions", "/app/discussions/1/edit", "Publish", {"title": "New"}, {"body": "Text"}),
        ("discussions", "/app/profile", "Save profile", {"name": "Ann"}, {"bio": "Hello"}),
    ],
)
def test_a_form_that_was_opened_earlier_undoes_nothing(fresh, name, path, label, theirs, mine):
    site = fresh(name)
    visitor = staff(site)
    earlier = button(visitor.open(path), label)
    assert complaint(button(visitor.open(path), label).press(visitor, **theirs)) is None
    before = site.state()

    refused = earlier.press(visitor, **mine)
    assert "changed after you opened the form" in complaint(refused)
    assert site.state() == before
    assert complaint(button(refused, label).press(visitor)) is None
    assert (theirs | mine).items() <= button(visitor.open(path), label).fields.items()


@pytest.mark.parametrize(
    ("name", "path", "label", "field", "limit"),
    [
        ("events", "/manage/event/1", "Save", "description", 300),
        ("courses", "/dash/courses/1", "Save course", "about", 500),
        ("directory", "/admin/bookmarks/github", "Save", "overview", 800),
        ("discussions", "/app/profile", "Save profile", "bio", 100),
        ("appointments", "/book/haircut/details?date=2026-10-21&time=10:00", "Confirm booking", "notes", 300),
    ],
)
def test_a_line_break_counts_once_against_a_limit(fresh, name, path, label, field, limit):
    visitor = staff(fresh(name))
    form, longest = button(visitor.open(path), label), "a\r\n" * (limit // 2 - 1) + "aa"
    assert f"{limit} characters" in complaint(form.press(visitor, **{field: longest + "a"}))
    assert complaint(form.press(visitor, **{field: longest})) is None


@pytest.mark.parametrize(
    ("name", "path", "label", "wrong", "message"),
    [
        (
            "courses",
            "/dash/courses/1/lessons/new",
            "Save lesson",
            {"text": " \r\n "},
            "Text must be filled in.",
        ),
        ("courses", "/dash/courses/1/lessons/1", "Save lesson", {"text": "  "}, "Text must be filled in."),
        ("directory", "/admin/bookmarks/github", "Save", {"name": "  "}, "Name must be filled in."),
        ("discussions", "/app/discussions/1/edit", "Publish", {"body": ""}, "Text must be filled in."),
        ("events", "/manage/event/1", "Save", {"seats": "0"}, "Seats must be 1 or more."),
        ("events", "/manage/event/1", "Save", {"seats": "1.5"}, "Seats must be a whole number."),
        (
            "events",
            "/manage/event/1",
            "Save",
            {"day": "2030-02-31"},
            "Day must be a real date, written like 2030-01-31.",
        ),
        (
            "events",
            "/manage/event/1",
            "Save",
            {"ends": "01:00"},
            "The event must end after it starts, at midnight (00:00) at the latest.",
        ),
        ("crm", "/invoice/update/1", "Save invoice", {"name_2": "Work"}, "Item 2 price must be a number."),
    ],
)
def test_a_wrong_value_is_refused_in_plain_words(fresh, name, path, label, wrong, message):
    site = fresh(name)
    visitor = staff(site)
    before = site.state()
    assert complaint(button(visitor.open(path), label).press(visitor, **wrong)) == message
    assert site.state() == before


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("store", "/api/products"),
        ("events", "/api/events"),
        ("appointments", "/api/customers"),
        ("courses", "/api/courses"),
        ("crm", "/api/clients"),
        ("directory", "/api/bookmarks"),
        ("blog", "/api/posts"),
        ("discussions", "/api/members"),
    ],
)
def test_a_search_for_signs_alone_does_not_match_everything(fresh, name, path):
    site = fresh(name)
    visitor = staff(site) if site.login_path else Visitor(site)
    assert visitor.api("GET", path, query="???").json()["total"] == 0
    assert visitor.api("GET", path, query=" ").json()["total"] > 0


def test_a_search_for_clients_ignores_accents(fresh):
    visitor = staff(fresh("crm"))
    visitor.submit("/customer/create", name="Søren Müller", email="s@example.test")
    for query in ("muller", "MÜLLER", "soren"):
        assert "Søren Müller" in text(visitor.open(f"/customer?q={query}"), "table")


@pytest.mark.parametrize(
    ("name", "path", "filters"),
    [
        ("directory", "/?search=a+%26", "[aria-label=Categories]"),
        ("store", "/store?q=a+%26", "[aria-label=Categories]"),
        ("events", "/events?q=a+%26", "[aria-label=When]"),
    ],
)
def test_a_filter_keeps_the_search(fresh, name, path, filters):
    visitor = Visitor(fresh(name))
    addresses = links(visitor.open(path), filters)
    assert len(addresses) > 1
    for address in addresses:
        assert (
            LexborHTMLParser(visitor.open(address).text).css_first("[type=search]").attributes["value"]
            == "a &"
        )


@pytest.mark.parametrize("status", ["cancelled", "refunded"])
def test_nothing_is_owed_on_a_void_invoice(fresh, status):
    site = fresh("crm")
    with Agent(site) as agent:
        agent.call("sign_in", **site.facts["account"])
        agent.call("record_payment", number=1, amount=50)
        assert agent.call("update_invoice", number=1, status=status)["balance"] == "0.00 USD"
        assert agent.call("list_invoices", payment_status="partially paid")["total"] == 0
        visitor = staff(site)
        assert "Balance 0.00 USD" in text(visitor.open("/invoice/read/1"))
        assert "owes nothing" in text(visitor.open("/invoice/pay/1"))
        assert agent.call("update_invoice", number=1, status="sent")["balance"] == "200.00 USD"


def test_an_archived_event_leads_to_the_others_and_its_tickets_cannot_be_passed_on(fresh):
    site = fresh("events")
    visitor, organizer = Visitor(site), staff(site)
    order = visitor.submit("/checkout/1/details", **JO)
    button(organizer.open("/manage/event/1"), "Save").press(organizer, status="ARCHIVED")
    before = site.state()
    assert "cannot be passed on" in complaint(button(order, "Pass it on").press(visitor, to="Sam Baker"))
    assert site.state() == before
    assert "Pass it on" not in visitor.open(order.url.path).text
    start = visitor.open(site.start_path)
    assert (start.status_code, start.url.path, "withdrawn" in complaint(start)) == (200, "/events", True)


@pytest.mark.parametrize("label", ["Yes, remove", "Replace the code"])
def test_an_old_invitation_code_lets_nobody_in(fresh, label):
    site = fresh("discussions")
    admin, visitor = staff(site), Visitor(site)
    code = text(button(admin.open("/app/users"), label).press(admin), "form .badge")
    newcomer = {"name": "Noor", "email": "noor@example.test", "password": "long enough"}
    old = visitor.submit("/auth/register", **newcomer, invitation_code=site.facts["invitation_code"])
    assert "code is not right" in complaint(old)
    assert "Welcome, Noor" in text(visitor.submit("/auth/register", **newcomer, invitation_code=code))


def question(tab, tool, **arguments):
    """What the person is asked. The call is left waiting."""
    tab.begin(tool, **arguments)
    return tab.do(tab.page.get_by_role("alertdialog").inner_text())


def signed_in_tab(open_tab, site, path):
    tab = open_tab(site.app, f"{site.login_path}?next={path}")
    for name, value in accounts(site)[0].items():
        tab.do(tab.page.fill(f"#{name}", value))
    tab.do(tab.page.press("#password", "Enter"))
    tab.do(tab.page.wait_for_url(tab.url + path))
    return tab


@pytest.mark.slow
def test_a_confirmation_names_what_it_destroys(fresh, open_tab):
    studio = fresh("appointments")
    slot = {"service": "Haircut", "date": "2026-10-21", "time": "10:00"}
    reference = (
        Visitor(studio).api("POST", "/api/bookings", **slot, **JO, phone="555 0100 00").json()["reference"]
    )
    asked = question(open_tab(studio.app, "/booking"), "cancel_booking", reference=reference, reason="Ill")
    assert "Haircut of Jo Baker on 2026-10-21 at 10:00" in asked

    crm = fresh("crm")
    staff(crm).submit("/invoice/pay/1", amount=50)
    asked = question(signed_in_tab(open_tab, crm, "/invoice"), "delete_payment", id=1)
    assert "50.00 USD that Acme Evaluation" in asked and "invoice 1/2026" in asked

    forum = fresh("discussions")
    asked = question(signed_in_tab(open_tab, forum, "/app"), "delete_comment", id=2)
    assert "Ben Okafor" in asked and forum.state()["comments"][1]["body"] in asked


@pytest.mark.slow
def test_an_agents_comment_keeps_the_one_that_the_person_is_typing(fresh, open_tab):
    site = fresh("discussions")
    tab = signed_in_tab(open_tab, site, "/app/discussions/1")
    tab.do(tab.page.fill("#comment", "Half a thought"))
    assert (
        "unsaved input"
        in tab.call("add_comment", title=site.data.discussions[0].title, comment="Yes")["note"]
    )
    assert tab.call("read_comment", id=1)["body"]
    assert tab.do(tab.page.input_value("#comment")) == "Half a thought"
