"""Reads a serializer of REST framework into a tool's fields."""

import json
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.utils.formats import get_format
from rest_framework import ISO_8601, serializers
from rest_framework.schemas.openapi import AutoSchema
from rest_framework.settings import api_settings

from webmcp_sdk._core.declare.form_fields import Moment, moment_format, or_blank
from webmcp_sdk._core.declare.inputs import is_file, read_input
from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.tool import Format, InputFields
from webmcp_sdk.django._forms import (
    MOST_CHOICES,
    Disclosure,
    are_written,
    constant_choices,
    is_worth_stating,
    key_schema,
    labelled,
)
from webmcp_sdk.django._private import declared_choices, declared_fields

_ANY_VALUE: Schema = {
    "anyOf": [{"type": each} for each in ("object", "array", "string", "number", "boolean")]
}
_TEXT_FIELDS = (
    serializers.CharField,
    serializers.DurationField,
    serializers.HyperlinkedRelatedField,
    serializers.SlugRelatedField,
    serializers.TimeField,
)
_MOMENTS: list[tuple[type, Moment, str]] = [
    (serializers.DateTimeField, "date-time", "DATETIME_INPUT_FORMATS"),
    (serializers.DateField, "date", "DATE_INPUT_FORMATS"),
    (serializers.TimeField, "time", "TIME_INPUT_FORMATS"),
]
_EXAMPLE_MOMENT = datetime(2030, 12, 31, 18, 30)
# A serializer may hold itself. Below these limits, the schema takes any object and the view checks it.
_MOST_REPEATS = 2
_MOST_DEPTH = 5


def describe_serializer(serializer: Any, disclosure: Disclosure, has_fixed_class: bool) -> InputFields:
    schema = _Mapper(disclosure, has_fixed_class).map_field(serializer)
    files = [name for name, child in schema.get("properties", {}).items() if is_file(child)]
    has_upload = bool(set(files) & set(schema.get("required", ())))
    if not has_upload:
        for name in files:  # JSON cannot carry one
            del schema["properties"][name]
    described = read_input(schema, "form" if has_upload else "json")
    fields = getattr(serializer, "fields", {})
    inputs = [replace(item, format=_format(fields.get(item.wire_name))) for item in described.inputs]
    return replace(described, inputs=inputs)


