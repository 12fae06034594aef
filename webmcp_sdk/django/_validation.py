"""Reads the forms that a call's view validates, and keeps them from misreading the call.

A call's form is changed in two cases. A number that was written for another language is rewritten, as when
the visitor has switched language in another tab. A field whose value the call would erase gets an error.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

from django import forms
from django.forms.formsets import DELETION_FIELD_NAME
from django.utils.formats import get_format

from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.results.validated_forms import (
    WOULD_BE_ERASED,
    ValidatedForm,
    log_erased_field,
    with_decimal,
)
from webmcp_sdk.django._controls import wire_names
from webmcp_sdk.django._forms import plain_text


def read_forms(validated: Sequence[Any]) -> Iterator[ValidatedForm]:
    """Reads the outcome of the forms that a view validated.

    Call it after the view, which may add errors of its own. A formset counts as one form.
    """
    formsets = [each for each in validated if isinstance(each, forms.BaseFormSet)]
    parts = {id(part) for formset in formsets for part in _parts(formset)}
    for each in validated:
        if id(each) in parts:
            continue
        found = ValidatedForm(type(each).__name__)
        if isinstance(each, forms.BaseFormSet):
            for part in _parts(each):
                _read(part, found)
            _add_errors(found, "", each.non_form_errors())
        else:
            _read(each, found)
        yield found


def convert_decimals(form: forms.BaseForm, tool: Tool, sent_with: str | None) -> None:
    """Rewrites the agent's numbers with the decimal separator of the language that is active now."""
    for name, field in form.fields.items():
        if not (field.localize and isinstance(field, forms.FloatField | forms.DecimalField)):
            continue
        key = form.add_prefix(name)
        sent = str(form.data.get(key))
        text = with_decimal(get_format("DECIMAL_SEPARATOR"), sent, key, tool, sent_with)
        # A value that the form's page supplied is in the active language already.
        if text and ("formPage" not in tool.definition or field.has_changed(form[name].initial, sent)):
            form.data = copy(form.data)
            form.data[key] = text


def refuse_erasing(form: forms.BaseForm, tool: Tool) -> None:
    """Adds an error to each field that has a value now, and that would be saved empty for want of one."""
    if form.errors:
        return
    for name, field in list(form.fields.items()):
        keys = wire_names(form, name)
        is_box = isinstance(field.widget, forms.CheckboxInput)
        present = form[name].initial if is_box else form.initial.get(name)
        if not present or name not in form.cleaned_data or form.cleaned_data[name]:
            continue
        if any(key in form.data for key in keys):
            continue
        if field.widget.value_omitted_from_data(form.data, form.files, keys[0]):
            if _keeps_value(form, name):
                continue
        elif tool.argument_at(True, keys[0]):
            continue  # to send nothing is how the agent unticks a box or empties a list
        log_erased_field(tool, name)
        form.add_error(name, forms.ValidationError(WOULD_BE_ERASED, code="would_be_erased"))


def _keeps_value(form: forms.BaseForm, name: str) -> bool:
    """Whether a field keeps its stored value when it is not sent.

    A model form leaves a column that has a default alone if the request lacks it.
    """
    columns = form.instance._meta.fields if isinstance(form, forms.BaseModelForm) else ()
    return any(column.name == name and column.has_default() for column in columns)


def _parts(formset: forms.BaseFormSet) -> list[forms.BaseForm]:
    return [formset.management_form, *formset.forms]


def _read(form: forms.BaseForm, found: ValidatedForm) -> None:
    for name in form.fields:
        for key in wire_names(form, name):
            found.values[key] = _values(form.data, key) or _values(form.files, key)
    if form.prefix and getattr(form, "cleaned_data", {}).get(DELETION_FIELD_NAME):
        return  # a formset ignores the errors of a row that is deleted
    for name, errors in form.errors.items():
        _add_errors(found, ", ".join(wire_names(form, name)) if name in form.fields else "", errors)


def _values(data: Any, key: str) -> list[object]:
    if key not in data:
        return []
    value = data.getlist(key) if hasattr(data, "getlist") else data[key]
    return list(value) if isinstance(value, list | tuple) else [value]


def _add_errors(found: ValidatedForm, name: str, errors: Any) -> None:
    # A view may have put a plain list there.
    for error in forms.ValidationError(list(getattr(errors, "data", errors))).error_list:
        for message in error.messages:
            found.add_error(name, plain_text(message), error.code or "invalid")
