from concurrent.futures import ThreadPoolExecutor

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.sites.visitor import Visitor, text
from webmcp_sdk.golden_impls import build

SHIRT = {"product": "Medusa T-Shirt", "size": "L", "color": "Black", "quantity": 1}
NOTHING = {"carts": [], "orders": [], "sessions": []}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return build("store", tmp_path_factory.mktemp("store"), tools=False)


@pytest.fixture
def visitor(store):
    store.reset()
    return Visitor(store)


def test_every_link_works_and_looking_changes_nothing(store, visitor):
    seen, waiting = set(), {"/", "/favicon.ico"}
    while waiting:
        seen.add(path := waiting.pop())
        page = visitor.get(path)
        assert page.status_code == 200, path
        waiting |= {node.attributes["href"] for node in LexborHTMLParser(page.text).css("[href^='/']")} - seen
    assert {"/products/shorts", "/categories/merch", "/policies", "/static/theme.css"} <= seen
    assert store.state() == NOTHING


def test_a_guest_buys_a_shirt(store, visitor):
    visitor.submit("/cart", **SHIRT)
    assert store.state()["carts"] == [{"lines": [SHIRT]}]
    assert "Total with Express 20.00 EUR" in text(visitor.open("/checkout"))
    page = visitor.submit("/checkout", **store.facts["buyer"] | {"country": "UK"})
    assert "Order 1001 is confirmed" in text(page)
    order = store.facts["buyer"] | store.facts["order"] | {"lines": [SHIRT]}
    assert store.state() == NOTHING | {"orders": [order]}
    assert "Order 1001" in text(visitor.open("/account"))
    assert Visitor(store).get(page.url).status_code == 404


def test_the_page_never_charges_for_a_cart_that_it_did_not_show(store, visitor):
    visitor.submit("/cart", **SHIRT)
    visitor.open("/checkout")
    other_tab = Visitor(store)
    other_tab.cookies = visitor.cookies
    other_tab.submit("/cart", **SHIRT | {"quantity": 50})
    page = visitor.submit("/checkout", **store.facts["buyer"])
    assert "nothing was charged" in text(page) and "Total with Standard 520.00 EUR" in text(page)
    assert store.state()["orders"] == []
    visitor.submit("/checkout", **store.facts["buyer"])
    assert [order["total"] for order in store.state()["orders"]] == [520]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"size": "XXL"}, "Choose from: S, M, L, XL."),
        ({"color": ""}, "Say which color. Choose from: Black, White."),
        ({"product": "shorts"}, "no choice of color"),
        ({"product": "<b>Jacket"}, "no product '<b>Jacket'. Choose from: Medusa T-Shirt,"),
        ({"quantity": 0}, "1 to 99"),
        ({"quantity": 10**30}, "1 to 99"),
        ({"quantity": "many"}, "Quantity must be a whole number."),
    ],
)
def test_the_cart_refuses_what_is_not_sold(store, visitor, change, message):
    assert message in text(visitor.submit("/cart", **SHIRT | change), "[role=alert]")
    assert store.state() == NOTHING


def test_lines_merge_and_belong_to_their_visitor(store, visitor):
    visitor.submit("/cart", **SHIRT)
    visitor.submit("/cart", **SHIRT | {"quantity": 2})
    assert "no longer in your cart" in text(Visitor(store).submit("/cart/1", quantity=0))
    assert store.state()["carts"] == [{"lines": [SHIRT | {"quantity": 3}]}]
    assert "empty" in text(visitor.submit("/cart/1", quantity=0))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"email": "jane"}, "Email must be an address"),
        ({"country": "Peru"}, "Germany"),
        ({"last_name": " "}, "Last name must be filled in."),
    ],
)
def test_a_refused_checkout_keeps_the_cart_and_the_form(store, visitor, change, message):
    visitor.submit("/cart", **SHIRT)
    visitor.open("/checkout")
    page = visitor.submit("/checkout", **store.facts["buyer"] | change)
    assert message in text(page, "[role=alert]")
    assert 'value="1 High Street"' in page.text
    assert store.state() == NOTHING | {"carts": [{"lines": [SHIRT]}]}


@pytest.mark.parametrize("path", ["/nowhere", "/products/hat", "/store?page=0", f"/order/{10**30}/confirmed"])
def test_a_bad_address_gets_an_error_page(visitor, path):
    page = visitor.get(path)
    assert 400 <= page.status_code < 500
    assert "Back to the start" in text(page)


def test_workers_share_a_directory_and_one_cart_makes_one_order(tmp_path, store, visitor):
    first = Visitor(build("store", tmp_path, tools=False))
    first.submit("/cart", **SHIRT)
    second = Visitor(build("store", tmp_path, tools=False))
    second.cookies = first.cookies
    assert len(second.site.state()["carts"]) == 1
    first.open("/checkout")
    second.open("/checkout")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda tab: tab.submit("/checkout", **store.facts["buyer"]), [first, second] * 3))
    assert len(first.site.state()["orders"]) == 1
    assert store.state() == NOTHING


def test_a_large_archive_is_paged_and_not_for_sale(tmp_path):
    visitor = Visitor(build("store", tmp_path, scale=1000, tools=False))
    assert "4 products" in text(visitor.open("/store"))
    assert "Page 2 of 333" in text(visitor.open("/categories/archive?page=2"))
    assert "sold out" in text(visitor.submit("/cart", product="Print No. 1", size="One size"))


def test_build_names_the_sites(tmp_path):
    with pytest.raises(ValueError, match="Choose from: store, events"):
        build("shop", tmp_path)
