"""Describes a FastAPI route to the core: which values it takes, where, and of what types."""

import inspect
import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, Any, get_args

from fastapi import __version__, params
from fastapi.dependencies.models import Dependant
from pydantic import BaseModel, Field, PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo
from starlette.datastructures import UploadFile
from starlette.responses import JSONResponse

from webmcp_sdk._core.declare.errors import DeclarationError
from webmcp_sdk._core.declare.inputs import fields_of, read_input, schema_of, upload_of, wire_name_of
from webmcp_sdk._core.declare.options import innermost
from webmcp_sdk._core.declare.schema import Schema, lean, without_null
from webmcp_sdk._core.declare.tool import Endpoint, Input, InputFields, Place
from webmcp_sdk._core.faults import logger
from webmcp_sdk.starlette._discovery import Declarations
from webmcp_sdk.starlette._paths import path_schemas
from webmcp_sdk.starlette._routes import Route

_SENT_BY_THE_BROWSER = frozenset(
    {"accept", "accept-encoding", "accept-language", "content-length", "content-type", "cookie", "host"}
    | {"origin", "referer", "user-agent", "sec-fetch-dest", "sec-fetch-mode", "sec-fetch-site"}
)
_JSON = re.compile(r"application/([^;]+\+)?json\s*(;|$)")
_READS_QUERY_ALIASES = [int(part) for part in re.findall(r"\d+", __version__)] >= [0, 123, 3]
_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
_SCALARS = (str, int, float, bool, str | None, int | None, float | None, bool | None)


def describe_route(route: Route, method: str, declarations: Declarations, has_input: bool) -> Endpoint:
    dependants = list(flattened(route.context.dependant))
    csrf_header = declarations.csrf and declarations.csrf.header
    supplied = _SENT_BY_THE_BROWSER | declarations.supplied_headers | {(csrf_header or "").lower()}
    for field in _fields(dependants, "header_params"):
        _check_header(field, supplied)

    parts = [_text_inputs("query", field) for field in _fields(dependants, "query_params")]
    extra = {} if has_input else route.context.openapi_extra or {}
    parts.append(_documented_query(extra))
    body_fields = _fields(dependants, "body_params")
    body_parts, media_type, needs_body = _body_inputs(route, body_fields, extra)
    parts += body_parts
    inputs = _path_inputs(route, _fields(dependants, "path_params"))
    inputs = _merged(inputs + [item for part in parts for item in part.inputs])
    uploads = list({file.wire_name: file for part in parts for file in part.uploads}.values())
    in_body = [item for item in inputs if item.place not in ("path", "query")]
    if (body_fields or in_body) and method in ("GET", "HEAD"):
        raise DeclarationError(
            f"a browser cannot send the body ({body_fields[0].name if body_fields else 'requestBody'}) "
            f"with {method}. Declare it with Query(), or use POST."
        )

    whole = next((item for item in in_body if item.place == "body"), None)
    is_text = whole is not None and without_null(whole.schema).get("type") == "string"
    if media_type == "application/json" or not (is_text or _JSON.match(media_type or "")):
        media_type = None
    sees_request = any(one.request_param_name or one.http_connection_param_name for one in dependants)
    return Endpoint(
        method,
        route.path,
        inputs,
        needs_json_body=needs_body and whole is None,
        commits_late=any(map(_runs_after_the_response, dependants[1:])),
        uploads=uploads,
        media_type=media_type,
        closed=any(part.closed for part in parts),
        reads_only_inputs=not (sees_request or any(map(_takes_other_fields, body_fields))),
        returns=_returns(route.context),
    )


def _body_inputs(
    route: Route, body_fields: list[Any], extra: dict[str, Any]
) -> tuple[list[InputFields], str | None, bool]:
    """Returns the body's inputs, its media type if it has its own, and whether the route demands a body."""
    if any(isinstance(field.field_info, params.Form) for field in body_fields):
        return [_text_inputs("form", field) for field in body_fields], None, False
    if body_fields:
        body = route.context.body_field
        return [_json_inputs(body)], body.field_info.media_type, body.field_info.is_required()
    if "requestBody" in extra:
        media_type, described = _documented_body(extra["requestBody"])
        return [described], media_type, bool(_JSON.match(media_type))
    return [], None, False


