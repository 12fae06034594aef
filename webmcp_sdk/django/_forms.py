"""Reads a form instance into a tool's fields."""

import html
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import Enum, auto
from itertools import islice
from typing import Any

from django import forms
from django.core import validators
from django.db import models
from django.utils.formats import get_format
from django.utils.functional import Promise
from django.utils.html import strip_tags

from webmcp_sdk._core.declare.form_fields import moment_format, or_blank
from webmcp_sdk._core.declare.labels import description, meanings
from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.tool import Format, Input, InputFields, Rows, Upload
from webmcp_sdk._drivers.source_words import are_written_in_code
from webmcp_sdk.django._controls import controls, widget_of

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

Choices = list[tuple[Any, Any]]


class Disclosure(Enum):
    """Says how much of a form the public catalog may show.

    What a form gains as it is built may be a table's rows.
    """

    ALL = auto()  # the owner's function built it, for a visitor whom `when` admits
    TEXTS = auto()  # it was built without the database: its labels and limits, and the choices of its class
    DECLARED = auto()  # only what its class declares


@dataclass(frozen=True)
class FormReader:
    disclosure: Disclosure
    is_query: bool = False
    starts_empty: bool = False
    has_fixed_class: bool = True
    declared_in: type | None = None  # the class that declares the fields, if it is not the form's

    def describe(self, form: forms.BaseForm, declared: Mapping[str, Any] | None = None) -> InputFields:
        """Returns a form's fields as inputs.

        `declared` has the fields as the site's code gives them, if those are not the class's own.
        """
        if declared is None:
            declared = self._declared_fields(form)
        inputs: list[Input] = []
        uploads = []
        for name, field in form.fields.items():
            if field.disabled:
                continue
            # The field whose texts and limits are safe to show.
            public = declared.get(name) if self.disclosure is Disclosure.DECLARED else field
            label = plain_text((public and public.label) or name.replace("_", " ").capitalize())
            if isinstance(field, forms.FileField):
                widget = widget_of(field)
                several = getattr(widget, "allow_multiple_selected", False)
                accept = widget.attrs.get("accept")
                uploads.append(Upload(form.add_prefix(name), label, field.required, several, accept))
            else:
                inputs += self._inputs(form, name, label, public, declared.get(name))
        return InputFields(inputs, uploads, is_form=True, starts_empty=self.starts_empty)

    def describe_formset(self, formset: forms.BaseFormSet) -> InputFields:
        """Returns a formset as one argument: the list of its rows."""
        row, prefix = formset.empty_form, formset.prefix
        key = formset.model._meta.pk.name if isinstance(formset, forms.BaseModelFormSet) else None
        parent = formset.fk.name if isinstance(formset, forms.BaseInlineFormSet) else None
        fields = {
            item.wire_name.removeprefix(f"{row.prefix}-"): item
            for item in replace(self, starts_empty=False).describe(row).inputs
            if parent is None or item.python_name != parent
        }
        properties = {name: item.schema for name, item in fields.items()}
        item_schema: Schema = {"type": "object", "properties": properties}
        if key:
            note = f"A row with its {key} changes that record, and one without is new. Other rows stay."
        else:
            note = "All the rows, in place of the present ones."
            item_schema["required"] = [name for name, item in fields.items() if item.required]
        rows = Rows(
            f"{prefix}-{{index}}-{{field}}",
            count=f"{prefix}-TOTAL_FORMS",
            saved=f"{prefix}-INITIAL_FORMS",
            key=key,
            formats={name: item.format for name, item in fields.items() if item.format},
        )
        schema = {"type": "array", "items": item_schema, "description": note}
        return InputFields([Input("form", prefix, schema, True, rows=rows)], is_form=True)

    def _declared_fields(self, form: forms.BaseForm) -> Mapping[str, Any]:
        fields: Mapping[str, Any] = type(form).base_fields
        if self.has_fixed_class:
            return fields
        # A class that was made for this request is trusted only for what it takes from its model.
        return {name: field for name, field in fields.items() if name not in type(form).declared_fields}

    def _inputs(
        self, form: forms.BaseForm, name: str, label: str, public: Any, declared: Any
    ) -> Iterator[Input]:
        field = form.fields[name]
        parts = controls(field, form.add_prefix(name))
        declared_parts = dict(controls(declared, form.add_prefix(name))) if declared else {}
        # The page of a form that adds a record has the initial value, so the agent need not repeat it.
        is_required = field.required and not (self.starts_empty and field.initial not in (None, ""))
        for wire_name, part in parts:
            twin = declared_parts.get(wire_name)
            limited = twin if self.disclosure is Disclosure.DECLARED else part
            checks = [*_models_validators(form, name), *(limited.validators if limited else ())]
            schema = self._schema(part, self._choices(form, name, part, twin), checks)
            if isinstance(widget_of(field), forms.PasswordInput):
                schema["format"] = "password"
            help_text = plain_text(public.help_text) if public else ""
            if said := description(name, label, help_text, schema.pop("description", "")):
                schema["description"] = said
            python_name = name if len(parts) == 1 else None
            yield Input("form", wire_name, schema, is_required, python_name, format=_format(part))

    def _schema(self, field: Any, choices: Choices, checks: list[Any]) -> Schema:
        if _takes_commas(field):
            values = ", ".join(str(value) for value, _ in choices[:MOST_CHOICES])
            return {"type": "string", "description": "Separated by commas" + (values and f": {values}")}
        if isinstance(field, forms.ChoiceField):
            return self._choice_schema(field, choices)
        schema = dict(next((each for kind, each in _KINDS if isinstance(field, kind)), {"type": "string"}))
        for validator in checks:
            keyword, limit = _LIMITS.get(type(validator)), getattr(validator, "limit_value", None)
            if keyword and is_worth_stating(limit):
                schema[keyword] = float(limit) if isinstance(limit, Decimal) else limit
        return schema

    def _choice_schema(self, field: Any, choices: Choices) -> Schema:
        is_row = isinstance(field, forms.ModelChoiceField)
        one = _row(field) if is_row else _one_of(choices)
        if isinstance(field, forms.MultipleChoiceField | forms.ModelMultipleChoiceField):
            return {"type": "array", "description": one.pop("description", ""), "items": one}
        # In an edit, to leave a choice out keeps it, so the agent needs a way to clear it.
        may_be_cleared = not (field.required or self.is_query or self.starts_empty)
        return or_blank(one) if may_be_cleared and ("enum" in one or one["type"] != "string") else one

    def _choices(self, form: forms.BaseForm, name: str, field: Any, declared: Any) -> Choices:
        """Returns the choices that may be shown, and at most one more than are worth listing."""
        if not isinstance(field, forms.ChoiceField) or isinstance(field, forms.ModelChoiceField):
            return []
        if self.disclosure is not Disclosure.ALL:
            own = constant_choices(field.choices)
            in_code = constant_choices(getattr(declared, "choices", None))
            # A form may drop some of its class's choices as it is built.
            if not own or not in_code or any(choice not in in_code for choice in own[: MOST_CHOICES + 1]):
                return []
            if not are_written(own[: MOST_CHOICES + 1], name, self.declared_in or type(form)):
                return []
        return list(islice(_flat(field.choices), MOST_CHOICES + 1))


