"""The unedited drafts of a visit to Gitea do its jobs for another user, on other issues."""

import json
import re
import shlex

import pytest

from tests.core.sdk.apps import failed
from tests.end_to_end.programs import ROOT, run, server
from tests.examples.recording import owners
from tests.examples.recording.drafts import WEBMCP, record, recorded
from tests.servers import free_port, wait_until
from tests.test_docs import blocks

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

REPOSITORY = {"owner": "mira", "name": "workshop"}


@pytest.fixture(scope="module")
def site(native_browser, tmp_path_factory):
    with recorded("gitea", owners.gitea, native_browser, tmp_path_factory) as site:
        yield site


def test_it_has_the_jobs_and_nothing_private(draft):
    jobs = {"sign_in", "search_issues", "read_issue", "create_issue", "add_comment", "close_issue"}
    assert draft.tool_names() == jobs
    assert draft.leaked("mira", "brake", "wobbles", "foot is loose", "wedge of cork") == []


def test_another_user_does_the_jobs(site, draft, open_tab):
    tab = open_tab(draft.url)
    assert "create_issue" not in tab.tools()
    wrong = tab.call("sign_in", username="tomas", password="guess")
    assert (failed(wrong)[1], wrong["error"]) == ("failed", "Username or password is incorrect.")
    assert "outcome" not in tab.call("sign_in", username="tomas", password=owners.PASSWORD)
    assert "sign_in" not in tab.goto("/").tools()

    [found] = tab.call("search_issues", **REPOSITORY, query="gauge")["results"]
    assert (found["title"], found["url"][-9:]) == ("The pump's gauge reads low", "/issues/3")
    assert tab.call("search_issues", **REPOSITORY, query="zeppelin")["results"] == []
    assert "2 bar too little" in tab.call("read_issue", **REPOSITORY, issue_id=3)["text"]
    assert failed(tab.call("read_issue", **REPOSITORY, issue_id=99))[0] == "not_found"

    issues = site.rows("issues")
    blank = tab.call("create_issue", **REPOSITORY, title=" ", content="Untitled")
    assert (failed(blank)[1], "cannot be empty" in blank["error"]) == ("failed", True)
    assert site.rows("issues") == issues

    for number, title in ((4, "Oil & rags"), (5, "Grüße")):
        created = tab.call("create_issue", **REPOSITORY, title=title, content="We are out.")
        assert "outcome" not in created
        assert f"/issues/{number}" in str(created)
        issues.append(
            {"id": number, "title": title, "content": "We are out.", "closed": 0, "author": "tomas"}
        )
    assert "outcome" not in tab.call("add_comment", **REPOSITORY, issue_id=3, content="Ordered <one>.")
    [comment] = site.rows("comments")
    assert (comment["issue"], comment["content"], comment["author"]) == (3, "Ordered <one>.", "tomas")
    assert site.rows("issues") == issues

    assert "outcome" not in tab.call("close_issue", **REPOSITORY, issue_id=5)
    issues[4]["closed"] = 1
    assert (site.rows("issues"), site.rows("comments")) == (issues, [comment])


def test_a_close_that_the_site_ignores_is_no_success(site, signed_in):
    """Tomas may comment on Mira's issue, but not close it. Gitea answers as if he had."""
    assert failed(signed_in("tomas").call("close_issue", **REPOSITORY, issue_id=1))[1] == "not_dispatched"
    assert [issue["closed"] for issue in site.rows("issues")] == [0, 0, 0]


def test_its_task_file_replays_the_visit(site):
    site.reset()
    site.drafts["record"].replay()
    assert [(issue["title"], issue["closed"]) for issue in site.rows("issues")[3:]] == [
        ("The stand wobbles", 1)
    ]
    assert [comment["content"] for comment in site.rows("comments")] == ["A wedge of cork holds it."]


def test_the_start_pages_five_commands_make_a_traced_write(site, native_browser, tmp_path):
    site.reset()
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    shown = "".join(blocks(ROOT / "docs/proxy.md", "sh"))
    lines = (
        shown.replace("http://localhost:3000", site.url).replace("http://localhost:8080", url).splitlines()
    )
    install, recording, (variable, *serving), *calls = map(shlex.split, lines)
    assert (install, len(lines)) == (["pip", "install", "path/to/webmcp-sdk[conformance]"], 5)

    def installed(command):
        assert command[0] == "webmcp"
        return [*WEBMCP, *command[1:]]

    record(installed(recording), owners.gitea, native_browser, tmp_path)
    variables = dict([variable.split("=")])
    with server([*installed(serving), "--port", port], url, tmp_path, variables) as log:
        for call in calls:
            run(*installed(call), cwd=tmp_path)
        printed = r'^\{\n +"name": "execute_tool create_issue",$.*?^\}$'
        span = wait_until(lambda: re.search(printed, log.read_text(), re.MULTILINE | re.DOTALL), 60)[0]
    assert json.loads(span)["attributes"]["webmcp.outcome"] == "ok"
    assert (site.rows("issues")[-1]["title"], site.rows("issues")[-1]["author"]) == ("Buy oil", "tomas")
