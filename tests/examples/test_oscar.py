"""A real Django shop, through tools alone."""

import os
import sqlite3

import pytest

from tests.core.sdk.apps import failed
from tests.examples.running import conformance, example
from webmcp_sdk.testing import ToolClient

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    data = tmp_path_factory.mktemp("oscar")
    with example("oscar", data, "/catalogue/") as url:
        yield url, data


def test_a_refusal_says_why_and_a_wrong_input_names_its_field(site, open_tab):
    url, data = site
    tab = open_tab(url, "/catalogue/")
    sold_out = tab.call("add_to_basket", product_id=3, quantity=1)
    assert (failed(sold_out)[1], "no stock available" in sold_out["error"]) == ("failed", True)
    # Oscar keeps that refusal in the session, and shows it on a later page.
    assert tab.call("add_to_basket", product_id=2, quantity=2)["total"] == "£13.00"
    assert tab.call("sign_in", email="ada@example.com", password="guess")["code"] == "invalid_arguments"
    assert tab.call("sign_in", email="ada@example.com", password="plum-kettle-42")["signed_in"]
    assert "shipping address" in tab.call("place_order")["error"]
    wrong = tab.call(
        "set_address", first_name="Ada", last_name="E", street="1 Row", city="York", postcode="?"
    )
    assert (failed(wrong), wrong["error"].split(":")[0]) == (("invalid_arguments", "failed"), "postcode")
    database = sqlite3.connect(data / "live.db")
    assert database.execute("SELECT product_id, quantity FROM basket_line").fetchall() == [(2, 2)]
    assert database.execute("SELECT * FROM order_order").fetchall() == []


def test_its_tasks_pass(site):
    url, data = site
    conformance("oscar", url, env=os.environ | {"EXAMPLE_DATA": str(data)})


def test_an_address_and_an_order_are_returned_as_they_were_stored(site):
    with ToolClient(site[0], page="/catalogue/") as agent:
        agent.call("add_to_basket", product_id=4, quantity=3)
        agent.call("sign_in", email="ada@example.com", password="plum-kettle-42")
        saved = agent.call(
            "set_address", first_name="Ada", last_name="E", street="1 Row", city="York", postcode="n1 9gu"
        )
        order = agent.call("place_order")
    assert saved["address"] == "Ada E, 1 Row, York, N1 9GU, United Kingdom"
    assert order["lines"] == [{"product": "Ruled notebook", "price": "£12.00", "quantity": "3"}]
    assert (order["total"], "York" in order["address"]) == ("£12.00", True)
