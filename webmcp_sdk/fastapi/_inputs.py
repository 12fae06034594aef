"""Describes a FastAPI route to the core: which values it takes, where, and of what types."""

import inspect
from collections.abc import Iterator
from typing import Annotated, Any, get_args

from fastapi import params
from fastapi.dependencies.models import Dependant
from pydantic import AliasChoices, BaseModel, Field
from pydantic.fields import FieldInfo
from starlette.datastructures import UploadFile

from webmcp_sdk._core.declare.csrf import Csrf
from webmcp_sdk._core.declare.definition import schema_of
from webmcp_sdk._core.declare.mistakes import Unworkable
from webmcp_sdk._core.declare.options import innermost
from webmcp_sdk._core.declare.schema import Schema, lean, without_null
from webmcp_sdk._core.declare.tool import PLACEHOLDER, Endpoint, Input, Place
from webmcp_sdk.fastapi._routes import Route

_SENT_BY_THE_BROWSER = frozenset(
    {"accept", "accept-encoding", "accept-language", "content-length", "content-type", "cookie", "host"}
    | {"origin", "referer", "user-agent", "sec-fetch-dest", "sec-fetch-mode", "sec-fetch-site"}
)
_CSRF_WORDS = ("csrf", "xsrf", "authenticity_token")


def describe_route(
    route: Route, method: str, csrf: Csrf | None, supplied_headers: frozenset[str]
) -> Endpoint:
    dependants = list(flattened(route.context.dependant))
    supplied = (
        _SENT_BY_THE_BROWSER | supplied_headers | ({csrf.header.lower()} if csrf and csrf.header else set())
    )
    for field in _fields(dependants, "header_params"):
        _check_header(field, supplied)

    inputs = _path_inputs(route.path, _fields(dependants, "path_params"))
    for field in _fields(dependants, "query_params"):
        inputs += _text_inputs("query", field)
    body_fields = _fields(dependants, "body_params")
    is_form = any(isinstance(field.field_info, params.Form) for field in body_fields)
    needs_json_body = False
    if is_form:
        for field in body_fields:
            inputs += _text_inputs("form", field)
    elif body_fields:
        body = route.context.body_field
        inputs += _json_inputs(body)
        needs_json_body = body.field_info.is_required() and not any(item.place == "body" for item in inputs)
    if body_fields and method in ("GET", "HEAD"):
        raise Unworkable(
            f"a browser cannot send the body ({body_fields[0].name}) with {method}. "
            "Declare it with Query(), or use POST."
        )

    inputs, csrf_place = _without_csrf(_merged(inputs), csrf, method, is_form or not body_fields)
    return Endpoint(method, route.path, inputs, needs_json_body, csrf_place, _commits_late(dependants))


def flattened(dependant: Dependant) -> Iterator[Dependant]:
    yield dependant
    for inner in dependant.dependencies:
        yield from flattened(inner)


def _fields(dependants: list[Dependant], kind: str) -> list[Any]:
    return [field for dependant in dependants for field in getattr(dependant, kind)]


def _wire_name(name: str, info: FieldInfo) -> str:
    alias = info.validation_alias
    first = alias.choices[0] if isinstance(alias, AliasChoices) else alias
    return first if isinstance(first, str) else info.alias or name


def _schema(field: Any) -> Schema:
    info: FieldInfo = field.field_info
    extras = Field(
        description=info.description,
        discriminator=info.discriminator,
        examples=info.examples,
        json_schema_extra=info.json_schema_extra,
    )
    schema = schema_of(Annotated[(info.annotation, *info.metadata, extras)], field.name)
    default = getattr(info.default, "value", info.default)
    if isinstance(default, bool | int | float | str):
        schema = lean({**schema, "default": default})
    return schema


def _path_inputs(path: str, fields: list[Any]) -> list[Input]:
    declared = {_wire_name(field.name, field.field_info): field for field in reversed(fields)}
    inputs = []
    for placeholder in PLACEHOLDER.finditer(path):
        field = declared.get(placeholder[1])
        schema = without_null(_schema(field)) if field else {"type": "string"}
        inputs.append(Input("path", placeholder[1], schema, True, field and field.name))
    return inputs


def _text_inputs(place: Place, field: Any) -> list[Input]:
    """A query or form parameter. A model stands for its fields."""
    info: FieldInfo = field.field_info
    if isinstance(info, params.File) or _mentions(info.annotation, UploadFile):
        return _refuse_upload(field.name, info.is_required())
    schema = without_null(_schema(field))
    models = schema.get("anyOf", [schema])
    if not all("properties" in model for model in models):
        return [Input(place, _wire_name(field.name, info), schema, info.is_required(), field.name)]
    inputs = []
    for model in models:
        for name, child in model["properties"].items():
            required = info.is_required() and all(name in other.get("required", ()) for other in models)
            child = without_null(child)
            if _is_binary(child):
                _refuse_upload(name, required)
            else:
                inputs.append(Input(place, name, child, required, _python_name(info.annotation, name)))
    return _united(inputs) if len(models) > 1 else inputs


