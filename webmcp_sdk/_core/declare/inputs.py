"""Reads types and JSON Schemas into the fields of a request."""

import inspect
from dataclasses import replace
from typing import Any, get_args, get_origin

from pydantic import AliasChoices, BaseModel, PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from webmcp_sdk._core.declare.errors import DeclarationError
from webmcp_sdk._core.declare.schema import Schema, lean, with_empty_defaults, without_null
from webmcp_sdk._core.declare.secrets import SECRET
from webmcp_sdk._core.declare.tool import Input, InputFields, Place, Upload

_SCHEMA_WORDS = ("type", "properties", "$ref", "anyOf", "oneOf", "allOf")
_ANY_BYTES = "application/octet-stream"


class _MarkingSecrets(GenerateJsonSchema):
    """Generates JSON Schemas in which secrets are marked.

    Pydantic gives `Secret[T]` the plain schema of T. Only its validator tells them apart.
    """

    def json_or_python_schema(self, schema: Any) -> JsonSchemaValue:
        generated = super().json_or_python_schema(schema)
        validator = schema["python_schema"].get("function", {}).get("function")
        return {**generated, SECRET: True} if "secret" in getattr(validator, "__name__", "") else generated


def schema_of(annotation: Any, name: str, *, keeps_empty_defaults: bool = False) -> Schema:
    try:
        if not isinstance(annotation, dict):
            annotation = TypeAdapter(annotation).json_schema(schema_generator=_MarkingSecrets)
        schema = lean(annotation)
        return with_empty_defaults(schema, annotation) if keeps_empty_defaults else schema
    except (PydanticUserError, PydanticUndefinedAnnotation, ValueError, TypeError, AttributeError) as error:
        reason = str(error).splitlines()[0]
        raise DeclarationError(
            f"{name} has no usable JSON Schema ({reason}). Give it a type that JSON can carry."
        ) from error


def is_form_function(value: object) -> bool:
    return callable(value) and not inspect.isclass(value) and get_origin(value) is None


def read_input(value: Any, place: Place, name: str = "input") -> InputFields:
    """Returns the fields of a pydantic model or a JSON Schema, as they travel in `place`."""
    if isinstance(value, dict):
        usable = not value or any(word in value for word in _SCHEMA_WORDS)
    else:
        usable = inspect.isclass(value) or get_origin(value) is not None
    if not usable:
        raise DeclarationError(
            f"{name} is neither a model nor a JSON Schema. "
            'Pass the class itself, or {"type": "object", "properties": {...}}.'
        )
    schema = schema_of(value, name) if value else {"properties": {}}
    if schema.get("type") == "object" and not {"properties", "additionalProperties"} & set(schema):
        schema["properties"] = {}
    if described := fields_of(schema, place, value):
        return described
    if place != "json":
        raise DeclarationError(
            f'{name} has no fields to send as a {place}. Give it some, or pass send="json".'
        )
    return InputFields([Input("body", "body", schema, True)])


def fields_of(schema: Schema, place: Place, annotation: Any, required: bool = True) -> InputFields | None:
    """Returns a model's fields, or None if the schema is no model.

    In a query or a form, a union of models stands for all their fields.
    """
    schema = without_null(schema)
    models = [schema] if place == "json" else schema.get("anyOf", [schema])
    if not all("properties" in model for model in models):
        return None
    python_names = _python_names(annotation)
    fields: dict[str, Input] = {}
    for model in models:
        if undefined := [name for name in model.get("required", ()) if name not in model["properties"]]:
            raise DeclarationError(
                f"its input requires {undefined[0]!r} but does not define it. Add it to properties."
            )
        for name, child in model["properties"].items():
            needed = required and all(name in other.get("required", ()) for other in models)
            field = Input(place, name, child if place == "json" else without_null(child), needed)
            fields[name] = replace(
                _united(fields.get(name, field), field), python_name=python_names.get(name)
            )
    files = {name: field for name, field in fields.items() if place != "json" and is_file(field.schema)}
    return InputFields(
        [field for name, field in fields.items() if name not in files],
        [upload_of(name, field.schema, field.required) for name, field in files.items()],
        closed=all(model.get("additionalProperties") is False for model in models),
    )


def is_file(schema: Schema) -> bool:
    item = schema.get("items", schema)
    return isinstance(item, dict) and (
        item.get("format") == "binary" or item.get("contentMediaType") == _ANY_BYTES
    )


def upload_of(name: str, schema: Schema, required: bool) -> Upload:
    accept = schema.get("items", schema).get("contentMediaType")
    label = schema.get("description") or name.replace("_", " ").capitalize()
    return Upload(name, label, required, "items" in schema, None if accept == _ANY_BYTES else accept)


def wire_name_of(name: str, info: FieldInfo) -> str:
    alias = info.validation_alias
    first = alias.choices[0] if isinstance(alias, AliasChoices) else alias
    return first if isinstance(first, str) else info.alias or name


def _python_names(annotation: Any) -> dict[str, str]:
    return {
        wire_name_of(name, info): name
        for model in reversed((annotation, *get_args(annotation)))
        if inspect.isclass(model) and issubclass(model, BaseModel)
        for name, info in model.model_fields.items()
    }


def _united(first: Input, second: Input) -> Input:
    """Merges a field that several models have, so that it accepts what any of them does."""
    arms = first.schema["anyOf"] if list(first.schema) == ["anyOf"] else [first.schema]
    if second.schema == first.schema or second.schema in arms:
        return first
    return replace(first, schema={"anyOf": [*arms, second.schema]})
