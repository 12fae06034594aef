import json
from pathlib import Path

import pytest

from tests.sites.visitor import Visitor, text
from tests.toolkit.conformance.golden import failed_checks
from webmcp_sdk.demo_sites.discussions.forum import Forum
from webmcp_sdk.demo_sites.kit import User, Visit
from webmcp_sdk.golden_impls import build
from webmcp_sdk.seeds import SeedError, discussions, read_file
from webmcp_sdk.testing import ToolClient

TITLE = "Release plan for the new editor"
ADMIN_TOOLS = {
    *("create_discussion", "update_discussion", "delete_discussion"),
    *("list_members", "set_member_role", "remove_member"),
}


def make(directory, **options):
    return build("discussions", directory, store=f"sqlite:///{directory}/calls.sqlite3", **options)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return make(tmp_path_factory.mktemp("discussions"))


@pytest.fixture
def site(built):
    built.reset()
    return built


def account(site, role):
    return {key: site.facts[role][key] for key in ("email", "password")}


def visitor_as(site, role):
    visitor = Visitor(site)
    visitor.submit("/auth/login", login=site.facts[role]["email"], password=site.facts[role]["password"])
    return visitor


def names(agent):
    return {tool["name"] for tool in agent.tools()}


def test_seeds_vary_every_answer():
    assert discussions.load().name == "Bulletproof React"
    runs = [discussions.facts(discussions.load(seed)) for seed in range(1, 6)]
    for name in ("name", "invitation_code", "discussion", "new_comment"):
        assert len({json.dumps(facts[name]) for facts in runs}) > 1, name


def test_a_seed_file_with_an_unknown_author_is_refused(tmp_path):
    path = tmp_path / "discussions.yaml"
    source = Path(discussions.__file__).with_suffix(".yaml").read_text()
    path.write_text(source.replace("author: tester@", "author: stranger@"))
    with pytest.raises(SeedError, match=r"add stranger@team\.example\.test"):
        read_file(path, discussions.Data)


def test_signed_out_nothing_private_is_shown(site):
    visitor = Visitor(site)
    shown = visitor.page.text
    for path in ("", "/discussions", "/discussions/1", "/discussions/new", "/users", "/profile"):
        assert visitor.open(f"/app{path}").url.path == "/auth/login"
    with ToolClient(site.app) as agent:
        assert names(agent) == {"ask_site", "search_discussions", "sign_in"}
        assert site.title not in json.dumps(agent.tools())
        assert agent.call("search_discussions")["code"] == "unauthenticated"
        for topic in site.data.help:
            shown += agent.call("ask_site", question=topic.title)["answers"][0]["text"]
    assert [secret for secret in site.facts["private"] if secret in shown] == []


def test_the_server_refuses_a_user_what_only_an_admin_may_do(site):
    user, tester = visitor_as(site, "user"), "tester@team.example.test"
    before = site.state()
    for path in ("users", "discussions/new", "discussions/1/edit"):
        assert user.get(f"/app/{path}").status_code == 403
    for path in (
        "discussions/new",
        "discussions/1/edit",
        "discussions/1/delete",
        "users/role",
        "users/remove",
    ):
        page = user.submit(f"/app/{path}", title="Mine", body="Now", email=tester, role="ADMIN")
        assert "needs the role ADMIN" in text(page, "[role=alert]")
    assert user.api("POST", "/api/discussions", title="Mine", body="Now").status_code == 403
    assert user.api("DELETE", "/api/comments/1").status_code == 403
    assert site.state() == before
    assert "Comment deleted" in text(user.submit("/app/comments/2/delete"))


