"""The CRM's pages."""

from typing import Annotated, get_args

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from webmcp_sdk.demo_sites.crm.books import Books, CurrentBooks, Page
from webmcp_sdk.demo_sites.crm.entries import MAX_ITEMS, Client, Invoice, Item, Payment, PaymentStatus, Period
from webmcp_sdk.demo_sites.kit import CurrentEditForm, CurrentVisit, Row
from webmcp_sdk.seeds.crm import Status

PAGE_SIZE = 15
CHOICES = {
    "statuses": get_args(Status),
    "payment_statuses": get_args(PaymentStatus),
    "periods": get_args(Period),
}
PageNumber = Annotated[int, Query(ge=1)]

router = APIRouter()


async def _typed_invoice(request: Request) -> Invoice:
    """The form has a row for each item, and spare rows. One with no name and no price is left out."""
    form = await request.form()
    rows = (
        {name: form.get(f"{name}_{row}", "") for name in Item.model_fields} for row in range(1, MAX_ITEMS + 1)
    )
    filled = {name: value for name, value in form.items() if value or name == "notes"}
    try:
        return Invoice.model_validate(
            {**filled, "items": [row for row in rows if row["name"] or row["price"]]}
        )
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


TypedInvoice = Annotated[Invoice, Depends(_typed_invoice)]


@router.get("/")
def dashboard(books: CurrentBooks, period: Period = "month") -> Response:
    _, latest = books.invoices(size=5)
    return books.visit.render("dashboard.html", period=period, summary=books.summary(period), rows=latest)


@router.get("/about")
def about(visit: CurrentVisit) -> Response:
    return visit.render("about.html")


@router.get("/customer")
def clients(books: CurrentBooks, q: str = "", page: PageNumber = 1) -> Response:
    return _listing(books, "clients.html", books.clients(q, page=page, size=PAGE_SIZE), page)


@router.get("/customer/create")
def new_client(books: CurrentBooks) -> Response:
    return books.visit.render("client.html", client={})


@router.post("/customer/create")
def add_client(books: CurrentBooks, client: Annotated[Client, Form()]) -> Response:
    return books.visit.redirect(f"/customer/{books.add_client(client)['id']}", "Client added.")


@router.get("/customer/{client_id}")
def client(books: CurrentBooks, client_id: int) -> Response:
    found = books.client(client_id)
    _, latest = books.invoices(found["name"], size=5)
    return books.visit.render("client.html", client=found, rows=latest)


@router.post("/customer/{client_id}")
def update_client(
    books: CurrentBooks, client_id: int, client: Annotated[Client, Form()], form: CurrentEditForm
) -> Response:
    with books.db.transaction():
        form.refuse_if_stale(books.client(client_id))
        books.update_client(client_id, client)
    return books.visit.redirect(f"/customer/{client_id}", "Client saved.")


@router.post("/customer/{client_id}/delete")
def delete_client(books: CurrentBooks, client_id: int) -> Response:
    return books.visit.redirect("/customer", f"Deleted {books.delete_client(client_id)['name']}.")


@router.get("/invoice")
def invoices(
    books: CurrentBooks, client: str = "", status: str = "", payment_status: str = "", page: PageNumber = 1
) -> Response:
    found = books.invoices(client, status, payment_status, page=page, size=PAGE_SIZE)
    return _listing(books, "invoices.html", found, page)


@router.get("/invoice/create")
def new_invoice(books: CurrentBooks, client: str = "") -> Response:
    return _invoice_form(books, {"client": client, "issued": books.today, "items": []})


@router.post("/invoice/create")
def add_invoice(books: CurrentBooks, invoice: TypedInvoice) -> Response:
    return _show(books, books.add_invoice(invoice), "Invoice created.")


@router.get("/invoice/read/{number}")
def invoice(books: CurrentBooks, number: int) -> Response:
    found = books.invoice(number)
    return books.visit.render("invoice.html", invoice=found, client=books.client(found["client_id"]))


@router.get("/invoice/update/{number}")
def edit_invoice(books: CurrentBooks, number: int) -> Response:
    return _invoice_form(books, books.invoice(number))


@router.post("/invoice/update/{number}")
def update_invoice(
    books: CurrentBooks, number: int, invoice: TypedInvoice, form: CurrentEditForm
) -> Response:
    with books.db.transaction():
        form.refuse_if_stale(_invoice_fields(books.invoice(number)))
        saved = books.update_invoice(number, invoice)
    return _show(books, saved, "Invoice saved.")


@router.post("/invoice/delete/{number}")
def delete_invoice(books: CurrentBooks, number: int) -> Response:
    return books.visit.redirect("/invoice", f"Deleted invoice {books.delete_invoice(number)['label']}.")


@router.get("/invoice/pay/{number}")
def new_payment(books: CurrentBooks, number: int) -> Response:
    return books.visit.render("pay.html", invoice=books.invoice(number), today=books.today)


@router.post("/invoice/pay/{number}")
def add_payment(books: CurrentBooks, number: int, payment: Annotated[Payment, Form()]) -> Response:
    return _show(books, books.add_payment(number, payment), "Payment recorded.")


@router.get("/payment")
def payments(books: CurrentBooks, page: PageNumber = 1) -> Response:
    return _listing(books, "payments.html", books.payments(page=page, size=PAGE_SIZE), page)


@router.post("/payment/delete/{payment_id}")
def delete_payment(books: CurrentBooks, payment_id: int) -> Response:
    return _show(books, books.delete_payment(payment_id), "Payment deleted.")


def _listing(books: Books, template: str, found: Page, page: int) -> Response:
    total, rows = found
    return books.visit.render(template, rows=rows, total=total, page=page, size=PAGE_SIZE)


def _invoice_form(books: Books, invoice: Row) -> Response:
    _, suggested = books.clients(size=100)
    rows = min(len(invoice["items"]) + 3, MAX_ITEMS)
    editing = _invoice_fields(invoice) if "number" in invoice else None
    return books.visit.render(
        "invoice_form.html", invoice=invoice, editing=editing, clients=suggested, item_rows=rows
    )


def _invoice_fields(invoice: Row) -> Row:
    """The invoice by the names of its form's fields, with the spare rows."""
    fields = {name: invoice[name] for name in Invoice.model_fields if name != "items"}
    for row in range(1, MAX_ITEMS + 1):
        fields |= {f"name_{row}": "", f"quantity_{row}": 1, f"price_{row}": ""}
    for row, item in enumerate(invoice["items"], 1):
        fields |= {
            f"name_{row}": item["name"],
            f"quantity_{row}": item["quantity"],
            f"price_{row}": item["cents"] / 100,
        }
    return fields


def _show(books: Books, invoice: Row, message: str) -> Response:
    return books.visit.redirect(f"/invoice/read/{invoice['number']}", message)
