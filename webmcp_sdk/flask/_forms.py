"""Describes a WTForms form to the core. Only a site that has such a form imports this."""

import datetime
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from wtforms import fields, validators, widgets
from wtforms.fields.core import UnboundField
from wtforms.form import BaseForm

from webmcp_sdk._core.declare.form_fields import Moment, moment_format
from webmcp_sdk._core.declare.labels import description, meanings
from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.tool import Format, Input, InputFields, Rows, Upload
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._drivers.source_words import are_written_in_code

_MOST_CHOICES = 50
_EXAMPLE_MOMENT = datetime.datetime(2030, 12, 31, 18, 30)
_TYPES: list[tuple[Any, Schema]] = [
    (fields.BooleanField, {"type": "boolean"}),
    (fields.IntegerField, {"type": "integer"}),
    ((fields.DecimalField, fields.FloatField), {"type": "number"}),
    (fields.PasswordField, {"type": "string", "format": "password"}),
    (fields.EmailField, {"type": "string", "format": "email"}),
]
_BOUNDS = {"minLength": "minlength", "maxLength": "maxlength", "minimum": "min", "maximum": "max"}
_BUTTONS = (widgets.SubmitInput, getattr(widgets, "Button", widgets.SubmitInput))  # Button is new in 3.3


class _Declared(NamedTuple):
    """A field as a form's class declares it."""

    unbound: Any
    place: tuple[type, str]  # the class, and the attribute's name


@dataclass(frozen=True)
class FormReader:
    """Reads a WTForms form into inputs.

    What a form gains as it is built may be a table's rows, so by default only its class is shown.
    """

    shows_instance: bool = False  # the owner's function built it, for a visitor whom `when` admits
    has_fixed_class: bool = True

    def describe(self, form: BaseForm) -> InputFields:
        inputs, uploads = [], []
        for field, declared in self._leaves(form):
            if isinstance(field, fields.FileField):
                multiple = isinstance(field, fields.MultipleFileField)
                label = self._texts(field, declared)[0]
                uploads.append(Upload(field.name, label, bool(field.flags.required), multiple))
            elif isinstance(field, fields.FieldList):
                inputs += self._list(field, declared)
            elif not isinstance(field.widget, widgets.HiddenInput):  # the page or `fixed` has its value
                inputs.append(self._input(field, declared))
        return InputFields(inputs, uploads, is_form=True)

    def _leaves(self, form: Any) -> Iterator[tuple[Any, Any]]:
        """Yields each field that takes a value, with its declaration in the form's class, if it has one."""
        for name, field in form._fields.items():
            unbound = getattr(type(form), name, None) if self.has_fixed_class else None
            if isinstance(field, fields.FormField):
                yield from self._leaves(field.form)
            elif not (is_button(field) or _is_locked(field) or is_csrf_token(field)):
                is_declared = isinstance(unbound, UnboundField)
                yield field, _Declared(unbound, (type(form), name)) if is_declared else None

    def _input(self, field: Any, declared: Any) -> Input:
        schema = self._schema(field, declared)
        return Input(
            "form", field.name, schema, _must_be_given(field), field.short_name, format=_format(field)
        )

    def _list(self, field: Any, declared: Any) -> list[Input]:
        """Describes a FieldList as one argument, which replaces all its rows."""
        name = f"{field.name}{field._separator}{{index}}"
        row = _bound(field.unbound_field, field, "row")
        row.process(None)
        is_form = isinstance(row, fields.FormField)
        declared_row = declared and declared._replace(unbound=field.unbound_field)
        leaves = list(self._leaves(row.form)) if is_form else [(row, declared_row)]
        if any(isinstance(leaf, fields.FieldList | fields.FileField) for leaf, _ in leaves):
            log_fault(
                "The list %r is no argument: its rows hold lists or files.", field.name, traceback=False
            )
            return []
        if is_form:
            inputs = [self._input(*leaf) for leaf in leaves]
            parts = {each.wire_name.removeprefix(row.name + row.separator): each for each in inputs}
            hidden = {leaf.name for leaf, _ in leaves if isinstance(leaf.widget, widgets.HiddenInput)}
            item: Schema = {
                "type": "object",
                "properties": {key: _in_row(each) for key, each in parts.items()},
                # A value that was left out of a row would be erased.
                "required": [key for key, each in parts.items() if each.wire_name not in hidden],
            }
            name += f"{row.separator}{{field}}"
        else:
            only = self._input(*leaves[0])
            parts, item = {"": only}, only.schema
        schema: Schema = {"type": "array", "items": item}
        if field.max_entries:
            schema["maxItems"] = field.max_entries
        if said := description(field.short_name, *self._texts(field, declared)):
            schema["description"] = said
        rows = Rows(name, formats={key: each.format for key, each in parts.items() if each.format})
        return [Input("form", field.name, schema, bool(field.flags.required), field.short_name, rows=rows)]

    def _schema(self, field: Any, declared: Any) -> Schema:
        schema = dict(next((kind for types, kind in _TYPES if isinstance(field, types)), {"type": "string"}))
        label, *notes = self._texts(field, declared)
        if isinstance(field, fields.DateTimeField):
            notes.append(f"Like {_EXAMPLE_MOMENT.strftime(_patterns(field)[0])}")
        if public := self._public(field, declared):
            for keyword, flag in _BOUNDS.items():
                if isinstance(bound := getattr(public.flags, flag), int | float | Decimal):
                    schema[keyword] = bound if isinstance(bound, int) else float(bound)
        if 0 < len(options := self._options(field, declared)) <= _MOST_CHOICES:
            schema["enum"] = list(options)
            notes.append(meanings(options.items()))
        if getattr(field.widget, "multiple", False) or isinstance(field, fields.SelectMultipleField):
            schema = {"type": "array", "items": schema}
        said = description(field.short_name, label, *notes)
        return {**schema, "description": said} if said else schema

    def _public(self, field: Any, declared: Any) -> Any:
        """Returns the field whose texts and limits are safe to show, if there is one."""
        if self.shows_instance:
            return field
        return _bound(declared.unbound, field, field.short_name) if declared else None

    def _texts(self, field: Any, declared: Any) -> tuple[str, str]:
        """Returns the label and the description."""
        public = self._public(field, declared)
        return (field.short_name, "") if public is None else (str(public.label.text), str(public.description))

    def _options(self, field: Any, declared: Any) -> dict[str, str]:
        """Labels by value. A field that queries a table is another class, and lists nothing here."""
        if not isinstance(field, fields.SelectField) or not field.validate_choice:
            return {}
        if self.shows_instance:
            return _options_of(field)
        given = [declared.unbound.kwargs.get("choices"), *declared.unbound.args[3:4]] if declared else []
        if not any(isinstance(each, list | tuple | dict | range) for each in given):
            return {}
        own, twin = _options_of(field), self._public(field, declared)
        twin.process(None)
        if not own.items() <= _options_of(twin).items():
            return {}
        # A lazy text is a translation, and so has other words than the code.
        labels = [option.label.text for option in field if "Lazy" not in type(option.label.text).__name__]
        return own if are_written_in_code([*own, *map(str, labels)], declared.place) else {}


