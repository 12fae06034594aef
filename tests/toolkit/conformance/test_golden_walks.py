"""The golden tasks through pages alone."""

import pytest

from tests.toolkit.conformance.golden import (
    SITES_WITH_TASKS,
    assert_all_pass,
    by_default,
    run_golden,
    task_ids,
)
from webmcp_sdk._toolkit.conformance.walk import PageWalk


@pytest.mark.parametrize("site", by_default("blog", "discussions"))
def test_the_benchmark_passes_with_no_tools(site):
    attempts = run_golden(site, task_ids(site, extra=False), agent=PageWalk())
    assert_all_pass(attempts)
    assert all(attempt.actions[0].tree_chars and not attempt.calls for attempt in attempts)


@pytest.mark.opt_in
@pytest.mark.parametrize("seed", [0, 1, 2, 3])
@pytest.mark.parametrize("site", SITES_WITH_TASKS)
def test_every_task_passes_with_no_tools_on_many_seeds(site, seed):
    assert_all_pass(run_golden(site, agent=PageWalk(), seed=seed))
