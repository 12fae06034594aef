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
    return get_billform_for(project(request))


def with_ids(found):
    """The page shows a bill's id only at the end of its link."""
    return {"bills": [bill | {"id": int(bill["id"].rpartition("/")[2])} for bill in found["bills"]]}


# fmt: off
IN_PROJECT = {"when": project, "pages": ["/{project_id}/", "/{project_id}/*"]}
BILL = {"input": bill_form, "hide": ["original_currency", "bill_type", "external_link"],
        "success": "redirect", "result": "{saved: `true`}"}

webmcp.expose("POST", "main.authenticate", name="sign_in", description="Open a project with its code.",
              input=AuthenticationForm, success="redirect", result="{ok: `true`}", navigate="/{id}/",
              when=lambda request: not project(request))
webmcp.expose("GET", "main.list_bills", description="List the latest bills.", **IN_PROJECT,
              extract={"bills": {"each": "#bill_table tbody tr", "date": "td", "payer": "td:nth-child(2)",
                                 "what": "td:nth-child(3)", "for": "td:nth-child(4)",
                                 "amount": "td:nth-child(5)", "id": "a.edit@href"}}, result=with_ids)
webmcp.expose("GET", "main.list_bills", name="get_balances", description="Say who owes (-) or is owed.",
              extract={"balances": {"each": "[id^=bal-member]", "name": "td", "balance": ".balance-value"}},
              **IN_PROJECT)
webmcp.expose("POST", "main.add_bill", description="Add a bill.", form_page="/{project_id}/add",
              goal=True, **BILL, **IN_PROJECT)
webmcp.expose("POST", "main.edit_bill", description="Change a bill. What you leave out stays.",
              form_page="/{project_id}/edit/{bill_id}", **BILL, **IN_PROJECT)
# fmt: on
