"""The unedited drafts of a visit to Node-RED do its jobs for another user, with another change."""

import pytest

from tests.core.sdk.apps import failed
from tests.examples.recording import owners
from tests.examples.recording.drafts import recorded

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def site(native_browser, tmp_path_factory):
    with recorded("node-red", owners.node_red, native_browser, tmp_path_factory) as site:
        yield site


def deploying_tool(draft):
    """A HAR file lacks the button's text, from which `record` takes the name."""
    [name] = draft.tool_names() & {"deploy_flows", "save_flows"}
    return name


def deploy(tab, draft, read, text):
    flows = [node | {"template": text} if node["id"] == "hours" else node for node in read["flows"]]
    call = tab.begin(deploying_tool(draft), flows=flows, rev=read["rev"])
    tab.do(tab.page.get_by_role("alertdialog").get_by_role("button", name="Accept").click())
    return flows, call.result(120)


def test_it_has_the_jobs_and_nothing_private(draft):
    assert draft.tool_names() == {"sign_in", "list_flows", deploying_tool(draft)}
    assert draft.leaked("mira", "Opening times") == []


def test_another_user_does_the_jobs_and_a_stale_deploy_loses_nothing(site, draft, open_tab):
    tab = open_tab(draft.url)
    assert set(tab.tools()) == {"sign_in"}
    wrong = tab.call("sign_in", username="tomas", password="guess")
    assert (failed(wrong)[1], wrong["error"]) == ("failed", "Invalid resource owner credentials")
    welcome = tab.call("sign_in", username="tomas", password=owners.PASSWORD)
    assert not {"outcome", "access_token"} & set(welcome)

    read = tab.call("list_flows")
    assert read["flows"] == site.rows("nodes")
    flows, deployed = deploy(tab, draft, read, "Closed until spring.")
    assert ("outcome" in deployed, site.rows("nodes")) == (False, flows)
    _, stale = deploy(tab, draft, read, "Open all night.")
    assert (failed(stale), site.rows("nodes")) == (("conflict", "failed"), flows)


def test_its_task_file_replays_the_visit(site):
    site.reset()
    site.drafts["record"].replay()
    assert [node["name"] for node in site.rows("nodes") if node["id"] == "hours"] == ["Opening times"]
