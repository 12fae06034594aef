"""The CRM's rules. Only someone who is signed in can open the books."""

from calendar import monthrange
from datetime import date, timedelta
from typing import Annotated

from fastapi import Depends

from webmcp_sdk.demo_sites.crm.entries import (
    MAX_ITEMS,
    Client,
    ClientChanges,
    Invoice,
    InvoiceChanges,
    Item,
    Payment,
    Period,
    cents,
    times,
)
from webmcp_sdk.demo_sites.kit import CurrentVisit, Refused, Row, folded, pick

Page = tuple[int, list[Row]]


class Books:
    def __init__(self, visit: CurrentVisit) -> None:
        visit.require_user()
        self.visit = visit
        self.db = visit.db
        self.today = visit.now.date()
        self.currency: str = visit.site.data.currency

    def money(self, cents: int) -> str:
        return f"{cents / 100:,.2f} {self.currency}"

    def clients(self, query: str = "", *, page: int = 1, size: int) -> Page:
        """The clients that have every part of the query somewhere in their details, newest last."""
        parts = folded(query).split()
        found = [
            client
            for client in self.db.all("SELECT * FROM clients ORDER BY id")
            if all(any(part in folded(client[field]) for field in Client.model_fields) for part in parts)
        ]
        return len(found), found[(page - 1) * size : page * size]

    def client(self, client_id: int) -> Row:
        if found := self.db.one("SELECT * FROM clients WHERE id = ?", client_id):
            return found
        raise Refused("There is no such client. Find them in the list of clients.", 404)

    def client_id(self, name: str, *, exact: bool = False) -> int:
        known = {row["name"]: row["id"] for row in self.db.all("SELECT id, name FROM clients ORDER BY id")}
        found = pick(name, known, "client")
        if exact and found.casefold() != name.strip().casefold():
            raise Refused(f"Give the client's whole name. Did you mean {found}?")
        return int(known[found])

    def add_client(self, client: Client) -> Row:
        with self.db.transaction():
            self._check_name_is_free(client.name)
            return self.client(self.db.insert("clients", **client.model_dump()))

    def update_client(self, client_id: int, changes: Client | ClientChanges) -> Row:
        with self.db.transaction():
            client = self.client(client_id) | changes.model_dump(exclude_none=True)
            self._check_name_is_free(client["name"], client_id)
            self._update("clients", "id", client)
            return client

    def delete_client(self, client_id: int) -> Row:
        with self.db.transaction():
            client = self.client(client_id)
            if count := self.db.value("SELECT count(*) FROM invoices WHERE client_id = ?", client_id):
                raise Refused(f"{client['name']} cannot be deleted while they have invoices ({count}).", 409)
            self.db.run("DELETE FROM clients WHERE id = ?", client_id)
            return client

    def invoices(
        self,
        client: str = "",
        status: str | None = None,
        payment_status: str | None = None,
        *,
        page: int = 1,
        size: int,
    ) -> Page:
        """Invoices, the latest first. A filter that is empty keeps all."""
        filters = {
            "client_id": client and self.client_id(client),
            "status": status,
            "payment_status": payment_status,
        }
        chosen = {column: value for column, value in filters.items() if value}
        rows = "ledger WHERE " + " AND ".join(["true", *(f"{column} = ?" for column in chosen)])
        return self._page(
            f"SELECT * FROM {rows} ORDER BY issued DESC, number DESC", page, size, *chosen.values()
        )

    def invoice(self, number: int) -> Row:
        if not (invoice := self.db.one("SELECT * FROM ledger WHERE number = ?", number)):
            latest = ", ".join(row["label"] for row in self.invoices(size=5)[1])
            hint = f"The latest are: {latest}." if latest else "There are none yet."
            raise Refused(f"There is no invoice {number}. {hint}", 404)
        items = self.db.all("SELECT name, quantity, cents FROM items WHERE invoice = ? ORDER BY id", number)
        return invoice | {
            "items": [item | {"amount": times(item["quantity"], item["cents"])} for item in items],
            "payments": self.db.all("SELECT * FROM payments WHERE invoice = ? ORDER BY id", number),
        }

    def add_invoice(self, invoice: Invoice) -> Row:
        with self.db.transaction():
            columns = self._columns(invoice)
            number = self.db.insert("invoices", year=(invoice.issued or self.today).year, **columns)
            return self._set_items(number, invoice.items)

    def update_invoice(self, number: int, changes: Invoice | InvoiceChanges) -> Row:
        with self.db.transaction():
            old = self.invoice(number)
            items = [item | {"price": item["cents"] / 100} for item in old["items"]]
            invoice = Invoice.model_validate(old | {"items": items} | changes.model_dump(exclude_none=True))
            columns = self._columns(invoice)
            if columns["cents"] < old["paid"]:
                paid = self.money(old["paid"])
                raise Refused(f"The total cannot be less than the {paid} paid. Delete a payment first.", 409)
            self._update("invoices", "number", columns | {"number": number})
            return self._set_items(number, invoice.items)

    def delete_invoice(self, number: int) -> Row:
        with self.db.transaction():
            invoice = self.invoice(number)
            if invoice["payments"]:
                raise Refused(
                    f"Invoice {invoice['label']} has payments. Delete them first, or cancel it.", 409
                )
            self.db.run("DELETE FROM invoices WHERE number = ?", number)
            return invoice

    def payments(self, *, page: int = 1, size: int) -> Page:
        rows = "payments.*, label, client, status FROM payments JOIN ledger ON number = invoice"
        return self._page(f"SELECT {rows} ORDER BY date DESC, id DESC", page, size)

    def payment(self, payment_id: int) -> Row:
        """A payment, with its invoice's label and client."""
        rows = "payments.*, label, client FROM payments JOIN ledger ON number = invoice"
        if found := self.db.one(f"SELECT {rows} WHERE id = ?", payment_id):
            return found
        raise Refused(f"There is no payment {payment_id}. Each invoice lists its own.", 404)

    def add_payment(self, number: int, payment: Payment) -> Row:
        """Record a payment, and return its invoice."""
        with self.db.transaction():
            invoice = self.invoice(number)
            name, reference = f"Invoice {invoice['label']}", payment.reference
            if invoice["void"]:
                raise Refused(f"{name} is {invoice['status']}, so it takes no payments.", 409)
            if reference and any(reference == earlier["reference"] for earlier in invoice["payments"]):
                raise Refused(f"{name} already has a payment with the reference {reference}.", 409)
            if cents(payment.amount) > invoice["balance"]:
                raise Refused(
                    f"{name} has {self.money(invoice['balance'])} left to pay. Pay no more than that.", 409
                )
            day = str(payment.date or self.today)
            self.db.insert(
                "payments", invoice=number, date=day, reference=reference, cents=cents(payment.amount)
            )
            return self.invoice(number)

    def delete_payment(self, payment_id: int) -> Row:
        """Delete a payment, and return its invoice."""
        with self.db.transaction():
            number = self.payment(payment_id)["invoice"]
            self.db.run("DELETE FROM payments WHERE id = ?", payment_id)
            return self.invoice(number)

    def summary(self, period: Period) -> Row:
        """What was invoiced and received in this calendar period, and what is owed from any time."""
        today = self.today
        monday = today - timedelta(today.weekday())
        first, last = {
            "week": (monday, monday + timedelta(6)),
            "month": (today.replace(day=1), today.replace(day=monthrange(today.year, today.month)[1])),
            "year": (date(today.year, 1, 1), date(today.year, 12, 31)),
        }[period]
        sums = self.db.all(
            "SELECT total(cents) FILTER (WHERE issued BETWEEN ?1 AND ?2) AS invoiced,"
            " total(cents) FILTER (WHERE issued BETWEEN ?1 AND ?2 AND status = 'draft')"
            " AS drafts_in_invoiced,"
            " (SELECT total(payments.cents) FROM payments JOIN invoices ON number = invoice"
            "  WHERE date BETWEEN ?1 AND ?2 AND status != 'refunded') AS received,"
            " total(balance) AS outstanding, total(balance) FILTER (WHERE due < ?3) AS overdue,"
            " total(balance) FILTER (WHERE status = 'draft') AS drafts_in_outstanding"
            " FROM ledger WHERE NOT void",
            *map(str, (first, last, today)),
        )[0]
        return {"from": first, "to": last, "sums": {name: int(total) for name, total in sums.items()}}

    def _check_name_is_free(self, name: str, client_id: int | None = None) -> None:
        if self.db.one("SELECT id FROM clients WHERE name = ? AND id IS NOT ?", name, client_id):
            raise Refused(f"There is already a client named {name}. Edit that one, or use another name.", 409)

    def _columns(self, invoice: Invoice) -> Row:
        issued = invoice.issued or self.today
        due = invoice.due or issued + timedelta(30)
        if due < issued:
            raise Refused(f"The due date, {due}, is before the issue date, {issued}. Choose a later one.")
        if not 0 < len(invoice.items) <= MAX_ITEMS:
            raise Refused(f"An invoice needs 1 to {MAX_ITEMS} items, and this has {len(invoice.items)}.")
        subtotal = sum(times(item.quantity, cents(item.price)) for item in invoice.items)
        return invoice.model_dump(include={"status", "tax_rate", "notes"}) | {
            "client_id": self.client_id(invoice.client),
            "issued": str(issued),
            "due": str(due),
            "cents": subtotal + times(subtotal / 100, invoice.tax_rate),
        }

    def _set_items(self, number: int, items: list[Item]) -> Row:
        self.db.run("DELETE FROM items WHERE invoice = ?", number)
        for item in items:
            self.db.insert(
                "items", invoice=number, name=item.name, quantity=item.quantity, cents=cents(item.price)
            )
        return self.invoice(number)

    def _update(self, table: str, key: str, row: Row) -> None:
        values = {column: value for column, value in row.items() if column != key}
        columns = ", ".join(f"{column} = ?" for column in values)
        self.db.run(f"UPDATE {table} SET {columns} WHERE {key} = ?", *values.values(), row[key])

    def _page(self, sql: str, page: int, size: int, *values: object) -> Page:
        total = self.db.value(f"SELECT count(*) FROM ({sql})", *values)
        return total, self.db.all(f"{sql} LIMIT ? OFFSET ?", *values, size, (page - 1) * size)


CurrentBooks = Annotated[Books, Depends()]
