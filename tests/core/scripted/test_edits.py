"""An edit with a lookup loses nothing. Each test runs in Chromium and through ToolClient."""

import json
from decimal import Decimal

import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from flask import Flask, redirect, request
from pydantic import BaseModel, ConfigDict

from tests.core.scripted.site import takes
from tests.core.sdk.apps import failed
from webmcp_sdk import ToolDefinitionError
from webmcp_sdk.fastapi import WebMCP as FastAPIWebMCP
from webmcp_sdk.flask import WebMCP
from webmcp_sdk.testing import ToolClient

RECORD = """{"name": "Ann", "phone": "555", "notes": "Old", "fax": null, "api_key": "sk-9f8e7d6c5b4a",
  "address": {"city": "Ely", "zip": "CB7"}, "ext_id": 9007199254740993, "code": "9007199254740993",
  "rates": [0.1, 0.10000000000000000001, 1.50]}"""
ADDRESS = {"type": "object", "properties": {"city": {"type": "string"}, "zip": {"type": "string"}}}
FIELDS = takes(
    name={"type": "string", "default": ""},
    phone={"type": ["string", "null"], "default": None},
    notes="string",
)
BODY = {"name": "{name}", "phone": "{phone}", "notes": "{notes}"}
NUMBERS = {
    "id": "{lookup.ext_id}",
    "code": "{lookup.code}",
    "rates": "{lookup.rates}",
    "t": "#{lookup.rates.1}",
}


class Fields(BaseModel):
    name: str = ""
    phone: str | None = None


READS = {
    "read": {"route": "GET /moved"},
    "read_same": {"route": "GET /contact"},
    "read_wrapped": {"route": "GET /wrapped"},
    "read_shaped": {"route": "GET /wrapped", "result": "merge(data, {top: max(data.rates)})"},
    "read_lean": {"route": "GET /contact", "result": "{name: name, phone: phone}"},
    "read_moved": {"route": "GET /moved"},
}
EDITS = {
    "put": {"input": FIELDS, "body": BODY},
    "post": {"method": "POST", "input": FIELDS, "body": BODY},
    "patch": {"method": "PATCH", "input": FIELDS, "body": BODY},
    "post_model": {"method": "POST", "input": Fields},
    "put_plain": {"input": FIELDS, "rename": {"remarks": "notes"}},
    "put_placed": {
        "input": takes(who="string", town="string", address=ADDRESS, extra="string"),
        "body": {"name": "{who}", "address": {"city": "{town}"}, "home": "{address}", "extra": "{extra}"},
    },
    "put_wrapped": {"lookup": "read_wrapped", "input": FIELDS, "body": BODY | {"fax": "{lookup.data.fax}"}},
    "put_blind": {"lookup": "read_wrapped", "input": FIELDS, "body": BODY},
    "put_lean": {"lookup": "read_lean", "input": FIELDS, "body": BODY},
    "put_all": {
        "lookup": "read_moved",
        "input": takes(name="string", city="string"),
        "body": {"...": "{lookup}", "name": "{name}", "address": {"city": "{city}"}},
    },
    "put_same": {"lookup": "read_same", "body": {"name": "{name}", "address": {"city": "{city}"}}},
    "put_same_plain": {"lookup": "read_same", "input": takes(name="string")},
    "put_same_wrapped": {"lookup": "read_same", "body": {"contact": {"name": "{name}"}}},
    "put_same_by_id": {
        "lookup": "read_same",
        "unchanged": ["code"],
        "body": {"name": "{name}", "address_id": "{address}", "rate": "{lookup.rates.0}"},
    },
    "put_only": {"lookup": "read_same", "body": {"...": None, "name": "{name}"}},
    "post_same": {"method": "POST", "lookup": "read_same", "body": {"name": "{name}"}},
    "put_no_record": {"body": {"...": "{lookup.fax}", "name": "{name}"}},
    "put_numbers": {"body": NUMBERS},
    "put_shaped_numbers": {"lookup": "read_shaped", "body": NUMBERS},
    "put_form_numbers": {"send": "form", "body": NUMBERS},
}


def parsed(text):
    return json.loads(text, parse_float=Decimal)


class Contacts:
    def __init__(self, edits=EDITS):
        self.app = app = Flask(__name__)
        self.received, as_json = [], {"Content-Type": "application/json"}
        app.add_url_rule("/", "home", lambda: "<!doctype html><title>Contacts</title>")
        app.add_url_rule("/contact", "read", lambda: (RECORD, as_json))
        app.add_url_rule("/wrapped", "wrapped", lambda: (f'{{"data": {RECORD}}}', as_json))
        app.add_url_rule("/moved", "moved", lambda: redirect("/contact"))
        app.add_url_rule("/contact", "write", self._write, methods=["PUT", "POST", "PATCH"])
        webmcp = WebMCP(app)
        for name, options in READS.items():
            webmcp.expose(*options["route"].split(), name=name, result=options.get("result"))
        for name, given in edits.items():
            options = {"method": "PUT", "lookup": "read"} | given
            webmcp.expose(options.pop("method"), "/contact", name=name, **options)

    def _write(self):
        self.received.append(request.form.to_dict(flat=False) or parsed(request.data))
        return {"saved": True}


