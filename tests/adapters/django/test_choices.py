"""The catalog shows the choices that code spells out, and none that a class has read from a table."""

import calendar

import django_filters
import pytest
from django import forms
from django.conf import settings
from django.db import models
from django.http import JsonResponse
from django.utils import dates
from django.utils.translation import gettext_lazy
from rest_framework import serializers

from tests.adapters.django.conftest import schemas
from tests.adapters.django.library import models as library
from tests.adapters.django.library.models import Book, Shelf
from webmcp_sdk import webmcp_tool

SIZES = [("s", "Small")]
SIZES.append(("l", "Large"))


class Stage(models.TextChoices):
    IN_PROGRESS = "wip"
    DONE = "done", gettext_lazy("Yes")


def shelves():
    return [(shelf.pk, shelf.name) for shelf in Shelf.objects.all()]


@pytest.fixture
def published(route, visit):
    def properties(given):
        route(webmcp_tool(name="tool", input=given, read_only=True)(lambda request: JsonResponse({})))
        return schemas(visit())["tool"]["properties"]

    return properties


def test_a_form_that_reads_a_table_as_its_class_is_made(published):
    Shelf.objects.create(name="555-0134")
    collected = [("", "Any")]
    for shelf in Shelf.objects.filter(pk=1):
        collected.append((shelf.pk, shelf))

    class Tool(forms.Form):
        inline = forms.ChoiceField(choices=Shelf.objects.filter(pk=1).values_list("name", "name"))
        called = forms.MultipleChoiceField(choices=[*SIZES, *shelves()])
        appended = forms.TypedChoiceField(choices=collected)
        phone = forms.ChoiceField(choices=shelves()[1:])

    found = published(Tool)
    assert list(found) == ["inline", "called", "appended", "phone"]
    assert [word for word in ("Secret", "555", "enum") if word in str(found)] == []


def test_so_with_a_serializer(published):
    class Tool(serializers.Serializer):
        shelf = serializers.ChoiceField(choices=shelves())
        others = serializers.ListField(child=serializers.ChoiceField(choices=shelves()))
        size = serializers.ChoiceField(choices=SIZES)

    found = published(Tool)
    assert ("Secret" in str(found), found["size"]["enum"]) == (False, ["s", "l"])


def test_so_with_filters(published):
    class Tool(django_filters.FilterSet):
        shelf = django_filters.ChoiceFilter(choices=shelves())
        lent_at = django_filters.DateRangeFilter()
        order = django_filters.OrderingFilter(fields=["title", "lent_at"])

        class Meta:
            model = Book
            fields = ("binding",)

    found = published(Tool)
    assert ("Secret" in str(found), found["binding"]["enum"]) == (False, ["h", "p"])
    assert ("today" in found["lent_at"]["enum"], "-title" in found["order"]["description"]) == (True, True)


def test_choices_that_code_computes_are_shown(published, configure):
    configure(LANGUAGES=[("cy", "Welsh")], LANGUAGE_CODE="de")

    class Base(forms.Form):
        TONES = ("warm", "cool")
        tone = forms.ChoiceField(choices=list(zip(TONES, map(str.title, TONES), strict=True)))

    class Tool(Base):
        size = forms.ChoiceField(choices=SIZES)
        stage = forms.ChoiceField(choices=Stage.choices)
        stars = forms.ChoiceField(choices=[(n, f"{n} stars") for n in range(1, 6)])
        time = forms.ChoiceField(choices=[(f"{hour}:30",) * 2 for hour in range(9, 17)])
        month = forms.ChoiceField(choices=list(enumerate(calendar.month_name))[1:])
        weekday = forms.ChoiceField(choices=[(n, str(name)) for n, name in dates.WEEKDAYS.items()])
        language = forms.ChoiceField(choices=settings.LANGUAGES)
        binding = forms.ChoiceField(choices=library.Book.binding.field.choices)

    assert [name for name, schema in published(Tool).items() if "enum" not in schema] == []
