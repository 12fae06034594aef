"""Describes Django Ninja's operations, which declare their arguments as pydantic models."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.http import HttpResponseBase
from ninja import NinjaAPI
from ninja.errors import ValidationError

from webmcp_sdk._core.declare.errors import DeclarationError
from webmcp_sdk._core.declare.inputs import is_file, read_input, schema_of, upload_of
from webmcp_sdk._core.declare.options import innermost, options_of
from webmcp_sdk._core.declare.schema import Schema, without_null
from webmcp_sdk._core.declare.tool import Endpoint, Input, Tool
from webmcp_sdk._core.results.exchange import FrameworkFacts
from webmcp_sdk.django._hooks import hook_exception_handler
from webmcp_sdk.django._views import METHODS, Mark, Options, View, closure_of


class NinjaView(View):
    """Describes all operations at one path."""

    is_api = True

    def __init__(self, callback: Any) -> None:
        hook_exception_handler(NinjaAPI, "on_exception")
        view = innermost(callback)
        self.callback, self.owner = callback, getattr(view, "__self__", None) or closure_of(view)["self"]
        self._operations = {
            method: each for each in reversed(self.owner.operations) for method in each.methods
        }

    @property
    def methods(self) -> list[str]:
        return [method for method in METHODS if method in self._operations]

    def marks(self) -> Iterator[Mark]:
        for method in self.methods:
            function = self._operations[method].view_func
            if (options := options_of(function)) is not None:
                yield innermost(function), method, options

    def name(self, method: str) -> str:
        return str(self._operations[method].view_func.__name__)

    def docstring(self, method: str) -> str | None:
        return str(self._operations[method].description) or None

    def read_response(self, response: HttpResponseBase, tool: Tool, facts: FrameworkFacts) -> None:
        """Reads a refusal from the exception, since the owner's handler may give the response any shape."""
        if not isinstance(facts.raised, ValidationError):
            return
        known = {source.wire_name for source in tool.arguments.values()}
        for error in facts.raised.errors:
            if isinstance(error, dict) and "type" in error:
                name = next((part for part in error.get("loc", ())[1:] if part in known), "")
                facts.field_codes.setdefault(name, []).append(error["type"])

    def declared(
        self, endpoint: Endpoint, options: Options, supplied: frozenset[str]
    ) -> tuple[Endpoint, Options]:
        path = {item.wire_name: item for item in endpoint.inputs}
        inputs: list[Input] = []
        uploads = []
        has_json = False
        for model in self._operations[endpoint.method].models:
            source, schema = model.__ninja_param_source__, schema_of(model, "its signature")
            if source == "body" and not hasattr(model, "__ninja_body_params__"):
                single = model.__read_from_single_attr__
                whole = without_null(next(iter(schema["properties"].values()))) if single else schema
                inputs += read_input(whole, "json").inputs
                has_json = all(item.place != "body" for item in inputs)
                continue
            for name, child, required in _flattened(schema, source != "body"):
                if source == "header" and required and name.lower().replace("_", "-") not in supplied:
                    raise DeclarationError(
                        f'it requires the header {name}. If a proxy adds it, list it in "supplied_headers".'
                    )
                if source == "file" or is_file(child):
                    uploads.append(upload_of(name, child, required))
                elif source == "path" and name in path:
                    path[name] = replace(path[name], schema=child)
                elif source == "body":  # beside a file, it is JSON in a form's field
                    inputs.append(Input("form", name, _as_text(child), required))
                elif source in ("query", "form"):
                    inputs.append(Input(source, name, child, required))
        return replace(
            endpoint, inputs=[*path.values(), *inputs], uploads=uploads, needs_json_body=has_json
        ), options


def _flattened(schema: Schema, descends: bool) -> Iterator[tuple[str, Schema, bool]]:
    """Lists an operation's parameters. Outside a JSON body, a model stands for its fields."""
    for name, child in schema.get("properties", {}).items():
        child = without_null(child)
        if descends and "properties" in child:
            yield from _flattened(child, descends)
        else:
            yield name, child, name in schema.get("required", ())


def _as_text(schema: Schema) -> Schema:
    if "properties" not in schema:
        return schema
    return {"type": "string", "contentMediaType": "application/json", "contentSchema": schema}
