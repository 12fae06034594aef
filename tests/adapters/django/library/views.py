import time

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import IntegrityError
from django.http import HttpResponse, JsonResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template import engines
from django.urls import reverse_lazy
from django.utils import translation
from django.views import View, generic
from django.views.decorators.http import require_GET, require_POST

from tests.adapters.django.library.models import Book, Shelf
from webmcp_sdk import current_call, webmcp_tool


class BookForm(forms.ModelForm):
    class Meta:
        model = Book
        fields = ("title", "shelf", "binding", "copies", "notes", "is_rare")


class GiftForm(forms.Form):
    title = forms.CharField(min_length=2)

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.fields["giver"] = forms.EmailField(required=False, label="Your address")

    def clean(self):
        if self.cleaned_data.get("title") == "Nothing":
            raise forms.ValidationError("That is no gift.")


class MoveForm(forms.Form):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.fields["to"] = forms.ChoiceField(choices=list(Shelf.objects.values_list("pk", "name")))


class SearchForm(forms.Form):
    q = forms.CharField(max_length=10)


class ScanForm(forms.Form):
    title = forms.CharField()
    scan = forms.FileField()


def home(request):
    return render(request, "page.html")


def by_hand(request):
    page = engines["django"].from_string("{% load webmcp %}<html><head>{% webmcp_script %}</head></html>")
    return HttpResponse(page.render({}, request))


def stream(request):
    return StreamingHttpResponse(iter([b"<html><he", b"ad></head>", b"<body>Streamed</body></html>"]))


@webmcp_tool
@require_GET
def search(request):
    """Find books by title."""
    form = SearchForm(request.GET)
    found = Book.objects.filter(title__icontains=form.cleaned_data["q"]) if form.is_valid() else []
    return render(request, "page.html", {"object_list": found, "form": form})


@webmcp_tool
def give(request):
    """Give the library a book."""
    form = GiftForm(request.POST or None)
    if not form.is_valid():
        return render(request, "page.html", {"form": form})
    Book.objects.create(title=form.cleaned_data["title"], shelf_id=1)
    messages.success(request, f"Thank you for {form.cleaned_data['title']}.")
    return redirect("home")


@login_required
@webmcp_tool(errors=".error", success=".success")
@require_POST
def borrow(request, pk):
    book = get_object_or_404(Book, pk=pk)
    if book.copies:
        Book.objects.filter(pk=pk).update(copies=book.copies - 1)
        messages.success(request, f"{book.title} is yours.")
    else:
        messages.error(request, f"{book.title} is out.")
    return redirect("home")


@webmcp_tool(input=MoveForm)
def move(request):
    SearchForm(request.POST).is_valid()  # as a search box on each page might
    return JsonResponse({"moved": MoveForm(request.POST).is_valid()})


@webmcp_tool
@require_POST
def scan(request):
    form = ScanForm(request.POST, request.FILES)
    return JsonResponse({"bytes": form.is_valid() and form.cleaned_data["scan"].size})


@webmcp_tool(input={"type": "object", "properties": {"how": {"type": "string"}}}, send="form")
def acquire(request):
    how = request.POST.get("how")
    if how == "slowly":
        time.sleep(0.5)
    Book.objects.create(title="Persuasion", shelf_id=404 if how == "on no shelf" else 1)
    if how == "twice":
        try:  # noqa: SIM105
            Book.objects.create(title="Persuasion", shelf_id=1)
        except IntegrityError:
            pass
    if how == "twice":
        return redirect("home")
    return JsonResponse({"acquired": True})


@webmcp_tool(read_only=True)
async def count(request):
    return JsonResponse({"books": await Book.objects.acount(), "by": current_call().name})


@webmcp_tool(when=lambda request: request.user.is_authenticated, read_only=True)
def opening_hours(request):
    return JsonResponse({"open": "9 to 5", "language": translation.get_language()})


@webmcp_tool(name="list_books")
class BookList(generic.ListView):
    model, paginate_by, template_name = Book, 1, "page.html"


class RareBookList(BookList):
    """A subclass, which is no tool."""


@webmcp_tool
class AddBookView(generic.CreateView):
    """Put a book in the catalogue."""

    form_class, template_name, success_url = BookForm, "page.html", reverse_lazy("home")


class EditBookView(generic.UpdateView):
    model, form_class, template_name, success_url = Book, BookForm, "page.html", reverse_lazy("home")

    @webmcp_tool
    def form_valid(self, form):
        return super().form_valid(form)


class RemoveBookView(generic.DeleteView):
    model, template_name, success_url = Book, "page.html", reverse_lazy("home")


class NoteView(View):
    @webmcp_tool
    def get(self, request, slug):
        return JsonResponse({"slug": slug})

    @webmcp_tool
    def delete(self, request, slug):
        return JsonResponse({"deleted": slug})
