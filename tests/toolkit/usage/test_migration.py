"""format_1/ holds a usage file that commit 4f5cf31 wrote, and what its `webmcp usage --json` said of it."""

import gzip
import json
import sqlite3
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from tests.toolkit.usage.rows import columns

FILES = Path(__file__).with_name("format_1")
RELEASED = json.loads((FILES / "report.json").read_text())


@pytest.fixture(autouse=True)
def old_file(store, monkeypatch):
    store.parent.mkdir(exist_ok=True)
    store.write_bytes(gzip.decompress((FILES / "usage.db.gz").read_bytes()))
    then = datetime.fromisoformat(RELEASED["journeys"][0]["start"]).timestamp() + 60
    monkeypatch.setattr(time, "time", lambda: then)
    monkeypatch.setattr(time, "time_ns", lambda: int(then * 1e9))


def as_released(new, old):
    """Leaves out the fields that were added since."""
    if isinstance(old, dict):
        return {key: as_released(new[key], value) for key, value in old.items()}
    if isinstance(old, list):
        return [as_released(*pair) for pair in zip(new, old, strict=True)]
    return new


def version(store):
    with closing(sqlite3.connect(store)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def test_reading_gives_every_figure_and_leaves_the_file_alone(store, usage):
    before = store.read_bytes()
    report = usage("--range", "30d")
    assert as_released(report, RELEASED) == RELEASED
    assert ("shop", "colour", 2, 1) in columns(report["fixes"], "service", "subject", "count", "stopped")
    assert usage("--tool", "search", "--page", "/hats")["total"] == 4
    assert (store.read_bytes(), version(store)) == (before, 1)


def test_the_first_write_migrates_it_and_journeys_carry_on(store, recorder, write, call, usage):
    recorder.declare(["search", "buy", "opening_hours", "report_missing_capability"])
    write()
    assert version(store) == 2
    assert as_released(usage("--range", "30d"), RELEASED) == RELEASED

    write(call("buy", "unlucky", index=9, goal=True))
    report = usage("--service", "shop")
    assert columns([report["totals"]], "calls", "journeys", "gave_up") == [(9, 3, 1)]
    assert columns(report["goals"], "reached", "median_calls") == [(1, 4)]
    assert ("buy", "not_found", 1) in columns(report["retries"], "tool", "after", "succeeded")
