"""Adds up the output of fault tests, from standard input, and prints the tables of fault-test.md."""

import json
import sys
from collections import Counter

from tests.core.once.scenarios import FAULTS, SECOND_TABS, SIGN_INS, TIME_OUTS

STORES = {"SQLiteStore": "SQLite", "RedisStore": "Redis"}


def starting(*words):
    return [fault for fault in FAULTS if fault.startswith(words)]


FAULT_ROWS = {
    "Connection dropped: before, during or after the write, with late delivery, or on the ledger question": (
        starting("drop")
    ),
    "Answer cut at a random byte of its headers or body": starting("cut"),
    "Proxy sends a 502, a 429 or a maintenance page, or delivers the request twice": starting(
        "bad gateway", "refuse", "maintenance", "deliver"
    ),
    "Worker killed with SIGKILL, just before or after the write": starting("kill"),
    "Page reloaded, racing the answer": starting("reload"),
    "Call cancelled: while the write is held, as the result is announced, or racing it": starting("cancel"),
    "Agent's own software times out, and tells the page nothing": TIME_OUTS,
    "Same call in a second tab: at once, or while the first waits, is cancelled, ends or closes": SECOND_TABS,
    "Sign-out between repeats, then the same or another visitor signs in": SIGN_INS,
    "**All**": FAULTS,
    "Of those, behind nginx": ["caching nginx"],
    "Of those, with unshared ledgers": ["unshared ledgers"],
}
RESULT_ROWS = {
    "Orders wanted": ["orders wanted"],
    "Of those, second orders with `repeat`": ["orders with repeat"],
    "Calls by the agents": ["calls"],
    "Requests that the browser sent to the write's address": ["requests"],
    "Repeats that were replayed": ["replays"],
    "Repeats that were refused as `duplicate`": ["duplicates refused"],
    "Refused by the proxy, and rightly `failed`": ["failed"],
    "**Duplicate writes**": ["duplicate write"],
    "**Successes for a write that did not happen**": ["false success"],
    "**`not_dispatched` or `failed` for one that did**": ["false failure"],
    "**Answers or cookies that reached another visitor**": ["crossed answer"],
    "**Orders still in doubt after 12 calls**": ["never resolved"],
}


def tables(lines):
    totals = {store: Counter() for store in STORES}
    for figures in (json.loads(line) for line in lines if line.startswith('{"store"')):
        total = totals[figures["store"]]
        total.update({name: value for name, value in figures.items() if isinstance(value, int)})
        for group in ("faults by kind", "faults by deployment", "last outcomes", "violations"):
            total.update(figures[group])
    for title, rows in (("Faults", FAULT_ROWS), ("Result", RESULT_ROWS)):
        yield f"| {title} | {' | '.join(STORES.values())} |\n|---|--:|--:|"
        for label, names in rows.items():
            cells = (f"{sum(total[name] for name in names):,}" for total in totals.values())
            yield f"| {label} | {' | '.join(cells)} |"
        yield ""


if __name__ == "__main__":
    print(*tables(sys.stdin), sep="\n")
