"""The options that fit a tool to an endpoint that was not written for agents."""

from typing import Annotated, Literal

import pytest
from fastapi import Depends, Form, Request, UploadFile
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import OAuth2PasswordRequestForm
from pydantic import BaseModel, Field

from tests.core.sdk.apps import INVALID, Site, failed, published, temporary_store
from webmcp_sdk import Csrf, ToolDefinitionError, webmcp_tool
from webmcp_sdk._core.declare.definition import define_tool
from webmcp_sdk._core.declare.tool import Endpoint, Input, InputFields, Upload

TEXT = {"type": "string"}


class Note(BaseModel):
    title: str
    kind: Literal["memo", "task"] = "memo"
    tags: list[str] | None = None


def fields(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


async def echo(request: Request):
    kind = request.headers.get("content-type", "").partition(";")[0]
    body = (
        [*(await request.form()).multi_items()] if "form" in kind else await request.json() if kind else None
    )
    return JSONResponse(
        {"url": f"{request.url.path}?{request.url.query}".rstrip("?"), "type": kind, "body": body}
    )


app = Site(store=temporary_store())
app.add_route("/notes/{id:int}", echo, ["GET", "POST"])
app.add_route("/doku.php", echo, ["GET", "POST"])
app.get("/notes/{id}/edit")(
    lambda id: HTMLResponse(
        f'<form method=post action="/notes/{id}"><input name=title value=Old><input name=kind value=task>'
    )
)
for send in ("query", "form", "multipart", "json"):
    app.webmcp.expose(
        "POST", "/notes/{id}", name=f"by_{send}", input=Note, send=send, fixed={"action": "save"}
    )
app.webmcp.expose(
    "POST",
    "/notes/{id}",
    name="by_default",
    input=Note,
    hide="tags",
    rename={"note": "id", "heading": "title"},
)
app.webmcp.expose("GET", "/notes/{id}", name="first", input=Note, fixed={"id": 1, "kind": "task"})
app.webmcp.expose("POST", "/notes/{id}", name="edit", input=Note, form_page="/notes/{id}/edit")
app.webmcp.expose("GET", "/doku.php?do=search&id={words}", name="search")


@app.post("/token")
@webmcp_tool(
    hide=["client_id", "client_secret", "scope"],
    fixed={"grant_type": "password"},
    rename={"email": "username"},
)
def sign_in(form: Annotated[OAuth2PasswordRequestForm, Depends()]):
    return {"as": form.username, "grant": form.grant_type == "password"}


FORM = [["title", "A & b"], ["kind", "memo"], ["tags", "x"], ["tags", "y"], ["action", "save"]]


@pytest.mark.parametrize(
    ("send", "url", "kind", "body"),
    [
        ("query", "/notes/7?title=A+%26+b&kind=memo&tags=x&tags=y&action=save", "", None),
        ("form", "/notes/7", "application/x-www-form-urlencoded", FORM),
        ("multipart", "/notes/7", "multipart/form-data", FORM),
        (
            "json",
            "/notes/7",
            "application/json",
            {"title": "A & b", "kind": "memo", "tags": ["x", "y"], "action": "save"},
        ),
    ],
)
def test_input_travels_as_send_says(tab, send, url, kind, body):
    assert tab.call(f"by_{send}", id=7, title="A & b", tags=["x", "y"]) == {
        "url": url,
        "type": kind,
        "body": body,
    }


def test_hidden_and_renamed_fields(tab):
    assert tab.call("by_default", note=7, heading="A") == {
        "url": "/notes/7",
        "type": "application/json",
        "body": {"title": "A", "kind": "memo"},
    }
    assert failed(tab.call("by_default", note=7, heading="A", tags=["x"])) == INVALID


def test_a_fixed_value_goes_where_its_field_does_and_cannot_be_overruled(tab):
    assert tab.call("first", title="A")["url"] == "/notes/1?title=A&kind=task"
    assert failed(tab.call("first", title="A", kind="memo")) == INVALID


def test_a_routes_query_gives_fixed_values_and_arguments(tab):
    path, query = tab.call("search", words="a b")["url"].split("?")
    assert (path, sorted(query.split("&"))) == ("/doku.php", ["do=search", "id=a+b"])
    assert published(app)["search"]["inputSchema"] == fields("words", words=TEXT)


def test_an_oauth2_sign_in_offers_only_what_a_person_types(tab):
    assert list(published(app)["sign_in"]["inputSchema"]["properties"]) == ["email", "password"]
    assert tab.call("sign_in", email="ada", password="x") == {"as": "ada", "grant": True}


def test_an_edit_needs_only_what_changes(tab):
    schema = published(app)["edit"]["inputSchema"]
    assert schema["required"] == ["id"] and "default" not in schema["properties"]["kind"]
    assert tab.call("edit", id=7, kind="memo")["body"] == [["title", "Old"], ["kind", "memo"]]


def definition(endpoint=echo, method="POST", path="/thing", settings=None, **options):
    site = Site(**settings or {})
    site.add_api_route(path.partition("?")[0], endpoint, methods=[method])
    site.webmcp.expose(method, path, name="thing", **options)
    site.get("/cart")(webmcp_tool(view_cart))
    site.get("/order")(webmcp_tool(view_order))
    site.post("/clear")(webmcp_tool(name="clear")(lambda: None))
    return published(site)["thing"]


class Cart(BaseModel):
    total: str
    notes: list[Note]


def view_cart() -> Cart: ...
def view_order(number: int): ...
def typed(title: Annotated[str, Form()], draft: bool = False): ...
def with_json(note: Note): ...
def with_list(notes: list[Note]): ...
def photo(caption: Annotated[str, Form()], photos: list[UploadFile], extra: UploadFile | None = None): ...


@pytest.mark.parametrize(
    ("options", "required"),
    [
        ({"input": Note, "form_page": "/notes/new"}, None),
        ({"input": Note, "form_page": "/profile"}, None),
        ({"endpoint": typed, "form_page": "/profile"}, None),
        ({"input": fields("version", version=TEXT, text=TEXT), "form_page": "/profile"}, ["version"]),
    ],
)
def test_what_stays_required_with_a_form_page(options, required):
    assert definition(**options)["inputSchema"].get("required") == required


@pytest.mark.parametrize(
    "options",
    [{"input": fields(slug=TEXT, text=TEXT)}, {"input": fields(text=TEXT), "pages": "/posts/{slug}"}],
)
def test_an_argument_may_only_fill_the_form_page(options):
    tool = definition(form_page="/posts/{slug}", **options)
    assert tool["places"] == {"slug": "page", "text": "form"} and tool["inputSchema"]["required"] == ["slug"]


def test_input_replaces_the_signature_but_keeps_its_places():
    tool = definition(typed, input=fields("title", title={"enum": ["a"]}, draft={"type": "boolean"}))
    assert tool["places"] == {"draft": "query", "title": "form"}
    assert tool["inputSchema"]["properties"]["title"] == {"enum": ["a"]}


def test_input_may_describe_a_value_of_the_path():
    tool = definition(path="/notes/{id}", input=fields(id={"type": "integer"}))
    assert (tool["places"], tool["inputSchema"]) == ({"id": "path"}, fields("id", id={"type": "integer"}))


@pytest.mark.parametrize("rename", [{"password": "p"}, {"p": "password"}])
def test_a_secret_is_known_by_either_name(rename):
    tool = definition(input=fields(**dict.fromkeys(rename.values(), TEXT)), rename=rename)
    assert tool["sensitive"] == ["p", "password"]


@pytest.mark.parametrize(("send", "place"), [("form", "form"), ("json", None)])
def test_the_csrf_field_goes_only_into_a_form(send, place):
    assert definition(input=Note, send=send, settings={"csrf": Csrf(field="token")}).get("csrfPlace") == place


def test_a_required_file_is_asked_of_the_person():
    tool = definition(photo)
    assert list(tool["inputSchema"]["properties"]) == ["caption"] and tool["multipart"]
    assert tool["uploads"] == [{"name": "photos", "label": "Photos", "multiple": True}]
    scan = {
        "type": "string",
        "format": "binary",
        "contentMediaType": "application/pdf",
        "description": "A scan",
    }
    assert definition(input=fields("scan", scan=scan))["uploads"] == [
        {"name": "scan", "label": "A scan", "accept": "application/pdf"}
    ]


def test_a_preview_fills_the_sentence():
    assert definition(confirm="Pay {total} for {notes.title}?", preview="view_cart")["preview"] == "view_cart"


def test_each_visitors_form_gives_a_schema_at_one_revision():
    def form_for(request): ...

    options = {
        "name": "pay",
        "input": form_for,
        "rename": {"password": "p"},
        "hide": "gift",
        "confirm": "By {card}?",
    }
    tool = define_tool(Endpoint("POST", "/pay", [], takes_form_function=True), None, options)
    inputs = [Input("form", "card", {"enum": ["Visa"]}, True), Input("form", "p", TEXT, True)]
    own = tool.for_visitor(InputFields(inputs, [Upload("proof", "Proof", required=False)], is_form=True))
    assert (tool.form_for, tool.arguments, tool.sensitive) == (form_for, {}, {"p", "password"})
    assert own.definition["inputSchema"] == fields("card", "password", card={"enum": ["Visa"]}, password=TEXT)
    assert own.definition["renamed"] == {"password": "p"} and own.definition["multipart"]
    assert f'"revision":"{tool.revision}"' in own.published


class Keyed(BaseModel):
    key: str = Field(json_schema_extra={"format": "password"})


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"input": {"title": str}}, "neither a model nor a JSON Schema"),
        ({"input": Note(title="a")}, "Pass the class itself"),
        ({"input": {"type": "object", "properties": {"a": "string"}}}, "no usable JSON Schema"),
        ({"input": fields("titel", title=TEXT)}, "requires 'titel' but does not define it"),
        ({"input": lambda request: None}, "input= is a function"),
        ({"input": list[int], "send": "form"}, "has no fields to send as a form"),
        ({"endpoint": typed, "input": fields(titel=TEXT)}, "input= lacks 'title'"),
        ({"input": Note, "send": "from"}, "Did you mean 'form'?"),
        ({"input": Note, "send": "form", "method": "GET"}, "cannot send a body"),
        ({"endpoint": typed, "send": "json"}, "does not fit its signature"),
        ({"input": fields("scan", scan={"format": "binary"}), "send": "form"}, 'send="multipart"'),
        ({"fixed": ["action"]}, "fixed= is not a dict"),
        ({"fixed": {"at": object()}}, "is not JSON"),
        ({"endpoint": typed, "fixed": {"drafts": True}}, "Did you mean 'draft'?"),
        ({"input": Keyed, "fixed": {"key": "k"}}, "would publish the secret 'key'"),
        ({"input": list[int], "fixed": {"a": 1}}, "a body with no fields"),
        ({"path": "/{id}/x", "fixed": {"id": "../a"}}, "one plain segment"),
        ({"input": Note, "hide": "tag"}, "Did you mean 'tags'?"),
        ({"input": Note, "hide": "title"}, "Give it a value with fixed="),
        ({"input": Note, "hide": True}, "a list of strings"),
        ({"endpoint": photo, "hide": "photos"}, "which is required"),
        ({"input": Note, "rename": {"heading": "titel"}}, "Did you mean 'title'?"),
        ({"input": Note, "rename": {"title": "heading"}}, "Write {'heading': 'title'}"),
        ({"input": Note, "rename": {"kind": "title"}}, "as another argument is"),
        ({"input": Note, "rename": {"a": "title", "b": "title"}}, "two names"),
        ({"input": Note, "rename": {"a b": "title"}}, "in letters, digits and _"),
        ({"path": "/{id}/x", "form_page": "/{idd}/edit"}, "Did you mean 'id'?"),
        ({"form_page": "https://example.com/form"}, "no path of this site"),
        ({"form_page": "/{id/edit"}, "broken placeholder"),
        ({"form_page": 7}, "no path of this site"),
        ({"input": Keyed, "form_page": "/edit?k={key}"}, "sensitive value 'key'"),
        ({"endpoint": with_list, "form_page": "/edit"}, "needs named fields"),
        ({"form_selector": "#edit"}, "Add that page's path"),
        ({"scripted_fields": ["text"]}, "Add that page's path"),
        ({"form_page": "/edit", "scripted_fields": "text"}, "is a list of fields"),
        ({"form_page": "/edit", "form_selector": "form["}, "is not a CSS selector"),
        ({"path": "/thing?q={q}{r}"}, "give it one {name}"),
        ({"endpoint": with_json, "confirm": "{tags.0.nmae}?"}, "'tags.0.nmae', which is no argument"),
        ({"preview": "view_cart"}, "only fills the sentence of confirm="),
        ({"confirm": "Pay?", "preview": view_cart}, "is the name of a read tool"),
        ({"confirm": "Pay?", "preview": "view_crat"}, "Did you mean 'view_cart'?"),
        ({"confirm": "Pay?", "preview": "clear"}, "not read-only"),
        ({"confirm": "Pay?", "preview": "view_order"}, "requires 'number'"),
        ({"confirm": "Pay {totl}?", "preview": "view_cart"}, "Did you mean 'total'?"),
    ],
)
def test_a_mistake_stops_start_up_with_the_tool_and_the_fix(options, reason):
    with pytest.raises(ToolDefinitionError) as raised:
        definition(**options)
    assert "(thing) cannot be a tool" in str(raised.value) and reason in str(raised.value)
