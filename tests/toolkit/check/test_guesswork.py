"""The rules for what a model has to guess."""

import pytest
from pydantic import BaseModel

from tests.toolkit.check.running import check, sdk_app
from webmcp_sdk import webmcp_tool


def takes(**properties):
    return {"input": {"type": "object", "properties": properties, "required": list(properties)}}


def may_take(**properties):
    return {"input": {"type": "object", "properties": properties}}


NUMBER, PAYERS = {"type": "number"}, {"type": "string", "enum": ["Ada", "Bo"]}
CASES = {
    "add_a": ("write-returns-nothing", {"result": "{saved: `true`}"}),
    "add_b": (None, {"result": "{saved: `true`, id: id}"}),
    "delete_c": (None, {"result": "{deleted: `true`}"}),
    "add_d": ("amount-without-currency", takes(amount={"type": "string"})),
    "add_e": ("amount-without-currency", takes(line={"type": "object", "properties": {"unitPrice": NUMBER}})),
    "add_f": (None, takes(amount=NUMBER | {"description": "EUR"})),
    "add_g": (None, takes(amount=NUMBER, currency={"type": "string"})),
    "add_h": (None, takes(amount=NUMBER | {"description": "In grams."}, price_cents=NUMBER)),
    "add_i": ("id-without-source", takes(bill_id=NUMBER | {"description": "The bill's id."})),
    "add_j": (None, takes(bill_id=NUMBER | {"description": "See list_bills."})),
    "add_k": (None, takes(bill_id=NUMBER) | {"pages": "/bills/{bill_id}"}),
    "add_l": (None, takes(payer_id=PAYERS, paid={"type": "boolean"})),
    "add_m": ("unstated-default", may_take(payer=PAYERS)),
    "add_n": (None, may_take(payer=PAYERS | {"default": "Ada"}, notes={"type": "string"})),
    "add_o": (None, may_take(payer=PAYERS | {"description": "Default: whoever paid last."})),
    "edit_p": (None, may_take(payer=PAYERS)),
    "sign_in": ("silent-sign-in", {"when": lambda: True}),
    "log_in": (None, {"description": "Sign in. Tools for bills then appear."}),
    "delete_q": (
        "confirmation-without-name",
        takes(id={"description": "From list_bills."}) | {"confirm": "Delete {id}?"},
    ),
    "delete_r": (None, takes(title={"type": "string"}) | {"confirm": "Delete {title}?"}),
}


class Acknowledgement(BaseModel):
    success: bool


@pytest.fixture(scope="module")
def findings():
    app, webmcp = sdk_app()
    for name, (_, options) in CASES.items():
        path = f"/{name}"
        app.router.add_route(path, lambda request: None, ["POST"])
        webmcp.expose("POST", path, name=name, **{"description": "Keep the books.", **options})

    @app.post("/notes")
    @webmcp_tool
    def add_note(text: str) -> Acknowledgement:
        """Keep a note."""

    @app.get("/bills")
    @webmcp_tool
    def list_bills():
        """List all bills."""
        return {"total": 1, "bills": [{"what": "Paint", "amount": "24.00"}]}

    @app.get("/prices")
    @webmcp_tool
    def list_prices():
        """List all prices."""
        return {"currency": "EUR", "prices": [{"price": 24}]}

    return [(one["tool"], one["rule"]) for one in check(app, "--call")["findings"]]


def test_each_mistake_breaks_its_rule_and_its_remedy_breaks_none(findings):
    expected = [(name, rule) for name, (rule, _) in CASES.items() if rule]
    expected += [("add_note", "write-returns-nothing"), ("list_bills", "amount-without-currency")]
    assert sorted(findings) == sorted(expected)
