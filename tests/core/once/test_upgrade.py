"""A ledger that the first release wrote: ledger_1/ has its contents, and the calls behind them."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from tests.core.once.calls import Call, verdict


def restore(store):
    """As if it had been written a moment ago. Returns the calls."""
    saved = json.loads(
        (Path(__file__).parent / f"ledger_1/{'redis' if store.url else 'sqlite'}.json").read_text()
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


def test_copies_of_calls_from_before_an_upgrade_are_replayed(site):
    calls = restore(site.store)
    (worker,) = site.start(1)
    new = Call(site, "order", "cake")
    new.ask(worker)
    assert verdict(new.send(worker)) == "ok"

    for call in calls:
        for age in ("0", "900"):
            headers = call["headers"] | {"webmcp-age": age}
            copy = site.http.post(worker.url + call["target"], headers=headers, content=call["body"])
            assert (copy.status_code, copy.json()) == (call["status"], call["answer"])
    assert (site.books.orders("tea"), site.store.calls()) == ([], len(calls) + 1)
