"""Run golden tasks in this process, where a test can plant a bug with `monkeypatch`."""

import asyncio

import pytest

from webmcp_sdk._toolkit.conformance.agents import ReferenceAgent
from webmcp_sdk._toolkit.conformance.runner import run_tasks
from webmcp_sdk._toolkit.conformance.targets import (
    golden_target,
    golden_task_files,
    golden_task_path,
    select_tasks,
)
from webmcp_sdk.golden_impls import SITES

SITES_WITH_TASKS = [site for site in SITES if golden_task_path(site).exists()]


def by_default(*chosen, among=SITES_WITH_TASKS, others=pytest.mark.slow):
    """Sites as parameters. The others run with `-m slow`, which keeps the default tests short."""
    return [site if site in chosen else pytest.param(site, marks=others) for site in among]


def run_golden(site, ids=(), *, agent=None, host="native", seed=0, scale=1):
    """Attempt the site's tasks, or those named, and give the attempts."""
    agent = agent or ReferenceAgent()
    file = select_tasks(golden_task_files([site]), ids)[site]
    with golden_target(site, file, seed=seed, scale=scale, tools=agent.uses_tools) as target:
        return asyncio.run(run_tasks([target], agent, host=host))


def task_ids(site, *, extra):
    return [task.id for task in golden_task_files([site])[site].tasks if task.extra == extra]


def failed_checks(site, *ids, **options):
    """For each named task, the set of checks that fail. Plant a bug first:

    monkeypatch.setattr(Shop, "add", add_one_too_many)
    assert failed_checks("store", "md-5", "md-6") == {"md-5": {"changes"}, "md-6": set()}
    """
    attempts = run_golden(site, ids, **options)
    return {attempt.task.id: {failure.check for failure in attempt.failures} for attempt in attempts}


def assert_all_pass(attempts):
    assert attempts
    assert {attempt.task.id: attempt.failures for attempt in attempts if not attempt.passed} == {}
