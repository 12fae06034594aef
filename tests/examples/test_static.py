"""A static page's hand-written tools, observed through the proxy in Chromium."""

import re

import httpx
import pytest
from playwright.async_api import Error

from tests.core.observe.collector import Collector, attributes
from tests.examples.running import example
from tests.servers import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

JOURNEY = [
    ("find_recipes", "page", "ok"),
    ("scale_recipe", "page", "failed"),
    ("scale_recipe", "page", "ok"),
    ("find_recipes", "page", "unknown"),
    ("add_to_list", "form", "not_dispatched"),
    ("add_to_list", "form", "ok"),
]


def make_journey(tab):
    assert tab.call("find_recipes", ingredient="Carrots") == {"recipes": ["Lentil soup", "Carrot salad"]}
    assert tab.call("scale_recipe", recipe="Quince pie")["code"] == "not_found"
    assert tab.call("scale_recipe", recipe="Carrot salad") == {"grams": {"carrots": 300, "raisins": 30}}
    for name in ("find_recipes", "add_to_list"):
        with pytest.raises(Error):
            tab.call(name)
    assert tab.call("add_to_list", item="300 g carrots") == {"added": "300 g carrots"}
    assert tab.do(tab.page.inner_text("#shopping")) == "300 g carrots"


def journey_in(spans):
    """`spans` holds each span's attributes."""
    in_order = sorted(spans, key=lambda span: span["webmcp.call.index"])
    return [(span["gen_ai.tool.name"], span["webmcp.source"], span["webmcp.outcome"]) for span in in_order]


def test_its_calls_are_spans_events_and_metrics_and_are_on_the_usage_page(open_tab, tmp_path, monkeypatch):
    collector = Collector()
    with collector.over_http() as endpoint:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)
        with example("static", tmp_path) as url:
            make_journey(open_tab(url))
            usage_url = re.search(r"Usage page: (\S+)", (tmp_path / "printed.log").read_text())[1]
            calls = f"{usage_url}/?show=calls"
            wait_until(lambda: "<h1>6 calls</h1>" in httpx.get(calls, trust_env=False).text)
            assert "find_recipes broke in the page" in httpx.get(usage_url, trust_env=False).text
        wait_until(lambda: collector.spans and collector.events and collector.metrics)  # sent at shutdown

    assert journey_in(map(attributes, collector.spans)) == JOURNEY
    assert journey_in(map(attributes, collector.events)) == JOURNEY
    points = collector.metrics["gen_ai.execute_tool.duration"].histogram.data_points
    assert sum(point.count for point in points) == len(JOURNEY)
    assert {attributes(point)["gen_ai.tool.name"] for point in points} == {"page_tool", "declarative_form"}
    assert not re.search("Quince|carrots|Lentil", str(collector.received), re.IGNORECASE)
