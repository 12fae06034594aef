"""An htmx app on plain Starlette, through tools alone."""

import re

import pytest

from tests.core.sdk.apps import failed
from tests.examples.running import seeded

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    yield from seeded("htmx", tmp_path_factory)


def test_it_lists_edits_and_deletes_before_the_persons_eyes(site, open_tab):
    tab = open_tab(site.reset().url)
    tab.js("window.isSamePage = true")
    ada, bo, _ = before = site.rows("contacts")
    ids = dict(re.findall(r"- \S+ (\w+) .*hx-delete=/contacts/(\d+)", tab.call("list_contacts")["text"]))

    wrong = tab.call("edit_contact", id=ids["Bo"], email="bo at example.org")
    assert (failed(wrong), wrong["error"]) == (("rejected", "failed"), "An email address needs an @.")
    assert site.rows("contacts") == before

    assert "<i>Bo</i> & co" in tab.call("edit_contact", id=ids["Bo"], name="<i>Bo</i> & co")["text"]
    tab.do(tab.page.get_by_text("<i>Bo</i> & co").wait_for())
    assert tab.call("delete_contact", id=ids["Cy"]) == {"ok": True}
    tab.do(tab.page.get_by_text("Cy Okafor").wait_for(state="detached"))
    assert site.rows("contacts") == [ada, bo | {"name": "<i>Bo</i> & co"}]
    assert tab.js("window.isSamePage")


def test_an_agents_edit_keeps_what_the_person_is_typing(site, open_tab):
    tab = open_tab(site.reset().url)
    tab.do(tab.page.get_by_role("button", name="Edit").first.click())
    tab.do(tab.page.get_by_label("Name").fill("Ada Half"))
    tab.call("edit_contact", id=site.rows("contacts")[1]["id"], name="Bo Renamed")
    tab.do(tab.page.get_by_text("Bo Renamed").wait_for())
    tab.do(tab.page.keyboard.type("way"))
    tab.do(tab.page.get_by_role("button", name="Save").click())
    tab.do(tab.page.get_by_text("Ada Halfway").wait_for())


@pytest.mark.parametrize("options", [[], ["--no-webmcp"]], ids=["tools", "pages"])
def test_its_tasks_pass(site, options):
    site.pass_tasks(*options)
