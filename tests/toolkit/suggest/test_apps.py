"""Each app is drafted in one process, and its unedited draft is run in another."""

import json
import sys

import pytest

from tests.end_to_end.programs import run

pytestmark = pytest.mark.slow

FASTAPI = '''
from fastapi import FastAPI, Header
from pydantic import BaseModel, SecretStr

api = FastAPI()
print("noise")

class Note(BaseModel):
    text: str

class Account(BaseModel):
    code: SecretStr

@api.get("/notes")
def search_notes(q: str):
    """Find "notes" \\\\ by \'\'\' their words."""
    return {"found": q}

@api.post("/notes/{book}")
def add_note(book: int, note: Note):
    return {"saved": [book, note.text]}

@api.delete("/notes/{id}")
def forget(id: int): ...

@api.post("/notes/{id}/tidy")
def update_note(id: int, note: Note):
    database.delete(id)

@api.post("/accounts")
def join(account: Account): ...

@api.get("/tenant")
def tenant(x_tenant: str = Header()): ...
'''

FLASK = """
from flask import Flask, request
from flask_wtf import FlaskForm
from wtforms import StringField

class NoteForm(FlaskForm):
    text = StringField()

def create_app():
    app = Flask(__name__)
    app.secret_key = "for a test"

    @app.get("/notes")
    def search_notes():
        return {"found": request.args["q"], "page": request.args.get("page", 1, type=int)}

    @app.route("/notes/<int:book>", methods=["GET", "POST"])
    def add_note(book):
        form = NoteForm()
        return {"saved": [book, form.text.data]} if form.validate_on_submit() else {}

    @app.post("/rate")
    def rate():
        data = request.get_json() or {}
        return {"stars": int(data["stars"])}

    @app.post("/pin")
    def pin_note():
        return {"pinned": request.args["note"]}

    @app.post("/opaque")
    def opaque():
        return dict(request.form)

    @app.get("/logout")
    def bye(): ...

    return app
"""

DJANGO = """
import importlib.util
from django import forms
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import JsonResponse
from django.urls import path
from django.views.generic import DeleteView, FormView

has_tools = importlib.util.find_spec("webmcp_tools") is not None
settings.configure(
    SECRET_KEY="for a test", ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"],
    INSTALLED_APPS=["webmcp_sdk.django"] * has_tools,
    MIDDLEWARE=["webmcp_sdk.django.WebMCPMiddleware"] * has_tools
    + ["django.middleware.csrf.CsrfViewMiddleware"],
    REST_FRAMEWORK={"DEFAULT_AUTHENTICATION_CLASSES": [], "UNAUTHENTICATED_USER": None},
)
application = get_wsgi_application()

from rest_framework import response, serializers, views

class TagSerializer(serializers.Serializer):
    tag = serializers.CharField()

class AddTag(views.APIView):
    def post(self, request):
        given = TagSerializer(data=request.data)
        given.is_valid(raise_exception=True)
        return response.Response(given.validated_data)

class TidyNote(DeleteView):
    pass

class FindForm(forms.Form):
    name = forms.CharField()

def find_people(request):
    form = FindForm(request.GET)
    return JsonResponse(form.cleaned_data if form.is_valid() else {})

class NoteForm(forms.Form):
    text = forms.CharField()

class AddNoteView(FormView):
    form_class = NoteForm

    def form_valid(self, form):
        return JsonResponse({"saved": [self.kwargs["book"], form.cleaned_data["text"]]})

def search_notes(request):
    return JsonResponse({"found": request.GET["q"]})

def rate(request):
    if request.method == "POST":
        return JsonResponse({"stars": int(request.POST["stars"])})

def bump(request, note):
    note.save()

urlpatterns = [
    path("notes/", search_notes), path("notes/<int:book>/", AddNoteView.as_view()),
    path("rate/", rate), path("bump/<note>/", bump), path("tags/", AddTag.as_view()),
    path("tidy/<pk>/", TidyNote.as_view()), path("people/", find_people),
]
"""

CALLS = """
import json, webmcp_tools
from webmcp_sdk.testing import ToolClient
with ToolClient({app}) as client:
    found = client.call("search_notes", q="wren")["found"]
    results = [found, client.call("add_note", book=2, text="Hi"), {more}]
    print(json.dumps(results))
"""


def drafted(folder, source, target, app="webmcp_tools.app", more=""):
    (folder / "main.py").write_text(source)
    run(sys.executable, "-m", "webmcp_sdk", "suggest", target, "-o", "webmcp_tools.py", cwd=folder)
    printed = run(sys.executable, "-c", CALLS.format(app=app, more=more), cwd=folder)
    found, saved, *others = json.loads(printed.splitlines()[-1])
    assert (found, saved) == ("wren", {"saved": [2, "Hi"]})
    text = (folder / "webmcp_tools.py").read_text()
    assert "._" not in text
    return text, others


def test_fastapi(tmp_path):
    text, _ = drafted(tmp_path, FASTAPI, "main:api")
    assert text.count("\nwebmcp.expose(") == 2
    assert all(reason in text for reason in ("is a DELETE", "a secret, 'code'", "x-tenant", "code has"))


def test_an_app_that_has_tools_gets_the_rest(tmp_path):
    more = "from webmcp_sdk.fastapi import WebMCP\ntools = WebMCP(api)\ntools.expose('GET', '/notes')"
    text, _ = drafted(tmp_path, FASTAPI + more, "main:api")
    assert text.count("\nwebmcp.expose(") == 1


def test_a_factory_that_has_tools_needs_no_private_import(tmp_path):
    more = "from webmcp_sdk.fastapi import WebMCP\ndef create():\n    WebMCP(api)\n    return api"
    text, _ = drafted(tmp_path, FASTAPI + more, "main:create")
    assert "webmcp = app.state.webmcp" in text


def test_flask(tmp_path):
    more = 'client.call("rate", stars=4), client.call("pin_note", note="a")'
    text, others = drafted(tmp_path, FLASK, "main:create_app", more=more)
    assert others == [{"stars": 4}, {"pinned": "a"}]
    assert "signs the visitor out" in text
    assert "does not show which arguments" in text


def test_django(tmp_path):
    app, more = '__import__("main").application', 'client.call("rate", stars=4)'
    more += ', client.call("add_tag", tag="a"), client.call("find_people", name="Ada")'
    text, others = drafted(tmp_path, DJANGO, "main:application", app, more)
    assert others == [{"stars": 4}, {"tag": "a"}, {"name": "Ada"}]
    assert "#     'POST', '/tidy/{pk}/'" in text
    assert "its code seems to write" in text
