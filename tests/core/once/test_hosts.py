"""Three hosts behind a balancer, whose owner gave them no shared store."""

from contextlib import closing

import pytest

from tests.core.once.agent import outcome
from tests.core.once.calls import Call
from tests.core.once.proxy import Proxy
from tests.core.once.stores import SQLiteStore
from tests.core.once.visit import Visit
from tests.core.once.workers import Site


@pytest.fixture(scope="module")
def hosts(tmp_path_factory, native_browser):
    directory = tmp_path_factory.mktemp("hosts")
    with closing(Site(directory, SQLiteStore(directory))) as site:
        for _ in range(3):
            host = site.start_apart()
            Call(site, "order", "warm").send(host)
        balancer = Proxy(site.workers)
        native_browser.do(balancer.start())
        yield site, balancer
        native_browser.do(balancer.close())


@pytest.fixture
def visit(hosts, open_tab):
    return Visit(open_tab(hosts[1].url), *hosts)


@pytest.mark.parametrize("fault", ["drop after", "cut in the body", "bad gateway", "drop while running"])
def test_a_copy_never_runs_on_another_host(visit, fault):
    # Enough losses that one falls on the host which ran the write, wherever the round begins.
    for losses in (1, 2, 3, 4):
        item = f"{fault.replace(' ', '_')}{losses}"
        visit.proxy.plans[item].extend([fault] * losses)
        result = visit.call("order", item)
        visit.tab.do(visit.proxy.settle())
        assert result == visit.placed(item)


def test_the_agents_repeat_after_a_reload_finds_the_first_host(visit):
    call = visit.held("order", "reloaded", "after")
    visit.reload()
    visit.order_log.release("reloaded", "after")
    assert outcome(call.result(120)) in ("lost", "unknown")
    assert visit.call("order", "reloaded") == visit.placed("reloaded", replayed=True)


def test_the_log_says_to_use_redis(visit):
    visit.proxy.plans["logged"].extend(["drop after"] * 3)
    visit.call("order", "logged")
    assert "redis" in visit.site.log().lower()


def test_a_browsers_own_copy_does_not_run_on_a_store_that_has_just_lost_the_first(site):
    (worker,) = site.start(1)
    call = Call(site, "order", "tea")
    call.ask(worker)
    call.send(worker)
    site.store.lose_everything()
    assert call.send(worker).json()["outcome"] == "unknown"
    assert len(site.order_log.orders("tea")) == 1
