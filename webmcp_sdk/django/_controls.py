"""Lists the HTML controls of a form's field. A field may have several, such as a date and a time."""

from contextlib import suppress
from typing import Any

from django import forms
from django.utils.datastructures import MultiValueDict


def wire_names(form: forms.BaseForm, name: str) -> list[str]:
    return [wire_name for wire_name, _ in controls(form.fields[name], form.add_prefix(name))]


def controls(field: forms.Field, name: str, widget: Any = None) -> list[tuple[str, forms.Field]]:
    """Lists each control's name on the wire, and the field that reads its value."""
    widget = widget or widget_of(field)
    if isinstance(widget, forms.SelectDateWidget):
        patterns = (widget.year_field, widget.month_field, widget.day_field)
        return [(pattern % name, forms.IntegerField()) for pattern in patterns]
    if not isinstance(widget, forms.MultiWidget):
        names = _names_read_by(widget, name)
        if len(names) == 1:
            return [(names[0], field)]
        return [(each, forms.CharField()) for each in names]

    if hasattr(widget, "suffixed"):  # of django-filter
        names = [widget.suffixed(name, suffix) for suffix in widget.suffixes]
    else:
        names = [name + ending for ending in widget.widgets_names]
    parts = list(getattr(field, "fields", ()))
    if len(parts) != len(names):
        parts = [forms.CharField()] * len(names)
    return [
        control
        for part, part_name, part_widget in zip(parts, names, widget.widgets, strict=True)
        for control in controls(part, part_name, part_widget)
    ]


def widget_of(field: forms.Field) -> Any:
    return getattr(field.widget, "widget", field.widget)  # the admin wraps a relation's


def _names_read_by(widget: Any, name: str) -> list[str]:
    """Asks a widget for its value, and notes where it looks."""
    data = _NotingData()
    with suppress(Exception):  # the owner's widget may not expect empty data
        widget.value_from_datadict(data, data, name)
    return [name] if name in data.asked or not data.asked else list(dict.fromkeys(data.asked))


class _NotingData(MultiValueDict):
    def __init__(self) -> None:
        super().__init__()
        self.asked: list[str] = []

    def __getitem__(self, key: str) -> Any:
        self.asked.append(key)
        return super().__getitem__(key)

    def getlist(self, key: str, default: Any = None) -> Any:
        self.asked.append(key)
        return super().getlist(key, default)
