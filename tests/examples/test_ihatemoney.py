"""A real Flask application, through tools alone."""

import os
import sqlite3

import pytest

from tests.core.sdk.apps import failed
from tests.examples.running import conformance, example
from tests.servers import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    data = tmp_path_factory.mktemp("ihatemoney")
    with example("ihatemoney", data) as url:
        yield url, data


def test_its_tasks_pass(site):
    url, data = site
    conformance("ihatemoney", url, env=os.environ | {"EXAMPLE_DATA": str(data)})


def test_a_wrong_input_names_its_field_and_stores_nothing(site, open_tab):
    url, data = site
    tab = open_tab(url, "/authenticate")
    wrong = tab.call("sign_in", project="flat", password="guess")
    assert (failed(wrong), wrong["error"].split(":")[0]) == (("invalid_arguments", "failed"), "password")
    tab.call("sign_in", project="flat", password="plum-kettle-42")
    wait_until(lambda: tab.page.url.endswith("/flat/"))
    tab.do(tab.page.wait_for_load_state())
    wrong = tab.call("add_bill", what="Nothing", amount="abc", payer="1", payed_for=["1"])
    assert (failed(wrong), wrong["error"].split(":")[0]) == (("invalid_arguments", "failed"), "amount")
    assert (
        sqlite3.connect(data / "live.db").execute("SELECT 1 FROM bill WHERE what = 'Nothing'").fetchall()
        == []
    )
    newest = tab.call("add_bill", what="Soap", amount="3", payer="2", date="2099-01-01")["bills"][0]
    assert (newest["what"], newest["payer"], newest["amount"]) == ("Soap", "Bo", "€3.00 (€1.00 each)")
