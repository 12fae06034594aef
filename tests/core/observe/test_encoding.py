"""The private providers' shortcuts export exactly what OpenTelemetry's own code does."""

import importlib
import importlib.util
from enum import Enum

import pytest
from fastapi import FastAPI, HTTPException
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from tests.core.observe.collector import Collector
from tests.servers import wait_until
from webmcp_sdk import current_call, webmcp_tool
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient

LOGS = "logs" if importlib.util.find_spec("opentelemetry.logs") else "_logs"
LOG_EXPORTER = LOGS.replace("logs", "log_exporter")
encode_logs = importlib.import_module(
    "opentelemetry.exporter.otlp.proto.common." + LOGS.replace("logs", "log_encoder")
).encode_logs
PARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331"


class Size(Enum):
    LARGE = "L"


ATTRIBUTES = {
    "none": {},
    "one": {"n": 1},
    "true": {"n": True},
    "float": {"n": 1.0},
    "falsy": {"n": 0, "is": False, "text": "", "ratio": 0.0},
    "wide": {"née": "漢字 🎩" * 5_000, "least": -(2**63)},
    "list": {"n": [1, 2]},
    "object": {"size": Size.LARGE},
    "bad keys": {"": 1, 7: 2},
    "too many": {f"key {number}": number for number in range(200)},
    "too large": {"n": 2**70},
}
USUAL = ["none", "one", "true", "float", "falsy", "wide"]


def shop(**providers):
    app = FastAPI()
    WebMCP(app, **providers)

    @app.get("/find")
    @webmcp_tool
    def find(case: str):
        """Find an item."""
        if case == "missing":
            raise HTTPException(404)
        if case == "event":
            trace.get_current_span().add_event("cache missed")
        if case == "crowded":
            trace.get_current_span().set_attributes({f"key {number}": number for number in range(120)})
        if case == "ended":
            trace.get_current_span().end()
        for key, value in ATTRIBUTES.get(case, {}).items():
            current_call().set_attribute(key, value)
        return {"items": [{"number": 1}]}

    return app


@pytest.fixture(params=["http", "grpc"])
def backend(request, monkeypatch):
    """A collector that gets each signal as one batch, and the package of the exporters that send to it."""
    collector = Collector()
    with collector.over_grpc() if request.param == "grpc" else collector.over_http() as url:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", request.param.replace("http", "http/protobuf"))
        monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "600000")
        monkeypatch.setenv("OTEL_BLRP_SCHEDULE_DELAY", "600000")
        yield collector, f"opentelemetry.exporter.otlp.proto.{request.param}"


@pytest.fixture
def export(backend, monkeypatch):
    """Makes calls, and checks their export against OpenTelemetry's encoders.

    Returns how many records of each signal were left to those.
    """
    collector, package = backend
    encoders = {
        "traces": (importlib.import_module(f"{package}.trace_exporter"), "encode_spans", encode_spans),
        "logs": (importlib.import_module(f"{package}.{LOG_EXPORTER}"), "encode_logs", encode_logs),
    }

    def export(calls, change=lambda request: request):
        left, expected = {}, {}
        for signal, (module, name, standard) in encoders.items():

            def counting(batch, signal=signal, standard=standard):
                left[signal] = len(batch)
                return change(standard(batch))

            monkeypatch.setattr(module, name, counting)
        with ToolClient(shop()) as client:
            for case, headers in calls:
                client.http.headers.update(headers)
                client.call("find", **({"csae": 1} if case == "misspelt" else {"case": case}))
            for signal, (module, name, standard) in encoders.items():

                def comparing(batch, signal=signal, standard=standard, used=getattr(module, name)):  # noqa: B008
                    expected[signal] = [change(standard(batch))]
                    return used(batch)

                monkeypatch.setattr(module, name, comparing)
        wait_until(lambda: len(collector.spans) == len(collector.events) == len(calls))
        assert {signal: collector.received[signal] for signal in encoders} == expected
        return left

    return export


def test_usual_records_are_encoded_to_the_same_message(export):
    calls = [(case, {}) for case in [*USUAL, "missing"] * 2] + [("none", {"traceparent": f"{PARENT}-01"})]
    assert export(calls) == {"traces": 1, "logs": 1}


@pytest.mark.filterwarnings("ignore:Log record attributes were dropped")
def test_unusual_records_are_left_to_opentelemetry_and_keep_their_place(export):
    cases = ["list", "one", "event", "too many", "misspelt", "one"]
    linked = ("none", {"traceparent": f"{PARENT}-00"})
    assert export([*((case, {}) for case in cases), linked]) == {"traces": 1 + 5, "logs": 1 + 3}


def test_a_value_that_otlp_cannot_hold_costs_no_record(export):
    assert export([("one", {}), ("too large", {}), ("one", {})]) == {"traces": 3, "logs": 3}


def test_a_field_that_a_later_release_adds_is_kept(export):
    def with_flag(request):
        for resource in getattr(request, "resource_spans", ()):
            for span in resource.scope_spans[0].spans:
                span.flags |= 1
        return request

    assert export([("one", {})] * 3, with_flag) == {"traces": 3, "logs": 1}


@pytest.mark.filterwarnings("ignore:Log record attributes were dropped")
@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"OTEL_ATTRIBUTE_COUNT_LIMIT": "5"},
        {"OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT": "4"},
        {"OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT": "5"},
        {"OTEL_LOGRECORD_ATTRIBUTE_COUNT_LIMIT": "5"},
        {"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true"},
    ],
)
def test_records_are_those_that_the_hosts_own_providers_would_export(backend, monkeypatch, variables):
    collector, package = backend
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    cases = [*ATTRIBUTES, "missing", "crowded", "ended"]

    def exported(**providers):
        for received in collector.received.values():
            received.clear()
        with ToolClient(shop(**providers), journey="tab-1") as client:
            for case in cases:
                client.call("find", case=case)
        wait_until(lambda: len(collector.spans) == len(collector.events) == len(cases))
        for record in [*collector.spans, *collector.events]:
            for field, _ in record.ListFields():
                if field.name.endswith(("_id", "_nano")):  # these differ each time
                    setattr(record, field.name, b"set" if field.name.endswith("_id") else 1)
            for pair in record.attributes:
                if pair.key == "gen_ai.tool.call.id":
                    pair.value.string_value = str(len(pair.value.string_value))
        [traces], [logs] = collector.received["traces"], collector.received["logs"]
        return list(traces.resource_spans[0].scope_spans), list(logs.resource_logs[0].scope_logs)

    tracers = TracerProvider(shutdown_on_exit=False)
    span_exporter = importlib.import_module(f"{package}.trace_exporter").OTLPSpanExporter()
    tracers.add_span_processor(BatchSpanProcessor(span_exporter))
    loggers = importlib.import_module(f"opentelemetry.sdk.{LOGS}").LoggerProvider(shutdown_on_exit=False)
    log_exporter = importlib.import_module(f"{package}.{LOG_EXPORTER}").OTLPLogExporter()
    loggers.add_log_record_processor(
        importlib.import_module(f"opentelemetry.sdk.{LOGS}.export").BatchLogRecordProcessor(log_exporter)
    )
    try:
        assert exported() == exported(tracer_provider=tracers, logger_provider=loggers)
    finally:
        tracers.shutdown()
        loggers.shutdown()
