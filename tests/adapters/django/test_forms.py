"""Forms in views of every make: which are seen, what is sent, and what the catalog shows of them."""

import datetime
import json
from decimal import Decimal

import pytest
from django import forms
from django.contrib import messages
from django.core.checks import run_checks
from django.core.exceptions import PermissionDenied
from django.http import Http404, JsonResponse, QueryDict
from django.shortcuts import redirect, render
from django.test import Client
from django.urls import path, re_path, register_converter
from django.views import generic
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from tests.adapters.django.conftest import books, schemas, verdict
from tests.adapters.django.library import views
from tests.adapters.django.library.models import Book, Shelf
from tests.adapters.django.library.settings import MIDDLEWARE
from tests.adapters.django.library.views import BookForm, GiftForm, SearchForm
from webmcp_sdk import webmcp_tool
from webmcp_sdk.django import webmcp

INVALID = ("invalid_arguments", "failed")
TITLE = {"type": "object", "properties": {"title": {"type": "string"}}}


def outcome(client):
    return client.spans[-1].attributes["webmcp.outcome"]


def page(request, form=None):
    return render(request, "page.html", {"form": form})


def catalog(client):
    return client.http.get("/_webmcp/tools.js").text + client.http.get("/_webmcp/tools.json").text


# The method


def test_a_function_that_declares_no_method_is_an_error_that_names_the_option(route):
    route(webmcp_tool(name="tool")(lambda request: page(request)))
    (error,) = run_checks(tags=["webmcp"])
    assert (error.id, "read_only=" in error.msg, "input=" in error.msg) == ("webmcp.E003", True, True)


@pytest.mark.parametrize(
    ("decorator", "options", "method"),
    [
        (require_GET, {}, "GET"),
        (require_POST, {}, "POST"),
        (require_http_methods(["GET", "POST"]), {}, "POST"),
        (require_http_methods(["GET", "POST"]), {"read_only": True}, "GET"),
        (require_http_methods(["DELETE"]), {}, "DELETE"),
        (None, {"read_only": True}, "GET"),
        (None, {"read_only": False}, "POST"),
        (None, {"input": BookForm}, "POST"),
        (None, {"input": TITLE, "send": "json"}, "POST"),
    ],
)
def test_the_method_comes_from_a_decorator_or_from_the_owner(route, visit, decorator, options, method):
    view = webmcp_tool(name="tool", **options)(lambda request: page(request))
    route(decorator(view) if decorator else view)
    tools = visit().http.get("/_webmcp/tools.json").json()["tools"]
    assert [tool["method"] for tool in tools if tool["name"] == "tool"] == [method]


def test_a_bare_decorator_on_a_function_with_a_form(route, visit):
    notes = []

    class NoteForm(forms.Form):
        text = forms.CharField(label="The note", max_length=80)

    @webmcp_tool
    def add_note(request):
        """Add a note to the list."""
        form = NoteForm(request.POST or None)
        if form.is_valid():
            notes.append(form.cleaned_data["text"])
            messages.success(request, "Saved.")
            return redirect("/")
        return page(request, form)

    route(add_note)
    client = visit()
    assert (client.call("add_note", text="Buy milk")["messages"], outcome(client)) == (["Saved."], "ok")
    assert client.call("add_note", text=" ")["error"] == "text: This field is required."
    assert notes == ["Buy milk"]


def test_a_function_whose_helper_tests_the_method_is_a_write(route, visit):
    def handle(request, form_class):
        form = form_class(request.POST) if request.method == "POST" else form_class()
        if not form.is_valid():
            return page(request, form)
        Book.objects.create(title=form.cleaned_data["title"], shelf_id=1)
        return redirect("home")

    route(webmcp_tool(name="tool")(lambda request: handle(request, views.GiftForm)))
    client = visit()
    client.call("tool", title="Kim")
    assert (outcome(client), books()) == ("ok", ["Emma", "Kim"])


