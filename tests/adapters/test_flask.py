"""What is particular to Flask: blueprints, classes, factories, Flask-WTF, Flask-Login and flashes."""

import threading
from contextlib import contextmanager

import pytest
import wtforms
from flask import Blueprint, Flask, flash, redirect, render_template_string, request, url_for
from flask.views import MethodView
from flask_login import LoginManager, UserMixin, current_user, login_required, login_user
from flask_wtf import CSRFProtect, FlaskForm
from werkzeug.middleware.proxy_fix import ProxyFix
from werkzeug.serving import make_server
from wtforms import validators

from tests.core.sdk.apps import failed
from webmcp_sdk import webmcp_tool
from webmcp_sdk.flask import WebMCP
from webmcp_sdk.testing import ToolClient

PAGE = """<!doctype html><html><head><title>Notes</title></head><body><main>
{% for text in get_flashed_messages() %}<p>{{ text }}{% endfor %}
{% if form %}<form method=post>{% for field in form %}{{ field() }}{% endfor %}</form>{% endif %}</main>"""


class User(UserMixin):
    def __init__(self, id):
        self.id = id


class SignIn(FlaskForm):
    user = wtforms.StringField(validators=[validators.DataRequired()])
    word = wtforms.PasswordField(validators=[validators.DataRequired()])


class Note(FlaskForm):
    title = wtforms.StringField("Heading", [validators.DataRequired(), validators.Length(max=9)])
    stars = wtforms.IntegerField(validators=[validators.Optional(), validators.NumberRange(1, 5)])
    colour = wtforms.SelectField(choices=[("r", "Red"), ("blue", "Blue")], default="r")
    due = wtforms.DateField(validators=[validators.Optional()], description="The last day")
    shared = wtforms.BooleanField(default=True)
    version = wtforms.HiddenField()
    save = wtforms.SubmitField()


class Move(FlaskForm):
    folder = wtforms.SelectField()


def move_form(request):
    form = Move()
    form.folder.choices = [f"{current_user.id}'s drafts"]
    return form


def build(protect=True, webmcp=None):
    app = Flask(__name__)
    app.secret_key, app.notes = "test", []
    if protect:
        CSRFProtect(app)
    manager = LoginManager(app)
    manager.login_view = "sign_in"
    manager.user_loader(User)
    notes = Blueprint("notes", __name__, url_prefix="/notes")

    @app.get("/")
    def home():
        return render_template_string(PAGE)

    @app.route("/login", methods=["GET", "POST"])
    @webmcp_tool(input=SignIn)
    def sign_in():
        form = SignIn()
        if not form.validate_on_submit():
            return render_template_string(PAGE, form=form)
        login_user(User(form.user.data))
        return redirect(url_for("home"))

    @notes.route("/new", methods=["GET", "POST"])
    @login_required
    @webmcp_tool(input=Note)
    def add_note():
        """Add a note."""
        form = Note()
        if not form.validate_on_submit():
            return render_template_string(PAGE, form=form)
        if form.title.data == "twice":
            flash("You have that one.", "error")
        else:
            app.notes.append({name: form.data[name] for name in ("title", "stars", "colour", "shared")})
            flash("Saved.")
        return redirect(url_for("home"))

    @notes.post("/move")
    @webmcp_tool(input=move_form, when=lambda request: current_user.is_authenticated)
    def move():
        return {"valid": move_form(request).validate()}

    class One(MethodView):
        @webmcp_tool
        def get(self, number, part):
            """Read a note."""
            return {"number": number, "part": part}

        def delete(self, number, part):
            return "", 204

    notes.add_url_rule("/<int:number>/<any(head, body):part>", view_func=One.as_view("note"))
    app.register_blueprint(notes)
    app.add_url_rule("/wiki/<path:rest>", "wiki", lambda rest: {"rest": rest})
    if webmcp is None:
        webmcp = WebMCP()
        webmcp.expose("DELETE", "notes.note")
        webmcp.expose("GET", "/wiki/help/{topic}", name="help")
    webmcp.init_app(app)
    return app


@contextmanager
def signed_in(app, user="ada"):
    with ToolClient(app) as client:
        assert client.call("sign_in", user=user, word="hunter2")["page"] == "/"
        yield client


def schemas(client):
    return {tool["name"]: tool["inputSchema"] for tool in client.tools()}


