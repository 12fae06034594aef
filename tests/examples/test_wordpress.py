"""WordPress behind the proxy, through tools alone, with either kind of permalink."""

import json
import os

import pytest

from tests.core.sdk.apps import failed
from tests.end_to_end.programs import ROOT, run
from tests.examples.running import conformance, example

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

FOR_ANYONE = {"search_posts", "read_post", "add_comment"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    data = tmp_path_factory.mktemp("wp")
    with example("wordpress", data) as url:
        yield url, data


@pytest.mark.parametrize(("permalinks", "post"), [("/%postname%/", 21), ("", 22)], ids=["pretty", "plain"])
def test_a_reader_comments_and_editors_write_without_losing_an_edit(site, open_tab, permalinks, post):
    url, data = site
    results, nonces = [], set()

    def blog(*words):
        variables = os.environ | {"EXAMPLE_DATA": str(data)}
        return run("php", ROOT / "examples/wordpress/blog.php", *words, env=variables)

    def stored(id):
        return next(row for row in json.loads(blog("state"))["posts"] if row["id"] == str(id))

    def call(tab, tool, /, **arguments):
        results.append(tab.call(tool, **arguments))
        return results[-1]

    blog("permalinks", permalinks)
    mira, tomas = open_tab(url), open_tab(url)
    mira.page.on("request", lambda request: nonces.add(request.headers.get("x-wp-nonce")))
    assert [found["id"] for found in call(mira, "search_posts", query="tyres")["posts"]] == [22]
    assert call(mira, "search_posts", query="landlord")["posts"] == []
    read = call(mira, "read_post", id=post)
    assert read["url"] == url + ("/opening-hours/" if permalinks else "/?p=22")
    assert read["title"] == stored(post)["title"]
    refused = dict(call(mira, "read_post", id=23))
    assert "x-wp-nonce" in refused.pop("note")
    assert failed(refused) == ("unauthenticated", "failed")
    assert set(mira.tools()) == FOR_ANYONE | {"sign_in"}

    assert "required fields" in call(mira, "add_comment", id=post, text="Who am I?")["error"]
    assert failed(call(mira, "sign_in", user="mira", password="guess"))[1] == "failed"
    if permalinks:
        commented = call(
            mira, "add_comment", id=post, text="Grüße & thanks", name="Ben", email="b@example.com"
        )
        assert "moderation" in commented["notice"]
        comment = {"post": str(post), "author": "Ben", "text": "Grüße &amp; thanks"}
        assert json.loads(blog("state"))["comments"] == [comment]
    for tab, user in ((mira, "mira"), (tomas, "tomas")):
        assert call(tab, "sign_in", user=user, password="quince-ladder-58")["user"] == user.title()
    assert set(mira.tools()) == FOR_ANYONE | {"create_draft", "read_source", "edit_post"}
    if not permalinks:
        assert read["title"] in call(mira, "add_comment", id=post, text="Checked.")["commented_on"]
        assert json.loads(blog("state"))["comments"][-1] == {
            "post": "22",
            "author": "Mira",
            "text": "Checked.",
        }

    text = {"title": f"Notes on {post}", "content": "<p>Line one\nLine two</p>"}
    draft = call(mira, "create_draft", **text)
    assert call(mira, "create_draft", **text)["earlier"] == draft
    [row] = [row for row in json.loads(blog("state"))["posts"] if row["title"] == text["title"]]
    assert row == text | {"id": str(draft["id"]), "status": "draft", "comments": "open", "author": "2"}

    before, source = stored(post), call(mira, "read_source", id=post)
    assert source["content"] == before["content"]
    his = source["content"].replace("</p>", " Bring a lock.</p>")
    assert call(tomas, "edit_post", id=post, content=his, version=source["version"])["id"] == post
    stale = call(mira, "edit_post", id=post, content="Closed.", version=source["version"])
    assert (failed(stale), stored(post)) == (("conflict", "not_dispatched"), before | {"content": his})
    version = call(mira, "read_source", id=post)["version"]
    call(mira, "edit_post", id=post, title=before["title"] + "!", version=version)
    assert stored(post) == before | {"content": his, "title": before["title"] + "!"}

    [nonce] = nonces - {None}
    kept = b"".join(path.read_bytes() for path in (data / "state").iterdir()).decode("latin-1")
    assert nonce not in json.dumps([results, mira.tools()]) + kept


def test_its_tasks_pass(site):
    url, data = site
    conformance("wordpress", url, env=os.environ | {"EXAMPLE_DATA": str(data)})
