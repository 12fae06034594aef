"""WTForms under Flask: which forms are seen, what is sent, and what the catalog shows of them."""

import datetime
import sqlite3
from contextlib import closing

import pytest
import wtforms
from flask import Flask, abort, flash, redirect, render_template_string, request, session
from flask_wtf import FlaskForm
from wtforms import validators

from tests.core.sdk.apps import failed
from webmcp_sdk import webmcp_tool
from webmcp_sdk.flask import WebMCP
from webmcp_sdk.testing import ToolClient

INVALID = ("invalid_arguments", "failed")
TITLE = {"type": "object", "properties": {"title": {"type": "string"}}}
PAGE = (
    "<!doctype html><title>x</title><form method=post>{% for field in form %}{{ field() }}{% endfor %}</form>"
)


class Title(wtforms.Form):
    title = wtforms.StringField(validators=[validators.Length(min=2)])


class Search(wtforms.Form):
    q = wtforms.StringField(validators=[validators.DataRequired()])


class Subscribe(Title):
    address = wtforms.StringField(validators=[validators.DataRequired()])


@pytest.fixture
def app():
    app = Flask(__name__)
    app.secret_key, app.saved = "test", []
    app.get("/", endpoint="home")(lambda: "<!doctype html><title>Home</title>")
    WebMCP(app)
    return app


def serve_form(app, form_class, present=None, methods=("GET", "POST"), **options):
    @app.route("/tool", methods=methods)
    @webmcp_tool(**{"input": form_class} | options)
    def tool():
        form = form_class(data=present)
        if not form.validate_on_submit():
            return render_template_string(PAGE, form=form)
        app.saved.append({name: value for name, value in form.data.items() if name != "csrf_token"})
        return redirect("/")


def outcome(client):
    return client.spans[-1].attributes["webmcp.outcome"]


@pytest.mark.parametrize(
    ("send", "build"),
    [
        ("form", lambda: Title(request.form)),
        ("form", lambda: Title(data=request.form.to_dict())),
        ("json", lambda: Title(data=request.json)),
        ("query", lambda: Title(request.args)),
    ],
)
def test_a_form_is_seen_though_no_template_gets_it(app, send, build):
    @app.post("/tool")
    @webmcp_tool(input=TITLE, send=send)
    def tool():
        return redirect("/") if build().validate() else "<!doctype html><p>Try again."

    with ToolClient(app) as client:
        wrong = client.call("tool", title="x")
        assert (failed(wrong), wrong["error"][:6]) == (INVALID, "title:")
        assert "min_length" in str(client.spans[-1].attributes)
        assert ("outcome" in client.call("tool", title="Kim"), outcome(client)) == (False, "ok")


@pytest.mark.parametrize("other", [Search, Subscribe])
def test_another_form_of_the_page_is_not_the_calls_failure(app, other):
    @app.post("/tool")
    @webmcp_tool(input=TITLE, send="form")
    def tool():
        second = other(request.form)
        assert (second.validate(), Title(request.form).validate()) == (False, True)
        render_template_string(PAGE, form=second)
        return redirect("/")

    with ToolClient(app) as client:
        client.call("tool", title="Kim")
        assert outcome(client) == "ok"


def test_an_error_that_the_view_adds_a_warning_and_an_abort(app):
    @app.post("/tool")
    @webmcp_tool(input=TITLE, send="form")
    def tool():
        form = Title(request.form)
        form.validate()
        if form.title.data == "Lost":
            abort(404)
        if form.title.data == "Emma":
            form.title.errors = ["We have it."]
        else:
            flash("We are closed.", "warning")
        return redirect("/")

    with ToolClient(app) as client:
        assert client.call("tool", title="Emma")["error"] == "title: We have it."
        warned = client.call("tool", title="Kim")
        assert (warned["outcome"], warned["messages"]) == ("unconfirmed", ["We are closed."])
        client.call("tool", title="Lost")
        attributes = client.spans[-1].attributes
        assert (attributes["exception.type"], attributes["code.file.path"][-15:]) == (
            "NotFound",
            "test_wtforms.py",
        )


class Post(FlaskForm):
    title = wtforms.StringField(validators=[validators.DataRequired()])
    notes = wtforms.TextAreaField()
    is_public = wtforms.BooleanField(default=True)


def test_an_edit_keeps_what_the_agent_leaves_out(app):
    serve_form(app, Post, {"title": "Emma", "notes": "Signed"})
    with ToolClient(app) as client:
        client.call("tool", title="Kim")
    assert app.saved == [{"title": "Kim", "notes": "Signed", "is_public": True}]


def test_fetching_the_page_saves_nothing(app):
    class Settings(wtforms.Form):
        is_public = wtforms.BooleanField()
        is_listed = wtforms.BooleanField()

    @app.route("/tool", methods=["GET", "POST"])
    @webmcp_tool(input=Settings)
    def tool():
        form = Settings(request.form)
        if form.validate():
            app.saved.append(form.data)
        return redirect("/")

    with ToolClient(app) as client:
        assert client.call("tool", is_public=True)["outcome"] == "not_dispatched"
    assert app.saved == []


def test_a_localized_number_keeps_its_value(app):
    pytest.importorskip("babel", reason="WTForms needs it for localized numbers")

    class Weigh(wtforms.Form):
        class Meta:
            locales = ("de_DE",)

        weight = wtforms.DecimalField(use_locale=True, widget=wtforms.widgets.TextInput())

    @app.post("/tool")
    def tool():
        form = Weigh(request.form)
        return {"weight": form.validate() and str(form.weight.data)}

    app.extensions["webmcp"].expose("POST", "/tool", name="by_form", input=Weigh)
    schema = {"properties": {"weight": {"type": "number"}}}
    app.extensions["webmcp"].expose("POST", "/tool", name="by_schema", input=schema, send="form")
    with ToolClient(app) as client:
        for name in ("by_form", "by_schema"):
            assert client.call(name, weight=1.125) == {"weight": "1.125"}


