"""Ledgers that earlier releases wrote. ledger_N/ has answers of version N, and the calls behind them."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.core.once.calls import Call, verdict


def restore(store, version):
    """As if it had been written a moment ago. Returns the calls."""
    saved = json.loads(
        (Path(__file__).parent / f"ledger_{version}/{'redis' if store.url else 'sqlite'}.json").read_text()
    )
    if store.url:
        for command in saved["stored"]:
            store.client.execute_command(*(part.encode("latin-1") for part in command))
    else:
        store.directory.mkdir()
        with closing(sqlite3.connect(store.directory / "ledger.db", isolation_level=None)) as database:
            database.executescript("\n".join(saved["stored"]))
            database.execute("UPDATE calls SET created = ?1, alive = ?1", (time.time(),))
            database.execute("UPDATE answers SET created = ?", (time.time(),))
    return saved["calls"]


@pytest.mark.parametrize("version", [1, 2])
def test_copies_of_calls_from_before_an_upgrade_are_replayed(site, version):
    calls = restore(site.store, version)
    (worker,) = site.start(1)
    new = Call(site, "order", "cake")
    new.ask(worker)
    assert verdict(new.send(worker)) == "ok"

    for call in calls:
        for age in ("0", "900"):
            headers = call["headers"] | {"webmcp-age": age}
            copy = site.http.post(worker.url + call["target"], headers=headers, content=call["body"])
            assert (copy.status_code, copy.json()) == (call["status"], call["answer"])
    assert (site.order_log.orders("tea"), site.store.calls()) == ([], len(calls) + 1)


def test_an_answer_of_version_2_goes_to_its_own_visitors_repeat_only(site):
    call = restore(site.store, 2)[0]
    (worker,) = site.start(1, ignore_cookies="theme")

    def repeat(cookie):
        headers = call["headers"] | {"webmcp-index": "2", "cookie": cookie}
        return site.http.post(worker.url + call["target"], headers=headers, content=call["body"])

    assert repeat("session=ada; theme=light").json() == call["answer"]
    assert verdict(repeat("session=bob; theme=dark")) == ("conflict", "unknown")
