"""A real Go application behind the proxy, through tools alone."""

import os
import sqlite3

import pytest

from tests.core.sdk.apps import failed
from tests.examples.running import conformance, example

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    data = tmp_path_factory.mktemp("gitea")
    with example("gitea", data) as url:
        yield url, data


def test_its_tasks_pass(site):
    url, data = site
    conformance("gitea", url, env=os.environ | {"EXAMPLE_DATA": str(data)})


def test_its_refusals_are_failures_and_store_nothing(site, open_tab):
    url, data = site
    tab = open_tab(url)
    assert set(tab.tools()) == {"sign_in", "read_issue"}
    wrong = tab.call("sign_in", user_name="mira", password="guess")
    assert (failed(wrong)[1], wrong["error"]) == ("failed", "Username or password is incorrect.")
    assert tab.call("sign_in", user_name="mira", password="quince-ladder-58")["user"] == "mira"
    blank = tab.goto("/").call("open_issue", owner="mira", repo="workshop", title=" ", content="Untitled")
    assert (failed(blank)[1], "empty" in blank["error"]) == ("failed", True)
    stored = sqlite3.connect(data / "live.db").execute("SELECT 1 FROM issue WHERE content = 'Untitled'")
    assert stored.fetchall() == []


def test_its_writes_return_what_they_stored(site, open_tab):
    tab, repository = open_tab(site[0]), {"owner": "mira", "repo": "workshop"}
    tab.call("sign_in", user_name="mira", password="quince-ladder-58")
    opened = tab.goto("/").call("open_issue", **repository, title="Oil", content="We are out.")
    assert (opened["state"], opened["content"]) == ("Open", "We are out.")
    issue = repository | {"number": int(opened["title"].removeprefix("Oil #"))}
    assert tab.call("comment", **issue, content="Bought.")["comment"] == {"author": "mira", "text": "Bought."}
    assert tab.call("close_issue", **issue)["state"] == "Closed"
