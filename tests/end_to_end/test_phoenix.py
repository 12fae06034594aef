"""Arize Phoenix, a real backend. PHOENIX_VENV names an environment that has it; otherwise one is made."""

import json
import os
import re
import sys
from collections import Counter

import httpx
import pytest

from tests.end_to_end.programs import INNER_PORT, isolated_server, kept_environment, run
from tests.examples.running import example
from tests.examples.test_static import JOURNEY, make_journey
from tests.servers import wait_until
from tests.toolkit.demo.running import finish, running
from webmcp_sdk.golden_impls import SITES
from webmcp_sdk.testing import ToolClient

pytestmark = [pytest.mark.opt_in, pytest.mark.timeout(1800)]

REQUIREMENTS = (
    "arize-phoenix==20.26.1",
    "opentelemetry-sdk==1.45.0",
    "opentelemetry-exporter-otlp==1.45.0",
    "opentelemetry-instrumentation==0.66b0",
)


class Phoenix:
    def __init__(self, url):
        self.url, self.http = url, httpx.Client(base_url=f"{url}/v1", timeout=60)

    def spans(self, project):
        spans, query = [], {"limit": 1000}
        while (answer := self.http.get(f"/projects/{project}/spans", params=query)).status_code != 404:
            page = answer.raise_for_status().json()
            spans += page["data"]
            if not page["next_cursor"]:
                break
            query["cursor"] = page["next_cursor"]
        return spans

    def stored(self, project, count):
        """It stores spans a while after it accepts them."""
        return wait_until(lambda: len(spans := self.spans(project)) >= count and spans, 180)

    def journey_path(self, project, journey):
        project_id, session_id = (
            self.http.get(path).raise_for_status().json()["data"]["id"]
            for path in (f"/projects/{project}", f"/sessions/{journey}")
        )
        return f"/projects/{project_id}/sessions/{session_id}"


@pytest.fixture(scope="module")
def phoenix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phoenix")
    programs = kept_environment("PHOENIX_VENV", folder / "venv", *REQUIREMENTS)
    settings = {
        "PHOENIX_HOST": "127.0.0.1",
        "PHOENIX_PORT": INNER_PORT,
        "PHOENIX_WORKING_DIR": str(folder),
        "PHOENIX_TELEMETRY_ENABLED": "false",
        "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
    }
    # Its gRPC port listens on every interface, whatever PHOENIX_HOST says.
    with isolated_server([programs / "phoenix", "serve"], "/healthz", folder, settings) as url:
        backend = Phoenix(url)
        with backend.http:
            yield backend


def exporting_to(phoenix, project):
    return {
        "OTEL_EXPORTER_OTLP_ENDPOINT": phoenix.url,
        "OTEL_RESOURCE_ATTRIBUTES": f"openinference.project.name={project}",
    }


def assert_reads_in_order(tab, *phrases):
    # Phoenix draws only the lines of a result that are on the screen.
    tab.do(tab.page.set_viewport_size({"width": 1400, "height": 2000}))
    story = re.compile(".*".join(map(re.escape, ["Turn 01", *phrases])), re.DOTALL)
    wait_until(lambda: story.search(tab.do(tab.page.inner_text("body", timeout=100_000))), 120)


def test_the_endpoint_alone_sends_the_sample_journeys(phoenix, open_foreign_page, tmp_path):
    with running(tmp_path, OTEL_EXPORTER_OTLP_ENDPOINT=phoenix.url) as demo:
        # Two rounds, so that each site has more than one batch of events for Phoenix to refuse.
        for _ in range(2):
            assert httpx.post(f"{demo.url()}/sample-traffic", timeout=180).status_code == 303
            totals = demo.usage()["totals"]
            spans = phoenix.stored("default", totals["calls"])
        demo.process.terminate()
        status, printed = finish(demo.process)

    assert len(spans) == totals["calls"]
    assert len({span["attributes"]["session.id"] for span in spans}) == totals["journeys"]
    assert all(span["span_kind"] == "TOOL" and span["attributes"]["webmcp.sample"] for span in spans)
    assert status == 0 and all("405" in line for line in printed.splitlines()), printed
    assert max(Counter(printed.splitlines()).values()) <= 2 * len(SITES), printed

    refused = next(span for span in spans if "coupon" in span["attributes"]["output.value"])
    path = phoenix.journey_path("default", refused["attributes"]["session.id"])
    assert_reads_in_order(
        open_foreign_page(phoenix.url, "/healthz", path),
        *("search_products", "ok", "add_to_cart", "ok", "checkout", "invented: coupon"),
        "Apply a discount code before checkout.",
    )


def test_with_content_capture_a_journey_shows_arguments_and_results(phoenix, open_foreign_page, tmp_path):
    settings = exporting_to(phoenix, "captured") | {
        "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true"
    }
    with running(tmp_path, "store", **settings) as demo, ToolClient(demo.url("store")) as agent:
        agent.call("search_products", query="sweatpants")
        agent.call("add_to_cart", product="Medusa Sweatpants", size="M")
        spans = phoenix.stored("captured", 2)

    path = phoenix.journey_path("captured", spans[0]["attributes"]["session.id"])
    assert_reads_in_order(
        open_foreign_page(phoenix.url, "/healthz", path),
        *('search_products {"query":"sweatpants"}', "10.00 EUR", "add_to_cart", "item_count"),
    )


def test_the_static_examples_own_tools_arrive(phoenix, open_tab, tmp_path, monkeypatch):
    for name, value in exporting_to(phoenix, "static").items():
        monkeypatch.setenv(name, value)
    with example("static", tmp_path) as url:
        make_journey(open_tab(url))
        spans = phoenix.stored("static", len(JOURNEY))
    assert Counter(span["attributes"]["tool.name"] for span in spans) == Counter(name for name, *_ in JOURNEY)
    assert len({span["attributes"]["session.id"] for span in spans}) == 1


def test_each_call_of_the_golden_suite_arrives_once(phoenix, tmp_path):
    command = [sys.executable, "-m", "webmcp_sdk", "conformance", "--json", tmp_path / "report.json"]
    run(*command, env=os.environ | exporting_to(phoenix, "golden"))
    tasks = json.loads((tmp_path / "report.json").read_text())["tasks"]
    calls = Counter(event["tool"] for task in tasks for event in task["transcript"] if event.get("delivered"))

    spans = phoenix.stored("golden", calls.total())
    assert Counter(span["attributes"]["tool.name"] for span in spans) == calls
    assert len({span["attributes"]["session.id"] for span in spans}) == len(tasks)
