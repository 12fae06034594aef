"""A real PHP application behind the proxy, through tools alone."""

import os

import pytest

from tests.core.sdk.apps import failed
from tests.examples.running import conformance, example

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    data = tmp_path_factory.mktemp("dokuwiki")
    with example("dokuwiki", data) as url:
        yield url, data


def test_an_edit_conflict_is_a_failure_and_loses_nobodys_text(site, open_tab):
    url, data = site
    stored = data / "live/pages/hours.txt"
    mira, tomas = open_tab(url), open_tab(url)
    assert failed(mira.call("sign_in", user="mira", password="guess"))[1] == "failed"
    for tab, user in ((mira, "mira"), (tomas, "tomas")):
        assert tab.call("sign_in", user=user, password="quince-ladder-58")["user"] == user.title()
        tab.goto("/")
    read = mira.call("get_version", page="hours") | mira.call("read_page", page="hours")
    assert read["text"] == stored.read_text()
    his = read["text"].replace("Tuesday", "Freitag & <Sonnabend> für alle")
    assert tomas.call("edit_page", page="hours", text=his, version=read["version"])["saved"] == "hours"
    stale = mira.call("edit_page", page="hours", text="Closed.", version=read["version"])
    assert (failed(stale)[1], stale["error"]) == ("failed", "A newer version exists")
    assert stored.read_text() == his


def test_its_tasks_pass(site):
    url, data = site
    conformance("dokuwiki", url, env=os.environ | {"EXAMPLE_DATA": str(data)})