def constant_choices(choices: Any) -> Choices | None:
    """Returns the choices if they are a plain list, and None if a function or a query supplies them."""
    while hasattr(choices, "choices"):  # an iterator that adds the blank choice
        choices = choices.choices
    return list(_flat(choices)) if isinstance(choices, list | tuple) else None


def are_written(choices: Choices, name: str, owner: type, column: str = "") -> bool:
    """Returns whether the code of this class or its model spells the choices out, as opposed to a table."""
    # A lazy text is a translation, and so has other words than the code.
    texts = [str(text) for choice in choices for text in choice if not isinstance(text, Promise)]
    options = getattr(owner, "_meta", None) or getattr(owner, "Meta", None)
    return are_written_in_code(texts, (owner, name), (getattr(options, "model", None), column or name))


def key_schema(column: Any) -> Schema:
    while column.is_relation:
        column = column.target_field
    return {"type": "integer" if isinstance(column, models.IntegerField) else "string"}


def plain_text(markup: object) -> str:
    return " ".join(html.unescape(strip_tags(str(markup).replace("</", " </"))).split()).replace(" .", ".")


def labelled(choices: Choices) -> str:
    return meanings((str(value), plain_text(label)) for value, label in choices)


def is_worth_stating(limit: Any) -> bool:
    return isinstance(limit, int | float | Decimal) and -_LARGEST_LIMIT <= limit <= _LARGEST_LIMIT


def _format(field: Any) -> Format | None:
    """Returns how the field wants its value written, in the active language."""
    if _takes_commas(field):
        return None
    if isinstance(field, forms.BooleanField) and not isinstance(field.widget, forms.CheckboxInput):
        return Format(false="false")
    if isinstance(field, forms.FloatField | forms.DecimalField) and field.localize:
        return Format(decimal=get_format("DECIMAL_SEPARATOR"))
    # A DateTimeField reads ISO whatever its formats are.
    if isinstance(field, forms.DateField):
        return moment_format("date", field.input_formats)
    if isinstance(field, forms.TimeField):
        return moment_format("time", field.input_formats)
    return None


def _takes_commas(field: Any) -> bool:
    """True for django-filter's lists, ranges and orderings, whose values share one parameter."""
    return any(base.__name__ == "BaseCSVWidget" for base in type(field.widget).__mro__)


def _models_validators(form: forms.BaseForm, name: str) -> list[Any]:
    """Returns the model's validators, which a model form checks though its fields do not have them."""
    columns = form.instance._meta.fields if isinstance(form, forms.BaseModelForm) else ()
    return [validator for column in columns if column.name == name for validator in column.validators]


def _row(field: Any) -> Schema:
    """Describes a field that chooses a row.

    Never the rows themselves: there may be millions, and other people's.
    """
    if field.queryset is None:
        return {"type": "string"}
    table = field.queryset.model._meta
    column = table.get_field(field.to_field_name) if field.to_field_name not in (None, "pk") else table.pk
    key = "id" if column.is_relation else str(column.verbose_name).replace("ID", "id")
    return {**key_schema(column), "description": f"The {table.verbose_name}'s {key}."}


def _one_of(choices: Choices) -> Schema:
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
