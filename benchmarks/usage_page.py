"""How long the usage page takes with a full store.

    python benchmarks/usage_page.py [--calls 1000000] [--keep FILE]

Synthetic calls go through the real recorder. They are made hard to summarise: eight services of twelve tools,
short journeys in random order, widely spread durations, and invented names, queries and reports that hardly
ever repeat. A third of them fall in the last hour, a third in the last day and a third in the last 30 days,
so that every time range is full. One journey has a twentieth of all calls.
"""

import argparse
import random
import sqlite3
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice, product
from pathlib import Path

from webmcp_sdk._core.record import CallRecord
from webmcp_sdk._drivers.usage.recorder import UsageRecorder
from webmcp_sdk._toolkit.usage.page import render
from webmcp_sdk._toolkit.usage.view import RANGES, TRAFFIC

TARGET_SECONDS = 1.0
SERVICES = [f"site{number}" for number in range(8)]
TOOLS = [
    f"{verb}_{noun}" for verb in ("search", "get", "add", "update") for noun in ("item", "order", "user")
]
CODES = ["not_found", "conflict", "unauthenticated", "rate_limited", "timeout", "server_error"]
GOAL = "add_order"
CHUNK = 5000
# Some match nearly everything, and some nothing.
SEARCHES: list[dict[str, str]] = [
    {},
    {"tool": "get_item"},
    {"verdict": "failed"},
    {"error": "reason"},
    {"error": "nowhere"},
    {"page": "/items"},
    {"page": "/nowhere"},
    {"journey": "long"},
    {"invented": "colour"},
    {"run": "get_item\tadd_order"},
    {"trouble": "get_item\tnothing\t"},
    {"reached": "gave up"},
    {"before": "500000"},
]


def make_call(rng: random.Random, journey: str, index: int, at: float) -> CallRecord:
    duration_ns = int(rng.lognormvariate(17, 1.5))
    tool, revision = rng.choice(TOOLS), f"{int(at // (10 * 86400)):012x}"
    page = f"/items/{rng.randrange(100_000)}"
    call = CallRecord(tool, revision, tool.startswith(("search", "get")), journey, index, page, int(at * 1e9))
    call.duration_ns, call.goal, call.takes_text = duration_ns, tool == GOAL, tool.startswith("search")
    call.result_chars = rng.randrange(4000)
    rare = f"{rng.getrandbits(32):x}"
    luck = rng.random()
    if luck < 0.2:
        call.outcome, call.code = "not_dispatched", "invalid_arguments"
        call.unknown_arguments = (f"name_{rare}", "colour") if luck < 0.01 else (f"name_{rare}",)
    elif luck < 0.25:
        call.outcome, call.code = "failed", rng.choice(CODES)
        call.status, call.refused_by, call.message = 409, "endpoint", f"No, for reason {rare[0]}."
    elif luck < 0.33:
        call.empty, call.arguments = True, f'{{"q": "{rare}"}}'
    elif luck < 0.36:
        call.missing_capability = f"I could not find a way to do the thing that is called {rare}."
    return call


def traffic(rng: random.Random, calls: int, long_journey: int) -> Iterator[CallRecord]:
    now = time.time()
    for index in range(long_journey):
        yield make_call(rng, "long", index, now)
    made = long_journey
    while made < calls:
        phase, progress = divmod(3 * made / calls, 1)
        at = now - (29 * 86400, 86400, 3000)[int(phase)] * (1 - progress)
        journey = f"{'sample-' if rng.random() < 0.2 else ''}{rng.getrandbits(64):016x}"
        for index in range(min(rng.randint(1, 7), calls - made)):
            yield make_call(rng, journey, index, at + index / 10)
            made += 1


def fill(path: Path, calls: int) -> None:
    rng = random.Random(1)
    recording = writing = 0.0
    for service in SERVICES:
        recorder = UsageRecorder(path, service)
        recorder.declare([*TOOLS, "never_called"], [GOAL])
        stream = traffic(rng, calls // len(SERVICES), calls // 20 if service == SERVICES[-1] else 0)
        while chunk := list(islice(stream, CHUNK)):
            started = time.thread_time()
            for call in chunk:
                recorder.record(call)
            recording += time.thread_time() - started
            started = time.process_time()
            recorder.flush(600)
            writing += time.process_time() - started
    print(f"CPU for each call: {recording / calls * 1e6:.2f} µs in the request, ", end="")
    print(f"{writing / calls * 1e6:.0f} µs in the writer")


def median_seconds(work: Callable[[], object]) -> tuple[float, float]:
    """Elapsed and CPU time. They part when the machine has other work."""
    elapsed, cpu = [], []
    for _ in range(3):
        started, started_cpu = time.perf_counter(), time.process_time()
        work()
        elapsed.append(time.perf_counter() - started)
        cpu.append(time.process_time() - started_cpu)
    return statistics.median(elapsed), statistics.median(cpu)


def measure(path: Path) -> bool:
    with closing(sqlite3.connect(path)) as db:
        calls, journeys = db.execute("SELECT count(*), count(DISTINCT journey) FROM calls").fetchone()
        _, scan = median_seconds(
            lambda: db.execute("SELECT count(*) FROM calls GROUP BY tool, verdict, service").fetchall()
        )
    print(f"{calls:,} calls in {journeys:,} journeys, {path.stat().st_size / 1e6:.0f} MB")
    print(f"For scale, one GROUP BY over the calls themselves: {scan * 1000:.0f} ms of CPU")
    views: list[dict[str, str]] = [{}, {"ended": "badly"}, {"journey": "long"}, {"journey": "none"}]
    views += [
        {"range": span, "traffic": kind, "service": service}
        for span, kind, service in product(RANGES, TRAFFIC, ("", SERVICES[-1]))
    ]
    views += [{"show": show, **search} for show, search in product(("calls", "journeys"), SEARCHES)]
    slowest = slowest_cpu = 0.0
    for query in views:
        seconds, cpu = median_seconds(partial(render, path, query))
        slowest, slowest_cpu = max(slowest, seconds), max(slowest_cpu, cpu)
        name = " ".join(f"{key}={value!r}" for key, value in query.items() if value) or "default"
        print(f"{seconds * 1000:6.0f} ms  {cpu * 1000:6.0f} ms of CPU  {cpu / scan:5.2f} x  {name}")
    print(f"Slowest of {len(views)} views: {slowest * 1000:.0f} ms, and {slowest_cpu * 1000:.0f} ms of CPU")
    print(f"The target is {TARGET_SECONDS:.0f} s")
    return slowest <= TARGET_SECONDS


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the usage page on a full store.")
    parser.add_argument("--calls", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="keep the store in this file, and reuse it if it exists")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        path = options.keep or Path(directory) / "usage.db"
        if not path.exists():
            fill(path, options.calls)
        sys.exit(0 if measure(path) else 1)


if __name__ == "__main__":
    main()
