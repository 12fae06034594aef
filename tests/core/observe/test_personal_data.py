"""By default, telemetry has nothing that the site or the agent wrote about a visitor, and no path."""

import inspect
import logging
from datetime import date
from urllib.parse import quote
from weakref import WeakKeyDictionary

import pytest
from fastapi import APIRouter, FastAPI, HTTPException
from fastapi.testclient import TestClient
from pydantic import BaseModel, field_validator
from pydantic_core import PydanticCustomError

from tests.core.observe.collector import Collector, attributes
from tests.core.observe.test_reports import report
from tests.core.sdk.apps import Site
from webmcp_sdk import current_call, webmcp_tool
from webmcp_sdk._core import faults
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.testing import ToolClient

CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
SENTENCE = "Margaret already has an oncology appointment then."
EMAIL = "margaret@example.com"


class Booking(BaseModel):
    reason: str = ""
    floor: int = 1
    born: date | None = None

    @field_validator("floor")
    @classmethod
    def exists(cls, floor):
        if floor < 1:
            raise PydanticCustomError("no_such_floor" if floor else "Margaret is upstairs", SENTENCE)
        return floor


def refuse(sentence):
    raise HTTPException(409, sentence)


def clinic(sentence=SENTENCE, **settings):
    app = FastAPI()
    WebMCP(app, **settings)
    patients, wards = APIRouter(prefix="/patients"), FastAPI()
    for path in ("/{number:int}", "/{email}", "/new", "/{email}/results", "/{email}/files/{name:path}"):
        patients.get(path)(lambda: "page")
    app.include_router(patients)
    wards.get("/{ward}/beds")(lambda: "page")
    app.mount("/wards", wards)

    @app.post("/book")
    @webmcp_tool(pages=["/app/{patient}/diary", "*"])
    def book(booking: Booking):
        if booking.reason != "check":
            refuse(sentence)
        return {"page": current_call().page}

    return app


def span_of(app, page="/", **arguments):
    with ToolClient(app, page) as client:
        client.call("book", **arguments)
        return client.spans[0]


@pytest.mark.parametrize("sentence", [SENTENCE, SENTENCE.lower(), "玛格丽特已经预约了肿瘤科"])
def test_nothing_recorded_has_the_sites_sentence_or_the_path(sentence, monkeypatch, state_directory, caplog):
    collector = Collector()
    caplog.set_level(logging.DEBUG, "webmcp_sdk")
    with collector.over_http() as url:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        with ToolClient(app := clinic(sentence, usage=True), f"/patients/{EMAIL}/results") as client:
            assert client.call("book")["error"] == sentence
            client.call("book", margaret=True)
            report(app, tool="book", code="unavailable", refused="TypeError", page=f"/patients/{EMAIL}")
    assert (len(collector.spans), len(collector.events)) == (2, 3)
    recorded = [request.SerializeToString() for sent in collector.received.values() for request in sent]
    recorded += [file.read_bytes() for file in state_directory.iterdir()] + [caplog.text.encode()]
    everything = b"".join(recorded).lower()
    assert b"/patients/{email}/results" in everything
    assert not [word for word in ("margaret", "oncology", "肿瘤科") if word.encode() in everything]


def test_a_refusal_is_told_by_its_place_in_the_owners_code():
    span = span_of(clinic())
    assert (span.attributes["code.file.path"], span.attributes["code.line.number"]) == (
        __file__,
        inspect.getsourcelines(refuse)[1] + 1,
    )
    assert span.attributes["webmcp.called_from"].startswith(f"{__file__}:")
    assert span.status.description == "conflict, HTTP 409, HTTPException"
    assert "webmcp.error.message" not in span.attributes


def test_an_exception_inside_a_library_is_placed_at_the_line_that_called_it():
    app = FastAPI()
    WebMCP(app)

    @app.post("/book")
    @webmcp_tool
    async def book():
        Booking(floor=-1)

    found = span_of(app).attributes
    lines, first = inspect.getsourcelines(book)
    assert (found["code.file.path"], found["code.line.number"]) == (__file__, first + len(lines) - 1)


def test_invalid_fields_are_told_by_their_codes():
    found = span_of(clinic(), floor=-1, born="1961-02-31").attributes
    assert found["webmcp.arguments.error_codes"] == ("floor:no_such_floor", "born:date_from_datetime_parsing")
    assert found["webmcp.rule"] == "validation"
    assert "code.file.path" not in found
    assert "Margaret" not in span_of(clinic(), floor=0).to_json()  # a sentence in place of a code


def test_the_script_tells_a_missing_argument_from_a_wrong_one(open_tab):
    app = Site()

    @app.post("/book")
    @webmcp_tool
    def book(patient: str, floor: int):
        return {}

    with ToolClient(app) as client:
        client.call("book", floor="high")
    open_tab(app).call("book", floor="high")
    assert [set(span.attributes["webmcp.arguments.error_codes"]) for span in app.spans(2)] == [
        {"floor:invalid", "patient:required"}
    ] * 2


