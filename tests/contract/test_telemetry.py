"""On every adapter, a span tells a failure by facts, and the page by its pattern."""

import httpx
import pytest

from tests.contract import shop
from tests.contract.test_contract import Visitor


@pytest.fixture
def span_of(url):
    def call(name, page, **options):
        with httpx.Client(base_url=url, trust_env=False) as http:
            visitor = Visitor(http)
            visitor.call(name, headers={"WebMCP-Page": page}, **options)
        visitor.spans(1)
        return next(
            span for span in shop.lines("spans") if span["attributes"].get("session.id") == visitor.journey
        )

    return call


def test_a_refusal_has_neither_the_sites_sentence_nor_the_pages_path(span_of):
    span = span_of("get_item", "/items/margaret@example.com", path="/items/none")
    facts = [
        span["attributes"][key] for key in ("webmcp.page", "http.response.status_code", "webmcp.refused_by")
    ]
    assert facts == ["/items/{id}", 404, "endpoint"]
    assert not any(text in str(span) for text in ("margaret", "No such item"))


def test_a_page_on_no_known_route_is_left_out(span_of):
    assert "webmcp.page" not in span_of("search", "/patients/margaret", q="hat")["attributes"]


def test_a_framework_gives_its_routes_and_the_line_that_raised(span_of, request):
    found = span_of("order_and_break", "/basket", item="hat")["attributes"]
    host = request.node.callspec.params["server"]
    has_routes = host != "proxy" and not host.startswith("wsgi")
    assert found.get("webmcp.page") == ("/basket" if has_routes else None)
    assert found.get("code.file.path") == (None if host == "proxy" else shop.__file__)