def _json_inputs(body: Any) -> list[Input]:
    """With several body parameters, FastAPI's `body` field is a model that has one field for each."""
    info: FieldInfo = body.field_info
    schema = _schema(body)
    model = without_null(schema)
    if "properties" not in model:
        return [Input("body", body.name, schema, info.is_required())]
    required = model.get("required", ()) if info.is_required() else ()
    return [
        Input("json", name, child, name in required, _python_name(info.annotation, name))
        for name, child in model["properties"].items()
    ]


def _python_name(annotation: Any, wire_name: str) -> str | None:
    for model in (annotation, *get_args(annotation)):
        if inspect.isclass(model) and issubclass(model, BaseModel):
            for name, info in model.model_fields.items():
                if _wire_name(name, info) == wire_name:
                    return name
    return None


def _mentions(annotation: Any, kind: type) -> bool:
    is_kind = inspect.isclass(annotation) and issubclass(annotation, kind)
    return is_kind or any(_mentions(inner, kind) for inner in get_args(annotation))


def _is_binary(schema: Schema) -> bool:
    item: Schema = schema.get("items", schema)
    return item.get("format") == "binary" or item.get("contentMediaType") == "application/octet-stream"


def _refuse_upload(name: str, required: bool) -> list[Input]:
    if required:
        raise Unworkable(
            f"an agent cannot supply the upload {name!r}. Make it optional, or take text instead."
        )
    return []


def _check_header(field: Any, supplied: frozenset[str]) -> None:
    info = field.field_info
    is_model = inspect.isclass(info.annotation) and issubclass(info.annotation, BaseModel)
    for name, inner in info.annotation.model_fields.items() if is_model else [(field.name, info)]:
        wire_name = _wire_name(name, inner).lower()
        if inner.is_required() and not {wire_name, wire_name.replace("_", "-")} & supplied:
            raise Unworkable(
                f"nothing supplies its required header {wire_name!r}. Give it a default, name it in "
                "csrf=Csrf(header=...), or list it in WebMCP(supplied_headers=...) "
                "if a proxy or the page adds it."
            )


def _merged(inputs: list[Input]) -> list[Input]:
    """An endpoint and its dependencies may declare the same value."""
    merged: dict[tuple[str, str], Input] = {}
    for item in inputs:
        first = merged.setdefault((item.place, item.wire_name), item)
        if item.required and not first.required:
            merged[item.place, item.wire_name] = item
    return list(merged.values())


def _united(inputs: list[Input]) -> list[Input]:
    """The fields of a union of models. A field that several have accepts what any of them does."""
    united = []
    for first in _merged(inputs):
        arms: list[Schema] = []
        for item in inputs:
            if item.wire_name == first.wire_name and item.schema not in arms:
                arms.append(item.schema)
        schema = arms[0] if len(arms) == 1 else {"anyOf": arms}
        united.append(Input(first.place, first.wire_name, schema, first.required, first.python_name))
    return united


def _without_csrf(
    inputs: list[Input], csrf: Csrf | None, method: str, takes_form: bool
) -> tuple[list[Input], Place | None]:
    field = csrf and csrf.field
    # Middleware may read the token from a form that the endpoint does not declare.
    place: Place | None = "form" if field and takes_form and method not in ("GET", "HEAD") else None
    arguments = []
    for item in inputs:
        if item.wire_name == field and item.place != "path":
            place = item.place
        elif not any(word in item.wire_name.lower() for word in _CSRF_WORDS) or item.place == "path":
            arguments.append(item)
        elif item.required:
            raise Unworkable(
                f"nothing supplies its CSRF token. Pass WebMCP(csrf=Csrf(field={item.wire_name!r}, ...))."
            )
    return arguments, place


def _commits_late(dependants: list[Dependant]) -> bool:
    """A yielding dependency runs its last part, often a commit, after the response and background tasks."""
    if any(dependant.background_tasks_param_name for dependant in dependants):
        return False
    return any(
        _yields(dependant.call) and dependant.scope in (None, "request") for dependant in dependants[1:]
    )


def _yields(call: Any) -> bool:
    function = innermost(call)
    candidates = (function, type(function).__call__)
    return any(inspect.isgeneratorfunction(item) or inspect.isasyncgenfunction(item) for item in candidates)