def test_a_function_with_several_forms_must_say_which(route):
    route(webmcp_tool(name="tool")(lambda request: (GiftForm(), SearchForm())))
    (error,) = run_checks(tags=["webmcp"])
    assert "GiftForm and SearchForm. Say which has the arguments, with input=" in error.msg


@pytest.mark.parametrize(("is_bound", "expected"), [(True, "failed"), (False, "unconfirmed")])
@pytest.mark.parametrize("is_json", [False, True])
def test_a_search_that_states_no_method_gives_no_unfiltered_answer(
    route, visit, caplog, is_bound, expected, is_json
):
    @webmcp_tool
    def tool(request):
        form = SearchForm(request.GET if is_bound else request.GET or None)
        found = Book.objects.filter(title=form.cleaned_data["q"]) if form.is_valid() else Book.objects.all()
        if is_json:
            return JsonResponse({"titles": [book.title for book in found]})
        return render(request, "page.html", {"object_list": found})

    route(tool)
    result = visit().call("tool", q="Kim")
    assert (result["outcome"], "Emma" in str(result)) == (expected, False)
    assert ("read_only=True" in str(result), "read_only=True" in caplog.text) == (True, True)


# Validation


@pytest.mark.parametrize(
    ("send", "data"),
    [
        ("form", lambda request: request.POST.dict()),
        ("form", lambda request: {**request.POST.dict(), "giver": ""}),
        ("form", lambda request: QueryDict(request.body)),
        ("multipart", lambda request: {"title": request.POST["title"].upper()}),
        ("json", lambda request: json.loads(request.body)),
        ("query", lambda request: request.GET.dict()),
    ],
)
def test_a_form_is_seen_however_it_was_built(route, visit, interface, send, data):
    @webmcp_tool(input=TITLE, send=send, read_only=False)
    def tool(request):
        return redirect("home") if GiftForm(data(request)).is_valid() else page(request)

    route(tool)
    client = visit(None, interface)
    wrong = client.call("tool", title="x")
    assert (verdict(wrong), wrong["error"][:13]) == (INVALID, "title: Ensure")
    assert ("outcome" in client.call("tool", title="Kim"), outcome(client)) == (False, "ok")


def test_a_form_that_gets_its_values_under_other_names(route, visit):
    @webmcp_tool(input=TITLE, send="json")
    def tool(request):
        SearchForm({"q": json.loads(request.body)["title"]}).is_valid()
        return JsonResponse({})

    route(tool)
    assert verdict(visit().call("tool", title="More than ten letters")) == INVALID


class Subscribe(forms.Form):
    title = forms.CharField()
    address = forms.EmailField()


@pytest.mark.parametrize(
    "other",
    [
        lambda request: SearchForm(request.GET),
        lambda request: SearchForm(request.POST),
        lambda request: Subscribe(request.POST),
        lambda request: Subscribe(request.GET),
        lambda request: GiftForm({"title": "y"}),
    ],
    ids=["search box", "search box on POST", "shares a field", "shares a name", "from the session"],
)
@pytest.mark.parametrize("answer", [lambda: redirect("home"), lambda: JsonResponse({})], ids=["302", "200"])
def test_another_form_of_the_page_is_not_the_calls_failure(route, visit, other, answer):
    @webmcp_tool(input=TITLE, send="form")
    def tool(request):
        assert not other(request).is_valid()
        return answer() if GiftForm(request.POST).is_valid() else page(request)

    route(tool)
    client = visit()
    assert (verdict(client.call("tool", title="Kim")), outcome(client)) == ("ok", "ok")


def test_another_form_that_is_valid_proves_no_success(route, visit):
    @webmcp_tool(input=TITLE, send="form")
    def tool(request):
        assert SearchForm({"q": "owls"}).is_valid()
        return redirect("home")

    route(tool)
    assert visit().call("tool", title="Kim")["outcome"] == "unconfirmed"


