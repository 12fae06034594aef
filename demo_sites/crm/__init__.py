"""A small firm's books, behind a sign-in: clients, invoices and payments."""

from collections import defaultdict
from datetime import date, datetime
from pathlib import Path

from webmcp_sdk.demo_sites.crm import pages
from webmcp_sdk.demo_sites.crm.entries import cents
from webmcp_sdk.demo_sites.kit import Clock, Database, DemoSite, Row, State, add_user, login_pages
from webmcp_sdk.seeds import crm as seeds


def create(directory: Path, *, seed: int = 0, scale: int = 1, now: datetime | None = None) -> DemoSite:
    data = seeds.load(seed, scale)
    return DemoSite(
        Path(__file__).parent,
        directory,
        title="Tallybook CRM",
        data=data,
        facts=seeds.facts(data),
        populate=lambda db: _populate(db, data, Clock(now).now().date()),
        state=_state,
        routers=[login_pages(), pages.router],
        now=now,
        login_path="/login",
        page_context=lambda visit: pages.CHOICES,
    )


def _populate(db: Database, data: seeds.Data, today: date) -> None:
    def day_of(months_ago: int, day: int) -> date:
        year, month = divmod(today.year * 12 + today.month - 1 - months_ago, 12)
        return date(year, month + 1, day)

    add_user(db, data.account.email, data.account.password, name=data.account.name, role="admin")
    client_ids = {client.name: db.insert("clients", **client.model_dump()) for client in data.clients}
    for invoice in data.invoices:
        issued = day_of(invoice.months_ago, invoice.day)
        number = db.insert(
            "invoices",
            number=invoice.number,
            year=data.year - (today.year - issued.year),
            client_id=client_ids[invoice.client],
            status=invoice.status,
            issued=str(issued),
            due=str(day_of(invoice.months_ago - 1, 15)),
            cents=cents(invoice.total),
        )
        for item in invoice.items:
            db.insert(
                "items", invoice=number, name=item.name, quantity=item.quantity, cents=cents(item.price)
            )
        for paid in invoice.payments:
            db.insert(
                "payments",
                invoice=number,
                date=str(issued),
                reference=paid.reference,
                cents=cents(paid.amount),
            )


def _state(db: Database) -> State:
    items: dict[int, list[Row]] = defaultdict(list)
    for item in db.all("SELECT invoice, name, quantity, cents / 100.0 AS price FROM items ORDER BY id"):
        items[item.pop("invoice")].append(item)
    invoices = db.all(
        "SELECT number AS id, client, status, issued, due, tax_rate, notes, payment_status,"
        " cents / 100.0 AS total, balance / 100.0 AS balance FROM ledger ORDER BY number"
    )
    return {
        "clients": db.all("SELECT * FROM clients ORDER BY id"),
        "invoices": [invoice | {"items": items[invoice["id"]]} for invoice in invoices],
        "payments": db.all("SELECT id, invoice, date, reference, cents / 100.0 AS amount FROM payments"),
    }
