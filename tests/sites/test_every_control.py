"""Every link and button of every site, for each of its roles."""

from datetime import datetime
from functools import cache

import pytest

from tests.sites.tour import Tour
from webmcp_sdk.golden_impls import SITES, build

ACCOUNTS = {
    "events": [("organizer@webmcp-eval.test", "WebmcpEval123!")],
    "appointments": [("administrator", "administrator"), ("janedoe", "janedoe")],
    "courses": [("admin@webmcp-eval.com", "WebmcpEvalAdmin!234")],
    "crm": [("admin@admin.com", "admin123")],
    "directory": [("curator@example.test", "Shelf-life-42!")],
    "discussions": [("admin@team.example.test", "TeamAdmin123!"), ("user@team.example.test", "TeamUser123!")],
}


def accounts(site):
    return [{"login": login, "password": password} for login, password in ACCOUNTS.get(site.name, [])]


def answers(site, action):
    """What a person must know to fill a form in."""
    match site.name, action:
        case _, site.login_path:
            return accounts(site)[0]
        case "events", "/orders":
            return site.db.one("SELECT code, email FROM orders") or {}
        case "events", _:
            return {"starts": "22:00", "ends": "00:00"}
        case "appointments", "/booking":
            return site.db.one("SELECT reference FROM appointments") or {}
        case "crm", _:
            client = site.db.value("SELECT name FROM clients")
            return {"client": client, "name_1": "Work", "quantity_1": "1", "price_1": "5"}
        case "discussions", _:
            return {"invitation_code": site.data.invitation_code}
    return {}


@pytest.fixture(scope="module")
def toured(tmp_path_factory):
    @cache
    def toured(name):
        site = build(name, tmp_path_factory.mktemp(name), now=datetime(2026, 10, 20), tools=False)
        tour = Tour(site, answers)
        for account in [None, *accounts(site)]:
            tour.go(account)
        return tour

    return toured


@pytest.mark.slow
@pytest.mark.parametrize("name", SITES)
def test_every_link_and_button_works_and_a_second_click_changes_nothing(toured, name):
    tour = toured(name)
    assert tour.refused == {}
    posted_to = {route for method, route, _ in tour.worked if method == "POST"}
    assert posted_to == {route.path for route in tour.routes if "POST" in route.methods}


@pytest.mark.slow
@pytest.mark.parametrize("name", SITES)
def test_no_page_is_wider_than_a_phone(toured, open_tab, name):
    tour = toured(name)
    tab = open_tab(tour.site.app)
    tab.do(tab.page.set_viewport_size({"width": 320, "height": 640}))
    widths = {}
    for kind, html in tour.pages.items():
        tab.do(tab.page.set_content(html))
        widths[kind] = tab.js("document.documentElement.scrollWidth")
    assert {kind: width for kind, width in widths.items() if width != 320} == {}
