from types import SimpleNamespace
from urllib.parse import unquote

import pytest

from tests.servers import free_port, serving
from tests.toolkit.suggest import forge
from tests.toolkit.suggest.running import Drafted, pages_named, saved_sign_in, status_of
from webmcp_sdk.testing import ToolClient

NAMED = ["/wren/birdhouse/issues/1", "/products/hat", "/account", "/contact", "/caf%C3%A9"]
NAMED += ["/wren/birdhouse", "/otto/shed", "/shortcut", "/away"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, other = tmp_path_factory.mktemp("forge"), forge.build("")
    with serving(other) as elsewhere, serving(app := forge.build(elsewhere)) as url:
        draft = Drafted(folder, url, "--sign-in", saved_sign_in(folder), *pages_named(NAMED))
        crawled = list(app.state.asked)
        with draft.proxy() as proxy, ToolClient(proxy) as client:
            client.http.cookies.set("session", "wren")
            yield SimpleNamespace(url=url, draft=draft, crawled=crawled, client=client, other=other)


def test_signed_in_it_opens_only_the_named_pages(site):
    assert set(site.crawled) == {("GET", unquote(path)) for path in ("/", *NAMED)}
    assert site.other.state.asked == []


def test_a_search_runs(site):
    assert site.draft.routes["GET /find?in=all"] == "search"
    assert "Found: wren & co" in site.client.call("search", q="wren & co")["text"]


def test_pages_of_one_kind_make_one_tool(site):
    assert site.draft.tools["get_issue"]["route"] == "GET /{name}/{name_2}/issues/{issue_id}"
    assert "Private title 9" in site.client.call("get_issue", name="a", name_2="b", issue_id="9")["text"]


def test_the_visitors_data_stays_out(site):
    for private in ("Private", "t0ken", "wren", "birdhouse", "/hat", "Billing"):
        assert private not in site.draft.text


def test_it_finds_the_sign_in_page_and_drafts_no_write(site):
    assert site.draft.data["login_path"] == "/login"
    assert "POST" not in site.draft.text


def test_mistakes_name_their_cause(site, tmp_path, capsys):
    taken = tmp_path / "taken.yaml"
    taken.write_text("mine")

    def refusal(*arguments):
        assert status_of(*arguments) == 2
        return capsys.readouterr().err

    assert "check that it is running" in refusal(f"http://127.0.0.1:{free_port()}")
    assert "not understood" in refusal("http://")
    assert "there is no file" in refusal("localhost:8000")
    assert "may hold your edits" in refusal(site.url, "-o", taken)
    assert "not a path" in refusal(site.url, "--page", "contact")
    assert "save a fresh one" in refusal(f"{site.url}/account", "--sign-in", saved_sign_in(tmp_path, "old"))
    assert "no sign-in for" in refusal(site.url, "--sign-in", saved_sign_in(tmp_path, domain="example.com"))
    assert "another origin" in refusal(f"{site.url}/away", "--sign-in", saved_sign_in(tmp_path))
    assert taken.read_text() == "mine"
