"""A failure's span says why, and follows OpenTelemetry's conventions."""

import json

import pytest
from fastapi import FastAPI, HTTPException
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_ON, ParentBased

from tests.core.observe.collector import Collector
from tests.core.observe.test_reports import report
from webmcp_sdk import webmcp_tool
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient

WHY = ("http.response.status_code", "webmcp.refused_by", "exception.type", "webmcp.error.message")
TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"


def site(error=None, **settings):
    app = FastAPI()
    WebMCP(app, **settings)

    @app.get("/items/{item}")
    @webmcp_tool
    def get_item(item: str):
        if error:
            raise error
        return {"rows": [{"text": 'a"b' * 50, "number": number} for number in range(int(item))]}

    return app


def attributes_of(app, item):
    with ToolClient(app) as client:
        client.call("get_item", item=item)
        return client.spans[0].attributes


def test_an_exception_is_named_but_not_quoted():
    attributes = attributes_of(site(KeyError("row 7 of Ada")), "hat")
    assert (attributes["exception.type"], attributes["http.response.status_code"]) == ("KeyError", 500)
    assert (attributes["http.request.method"], attributes["http.route"]) == ("GET", "/items/{item}")
    assert "Ada" not in str(dict(attributes))


def test_the_span_says_who_refused():
    by_endpoint = attributes_of(site(HTTPException(409, "Sold out."), error_text=True), "hat")
    assert [by_endpoint.get(key) for key in WHY] == [409, "endpoint", "HTTPException", "Sold out."]
    by_policy = attributes_of(site(policy=lambda call: "Not today.", error_text=True), "hat")
    assert [by_policy.get(key) for key in WHY] == [403, "policy", None, "Not today."]
    with ToolClient(site()) as client:
        client.call("get_item", itme="hat")
        assert client.spans[0].attributes["webmcp.refused_by"] == "script"


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Sorry, Ada Lovelace, order 1042 isn't yours.", "Sorry, Ada Lovelace, order 1042 isn't yours."),
        ({"message": "You have one.", "owner": "ada", "api_key": "abcdef"}, "You have one."),
        ("Use api_key=abcdef, then retry.", "Use api_key=[redacted], then retry."),
        ("No. " * 100, ("No. " * 50)[:199] + "…"),
    ],
)
def test_the_sentence_is_the_sites_own_without_secrets(said, kept):
    app = site(HTTPException(409, said), error_text=True)
    assert attributes_of(app, "hat")["webmcp.error.message"] == kept


def test_captured_content_is_of_successes_and_stays_json_when_cut(monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    assert "gen_ai.tool.call.result" not in attributes_of(site(HTTPException(404)), "hat")
    text = attributes_of(site(), "25")["gen_ai.tool.call.result"]
    assert 3_800 < len(text) <= 4_000
    assert json.loads(text)["rows"][0] == {"text": 'a"b' * 50, "number": 0}
    assert json.loads(text)["rows"][-1] == "…"


def test_a_sampler_sees_the_operation_and_the_tool():
    seen = []

    class Watching(ParentBased):
        def should_sample(self, parent, trace_id, name, kind=None, attributes=None, *rest, **more):
            seen.append(dict(attributes))
            return super().should_sample(parent, trace_id, name, kind, attributes, *rest, **more)

    attributes_of(site(tracer_provider=TracerProvider(Watching(ALWAYS_ON), shutdown_on_exit=False)), "1")
    assert [(each["gen_ai.operation.name"], each["gen_ai.tool.name"]) for each in seen] == [
        ("execute_tool", "get_item")
    ]


@pytest.mark.parametrize(
    ("header", "parent", "links"),
    [
        (f"00-{TRACE}-{PARENT}-01", PARENT, []),
        (f"00-{TRACE}-{PARENT}-00", None, [PARENT]),
        ("junk", None, []),
    ],
)
def test_a_traceparent_is_the_parent_but_cannot_hide_a_call(header, parent, links):
    with ToolClient(site()) as client:
        client.http.headers["traceparent"] = header
        client.call("get_item", item="1")
        (span,) = client.spans
    assert (span.parent and f"{span.parent.span_id:016x}") == parent
    assert [f"{link.context.span_id:016x}" for link in span.links] == links


def test_a_refused_registration_is_an_event_and_no_call(monkeypatch, caplog):
    collector = Collector()
    with collector.over_http() as url:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        with ToolClient(app := site()):
            assert report(app, tool="get_item", code="unavailable", refused="TypeError") == 204
            assert report(app, tool="invented", code="unavailable", refused="TypeError") == 400
    assert [event.body.string_value for event in collector.events] == [
        "get_item: the browser refused to register it"
    ]
    assert collector.metrics["webmcp.registrations.refused"].sum.data_points[0].as_int == 1
    assert collector.spans == []
    assert "refused to register the tool get_item (TypeError)" in caplog.text


def test_an_event_holds_content_as_an_object_whatever_is_in_it(monkeypatch, caplog):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    odd = {
        "name": "hat",
        "big": 10**30,
        "mixed": [1, {}],
        "none": None,
        "deep": json.loads("[" * 90 + "]" * 90),
    }
    collector, app = Collector(), site()
    app.get("/odd")(webmcp_tool(name="odd")(lambda: odd))
    with collector.over_http() as url:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        with ToolClient(app) as client:
            client.call("odd")
    (result,) = (
        pair.value for pair in collector.events[0].attributes if pair.key == "gen_ai.tool.call.result"
    )
    fields = {pair.key: pair.value.string_value for pair in result.kvlist_value.values}
    assert (fields.keys(), fields["name"], fields["big"]) == (odd.keys(), "hat", str(10**30))
    assert not caplog.records
