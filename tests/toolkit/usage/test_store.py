"""The store under strain: many writers, bad disks, old data and endless names."""

import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.servers import wait_until
from tests.toolkit.usage.rows import columns
from webmcp_sdk._drivers.usage import recorder as recording
from webmcp_sdk._drivers.usage import retention
from webmcp_sdk._drivers.usage.recorder import UsageRecorder

DAY = 86400


def sql(store, statement):
    with closing(sqlite3.connect(store, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def test_calls_are_written_without_a_flush(recorder, call, store, usage):
    recorder.record(call())
    wait_until(lambda: store.exists() and usage()["totals"]["calls"] == 1)


def test_percentiles_are_within_five_percent(write, call, usage):
    write(*(call(ms=ms, result_chars=ms * 2) for ms in range(1, 1000)))
    (tool,) = usage()["tools"]
    assert tool["p50_ms"] == pytest.approx(500, rel=0.05)
    assert tool["p95_ms"] == pytest.approx(950, rel=0.05)
    assert tool["mean_result_chars"] == 1000


def test_a_replay_is_shown_but_is_not_a_second_write(write, call, usage):
    write(call("pay", index=0), call("pay", index=0, replay=True), call("pay", index=0, replay=True))
    report = usage()
    assert columns(report["tools"], "calls", "replays") == [(1, 2)]
    assert sum(period["calls"] for period in report["over_time"]) == 1
    assert report["retries"] == []
    assert columns(report["journeys"][0]["calls"], "replay") == [(False,), (True,), (True,)]


def test_the_order_in_which_workers_write_changes_nothing(write, call, usage, tmp_path):
    rng = random.Random(7)
    calls = [
        call(rng.choice("abc"), f"j{rng.randrange(6)}", code=rng.choice([None, None, "conflict"]))
        for _ in range(60)
    ]
    write(*calls)
    shuffled = tmp_path / "shuffled.db"
    workers = [UsageRecorder(shuffled, "shop") for _ in range(3)]
    rng.shuffle(calls)
    for start in range(0, len(calls), 3):
        write(*calls[start : start + 3], to=rng.choice(workers))

    expected, found = usage(), usage("--file", shuffled)
    assert expected["totals"]["journeys"] == 6
    for part in ("totals", "tools", "journeys"):
        assert found[part] == expected[part]
    for part, names in {
        "sequences": ["tools"],
        "retries": ["tool", "after", "succeeded"],
        "give_ups": ["tool", "after"],
    }.items():
        assert sorted(columns(found[part], "count", *names)) == sorted(
            columns(expected[part], "count", *names)
        )
        assert found[part]


def test_a_journey_that_carries_on_no_longer_gave_up(write, call, usage):
    write(call(code="not_found"))
    assert columns(usage()["give_ups"], "tool", "after") == [("search", "not_found")]
    write(*(call("buy") for _ in range(50)))
    write(call("buy"))
    report = usage()
    assert (report["give_ups"], report["totals"]["journeys"]) == ([], 1)
    assert columns(report["journeys"], "gave_up", "earlier_calls") == [(False, 40)]


FORKING_HOST = """
import os, sys, time
from pathlib import Path
from webmcp_sdk._core.record import CallRecord
from webmcp_sdk._drivers.usage.recorder import UsageRecorder

recorder = UsageRecorder(Path(sys.argv[1]), "shop")
def record(calls):
    for index in range(calls):
        recorder.record(CallRecord("search", "r", True, f"j{os.getpid()}", index, "/", time.time_ns()))

record(7)
for _ in range(4):
    if not os.fork():
        for _ in range(10):
            record(25)
            recorder.flush(30)
        os._exit(0)
for _ in range(4):
    os.wait()
record(1)
"""


def test_forked_workers_lose_nothing_and_repeat_nothing(store, usage):
    subprocess.run([sys.executable, "-c", FORKING_HOST, store], check=True, timeout=60)
    totals = usage()["totals"]
    assert (totals["calls"], totals["journeys"], totals["dropped"]) == (7 + 4 * 250 + 1, 5, 0)


def test_an_unwritable_store_is_logged_once_and_the_overflow_is_counted(
    store, write, call, usage, webmcp, caplog, monkeypatch
):
    monkeypatch.setattr(recording, "QUEUE_LIMIT", 10)
    store.parent.write_text("a file where the directory should be")
    write(*(call() for _ in range(40)))
    write()
    assert len([record for record in caplog.records if str(store) in record.getMessage()]) == 1

    store.parent.unlink()
    write()
    totals = usage()["totals"]
    assert totals["calls"] + totals["dropped"] == 40
    assert 10 <= totals["calls"] <= 20
    assert "could not be recorded" in webmcp("usage")[1]


def test_a_locked_store_holds_up_neither_record_nor_flush(store, recorder, write, call, usage):
    write(call())
    with closing(sqlite3.connect(store, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        recorder.record(call())
        recorder.flush(0.05)
        assert usage()["totals"]["calls"] == 1
    write()
    assert usage()["totals"]["calls"] == 2


def test_a_worker_waits_quietly_while_another_makes_the_file(store, recorder, write, call, usage, caplog):
    store.parent.mkdir()
    with closing(sqlite3.connect(store, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        recorder.record(call())
        recorder.flush(0.2)
    write()
    assert usage()["totals"]["calls"] == 1
    assert str(store) not in caplog.text


def test_deleting_the_file_starts_afresh(store, recorder, write, call, usage):
    recorder.declare(["search", "buy"])
    write(call())
    store.unlink()
    write(call("buy", "next"))
    assert columns(usage()["unused_tools"], "tool") == [("search",)]


def test_old_calls_leave_also_when_their_service_has_stopped(store, write, call, usage):
    retired = UsageRecorder(store, "retired", retention_days=5)
    write(call(journey="new", age=DAY), to=retired)
    write(call(journey="old", age=8 * DAY, missing_capability="old words"), to=retired)
    assert usage()["totals"]["calls"] == 2

    write(call(journey="kept", age=8 * DAY))
    report = usage()
    assert sorted(columns(report["journeys"], "id")) == [("kept",), ("new",)]
    assert (report["totals"]["calls"], report["missing_capabilities"]) == (2, [])


def test_the_row_cap_takes_timelines_but_not_counts(store, write, call, usage, monkeypatch):
    monkeypatch.setattr(retention, "MOST_CALLS", 3)
    write(*(call(journey=f"j{number}", age=10 - number) for number in range(10)))
    report = usage()
    assert columns(report["journeys"], "id") == [("j9",), ("j8",), ("j7",)]
    assert report["totals"]["calls"] == 10


def test_a_flood_of_names_neither_grows_the_tallies_nor_hides_the_common_one(store, write, call, usage):
    def invent(name):
        return call(code="invalid_arguments", unknown_arguments=(name,))

    write(*(invent(f"junk{number}") for number in range(1000)))
    write(*(invent("colour" if number % 50 == 0 else f"more{number}") for number in range(2000)))
    assert columns(usage()["invented_arguments"], "name", "count")[0] == ("colour", 40)
    assert sql(store, "SELECT count(*) FROM tallies")[0][0] < 1500


def test_a_flood_of_undeclared_tools_is_gathered_in_one_row(recorder, write, call, usage):
    recorder.declare(["search"])
    write(*(call(f"form{number}", source="form") for number in range(150)), call("search"))
    tools = dict(columns(usage()["tools"], "tool", "calls"))
    assert (len(tools), tools["(other)"], tools["search"]) == (102, 50, 1)


def test_ranges_and_traffic_narrow_the_report(write, call, usage):
    write(call(journey="sample-1"), call(journey="a", age=60))
    assert usage()["range"] == "1h"
    write(*(call(journey=f"j{age}", age=age) for age in (3 * 3600, 3 * DAY, 20 * DAY)))
    assert usage()["range"] == "30d"
    for span, calls in {"1h": 2, "24h": 3, "7d": 4, "30d": 5}.items():
        report = usage("--range", span)
        assert sum(period["calls"] for period in report["over_time"]) == calls
        assert report["totals"]["calls"] == len(report["journeys"]) == calls
    assert columns(usage("--traffic", "sample")["journeys"], "id", "sample") == [("sample-1", True)]
    assert columns([usage("--traffic", "real")["totals"]], "calls", "sample_calls") == [(4, 0)]


def test_services_that_share_a_file_stay_apart(store, write, call, usage, webmcp):
    write(call())
    write(call(), call(), to=UsageRecorder(store, "blog"))
    assert columns(usage()["tools"], "service", "calls") == [("blog", 2), ("shop", 1)]
    assert usage("--service", "shop")["totals"]["calls"] == 1
    assert webmcp("usage", "--service", "shp") == (
        2,
        "webmcp: No service is called 'shp'. Choose from: blog, shop.\n",
    )


@pytest.mark.parametrize(
    ("statement", "cause"),
    [("PRAGMA user_version = 4", "has format 4"), ("PRAGMA application_id = 0", "some other database")],
)
def test_a_file_of_another_format_is_refused_untouched(store, write, call, webmcp, caplog, statement, cause):
    write(call())
    sql(store, statement)
    before = store.read_bytes()
    write(call())
    status, printed = webmcp("usage")
    assert status == 2 and cause in printed and cause in caplog.text
    assert store.read_bytes() == before


def test_the_command_explains_a_missing_or_damaged_file(webmcp, tmp_path):
    status, printed = webmcp("usage")
    assert status == 2 and "usage=True" in printed
    (tmp_path / "notes.txt").write_text("not a database, " * 100)
    status, printed = webmcp("usage", "--file", tmp_path / "notes.txt")
    assert status == 2 and "cannot be read" in printed


def test_the_file_stops_growing_at_its_limit_of_bytes(store, write, call, usage, monkeypatch):
    monkeypatch.setattr(retention, "MOST_BYTES", 1_500_000)
    names = tuple(chr(0x20000 + number) * 64 for number in range(8))
    for batch in range(12):
        forged = {"code": "invalid_arguments", "unknown_arguments": names, "page": "/" + "p" * 255}
        write(*(call(journey=f"{batch}-{number}".ljust(64, "x"), **forged) for number in range(250)))
    assert store.stat().st_size < 2_000_000
    assert usage()["totals"]["calls"] == 3000
    assert 500 < usage("--show", "calls")["total"] < 3000


def test_agents_words_give_way_when_no_call_is_left(store, write, call, usage, monkeypatch):
    monkeypatch.setattr(retention, "MOST_BYTES", 300_000)
    for day in range(10, 0, -1):
        write(
            *(
                call(journey=f"{day}-{n}", age=day * DAY, missing_capability=f"{n}" + "語" * 200)
                for n in range(20)
            )
        )
    assert store.stat().st_size < 600_000
    assert usage()["totals"]["calls"] == 200
