"""Generates Django forms, and a site that records how each form read its submission."""

import datetime
from decimal import Decimal
from random import Random

import django
from django import forms
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.urls import path
from django.utils import formats, translation

from tests.form_oracle.cases import Case, lines, selects, some, text, ticks, types

LANGUAGES = ["en", "en-gb", "de", "fr", "es", "nl", "ru", "ja", "pt-br", "pl"]
_CHOICES = [("a", "A"), ("b c", "B"), ("ü", "U")]
_DAY, _OTHER_DAY = datetime.date(2031, 2, 3), datetime.date(2030, 12, 1)

urlpatterns = []


# Each returns a field, its present value, the agent's argument, and the person's steps.


def _line(random, key):
    kind, present, value = random.choice(
        [(forms.CharField, text(random), text(random)), (forms.EmailField, "a@example.com", "b@example.com")]
    )
    return kind(required=random.random() < 0.5), present, value, [types(key, value)]


def _textarea(random, key):
    value = lines(random)
    field = forms.CharField(widget=forms.Textarea, required=False, strip=False)
    return field, random.choice(["", lines(random)]), value, [types(key, value)]


def _number(random, key):
    is_localized = random.random() < 0.7
    kind, present, value = random.choice(
        [
            (forms.DecimalField, Decimal("1234.5"), random.choice([1.125, 1234.567, -0.5, 12])),
            (forms.FloatField, 1234.5, random.choice([1.125, 0.001, 1000])),
            (forms.IntegerField, 12345, random.choice([1125, 0, -7])),
        ]
    )
    if random.random() < 0.1:
        return kind(localize=is_localized, required=False), present, "", [types(key, "")]
    keys = formats.localize_input(value) if is_localized else str(value)
    return kind(localize=is_localized, required=False), present, value, [types(key, keys)]


def _date(random, key):
    pattern = random.choice([None, None, "%d/%m/%Y", "%m.%d.%y"])
    if pattern:
        field = forms.DateField(input_formats=[pattern], widget=forms.DateInput(format=pattern))
    else:
        field = forms.DateField(localize=random.random() < 0.5)
    keys = _OTHER_DAY.strftime(pattern or formats.get_format("DATE_INPUT_FORMATS")[0])
    return field, _DAY, _OTHER_DAY.isoformat(), [types(key, keys)]


def _moment(random, key):
    moment = datetime.datetime(2030, 12, 1, 18, 30, 15)
    if random.random() < 0.5:
        return forms.TimeField(), datetime.time(9, 5), "18:30", [types(key, "18:30")]
    keys = moment.strftime(formats.get_format("DATETIME_INPUT_FORMATS")[0])
    is_kept = datetime.datetime.strptime(keys, formats.get_format("DATETIME_INPUT_FORMATS")[0])
    return forms.DateTimeField(), datetime.datetime(2031, 2, 3, 9, 5), is_kept.isoformat(), [types(key, keys)]


def _checkbox(random, key):
    value = random.random() < 0.5
    return forms.BooleanField(required=False), random.random() < 0.5, value, [ticks(key, value)]


def _yes_or_no(random, key):
    value = random.random() < 0.5
    return (
        forms.NullBooleanField(),
        random.choice([None, True, False]),
        value,
        [selects(key, [str(value).lower()])],
    )


def _choice(random, key):
    at = random.randrange(3)
    value = _CHOICES[at][0]
    if random.random() < 0.5:
        return forms.ChoiceField(choices=_CHOICES), "b c", value, [selects(key, [value])]
    return (
        forms.ChoiceField(choices=_CHOICES, widget=forms.RadioSelect),
        "a",
        value,
        [ticks(f"{key}_{at}", True)],
    )


def _choices(random, key):
    values = [value for value, _ in _CHOICES]
    present, chosen = some(random, values), some(random, values)
    if random.random() < 0.5:
        return (
            forms.MultipleChoiceField(choices=_CHOICES, required=False),
            present,
            chosen,
            [selects(key, chosen)],
        )
    field = forms.MultipleChoiceField(choices=_CHOICES, required=False, widget=forms.CheckboxSelectMultiple)
    return field, present, chosen, [ticks(f"{key}_{at}", value in chosen) for at, value in enumerate(values)]


_MAKERS = [_line, _textarea, _number, _number, _date, _moment, _checkbox, _yes_or_no, _choice, _choices]


def _generate(random, number):
    case = Case(f"form_{number}", f"/save/{number}/")
    fields = {"locked": forms.CharField(disabled=True), "file": forms.FileField(required=False)}
    fields = {name: field for name, field in fields.items() if random.random() < 0.2}
    present = {"locked": "kept"}
    for at in range(random.randint(1, 6)):
        name = f"field_{at}"
        fields[name], present[name], value, steps = random.choice(_MAKERS)(random, f"#id_{name}")
        if random.random() < 0.6:
            case.arguments[name] = value
            case.steps += steps
    return case, type("Generated", (forms.Form,), fields), present


def _view(name, form_class, present, received):
    def edit(request):
        if request.method == "GET":
            form = form_class(initial=present)
            enctype = "multipart/form-data" if form.is_multipart() else ""
            token = f'<input type="hidden" name="csrfmiddlewaretoken" value="{get_token(request)}">'
            return HttpResponse(
                f'<form id="form" method="post" enctype="{enctype}" novalidate>{token}{form}</form>'
            )
        form = form_class(request.POST, request.FILES, initial=present)
        received[name] = {
            "errors": form.errors.get_json_data(),
            "type": request.content_type,
            "values": repr(form.cleaned_data),
        }
        return JsonResponse({}) if "WebMCP-Call" in request.headers else HttpResponse(status=204)

    return edit


def build(seed, count):
    """The WSGI app, and its cases. Django can be set up only once, so each needs a process of its own."""
    random = Random(seed)
    language = random.choice(LANGUAGES)
    settings.configure(
        SECRET_KEY="for tests",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        USE_TZ=False,
        USE_THOUSAND_SEPARATOR=random.random() < 0.7,
        INSTALLED_APPS=["webmcp_sdk.django"],
        WEBMCP={"inject": False},
        MIDDLEWARE=[
            "webmcp_sdk.django.WebMCPMiddleware",
            "django.middleware.locale.LocaleMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
        ],
    )
    django.setup()
    from webmcp_sdk.django import webmcp

    def home(request):
        get_token(request)  # sets the cookie, which the person's forms then share
        response = HttpResponse('<!doctype html><script src="/_webmcp/tools.js" defer></script>')
        response.set_cookie(settings.LANGUAGE_COOKIE_NAME, language)
        return response

    urlpatterns.append(path("", home))
    cases, received = [], {}
    for number in range(count):
        with translation.override(language):
            case, form_class, present = _generate(random, number)
        urlpatterns.append(path(case.page[1:], _view(case.name, form_class, present, received)))
        page = random.choice([{}, {}, {"form_page": case.page}])
        webmcp.expose("POST", case.page, name=case.name, description="A form.", input=form_class, **page)
        cases.append(case)
    return get_wsgi_application(), cases, received
