"""The golden tasks under the stand-in host, on other seeds."""

import pytest

from tests.toolkit.conformance.golden import (
    SITES_WITH_TASKS,
    assert_all_pass,
    by_default,
    run_golden,
    task_ids,
)


@pytest.mark.parametrize("site", by_default("directory"))
def test_the_benchmark_passes_under_the_injected_host_on_another_seed(site):
    assert_all_pass(run_golden(site, task_ids(site, extra=False), host="injected", seed=7))


@pytest.mark.opt_in
@pytest.mark.parametrize(("seed", "scale"), [(0, 1), (1, 1), (2, 1), (3, 1), (4, 1000)])
@pytest.mark.parametrize("host", ["native", "injected"])
@pytest.mark.parametrize("site", SITES_WITH_TASKS)
def test_every_task_passes_under_both_hosts_on_many_seeds(site, host, seed, scale):
    assert_all_pass(run_golden(site, host=host, seed=seed, scale=scale))
