"""Forms, uploads, landing pages and previews together, under ASGI and WSGI, with content capture."""

import hashlib
import json
import os
import random
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.adapters.desk import KEY
from tests.core.observe.collector import Collector, attributes
from tests.core.sdk.apps import CANCEL_AT_RESULT, failed
from tests.end_to_end.programs import ROOT, server
from tests.servers import free_port, wait_until

pytestmark = pytest.mark.slow

SERVERS = {
    "starlette": "uvicorn --factory tests.adapters.desk:on_starlette --port PORT",
    "flask": "gunicorn tests.adapters.desk:on_flask() --bind 127.0.0.1:PORT",
}
# The site answers the call and its landing page, and the script hears of neither the first time.
LOSE_FIRST_ANSWERS = """{
    const fetch = window.fetch, lost = (window.lost = new Set());
    window.fetch = async (url, options) => {
        const response = await fetch(url, options);
        if (!url.includes("/ticket") || lost.has(url)) return response;
        lost.add(url);
        throw TypeError("Failed to fetch");
    };
}"""


@dataclass
class Desk:
    url: str
    folder: Path
    collector: Collector

    def writes(self, subject):
        written = map(json.loads, (self.folder / "writes").read_text().splitlines())
        return [write for write in written if write["subject"] == subject]

    def spans(self, tab, count):
        journey = tab.js("JSON.parse(sessionStorage.webmcp).journey")

        def own():
            found = [each for each in map(attributes, self.collector.spans) if each["session.id"] == journey]
            return len(found) >= count and sorted(found, key=lambda each: each["webmcp.call.index"])

        return wait_until(own)


@pytest.fixture(scope="module", params=SERVERS)
def desk(request, tmp_path_factory):
    folder, port, collector = tmp_path_factory.mktemp("desk"), free_port(), Collector()
    (folder / "writes").touch()
    url, command = f"http://127.0.0.1:{port}", SERVERS[request.param].replace("PORT", str(port)).split()
    with collector.over_http() as endpoint:
        variables = {
            "PYTHONPATH": os.fspath(ROOT),
            "WEBMCP_STATE_DIR": os.fspath(folder / "state"),
            "OTEL_EXPORTER_OTLP_ENDPOINT": endpoint,
            "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true",
            "OTEL_BSP_SCHEDULE_DELAY": "50",
            "OTEL_BLRP_SCHEDULE_DELAY": "50",
        }
        with server([sys.executable, "-m", *command], url, folder, variables):
            yield Desk(url, folder, collector)


def test_a_large_upload_arrives_whole_and_once_though_its_answers_are_lost(desk, open_tab, tmp_path):
    (scan := tmp_path / "scan.pdf").write_bytes(b"%PDF-private" + random.Random(1).randbytes(20_000_000))
    tab = open_tab(desk.url, init_script=LOSE_FIRST_ANSWERS)
    call = tab.begin("send_scan", subject="Invoice")
    tab.do(tab.page.get_by_label("Scan", exact=True).set_input_files(scan))
    tab.do(tab.page.get_by_role("button", name="Accept").click())
    result = call.result(120)
    assert result.get("text", "").startswith("Filed."), result
    assert tab.js("lost.size") == 2
    assert [write["scan"] for write in desk.writes("Invoice")] == [
        hashlib.sha256(scan.read_bytes()).hexdigest()
    ]
    [span] = desk.spans(tab, 1)
    assert span["webmcp.outcome"] == "ok" and "PDF-private" not in str(span)


def test_a_repeat_is_one_write_though_the_form_has_a_new_token(desk, open_tab):
    tab = open_tab(desk.url)
    assert tab.js(CANCEL_AT_RESULT, ["open_ticket", {"subject": "Twice"}]) == "AbortError"
    again = tab.call("open_ticket", subject="Twice")
    assert again["replayed"] and again["text"].startswith("Filed.")
    assert len(desk.writes("Twice")) == 1


@pytest.mark.parametrize(("subject", "outcome"), [("Jam", "ok"), ("Spam", "failed"), ("Quiet", "unknown")])
def test_agent_ledger_and_span_agree_with_the_landing_page(desk, open_tab, subject, outcome):
    tab = open_tab(desk.url, init_script=LOSE_FIRST_ANSWERS)
    result = tab.call("open_ticket", subject=subject)
    assert (result.get("outcome", "ok"), tab.js("lost.size")) == (outcome, 2)  # so it is the ledger's
    [span] = desk.spans(tab, 1)
    assert (span["webmcp.outcome"], span.get("error.type")) == (outcome, result.get("code"))
    assert len(desk.writes(subject)) == (outcome != "failed")


def test_a_key_in_the_redirect_reaches_neither_agent_nor_telemetry(desk, open_tab):
    tab = open_tab(desk.url)
    results = [tab.call("open_ticket", subject=subject) for subject in ("Keyed", "Spam with a key")]
    span, _ = desk.spans(tab, 2)
    assert "Your key is [redacted]" in span["gen_ai.tool.call.result"]
    wait_until(lambda: len(desk.collector.events) >= len(desk.collector.spans))
    assert KEY not in str([results, desk.collector.received, tab.js("JSON.stringify(sessionStorage)")])


def test_a_call_that_its_landing_page_records_keeps_its_arguments(desk, open_tab):
    tab = open_tab(desk.url)
    tab.call("open_ticket", subject="Captured")
    tab.call("open_ticket", subject="Locked", password="Filed")
    plain, with_secret = desk.spans(tab, 2)
    assert json.loads(plain["gen_ai.tool.call.arguments"]) == {"subject": "Captured"}
    assert "Filed" in str(plain) and "Filed" not in str(with_secret)


def test_a_page_may_be_the_preview_of_a_form(desk, open_tab):
    tab = open_tab(desk.url)
    for button in ("Decline", "Accept"):
        call = tab.begin("hurry", subject="Fire")
        dialog = tab.page.get_by_role("alertdialog", name="Pay 4 EUR?")
        tab.do(dialog.get_by_role("button", name=button).click())
        result = call.result(60)
        if button == "Decline":
            assert (failed(result), desk.writes("Fire")) == (("declined", "not_dispatched"), [])
    assert result["text"].startswith("Filed.") and len(desk.writes("Fire")) == 1
