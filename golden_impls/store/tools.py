"""The store's tools: thin endpoints on the logic that its pages use."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI

from webmcp_sdk import Csrf, current_call, webmcp_tool
from webmcp_sdk.demo_sites.kit import Row
from webmcp_sdk.demo_sites.store.shop import Buyer, CurrentShop, Lines, Shop
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.golden_impls.results import PAGE_SIZE, Json, Page, help_on, listing, only, record
from webmcp_sdk.seeds.store import Category

router = APIRouter(prefix="/api")


def install(app: FastAPI, **options: Any) -> WebMCP:
    app.include_router(router)
    return WebMCP(app, csrf=Csrf(cookie="store_csrf", header="X-CSRF-Token"), **options)


def cart_has_items(shop: CurrentShop) -> bool:
    return bool(shop.cart())


def has_ordered(shop: CurrentShop) -> bool:
    return bool(shop.order_numbers())


@router.get("/products")
@webmcp_tool
def search_products(
    shop: CurrentShop, query: str = "", category: Category | None = None, page: Page = 1
) -> Json:
    """Find products, or list all on sale, with prices, sizes and colors."""
    total, products = shop.find(query, category or "", size=page * PAGE_SIZE)
    found = listing("products", [_product(shop, product) for product in products], page, total)
    return found if total else found | {"categories": shop.categories()}


@router.get("/product")
@webmcp_tool(pages=["/products/{product}", "*"])
def get_product(shop: CurrentShop, product: str) -> Json:
    """Read a product's full description.

    Args:
        product: Its name.
    """
    found = shop.product(product)
    return _product(shop, found) | {"description": found["description"]}


@router.get("/policies")
@webmcp_tool
def ask_site(shop: CurrentShop, question: str) -> Json:
    """Look up policies on delivery, returns, exchanges and payment."""
    return help_on(question, shop.data.policies)


@router.get("/cart")
@webmcp_tool
def view_cart(shop: CurrentShop, page: Page = 1) -> Json:
    """List the cart's items, with their count and subtotal."""
    cart = shop.cart()
    sums = {"item_count": cart.item_count, "subtotal": _money(shop, cart.cents)}
    return record("cart", sums, page, items=_items(cart))


@router.post("/cart")
@webmcp_tool(navigate="/cart")
def add_to_cart(
    shop: CurrentShop,
    product: Annotated[str, Body()],
    size: Annotated[str, Body()],
    color: Annotated[str, Body()] = "",
    quantity: Annotated[int, Body(ge=1)] = 1,
) -> Json:
    """Add a product to the cart. Tools to edit the cart and check out then appear.

    Args:
        product: Its name.
        color: Only if it comes in several.
    """
    shop.add(product, size, color, quantity)
    return view_cart(shop)


@router.patch("/cart")
@webmcp_tool(when=cart_has_items, navigate="/cart")
def update_cart(
    shop: CurrentShop, item: Annotated[str, Body()], quantity: Annotated[int, Body(ge=0)]
) -> Json:
    """Set the quantity of an item in the cart. Zero removes it.

    Args:
        item: The product's name, with size and color if the cart has several.
    """
    shop.set_quantity(shop.cart_line(item).id, quantity)
    return view_cart(shop)


@router.get("/checkout")
@webmcp_tool(when=cart_has_items)
def review_order(shop: CurrentShop, shipping: str = "Standard") -> Json:
    """Show what checking out would buy, and its total with Standard or Express shipping."""
    cart, way = shop.review(shipping)
    items = [f"{line.quantity} x {line.label}" for line in cart]
    return {"items": items, "shipping": way.name, "total": _money(shop, cart.cents + way.cents)}


# The person is asked with the review's total, and the shop charges no other.
@router.post("/checkout")
@webmcp_tool(
    when=cart_has_items,
    consequential=True,
    goal=True,
    preview="review_order",
    confirm="Pay {total} for {items}, with {shipping} shipping"
    " to {first_name} {last_name}, {address}, {city}?",
    rate_limit="10/minute",
    navigate="/order/{number}/confirmed",
)
def checkout(shop: CurrentShop, buyer: Buyer) -> Json:
    """Buy everything in the cart as a guest, by the store's test payment. Returns the order's number."""
    order = shop.check_out(buyer, shop.reviewed(buyer.shipping))
    if call := current_call():
        call.set_attribute("order.value", order["cents"] / 100)
        call.set_attribute("order.currency", shop.data.currency)
    lines = order["lines"]
    return _order(shop, order) | {"item_count": lines.item_count, "items": _items(lines)[:PAGE_SIZE]}


@router.get("/orders")
@webmcp_tool(when=has_ordered)
def list_orders(shop: CurrentShop, page: Page = 1) -> Json:
    """List the orders placed from this browser, newest first."""
    numbers = shop.order_numbers()
    orders = [_order(shop, shop.order(number)) for number in numbers[: page * PAGE_SIZE]]
    return listing("orders", orders, page, len(numbers))


def _money(shop: Shop, cents: int) -> str:
    return f"{cents / 100:.2f} {shop.data.currency}"


def _product(shop: Shop, product: Row) -> Json:
    summary = only(product, "name", "category", "sizes", "colors")
    return summary | ({"price": _money(shop, product["cents"])} if product["on_sale"] else {"sold_out": True})


def _items(lines: Lines) -> list[Json]:
    return [{"item": line.label, "quantity": line.quantity} for line in lines]


def _order(shop: Shop, order: Row) -> Json:
    summary = only(order, "number", "placed_at", "shipping")
    return summary | {"status": "confirmed", "total": _money(shop, order["cents"])}
