"""Reads a form instance into a tool's fields."""

import html
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

from django import forms
from django.core import validators
from django.db import models
from django.utils.html import strip_tags

from webmcp_sdk._core.declare.labels import description, meanings
from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.tool import Described, Input, Upload

MOST_CHOICES = 60

# The first that fits, so a subclass comes before its base.
_KINDS: list[tuple[Any, Schema]] = [
    (forms.BooleanField, {"type": "boolean"}),
    (forms.FloatField | forms.DecimalField, {"type": "number"}),
    (forms.IntegerField, {"type": "integer"}),
    (forms.DateTimeField, {"type": "string", "format": "date-time"}),
    (forms.DateField, {"type": "string", "format": "date"}),
    (forms.TimeField, {"type": "string", "examples": ["14:30"]}),
    (forms.DurationField, {"type": "string", "format": "duration"}),
    (forms.EmailField, {"type": "string", "format": "email"}),
    (forms.URLField, {"type": "string", "format": "uri"}),
    (forms.UUIDField, {"type": "string", "format": "uuid"}),
    (forms.JSONField, {"type": "string", "contentMediaType": "application/json"}),
]
_LIMITS = {
    validators.MinLengthValidator: "minLength",
    validators.MaxLengthValidator: "maxLength",
    validators.MinValueValidator: "minimum",
    validators.MaxValueValidator: "maximum",
}
# A column's own range says nothing to an agent.
_LARGEST_LIMIT = 2**31 - 2


def describe_form(form: forms.BaseForm, *, lists_rows: bool) -> Described:
    """Without `lists_rows`, only the choices that the form's class declares are listed."""
    inputs: list[Input] = []
    uploads = []
    for name, field in form.fields.items():
        if field.disabled:
            continue
        widget = getattr(field.widget, "widget", field.widget)  # the admin wraps a relation's
        label = plain_text(field.label or name.replace("_", " ").capitalize())
        if isinstance(field, forms.FileField):
            several = getattr(widget, "allow_multiple_selected", False)
            uploads.append(
                Upload(form.add_prefix(name), label, field.required, several, widget.attrs.get("accept"))
            )
            continue
        declared = getattr(form.base_fields.get(name), "choices", None)
        may_list = lists_rows or (isinstance(declared, list) and declared == getattr(field, "choices", None))
        parts = wire_names(form, name)
        for wire_name, part in zip(parts, _parts(field, widget, len(parts)), strict=True):
            schema = _schema(part, may_list, _models_validators(form, name))
            if isinstance(widget, forms.PasswordInput):
                schema["format"] = "password"
            # An optional field that is left out is empty, whatever the page starts with.
            elif field.required and len(parts) == 1 and isinstance(field.initial, str | int | float):
                schema["default"] = str(field.initial) if schema["type"] == "string" else field.initial
            if said := description(name, label, plain_text(field.help_text), schema.pop("description", "")):
                schema["description"] = said
            python_name = name if len(parts) == 1 else None
            inputs.append(Input("form", wire_name, schema, field.required, python_name))
    return Described(inputs, uploads, is_form=True)


def wire_names(form: forms.BaseForm, name: str) -> list[str]:
    """A field may have several controls, such as a date and a time."""
    widget = form.fields[name].widget
    endings = ["_year", "_month", "_day"] if isinstance(widget, forms.SelectDateWidget) else [""]
    return [form.add_prefix(name) + ending for ending in getattr(widget, "widgets_names", endings)]


def key_schema(column: Any) -> Schema:
    while column.is_relation:
        column = column.target_field
    return {"type": "integer" if isinstance(column, models.IntegerField) else "string"}


def plain_text(markup: object) -> str:
    return " ".join(html.unescape(strip_tags(str(markup).replace("</", " </"))).split()).replace(" .", ".")


def labelled(choices: list[tuple[Any, Any]]) -> str:
    return meanings((str(value), plain_text(label)) for value, label in choices)


def _parts(field: forms.Field, widget: Any, count: int) -> list[Any]:
    if isinstance(widget, forms.SelectDateWidget):
        return [forms.IntegerField()] * count
    inner = list(getattr(field, "fields", ()))
    return [field] if count == 1 else inner if len(inner) == count else [forms.CharField()] * count


def _models_validators(form: forms.BaseForm, name: str) -> list[Any]:
    """A model form checks these too, though its fields do not have them."""
    columns = form.instance._meta.fields if isinstance(form, forms.BaseModelForm) else ()
    return [validator for column in columns if column.name == name for validator in column.validators]


def _schema(field: Any, may_list: bool, more_validators: list[Any]) -> Schema:
    if isinstance(field, forms.ChoiceField):
        one = _row(field) if isinstance(field, forms.ModelChoiceField) else _choice(field, may_list)
        if not isinstance(field, forms.MultipleChoiceField | forms.ModelMultipleChoiceField):
            return one
        return {"type": "array", "description": one.pop("description", ""), "items": one}
    schema = dict(next((schema for kind, schema in _KINDS if isinstance(field, kind)), {"type": "string"}))
    for validator in (*more_validators, *field.validators):
        keyword, limit = _LIMITS.get(type(validator)), getattr(validator, "limit_value", None)
        if keyword and is_worth_stating(limit):
            schema[keyword] = float(limit) if isinstance(limit, Decimal) else limit
    return schema


def is_worth_stating(limit: Any) -> bool:
    return isinstance(limit, int | float | Decimal) and -_LARGEST_LIMIT <= limit <= _LARGEST_LIMIT


def _row(field: Any) -> Schema:
    """Never the rows themselves: there may be millions, and other people's."""
    if field.queryset is None:
        return {"type": "string"}
    table = field.queryset.model._meta
    column = table.get_field(field.to_field_name) if field.to_field_name not in (None, "pk") else table.pk
    key = "id" if column.is_relation else str(column.verbose_name).replace("ID", "id")
    return {**key_schema(column), "description": f"The {table.verbose_name}'s {key}."}


def _choice(field: Any, may_list: bool) -> Schema:
    choices = list(islice(_flat(field.choices), MOST_CHOICES + 1)) if may_list else []
    if not choices:
        return {"type": "string"}
    if len(choices) > MOST_CHOICES:
        return {"type": "string", "examples": [str(value) for value, _ in choices[:3]]}
    values = list(dict.fromkeys(str(value) for value, _ in choices))
    return {"type": "string", "enum": values, "description": labelled(choices)}


def _flat(choices: Any) -> Iterator[tuple[Any, Any]]:
    for value, label in choices:
        if isinstance(label, list | tuple):
            yield from _flat(label)
        elif value not in ("", None):
            yield value, label