class _Mapper(AutoSchema):
    """Converts REST framework's own OpenAPI schemas to JSON Schemas for input."""

    def __init__(self, disclosure: Disclosure, has_fixed_class: bool) -> None:
        super().__init__()
        self._disclosure, self._has_fixed_class = disclosure, has_fixed_class
        self._trail: list[type] = []

    def map_field(self, field: Any) -> Schema:
        if field.read_only:
            return {}
        if isinstance(field, serializers.JSONField):
            return {"type": "string"} if field.binary else dict(_ANY_VALUE)
        if isinstance(field, serializers.DictField):
            return {"type": "object"}
        if isinstance(field, serializers.BooleanField):
            return {"type": "boolean"}
        if isinstance(field, serializers.ListField) and not type(field.child).__name__.startswith("_"):
            item = self.map_field(field.child)
            return {"type": "array", "items": _or_null(item) if field.child.allow_null else item}
        is_key = isinstance(field, serializers.PrimaryKeyRelatedField) and not field.pk_field
        if is_key and field.queryset is not None:
            return key_schema(field.queryset.model._meta.pk)
        schema: Schema = super().map_field(field)
        # The framework calls every field that it does not know a string.
        is_unknown = not isinstance(
            field, (*_TEXT_FIELDS, serializers.ChoiceField, serializers.IPAddressField)
        )
        if schema == {"type": "string"} and is_unknown:
            return dict(_ANY_VALUE)
        # The script formats only an argument itself, so the agent writes what is inside one.
        if len(self._trail) > 1 or not field.field_name:
            return _as_written(field) or schema
        if isinstance(field, serializers.DecimalField) and field.localize:
            return {"type": "number"}  # as text, 1.125 would mean 1125 in some languages
        return schema

    def map_choicefield(self, field: Any) -> Schema:
        schema: Schema = super().map_choicefield(field)
        if not field.choices:
            return {"anyOf": [{"type": "string"}, {"type": "integer"}]}
        if len(field.choices) > MOST_CHOICES or not self._may_list(field):
            del schema["enum"]
        else:
            schema["enum"] = [value for value in schema["enum"] if value not in ("", None)]
            if note := labelled([pair for pair in field.choices.items() if pair[0] in schema["enum"]]):
                schema["description"] = note
        takes_blank = field.allow_blank or "" in field.choices
        return or_blank(schema) if takes_blank and schema != {"type": "string"} else schema

    def map_serializer(self, serializer: Any) -> Schema:
        if self._trail.count(type(serializer)) >= _MOST_REPEATS or len(self._trail) >= _MOST_DEPTH:
            return {"type": "object"}
        if not isinstance(serializer, serializers.Serializer):  # it declares no fields
            return dict(_ANY_VALUE)
        self._trail.append(type(serializer))
        schema: Schema = super().map_serializer(serializer)
        self._trail.pop()
        schema["properties"] = {
            name: self._tidied(child, serializer.fields[name])
            for name, child in schema["properties"].items()
            if not serializer.fields[name].read_only
        }
        if serializer.root.partial:
            schema.pop("required", None)
        return schema

    def _tidied(self, schema: Schema, field: Any) -> Schema:
        if field.style.get("input_type") == "password":
            schema["format"] = "password"
        # Python's patterns are not JavaScript's, and the view checks them anyway.
        for keyword in ("pattern", "multipleOf"):
            schema.pop(keyword, None)
        if schema.get("format") in ("int64", "decimal"):
            del schema["format"]
        if getattr(field, "allow_blank", False):
            schema.pop("minLength", None)
        is_public = self._disclosure is not Disclosure.DECLARED
        for keyword, attribute in (("minimum", "min_value"), ("maximum", "max_value")):
            limit = schema.pop(keyword, None)
            may_show = is_public or self._is_declared(field, attribute)
            if may_show and is_worth_stating(limit) and schema.get("type") != "string":
                schema[keyword] = limit if isinstance(limit, int) else float(limit)
        if field.help_text and not (is_public or self._is_declared(field, "help_text")):
            del schema["description"]
        default = schema.pop("default", None)
        if not field.root.partial and self._is_declared(field, "default"):
            with suppress(TypeError):
                schema["default"] = json.loads(json.dumps(default))
        return _or_null(schema) if schema.pop("nullable", False) and not is_file(schema) else schema

    def _may_list(self, field: Any) -> bool:
        if self._disclosure is Disclosure.ALL:
            return True
        named = field if field.field_name else field.parent  # it may be a list's item
        declared = self._declared(named)
        if named is not field:
            declared = getattr(declared, "child", None)
        if isinstance(declared, serializers.ChoiceField):
            # A field of the owner's own class may find its choices as it is made.
            given = declared_choices(declared)
            in_code = list(declared.choices) if isinstance(given, list | tuple | dict) else []
        else:
            in_code = [value for value, _ in constant_choices(getattr(declared, "choices", None)) or ()]
        return all(value in in_code or value == "" for value in field.choices) and are_written(
            list(field.choices.items()), named.field_name, type(named.parent), named.source
        )

    def _is_declared(self, field: Any, attribute: str) -> bool:
        """Whether the site's code gives this value, as opposed to the serializer as it was built."""
        declared = self._declared(field)
        if declared is None:
            return False
        if not hasattr(declared, attribute):  # a column has its limits in validators
            limits = [getattr(validator, "limit_value", None) for validator in declared.validators]
            return getattr(field, attribute, None) in limits
        return bool(getattr(declared, attribute) == getattr(field, attribute, None))

    def _declared(self, field: Any) -> Any:
        """Returns the field as the serializer's class declares it, or else the model's column."""
        serializer = field.parent
        declared = declared_fields(serializer)
        if field.field_name in declared:
            return declared[field.field_name] if self._has_fixed_class else None
        model = getattr(getattr(serializer, "Meta", None), "model", None)
        return (
            next((each for each in model._meta.fields if each.name == field.source), None) if model else None
        )


def _or_null(schema: Schema) -> Schema:
    notes: Schema = {key: schema.pop(key) for key in ("description", "default") if key in schema}
    return {"anyOf": [schema, {"type": "null"}], **notes}


def _format(field: Any) -> Format | None:
    """Returns how the field wants its value written, in the active language."""
    if isinstance(field, serializers.BooleanField):
        return Format(false="false")
    if isinstance(field, serializers.DecimalField) and field.localize:
        return Format(decimal=get_format("DECIMAL_SEPARATOR"))
    for kind, moment, setting in _MOMENTS:
        if isinstance(field, kind):
            patterns = getattr(field, "input_formats", getattr(api_settings, setting))
            return None if ISO_8601 in map(str.lower, patterns) else moment_format(moment, patterns)
    return None


def _as_written(field: Any) -> Schema | None:
    """Returns a schema that shows the field's own way of writing a value, if it has one."""
    written = _format(field)
    if written and written.pattern:
        return {"type": "string", "examples": [_EXAMPLE_MOMENT.strftime(written.pattern)]}
    if written and written.decimal:
        return {"type": "string", "examples": [f"1234{written.decimal}5"]}
    return None
