"""The tool files and task files for WindTunnel's original applications. The applications do not run here."""

import pytest

from tests.end_to_end.programs import ROOT, run
from webmcp_sdk._toolkit.check.facts import Inspection
from webmcp_sdk._toolkit.check.from_app import _read_catalog
from webmcp_sdk._toolkit.check.rules import judge
from webmcp_sdk._toolkit.conformance import taskfile
from webmcp_sdk.golden_impls import SITES
from webmcp_sdk.proxy import _toolfile
from webmcp_sdk.proxy._webmcp import WebMCP

GOLDEN = ROOT / "golden_impls"
SCRIPTS = sorted(GOLDEN.glob("*/original/tools.js"))


def called_tools(steps):
    for step in taskfile.each_step(steps):
        if "call" in step:
            yield step["call"]
        yield from called_tools(step.get("do", []))


def expected_tools(task):
    for act in task.expect.get("did", []):
        names = act.get("call", [])
        yield from [names] if isinstance(names, str) else names


@pytest.mark.parametrize("site", SITES)
def test_a_tool_file_loads_and_passes_the_static_rules(site):
    file = _toolfile.load(GOLDEN / site / "original/tools.yaml")
    inspection = Inspection()
    assert _read_catalog(WebMCP(file.data), inspection)
    assert file.warnings == []
    assert [finding for finding in judge(inspection) if finding.severity != "info"] == []


@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: path.parents[1].name)
def test_a_script_has_no_syntax_error(path):
    run("node", "--check", path)


@pytest.mark.parametrize("site", SITES)
def test_a_task_file_has_the_benchmarks_tasks_and_names_only_its_own_tools(site):
    path = GOLDEN / site / "original/tasks.yaml"
    file = taskfile.load(path)
    assert file.warnings == []

    def benchmark_ids(tasks):
        return {task.id for task in tasks if not task.extra}

    assert benchmark_ids(file.tasks) == benchmark_ids(taskfile.load(path.parents[1] / "tasks.yaml").tasks)
    tools = _toolfile.load(path.with_name("tools.yaml")).data["tools"].keys()
    for task in file.tasks:
        named = {*called_tools(task.script), *expected_tools(task)}
        assert named and named <= tools, task.id
