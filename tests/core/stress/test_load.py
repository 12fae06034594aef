"""Two workers under load: memory, spans and exit. Run with -s to see the figures."""

import re
import socket
import time
from itertools import pairwise
from statistics import median

import pytest

from tests.core.observe.collector import Collector
from tests.core.stress.load import Load
from tests.core.stress.shop import HUGE_MEGABYTES
from tests.servers import free_port, wait_until

pytestmark = [pytest.mark.load, pytest.mark.timeout(1_500)]


def growth_per_round(sizes):
    """The median, since a leak shows in every round, and a queue that backs up does not."""
    return median(later - earlier for earlier, later in pairwise(sizes))


def test_memory_is_flat_and_no_span_is_lost_over_100_000_requests(cluster):
    collector, load, memory, in_use = Collector(), Load(cluster), [], []
    with collector.over_http() as endpoint:
        cluster.start(OTEL_EXPORTER_OTLP_ENDPOINT=endpoint, OTEL_BSP_SCHEDULE_DELAY="1000")
        started = time.monotonic()
        for _ in range(5):
            load.run(load.mixed(20_000))
            wait_until(lambda: min(len(collector.spans), len(collector.events)) >= load.calls, 60)
            in_use.append(cluster.memory_in_use())
            memory.append(cluster.megabytes())
            print(f"{load.answers.total()} requests, {time.monotonic() - started:.0f} s, MB {memory[-1]}")
        cluster.stop()
    print("In use:", in_use)
    spans = collector.spans
    print(f"{load.calls} calls, {len(spans)} spans, {len(collector.events)} events", load.answers)
    # On a starved machine the store may miss its deadline, and then refuses the write.
    refused = load.answers.pop(("write", 503, "not_dispatched"), 0)
    assert refused <= 20
    assert load.answers == {
        ("person", 200, None): 40_000,
        ("read", 200, "ok"): 25_000,
        ("read", 404, "failed"): 5_000,
        ("read", 422, "not_dispatched"): 5_000,
        ("write", 200, "ok"): 20_000 - refused,
        ("report", 204, None): 5_000,
    }
    assert len({span.span_id for span in spans}) == len(spans) == len(collector.events) == 60_000
    assert cluster.orders() == {item: 1 for item, outcome in load.writes.items() if outcome == "ok"}
    # The first 40,000 fill the bounded caches. Each worker then gets some 18,000 more calls.
    for rounds in zip(*in_use[1:], strict=True):
        assert rounds[-1]["objects"] - rounds[0]["objects"] < 9_000
        assert growth_per_round(held["megabytes"] for held in rounds) < 0.3  # 30 bytes for each request
    # With no leak, a process's size swings by 4 MB between rounds, so it shows only a gross one.
    for sizes in zip(*memory[1:], strict=True):
        assert growth_per_round(sizes) < 5
    assert all("store is not usable" in line for line in cluster.log().splitlines())


class SlowCollector(Collector):
    seconds = 0.5

    def _take(self, signal, body):
        time.sleep(self.seconds if signal == "traces" else 0)
        return super()._take(signal, body)

    def dropped(self):
        """The sum of the workers' counters, which differ in their start times."""
        totals = {
            point.start_time_unix_nano: point.as_int
            for request in self.received["metrics"]
            for resource in request.resource_metrics
            for scope in resource.scope_metrics
            for metric in scope.metrics
            if metric.name == "webmcp.spans.dropped"
            for point in metric.sum.data_points
        }
        return sum(totals.values())


def test_spans_beyond_the_collectors_rate_are_counted(cluster):
    collector, load = SlowCollector(), Load(cluster)
    with collector.over_http() as endpoint:
        cluster.start(
            OTEL_EXPORTER_OTLP_ENDPOINT=endpoint,
            OTEL_BSP_MAX_QUEUE_SIZE="256",
            OTEL_BSP_MAX_EXPORT_BATCH_SIZE="8",
            OTEL_METRIC_EXPORT_INTERVAL="2000",
            OTEL_LOGS_EXPORTER="none",
        )
        load.run(load.read() for _ in range(2_000))
        collector.seconds = 0
        wait_until(lambda: len(collector.spans) + collector.dropped() >= load.calls, 60)
        cluster.stop()
    exported, dropped = len(collector.spans), collector.dropped()
    print(f"{load.calls} calls, {exported} exported, {dropped} dropped")
    assert load.statuses("read") == {200}
    assert dropped > 0
    assert exported + dropped == load.calls
    assert sum(map(int, re.findall(r"dropped (\d+) spans in all", cluster.log()))) == dropped


def test_a_dead_or_hanging_collector_does_not_hold_up_the_exit(cluster):
    def exit_seconds(**environment):
        # A worker that waited for its exporter would not stop for an hour.
        cluster.start(OTEL_EXPORTER_OTLP_TIMEOUT="3600", **environment)
        load = Load(cluster)
        assert load.run(load.mixed(40)).statuses("write") == {200}
        return round(cluster.stop(), 2)

    without = exit_seconds()
    with socket.create_server(("127.0.0.1", 0)) as never_answers:
        seconds = {
            (state, protocol): exit_seconds(
                OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{port}", OTEL_EXPORTER_OTLP_PROTOCOL=protocol
            )
            for state, port in (("dead", free_port()), ("hanging", never_answers.getsockname()[1]))
            for protocol in ("http/protobuf", "grpc")
        }
    print(f"Exit without a collector: {without} s", seconds)
    assert "spans unsent" in cluster.log()


def test_huge_responses_take_bounded_memory(cluster):
    cluster.start()
    load, before = Load(cluster), cluster.megabytes("VmHWM")[0]
    with cluster.http.stream("GET", cluster.url + "/huge", headers={"accept-encoding": "identity"}) as page:
        pieces = page.iter_raw()
        assert b"/_webmcp/tools.js" in next(pieces)
        assert sum(map(len, pieces)) > (HUGE_MEGABYTES - 1) * 10**6
    for_page = cluster.megabytes("VmHWM")[0] - before
    for tool in ["catalog", "huge"] * 5:
        response = cluster.http.get(f"{cluster.url}/{tool}", headers=load.call_headers(tool))
        assert "truncated" in response.json()
        assert len(response.text) <= 16_000
    for_calls = cluster.megabytes("VmHWM")[0] - before
    print(f"Peak memory grew by {for_page:.1f} MB for the page, and {for_calls:.1f} MB for the calls")
    assert for_page < 10
    assert for_calls < HUGE_MEGABYTES  # ten calls take less than one response would
    assert cluster.log() == ""


def test_endless_responses_flow_to_people_and_end_for_agents(cluster):
    cluster.start()
    load = Load(cluster)

    def tasks():
        return cluster.http.get(cluster.url + "/tasks").json()

    idle = tasks()
    for kind in ("text/event-stream", "text/html"):
        with cluster.http.stream("GET", cluster.url + "/drip", params={"kind": kind}) as response:
            assert any("data: 1" in line for line in response.iter_lines())

    request = load.call("drip", "GET /drip")
    callers = [socket.create_connection(("127.0.0.1", cluster.ports[0]), 60) for _ in range(200)]
    for caller in callers:
        caller.sendall(request.replace(b"webmcp-index: 1", b"webmcp-index: %d" % caller.fileno()))
    wait_until(lambda: tasks() > 100)
    for caller in callers[100:]:
        caller.close()
    assert load.run(load.mixed(200)).statuses("person") == {200}
    for caller in callers[:100]:
        with caller, caller.makefile("rb") as answer:
            assert b" 200 " in answer.readline()
    wait_until(lambda: tasks() == idle)
    assert cluster.log() == ""
