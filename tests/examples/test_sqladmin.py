"""sqladmin, unchanged and mounted under FastAPI, through tools alone."""

import re

import pytest

from tests.core.sdk.apps import failed
from tests.examples.running import seeded

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    yield from seeded("sqladmin", tmp_path_factory, "/admin/login")


def write(tab, name, /, **arguments):
    """A success shows the list to the person."""
    tab.js("window.isOld = true")
    result = tab.call(name, **arguments)
    assert "isError" not in result, result
    tab.do(tab.page.wait_for_function("!window.isOld && document.readyState == 'complete'"))
    assert tab.page.url.endswith("/admin/book/list")


@pytest.fixture
def tab(site, open_tab):
    tab = open_tab(site.reset().url, "/admin/login")
    assert list(tab.tools()) == ["sign_in"]
    write(tab, "sign_in", username="ada", password="plum-kettle-42")
    return tab


def test_it_lists_creates_edits_and_deletes(site, tab):
    tides, soups = site.rows("books")
    assert all(tides.values())  # so that any blanked field would show
    found = tab.call("list_books", search="Tide")["text"]
    assert "| Tide Tables | 3 |" in found and "Winter Soups" not in found
    [id] = re.findall(r"\[Edit\]\(/admin/book/edit/(\d+)", found)

    write(tab, "edit_book", id=id, copies=4)
    assert site.rows("books") == [tides | {"copies": 4}, soups]
    write(tab, "edit_book", id=id, lendable=False)
    assert site.rows("books") == [tides | {"copies": 4, "lendable": 0}, soups]

    write(tab, "add_book", title="Knots & Næs", copies=2, lendable=True)
    write(tab, "delete_book", id=id)
    knots = {"id": 3, "title": "Knots & Næs", "copies": 2, "lendable": 1}
    assert site.rows("books") == [soups, dict.fromkeys(soups) | knots]


def test_a_refusal_is_a_failure_in_the_sites_words(site, tab):
    before = site.rows("books")
    too_long = tab.call("edit_book", id="1", title="x" * 41)  # nobody could type it into the form
    assert failed(too_long) == ("invalid_arguments", "not_dispatched") and "40" in too_long["error"]
    for name, arguments, words in [
        ("edit_book", {"id": "1", "title": ""}, "title: This field is required."),
        ("add_book", {"title": "Tide Tables", "copies": 1}, "UNIQUE constraint failed"),
        ("delete_book", {"id": "99"}, "The book could not be deleted."),
    ]:
        result = tab.call(name, **arguments)
        assert failed(result) == ("rejected", "failed") and words in result["error"]
    tab.do(tab.context.clear_cookies())
    assert failed(tab.call("edit_book", id="1", copies=0)) == ("unauthenticated", "not_dispatched")
    assert site.rows("books") == before


@pytest.mark.parametrize("options", [[], ["--no-webmcp"]], ids=["tools", "pages"])
def test_its_tasks_pass(site, options):
    site.pass_tasks(*options)
