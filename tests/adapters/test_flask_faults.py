"""The fault test's short form, on Flask under gunicorn."""

from contextlib import closing

import pytest
from flask import Flask, abort, jsonify, request

from tests.core.once.fault_run import run_faults
from tests.core.once.members_shop import NOT_FOR_CACHES, PAGE, session_for, visitor_of
from tests.core.once.scenarios import FAULTS, plan_scenarios
from tests.core.once.stores import STORES
from tests.core.once.workers import Site, under_gunicorn
from webmcp_sdk import webmcp_tool
from webmcp_sdk.flask import WebMCP

ITEM = {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]}


def build(order_log, **settings):
    app = Flask(__name__)
    WebMCP(app, **settings)
    app.get("/")(lambda: PAGE)

    def signed_in():
        return visitor_of(request.cookies.get("session")) or abort(401)

    @app.post("/session")
    def sign_in_or_out():
        response = jsonify({})
        if visitor := request.args.get("visitor"):
            response.set_cookie("session", session_for(visitor))
        else:
            response.delete_cookie("session")
        return response

    @app.post("/order")
    @webmcp_tool(description="Order an item.", input=ITEM, send="query")
    def order():
        item, visitor = request.args["item"], signed_in()
        order_log.pass_through_blocking(item, "before")
        receipt = order_log.add(item, visitor)
        order_log.pass_through_blocking(item, "after")
        response = jsonify(receipt=receipt, visitor=visitor)
        response.set_cookie("session", session_for(visitor))
        return response

    @app.get("/list_orders")
    @webmcp_tool(description="List the visitor's orders of an item.", input=ITEM)
    def list_orders():
        visitor = signed_in()
        return {
            "receipts": order_log.orders(request.args["item"], visitor),
            "visitor": visitor,
        }, NOT_FOR_CACHES

    return app


@pytest.mark.slow
def test_no_fault_repeats_or_misreports_an_order(tmp_path, native_browser):
    with closing(Site(tmp_path, STORES["sqlite"](tmp_path), build, under_gunicorn)) as site:
        run = run_faults(site, native_browser, plan_scenarios(1, 3 * len(FAULTS)))
    assert not run.violations()
    assert run.injected.total() > 2 * len(FAULTS)
