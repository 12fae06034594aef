"""Copies of one write, sent over HTTP to real workers."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.core.once.calls import Call, flags, verdict
from tests.core.once.shop import without_tools


def test_a_copy_gets_the_first_answer_and_its_cookies_on_any_worker_and_after_a_restart(site):
    one, two = site.start()
    call = Call(site, "order", "tea", note="thé ☕\nnow")
    first = call.send(one)
    copies = [call.send(one), call.send(two)]
    one.restart()
    two.restart()
    copies += [call.resend(one), repeat := call.resend(two, index=2)]

    assert first.json() == {"receipt": site.order_log.orders("tea")[0], "note": "thé ☕\nnow"}
    assert len(first.headers.get_list("set-cookie")) == 2
    for copy in copies:
        assert (copy.status_code, copy.content) == (first.status_code, first.content)
        assert copy.headers.get_list("set-cookie") == first.headers.get_list("set-cookie")
        assert ("replay" in flags(copy)) == (copy is repeat)
    assert len(site.order_log.orders("tea")) == 1

    assert Call(site, "order", "tea", note="thé ☕\nnow").send(two).json() != first.json()
    assert len(site.order_log.orders("tea")) == 2


def test_fifty_copies_at_once_run_once_on_a_store_that_nobody_has_opened(site):
    workers = site.start()
    call = Call(site, "order", "tea")
    with ThreadPoolExecutor(50) as pool:
        answers = list(pool.map(call.send, workers * 25))
    (receipt,) = site.order_log.orders("tea")
    assert [answer.json() for answer in answers] == [{"receipt": receipt, "note": ""}] * 50


def test_a_copy_waits_for_a_slow_write_but_one_cut_off_by_a_crash_is_unknown(site):
    slow, doomed, other = site.start(3)
    # It blocks its event loop, for longer than it takes to notice the crash.
    patient = Call(site, "order_blocking", "tea")
    early, late = Call(site, "order", "early"), Call(site, "order", "late")
    with ThreadPoolExecutor(1) as pool, patient.held(slow, "before") as first:
        waiting = pool.submit(patient.send, other)
        with early.held(doomed, "before") as cut_off, late.held(doomed, "after"):
            doomed.restart()
        for copy in (early.send(other), early.resend(doomed), late.send(other), late.resend(doomed, index=2)):
            assert verdict(copy) == ("server_error", "unknown")
            assert "check before repeating" in copy.json()["error"]
        time.sleep(0.3)
        assert not waiting.done()

    (receipt,) = site.order_log.orders("tea")
    assert waiting.result().json() == first.result().json() == {"receipt": receipt}
    assert isinstance(cut_off.exception(), httpx.TransportError)
    assert (len(site.order_log.orders("early")), len(site.order_log.orders("late"))) == (0, 1)


def test_failures_are_replayed_too(site):
    one, two = site.start()
    for tool, expected in [
        ("order_sold_out", ("conflict", "failed")),
        ("order_and_break", ("server_error", "unknown")),
    ]:
        call = Call(site, tool, tool)
        first, copy = call.send(one), call.resend(two)
        assert (verdict(first), copy.content) == (expected, first.content)
        assert len(site.order_log.orders(tool)) == 1


def test_an_id_used_for_another_request_neither_runs_nor_reveals_the_answer(site):
    one, two = site.start()
    call = Call(site, "order", "tea", note="one")
    first = call.send(one)
    other_tool = Call(site, "order_hastily", "tea", note="one")
    other_tool.id = call.id
    for other in (call.send(two, item="cake"), call.send(two, note="two"), other_tool.send(two)):
        assert verdict(other) == ("conflict", "unknown")
        assert first.json()["receipt"] not in other.text
        assert "set-cookie" not in other.headers
    assert call.send(two).content == first.content
    assert (len(site.order_log.orders("tea")), site.order_log.orders("cake")) == (1, [])


def test_an_idempotent_write_skips_the_ledger(site):
    one, two = site.start()
    Call(site, "order", "cake").send(one)
    call = Call(site, "order_unguarded", "tea")
    assert [call.send(worker).json()["receipt"] for worker in (one, one, two)] == site.order_log.orders("tea")
    assert site.store.calls() == 1


def test_a_commit_after_the_response_decides_the_outcome(site):
    one, two = site.start()
    assert Call(site, "order_in_transaction", "tea", commit_seconds=0.1).send(one).json() == {"ordered": True}
    assert len(site.order_log.orders("tea")) == 1
    # A commit that fails has often waited for a lock first.
    for seconds in (0, 1.3):
        call = Call(site, "order_in_transaction", "cake", commit_fails=True, commit_seconds=seconds)
        assert verdict(call.send(one)) == verdict(call.resend(two)) == ("server_error", "unknown")
    assert site.order_log.orders("cake") == []


def test_a_deploy_between_a_write_and_its_copy(site):
    (old,) = site.start(1)
    ran, refused = Call(site, "order", "tea"), Call(site, "order", "cake")
    first = ran.send(old)
    (changed,) = site.start(1, description="Order an item, gift-wrapped.")
    (switched_off,) = site.start(1, enabled=False)

    for worker in (changed, switched_off):
        copy = ran.resend(worker)
        assert (copy.content, "stale" in flags(copy)) == (first.content, True)
    # Once one worker has said so, it stays true when a slower copy reaches an old one.
    for worker in (changed, old):
        assert verdict(refused.send(worker)) == ("unavailable", "not_dispatched")
    assert (len(site.order_log.orders("tea")), site.order_log.orders("cake")) == (1, [])


def test_a_call_that_a_switched_off_worker_refused_runs_on_no_other(site):
    (on,) = site.start(1)
    (off,) = site.start(1, enabled=False)
    call = Call(site, "order", "tea")
    call.ask(on)
    for worker in (off, on):
        assert verdict(call.send(worker)) == ("unavailable", "not_dispatched")
    assert site.order_log.orders("tea") == []


def test_a_switched_off_host_does_not_deny_what_another_ledger_ran(site):
    (on,) = site.start(1)
    off = site.start_apart(enabled=False)
    call = Call(site, "order", "tea")
    assert verdict(call.send(on)) == "ok"
    assert verdict(call.send(off)) == ("unavailable", "unknown")


def test_a_deploy_that_removes_a_tool_gives_no_false_failure(site):
    (old,) = site.start(1)
    refused, redirected = Call(site, "order", "tea"), Call(site, "order_by_form", "cake")
    refused.ask(old)
    redirected.ask(old)
    site.build = without_tools
    (new,) = site.start(1)

    for worker in (new, old):
        assert verdict(refused.send(worker)) == ("unavailable", "not_dispatched")
    assert site.order_log.orders("tea") == []

    assert "redirect" in flags(redirected.send(old))
    assert verdict(redirected.resend(new, headers={"WebMCP-Hop": "1"})) == ("unavailable", "unknown")
