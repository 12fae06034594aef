"""A store that is down, hangs, or loses what it held."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.core.once.calls import Call, flags, verdict
from tests.servers import wait_until

REFUSED = ("unavailable", "not_dispatched")
UNKNOWN = ("unavailable", "unknown")

on_redis = pytest.mark.parametrize("site", ["redis"], indirect=True)


def test_while_it_is_down_writes_are_refused_and_all_else_goes_on(site):
    one, two = site.start()
    earlier = Call(site, "order", "tea")
    first = earlier.send(one)
    with site.store.down():
        assert verdict(Call(site, "order", "cake").send(one)) == REFUSED
        # These may have run, so they must not be called not_dispatched.
        for copy in (earlier.send(one), earlier.resend(two)):
            assert (verdict(copy), "unsure" in flags(copy)) == (UNKNOWN, True)
        for tool in ("list_orders", "count_orders", "order_unguarded"):
            assert verdict(Call(site, tool, "jam").send(two)) == "ok"
        assert site.http.post(one.url + "/order?item=jam").status_code == 200
    assert site.order_log.orders("cake") == []
    logged = Counter(line for line in site.log().splitlines() if "The WebMCP store is not usable" in line)
    assert max(logged.values()) == 2  # each cause once for each worker

    assert earlier.resend(two).content == first.content
    assert verdict(Call(site, "order", "cake").send(one)) == "ok"


def test_a_hanging_store_never_blocks_the_event_loop(site):
    (worker,) = site.start(1)
    Call(site, "order", "tea").send(worker)
    write, read = Call(site, "order", "cake"), Call(site, "list_orders", "tea")
    with site.store.hanging(), ThreadPoolExecutor(1) as pool:
        stuck = pool.submit(write.send, worker)
        served = 0
        while not stuck.done():
            served += verdict(read.send(worker)) == "ok"
    # A blocked loop would serve only the few reads that slip in before and after the write.
    assert served > 10
    # A locked file can still name its ledger. The write is then sent, and may be a copy of one that ran.
    assert verdict(stuck.result()) == (REFUSED if site.store.url else UNKNOWN)
    assert verdict(Call(site, "order", "jam").send(worker)) == "ok"
    assert site.order_log.orders("cake") == []


def test_an_answer_is_delivered_without_the_store_and_saved_when_it_returns(site):
    one, two = site.start()
    call = Call(site, "order", "tea")
    with call.held(one, "after") as first, site.store.down():
        site.order_log.release("tea", "after")
        assert verdict(first.result()) == "ok"
    wait_until(lambda: call.resend(two).content == first.result().content, 60)
    assert len(site.order_log.orders("tea")) == 1


def test_a_store_that_lost_everything_does_not_run_an_older_call_again(site):
    """Redis restarted without persistence, or a new container without the old one's disk."""
    (one,) = site.start(1)
    call = Call(site, "order", "tea")
    call.send(one)
    site.store.lose_everything()
    (two,) = site.start(1)
    (changed,) = site.start(1, description="Order an item, gift-wrapped.")

    assert [verdict(call.resend(worker)) for worker in (two, one, changed)] == [UNKNOWN] * 3
    fresh = Call(site, "order", "cake")
    assert fresh.resend(one).json() == fresh.resend(two).json() | {
        "receipt": site.order_log.orders("cake")[0]
    }
    assert len(site.order_log.orders("tea")) == len(site.order_log.orders("cake")) == 1


@pytest.mark.parametrize("site", ["sqlite"], indirect=True)
def test_a_call_that_waits_for_a_new_store_does_not_run_in_it(site):
    (worker,) = site.start(1)
    call, in_the_way = Call(site, "order", "tea"), Call(site, "order", "jam")
    call.send(worker)
    site.store.lose_everything()
    time.sleep(0.4)  # more than a request takes to arrive
    assert verdict(Call(site, "order", "cake").send(worker)) == "ok"
    with ThreadPoolExecutor(2) as pool, site.store.hanging():
        pool.submit(in_the_way.send, worker)
        time.sleep(0.1)
        again = pool.submit(call.resend, worker)
        time.sleep(0.7)
    assert verdict(again.result()) == UNKNOWN
    assert len(site.order_log.orders("tea")) == 1


@on_redis
def test_redis_restored_from_an_older_snapshot(site):
    (worker,) = site.start(1)
    saved, lost = Call(site, "order", "tea"), Call(site, "order", "cake")
    first = saved.send(worker)
    site.store.client.save()
    lost.send(worker)
    site.store.server.kill()
    site.store.server.start()
    assert saved.resend(worker).content == first.content
    assert verdict(lost.resend(worker)) == UNKNOWN
    assert len(site.order_log.orders("cake")) == 1


@on_redis
def test_an_entry_that_redis_evicted(site):
    (worker,) = site.start(1)
    call = Call(site, "order", "tea")
    call.send(worker)
    site.store.client.delete(*site.store.client.keys("webmcp:1:call:*"))
    assert verdict(call.send(worker)) == UNKNOWN
    assert len(site.order_log.orders("tea")) == 1


@on_redis
def test_a_redis_user_who_may_not_run_info(site):
    site.store.client.execute_command("ACL", "SETUSER", "default", "-@dangerous")
    one, two = site.start()
    call = Call(site, "order", "tea")
    assert call.send(one).json() == call.resend(two).json() | {"receipt": site.order_log.orders("tea")[0]}


@pytest.mark.parametrize("site", ["sqlite"], indirect=True)
def test_a_locked_file_still_replays(site):
    one, two = site.start()
    call = Call(site, "order", "tea")
    first = call.send(one)
    with site.store.hanging():
        assert call.send(two).content == first.content
