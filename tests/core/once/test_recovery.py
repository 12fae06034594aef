"""What an agent in real Chromium sees when an answer is lost, and when it repeats a call."""

import time
from contextlib import closing

import pytest

from tests.core.once.agent import outcome
from tests.core.once.proxy import Proxy
from tests.core.once.stores import SQLiteStore
from tests.core.once.visit import Visit
from tests.core.once.workers import Site
from tests.core.sdk.apps import unconfirmed
from tests.servers import wait_until


@pytest.fixture(scope="module")
def shop(tmp_path_factory, native_browser):
    directory = tmp_path_factory.mktemp("shop")
    with closing(Site(directory, SQLiteStore(directory))) as site:
        proxy = Proxy(site.start())
        native_browser.do(proxy.start())
        yield site, proxy
        native_browser.do(proxy.close())


@pytest.fixture
def visit(shop, open_tab):
    return Visit(open_tab(shop[1].url), *shop)


def test_a_lost_answer_is_recovered_with_its_cookies(visit):
    for number, fault in enumerate(["drop before", "drop after", "cut in the body", "bad gateway"]):
        item = f"lost{number}"
        visit.proxy.plans[item].extend([fault] * 2)
        assert visit.call("order", item) == visit.placed(item)
        assert visit.proxy.copies[item] == 3
        assert f"receipt={visit.order_log.orders(item)[0]}" in visit.tab.js("document.cookie")


def test_an_answer_that_is_not_the_sites_own_is_no_success(visit):
    for number, fault in enumerate(["maintenance page", *["cut in the headers"] * 10]):
        item = f"foreign{number}"
        visit.proxy.plans[item].append(fault)
        result = visit.call("order", item)
        if outcome(result) == "unknown":
            result = visit.call("order", item)
        assert result | {"replayed": True} == visit.placed(item, replayed=True)


@pytest.mark.parametrize("tool", ["order", "order_and_break"])
def test_a_write_that_is_answered_without_the_sdk_is_not_sent_again(visit, tool):
    """As behind a CDN that forwards only listed headers, or after a rollback to a release without tools."""
    item = f"bare_{tool}"
    visit.proxy.outages[item] = "strip the headers"
    assert outcome(visit.call(tool, item)) == "unknown"
    assert len(visit.order_log.orders(item)) == 1


def test_the_same_call_after_a_delivered_result_runs_only_with_repeat(visit):
    results = [visit.call("order", "twice"), visit.call("order", "twice", repeat=2)]
    visit.reload()
    assert visit.call("order", "twice")["earlier"] == results[1]
    results.append(visit.call("order", "twice", repeat=3))
    assert results == [{"receipt": receipt, "note": ""} for receipt in visit.order_log.orders("twice")]


def test_after_a_time_out_a_repeat_waits_for_the_first_call_whatever_was_read(visit):
    result = visit.held("order_hastily", "slow", "before").result(120)
    assert (result["code"], result["outcome"]) == ("timeout", "unknown")
    assert "check before repeating" in result["error"]
    assert visit.call("list_orders", "slow") == {"receipts": []}

    repeat = visit.begin("order_hastily", "slow")
    wait_until(lambda: visit.proxy.copies["slow"] > 1, 60)
    visit.order_log.release("slow", "before")
    result = repeat.result(120)
    while outcome(result) == "unknown":  # a busy machine may miss so short a time-out again
        result = visit.call("order_hastily", "slow")
    assert result == visit.placed("slow", replayed=True)


@pytest.mark.parametrize("interruption", ["cancel", "reload"])
def test_after_an_interruption_a_repeat_gets_the_first_answer_and_the_next_is_a_duplicate(
    visit, interruption
):
    item = interruption
    visit.tab.js("document.addEventListener('webmcp:result', (event) => window.told = event.detail.result)")
    call = visit.held("order", item, "before")
    getattr(visit, interruption)()
    assert outcome(call.result(120)) in ("lost", "unknown")
    if interruption == "cancel":
        told = wait_until(lambda: visit.tab.js("window.told"), 60)
        assert (told["code"], told["outcome"]) == ("cancelled", "unknown")
    visit.order_log.release(item, "before")
    wait_until(lambda: visit.order_log.orders(item), 60)
    visit.call("list_orders", item)

    assert visit.call("order", item) == visit.placed(item, replayed=True)
    assert visit.call("order", item)["earlier"] == visit.placed(item)