def flattened(dependant: Dependant) -> Iterator[Dependant]:
    yield dependant
    for inner in dependant.dependencies:
        yield from flattened(inner)


def _fields(dependants: list[Dependant], kind: str) -> list[Any]:
    return [field for dependant in dependants for field in getattr(dependant, kind)]


def _wire_name(field: Any) -> str:
    """Returns a parameter's name in the request.

    Older FastAPI reads a parameter by its `alias` alone, and its fields have no `validation_alias`.
    """
    return (
        wire_name_of(field.name, field.field_info) if hasattr(field, "validation_alias") else str(field.alias)
    )


def _schema(field: Any) -> Schema:
    info: FieldInfo = field.field_info
    annotation: Any = info.annotation
    if annotation in _SCALARS and not (info.metadata or info.examples or info.json_schema_extra):
        schema = deepcopy(_scalar_schema(annotation, info.description))
    else:
        extras = Field(
            description=info.description,
            discriminator=info.discriminator,
            examples=info.examples,
            json_schema_extra=info.json_schema_extra,
        )
        schema = schema_of(Annotated[(annotation, *info.metadata, extras)], field.name)
    default = getattr(info.default, "value", info.default)
    if isinstance(default, bool | int | float | str):
        schema = lean({**schema, "default": default})
    return schema


@lru_cache(maxsize=256)
def _scalar_schema(annotation: Any, description: str | None) -> Schema:
    """Returns a plain parameter's schema, from a cache.

    Most of an app's parameters are alike, and deriving each anew would be a third of start-up.
    """
    return schema_of(Annotated[annotation, Field(description=description)], "a parameter")


def _path_inputs(route: Route, fields: list[Any]) -> list[Input]:
    declared = {_wire_name(field): field for field in reversed(fields)}
    inputs = []
    for name, converted in path_schemas(route.template).items():
        field = declared.get(name)
        schema = without_null(_schema(field)) if field else {}
        inputs.append(Input("path", name, schema or converted, True, field and field.name))
    return inputs


def _text_inputs(place: Place, field: Any) -> InputFields:
    """Reads a query or form parameter. A model stands for its fields."""
    info: FieldInfo = field.field_info
    schema = without_null(_schema(field))
    if described := fields_of(schema, place, info.annotation, info.is_required()):
        return (
            described
            if place == "form" or _READS_QUERY_ALIASES
            else _without_aliased(described, info.annotation)
        )
    if isinstance(info, params.File) or _mentions(info.annotation, UploadFile):
        return InputFields([], [upload_of(_wire_name(field), schema, info.is_required())])
    return InputFields([Input(place, _wire_name(field), schema, info.is_required(), field.name)])


def _without_aliased(described: InputFields, model: Any) -> InputFields:
    """Leaves out the fields that have aliases.

    Older FastAPI drops a query model's aliased values in silence, so they must not be offered.
    """
    fields, config = getattr(model, "model_fields", {}), getattr(model, "model_config", {})
    if config.get("populate_by_name") or config.get("validate_by_name"):
        return described
    lost = {info.alias for name, info in fields.items() if info.alias not in (None, name)}
    for item in described.inputs:
        if item.wire_name in lost:
            reason = (
                f"this FastAPI cannot read the alias {item.wire_name!r} of the query model {model.__name__}. "
                "Set populate_by_name=True on the model, or install FastAPI 0.123.3 or later."
            )
            if item.required:
                raise DeclarationError(reason)
            logger.warning("An argument is left out of a tool: %s", reason)
    return replace(described, inputs=[item for item in described.inputs if item.wire_name not in lost])


def _json_inputs(body: Any) -> InputFields:
    """Reads the fields of a JSON body.

    With several body parameters, FastAPI's `body` field is a model that has one field for each.
    """
    info: FieldInfo = body.field_info
    schema = _schema(body)
    described = fields_of(schema, "json", info.annotation, info.is_required())
    return described or InputFields([Input("body", body.name, schema, info.is_required())])


