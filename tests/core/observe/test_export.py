"""The three signals over real OTLP, and what happens when the collector or the process goes."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from fastapi import FastAPI, HTTPException

from tests.core.observe.collector import Collector, attributes
from tests.servers import wait_until
from webmcp_sdk import current_call, webmcp_tool
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient


def shop():
    app = FastAPI()
    WebMCP(app, service_name="shop")
    app.get("/{department}")(lambda: "a page")

    @app.post("/orders")
    @webmcp_tool
    def order(item: str):
        """Order an item."""
        if item != "hat":
            raise HTTPException(404, "No such item")
        current_call().set_attribute("order.value", 12.5)
        return {"number": 1}

    return app


def without_story(values):
    return {key: value for key, value in values.items() if key not in ("input.value", "output.value")}


def named(event):
    return event.event_name, event.span_id, attributes(event)


@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
def test_each_call_is_one_span_one_event_and_one_point(monkeypatch, protocol):
    collector = Collector()
    with collector.over_grpc() if protocol == "grpc" else collector.over_http() as url:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
        with ToolClient(shop(), "/hats?secret=1", journey="tab-1") as client:
            revision = client.http.get("/_webmcp/tools.json").json()["tools"][0]["revision"]
            client.call("order", item="hat")
            client.call("order", item="cape")
            client.call("order", itme="hat")
            client.http.post("/orders?item=cape")
        wait_until(lambda: all(collector.received.values()))

    ordered, missing, misspelt = collector.spans
    assert (ordered.name, ordered.kind, ordered.status.code) == (
        "execute_tool order",
        ordered.SPAN_KIND_INTERNAL,
        0,
    )
    assert attributes(ordered) == {
        "input.value": "order",
        "output.value": "ok",
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "order",
        "gen_ai.tool.type": "function",
        "gen_ai.tool.call.id": attributes(ordered)["gen_ai.tool.call.id"],
        "gen_ai.tool.description": "Order an item.",
        "session.id": "tab-1",
        "webmcp.call.index": 1,
        "webmcp.outcome": "ok",
        "webmcp.page": "/{department}",
        "webmcp.tool.revision": revision,
        "webmcp.result.chars": len('{"number":1}'),
        "order.value": 12.5,
    }
    assert len({attributes(span)["gen_ai.tool.call.id"] for span in collector.spans}) == 3
    assert (missing.status.code, attributes(missing)["error.type"]) == (
        missing.status.STATUS_CODE_ERROR,
        "not_found",
    )
    assert attributes(misspelt)["webmcp.arguments.unknown"] == ["itme"]
    assert attributes(collector.received["traces"][0].resource_spans[0].resource)["service.name"] == "shop"

    assert [named(event) for event in collector.events] == [
        ("webmcp.tool.call", span.span_id, without_story(attributes(span))) for span in collector.spans
    ]
    points = collector.metrics["gen_ai.execute_tool.duration"].histogram.data_points
    assert {attributes(point)["webmcp.outcome"]: point.count for point in points} == {
        "ok": 1,
        "failed": 1,
        "not_dispatched": 1,
    }
    assert (points[0].explicit_bounds[0], points[0].explicit_bounds[-1]) == (0.01, 81.92)
    assert "session.id" not in attributes(points[0])
    assert not any(text in str(collector.received) for text in ("cape", "secret"))


@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
def test_a_backend_that_takes_only_traces_is_not_asked_again_and_again(monkeypatch, protocol):
    collector = Collector()
    collector.refused_signals = ("logs", "metrics")
    with collector.over_grpc() if protocol == "grpc" else collector.over_http() as url:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        for variable in (
            "OTEL_BSP_SCHEDULE_DELAY",
            "OTEL_BLRP_SCHEDULE_DELAY",
            "OTEL_METRIC_EXPORT_INTERVAL",
        ):
            monkeypatch.setenv(variable, "10")
        with ToolClient(shop()) as client:
            for calls in range(1, 11):
                client.call("order", item="hat")
                wait_until(lambda calls=calls: len(collector.spans) == calls)
    assert sorted(collector.refusals) == ["logs", "metrics"]


@pytest.mark.parametrize(
    ("protocol", "status", "refused"),
    [
        ("http/protobuf", 503, ("traces", "logs", "metrics")),
        ("http/protobuf", 503, ("logs", "metrics")),
        ("http/protobuf", 500, ("logs", "metrics")),
        ("http/protobuf", 404, ("traces", "logs", "metrics")),
        ("http/protobuf", 405, ("traces", "logs", "metrics")),
        ("grpc", 503, ("traces", "logs", "metrics")),
    ],
)
def test_an_outage_around_the_first_call_costs_nothing_later(monkeypatch, caplog, protocol, status, refused):
    collector = Collector()
    collector.refused_signals, collector.refusal_status = refused, status
    with collector.over_grpc() if protocol == "grpc" else collector.over_http() as url:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "0.7")  # too short for the exporter's own retry
        for variable in ("BSP_SCHEDULE_DELAY", "BLRP_SCHEDULE_DELAY", "METRIC_EXPORT_INTERVAL"):
            monkeypatch.setenv(f"OTEL_{variable}", "20")
        with ToolClient(shop()) as client:
            client.call("order", item="hat")
            wait_until(lambda: set(collector.refusals) == set(refused))
            wait_until(lambda: "traces" not in refused or "dropped 1 spans" in caplog.text)
            collector.refused_signals = ()
            client.call("order", item="cape")
            wait_until(lambda: "order: not_found" in [event.body.string_value for event in collector.events])
            wait_until(lambda: "gen_ai.execute_tool.duration" in collector.metrics)


def test_spans_that_are_lost_are_counted(monkeypatch):
    collector = Collector()
    collector.refused_signals = ("traces",)
    with collector.over_http() as url:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        monkeypatch.setenv("OTEL_BSP_MAX_QUEUE_SIZE", "2")
        monkeypatch.setenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "2")
        monkeypatch.setenv("OTEL_METRIC_EXPORT_INTERVAL", "50")
        with ToolClient(shop()) as client:
            for _ in range(10):
                client.call("order", item="hat")
            dropped = lambda: collector.metrics.get("webmcp.spans.dropped")  # noqa: E731
            wait_until(lambda: dropped() and dropped().sum.data_points[0].as_int == 10)


def test_a_mistaken_variable_does_not_stop_the_site(monkeypatch, caplog):
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "carrier-pigeon")
    with ToolClient(shop()) as client:
        assert client.call("order", item="hat") == {"number": 1}
    assert "use otlp, console or none" in caplog.text


@contextmanager
def host_process(collector_url, app="app", page="/", **variables):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [
            sys.executable,
            "-m",
            "uvicorn",
            f"tests.core.observe.host:{app}",
            "--fd",
            str(listener.fileno()),
        ]
        # Nothing leaves by itself within the test, so whatever arrives was flushed at the end.
        delays = {"OTEL_BSP_SCHEDULE_DELAY": "600000", "OTEL_EXPORTER_OTLP_TIMEOUT": "600"}
        environment = os.environ | delays | {"OTEL_EXPORTER_OTLP_ENDPOINT": collector_url, **variables}
        process = subprocess.Popen(
            command, env=environment, pass_fds=[listener.fileno()], cwd=Path(__file__).parents[3]
        )
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    try:
        httpx.get(url + "/openapi.json", timeout=120, trust_env=False)
        with ToolClient(url + page.rstrip("/")) as client:
            yield process, client
    finally:
        process.kill()
        process.wait()


@pytest.mark.parametrize(("hosts_own", "provider"), [("", "ProxyTracerProvider"), ("1", "TracerProvider")])
def test_sigterm_loses_no_span(hosts_own, provider):
    collector = Collector()
    with collector.over_http() as url, host_process(url, HOST_PROVIDER=hosts_own) as (process, client):
        assert [client.call("ping") for _ in range(20)] == [{"global_provider": provider}] * 20
        process.terminate()
        process.wait(60)
        wait_until(lambda: sum(span.name == "execute_tool ping" for span in collector.spans) == 20)


@pytest.mark.parametrize("hosts_own", ["", "1"])
def test_sigterm_loses_nothing_of_a_mounted_app(hosts_own):
    collector = Collector()
    variables = {"HOST_PROVIDER": hosts_own, "OTEL_BLRP_SCHEDULE_DELAY": "600000"}
    with collector.over_http() as url, host_process(url, "outer", "/shop/", **variables) as (process, client):
        assert all("global_provider" in client.call("ping") for _ in range(5))
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert sum(span.name == "execute_tool ping" for span in collector.spans) == len(collector.events) == 5
    assert collector.metrics["gen_ai.execute_tool.duration"].histogram.data_points[0].count == 5


def test_a_collector_that_never_answers_holds_up_neither_requests_nor_the_exit():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with host_process(url, OTEL_BSP_SCHEDULE_DELAY="1") as (process, client):
            assert all("global_provider" in client.call("ping") for _ in range(20))
            process.terminate()
            assert process.wait(30) is not None  # the exporter itself would wait ten minutes
