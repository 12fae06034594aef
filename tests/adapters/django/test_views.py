"""What each kind of view offers, and what comes of calling it."""

import json

import pytest
from django import forms
from django.contrib.auth.forms import PasswordChangeForm

from tests.adapters.django.conftest import PASSWORD, books, schemas, verdict
from tests.adapters.django.library.models import Book, Shelf
from tests.adapters.django.library.views import MoveForm
from webmcp_sdk.django import webmcp

INVALID = ("invalid_arguments", "failed")


def routes(client):
    tools = client.http.get("/_webmcp/tools.json").json()["tools"]
    return {tool["name"]: f"{tool['method']} {tool['path']}" for tool in tools}


def test_each_view_is_one_tool_with_the_method_that_it_works_by(visit):
    assert routes(visit()) == {
        "acquire": "POST /acquire/",
        "add_book": "POST /books/add/",
        "borrow": "POST /books/{pk}/borrow/",
        "count": "GET /count/",
        "create_book": "POST /rest/books/",
        "delete_note": "DELETE /notes/{slug}/",
        "edit_book": "POST /books/{pk}/edit/",
        "get_note": "GET /notes/{slug}/",
        "give": "POST /give/",
        "list_book": "GET /rest/books/",
        "list_books": "GET /books/",
        "move": "POST /move/",
        "ninja_add": "POST /ninja/shelves/{shelf}/books",
        "ninja_echo": "POST /ninja/echo",
        "ninja_list": "GET /ninja/shelves/{shelf}/books",
        "partial_update_book": "PATCH /rest/books/{pk}/",
        "rate_library": "POST /rest/rate/",
        "remove_book": "POST /books/{book}/remove/",
        "rest_create": "POST /rest/create/",
        "restock_book": "POST /rest/books/{pk}/restock/",
        "review_book": "POST /rest/books/{pk}/review/",
        "scan": "POST /scan/",
        "search": "GET /search/",
        "sign_in": "POST /login/",
    }


def test_a_schema_comes_from_the_forms_instance(visit):
    found = schemas(visit())
    assert found["add_book"] == {
        "type": "object",
        "properties": {
            "title": {"type": "string", "maxLength": 40, "description": "As on the spine."},
            "shelf": {"type": "integer", "description": "The shelf's id."},
            "binding": {"type": "string", "enum": ["h", "p"], "description": "h: Hardback; p: Paperback."},
            "copies": {"type": "integer", "minimum": 0, "maximum": 9},
            "notes": {"type": "string"},
            "is_rare": {"type": "boolean"},
        },
        "required": ["title", "shelf"],
    }
    giver = found["give"]["properties"]["giver"]
    assert (giver["format"], giver["description"]) == ("email", "Your address.")
    assert found["list_books"]["properties"] == {"page": {"type": "integer", "minimum": 1}}
    assert found["borrow"]["properties"] == {"pk": {"type": "integer", "minimum": 0}}


def test_no_row_is_in_the_catalog_unless_the_owners_function_lists_it(visit, interface):
    client = visit("ada", interface)
    assert "Secret shelf" not in json.dumps(client.tools())
    assert schemas(client)["move"]["properties"] == {"to": {"type": "string"}}
    assert client.call("move", to="1") == {"moved": True}

    staff = {"when": lambda request: request.user.is_staff, "input": lambda request: MoveForm()}
    webmcp.expose("POST", "/move/", name="staff_move", **staff)
    Shelf.objects.create(pk=2, name="Attic")
    assert schemas(client)["staff_move"]["properties"]["to"]["description"] == "1: Secret shelf; 2: Attic."
    assert "Attic" not in json.dumps(visit("bo", interface).tools())


def test_an_input_function_runs_only_where_its_tool_is_offered(visit, caplog):
    webmcp.expose(
        "POST",
        "/give/",
        name="password",
        when=lambda request: request.user.is_authenticated,
        input=lambda request: PasswordChangeForm((request.user.username and request.user) or 1 / 0),
    )
    assert "password" not in schemas(visit())
    assert schemas(visit("bo"))["password"]["properties"]["new_password1"]["format"] == "password"
    assert "raised" not in caplog.text


