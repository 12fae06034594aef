"""Generates WTForms forms, and a site that records how each form read its submission."""

import datetime
from decimal import Decimal
from random import Random

import wtforms
from flask import Flask, request
from flask_wtf import FlaskForm
from wtforms.validators import InputRequired, Optional

from tests.form_oracle.cases import Case, lines, selects, some, text, ticks, types
from webmcp_sdk.flask import WebMCP

_CHOICES = [("a", "A"), ("b c", "B"), ("ü", "U")]

# Each returns a field, its present value, the agent's argument, and the person's steps.


def _line(random, key):
    value = text(random)
    return (
        wtforms.StringField(validators=some(random, [InputRequired()])),
        text(random),
        value,
        [types(key, value)],
    )


def _textarea(random, key):
    value = lines(random)
    return wtforms.TextAreaField(), random.choice(["", lines(random)]), value, [types(key, value)]


def _number(random, key):
    field, present, value = random.choice(
        [
            (wtforms.DecimalField(places=None, validators=[Optional()]), Decimal("1234.5"), 1.125),
            (wtforms.FloatField(validators=[Optional()]), 0.25, random.choice([-3.5, ""])),
            (wtforms.IntegerField(validators=[Optional()]), 12, random.choice([0, 1125])),
        ]
    )
    return field, present, value, [types(key, str(value))]


def _moment(random, key):
    present, moment = datetime.datetime(2031, 2, 3, 9, 5), datetime.datetime(2030, 12, 1, 18, 30)
    as_text = wtforms.widgets.TextInput()
    field, value, keys = random.choice(
        [
            (wtforms.DateField(), "2030-12-01", "2030-12-01"),
            (wtforms.DateField(format="%d/%m/%Y", widget=as_text), "2030-12-01", "01/12/2030"),
            (wtforms.DateTimeField(), moment.isoformat(), "2030-12-01 18:30:00"),
            (wtforms.DateTimeLocalField(), moment.isoformat(), "2030-12-01T18:30"),
            (wtforms.TimeField(), "18:30", "18:30"),
        ]
    )
    return field, present, value, [types(key, keys)]


def _checkbox(random, key):
    value = random.random() < 0.5
    return (
        wtforms.BooleanField(default=random.random() < 0.5),
        random.random() < 0.5,
        value,
        [ticks(key, value)],
    )


def _choice(random, key):
    at = random.randrange(3)
    value = _CHOICES[at][0]
    if random.random() < 0.5:
        return wtforms.SelectField(choices=_CHOICES), "b c", value, [selects(key, [value])]
    return wtforms.RadioField(choices=_CHOICES), "a", value, [ticks(f"{key}-{at}", True)]


def _choices(random, key):
    values = [value for value, _ in _CHOICES]
    chosen = some(random, values)
    return wtforms.SelectMultipleField(choices=_CHOICES), some(random, values), chosen, [selects(key, chosen)]


def _list(random, key):
    present, values = ([text(random) for _ in range(random.randint(1, 3))] for _ in range(2))
    steps = [types(f"{key}-{at}", value) for at, value in enumerate(values[: len(present)])]
    steps += [{"selector": f"{key}-{at}", "remove": True} for at in range(len(values), len(present))]
    for at in range(len(present), len(values)):
        steps.append({"selector": "#form", "add": f"{key[1:]}-{at}", "type": values[at]})
    return wtforms.FieldList(wtforms.StringField()), present, values, steps


_MAKERS = [_line, _textarea, _number, _moment, _checkbox, _choice, _choices, _list]


def _generate(random, number):
    case = Case(f"form_{number}", f"/save/{number}")
    fields = {"next": wtforms.HiddenField(), "save": wtforms.SubmitField()}
    present = {"next": "/home"}
    for at in range(random.randint(1, 6)):
        name = f"field_{at}"
        fields[name], present[name], value, steps = random.choice(_MAKERS)(random, f"#{name}")
        if random.random() < 0.6:
            case.arguments[name] = value
            case.steps += steps
    return case, type("Generated", (FlaskForm,), fields), present


def _view(name, form_class, present, received):
    def edit():
        if request.method == "GET":
            inner = "".join(str(field) for field in form_class(data=present))
            return f'<form id="form" method="post" novalidate>{inner}</form>'
        form = form_class()
        form.validate()
        values = {name: value for name, value in form.data.items() if name != "csrf_token"}
        received[name] = {"errors": form.errors, "type": request.mimetype, "values": repr(values)}
        return {} if "WebMCP-Call" in request.headers else ("", 204)

    return edit


def build(seed, count):
    """The WSGI app, and its cases."""
    random = Random(seed)
    app = Flask(__name__)
    app.secret_key = "for tests"

    @app.get("/")
    def home():
        FlaskForm()  # starts the session, which the person's forms then share
        return '<!doctype html><script src="/_webmcp/tools.js" defer></script>'

    webmcp = WebMCP(app, inject=False)
    cases, received = [], {}
    for number in range(count):
        case, form_class, present = _generate(random, number)
        view = _view(case.name, form_class, present, received)
        app.add_url_rule(case.page, case.name, view, methods=["GET", "POST"])
        page = random.choice([{}, {}, {"form_page": case.page}])
        webmcp.expose("POST", case.page, name=case.name, description="A form.", input=form_class, **page)
        cases.append(case)
    return app, cases, received