def test_a_tool_that_does_not_know_its_form_unticks_nothing(app, caplog):
    serve_form(app, Post, methods=["POST"], input=TITLE, send="form")
    with ToolClient(app) as client:
        assert client.call("tool", title="Kim")["error"].startswith("is_public: This call would erase")
    assert (app.saved, "input=" in caplog.text) == ([], True)


class Line(wtforms.Form):
    item = wtforms.StringField(validators=[validators.DataRequired()])
    count = wtforms.IntegerField(validators=[validators.Optional()])
    due = wtforms.DateField(format="%d/%m/%Y")
    is_gift = wtforms.BooleanField()


class Order(FlaskForm):
    tags = wtforms.FieldList(wtforms.StringField(validators=[validators.NoneOf(["spam"])]))
    lines = wtforms.FieldList(wtforms.FormField(Line))
    save = getattr(wtforms, "ButtonField", wtforms.SubmitField)()  # new in WTForms 3.3


def test_lists_are_arguments_and_buttons_are_not(app):
    serve_form(app, Order, {"tags": ["a", "b", "c"]})
    line = {"item": "Tea", "count": None, "due": "2030-01-02", "is_gift": False}
    with ToolClient(app) as client:
        assert list(client.tools()[0]["inputSchema"]["properties"]) == ["tags", "lines"]
        client.call("tool", lines=[line, line | {"count": 2, "is_gift": True}])
        client.call("tool", tags=["x"])
        wrong = client.call("tool", tags=["x", "spam"])
        assert (failed(wrong), wrong["error"][:4]) == (INVALID, "tags")
    line["due"] = datetime.date(2030, 1, 2)
    assert [(each["tags"], each["lines"]) for each in app.saved] == [
        (["a", "b", "c"], [line, line | {"count": 2, "is_gift": True}]),
        (["x"], []),
    ]


@pytest.mark.parametrize("due", ["2030-01-02", "02/01/2030"])
def test_a_date_may_be_iso_or_in_the_fields_own_format(app, due):
    class Loan(FlaskForm):
        due = wtforms.DateField(format="%d/%m/%Y", widget=wtforms.widgets.TextInput())

    serve_form(app, Loan)
    with ToolClient(app) as client:
        client.call("tool", due=due)
    assert app.saved == [{"due": datetime.date(2030, 1, 2)}]


def test_converters_get_numbers_as_they_match_them(app):
    app.get("/tool/<float:x>/<int(fixed_digits=4):year>")(webmcp_tool(name="tool")(lambda **values: values))
    with ToolClient(app) as client:
        for x in (2, 2.5, 1e-7):
            assert client.call("tool", x=x, year="0987") == {"x": x, "year": 987}


@pytest.mark.parametrize("as_function", [False, True])
@pytest.mark.parametrize("source", ["constructor", "callable"])
def test_the_catalog_has_no_rows_and_a_new_row_is_accepted(app, source, as_function):
    customers = ["Margaret"]

    class Invoice(FlaskForm):
        size = wtforms.SelectField(choices=["small", "large"], default="small")
        customer = wtforms.SelectField(choices=lambda: customers, default=lambda: customers[0])

        def __init__(self, **kwargs):
            super().__init__(**kwargs)
            if source == "constructor":
                self.customer.choices = list(customers)
                self.customer.default = self.customer.label.text = self.customer.description = customers[0]

    serve_form(app, Invoice, input=(lambda request: Invoice()) if as_function else Invoice)
    with ToolClient(app) as client:
        script = client.http.get("/_webmcp/tools.js").text
        assert ("Margaret" in script, '["small","large"]' in script) == (False, True)
        customers.append("Noor")
        client.call("tool", customer="Noor")
    assert app.saved == [{"size": "small", "customer": "Noor"}]


def test_choices_that_a_class_reads_from_a_table_are_not_shown(app):
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript("CREATE TABLE customers (name); INSERT INTO customers VALUES ('Margaret')")
        customers = db.execute("SELECT rowid, name FROM customers").fetchall()
    sizes = ["small", "large"]

    class Invoice(FlaskForm):
        size = wtforms.SelectField(choices=[(size, size.title()) for size in sizes])
        customer = wtforms.SelectField(choices=customers)
        copies_to = wtforms.FieldList(wtforms.SelectField(choices=[name for _, name in customers]))

    serve_form(app, Invoice)
    with ToolClient(app) as client:
        script = client.http.get("/_webmcp/tools.js").text
        assert ("Margaret" in script, '["small","large"]' in script) == (False, True)
        client.call("tool", size="small", customer="Margaret")
    assert app.saved == [{"size": "small", "customer": "1", "copies_to": []}]


def test_a_class_that_asks_who_the_visitor_is_is_built_for_each(app):
    class Review(FlaskForm):
        title = wtforms.StringField()
        reason = wtforms.StringField()

        def __init__(self, **kwargs):
            super().__init__(**kwargs)
            if not session.get("staff"):
                del self.reason

    serve_form(app, Review)
    app.add_url_rule("/staff", "staff", lambda: session.update(staff=True) or "")
    with ToolClient(app) as client:
        assert list(client.tools()[0]["inputSchema"]["properties"]) == ["title"]
        client.http.get("/staff")
        assert list(client.tools()[0]["inputSchema"]["properties"]) == ["title", "reason"]
