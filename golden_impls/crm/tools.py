"""The CRM's tools. Signed out there are two; signing in brings the rest."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI, Path
from pydantic import SecretStr

from webmcp_sdk import Csrf, webmcp_tool
from webmcp_sdk.demo_sites.crm import entries
from webmcp_sdk.demo_sites.crm.books import Books, CurrentBooks
from webmcp_sdk.demo_sites.kit import CurrentVisit, Row, signed_in, signed_out
from webmcp_sdk.fastapi import WebMCP
from webmcp_sdk.golden_impls.results import PAGE_SIZE, Json, Page, help_on, listing, only, record, stored
from webmcp_sdk.seeds.crm import Status

Number = Annotated[int, Path(description="7 for invoice 7/2031")]

router = APIRouter(prefix="/api")


def install(app: FastAPI, **options: Any) -> WebMCP:
    app.include_router(router)
    return WebMCP(app, csrf=Csrf(cookie="crm_csrf", header="X-CSRF-Token"), login_path="/login", **options)


@router.get("/help")
@webmcp_tool
def ask_site(visit: CurrentVisit, question: str) -> Json:
    """Look up how this CRM works. The help holds no business records."""
    return help_on(question, visit.site.data.help)


@router.post("/session")
@webmcp_tool(when=signed_out, rate_limit="10/minute", navigate="/")
def sign_in(
    visit: CurrentVisit, email: Annotated[str, Body()], password: Annotated[SecretStr, Body()]
) -> Json:
    """Sign in. Tools for clients, invoices and payments then appear."""
    return {"signed_in_as": visit.sign_in(email, password.get_secret_value()).name}


@router.delete("/session")
@webmcp_tool(when=signed_in, idempotent=True, navigate="/login")
def sign_out(visit: CurrentVisit) -> Json:
    """Sign out of the CRM."""
    visit.sign_out()
    return {"signed_out": True}


@router.get("/summary")
@webmcp_tool(when=signed_in)
def get_summary(books: CurrentBooks, period: entries.Period = "month") -> Json:
    """Totals invoiced and received in the current period, and outstanding and overdue from any time."""
    summary = books.summary(period)
    return {name: books.money(cents) for name, cents in summary.pop("sums").items()} | summary


@router.get("/clients")
@webmcp_tool(when=signed_in)
def find_clients(books: CurrentBooks, query: str = "", page: Page = 1) -> Json:
    """Find clients by part of a name or contact detail, or list all. Returns their contact details."""
    total, clients = books.clients(query, size=page * PAGE_SIZE)
    found = listing("clients", clients, page, total)
    return found if total else found | {"total_without_query": books.clients(size=0)[0]}


@router.post("/clients")
@webmcp_tool(when=signed_in, navigate="/customer/{id}")
def create_client(books: CurrentBooks, client: entries.Client) -> Json:
    """Add a new client."""
    return books.add_client(client)


@router.patch("/clients")
@webmcp_tool(when=signed_in, idempotent=True, navigate="/customer/{id}")
def update_client(books: CurrentBooks, client: str, changes: entries.ClientChanges) -> Json:
    """Edit a client, given by their current name. Pass only the details that change."""
    return books.update_client(books.client_id(client), changes)


@router.delete("/clients")
@webmcp_tool(
    when=signed_in, consequential=True, confirm="Delete the client {client} for good?", navigate="/customer"
)
def delete_client(books: CurrentBooks, client: str) -> Json:
    """Delete a client who has no invoices, given by their whole name."""
    return {"deleted": books.delete_client(books.client_id(client, exact=True))["name"]}


@router.get("/invoices")
@webmcp_tool(when=signed_in)
def list_invoices(
    books: CurrentBooks,
    client: str = "",
    status: Status | None = None,
    payment_status: entries.PaymentStatus | None = None,
    page: Page = 1,
) -> Json:
    """List invoices, the latest first, optionally by a client's name or a status."""
    total, invoices = books.invoices(client, status, payment_status, size=page * PAGE_SIZE)
    found = listing("invoices", [_brief(books, one) for one in invoices], page, total)
    return found if total else found | {"total_without_query": books.invoices(size=0)[0]}


