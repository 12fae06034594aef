"""Describes a WTForms form to the core. Only a site that has such a form imports this."""

import datetime
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from wtforms import fields, validators, widgets
from wtforms.form import BaseForm

from webmcp_sdk._core.declare.labels import description, meanings
from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.tool import Described, Input, Upload

_MOST_CHOICES = 50
_EXAMPLE_MOMENT = datetime.datetime(2030, 12, 31, 18, 30)
_TYPES: list[tuple[Any, Schema]] = [
    (fields.BooleanField, {"type": "boolean"}),
    (fields.IntegerField, {"type": "integer"}),
    ((fields.DecimalField, fields.FloatField), {"type": "number"}),
    (fields.PasswordField, {"type": "string", "format": "password"}),
    (fields.EmailField, {"type": "string", "format": "email"}),
]


def describe_form(form: BaseForm) -> Described:
    inputs, uploads = [], []
    for field in _leaves(form):
        is_required = bool(field.flags.required)
        if isinstance(field, fields.FileField):
            multiple = isinstance(field, fields.MultipleFileField)
            uploads.append(Upload(field.name, str(field.label.text), is_required, multiple))
        else:
            inputs.append(Input("form", field.name, _schema(field), _must_be_given(field), field.short_name))
    return Described(inputs, uploads, is_form=True)


def _leaves(form: Any) -> Iterator[Any]:
    """What a person fills in. Hidden values come from the page, with `form_page`, or from `fixed`."""
    for field in form:
        if isinstance(field, fields.FormField | fields.FieldList):
            yield from _leaves(field)
        elif not isinstance(field.widget, widgets.HiddenInput | widgets.SubmitInput) and not _is_locked(
            field
        ):
            yield field


def _is_locked(field: Any) -> bool:
    return any(
        getattr(field.flags, name) or (field.render_kw or {}).get(name) for name in ("disabled", "readonly")
    )


def _must_be_given(field: Any) -> bool:
    # These read a value that was left out as false or empty, whatever their default.
    if isinstance(field, fields.BooleanField | fields.SelectMultipleField):
        return bool(field.flags.required or field.default)
    if any(isinstance(check, validators.InputRequired) for check in field.validators):
        return True
    must_choose = isinstance(field, fields.SelectFieldBase) and not field.flags.optional
    return bool(field.flags.required or must_choose) and field.default in (None, "")


def _schema(field: Any) -> Schema:
    schema = dict(next((kind for types, kind in _TYPES if isinstance(field, types)), {"type": "string"}))
    notes = [str(field.description)]
    if formats := getattr(field, "format", None):
        first = formats if isinstance(formats, str) else formats[0]
        notes.append(f"Like {_EXAMPLE_MOMENT.strftime(first)}")
    for keyword, flag in (
        ("minLength", "minlength"),
        ("maxLength", "maxlength"),
        ("minimum", "min"),
        ("maximum", "max"),
    ):
        if isinstance(bound := getattr(field.flags, flag), int | float | Decimal):
            schema[keyword] = bound if isinstance(bound, int) else float(bound)
    # A field that queries a table is another class, and lists nothing here.
    if isinstance(field, fields.SelectField):
        options = _options(field)
        if 0 < len(options) <= _MOST_CHOICES:
            schema["enum"] = list(options)
            notes.append(meanings(options.items()))
    if getattr(field.widget, "multiple", False) or isinstance(field, fields.SelectMultipleField):
        schema = {"type": "array", "items": schema}
    elif isinstance(field.default, str | int | float) and field.default and not _must_be_given(field):
        schema["default"] = str(field.default) if schema["type"] == "string" else field.default
    said = description(field.short_name, str(field.label.text), *notes)
    return {**schema, "description": said} if said else schema


def _options(field: Any) -> dict[str, str]:
    """By the value that the page's own option has."""
    return {option._value(): str(option.label.text) for option in field if option._value()}
