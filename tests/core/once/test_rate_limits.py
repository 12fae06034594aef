"""`rate_limit` across workers."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.core.once.calls import Call, verdict
from tests.core.once.shop import customer

LIMITED = ("rate_limited", "not_dispatched")


def test_workers_share_a_limit_that_says_when_to_retry(site):
    workers = site.start()
    calls = [Call(site, "order_sparingly", "tea") for _ in range(10)]
    with ThreadPoolExecutor(10) as pool:
        answers = list(pool.map(Call.send, calls, workers * 5))
    refusals = [answer for answer in answers if verdict(answer) == LIMITED]
    assert (len(refusals), len(site.order_log.orders("tea"))) == (7, 3)
    wait = int(refusals[0].headers["retry-after"])
    assert 3400 < wait <= 3600
    assert f"Retry in {wait} seconds" in refusals[0].json()["error"]

    # Each tool has its own count, reads too, and people have none.
    reads = [verdict(Call(site, "count_orders", "tea").send(workers[turn % 2])) for turn in range(3)]
    assert reads == ["ok", "ok", LIMITED]
    assert site.http.post(workers[0].url + "/order_sparingly?item=tea").status_code == 200


def test_the_owner_chooses_what_a_visitor_is_and_copies_are_free(site):
    one, two = site.start(visitor=customer)

    def order(name):
        call = Call(site, "order_sparingly", name)
        call.send(one, headers={"x-customer": name})
        return verdict(call.resend(two, headers={"x-customer": name}))

    assert [order("ada") for _ in range(4)] == ["ok", "ok", "ok", LIMITED]
    assert order("bob") == "ok"


def test_a_call_at_the_stated_time_goes_through(site):
    (worker,) = site.start(1)
    answers = (Call(site, "order_each_second", "tea").send(worker) for _ in range(50))
    refusal = next(answer for answer in answers if verdict(answer) == LIMITED)
    time.sleep(int(refusal.headers["retry-after"]) + 0.01)
    assert verdict(Call(site, "order_each_second", "tea").send(worker)) == "ok"


@pytest.mark.parametrize("site", ["sqlite"], indirect=True)
def test_a_window_starts_when_its_call_is_counted_not_when_that_began_to_wait(site):
    (worker,) = site.start(1)
    Call(site, "order", "tea").send(worker)
    first, second, third = (Call(site, "count_orders", "tea") for _ in range(3))
    with ThreadPoolExecutor(1) as pool, site.store.hanging():
        pool.submit(first.send, worker)
        time.sleep(1.15)  # the header counts whole seconds
        released = time.monotonic()
    second.send(worker)
    wait = int(third.send(worker).headers["retry-after"])
    assert 3600 - (time.monotonic() - released) <= wait <= 3600
