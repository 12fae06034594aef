"""The store's data."""

from random import Random
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from webmcp_sdk.seeds import Record, Topic, dice, read

Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Category = Literal["Shirts", "Sweatshirts", "Pants", "Merch", "Outerwear", "Archive"]
Words = Annotated[list[str], Field(min_length=1)]


class Product(Record):
    kind: str
    category: Category
    art: Literal["tee", "sweater", "pants", "shorts", "jacket", "print"]
    price: Price
    sizes: Words
    colors: list[str] = Field(default_factory=list)
    description: str
    on_sale: bool = True


class Shipping(Record):
    name: str
    time: str
    price: Price

    @property
    def cents(self) -> int:
        return round(self.price * 100)


class Returns(Record):
    reason_needed: bool
    phrase: str


class Buyer(Record):
    email: str
    first_name: str
    last_name: str
    address: str
    city: str
    postal_code: str
    country: str
    phone: str


class Variations(Record):
    brands: Words
    kinds: dict[str, Words]
    sizes: list[str] = Field(min_length=5)
    colors: list[str] = Field(min_length=2)
    returns: list[Returns] = Field(min_length=1)
    first_names: Words
    last_names: Words


class Data(Record):
    brand: str
    currency: str
    first_order_number: int = Field(gt=0)
    delivery_time: str
    returns: Returns
    products: list[Product] = Field(min_length=4)
    maybe_sold: Product
    shipping: list[Shipping] = Field(min_length=1)
    countries: dict[str, list[str]]
    policies: list[Topic]
    buyer: Buyer
    variations: Variations
    archive: Words

    @model_validator(mode="after")
    def _tasks_can_be_done(self) -> Self:
        if not self.products[0].colors or any(len(product.sizes) < 3 for product in self.products[:4]):
            raise ValueError("give the first product colors, and the first four at least three sizes each")
        if self.buyer.country not in self.countries:
            raise ValueError(f"add the buyer's country, {self.buyer.country}, to countries")
        return self

    def name(self, product: Product) -> str:
        return f"{self.brand} {product.kind}"


def load(seed: int = 0, scale: int = 1) -> Data:
    data = read("store", Data)
    if seed:
        _vary(data, dice("store", seed))
    for number in range(1, len(data.products) * (scale - 1) + 1):
        kind = data.archive[number % len(data.archive)]
        data.products.append(
            Product(
                kind=f"{kind} No. {number}",
                category="Archive",
                art="print",
                price=3 + number % 20,
                sizes=["One size"],
                description="A numbered edition from a past season.",
                on_sale=False,
            )
        )
    postage = (f"{way.price:.2f} {data.currency} for {way.name}" for way in data.shipping)
    blanks = {
        "delivery_time": data.delivery_time,
        "returns": data.returns.phrase,
        "countries": ", ".join(data.countries),
        "postage": " and ".join(postage),
        "currency": data.currency,
    }
    for policy in data.policies:
        for name, value in blanks.items():
            policy.text = policy.text.replace(f"{{{name}}}", value)
    return data


def _vary(data: Data, random: Random) -> None:
    options = data.variations
    data.brand = random.choice(options.brands)
    data.first_order_number = random.randrange(2000, 90000)
    soonest = random.randint(4, 9)
    data.delivery_time = f"{soonest}-{soonest + random.randint(2, 4)} business days"
    data.returns = random.choice(options.returns)
    for product in [*data.products, data.maybe_sold]:
        product.kind = random.choice(options.kinds.get(product.kind, [product.kind]))
        product.price = random.randrange(12, 80)
        smallest = random.randint(0, 2)
        product.sizes = options.sizes[smallest : smallest + random.randint(3, 5)]
        product.colors = random.sample(options.colors, 2) if product.colors else []
    if random.random() < 0.5:
        data.products.append(data.maybe_sold)
    for way in data.shipping:
        way.price = random.randrange(4, 16)
    buyer = data.buyer
    buyer.first_name, buyer.last_name = random.choice(options.first_names), random.choice(options.last_names)
    buyer.email = f"{buyer.first_name}.{buyer.last_name}@example.test".lower()
    buyer.address = f"{random.randint(2, 199)} High Street"


def facts(data: Data) -> dict[str, Any]:
    """What tasks give to an agent, and what they expect back. Lines have the shape that `state()` uses."""

    def line(product: Product, size: int, quantity: int = 1) -> dict[str, Any]:
        return {
            "product": data.name(product),
            "size": product.sizes[size],
            "color": product.colors[0] if product.colors else None,
            "quantity": quantity,
        }

    on_sale = [product for product in data.products if product.on_sale]
    shirt, sweater, pants, shorts = on_sale[:4]
    sold = data.maybe_sold in on_sale
    return {
        "brand": data.brand,
        "currency": data.currency,
        "product_count": len(on_sale),
        "product_names": [data.name(product) for product in on_sale],
        "delivery_time": data.delivery_time,
        "returns": data.returns.model_dump(),
        "maybe_sold": {
            "product": data.name(data.maybe_sold),
            "available": sold,
            "answer": "AVAILABLE" if sold else "MISSING",
        },
        "sizes": {
            "product": data.name(sweater),
            "offered": sweater.sizes,
            "not_offered": [size for size in data.variations.sizes if size not in sweater.sizes],
        },
        "add_one": line(shirt, 1),
        "add_two": {"first": line(pants, 1, quantity=2), "second": line(shorts, 0), "item_count": 3},
        "purchase": line(shirt, 2),
        "buyer": data.buyer.model_dump(),
        "order": {
            "number": data.first_order_number,
            "shipping": data.shipping[0].name,
            "payment": "test",
            "total": round(shirt.price + data.shipping[0].price, 2),
        },
    }
