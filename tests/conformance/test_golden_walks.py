"""The golden tasks through pages alone."""

import pytest

from tests.conformance.golden import SITES_WITH_TASKS, assert_all_pass, run_golden
from webmcp_sdk._conformance.walk import PageWalk


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.opt_in) for seed in (1, 2, 3))])
@pytest.mark.parametrize("site", SITES_WITH_TASKS)
def test_every_task_passes_with_no_tools(site, seed):
    attempts = run_golden(site, agent=PageWalk(), seed=seed)
    assert_all_pass(attempts)
    assert all(attempt.actions[0].tree_chars and not attempt.calls for attempt in attempts)
