"""Every golden task on other seeds: under both hosts, and through pages alone."""

import os

import pytest

from tests.toolkit.conformance.golden import assert_all_pass, run_golden
from webmcp_sdk._toolkit.conformance.walk import PageWalk

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1_200), pytest.mark.usefixtures("lighter_chromium")]

OTHER_SEEDS = [(1, 1), (2, 1), (3, 1), (4, 1000)]


def chosen(cases, usual):
    """One case, since each takes a minute or more. With WEBMCP_ALL_SEEDS=1, all of them."""
    return cases if os.environ.get("WEBMCP_ALL_SEEDS") else [usual]


@pytest.mark.parametrize(("seed", "scale"), chosen(OTHER_SEEDS, (4, 1000)))
def test_every_task_passes_under_the_native_host(seed, scale):
    assert_all_pass(run_golden(seed=seed, scale=scale))


@pytest.mark.parametrize(("seed", "scale"), chosen([(0, 1), *OTHER_SEEDS], (1, 1)))
def test_every_task_passes_under_the_injected_host(seed, scale):
    assert_all_pass(run_golden(host="injected", seed=seed, scale=scale))


@pytest.mark.parametrize("seed", chosen([0, 1, 2, 3], 2))
def test_every_task_passes_with_no_tools(seed):
    attempts = run_golden(agent=PageWalk(), seed=seed)
    assert_all_pass(attempts)
    assert all(attempt.actions[0].tree_chars and not attempt.calls for attempt in attempts)
