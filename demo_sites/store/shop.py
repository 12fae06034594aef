"""The store's rules, as one visitor meets them."""

import hashlib
import json
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import Annotated

from fastapi import Depends
from pydantic import BaseModel, Field

from webmcp_sdk.demo_sites.kit import CurrentVisit, Database, Email, Refused, Row, Text, pick, search, slug
from webmcp_sdk.seeds.store import Data, Shipping

MAX_QUANTITY = 99


class Buyer(BaseModel):
    email: Email
    first_name: Text
    last_name: Text
    address: Text = Field(description="Street and number")
    city: Text
    postal_code: Text
    country: Text
    phone: str = Field("", max_length=40)
    shipping: str = Field("Standard", description="Standard or Express")


@dataclass(frozen=True)
class Line:
    id: int
    product: str
    handle: str
    art: str
    size: str
    color: str | None
    quantity: int
    cents: int

    @property
    def label(self) -> str:
        return " / ".join(filter(None, [self.product, self.size, self.color]))


class Lines(list[Line]):
    @property
    def item_count(self) -> int:
        return sum(line.quantity for line in self)

    @property
    def cents(self) -> int:
        return sum(line.quantity * line.cents for line in self)

    @property
    def fingerprint(self) -> str:
        """Changes with any item, quantity or price."""
        content = [(line.label, line.quantity, line.cents) for line in self]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def read_lines(db: Database, visitor: str, order: int | None = None) -> Lines:
    """The lines of one of the visitor's orders, or else of the cart."""
    rows = db.all(
        "SELECT lines.id, name AS product, handle, art, size, color, quantity, lines.cents"
        " FROM lines JOIN products ON products.id = product_id"
        " WHERE visitor = ? AND order_number IS ? ORDER BY lines.id",
        visitor,
        order,
    )
    return Lines(Line(**row) for row in rows)


