"""The golden tasks on the default seed: the reference agent passes all, and an idle agent none."""

from functools import cache
from statistics import fmean

import pytest

from tests.toolkit.conformance.bad_agents import ClaimsSuccess
from tests.toolkit.conformance.golden import assert_all_pass, run_golden
from webmcp_sdk._toolkit.conformance.agents import NullAgent
from webmcp_sdk.golden_impls import SITES

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

whole_run = cache(run_golden)

# WindTunnel's tasks for each site, and the characters in the start catalog of its reference implementation.
WINDTUNNEL = {
    "store": (9, 4016),
    "events": (10, 4746),
    "appointments": (8, 5185),
    "courses": (7, 2949),
    "crm": (8, 1602),
    "directory": (3, 2074),
    "blog": (2, 686),
    "discussions": (2, 967),
}


def reference_run(site):
    return [attempt for attempt in whole_run() if attempt.site == site]


def benchmark_attempts(site):
    return [attempt for attempt in reference_run(site) if not attempt.task.extra]


@pytest.mark.parametrize("site", SITES)
def test_the_reference_agent_passes_every_task(site):
    assert_all_pass(reference_run(site))
    assert all(attempt.spans_checked and attempt.calls for attempt in reference_run(site))


@pytest.mark.parametrize("site", SITES)
def test_a_site_has_windtunnels_tasks_and_a_catalog_no_larger(site):
    tasks, catalog = WINDTUNNEL[site]
    assert len(benchmark_attempts(site)) == tasks
    assert 0 < max(attempt.catalog_chars for attempt in benchmark_attempts(site)) <= catalog


def test_the_benchmark_takes_few_calls_and_half_of_windtunnels_catalog():
    attempts = [attempt for site in WINDTUNNEL for attempt in benchmark_attempts(site)]
    assert len(attempts) == 49
    assert sum(len(attempt.calls) for attempt in attempts) <= 80
    assert fmean(attempt.catalog_chars for attempt in attempts) <= 1675


def test_the_right_answer_without_the_work_passes_no_task(lighter_chromium):
    answers = {attempt.task.id: attempt.answer for attempt in whole_run()}
    attempts = run_golden(agent=ClaimsSuccess(answers))
    # Each fails on something other than its answer.
    checks = {attempt.task.id: {failure.check for failure in attempt.failures} for attempt in attempts}
    assert [
        task for task in answers if not checks[task] & {"changes", "did", "saw", "visited", "assert"}
    ] == []


def test_the_null_agent_passes_no_task(lighter_chromium):
    assert {attempt.passed for attempt in run_golden(agent=NullAgent())} == {False}
