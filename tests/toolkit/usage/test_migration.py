"""Each format_N/ holds a usage file that a release wrote, and what its `webmcp usage --json` said of it.

Commit 4f5cf31 wrote format 1, and commit 00b8d8a format 2.
"""

import gzip
import json
import sqlite3
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from tests.toolkit.usage.rows import columns


@pytest.fixture
def install(store, monkeypatch):
    """Puts a released file in place, stops the clock just after its last call, and gives its report."""

    def install(version):
        files = Path(__file__).with_name(f"format_{version}")
        released = json.loads((files / "report.json").read_text())
        store.parent.mkdir(exist_ok=True)
        store.write_bytes(gzip.decompress((files / "usage.db.gz").read_bytes()))
        then = datetime.fromisoformat(released["journeys"][0]["start"]).timestamp() + 60
        monkeypatch.setattr(time, "time", lambda: then)
        monkeypatch.setattr(time, "time_ns", lambda: int(then * 1e9))
        return released

    return install


def as_released(new, old):
    """Leaves out the fields that were added since, and takes the advice as it was: the file holds none."""
    if isinstance(old, dict):
        return {key: value if key == "advice" else as_released(new[key], value) for key, value in old.items()}
    if isinstance(old, list):
        return [as_released(*pair) for pair in zip(new, old, strict=True)]
    return new


def version(store):
    with closing(sqlite3.connect(store)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def test_reading_gives_every_figure_and_leaves_the_file_alone(install, store, usage):
    released = install(1)
    before = store.read_bytes()
    report = usage("--range", "30d")
    assert as_released(report, released) == released
    assert ("shop", "colour", 2, 1) in columns(report["fixes"], "service", "subject", "count", "stopped")
    assert usage("--tool", "search", "--page", "/hats")["total"] == 4
    assert (store.read_bytes(), version(store)) == (before, 1)


def test_the_first_write_migrates_it_and_journeys_carry_on(install, store, recorder, write, call, usage):
    released = install(1)
    recorder.declare(["search", "buy", "opening_hours", "report_missing_capability"])
    write()
    assert version(store) == 3
    assert as_released(usage("--range", "30d"), released) == released

    write(call("buy", "unlucky", index=9, goal=True))
    report = usage("--service", "shop")
    assert columns([report["totals"]], "calls", "journeys", "gave_up") == [(9, 3, 1)]
    assert columns(report["goals"], "reached", "median_calls") == [(1, 4)]
    assert ("buy", "not_found", 1) in columns(report["retries"], "tool", "after", "succeeded")


def rows_of(store):
    with closing(sqlite3.connect(store)) as db:
        return [db.execute(f"SELECT * FROM {table}").fetchall() for table in ("calls", "journeys", "tallies")]


def test_format_2_is_read_whole_and_left_alone(install, store, usage):
    released = install(2)
    before = store.read_bytes()
    assert as_released(usage("--range", "30d"), released) == released
    assert usage("--error", "we have no", "--page", "/boots/7")["total"] == 1
    assert (store.read_bytes(), version(store)) == (before, 2)


def test_format_2_keeps_every_row_and_carries_on(install, store, recorder, write, call, usage):
    released = install(2)
    before, (change,) = rows_of(store), released["changes"]
    first, second = change["before"]["revision"], change["after"]["revision"]
    tools = ["search", "buy", "opening_hours", "report_missing_capability"]
    recorder.declare(tools, ["buy"], {"search": first})  # the earlier description is back
    write()
    assert (version(store), rows_of(store)) == (3, before)
    assert as_released(usage("--range", "30d"), released) == released

    search = call("search", "unlucky", index=9)
    search.revision = first
    write(search, call("buy", "unlucky", index=10, goal=True, outcome="unconfirmed"))
    report = usage()
    assert columns([report["totals"]], "calls", "journeys", "gave_up", "unconfirmed") == [(11, 3, 1, 1)]
    steps = [(each["before"]["revision"], each["after"]["revision"]) for each in report["changes"]]
    assert [step for step in steps if first in step] == [(second, first), (first, second)]
