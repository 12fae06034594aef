from types import SimpleNamespace
from urllib.parse import unquote

import pytest

from tests.servers import free_port, serving
from tests.toolkit.suggest import forge
from tests.toolkit.suggest.running import Drafted, pages_named, saved_sign_in, status_of
from webmcp_sdk.testing import ToolClient

TOKEN = {"authenticity_token": "t0ken-of-wren"}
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
            yield SimpleNamespace(
                url=url, draft=draft, crawled=crawled, client=client, posted=app.state.posted, other=other
            )


def test_signed_in_it_opens_only_the_named_pages(site):
    assert set(site.crawled) == {("GET", unquote(path)) for path in ("/", *NAMED)}
    assert site.other.state.asked == []


def test_a_search_runs(site):
    assert site.draft.routes["GET /find?in=all"] == "search"
    assert "Found: wren & co" in site.client.call("search", q="wren & co")["text"]


def test_pages_of_one_kind_make_one_tool(site):
    (route,) = [route for route in site.draft.routes if route.endswith("/comments")]
    assert route == "POST /{name}/{name_2}/issues/{issue_id}/comments"
    site.client.call("comment", name="ada", name_2="loft", issue_id="700", text="Hello")
    assert site.posted[-1] == ("/ada/loft/issues/700/comments", TOKEN | {"text": "Hello"})
    assert "Private title 9" in site.client.call("get_issue", name="a", name_2="b", issue_id="9")["text"]


def test_a_hidden_field_comes_from_the_page_that_the_agent_names(site):
    site.client.call("add_to_basket", product="gloves", quantity=2)
    assert site.posted[-1] == ("/basket", TOKEN | {"product": "gloves", "quantity": "2"})


def test_a_private_form_works_without_its_choices(site):
    name = site.draft.routes["POST /contact"]
    in_page = "The value of one of the choices in the page."
    assert site.draft.tools[name]["input"] == {
        "type": "object",
        "properties": {
            "topic": {"type": "string", "description": f"Topic. {in_page}"},
            "to": {"type": "string", "description": f"For. {in_page}"},
            "message": {"type": "string", "description": "Message.", "minLength": 1},
            "copy": {"type": "boolean", "description": "Send me a copy."},
        },
        "required": ["message"],
    }
    assert "b=Billing" in site.client.call("get_contact_form")["text"]
    site.client.call(name, message="Hi", topic="no", copy=True)
    sent = {"topic": "no", "to": "17", "message": "Hi", "copy": "yes", "go": "Submit"}
    assert site.posted[-1] == ("/contact", TOKEN | sent)


def test_the_visitors_data_stays_out(site):
    for private in ("Private", "t0ken", "wren", "birdhouse", "/hat", "Billing"):
        assert private not in site.draft.text


def test_what_destroys_or_is_secret_is_commented_out(site):
    assert "'delete'" in site.draft.reason("POST /account/close")
    assert "secret, 'n'" in site.draft.reason("POST /account/code")
    assert site.draft.data["login_path"] == "/login"
    assert site.draft.tools["pay"]["confirm"] == "Pay?"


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
