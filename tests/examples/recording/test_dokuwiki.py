"""The unedited drafts of a visit to DokuWiki do its jobs for another user, on other pages."""

import pytest

from tests.core.sdk.apps import failed
from tests.examples.recording import owners
from tests.examples.recording.drafts import recorded

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def site(native_browser, tmp_path_factory):
    with recorded("dokuwiki", owners.dokuwiki, native_browser, tmp_path_factory) as site:
        yield site


def pages(site):
    return {page["id"]: page["text"] for page in site.rows("pages")}


def edit(tab, page, read, text):
    versions = {name: value for name, value in read.items() if name != "wikitext"}
    return tab.call("edit_page", id=page, wikitext=text, **versions)


def test_it_has_the_jobs_and_nothing_private(draft):
    assert draft.tool_names() == {"search", "read_page", "sign_in", "read_page_source", "edit_page"}
    assert draft.leaked("mira", "cargo", "tyres", "valves", "spokes", "profile page", "Start a page") == []


def test_another_user_does_the_jobs(site, draft, open_tab):
    tab, stored = open_tab(draft.url), pages(site)
    assert set(tab.tools()) == {"search", "read_page", "sign_in"}
    [found] = tab.call("search", query="workshop")["results"]
    assert (found["title"], "opens on Tuesday" in found["snippet"]) == ("hours", True)
    assert "Bring your own lock." in tab.call("read_page", id="hours")["text"]
    wrong = tab.call("sign_in", username="tomas", password="guess")
    assert (failed(wrong)[1], wrong["error"]) == ("failed", "Sorry, username or password was wrong.")
    assert "outcome" not in tab.call("sign_in", username="tomas", password=owners.PASSWORD)

    read = tab.goto("/").call("read_page_source", id="hours")
    assert read["wikitext"] == stored["hours"]
    spam = edit(tab, "hours", read, "Cheap wow gold.")
    assert (failed(spam)[1], "contains blocked text" in spam["error"]) == ("failed", True)
    assert pages(site) == stored

    stored["hours"] = read["wikitext"].replace("Tuesday", "Freitag & <Sonnabend> für alle")
    stored["brakes"] = "====== Brakes ======\n\nPads are on the shelf."
    assert "outcome" not in edit(tab, "hours", read, stored["hours"])
    assert "outcome" not in edit(tab, "brakes", tab.call("read_page_source", id="brakes"), stored["brakes"])
    assert pages(site) == stored


def test_a_stale_edit_loses_nothing(site, signed_in):
    tomas, mira = signed_in("tomas"), signed_in("mira")
    his, hers = (tab.call("read_page_source", id="hours") for tab in (tomas, mira))
    assert "outcome" not in edit(tomas, "hours", his, "Open on Friday.")
    stale = edit(mira, "hours", hers, "Closed.")
    assert failed(stale) == ("conflict", "not_dispatched")
    assert pages(site)["hours"] == "Open on Friday."


def test_its_task_file_replays_the_visit(site):
    site.reset()
    site.drafts["record"].replay()
    assert pages(site)["tyres"].endswith("Check the valves monthly. See [[spokes]].")
    assert pages(site)["spokes"].endswith("Spare ones hang behind the door.")