@router.get("/invoices/{number}")
@webmcp_tool(when=signed_in)
def get_invoice(books: CurrentBooks, number: Number, page: Page = 1) -> Json:
    """Read an invoice: client, statuses, dates, items, total, balance and payments."""
    return _invoice(books, books.invoice(number), page)


@router.post("/invoices")
@webmcp_tool(when=signed_in, goal=True, navigate="/invoice/read/{number}")
def create_invoice(books: CurrentBooks, invoice: entries.Invoice) -> Json:
    """Create an invoice. The CRM assigns its number and works out the total."""
    return stored(_invoice(books, books.add_invoice(invoice)), "get_invoice")


@router.patch("/invoices/{number}")
@webmcp_tool(when=signed_in, idempotent=True, navigate="/invoice/read/{number}")
def update_invoice(books: CurrentBooks, number: Number, changes: entries.InvoiceChanges) -> Json:
    """Edit an invoice or set its status. Pass only what changes."""
    return stored(_invoice(books, books.update_invoice(number, changes)), "get_invoice")


@router.delete("/invoices/{number}")
@webmcp_tool(
    when=signed_in,
    consequential=True,
    preview="get_invoice",
    confirm="Delete invoice {number} to {client}, of {total}, for good?",
    navigate="/invoice",
)
def delete_invoice(books: CurrentBooks, number: Number) -> Json:
    """Delete an invoice that has no payments."""
    return {"deleted": books.delete_invoice(number)["label"]}


@router.post("/invoices/{number}/payments")
@webmcp_tool(when=signed_in, consequential=True, goal=True, navigate="/invoice/read/{number}")
def record_payment(books: CurrentBooks, number: Number, payment: entries.Payment) -> Json:
    """Record money received against an invoice. Returns the payment and the new balance."""
    invoice = books.add_payment(number, payment)
    return _brief(books, invoice) | {"payment": _payment(books, invoice["payments"][-1])}


# Listed on one page only. As a preview, it works on all of them.
@router.get("/payments/{id}")
@webmcp_tool(when=signed_in, pages="/payment")
def get_payment(books: CurrentBooks, id: int) -> Json:
    """Read a payment, by the id that get_invoice shows."""
    payment = books.payment(id)
    return _payment(books, payment) | {"invoice": payment["label"], "client": payment["client"]}


@router.delete("/payments/{id}")
@webmcp_tool(
    when=signed_in,
    consequential=True,
    preview="get_payment",
    confirm="Delete the {amount} that {client} paid on {date}, against invoice {invoice}, for good?",
    navigate="/invoice/read/{number}",
)
def delete_payment(books: CurrentBooks, id: int) -> Json:
    """Delete a payment, by the id that get_invoice shows."""
    return {"deleted_payment": id} | _brief(books, books.delete_payment(id))


def _invoice(books: Books, invoice: Row, page: int = 1) -> Json:
    details = _brief(books, invoice) | only(invoice, "issued", "tax_rate", "notes")
    items = [only(item, "name", "quantity") | {"price": item["cents"] / 100} for item in invoice["items"]]
    payments = [_payment(books, payment) for payment in invoice["payments"]]
    return record("invoice", details | {"currency": books.currency}, page, items=items, payments=payments)


def _payment(books: Books, payment: Row) -> Json:
    return only(payment, "id", "date", "reference") | {"amount": books.money(payment["cents"])}


def _brief(books: Books, invoice: Row) -> Json:
    brief = only(invoice, "number", "year", "client", "status", "payment_status", "due")
    return brief | {"total": books.money(invoice["cents"]), "balance": books.money(invoice["balance"])}
