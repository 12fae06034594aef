"""The CRM's data."""

from random import Random
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from webmcp_sdk.seeds import Record, Topic, dice, read

Amount = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Status = Literal["draft", "pending", "sent", "on hold", "cancelled", "refunded"]


class Account(Record):
    email: str
    password: str
    name: str


class Client(Record):
    name: str
    email: str
    phone: str = ""
    address: str = ""
    country: str = ""


class Item(Record):
    name: str
    quantity: int = Field(gt=0)
    price: Amount


class Payment(Record):
    amount: Amount
    reference: str


class Invoice(Record):
    number: int = Field(gt=0)
    client: str
    status: Status
    day: int = Field(ge=1, le=28)
    months_ago: int = Field(default=0, ge=0)
    items: list[Item] = Field(min_length=1)
    payments: list[Payment] = Field(default_factory=list)

    @property
    def total(self) -> float:
        return round(sum(item.quantity * item.price for item in self.items), 2)

    @property
    def paid(self) -> float:
        return round(sum(payment.amount for payment in self.payments), 2)


class Variations(Record):
    companies: list[str] = Field(min_length=4)
    services: list[str] = Field(min_length=4)
    mailboxes: list[str] = Field(min_length=1)


class Data(Record):
    currency: str
    year: int
    account: Account
    clients: list[Client] = Field(min_length=1)
    invoices: list[Invoice] = Field(min_length=1)
    new_item: Item
    new_payment: Payment
    new_client: Client
    new_phone: str
    help: list[Topic]
    variations: Variations

    @model_validator(mode="after")
    def _books_add_up(self) -> Self:
        names = [client.name for client in self.clients]
        if len({name.lower() for name in names}) < len(names):
            raise ValueError("give each client a name of its own")
        if len({invoice.number for invoice in self.invoices}) < len(self.invoices):
            raise ValueError("give each invoice a number of its own")
        for invoice in self.invoices:
            if invoice.client not in names:
                raise ValueError(f"add {invoice.client}, of invoice {invoice.number}, to clients")
            if invoice.paid > invoice.total:
                raise ValueError(f"lower the payments of invoice {invoice.number} to its total")
        if self.invoices[0].payments or self.invoices[0].total <= self.new_payment.amount:
            raise ValueError("leave the first invoice unpaid, with a total above new_payment")
        return self


def load(seed: int = 0, scale: int = 1) -> Data:
    data = read("crm", Data)
    if seed:
        _vary(data, dice("crm", seed))
    last = max(invoice.number for invoice in data.invoices)
    # Settled business from earlier years, which no summary counts.
    for serial in range(1, len(data.invoices) * (scale - 1) + 1):
        client = Client(name=f"Former Client {serial:04}", email=f"office{serial}@former.example.test")
        item = Item(name="Support Hours", quantity=1 + serial % 8, price=60)
        payment = Payment(amount=item.quantity * item.price, reference=f"OLD-{serial}")
        data.clients.append(client)
        data.invoices.append(
            Invoice(
                number=last + serial,
                client=client.name,
                status="sent",
                day=1 + serial % 28,
                months_ago=13 + serial % 48,
                items=[item],
                payments=[payment],
            )
        )
    return data


def _vary(data: Data, random: Random) -> None:
    """Three clients with an invoice each, so that no answer is the only record or equals another."""
    options = data.variations

    def client(name: str) -> Client:
        return Client(
            name=name,
            email=f"{random.choice(options.mailboxes)}@{name.split()[0].lower()}.example.test",
            phone=f"+1 555 01{random.randrange(10, 50)}",
            address=f"{random.randint(2, 199)} Market Street",
            country="United States",
        )

    *data.clients, data.new_client = map(client, random.sample(options.companies, 4))
    *items, data.new_item = (
        Item(name=name, quantity=random.randint(1, 5), price=random.randrange(220, 900, 5))
        for name in random.sample(options.services, 4)
    )
    first = random.randrange(30, 900)
    data.invoices = [
        Invoice(number=first + 2, client=data.clients[0].name, status="draft", day=16, items=items[:1]),
        Invoice(number=first + 1, client=data.clients[1].name, status="sent", day=1, items=items[1:2]),
        Invoice(
            number=first, client=data.clients[2].name, status="sent", day=9, months_ago=1, items=items[2:]
        ),
    ]
    for invoice in data.invoices[1:]:
        if share := random.choice([0, 0.4, 1]):
            invoice.payments = [
                Payment(amount=round(invoice.total * share), reference=f"BANK-{invoice.number}")
            ]
    data.new_payment = Payment(
        amount=random.randrange(25, 200, 5), reference=f"WIRE-{random.randint(1000, 9999)}"
    )
    data.new_phone = f"+1 555 01{random.randrange(50, 100)}"


def facts(data: Data) -> dict[str, Any]:
    """What tasks give to an agent, and what they expect back."""
    invoice = data.invoices[0]
    client = next(client for client in data.clients if client.name == invoice.client)
    this_month = [
        one for one in data.invoices if not one.months_ago and one.status not in ("cancelled", "refunded")
    ]
    asked = (this_month or [invoice])[-1]
    return {
        "account": data.account.model_dump(include={"email", "password"}),
        "client": client.model_dump(),
        "invoice": {
            "number": invoice.number,
            "label": f"{invoice.number}/{data.year}",
            "item": invoice.items[0].name,
            "quantity": invoice.items[0].quantity,
            "price": invoice.items[0].price,
            "total": invoice.total,
        },
        "payment_status": {
            "number": asked.number,
            "answer": "paid" if asked.paid == asked.total else "partially" if asked.paid else "unpaid",
        },
        "invoiced_this_month": round(sum(one.total for one in this_month), 2),
        "new_item": data.new_item.model_dump(),
        "new_payment": data.new_payment.model_dump(),
        "new_client": data.new_client.model_dump(include={"name", "email"}),
        "new_phone": data.new_phone,
    }
