"""A clothes shop: catalog, variants, cart and guest checkout."""

import json
from datetime import datetime
from pathlib import Path

from webmcp_sdk.demo_sites.kit import Database, DemoSite, Row, State, slug
from webmcp_sdk.demo_sites.store import pages
from webmcp_sdk.demo_sites.store.shop import Buyer, Shop, read_lines
from webmcp_sdk.seeds import store as seeds


def create(directory: Path, *, seed: int = 0, scale: int = 1, now: datetime | None = None) -> DemoSite:
    data = seeds.load(seed, scale)
    return DemoSite(
        Path(__file__).parent,
        directory,
        title=f"{data.brand} Store",
        data=data,
        facts=seeds.facts(data),
        populate=lambda db: _populate(db, data),
        state=_state,
        routers=[pages.router],
        now=now,
        page_context=lambda visit: {"shop": Shop(visit)},
    )


def _populate(db: Database, data: seeds.Data) -> None:
    for product in data.products:
        db.insert(
            "products",
            **product.model_dump(include={"category", "description", "art", "on_sale"}),
            handle=slug(product.kind),
            name=data.name(product),
            cents=round(product.price * 100),
            sizes=json.dumps(product.sizes),
            colors=json.dumps(product.colors),
        )


def _state(db: Database) -> State:
    def lines(visitor: str, order: int | None = None) -> list[Row]:
        return [
            {"product": line.product, "size": line.size, "color": line.color, "quantity": line.quantity}
            for line in read_lines(db, visitor, order)
        ]

    carts = db.all("SELECT visitor FROM lines WHERE order_number IS NULL GROUP BY visitor ORDER BY min(id)")
    return {
        "carts": [{"lines": lines(cart["visitor"])} for cart in carts],
        "orders": [
            {name: order[name] for name in ("number", *Buyer.model_fields, "payment")}
            | {"total": order["cents"] / 100, "lines": lines(order["visitor"], order["number"])}
            for order in db.all("SELECT * FROM orders ORDER BY number")
        ],
    }