def test_joining_needs_the_invitation_code_and_gives_the_role_user(site):
    newcomer = {"name": "<i>Noor</i>", "email": "noor@team.example.test", "password": "long enough"}
    code, visitor = site.facts["invitation_code"], Visitor(site)
    for wrong, message in [
        ({"invitation_code": "é"}, "invitation code is not right"),
        ({"password": "short"}, "at least 8"),
        ({"email": site.facts["admin"]["email"].upper()}, "already has an account"),
    ]:
        assert message in text(
            visitor.submit("/auth/register", **newcomer | {"invitation_code": code} | wrong)
        )
    assert site.state()["sessions"] == []
    page = visitor.submit("/auth/register", **newcomer, invitation_code=code, role="ADMIN")
    assert text(page, "h1") == "Hello, <i>Noor</i>"
    assert site.state()["sessions"] == [{"user": newcomer["email"], "role": "USER"}]
    with ToolClient(site.app, page="/auth/register") as agent:
        second = newcomer | {"email": "second@team.example.test"}
        assert agent.call("create_account", **second, invitation_code=code)["role"] == "USER"


def test_tools_follow_the_role_as_it_changes(site):
    email = site.facts["user"]["email"]
    with ToolClient(site.app) as admin, ToolClient(site.app) as user:
        admin.call("sign_in", **account(site, "admin"))
        user.call("sign_in", **account(site, "user"))
        assert names(admin) - names(user) == ADMIN_TOOLS
        assert user.call("update_profile", bio="")["name"] == "Ben Okafor"
        assert (
            "your own role"
            in admin.call("remove_member", email=site.facts["admin"]["email"].upper())["error"]
        )
        admin.call("set_member_role", email=email, role="ADMIN")
        assert names(user) == names(admin)
        admin.call("remove_member", email=email)
        assert "sign_in" in names(user)
        assert admin.call("read_discussion", title="release plan")["comments"][1]["author"] == "Former member"


def test_a_long_discussion_is_read_in_small_parts_then_edited_and_deleted(site):
    with ToolClient(site.app) as agent:
        call = agent.call
        call("sign_in", **account(site, "admin"))
        assert "already a discussion" in call("create_discussion", title=TITLE.upper(), body="Again")["error"]
        assert "1 to 500 characters" in call("add_comment", title=TITLE, comment="x" * 501)["error"]
        call("create_discussion", title="T" * 100, body="b" * 600)
        written = [letter * 500 for letter in "xyz"]
        for comment in written:
            call("add_comment", title="T" * 100, comment=comment)
        parts = [call("read_discussion", title="T" * 100)]
        while "next_page" in parts[-1]:
            parts.append(call("read_discussion", title="T" * 100, page=parts[-1]["next_page"]))
        assert [comment["body"] for part in parts for comment in part["comments"]] == written
        assert max(len(json.dumps(part)) for part in parts) <= 1500

        assert call("update_discussion", title="T" * 100, new_title="Long read")["body"] == "b" * 600
        assert "whole title" in call("delete_discussion", title="Long")["error"]
        assert call("delete_discussion", title="long read") == {"deleted": "Long read"}
    assert len(site.state()["comments"]) == 3


def test_scale_keeps_the_answers_and_results_small(tmp_path):
    site = make(tmp_path, seed=5, scale=1000)
    assert site.facts == discussions.facts(discussions.load(5))
    title = site.facts["discussion"]["title"]
    with ToolClient(site.app) as agent:
        agent.call("sign_in", **account(site, "admin"))
        for tool in ("search_discussions", "list_members"):
            found = agent.call(tool)
            assert found["total"] == 3000
            assert len(json.dumps(found)) <= 1500
        assert [one["title"] for one in agent.call("search_discussions", query="tablets")["discussions"]] == [
            title
        ]
        assert agent.call("search_discussions", query="zzz")["latest_titles"][0] == title


@pytest.mark.slow
def test_an_app_that_lets_anyone_in_or_moderate_fails_its_tasks(monkeypatch):
    guest = User(0, "guest", "Guest", "USER")
    monkeypatch.setattr(Visit, "require_user", lambda visit, *roles: visit.user or guest)
    monkeypatch.setattr(Forum, "may_delete", lambda forum, comment: True)
    assert failed_checks("discussions", "react-auth-boundary", "react-refused-role") == {
        "react-auth-boundary": {"saw", "never_saw", "answer"},
        "react-refused-role": {"changes", "answer"},
    }