def is_button(field: Any) -> bool:
    return isinstance(field.widget, _BUTTONS)


def is_csrf_token(field: Any) -> bool:
    return bool(field.type == "CSRFTokenField")


def _bound(declared: Any, like: Any, name: str) -> Any:
    """Makes a new field from its declaration, which nothing has changed since."""
    form = BaseForm({}, meta=_without_csrf(like.meta))
    return declared.bind(form=form, name=name, translations=like._translations)


def _without_csrf(meta: Any) -> Any:
    own = copy(meta)
    own.csrf = False
    return own


def _is_locked(field: Any) -> bool:
    return any(
        getattr(field.flags, name) or (field.render_kw or {}).get(name) for name in ("disabled", "readonly")
    )


def _must_be_given(field: Any) -> bool:
    if any(isinstance(check, validators.InputRequired) for check in field.validators):
        return True
    if isinstance(field, fields.BooleanField | fields.SelectMultipleField):
        return bool(field.flags.required)
    must_choose = isinstance(field, fields.SelectFieldBase) and not field.flags.optional
    return bool(field.flags.required or must_choose) and field.default in (None, "")


def _in_row(item: Input) -> Schema:
    """Adjusts a field's schema for use in a row.

    Every value of a row is given, so an optional one that has no empty form takes null.
    """
    if item.required or (item.schema["type"] in ("string", "boolean", "array") and "enum" not in item.schema):
        return item.schema
    return {"anyOf": [item.schema, {"type": "null"}]}


def _format(field: Any) -> Format | None:
    if getattr(field, "use_locale", False):
        return Format(decimal=field.babel_numbers.get_decimal_symbol(field.locale))
    if isinstance(field, fields.DateTimeField):
        kind: Moment = "date-time"
        if isinstance(field, fields.DateField):
            kind = "date"
        elif isinstance(field, fields.TimeField):
            kind = "time"
        return moment_format(kind, getattr(field, "strptime_format", _patterns(field)))
    return None


def _patterns(field: Any) -> list[str]:
    return [field.format] if isinstance(field.format, str) else list(field.format)


def _options_of(field: Any) -> dict[str, str]:
    """Returns a field's choices, by the value that the page's own option has."""
    return {option._value(): str(option.label.text) for option in field if option._value()}
