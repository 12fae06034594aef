"""The store's pages."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Response
from pydantic import Field

from webmcp_sdk.demo_sites.kit import pick
from webmcp_sdk.demo_sites.store.shop import Buyer, CurrentShop, Shop

PAGE_SIZE = 12
Page = Annotated[int, Query(ge=1)]

router = APIRouter()


class CheckoutForm(Buyer):
    shown: str = Field("", exclude=True)


@router.get("/")
def home(shop: CurrentShop) -> Response:
    _, products = shop.find(size=PAGE_SIZE)
    return shop.visit.render("home.html", products=products)


@router.get("/store")
def catalog(shop: CurrentShop, q: str = "", page: Page = 1) -> Response:
    return _listing(shop, f"Results for “{q}”" if q else "All products", page, query=q)


@router.get("/categories/{handle}")
def category(shop: CurrentShop, handle: str, q: str = "", page: Page = 1) -> Response:
    name = pick(handle, shop.categories(), "category")
    return _listing(shop, f"{name} with “{q}”" if q else name, page, query=q, category=name)


def _listing(shop: Shop, heading: str, page: int, query: str = "", category: str = "") -> Response:
    total, products = shop.find(query, category, page=page, size=PAGE_SIZE)
    return shop.visit.render(
        "catalog.html",
        heading=heading,
        query=query,
        products=products,
        total=total,
        page=page,
        size=PAGE_SIZE,
    )


@router.get("/products/{handle}")
def product(shop: CurrentShop, handle: str) -> Response:
    return shop.visit.render("product.html", product=shop.product(handle))


@router.get("/policies")
def policies(shop: CurrentShop) -> Response:
    return shop.visit.render("policies.html")


@router.get("/cart")
def cart(shop: CurrentShop) -> Response:
    return shop.visit.render("cart.html", cart=shop.cart())


@router.post("/cart")
def add(
    shop: CurrentShop,
    product: Annotated[str, Form()],
    size: Annotated[str, Form()] = "",
    color: Annotated[str, Form()] = "",
    quantity: Annotated[int, Form()] = 1,
) -> Response:
    shop.add(product, size, color, quantity)
    return shop.visit.redirect("/cart", "Added to your cart.")


@router.post("/cart/{line_id}")
def update(shop: CurrentShop, line_id: int, quantity: Annotated[int, Form()]) -> Response:
    shop.set_quantity(line_id, quantity)
    return shop.visit.redirect("/cart", "Cart updated.")


@router.get("/checkout")
def checkout(shop: CurrentShop) -> Response:
    cart = shop.cart()
    return shop.visit.render("checkout.html", cart=cart) if cart else shop.visit.redirect("/cart")


@router.post("/checkout")
def place_order(shop: CurrentShop, form: Annotated[CheckoutForm, Form()]) -> Response:
    return shop.visit.redirect(f"/order/{shop.check_out(form, form.shown)['number']}/confirmed")


@router.get("/order/{number}/confirmed")
def confirmation(shop: CurrentShop, number: int) -> Response:
    return shop.visit.render("order.html", order=shop.order(number))


@router.get("/account")
def orders(shop: CurrentShop) -> Response:
    return shop.visit.render("orders.html", orders=[shop.order(number) for number in shop.order_numbers()])