def test_a_form_with_a_prefix_and_fields_of_several_controls(visit):
    class Loan(forms.Form):
        due = forms.SplitDateTimeField()
        born = forms.DateField(widget=forms.SelectDateWidget, required=False)
        tags = forms.MultipleChoiceField(choices=[("Kinds", [("a", "A"), ("b", "B")])])
        fee = forms.DecimalField(min_value=0, initial=2, required=False)
        serial = forms.CharField(disabled=True)

    webmcp.expose("POST", "/give/", name="lend", input=Loan(prefix="loan"))
    properties = schemas(visit())["lend"]["properties"]
    assert {
        name.removeprefix("loan_"): each.get("format", each["type"]) for name, each in properties.items()
    } == {
        "due_0": "date",
        "due_1": "string",
        "born_year": "integer",
        "born_month": "integer",
        "born_day": "integer",
        "tags": "array",
        "fee": "number",
    }
    assert (properties["loan_tags"]["items"]["enum"], "default" in properties["loan_fee"]) == (
        ["a", "b"],
        False,
    )


def test_a_form_that_comes_back_invalid_is_a_failure_field_by_field(visit, interface):
    client = visit(None, interface)
    rendered = client.call("give", title=" x", giver="nobody")
    assert verdict(rendered) == INVALID
    assert rendered["error"].startswith("title: Ensure this value has at least 2 characters")
    assert "giver: Enter a valid email address" in rendered["error"]
    assert client.call("give", title="Nothing")["error"] == "That is no gift."
    generic = client.call("add_book", title="Emma", shelf=1, copies=1)
    assert (verdict(generic), generic["error"][:11]) == (INVALID, "title: Book")
    assert "to: Select a valid choice" in client.call("move", to="7")["error"]
    assert verdict(client.call("search", q="a\0")) == INVALID
    assert books() == ["Emma"]
    assert [span.attributes["webmcp.outcome"] for span in client.spans] == ["failed"] * 5


def test_generic_views_add_edit_list_and_remove(visit, interface):
    client = visit(None, interface)
    assert verdict(client.call("add_book", title="Middlemarch", shelf=1, copies=3, is_rare=False)) == "ok"
    assert "Middlemarch" in client.call("list_books", page=2)["text"]
    assert "Emma" in client.call("search", q="mm")["text"]
    assert verdict(client.call("edit_book", pk=1, copies=5)) == "ok"
    assert books(copies=5, notes="Signed", is_rare=True) == ["Emma"]
    assert verdict(client.call("remove_book", book=1)) == "ok"
    assert (verdict(client.call("remove_book", book=1, repeat=2)), books()) == (
        ("not_found", "failed"),
        ["Middlemarch"],
    )


def test_async_views_and_methods_of_a_class(visit, interface):
    client = visit(None, interface)
    assert client.call("count") == {"books": 1, "by": "count"}
    assert client.call("delete_note", slug="a-b") == {"deleted": "a-b"}
    assert verdict(client.call("get_note", slug="export")) == ("invalid_arguments", "not_dispatched")


@pytest.mark.parametrize("storage", ["fallback.FallbackStorage", "session.SessionStorage"])
def test_a_call_is_judged_by_its_own_messages_and_the_person_sees_them_all(
    visit, configure, interface, storage
):
    configure(MESSAGE_STORAGE=f"django.contrib.messages.storage.{storage}")
    Book.objects.create(pk=2, title="Ulysses", shelf_id=1, copies=0)
    client = visit("bo", interface)
    refused = client.call("borrow", pk=2)
    assert (verdict(refused), refused["error"]) == (("rejected", "failed"), "Ulysses is out.")
    lent = client.call("borrow", pk=1)
    assert (lent["messages"], "Ulysses" in lent["text"], books(copies=1)) == (
        ["Emma is yours."],
        False,
        ["Emma"],
    )
    assert verdict(client.call("borrow", pk=2)) == ("rejected", "failed")
    page = client.http.get("/").text
    assert (page.count("Ulysses is out."), page.count("Emma is yours.")) == (2, 1)
    assert "Ulysses" not in client.http.get("/").text


