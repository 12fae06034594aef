"""Telemetry starts once in each process, whatever makes the first calls."""

import os
import subprocess
import sys

import pytest

from tests.core.late_imports import imported_in_the_background
from tests.core.observe.collector import Collector, attributes

HOST = """
import os, sys, time
from webmcp_sdk._core.observe.signals import Providers
from webmcp_sdk._core.call.recorder import CallHeaders, CallRecord, CallRecorder, Request
from webmcp_sdk._core.site import Settings, Site
from webmcp_sdk._drivers.telemetry.telemetry import Telemetry

site = Site([], Settings(), Telemetry(Providers(), "shop", None))
def call(name):
    headers, request = CallHeaders("ping", "r", str(name), "j", 1, "/"), Request("POST", "", "/", b"", [])
    record = CallRecord("ping", "r", True, "j", 1, "/", time.time_ns())
    CallRecorder(site.services, headers, request).record_report(record, "ok", None)
"""
THREADS = """
import threading
gate = threading.Barrier(8)
threads = [threading.Thread(target=lambda n=n: (gate.wait(), call(n))) for n in range(8)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
"""
FORKS = """
call("parent")
for child in range(7):
    if not os.fork():
        call(child)
        sys.exit()
    os.wait()
"""
# As gunicorn does with --preload: the app is made first, and gevent patches later.
GREENLETS = """
import gevent.monkey
gevent.monkey.patch_all()
gevent.joinall([gevent.spawn(call, n) for n in range(8)], raise_error=True)
"""


@pytest.mark.parametrize("calls", [THREADS, FORKS, GREENLETS], ids=["threads", "forks", "greenlets"])
def test_eight_first_calls_are_each_exported_once(calls):
    collector = Collector()
    with collector.over_http() as url:
        environment = os.environ | {"OTEL_EXPORTER_OTLP_ENDPOINT": url}
        subprocess.run([sys.executable, "-c", HOST + calls], env=environment, check=True, timeout=120)
    assert (len(collector.spans), len(collector.events)) == (8, 8)
    counts = {
        attributes(resource.resource)["service.instance.id"]: metric.histogram.data_points[0].count
        for request in collector.received["metrics"]
        for resource in request.resource_metrics
        for scope in resource.scope_metrics
        for metric in scope.metrics
        if metric.name == "gen_ai.execute_tool.duration"
    }
    assert sum(counts.values()) == 8


def test_exporting_imports_nothing_that_a_fork_could_interrupt():
    collector = Collector()
    with collector.over_http() as url:
        environment = os.environ | {"OTEL_EXPORTER_OTLP_ENDPOINT": url}
        assert imported_in_the_background(HOST + "call(1)", environment) == []
    assert (len(collector.spans), len(collector.events)) == (1, 1)


def test_a_missing_grpc_exporter_names_the_install_command():
    without_grpc = "import sys; sys.modules['opentelemetry.exporter.otlp.proto.grpc'] = None"
    environment = os.environ | {"OTEL_TRACES_EXPORTER": "otlp", "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}
    command = [sys.executable, "-c", without_grpc + HOST + "call(1)"]
    ran = subprocess.run(command, env=environment, check=True, capture_output=True, text=True)
    assert "pip install opentelemetry-exporter-otlp-proto-grpc" in ran.stderr
