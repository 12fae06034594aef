"""The app that every contender serves. Its endpoints do next to nothing, so that overhead shows in full."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import FastAPI, Query
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field, create_model

PAGE_BYTES = 50_000
SHOP_TOOLS = 10

# Makes an endpoint a tool, in a contender's own way.
Mark = Callable[[Callable[..., Any]], Callable[..., Any]]


class Product(BaseModel):
    id: int
    name: str
    price: float
    in_stock: bool
    summary: str


class CartLine(BaseModel):
    product_id: int = Field(description="From search_products.")
    quantity: int = Field(1, ge=1, le=99)
    size: Literal["S", "M", "L", "XL"] | None = None


class Address(BaseModel):
    name: str = Field(description="The recipient's full name.")
    street: str
    city: str
    postcode: str = Field(max_length=12)
    country: str = Field(pattern="^[A-Z]{2}$", description="An ISO 3166 code, such as DE.")


class Order(BaseModel):
    email: str = Field(description="Where the receipt goes.")
    address: Address
    shipping: Literal["standard", "express"] = "standard"


class Review(BaseModel):
    stars: int = Field(ge=1, le=5)
    text: str = Field(max_length=2000, description="What the buyer liked or disliked.")


PRODUCTS = [
    Product(
        id=n, name=f"Linen shirt {n}", price=39.5 + n, in_stock=n != 3, summary="Light, with a soft collar."
    )
    for n in range(8)
]


def shop(mark: Mark = lambda endpoint: endpoint, *, tools: int = SHOP_TOOLS, head: str = "") -> FastAPI:
    app = FastAPI()
    page = page_html(head)

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(page)

    for method, path, endpoint in _shop_endpoints() + [_filler(n) for n in range(tools - SHOP_TOOLS)]:
        app.add_api_route(path, mark(endpoint), methods=[method], operation_id=endpoint.__name__)
    return app


def page_html(head: str) -> str:
    opening = (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<title>Shop</title>\n'
        f'<link rel="icon" href="data:,">{head}\n</head>\n<body>\n<ul>\n'
    )
    rows = "".join(
        f'<li><a href="/products/{n}">Linen shirt {n}</a> {PRODUCTS[0].summary}</li>\n' for n in range(999)
    )
    return (opening + rows)[:PAGE_BYTES].rpartition("\n")[0] + "\n</ul>\n</body>\n</html>\n"


def _shop_endpoints() -> list[tuple[str, str, Callable[..., Any]]]:
    """New functions each time, since marking one changes it."""

    async def get_product(product_id: int) -> Product:
        """Get one product's price, stock and summary."""
        return PRODUCTS[product_id]

    async def search_products(
        q: Annotated[str, Query(description="Words from the name or the summary.")],
        limit: Annotated[int, Query(ge=1, le=50)] = 8,
    ) -> list[Product]:
        """Find products by name. The best matches come first."""
        return PRODUCTS[:limit]

    async def add_to_cart(line: CartLine) -> CartLine:
        """Put a product in the visitor's cart, or raise its quantity."""
        return line

    async def get_cart() -> list[CartLine]:
        """List what is in the cart now."""
        return []

    async def remove_from_cart(product_id: int) -> None:
        """Take a product out of the cart altogether."""

    async def place_order(order: Order) -> dict[str, int]:
        """Buy everything in the cart with the saved payment method, and return the order's number."""
        return {"number": 1}

    async def list_orders(status: Literal["open", "shipped", "cancelled"] | None = None) -> list[Order]:
        """Show the signed-in customer's past orders, newest first."""
        return []

    async def cancel_order(number: int, reason: str = "") -> None:
        """Cancel an order that has not shipped. The refund takes up to five days."""

    async def write_review(product_id: int, review: Review) -> None:
        """Publish a review of something that the customer has bought."""

    async def ask_site(question: Annotated[str, Query(description="In plain words.")]) -> list[str]:
        """Answer a question about delivery, returns, sizes or payment from the help pages."""
        return []

    return [
        ("GET", "/api/products/{product_id}", get_product),
        ("GET", "/api/products", search_products),
        ("POST", "/api/cart", add_to_cart),
        ("GET", "/api/cart", get_cart),
        ("DELETE", "/api/cart/{product_id}", remove_from_cart),
        ("POST", "/api/orders", place_order),
        ("GET", "/api/orders", list_orders),
        ("POST", "/api/orders/{number}/cancel", cancel_order),
        ("POST", "/api/products/{product_id}/reviews", write_review),
        ("GET", "/api/help", ask_site),
    ]


def _filler(number: int) -> tuple[str, str, Callable[..., Any]]:
    """One more tool: in turn a read, and a write with a model of its own."""
    if number % 2:
        model = create_model(f"Change{number}", title=(str, ...), amount=(int, 1), tags=(list[str], []))

        async def endpoint(record_id: int, change: model) -> None: ...
    else:

        async def endpoint(record_id: int, q: str = "", limit: int = 8) -> None: ...

    endpoint.__name__ = f"record_tool_{number}"
    endpoint.__doc__ = f"Work with the records of kind {number}."
    return "POST" if number % 2 else "GET", f"/api/kind{number}/{{record_id}}", endpoint
