"""A running example's form, field and markup change in turn, and the owner is told each time."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from tests.core.observe.test_monitoring import start_prometheus
from tests.end_to_end.programs import ROOT, run, server
from tests.servers import free_port, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

CONTACT = "11"
# The example itself has no tool that reads with selectors.
ONE_MORE_TOOL = f"""
takes = {{"type": "object", "properties": {{"id": {{"type": "string", "examples": ["{CONTACT}"]}}}}}}
webmcp.expose("GET", "/contacts/{{id}}", name="get_name", input=takes, extract={{"name": "b"}})
"""
# The template, its old and new text, the tool that this breaks, the drift, and the rule of `webmcp check`.
CHANGES = [
    ("form.html", "hx-put=", "hx-post=", "edit_contact", "form", "missing-form"),
    ("form.html", 'name="email"', 'name="address"', "edit_contact", "field", "missing-field"),
    ("contact.html", "b>", "strong>", "get_name", "selector", "dead-selector"),
]


@pytest.fixture
def folder(tmp_path):
    """A copy of the htmx example, whose templates may be edited."""
    folder = tmp_path / "examples" / "htmx"
    shutil.copytree(ROOT / "examples" / "htmx", folder, ignore=shutil.ignore_patterns(".*"))
    shutil.copy(ROOT / "examples" / "database.py", folder)
    (tmp_path / "node_modules").symlink_to(ROOT / "node_modules")
    tools = folder / "tools.py"
    tools.write_text(tools.read_text().replace("WebMCP(app)", "WebMCP(app, usage=True)") + ONE_MORE_TOOL)
    run(sys.executable, "database.py", "prepare", cwd=folder)
    return folder


@contextmanager
def changed(template, old, new):
    before = template.read_text()
    assert old in before
    template.write_text(before.replace(old, new))
    yield
    template.write_text(before)


def test_each_change_is_named_by_the_first_call_and_fires_the_alert(folder, tmp_path, open_tab):
    port, metrics_port = free_port(), free_port()
    url, state = f"http://127.0.0.1:{port}", {"WEBMCP_STATE_DIR": str(tmp_path / "state")}
    metrics = {
        "OTEL_METRICS_EXPORTER": "prometheus",
        "OTEL_EXPORTER_PROMETHEUS_HOST": "127.0.0.1",
        "OTEL_EXPORTER_PROMETHEUS_PORT": str(metrics_port),
    }

    def webmcp(*arguments):
        command = [sys.executable, "-m", "webmcp_sdk", *map(str, arguments)]
        return subprocess.run(command, env=os.environ | state, capture_output=True, text=True).stdout

    def broken():
        return [(entry["tool"], entry["drift"]) for entry in json.loads(webmcp("usage", "--json"))["broken"]]

    def errors_of_check(*options):
        webmcp("check", url, "--json", tmp_path / "check.json", *options)
        findings = json.loads((tmp_path / "check.json").read_text())["findings"]
        return [(finding["tool"], finding["rule"]) for finding in findings if finding["severity"] == "error"]

    with ExitStack() as stack:
        command = [sys.executable, "-m", "uvicorn", "tools:app", "--port", port]
        log = stack.enter_context(server(command, url, folder, state | metrics))
        query = start_prometheus(stack, tmp_path, f"127.0.0.1:{metrics_port}")
        tab = open_tab(url)

        def firing():
            alerts = query('ALERTS{alertname="WebMCPToolBroken", alertstate="firing"}') or []
            return {
                (alert["metric"]["gen_ai_tool_name"], alert["metric"]["webmcp_drift"]) for alert in alerts
            }

        assert tab.call("get_name", id="999999")["code"] == "not_found"
        wait_until(lambda: query("gen_ai_execute_tool_duration_seconds_count"), 60)
        assert (firing(), errors_of_check("--call")) == (set(), [])

        for template, old, new, tool, drift, rule in CHANGES:
            arguments = {"id": CONTACT} | (
                {"email": f"{drift}@example.org"} if tool == "edit_contact" else {}
            )
            with changed(folder / "templates" / template, old, new):
                tab.call(tool, **arguments)
                wait_until(lambda alert=(tool, drift): alert in firing(), 30)
                assert log.read_text().count(f"{tool} no longer fits the site (drift: {drift})") == 1
                wait_until(lambda entry=(tool, drift): broken() == [entry], 30)
                assert errors_of_check(*["--call"] * (drift == "selector")) == [(tool, rule)]
            assert "isError" not in tab.call(tool, **arguments)
            wait_until(lambda: broken() == [], 30)

        wait_until(lambda: not firing(), 30)
        # Only the agent's own tab is a real journey, and only its two edits reached the endpoint.
        assert json.loads(webmcp("usage", "--json"))["totals"]["journeys"] == 1
        assert log.read_text().count('"PUT /contacts/') == 2
