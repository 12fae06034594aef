"""What the core relies on in either database."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.core.late_imports import imported_in_the_background
from tests.core.once.stores import STORES
from tests.servers import wait_until
from webmcp_sdk._core.call.entries import Forgotten, OtherLedger
from webmcp_sdk._drivers.store import backend, backend_for
from webmcp_sdk._drivers.store.backend import StoreFull

on_redis = pytest.mark.parametrize("store", ["redis"], indirect=True)
on_sqlite = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


@pytest.fixture(params=STORES)
def store(request, tmp_path, monkeypatch):
    monkeypatch.setenv("WEBMCP_STATE_DIR", str(tmp_path / "state"))
    with closing(STORES[request.param](tmp_path)) as store:
        yield store


def enter(ledger, answer=None, **options):
    key = os.urandom(16)
    assert ledger.insert(key, os.urandom(44)) is None
    if answer:
        ledger.finish(key, answer, **options)
    return key


def test_a_call_enters_only_the_ledger_that_it_names(store):
    one, two = backend_for(store.url), backend_for(store.url)
    identity = one.identity()
    assert re.fullmatch("[0-9a-f]{16}", identity)
    assert two.identity() == identity

    with pytest.raises(OtherLedger):
        one.insert(b"key", b"first", "0" * 16)
    assert store.calls() == 0
    assert one.insert(b"key", b"first", identity) is None
    assert two.insert(b"key", b"second", "0" * 16).stamp == b"first"

    store.lose_everything()
    assert identity != one.identity() == two.identity()
    with pytest.raises(OtherLedger):
        two.insert(b"key", b"third", identity)


@on_sqlite
def test_a_copy_of_the_file_is_another_ledger(store, tmp_path):
    original = backend_for(None)
    enter(original)
    copy = shutil.copytree(store.directory, tmp_path / "image")
    assert backend_for(f"sqlite:///{copy}/ledger.db").identity() != original.identity()


@on_redis
def test_eviction_shows_even_if_it_takes_the_index_too(store):
    ledger = backend_for(store.url)
    identity, key = ledger.identity(), enter(ledger)
    store.client.delete(*store.client.keys("webmcp:1:call:*"))
    with pytest.raises(Forgotten):
        ledger.insert(key, b"copy", identity)
    store.client.delete("webmcp:1:calls")
    with pytest.raises(OtherLedger):
        ledger.insert(key, b"copy", identity)


def test_peeking_creates_nothing(store, tmp_path):
    assert backend_for(store.url).peek(b"key") is None
    assert not (tmp_path / "state").exists()
    assert store.url is None or store.client.keys() == []


def test_forgotten_refusals_take_no_room(store, monkeypatch):
    monkeypatch.setattr(backend, "MAX_CALLS", 20)
    monkeypatch.setattr(backend, "MAX_ANSWER_BYTES", 5_000)
    ledger = backend_for(store.url)
    identity = ledger.identity()
    ledger.forget(enter(ledger, b"no", refused=True))
    real, refused = enter(ledger, b"receipt"), []
    for _ in range(500):
        refused.append(enter(ledger, b"no" * 500, refused=True))
        if len(refused) > 10:
            ledger.forget(refused.pop(0))

    assert ledger.peek(real).answer == b"receipt"
    assert [ledger.peek(key).answer for key in refused] == [b"no" * 500] * 10
    assert (store.calls(), ledger.identity()) == (11, identity)
    assert store.size() < 100_000


def test_a_forgotten_refusal_keeps_out_its_copies_but_no_later_call(store, monkeypatch):
    monkeypatch.setattr(backend, "_REMOVAL_NOTES", 1)
    one, two = backend_for(store.url), backend_for(store.url)
    identity = one.identity()
    older = enter(one, b"no", refused=True)
    wait_for_a_tick(one)
    began = one.clock()
    refused, running = enter(one, b"no", refused=True), enter(one)
    wait_for_a_tick(one)
    later = two.clock()
    one.forget(refused)
    one.forget(older)

    with pytest.raises(Forgotten):
        two.insert(refused, b"copy", identity, began)
    assert two.insert(running, b"copy", identity, began).stamp != b"copy"
    assert two.insert(b"another", b"first", identity, later) is None


def wait_for_a_tick(ledger):
    now = ledger.clock()
    wait_until(lambda: ledger.clock() > now + 1)


@on_sqlite
def test_a_call_that_names_a_ledger_creates_none(store):
    with pytest.raises(OtherLedger):
        backend_for(None).insert(b"key", b"first", "0" * 16)
    assert not store.directory.exists()


@on_redis
@pytest.mark.parametrize("answer_bytes", [0, 150, 1100, 20_000])
def test_a_redis_with_a_memory_limit_keeps_three_quarters_for_the_site(store, answer_bytes):
    ledger = backend_for(store.url)
    first = enter(ledger, b"receipt")
    before, limit = store.size(), 3_000_000
    store.client.config_set("maxmemory", limit)

    def fill():
        for _ in range(10_000):
            if answer_bytes:
                enter(ledger, os.urandom(answer_bytes))
            else:
                ledger.count(os.urandom(16), 3600)

    with pytest.raises(StoreFull):
        fill()
    assert 0.12 < (store.size() - before) / limit < 0.28
    assert ledger.peek(first).finished


@on_redis
def test_a_redis_that_the_site_has_filled_is_not_filled_further(store):
    ledger = backend_for(store.url)
    first = enter(ledger, b"receipt")
    store.client.set("sessions", os.urandom(4_000_000))
    store.client.config_set("maxmemory", 4_000_000)
    with pytest.raises(Exception, match="maxmemory"):
        enter(ledger)
    assert ledger.insert(first, b"copy").answer == b"receipt"


def test_many_threads_share_one_backend(store):
    ledger = backend_for(store.url)

    def work(number):
        key = b"key%d" % (number // 8)
        won = ledger.insert(key, b"stamp%d" % number) is None
        if won:
            ledger.finish(key, b"answer")
        return won, ledger.count(b"counter", 60)[0]

    with ThreadPoolExecutor(16) as pool:
        won, counts = zip(*pool.map(work, range(400)), strict=True)
    assert (sum(won), sorted(counts)) == (50, list(range(1, 401)))


@on_sqlite
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_keeps_its_entries_when_the_parent_lets_go_of_the_file(store):
    """As under `gunicorn --preload`. The last to close a file removes its log, if it sees no other's lock."""
    ledger = backend_for(None)
    enter(ledger)
    (opened, has_opened), (closed, has_closed) = os.pipe(), os.pipe()
    if not (child := os.fork()):
        try:
            enter(ledger)
            os.write(has_opened, b".")
            os.read(closed, 1)
            enter(ledger)
        finally:
            os._exit(0)
    os.close(has_opened)
    os.read(opened, 1)
    ledger._close()
    os.write(has_closed, b".")
    os.waitpid(child, 0)
    for end in (opened, closed, has_closed):
        os.close(end)
    assert store.calls() == 3


def test_connecting_imports_nothing_that_a_fork_could_interrupt(store):
    program = f"""
from webmcp_sdk._drivers.store import backend_for
ledger = backend_for({store.url!r})
threading.Thread(target=ledger.insert, args=(b"k" * 16, b"c" * 44)).start()
"""
    assert imported_in_the_background(program) == []
    assert store.calls() == 1
