"""The unedited drafts of a visit to WordPress do its jobs for another user, on other posts."""

import pytest

from tests.core.sdk.apps import failed, unconfirmed
from tests.examples.recording import owners
from tests.examples.recording.drafts import recorded

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def site(native_browser, tmp_path_factory):
    with recorded("wordpress", owners.wordpress, native_browser, tmp_path_factory) as site:
        yield site


def posts(site):
    """Without the empty ones that WordPress keeps ready for its dashboard's form."""
    return {post["id"]: post for post in site.rows("posts") if post["status"] != "auto-draft"}


def test_it_has_the_jobs_and_nothing_private(draft):
    jobs = {"search", "read_page", "post_comment", "sign_in", "save_draft", "read_post", "edit_post"}
    assert draft.tool_names() == jobs
    typed = ("mira", "cargo", "yres", "in winter", "enedikt", "Spring ride", "old mill", "red drawer")
    assert draft.leaked(*typed) == []


def test_another_reader_does_the_jobs(site, draft, open_tab):
    tab = open_tab(draft.url)
    assert not {"save_draft", "edit_post"} & set(tab.tools())
    [found] = tab.call("search", query="workshop")["results"]
    assert (found["title"], found["url"].endswith("/opening-hours/")) == ("Opening hours", True)
    assert "opens on Tuesday" in tab.call("read_page", slug="opening-hours")["text"]

    comment = {"slug": "opening-hours", "comment": "Grüße, and thanks"}
    nameless = tab.call("post_comment", **comment)
    assert (failed(nameless)[1], "required fields" in nameless["error"]) == ("failed", True)
    assert site.rows("comments") == []
    assert "outcome" not in tab.call("post_comment", **comment, author="Ida", email="ida@example.com")
    assert site.rows("comments") == [{"post": "21", "author": "Ida", "text": "Grüße, and thanks"}]

    wrong = tab.call("sign_in", username="tomas", password="guess")
    assert (failed(wrong)[1], "tomas is incorrect" in wrong["error"]) == ("failed", True)


def test_another_editor_writes_and_a_stale_edit_loses_nothing(site, signed_in):
    tomas, mira, stored = signed_in("tomas"), signed_in("mira"), posts(site)
    for title in ("Oil", "Rags"):
        # No typing makes WordPress refuse this form, so nothing in the visit tells its success apart.
        unconfirmed(tomas.call("save_draft", post_title=title, content="We are out."))
    added = [post for id, post in posts(site).items() if id not in stored]
    assert sorted((post["title"], post["status"], post["author"]) for post in added) == [
        ("Oil", "draft", stored["21"]["author"]),
        ("Rags", "draft", stored["21"]["author"]),
    ]
    assert all("We are out." in post["content"] for post in added)

    stored, read = posts(site), mira.call("read_post", post_id=21)
    assert read["content"] == stored["21"]["content"]
    stored["21"]["content"] = read["content"].replace("Tuesday", "Friday")
    saved = tomas.call("edit_post", post_id=21, content=stored["21"]["content"], version=read["version"])
    assert "outcome" not in saved
    stale = mira.call("edit_post", post_id=21, content="Closed.", version=read["version"])
    assert (failed(stale), posts(site)) == (("conflict", "not_dispatched"), stored)


def test_its_task_file_replays_the_visit(site):
    site.reset()
    site.drafts["record"].replay()
    titles = {post["title"] for post in posts(site).values()}
    assert titles == {"Opening hours", "Tyres and tubes", "Rent", "Spring ride"}
    assert [comment["author"] for comment in site.rows("comments")] == ["Benedikt"]
