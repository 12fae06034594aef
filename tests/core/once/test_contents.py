"""What the store holds, how much of it, and for how long."""

import base64
import time

import pytest

from tests.core.once.calls import Call, verdict
from tests.core.once.shop import customer


def test_it_holds_no_argument_id_visitor_cookie_or_readable_answer(site):
    (worker,) = site.start(1, visitor=customer)
    call = Call(site, "order_sparingly", "marmalade", note="leave it with the neighbour")
    call.headers = {"x-customer": "ada@example.com", "cookie": "session=opensesame"}
    answer = call.send(worker)
    contents = site.store.contents()

    assert site.store.calls() == 1
    assert call.resend(worker).content == answer.content
    texts = ["marmalade", "neighbour", "ada@example.com", "opensesame", "cookie-dough", "order_sparingly"]
    for secret in (*texts, "127.0.0.1", call.id, answer.json()["receipt"]):
        plain = secret.encode()
        for form in (plain, plain.hex().encode(), base64.b64encode(plain)[:-4]):
            assert form not in contents
    assert bytes.fromhex(call.id) not in contents


def test_entries_expire_and_make_room_and_a_copy_that_old_does_not_run(site):
    (worker,) = site.start(1, limits={"RETENTION_SECONDS": 1, "MAX_CALLS": 1})
    old = Call(site, "order", "tea")
    assert verdict(old.send(worker)) == "ok"
    time.sleep(1.1)
    assert verdict(Call(site, "order", "cake").send(worker)) == "ok"
    assert site.store.calls() <= 1
    assert verdict(old.resend(worker)) == ("unavailable", "unknown")
    assert len(site.order_log.orders("tea")) == 1


def test_a_full_ledger_refuses_new_writes_and_keeps_the_old_ones(site):
    workers = site.start(limits={"MAX_CALLS": 3})
    calls = [Call(site, "order", "tea") for _ in range(5)]
    answers = [call.send(workers[number % 2]) for number, call in enumerate(calls)]
    # The refusal cannot be stored, so a slower copy could still run once there is room.
    assert [verdict(answer) for answer in answers] == ["ok"] * 3 + [("unavailable", "unknown")] * 2
    assert calls[0].resend(workers[1]).content == answers[0].content
    assert site.store.calls() == len(site.order_log.orders("tea")) == 3


def test_the_oldest_answers_give_way_but_their_writes_stay_done(site):
    (worker,) = site.start(1, limits={"MAX_ANSWER_BYTES": 25_000})
    calls = [Call(site, "order", "tea", note="x" * 10_000) for _ in range(6)]
    answers = [call.send(worker) for call in calls]
    assert [verdict(call.resend(worker)) for call in calls[:3]] == [("unavailable", "unknown")] * 3
    assert [call.resend(worker).content for call in calls[4:]] == [answer.content for answer in answers[4:]]
    assert len(site.order_log.orders("tea")) == 6


def test_counters_are_bounded(site):
    (worker,) = site.start(1, limits={"MAX_COUNTERS": 2}, visitor=customer)
    verdicts = [
        verdict(Call(site, "order_sparingly", "tea").send(worker, headers={"x-customer": name}))
        for name in ("ada", "bob", "cy", "ada")
    ]
    assert verdicts == ["ok", "ok", ("unavailable", "not_dispatched"), "ok"]


def test_a_newer_format_is_refused_and_left_untouched(site):
    site.store.become_newer()
    before = site.store.contents()
    (worker,) = site.start(1)
    assert verdict(Call(site, "order", "tea").send(worker)) == ("unavailable", "not_dispatched")
    assert Call(site, "count_orders", "tea").send(worker).json() == {"count": 0}
    assert site.store.contents() == before
    assert "newer format 2: upgrade webmcp-sdk" in site.log()


@pytest.mark.parametrize("site", ["sqlite"], indirect=True)
def test_no_state_directory_is_made_until_a_write_needs_it(site):
    (worker,) = site.start(1)
    site.http.post(worker.url + "/order?item=tea").raise_for_status()
    for tool in ("list_orders", "order_unguarded"):
        assert verdict(Call(site, tool, "tea").send(worker)) == "ok"
    assert not site.store.directory.exists()

    # The very first write, whose first request never arrived.
    assert verdict(Call(site, "order", "tea").resend(worker)) == "ok"
    assert site.store.directory.stat().st_mode & 0o777 == 0o700
