"""Run golden tasks in this process, where a test can plant a bug with `monkeypatch`."""

import asyncio
from contextlib import ExitStack
from functools import cache

from webmcp_sdk._toolkit.conformance.agents import ReferenceAgent
from webmcp_sdk._toolkit.conformance.runner import run_tasks
from webmcp_sdk._toolkit.conformance.targets import (
    golden_target,
    golden_task_files,
    select_tasks,
)
from webmcp_sdk.golden_impls import SITES


@cache
def task_file(site):
    return golden_task_files([site])[site]


def run_golden(site=None, ids=(), *, agent=None, host="native", seed=0, scale=1):
    """Attempt the tasks of one site or of all, or only those named, and give the attempts."""
    agent = agent or ReferenceAgent()
    files = select_tasks({name: task_file(name) for name in ([site] if site else SITES)}, ids)
    with ExitStack() as sites:
        targets = [
            sites.enter_context(golden_target(name, file, seed=seed, scale=scale, tools=agent.uses_tools))
            for name, file in files.items()
        ]
        return asyncio.run(run_tasks(targets, agent, host=host))


def failed_checks(site, *ids, **options):
    """For each named task, the set of checks that fail. Plant a bug first:

    monkeypatch.setattr(Shop, "add", add_one_too_many)
    assert failed_checks("store", "md-5", "md-6") == {"md-5": {"changes"}, "md-6": set()}
    """
    attempts = run_golden(site, ids, **options)
    return {attempt.task.id: {failure.check for failure in attempt.failures} for attempt in attempts}


def assert_all_pass(attempts):
    assert attempts
    failed = [attempt for attempt in attempts if not attempt.passed]
    assert not failed, "\n".join(f"{one.task.id}: {one.failures}, after {one.events}" for one in failed)
    calls = [call for attempt in attempts for call in attempt.calls]
    assert [call for call in calls if call.outcome == "unconfirmed"] == []