def test_a_form_that_turns_invalid_once_it_is_saved_is_no_failure(route, visit):
    @webmcp_tool(input=BookForm)
    def tool(request):
        if request.method == "POST":
            BookForm(request.POST).save()
        return page(request, BookForm(request.POST or None))

    route(tool)
    result = visit().call("tool", title="Kim", shelf=1, copies=1)
    assert (result["outcome"], books()) == ("unconfirmed", ["Emma", "Kim"])


def test_an_error_that_the_view_adds_and_a_warning(route, visit):
    @webmcp_tool(input=TITLE, send="form")
    def tool(request):
        form = GiftForm(request.POST)
        if form.is_valid() and form.cleaned_data["title"] == "Emma":
            form.add_error("title", forms.ValidationError("We have it.", code="owned"))
            return page(request, form)
        messages.warning(request, "The library is closed.")
        return redirect("home")

    route(tool)
    client = visit()
    assert client.call("tool", title="Emma")["error"] == "title: We have it."
    assert "owned" in str(client.spans[-1].attributes)
    warned = client.call("tool", title="Kim")
    assert (warned["outcome"], warned["messages"]) == ("unconfirmed", ["The library is closed."])


@pytest.mark.parametrize("kind", [Http404, PermissionDenied])
def test_an_exception_that_becomes_a_response_is_recorded_with_its_place(route, visit, interface, kind):
    @webmcp_tool(read_only=True)
    def tool(request):
        raise kind

    route(tool)
    client = visit(None, interface)
    client.call("tool")
    attributes = client.spans[-1].attributes
    assert (attributes["exception.type"], attributes["code.file.path"][-13:]) == (
        kind.__name__,
        "test_forms.py",
    )


# Present values


def edit(request, pk):
    form = BookForm(request.POST or None, instance=Book.objects.get(pk=pk))
    if form.is_valid():
        form.save()
        return redirect("home")
    return page(request, form)


def test_a_function_view_edits_only_what_the_agent_gives(route, visit, serve, open_tab):
    route(edit, "tool/<int:pk>/")
    webmcp.expose("POST", "/tool/{pk}/", name="tool", input=BookForm)
    assert verdict(visit().call("tool", pk=1, title="Kim")) == "ok"
    assert books(notes="Signed", is_rare=True, copies=2) == ["Kim"]
    tab = open_tab(serve())
    assert verdict(tab.call("tool", pk=1, binding="h", is_rare=False)) == "ok"
    assert books(notes="Signed", is_rare=False, binding="h") == ["Kim"]
    assert verdict(tab.call("tool", pk=1, binding="")) == "ok"
    assert books(notes="Signed", binding="") == ["Kim"]


def test_a_view_that_shows_no_form_gets_only_a_complete_one(route, visit):
    route(require_POST(edit), "tool/<int:pk>/")
    webmcp.expose("POST", "/tool/{pk}/", name="tool", input=BookForm)
    assert visit().call("tool", pk=1, title="Kim", shelf=1, copies=2)["outcome"] == "not_dispatched"
    assert books(notes="Signed", is_rare=True) == ["Emma"]


def test_fetching_the_page_saves_nothing_and_uses_up_no_message(route, visit, interface):
    notes_form = forms.modelform_factory(Book, fields=["notes", "is_rare"])

    @webmcp_tool(input=notes_form)
    def tool(request):
        form = notes_form(request.POST, instance=Book.objects.get())
        if form.is_valid():
            form.save()
        return redirect("home")

    route(tool)
    client = visit(None, interface)
    client.call("give", title="Kim")
    Book.objects.filter(title="Kim").delete()
    assert client.call("tool", notes="Torn")["outcome"] == "not_dispatched"
    assert books(notes="Signed", is_rare=True) == ["Emma"]
    assert "Thank you for Kim." in client.http.get("/").text