def _documented_query(extra: dict[str, Any]) -> InputFields:
    """Returns what a handler reads from the `Request` by itself, and declares only in `openapi_extra`."""
    inputs = []
    for parameter in extra.get("parameters", ()):
        if parameter.get("in") == "query":
            schema = without_null(schema_of(parameter.get("schema", {"type": "string"}), parameter["name"]))
            notes = {"description": parameter["description"]} if "description" in parameter else {}
            inputs.append(Input("query", parameter["name"], schema | notes, bool(parameter.get("required"))))
    return InputFields(inputs)


def _documented_body(body: dict[str, Any]) -> tuple[str, InputFields]:
    content = body.get("content", {})
    for media_type in sorted(content, key=lambda media_type: not _JSON.match(media_type)):
        schema = content[media_type].get("schema", {})
        is_text = schema.get("type") == "string" and schema.get("format") != "binary"
        if schema and (_JSON.match(media_type) or media_type in _FORMS or is_text):
            place: Place = "form" if media_type in _FORMS else "json"
            if schema.get("type") == "object" and "properties" not in schema:
                schema = {"additionalProperties": True, **schema}
            return media_type, read_input(schema, place, "the requestBody in openapi_extra")
    raise DeclarationError(
        "its openapi_extra has no schema for JSON, a form or text. Describe the body with input=."
    )


def _mentions(annotation: Any, kind: type) -> bool:
    is_kind = inspect.isclass(annotation) and issubclass(annotation, kind)
    return is_kind or any(_mentions(inner, kind) for inner in get_args(annotation))


def _takes_other_fields(field: Any) -> bool:
    annotation = field.field_info.annotation
    return any(
        getattr(one, "model_config", {}).get("extra") == "allow"
        for one in (annotation, *get_args(annotation))
    )


def _check_header(field: Any, supplied: frozenset[str]) -> None:
    info = field.field_info
    is_model = inspect.isclass(info.annotation) and issubclass(info.annotation, BaseModel)
    for name, inner in info.annotation.model_fields.items() if is_model else [(field.name, info)]:
        wire_name = wire_name_of(name, inner).lower()
        if inner.is_required() and not {wire_name, wire_name.replace("_", "-")} & supplied:
            raise DeclarationError(
                f"nothing supplies its required header {wire_name!r}. Give it a default, name it in "
                "csrf=Csrf(header=...), or list it in WebMCP(supplied_headers=...) "
                "if a proxy or the page adds it."
            )


def _merged(inputs: list[Input]) -> list[Input]:
    """Merges repeated inputs. An endpoint and its dependencies may declare the same value."""
    merged: dict[tuple[str, str], Input] = {}
    for item in inputs:
        first = merged.setdefault((item.place, item.wire_name), item)
        if item.required and not first.required:
            merged[item.place, item.wire_name] = item
    return list(merged.values())


def _returns(route: Any) -> Schema | None:
    response_class = getattr(route.response_class, "value", route.response_class)
    filtered = route.response_model_include or route.response_model_exclude
    if route.response_model is None or filtered or not issubclass(response_class, JSONResponse):
        return None
    try:
        return _serialized(route.response_model, route.response_model_by_alias)
    except (PydanticUserError, NameError, ValueError, TypeError):
        return None  # the tool works without it


@lru_cache(maxsize=256)
def _serialized(model: Any, by_alias: bool) -> Schema:
    return lean(TypeAdapter(model).json_schema(mode="serialization", by_alias=by_alias), depth=4)


def _runs_after_the_response(dependant: Dependant) -> bool:
    """Whether a dependency yields.

    A yielding dependency runs its last part, often a commit, after the response and background tasks.
    """
    function = innermost(dependant.call)
    return getattr(dependant, "scope", None) in (None, "request") and any(
        inspect.isgeneratorfunction(item) or inspect.isasyncgenfunction(item)
        for item in (function, type(function).__call__)
    )
