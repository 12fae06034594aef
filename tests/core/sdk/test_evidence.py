"""What an adapter's evidence and the earlier hops of a call make of a response."""

import json
from types import SimpleNamespace

import pytest

from tests.core.sdk.apps import unconfirmed
from webmcp_sdk._core.declare.definition import define_tool
from webmcp_sdk._core.declare.tool import Endpoint, Input
from webmcp_sdk._core.http import Request
from webmcp_sdk._core.results.answers import answer_for
from webmcp_sdk._core.results.exchange import Exchange, FrameworkFacts
from webmcp_sdk._core.results.response import Response

SETTINGS = SimpleNamespace(
    login_paths=("/login", "/staff/login"), csrf=None, ignore_cookies=(), max_result_chars=16_000
)
PAGE = b"<!doctype html><p class=done>Hello"


def answer(location=None, status=None, body=PAGE, hop=0, has_succeeded=False, options=None, **facts):
    endpoint = Endpoint("POST", "/add", [Input("form", "qty", {"type": "integer"}, True)])
    options = {"name": "add", "description": "Add.", "rename": {"quantity": "qty"}, **(options or {})}
    tool = define_tool(endpoint, None, options)
    request = Request("GET" if hop else "POST", "", "/add", b"", [(b"cookie", b"session=wren")])
    headers = [(b"location", location.encode())] if location else [(b"content-type", b"text/html")]
    response = Response(status or (302 if location else 200), headers)
    response.add(body, False)
    seen = FrameworkFacts(**{"reached": True} | facts)
    made = answer_for(response, Exchange(tool, request, SETTINGS, hop, has_succeeded, seen))
    return made, json.loads(made.text)


@pytest.mark.parametrize("location", [None, "/basket"])
def test_a_forms_errors_are_a_failure_and_an_error_message_is_not(location):
    made, result = answer(location, field_errors={"qty": ["Too many."], "": ["Try again."]})
    assert (made.code, made.outcome, made.invalid_arguments) == ("invalid_arguments", "failed", ("quantity",))
    assert result["error"] == "quantity: Too many; Try again."
    made, result = answer(location, errors=["Sold out"])
    assert (made.outcome, result.get("extra", result)["messages"]) == ("unconfirmed", ["Sold out"])


@pytest.mark.parametrize(
    ("given", "outcome", "rule"),
    [
        ({"location": "/x", "valid_form": True, "messages": ["Saved"]}, "ok", "valid_form"),
        ({"location": "/x", "valid_form": True, "warnings": ["Late"]}, "unconfirmed", "refusal_sign"),
        ({"location": "/x", "valid_form": True, "errors": ["Deleted"]}, "unconfirmed", "refusal_sign"),
        ({"location": "/x", "valid_form": True, "raised": KeyError()}, "unconfirmed", "no_evidence"),
        ({"location": "/login", "valid_form": True}, "unknown", "sign_in"),
        ({"valid_form": True}, "unconfirmed", "no_evidence"),
        ({"status": 204, "body": b"", "errors": ["Sold out"]}, "unconfirmed", "refusal_sign"),
        ({"location": "/x", "rolled_back": True, "options": {"success": "redirect"}}, "failed", "rollback"),
        ({"location": "/x", "reached": False}, "failed", "not_reached"),
        ({"location": "/x", "errors": ["Empty"], "options": {"read_only": True}}, "failed", "error_message"),
    ],
)
def test_the_frameworks_report_decides(given, outcome, rule):
    made, _ = answer(**given)
    assert (made.outcome, made.rule) == (outcome, rule)


def test_success_wins_and_messages_reach_the_result():
    made, result = answer("/basket", options={"success": "redirect"}, errors=["No mail"], messages=["Added"])
    assert (made.flags, result["extra"]) == (("redirect", "settled"), {"messages": ["No mail", "Added"]})
    assert answer(messages=["Added"])[1]["messages"] == ["Added"]


def test_a_landing_pages_leftovers_do_not_count():
    assert unconfirmed(answer(hop=1, errors=["Old"], field_errors={"qty": ["Old"]})[1]) == {
        "page": "/add",
        "text": "Hello",
    }


@pytest.mark.parametrize(
    ("given", "flags"),
    [
        ({"location": "/x"}, ("redirect",)),
        ({"location": "/x", "options": {"errors": ".error"}}, ("redirect", "open")),
        ({"location": "/x", "options": {"success": "redirect"}, "status": 307}, ("redirect", "open")),
        ({"location": "/x", "options": {"success": "redirect"}, "reached": False}, ("redirect", "open")),
        ({"location": "/login", "hop": 1, "has_succeeded": True}, ("redirect", "settled")),
        (
            {"location": "/x", "options": {"errors": ".error"}, "valid_form": True},
            ("redirect", "open", "valid"),
        ),
        ({"options": {"success": ".done"}}, ("page",)),
        ({}, ("page", "stay")),
        ({"body": b"<li>Milk</li>"}, ("page",)),
    ],
)
def test_flags(given, flags):
    assert answer(**given)[0].flags == flags


@pytest.mark.parametrize("status", [200, 404, 500])
def test_a_settled_call_stays_a_success(status):
    made, result = answer(status=status, hop=1, has_succeeded=True, options={"errors": ".done"})
    assert (made.outcome, result["page"]) == ("ok", "/add")


@pytest.mark.parametrize(
    ("facts", "outcome"),
    [({}, "unknown"), ({"reached": False}, "failed"), ({"raised": PermissionError()}, "failed")],
)
def test_a_guards_redirect_to_sign_in_is_a_refusal_also_with_a_session(facts, outcome):
    assert answer("/staff/login", **facts)[0].outcome == outcome