def test_a_tool_that_does_not_know_its_form_erases_nothing_but_a_person_may(route, visit, caplog):
    route(require_POST(edit), "tool/<int:pk>/")
    webmcp.expose(
        "POST", "/tool/{pk}/", name="tool", input=TITLE, send="form", fixed={"shelf": 1, "copies": 2}
    )
    refused = visit().call("tool", pk=1, title="Kim")
    assert (verdict(refused), "notes" in refused["error"], "is_rare" in refused["error"]) == (
        INVALID,
        True,
        True,
    )
    assert (books(notes="Signed", is_rare=True), "input=" in caplog.text) == (["Emma"], True)
    Client().post("/tool/1/", {"title": "Kim", "shelf": 1, "copies": 2})
    assert books(notes="", is_rare=False) == ["Kim"]


@pytest.fixture
def saved(route):
    """`saved(Form)` makes the tool of a plain view with that form, and gives the list of what it saves."""

    def make(form_class, **options):
        cleaned = []

        @webmcp_tool(**{"input": form_class, "read_only": False} | options)
        def tool(request):
            form = form_class(request.POST or None)
            if not form.is_valid():
                return page(request, form)
            cleaned.append(form.cleaned_data)
            return redirect("home")

        route(tool)
        return cleaned

    return make


def test_a_box_that_starts_ticked_stays_ticked(saved, visit):
    class Post(forms.Form):
        title = forms.CharField()
        is_public = forms.BooleanField(required=False, initial=True)
        is_checked = forms.NullBooleanField()

    cleaned = saved(Post)
    visit().call("tool", title="Kim", is_checked=False)
    assert cleaned == [{"title": "Kim", "is_public": True, "is_checked": False}]


def test_a_formset_changes_and_adds_rows(route, visit):
    Books = forms.modelformset_factory(Book, fields=["title", "shelf", "notes"], extra=0)

    @webmcp_tool(input=Books, read_only=False)
    def tool(request):
        formset = Books(request.POST or None)
        if not formset.is_valid():
            return page(request, formset)
        formset.save()
        return redirect("home")

    route(tool)
    client = visit()
    wrong = client.call("tool", form=[{"title": "Kim", "shelf": 7}])
    assert (verdict(wrong), "shelf: Select" in wrong["error"]) == (INVALID, True)
    client.call("tool", form=[{"id": 1, "title": "Emma II"}, {"title": "Kim", "shelf": 1}])
    assert (outcome(client), books(), books(notes="Signed")) == ("ok", ["Emma II", "Kim"], ["Emma II"])


# Formats


class Weigh(forms.Form):
    weight = forms.DecimalField(localize=True)


@pytest.fixture
def languages(configure):
    configure(
        USE_THOUSAND_SEPARATOR=True, MIDDLEWARE=[*MIDDLEWARE, "django.middleware.locale.LocaleMiddleware"]
    )


@pytest.mark.parametrize("language", ["de", "en", "fr"])
@pytest.mark.parametrize(
    "options",
    [{}, {"input": {"properties": {"weight": {"type": "number"}}}, "send": "form"}],
    ids=["form", "schema"],
)
def test_a_localized_number_keeps_its_value(saved, visit, languages, language, options):
    cleaned = saved(Weigh, **options)
    client = visit()
    client.http.headers["Accept-Language"] = language
    client.call("tool", weight=1.125)
    assert cleaned == [{"weight": Decimal("1.125")}]


def test_a_number_keeps_its_value_when_the_language_changes_under_a_page(saved, serve, open_tab, languages):
    cleaned = saved(Weigh)
    tab = open_tab(serve())
    for language, weight in (("de", 1.125), ("en", 2.125)):
        tab.js(f"document.cookie = 'django_language={language}'")
        tab.call("tool", weight=weight)
    assert cleaned == [{"weight": Decimal("1.125")}, {"weight": Decimal("2.125")}]


