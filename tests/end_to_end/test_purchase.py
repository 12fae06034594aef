"""From a decorated endpoint to an order in the database and spans in a collector."""

import json
import sys

import httpx
import pytest

from tests.core.observe.collector import attributes
from tests.core.once.nginx import caching_nginx
from tests.end_to_end.programs import ROOT, run, server
from tests.servers import serving
from tests.toolkit.demo.running import free_ports
from webmcp_sdk.golden_impls import build

SHIRT = {"product": "Medusa T-Shirt", "size": "L", "color": "White", "quantity": 2}


def test_playwright_buys_a_t_shirt(open_tab, collector, tmp_path, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
    store = build("store", tmp_path)
    buyer, before = store.facts["buyer"], store.state()["orders"]

    with serving(store.app) as url:
        tab = open_tab(url, store.start_path)
        assert "checkout" not in tab.tools()
        found = tab.call("search_products", query="t-shirt")
        assert SHIRT["product"] in [product["name"] for product in found["products"]]
        assert tab.call("add_to_cart", **SHIRT, gift_wrap=True)["code"] == "invalid_arguments"
        assert tab.call("add_to_cart", **SHIRT)["item_count"] == 2
        tab.do(tab.page.wait_for_url("**/cart"))

        checkout = tab.begin("checkout", **buyer)
        dialog = tab.page.get_by_role("alertdialog")
        assert buyer["address"] in tab.do(dialog.inner_text())
        tab.do(tab.page.screenshot(path=tmp_path / "confirm.png"))
        assert store.state()["orders"] == before
        tab.do(dialog.get_by_role("button", name="Accept").click())
        number = checkout.result(60)["number"]
        tab.do(tab.page.wait_for_url(f"**/order/{number}/confirmed"))
        assert str(number) in tab.do(tab.page.inner_text("main"))
        again = tab.call("checkout", **buyer)
        assert (again["code"], again["earlier"]) == ("duplicate", checkout.result())
        assert tab.errors == []

    *earlier, order = store.state()["orders"]
    assert earlier == before
    assert (order["number"], order["email"], order["lines"]) == (number, buyer["email"], [SHIRT])

    # The site has stopped, so these are all the spans that it will ever send.
    spans = sorted(collector.spans, key=lambda span: attributes(span)["webmcp.call.index"])
    assert [(span.name, attributes(span).get("error.type")) for span in spans] == [
        ("execute_tool search_products", None),
        ("execute_tool add_to_cart", "invalid_arguments"),
        ("execute_tool add_to_cart", None),
        ("execute_tool checkout", None),
        ("execute_tool checkout", "duplicate"),
    ]
    assert [(attributes(span)["input.value"], attributes(span)["output.value"]) for span in spans] == [
        ("search_products", "ok"),
        ("add_to_cart", "invalid_arguments (not_dispatched); invented: gift_wrap"),
        ("add_to_cart", "ok"),
        ("checkout", "ok"),
        ("checkout", "duplicate (not_dispatched)"),
    ]
    assert len({attributes(span)["session.id"] for span in spans}) == 1
    assert attributes(spans[3])["order.value"] == order["total"]
    assert buyer["email"] not in str(collector.received)


@pytest.mark.slow
@pytest.mark.parametrize(
    "demo",
    [
        pytest.param([sys.executable, "-m", "webmcp_sdk", "demo"], id="installed"),
        pytest.param([ROOT / "scripts/demo"], id="script", marks=pytest.mark.timeout(900)),
    ],
)
def test_two_visitors_buy_from_the_demo_behind_a_caching_nginx(demo, open_tab, collector, tmp_path):
    buyer, port = build("store", tmp_path).facts["buyer"], free_ports()
    store, exporting = f"http://127.0.0.1:{port + 1}", {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url}
    numbers = set()
    with server([*demo, "store", "--port", port], store, tmp_path, exporting), caching_nginx(store) as nginx:
        for quantity in (2, 3):
            tab = open_tab(nginx.url)
            assert "checkout" not in tab.tools()
            assert tab.call("add_to_cart", **SHIRT | {"quantity": quantity})["item_count"] == quantity
            tab.do(tab.page.wait_for_url("**/cart"))
            assert tab.call("view_cart")["item_count"] == quantity
            checkout = tab.begin("checkout", **buyer)
            tab.do(tab.page.get_by_role("alertdialog").get_by_role("button", name="Accept").click())
            order = checkout.result(60)
            assert order["item_count"] == quantity
            tab.do(tab.page.wait_for_url(f"**/order/{order['number']}/confirmed"))
            assert str(order["number"]) in tab.do(tab.page.inner_text("main"))
            # The cart is empty, but an agent that missed the result can still ask again.
            again = tab.call("checkout", **buyer)
            assert (again["code"], again["earlier"]) == ("duplicate", order)
            assert tab.errors == []
            numbers.add(order["number"])
        assert len(numbers) == 2
        stylesheet = tab.js("document.querySelector('link[rel=stylesheet]').href")
        assert httpx.get(stylesheet).headers["X-Cache"] == "HIT"  # the cache was at work

    spans = [attributes(span) for span in collector.spans if span.name == "execute_tool checkout"]
    journeys = {span["session.id"]: [] for span in spans}
    for span in sorted(spans, key=lambda span: span["webmcp.call.index"]):
        journeys[span["session.id"]].append(span.get("error.type"))
    assert list(journeys.values()) == [[None, "duplicate"]] * 2
    assert len({span["order.value"] for span in spans if "error.type" not in span}) == 2


@pytest.mark.slow
def test_a_conformance_run_exports_its_calls(collector, tmp_path, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
    run(sys.executable, "-m", "webmcp_sdk", "conformance", "blog", "--json", tmp_path / "report.json")
    report = json.loads((tmp_path / "report.json").read_text())
    assert len(collector.spans) == sum(task["calls"] for task in report["tasks"]) > 0
    resource = collector.received["traces"][0].resource_spans[0].resource
    assert attributes(resource)["service.name"] == "blog"