def test_arguments_come_from_forms_and_converters():
    with ToolClient(build()) as client:
        found = schemas(client)
        assert client.call("get_note", number=2, part="body") == {"number": 2, "part": "body"}
        assert client.call("delete_note", number=2, part="body") == {"ok": True}
        assert client.call("help", topic="café") == {"rest": "help/café"}
    assert found["get_note"]["properties"] == {
        "number": {"type": "integer"},
        "part": {"type": "string", "enum": ["head", "body"]},
    }
    assert found["add_note"] == {
        "type": "object",
        "properties": {
            "title": {"type": "string", "maxLength": 9, "description": "Heading."},
            "stars": {"type": "integer", "minimum": 1, "maximum": 5},
            "colour": {"type": "string", "enum": ["r", "blue"], "description": "r: Red."},
            "due": {"type": "string", "description": "The last day. Like 2030-12-31."},
            "shared": {"type": "boolean"},
        },
    }


@pytest.mark.parametrize("protect", [True, False])
def test_a_form_is_saved_or_refused_field_by_field(protect):
    app = build(protect)
    with ToolClient(app) as stranger:
        assert failed(stranger.call("add_note", title="Milk", shared=True)) == (
            "unauthenticated",
            "not_dispatched",
        )
    with signed_in(app) as client:
        assert client.call("add_note", title="Milk", stars=2, shared=False)["messages"] == ["Saved."]
        wrong = client.call("add_note", title="Tea", due="soon", shared=True)
        assert (failed(wrong), wrong["error"].split(":")[0]) == (("invalid_arguments", "failed"), "due")
        doubtful = client.call("add_note", title="twice", shared=True)
        assert (doubtful["outcome"], doubtful["messages"]) == ("unconfirmed", ["You have that one."])
        assert [span.attributes["webmcp.outcome"] for span in client.spans] == [
            "ok",
            "ok",
            "failed",
            "unconfirmed",
        ]
    assert app.notes == [{"title": "Milk", "stars": 2, "colour": "r", "shared": False}]


def test_the_agent_sees_only_its_calls_messages_and_the_person_sees_them_all():
    with signed_in(build()) as client:
        client.call("add_note", title="twice", shared=True)
        assert client.call("add_note", title="Milk", shared=True)["text"] == "Saved."
        page = client.http.get("/").text
        assert ("You have that one." in page, page.count("Saved.")) == (True, 1)
        assert "Saved." not in client.http.get("/").text


def test_each_visitor_gets_the_choices_of_their_own_form():
    app = build()
    with ToolClient(app) as stranger:
        assert "move" not in schemas(stranger)
    for user in ("ada", "bo"):
        with signed_in(app, user) as client:
            assert schemas(client)["move"]["properties"]["folder"]["enum"] == [f"{user}'s drafts"]
            assert client.call("move", folder=f"{user}'s drafts") == {"valid": True}


def test_one_extension_serves_each_app_of_a_factory():
    webmcp = WebMCP(usage=True)
    webmcp.expose("GET", "wiki")
    webmcp.mount_usage(public=True)
    for _ in range(2):
        with ToolClient(build(webmcp=webmcp)) as client:
            assert client.call("wiki", rest="a/b") == {"rest": "a/b"}
            assert client.http.get("/usage").status_code == 200


def test_a_prefix_from_middleware_that_was_there_first_is_followed():
    app = Flask(__name__)
    app.wsgi_app = ProxyFix(app.wsgi_app, x_prefix=1)
    WebMCP(app, inject=False)
    app.get("/")(lambda: render_template_string("{{ webmcp_script() }}"))
    app.get("/page", endpoint="page")(lambda: "<!doctype html><title>x</title>")
    client = app.test_client()
    assert 'src="/shop/_webmcp/tools.js' in client.get("/", headers={"X-Forwarded-Prefix": "/shop"}).text
    assert "_webmcp" not in client.get("/page").text


def test_the_command_lists_tools_and_names_a_mistake_which_never_stops_a_page(caplog):
    listed = build().test_cli_runner().invoke(args=["webmcp"])
    assert "get_note(number, part)  GET /notes/{number}/{part}" in listed.output.splitlines()
    webmcp = WebMCP()
    webmcp.expose("POST", "notes.add_not")
    app = build(webmcp=webmcp)
    mistaken = app.test_cli_runner().invoke(args=["webmcp"])
    assert (mistaken.exit_code, "notes.add_note" in mistaken.output) == (1, True)
    assert (app.test_client().get("/").status_code, "notes.add_note" in caplog.text) == (200, True)


def test_in_the_browser_a_page_without_a_form_can_sign_in_and_write(open_tab):
    app = build()
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        tab = open_tab(f"http://127.0.0.1:{server.port}")
        tab.call("sign_in", user="ada", word="hunter2")
        assert tab.call("move", folder="ada's drafts") == {"valid": True}
        assert tab.call("add_note", title="Milk", shared=True)["messages"] == ["Saved."]
    finally:
        server.shutdown()
    assert (len(app.notes), tab.errors) == (1, [])