def test_signing_in(visit, interface):
    client = visit(None, interface)
    assert verdict(client.call("borrow", pk=1)) == ("unauthenticated", "failed")
    wrong = client.call("sign_in", username="bo", password="hunter2")
    assert (verdict(wrong), "correct username and password" in wrong["error"]) == (INVALID, True)
    assert verdict(client.call("sign_in", username="bo", password=PASSWORD)) == "ok"
    assert verdict(client.call("borrow", pk=1)) == "ok"


def test_the_admins_views_are_for_those_with_the_permission(visit, interface):
    assert {"add_shelf", "admin_change"}.isdisjoint(schemas(visit("bo", interface)))
    client = visit("ada", interface)
    change = schemas(client)["admin_change"]
    assert (change["required"], "notes" in change["properties"]) == (["object_id"], False)
    assert "was added successfully" in client.call("add_shelf", name="Attic")["messages"][0]
    assert Shelf.objects.filter(name="Attic").count() == 1
    assert (
        verdict(client.call("admin_change", object_id=1, lent_at_0="2030-01-02", lent_at_1="09:30")) == "ok"
    )
    assert books(lent_at__year=2030, copies=2, is_rare=True) == ["Emma"]
    wrong = client.call("admin_change", object_id=1, lent_at_1="noon")
    assert (verdict(wrong), wrong["error"]) == (INVALID, "lent_at_0, lent_at_1: Enter a valid time.")
    assert client.call("admin_change", object_id=7, copies=1)["outcome"] == "not_dispatched"


def test_rest_frameworks_arguments(visit):
    found = schemas(visit())
    assert list(found["list_book"]["properties"]) == ["shelf", "binding", "search", "ordering", "page"]
    assert found["list_book"]["properties"]["ordering"]["enum"] == ["title", "-title"]
    created = found["create_book"]
    assert (created["required"], "id" in created["properties"]) == (["title", "shelf"], False)
    assert created["properties"]["lent_at"] == {
        "anyOf": [{"type": "string", "format": "date-time"}, {"type": "null"}]
    }
    assert found["rest_create"] == created
    assert found["partial_update_book"]["required"] == ["pk"]
    assert found["restock_book"]["properties"] == {"pk": {"type": "integer"}}
    assert found["rate_library"]["properties"] == {"stars": {"type": "integer", "minimum": 1, "maximum": 5}}
    assert list(found["review_book"]["properties"]) == ["pk", "stars"]


def test_rest_frameworks_calls(visit, interface):
    assert verdict(visit(None, interface).call("restock_book", pk=1)) == ("unauthenticated", "failed")
    client = visit("bo", interface)
    assert client.call("create_book", title="Beloved", shelf=1)["title"] == "Beloved"
    page = client.call("list_book", ordering="title", shelf=1)
    assert (page["count"], [book["title"] for book in page["results"]]) == (2, ["Beloved"])
    assert client.call("list_book", search="mma")["count"] == 1
    assert client.call("partial_update_book", pk=1, binding="h")["copies"] == 2
    assert (client.call("restock_book", pk=1), books(copies=9, binding="h")) == ({"copies": 9}, ["Emma"])
    for wrong in (client.call("review_book", pk=1, stars=1), client.call("rate_library", stars=1)):
        assert (verdict(wrong), wrong["error"][:6]) == (INVALID, "stars:")


def test_ninja(visit, interface):
    client = visit("bo", interface)
    found = schemas(client)
    assert list(found["ninja_list"]["properties"]) == ["shelf", "rare", "limit", "offset"]
    assert found["ninja_add"]["required"] == ["shelf", "title"]
    assert "id" in client.call("ninja_add", shelf=1, title="Beloved")
    assert client.call("ninja_list", shelf=1, rare=False) == {
        "items": [{"title": "Beloved", "copies": 1}],
        "count": 1,
    }
    assert client.call("ninja_echo", title="Kim", copies=2) == {"title": "Kim", "copies": 2}
    wrong = client.call("ninja_add", shelf=1, title="Kim", copies=-1)
    assert (verdict(wrong), wrong["error"][:7]) == (("invalid_arguments", "not_dispatched"), "copies:")
    assert visit(None, interface).call("ninja_add", shelf=1, title="Kim")["code"] == "unauthenticated"