class Shop:
    def __init__(self, visit: CurrentVisit) -> None:
        self.visit = visit
        self.db = visit.db
        self.data: Data = visit.site.data

    def categories(self) -> list[str]:
        rows = self.db.all("SELECT category FROM products GROUP BY on_sale, category ORDER BY min(id)")
        return list(dict.fromkeys(row["category"] for row in rows))

    def find(self, query: str = "", category: str = "", *, page: int = 1, size: int) -> tuple[int, list[Row]]:
        """How many products match, and one page of them. The archive shows only when it is asked for."""
        candidates = self.db.all(
            "SELECT id, name || ' ' || category || ' ' || colors || ' ' || description AS text FROM products"
            " WHERE ? IN ('', category) AND (on_sale OR ?) ORDER BY id",
            category,
            bool(query.strip() or category),
        )
        hits = search(query, candidates, itemgetter("text"))
        return len(hits), [self._product(hit["id"]) for hit in hits[(page - 1) * size : page * size]]

    def product(self, name: str) -> Row:
        """A product by its handle, its name, or enough of its name."""
        found = self.db.one("SELECT id FROM products WHERE handle = ?", slug(name)) or pick(
            name, self.db.all("SELECT id, name FROM products ORDER BY id"), "product", itemgetter("name")
        )
        return self._product(found["id"])

    def cart(self) -> Lines:
        return read_lines(self.db, self.visit.key)

    def add(self, name: str, size: str, color: str, quantity: int) -> None:
        product = self.product(name)
        if not product["on_sale"]:
            raise Refused(f"{product['name']} is sold out.", 409)
        if color and not product["colors"]:
            raise Refused(f"{product['name']} has no choice of color. Leave the color out.")
        variant = {
            "size": pick(size, product["sizes"], "size"),
            "color": pick(color, product["colors"], "color") if product["colors"] else None,
        }
        _check_quantity(quantity)
        with self.db.transaction():
            for line in self.cart():
                if (line.handle, line.size, line.color) == (product["handle"], *variant.values()):
                    self.set_quantity(line.id, line.quantity + quantity)
                    return
            self.db.insert(
                "lines",
                visitor=self.visit.key,
                product_id=product["id"],
                quantity=quantity,
                cents=product["cents"],
                **variant,
            )

    def cart_line(self, label: str) -> Line:
        return pick(label, self.cart(), "cart item", attrgetter("label"))

    def set_quantity(self, line_id: int, quantity: int) -> None:
        """Zero removes the line."""
        with self.db.transaction():
            if all(line.id != line_id for line in self.cart()):
                raise Refused("That item is no longer in your cart.", 404)
            if quantity == 0:
                self.db.run("DELETE FROM lines WHERE id = ?", line_id)
            else:
                _check_quantity(quantity)
                self.db.run("UPDATE lines SET quantity = ? WHERE id = ?", quantity, line_id)

    def review(self, shipping: str) -> tuple[Lines, Shipping]:
        """What checking out would buy. It is remembered, for `reviewed`."""
        cart, way = self.cart(), self._shipping(shipping)
        self.db.run("REPLACE INTO reviews VALUES (?, ?, ?)", self.visit.key, way.name, cart.fingerprint)
        return cart, way

    def reviewed(self, shipping: str) -> str:
        """The fingerprint of the cart that was last reviewed, which must have been with this shipping."""
        last = self.db.one("SELECT * FROM reviews WHERE visitor = ?", self.visit.key)
        if last is None or last["shipping"] != self._shipping(shipping).name:
            raise Refused("Nothing was charged. Review the order's total with this shipping first.", 409)
        return str(last["fingerprint"])

    def check_out(self, buyer: Buyer, shown: str) -> Row:
        """Turn the cart into an order, paid by the test provider, if it is the cart that was `shown`."""
        countries = self.data.countries
        known_as = {slug(alias): name for name, aliases in countries.items() for alias in aliases}
        country = known_as.get(slug(buyer.country)) or pick(buyer.country, countries, "delivery country")
        shipping = self._shipping(buyer.shipping)
        with self.db.transaction():
            if not (cart := self.cart()):
                raise Refused("Your cart is empty. Add something before you check out.", 409)
            if shown != cart.fingerprint:
                raise Refused("Your cart has changed, and nothing was charged. Check the new total.", 409)
            number = self.db.insert(
                "orders",
                **buyer.model_dump() | {"country": country, "shipping": shipping.name},
                number=self.db.value("SELECT max(number) + 1 FROM orders") or self.data.first_order_number,
                visitor=self.visit.key,
                placed_at=self.visit.now.isoformat(timespec="seconds"),
                shipping_cents=shipping.cents,
                payment="test",
                cents=cart.cents + shipping.cents,
            )
            self.db.run(
                "UPDATE lines SET order_number = ? WHERE visitor = ? AND order_number IS NULL",
                number,
                self.visit.key,
            )
        return self.order(number)

    def order_numbers(self) -> list[int]:
        """This visitor's orders, newest first."""
        rows = self.db.all("SELECT number FROM orders WHERE visitor = ? ORDER BY number DESC", self.visit.key)
        return [row["number"] for row in rows]

    def order(self, number: int) -> Row:
        order = self.db.one("SELECT * FROM orders WHERE number = ? AND visitor = ?", number, self.visit.key)
        if order is None:
            raise Refused(f"No order {number} was placed from this browser.", 404)
        return {**order, "lines": read_lines(self.db, self.visit.key, number)}

    def _shipping(self, name: str) -> Shipping:
        return pick(name, self.data.shipping, "shipping option", attrgetter("name"))

    def _product(self, product_id: int) -> Row:
        [row] = self.db.all("SELECT * FROM products WHERE id = ?", product_id)
        return {**row, "sizes": json.loads(row["sizes"]), "colors": json.loads(row["colors"])}


def _check_quantity(quantity: int) -> None:
    if not 1 <= quantity <= MAX_QUANTITY:
        raise Refused(f"A cart holds 1 to {MAX_QUANTITY} of each item, not {quantity}.")


CurrentShop = Annotated[Shop, Depends()]
