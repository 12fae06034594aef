"""A real application with a bearer token in localStorage, behind the proxy, through tools alone."""

import json
import os

import httpx
import pytest

from tests.core.sdk.apps import failed
from tests.examples.running import conformance, example
from tests.servers import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


def deploy(tab, read, text):
    flows = [node | {"template": text} if node["id"] == "hours" else node for node in read["flows"]]
    call = tab.begin("deploy_flows", flows=flows, rev=read["rev"])
    question = tab.page.get_by_role("alertdialog", name="Deploy 4 nodes")
    tab.do(question.get_by_role("button", name="Accept").click())
    return call.result(60)


def test_the_agent_signs_in_reads_and_deploys_and_never_has_the_token(tmp_path, open_tab):
    with example("node-red", tmp_path) as url:
        tab = open_tab(url)
        assert list(tab.tools()) == ["sign_in"]
        results = [tab.call("sign_in", user="mira", password="guess")]
        assert (failed(results[0])[1], tab.js("localStorage['auth-tokens']")) == ("failed", None)
        results.append(tab.call("sign_in", user="mira", password="quince-ladder-58"))
        assert (results[1], set(tab.tools())) == ({"signed_in": True}, {"read_flows", "deploy_flows"})

        tab.goto("/")
        tab.do(tab.page.locator("#red-ui-workspace-tabs").get_by_text("Workshop").wait_for())
        assert tab.js("RED.settings.user.username") == "mira"

        read = tab.call("read_flows")
        assert read["flows"] == json.loads((tmp_path / "flows.json").read_text())
        results += [read, deploy(tab, read, "Closed until spring."), deploy(tab, read, "Open all night.")]
        assert results[3]["rev"] != read["rev"]
        assert failed(results[4]) == ("conflict", "failed")
        stored = {node["id"]: node for node in json.loads((tmp_path / "flows.json").read_text())}
        assert (len(stored), stored["hours"]["template"]) == (4, "Closed until spring.")
        wait_until(lambda: httpx.get(url + "/hours").text == "Closed until spring.")

        token = json.loads(tab.js("localStorage['auth-tokens']"))["access_token"]
        kept = b"".join(path.read_bytes() for path in (tmp_path / "state").iterdir()).decode("latin-1")
        assert token not in json.dumps([results, tab.tools()]) + kept + (tmp_path / "printed.log").read_text()


def test_its_tasks_pass(tmp_path):
    with example("node-red", tmp_path) as url:
        conformance("node-red", url, env=os.environ | {"EXAMPLE_DATA": str(tmp_path)})