@pytest.mark.parametrize("seconds", [0, 0.15])
def test_a_cancellation_that_crosses_the_result_does_not_make_the_repeat_a_second_order(visit, seconds):
    for number in range(5):
        item = f"crossed{number}after{seconds * 1000:.0f}"
        visit.cancel_on_the_next_result()
        assert visit.call("order", item) is None
        time.sleep(seconds)
        assert visit.call("order", item) == visit.placed(item, replayed=True)
        assert visit.call("order", item)["earlier"] == visit.placed(item)


def test_a_proxys_refusal_of_the_browsers_own_copy_is_no_failure_of_a_write_that_ran(visit):
    visit.proxy.plans["refused"].extend(["drop after", "refuse"])
    result = visit.call("order", "refused")
    assert outcome(result) in ("ok", "unknown")
    assert len(visit.order_log.orders("refused")) == 1

    visit.proxy.plans["barred"].append("refuse")
    result = visit.call("order", "barred")
    assert (result["code"], result["outcome"], visit.order_log.orders("barred")) == (
        "rate_limited",
        "failed",
        [],
    )


def test_a_proxys_refusal_of_the_browsers_own_copy_is_no_failure_of_a_write_that_is_on_its_way(visit):
    for item in ("late0", "late1", "late2"):
        visit.proxy.plans[item].extend(["drop and deliver late", "refuse"])
        result = visit.call("order", item)
        visit.tab.do(visit.proxy.settle())
        assert (outcome(result), len(visit.order_log.orders(item))) in (("failed", 0), ("unknown", 1))


def test_a_repeat_runs_if_the_first_call_never_arrived(visit):
    visit.lose("order", "unsent", "drop before")
    assert visit.order_log.orders("unsent") == []
    assert visit.call("order", "unsent") == visit.placed("unsent")


def test_only_the_same_call_is_a_repeat_but_in_any_tab(visit):
    visit.lose("order", "mine")
    first = visit.placed("mine", replayed=True)
    assert "replayed" not in visit.call("order", "mine", note="another")
    visit.tab.do(visit.tab.context.clear_cookies())  # that order's own would make this another visitor
    assert visit.tab.sibling().call("order", item="mine") == first


def test_a_crashed_call_stays_unknown_until_the_agent_has_read_since(visit):
    call = visit.held("order", "crash", "before")
    # Too early to count: the write could still have followed it.
    assert visit.call("list_orders", "crash") == {"receipts": []}
    visit.site.crash(*visit.order_log.reached("crash", "before"))
    visit.order_log.release("crash", "before")
    result = call.result(120)
    assert (result["code"], result["outcome"]) == ("server_error", "unknown")
    assert "check before repeating" in result["error"]

    assert outcome(visit.call("order", "crash")) == "unknown"
    visit.reload()
    assert outcome(visit.call("order", "crash")) == "unknown"
    assert visit.call("list_orders", "crash") == {"receipts": []}
    assert visit.call("order", "crash") == visit.placed("crash")


def test_a_redirecting_write_is_replayed_to_its_landing_page(visit):
    visit.lose("order_by_form", "form")
    result = visit.call("order_by_form", "form")
    (receipt,) = visit.order_log.orders("form")
    assert unconfirmed(result) == {"receipts": [receipt], "page": "/list_orders", "replayed": True}


def test_a_results_own_fields_do_not_make_it_unknown(visit):
    visit.lose("place_bet", "bet")
    visit.call("list_orders", "bet")
    assert visit.call("place_bet", "bet")["replayed"]
    assert len(visit.order_log.orders("bet")) == 1


def test_another_password_is_another_call_and_the_tab_keeps_neither(visit):
    visit.lose("sign_in", "ada", password="hunter2")
    stored = visit.tab.js("JSON.stringify([sessionStorage, localStorage])")
    assert "writes" in stored
    assert "hunter2" not in stored
    result = visit.call("sign_in", "ada", password="correct horse")
    assert result == {"receipt": visit.order_log.orders("ada")[1], "length": 13}


def test_a_write_is_not_dispatched_while_the_store_is_down(visit):
    visit.call("order", "warm")
    with visit.site.store.down():
        result = visit.call("order", "down")
        assert (result["code"], result["outcome"]) == ("unavailable", "not_dispatched")
        assert visit.call("list_orders", "down") == {"receipts": []}
    assert visit.call("order", "down") == visit.placed("down")