def test_iso_dates_reach_fields_with_formats_of_their_own(saved, visit):
    class Loan(forms.Form):
        due = forms.DateField(input_formats=["%d/%m/%y", "%d/%m/%Y"])
        swapped = forms.DateField(input_formats=["%Y-%d-%m"])
        at = forms.SplitDateTimeField(input_date_formats=["%d.%m.%Y"], input_time_formats=["%I:%M %p"])

    cleaned = saved(Loan)
    visit().call("tool", due="2130-01-02", swapped="2030-01-02", at_0="2030-01-02", at_1="14:30")
    assert [(each["due"], each["swapped"], each["at"].replace(tzinfo=None)) for each in cleaned] == [
        (datetime.date(2130, 1, 2), datetime.date(2030, 1, 2), datetime.datetime(2030, 1, 2, 14, 30))
    ]


# The catalog


def shelves():
    return [(shelf.name, shelf.name) for shelf in Shelf.objects.all()]


class FromCallable(forms.Form):
    size = forms.ChoiceField(choices=[("s", "Small")], required=False)
    shelf = forms.ChoiceField(choices=shelves)


class FromConstructor(FromCallable):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        first = Shelf.objects.first().name
        self.fields["shelf"] = forms.ChoiceField(
            choices=shelves(), initial=first, label=first, help_text=first
        )


class FromQuerySet(FromCallable):
    shelf = forms.ModelChoiceField(Shelf.objects.all(), to_field_name="name")


@pytest.mark.parametrize("form_class", [FromCallable, FromConstructor, FromQuerySet])
@pytest.mark.parametrize("as_function", [False, True])
def test_the_catalog_has_no_rows_and_a_new_row_is_accepted(saved, visit, form_class, as_function):
    cleaned = saved(form_class, input=(lambda request: form_class()) if as_function else form_class)
    client = visit()
    assert ("Secret shelf" in catalog(client), "s: Small" in catalog(client)) == (False, True)
    Shelf.objects.create(name="Attic")
    client.call("tool", shelf="Attic")
    assert [str(each["shelf"]) for each in cleaned] == ["Attic"]


def test_choices_from_a_cache_or_in_a_class_that_is_made_for_each_request(route, saved, visit):
    class Cached(forms.Form):
        customer = forms.ChoiceField()

        def __init__(self, *args, **kwargs):
            super().__init__(*args, **kwargs)
            self.fields["customer"].choices = [("1", "Secret customer")]

    @webmcp_tool(name="made")
    class Made(generic.FormView):
        def get_form_class(self):
            return type("Made", (forms.Form,), {"shelf": forms.ChoiceField(choices=shelves())})

    saved(Cached)
    route(Made.as_view(), "made/")
    client = visit()
    assert (list(schemas(client)["made"]["properties"]), "Secret" in catalog(client)) == (["shelf"], False)


def test_a_view_whose_form_depends_on_the_visitor(route, visit):
    @webmcp_tool(name="tool")
    class Tool(generic.FormView):
        def get_form_class(self):
            return Subscribe if self.request.user.is_staff else SearchForm

    route(Tool.as_view())
    assert list(schemas(visit())["tool"]["properties"]) == ["q"]
    assert list(schemas(visit("ada"))["tool"]["properties"]) == ["title", "address"]


# Routes


class Folders:
    regex = "(?:[a-z]+/)*"
    to_python = to_url = staticmethod(str)


register_converter(Folders, "folders")


@pytest.mark.parametrize("target", ["source", "/wiki/{path}_source/"])
@pytest.mark.parametrize(
    ("make", "pattern"),
    [
        (re_path, r"^wiki/(?P<path>.+/|)_source/$"),
        (re_path, r"^wiki/(?P<path>([^/]+/)*)_source/$"),
        (re_path, r"^wiki/(?P<path>[\w/-]+/)?_source/$"),
        (path, "wiki/<folders:path>_source/"),
    ],
)
def test_a_path_value_may_be_empty_or_end_in_a_slash(route, visit, make, pattern, target):
    route(lambda request, path="": JsonResponse({"path": path}), pattern, make, name="source")
    webmcp.expose("GET", target, name="tool")
    client = visit()
    for value in ("nestbox/", "birds/nestbox/", ""):
        assert client.call("tool", path=value) == {"path": value}
