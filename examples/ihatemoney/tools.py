"""All that an owner adds to ihatemoney."""

from flask import session
from host import app
from ihatemoney.forms import AuthenticationForm, get_billform_for
from ihatemoney.models import Project

from webmcp_sdk.flask import WebMCP

webmcp = WebMCP(app, login_path="/authenticate")


def project(request):
    return next((Project.query.get(name) for name in session.get("projects", ())), None)


def bill_form(request):
    form, currency = get_billform_for(project(request)), project(request).default_currency
    form.amount.description = "The project has no currency." if currency == "XXX" else f"In {currency}."
    return form


def new_bill_form(request):
    form = bill_form(request)
    form.date.description = "Default: today."
    form.payer.description = "Default: whoever paid the last bill that this user added, if any."
    form.payed_for.description = "Default: those of the last bill that this user added, or else everyone."
    return form


def with_ids(found):
    """The page shows a bill's id only at the end of its link."""
    return {"bills": [bill | {"id": int(bill["id"].rpartition("/")[2])} for bill in found["bills"]]}


# fmt: off
IN_PROJECT = {"when": project, "pages": ["/{project_id}/", "/{project_id}/*"]}
BILLS = {"extract": {"bills": {"each": "#bill_table tbody tr", "date": "td", "payer": "td:nth-child(2)",
                               "what": "td:nth-child(3)", "for": "td:nth-child(4)",
                               "amount": "td:nth-child(5)", "id": "a.edit@href"}}, "result": with_ids}
BILL = {"hide": ["original_currency", "bill_type", "external_link"], "success": "redirect", **BILLS}

webmcp.expose("POST", "main.authenticate", name="sign_in", input=AuthenticationForm, rename={"project": "id"},
              description="Open a project with its code. Tools for its bills and balances then appear.",
              success="redirect", result="{ok: `true`}", navigate="/{project}/",
              when=lambda request: not project(request))
webmcp.expose("GET", "main.list_bills", description="List the latest bills.", **BILLS, **IN_PROJECT)
webmcp.expose("GET", "main.list_bills", name="get_balances", description="Say who owes (-) or is owed.",
              extract={"balances": {"each": "[id^=bal-member]", "name": "td", "balance": ".balance-value"}},
              **IN_PROJECT)
webmcp.expose("POST", "main.add_bill",
              description="Add a bill: give at least what, amount and payer. Returns the latest bills.",
              input=new_bill_form, form_page="/{project_id}/add", goal=True, **BILL, **IN_PROJECT)
webmcp.expose("POST", "main.edit_bill", input=bill_form,
              description="Change a bill, by the id that list_bills gives. What you leave out stays.",
              form_page="/{project_id}/edit/{bill_id}", **BILL, **IN_PROJECT)
# fmt: on
