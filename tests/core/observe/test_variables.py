"""Every `OTEL_*` value that the specification allows, or says to ignore, leaves export working."""

import os

import pytest

from tests.core.observe.collector import Collector
from tests.core.observe.test_export import host_process, shop
from tests.servers import wait_until
from webmcp_sdk.testing import ToolClient

SIGNALS = ("TRACES", "METRICS", "LOGS")
SIZES = [
    f"{processor}_MAX_{what}_SIZE" for processor in ("BSP", "BLRP") for what in ("QUEUE", "EXPORT_BATCH")
]
DELAYS = ["BSP_SCHEDULE_DELAY", "BLRP_SCHEDULE_DELAY"]
TIMEOUTS = ["BSP_EXPORT_TIMEOUT", "BLRP_EXPORT_TIMEOUT", "METRIC_EXPORT_TIMEOUT", "EXPORTER_OTLP_TIMEOUT"]
LIMITS = [
    *(
        f"{of}ATTRIBUTE_{limit}_LIMIT"
        for of in ("", "SPAN_", "LOGRECORD_")
        for limit in ("COUNT", "VALUE_LENGTH")
    ),
    *("SPAN_EVENT_COUNT_LIMIT", "SPAN_LINK_COUNT_LIMIT", "EVENT_ATTRIBUTE_COUNT_LIMIT"),
]
NUMBERS = [*SIZES, *DELAYS, *TIMEOUTS, *LIMITS, "METRIC_EXPORT_INTERVAL", "EXPORTER_OTLP_LOGS_TIMEOUT"]
EXPORTERS = [f"{signal}_EXPORTER" for signal in SIGNALS]
CHOICES = [
    *(f"EXPORTER_OTLP_{signal}_PROTOCOL" for signal in SIGNALS),
    *("EXPORTER_OTLP_COMPRESSION", "EXPORTER_OTLP_TRACES_COMPRESSION", "METRICS_EXEMPLAR_FILTER"),
]
LEFT_TO_OPENTELEMETRY = [
    *(
        "TRACES_SAMPLER",
        "TRACES_SAMPLER_ARG",
        "PROPAGATORS",
        "LOG_LEVEL",
        "RESOURCE_ATTRIBUTES",
        "SDK_DISABLED",
    ),
    *("EXPORTER_OTLP_HEADERS", "EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE"),
    "EXPORTER_OTLP_METRICS_DEFAULT_HISTOGRAM_AGGREGATION",
]


def each(names, value):
    return {f"OTEL_{name}": value for name in names}


ALLOWED = {
    "empty": each(
        [*NUMBERS, *EXPORTERS, *CHOICES, *LEFT_TO_OPENTELEMETRY, "EXPORTER_OTLP_LOGS_ENDPOINT"], ""
    ),
    "zero": each([*DELAYS, *TIMEOUTS], "0"),
    "largest": each(NUMBERS, "2147483647"),
    "small queue": each(["BSP_MAX_QUEUE_SIZE", "BLRP_MAX_QUEUE_SIZE"], "100"),
    "large batch": each(["BSP_MAX_EXPORT_BATCH_SIZE", "BLRP_MAX_EXPORT_BATCH_SIZE"], "10000"),
    "capitals": each(EXPORTERS, "OTLP, otlp")
    | {"OTEL_EXPORTER_OTLP_COMPRESSION": "GZIP", "OTEL_METRICS_EXEMPLAR_FILTER": "ALWAYS_ON"},
    "no compression": each(["EXPORTER_OTLP_COMPRESSION"], "none"),
}
IGNORED = {
    "suffix": each(NUMBERS, "10k"),
    "negative": each(NUMBERS, "-1"),
    "no room": each([*SIZES, "METRIC_EXPORT_INTERVAL"], "0"),
    "one exporter": each(EXPORTERS, "otlp,logging"),
    "every exporter": each(EXPORTERS, "carrier-pigeon"),
    "choice": each(CHOICES, "http/json"),
}


@pytest.fixture(scope="module", params=["HTTP/PROTOBUF", "gRPC"])
def backend(request):
    collector = Collector()
    with collector.over_grpc() if request.param == "gRPC" else collector.over_http() as url:
        yield collector, {"OTEL_EXPORTER_OTLP_ENDPOINT": url, "OTEL_EXPORTER_OTLP_PROTOCOL": request.param}


@pytest.fixture
def check_export(backend, monkeypatch):
    def check(variables):
        collector, given = backend[0], backend[1] | variables
        for received in collector.received.values():
            received.clear()
        for name, value in given.items():
            monkeypatch.setenv(name, value)
        with ToolClient(shop()) as client:
            client.call("order", item="hat")
        wait_until(lambda: all(collector.received.values()), 10)
        assert (len(collector.spans), len(collector.events)) == (1, 1)
        assert {name: value for name, value in os.environ.items() if name.startswith("OTEL_")} == given

    return check


@pytest.mark.parametrize("case", ALLOWED)
def test_an_allowed_value_works_without_a_warning(check_export, caplog, case):
    check_export(ALLOWED[case])
    assert not caplog.text


@pytest.mark.parametrize("case", IGNORED)
def test_a_value_that_cannot_be_used_is_ignored_with_a_warning(check_export, caplog, case):
    check_export(IGNORED[case])
    warnings = {record.getMessage() for record in caplog.records if record.name == "webmcp_sdk"}
    assert len(warnings) == len(IGNORED[case])


def test_what_opentelemetry_ignores_by_itself_stops_nothing(check_export):
    check_export(each(LEFT_TO_OPENTELEMETRY, "nonsense"))


def test_a_limit_that_the_sdk_reads_on_import_stops_nothing():
    collector = Collector()
    with collector.over_http() as url, host_process(url, **each(LIMITS, "10k")) as (process, client):
        client.call("ping")
        process.terminate()
        process.wait(60)
        wait_until(lambda: [span.name for span in collector.spans] == ["execute_tool ping"], 10)
