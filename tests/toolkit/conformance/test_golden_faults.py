"""A careless agent and a buggy site must fail."""

import pytest

from tests.toolkit.conformance.bad_agents import WritesTwice
from tests.toolkit.conformance.golden import failed_checks, task_file
from webmcp_sdk._toolkit.conformance.targets import golden_target
from webmcp_sdk._toolkit.conformance.walk import PageWalk
from webmcp_sdk.demo_sites.store.shop import Shop
from webmcp_sdk.golden_impls import SITES
from webmcp_sdk.testing import ToolClient


def tasks_that_write(site):
    """Signing in changes the state too, but is not what those tasks are about."""
    tasks = task_file(site).tasks
    return [task.id for task in tasks if task.writes and task.expect["changes"].keys() != {"sessions"}]


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_an_agent_that_writes_twice_passes_no_task_that_writes(lighter_chromium):
    writing = [task for site in SITES for task in tasks_that_write(site)]
    checks = failed_checks(None, *writing, agent=WritesTwice())
    assert checks.keys() == set(writing)
    assert [task for task, failed in checks.items() if not failed & {"changes", "repeat"}] == []
    # The store absorbs no write, so its state alone must show it.
    assert all("changes" in checks[task] for task in tasks_that_write("store"))


def test_a_store_that_adds_one_too_many_fails_its_tasks(monkeypatch):
    add = Shop.add
    monkeypatch.setattr(Shop, "add", lambda shop, name, size, color, n: add(shop, name, size, color, n + 1))
    assert failed_checks("store", "md-6", "md-7") == {"md-6": set(), "md-7": {"changes", "answer"}}
    assert failed_checks("store", "md-5", agent=PageWalk()) == {"md-5": {"changes"}}


def test_a_reset_starts_the_rate_limits_afresh():
    def order(site):
        with ToolClient(site.url) as client:
            client.call("add_to_cart", product="Shorts", size="S")
            return client.call("checkout", **site.facts["buyer"]).get("code")

    with golden_target("store", task_file("store")) as site:
        assert "rate_limited" in (order(site) for _ in range(25))
        site.reset()
        assert order(site) is None