def test_error_text_adds_the_sentence_and_nothing_else():
    span = span_of(clinic(error_text=True), f"/patients/{EMAIL}", reason="a lump")
    assert span.attributes["webmcp.error.message"] == span.status.description == SENTENCE
    assert not any(text in span.to_json() for text in ("lump", EMAIL))


def test_a_report_of_a_missing_capability_loses_its_secrets():
    with ToolClient(clinic(report_missing=True)) as client:
        client.call("report_missing_capability", need="Sign in with password=hunter2")
        assert client.spans[0].attributes["webmcp.missing_capability"] == "Sign in with password=[redacted]"


def test_error_text_takes_only_a_boolean():
    with pytest.raises(TypeError, match="error_text is True or False"):
        clinic(error_text="false")


@pytest.mark.parametrize(
    ("page", "pattern"),
    [
        ("/", "/"),
        (f"/patients/{EMAIL}/results", "/patients/{email}/results"),
        (f"/patients/{EMAIL}/results/", "/patients/{email}/results"),
        (f"/patients/{quote('Маргарита')}", "/patients/{email}"),
        ("/patients/a%2Fb", "/patients/{email}"),
        ("/patients/17", "/patients/{number}"),
        ("/patients/new", "/patients/new"),
        ("/patients/17/files/scans/margaret.pdf", "/patients/{email}/files/{name:path}"),
        ("/wards/oncology/beds", "/wards/{ward}/beds"),
        ("/app/margaret/diary", "/app/{patient}/diary"),
        ("/margaret", None),
    ],
)
def test_the_page_is_a_route_pattern_or_absent(page, pattern):
    assert span_of(clinic(), page).attributes.get("webmcp.page") == pattern


def test_the_pattern_leaves_out_the_apps_root_path():
    outer = FastAPI()
    outer.mount("/clinic", app := clinic())
    with ToolClient(app, journey="j") as listener:
        report_body = {"tool": "book", "call": "c" * 32, "journey": "j", "index": 1}
        report_body |= {"page": "/clinic/patients/new", "outcome": "not_dispatched", "code": "declined"}
        assert TestClient(outer).post("/clinic/_webmcp/report", json=report_body).status_code == 204
        assert listener.spans[0].attributes["webmcp.page"] == "/patients/new"


def test_a_handler_still_sees_the_pages_path():
    with ToolClient(clinic(), "/patients/17") as client:
        assert client.call("book", reason="check") == {"page": "/patients/17"}


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("coupon_code", True),
        ("sortBy", True),
        ("categories", True),
        ("book_floor", True),
        ("raeson", True),
        ("margaret", False),
        ("Margaret Smith", False),
        ("oncology_date", False),
        ("phone_07700900123", False),
        ("Маргарита", False),
    ],
)
def test_an_invented_name_is_kept_only_if_its_words_are_known(name, kept):
    by_default, with_text = (span_of(clinic(error_text=on), **{name: 1}) for on in (False, True))
    assert by_default.attributes["webmcp.arguments.unknown"] == (name if kept else "(other name)",)
    assert with_text.attributes["webmcp.arguments.unknown"] == (name,)


@pytest.mark.parametrize(
    ("setting", "on_spans", "on_events"),
    [
        ("EVENT_ONLY", False, True),
        ("SPAN_ONLY", True, False),
        ("span_and_event", True, True),
        ("true", True, True),
        ("NO_CONTENT", False, False),
    ],
)
def test_content_goes_only_to_the_signals_that_the_setting_names(monkeypatch, setting, on_spans, on_events):
    collector = Collector()
    with collector.over_http() as url:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
        monkeypatch.setenv(CAPTURE, setting)
        with ToolClient(clinic(), f"/patients/{EMAIL}") as client:
            client.call("book", reason="check")
            client.call("book", reason="a lump")
            client.call("book", psoriasis=True)
    for signal, has_content in ((collector.spans, on_spans), (collector.events, on_events)):
        assert [text in str(signal) for text in ("margaret", "a lump", SENTENCE, "psoriasis")] == [
            has_content
        ] * 4
        assert {attributes(item)["webmcp.page"] for item in signal} == {"/patients/{email}"}


@pytest.mark.parametrize("error_text", [False, True])
def test_the_log_has_an_exceptions_text_only_with_error_text(error_text, caplog, monkeypatch):
    def broken_policy(call):
        try:
            raise ValueError(SENTENCE)
        except ValueError as error:
            raise KeyError(EMAIL) from error

    monkeypatch.setattr(faults, "_text_allowed_by", WeakKeyDictionary())  # forget earlier tests' sites
    span_of(clinic(policy=broken_policy, error_text=error_text))
    assert "KeyError" in caplog.text and "in broken_policy" in caplog.text
    assert [text in caplog.text for text in (SENTENCE, EMAIL)] == [error_text] * 2