@pytest.fixture
def site():
    return Contacts()


@pytest.fixture
def sent(agent, site):
    def call(tool, **arguments):
        assert agent.call(tool, **arguments) == {"saved": True}
        return site.received.pop()

    return call


def test_an_argument_that_was_left_out_keeps_the_records_value(sent):
    whole = {"name": "Ann", "phone": "555", "notes": "Old"}
    assert sent("put") == sent("put_plain") == whole
    assert sent("put", name="", phone=None) == {"name": "", "phone": None, "notes": "Old"}
    assert sent("post") == sent("patch") == sent("post_model") == {"name": "Ann", "phone": "555"}
    assert sent("put_wrapped", phone="556") == whole | {"phone": "556", "fax": None}
    assert sent("put_placed", address={"city": "Rye"}) == {
        "name": "Ann",
        "address": {"city": "Ely"},
        "home": {"city": "Rye", "zip": "CB7"},
    }


def test_a_put_whose_lookup_lacks_the_record_is_refused(agent, site, sent):
    for tool, lacking in (("put_blind", "phone"), ("put_no_record", "fax"), ("put_lean", "notes")):
        refused = agent.call(tool, name="Bo")
        assert failed(refused) == ("unavailable", "not_dispatched")
        assert f"gave no {lacking}" in refused["error"]
    assert site.received == []
    assert sent("put_lean", notes="New") == {"name": "Ann", "phone": "555", "notes": "New"}
    whole = {"name": "Bo", "phone": "556", "notes": "New"}
    assert sent("put_blind", **whole) == whole


def test_a_body_may_start_from_the_lookups_record(sent):
    assert sent("put_all", name="Bo") == parsed(RECORD) | {"name": "Bo"}
    assert sent("put_all", city="Rye") == parsed(RECORD) | {"address": {"city": "Rye", "zip": "CB7"}}


def test_a_put_keeps_the_fields_that_its_tool_does_not_list(sent):
    changed = parsed(RECORD) | {"name": "Bo"}
    assert sent("put_same", name="Bo", city="Rye") == changed | {"address": {"city": "Rye", "zip": "CB7"}}
    assert sent("put_same_plain", name="Bo") == changed
    assert sent("put_same_wrapped", name="Bo") == {"contact": changed}
    assert sent("put_only", name="Bo") == sent("post_same", name="Bo") == {"name": "Bo"}


def test_a_field_that_the_body_gives_in_another_shape_is_not_sent_twice(sent):
    body = sent("put_same_by_id", name="Bo", address="7", code="9007199254740993")
    assert body.keys() == parsed(RECORD).keys() - {"address", "rates", "code"} | {"address_id", "rate"}


@pytest.mark.parametrize("caller", ["script", "ToolClient"])
@pytest.mark.parametrize("options", [{"body": {"name": "{name}"}}, {"hide": ["tags", "password"]}])
def test_a_typed_endpoint_gets_back_only_the_fields_that_it_takes(open_tab, caller, options):
    class Contact(BaseModel):
        model_config = ConfigDict(extra="forbid")
        name: str
        tags: list[str] = []
        password: str | None = None

    app, saved = FastAPI(), []
    app.get("/")(lambda: HTMLResponse("<!doctype html><title>Contacts</title>"))
    app.get("/contact")(lambda: {"name": "Ann", "tags": ["vip"], "password": "******", "visits": 3})

    @app.put("/contact")
    def save(contact: Contact):
        saved.append(contact)
        return {"saved": True}

    webmcp = FastAPIWebMCP(app)
    webmcp.expose("GET", "/contact", name="read")
    webmcp.expose("PUT", "/contact", name="edit", lookup="read", **options)
    tab = open_tab(app)
    with ToolClient(tab.url) as client:
        (tab if caller == "script" else client).call("edit", name="Bo")
    assert saved == [Contact(name="Bo", tags=["vip"])]


def test_numbers_go_back_as_they_came(sent):
    rates, digits = ["0.1", "0.10000000000000000001", "1.50"], "9007199254740993"
    for tool in ("put_numbers", "put_shaped_numbers"):
        body = sent(tool)
        assert body == {
            "id": int(digits),
            "code": digits,
            "rates": [*map(Decimal, rates)],
            "t": f"#{rates[1]}",
        }
        assert str(body["rates"][2]) == "1.50"
    assert sent("put_form_numbers") == {
        "id": [digits],
        "code": [digits],
        "rates": rates,
        "t": [f"#{rates[1]}"],
    }


def test_only_the_lookup_can_give_the_rest_of_a_body():
    with pytest.raises(ToolDefinitionError, match="takes an object of the lookup"):
        ToolClient(Contacts({"put": {"body": {"...": "{name}"}}}).app).__enter__()
