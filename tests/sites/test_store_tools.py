"""The endpoints behind the store's tools."""

import pytest

from tests.sites.visitor import Visitor
from webmcp_sdk.golden_impls import build


@pytest.fixture(scope="module", params=[(0, 1), (1, 1), (2, 1000)], ids=str)
def store(request, tmp_path_factory):
    seed, scale = request.param
    return build("store", tmp_path_factory.mktemp("store"), seed=seed, scale=scale)


@pytest.fixture
def call(store):
    store.reset()
    visitor = Visitor(store)

    def call(method, path, /, status=200, **arguments):
        response = visitor.api(
            method, f"/api/{path}", **{k: v for k, v in arguments.items() if v is not None}
        )
        assert response.status_code == status, response.text
        assert len(response.text) <= 1500
        return response.json()

    return call


def test_reads_give_the_facts(store, call):
    facts, before = store.facts, store.state()
    assert [p["name"] for p in call("GET", "products")["products"]] == facts["product_names"]
    assert call("GET", "products", query=facts["brand"])["total"] == len(store.data.products)
    assert (
        call("GET", "products", query=facts["maybe_sold"]["product"])["total"]
        == facts["maybe_sold"]["available"]
    )
    assert call("GET", "product", product=facts["sizes"]["product"])["sizes"] == facts["sizes"]["offered"]
    assert "Choose from" in call("GET", "product", product="Umbrella", status=404)["detail"]
    for question, fact in [
        ("How long does shipping take?", facts["delivery_time"]),
        ("What's your returns policy?", facts["returns"]["phrase"]),
    ]:
        assert fact in call("GET", "policies", question=question)["answers"][0]["text"]
    assert call("GET", "policies", question="Gift wrap?")["answers"] == []
    assert call("GET", "cart")["items"] == []
    assert store.state() == before


def test_a_cart_is_filled_edited_and_bought(store, call):
    facts = store.facts
    extra = facts["add_two"]["first"]
    call("POST", "cart", **extra)
    assert call("POST", "cart", **facts["purchase"])["item_count"] == 3
    assert call("PATCH", "cart", item=extra["product"], quantity=0)["item_count"] == 1
    assert call("GET", "checkout")["total"] == f"{facts['order']['total']:.2f} {store.data.currency}"
    assert call("POST", "checkout", **facts["buyer"])["number"] == facts["order"]["number"]
    assert "empty" in call("POST", "checkout", status=409, **facts["buyer"])["detail"]
    assert store.state()["orders"] == [facts["buyer"] | facts["order"] | {"lines": [facts["purchase"]]}]
    assert call("GET", "orders")["total"] == 1


def test_the_endpoint_charges_only_the_total_that_was_reviewed(store, call):
    buyer, purchase = store.facts["buyer"], store.facts["purchase"]
    call("POST", "cart", **purchase)
    assert "Review" in call("POST", "checkout", status=409, **buyer)["detail"]
    call("GET", "checkout")
    assert "Review" in call("POST", "checkout", status=409, **buyer, shipping="Express")["detail"]
    call("POST", "cart", **purchase)
    assert "has changed" in call("POST", "checkout", status=409, **buyer)["detail"]
    assert store.state()["orders"] == []
    total = call("GET", "checkout", shipping="express")["total"]
    assert call("POST", "checkout", **buyer, shipping="Express")["total"] == total


def test_the_person_is_asked_again_when_the_cart_grows_behind_the_question(open_tab, tmp_path):
    store = build("store", tmp_path)
    tab = open_tab(store.app, "/cart")
    tab.call("add_to_cart", product="Shorts", size="S")
    tab.do(tab.page.get_by_role("link", name="Go to checkout").wait_for())
    tab.goto("/cart")
    checkout = tab.begin("checkout", **store.facts["buyer"])
    dialog = tab.page.get_by_role("alertdialog")
    assert "Pay 20.00 EUR for 1 x Medusa Shorts / S, with Standard shipping" in tab.do(dialog.inner_text())
    tab.sibling().call("add_to_cart", product="Shorts", size="S", quantity=50)
    tab.do(dialog.get_by_role("button", name="Accept").click())
    again = dialog.filter(has_text="Pay 520.00 EUR for 51 x Medusa Shorts / S")
    tab.do(again.wait_for())
    assert store.state()["orders"] == []
    tab.do(again.get_by_role("button", name="Accept").click())
    assert checkout.result(60)["total"] == "520.00 EUR"
