"""Django REST framework's views: serializers, filters and paging."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.http import HttpRequest
from rest_framework import filters, serializers
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.schemas.openapi import AutoSchema

from webmcp_sdk._core.declare.described import is_file, read_input
from webmcp_sdk._core.declare.options import MARK, ToolOptions, innermost, options_of
from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.tool import Described, Endpoint, Input
from webmcp_sdk.django._forms import MOST_CHOICES, is_worth_stating, labelled
from webmcp_sdk.django._inputs import Built
from webmcp_sdk.django._views import (
    PAGE_NUMBER,
    ClassView,
    Mark,
    Options,
    class_named_in,
    closure_of,
    filters_of,
    snake_case,
    words_in,
)

_TEXT: Schema = {"type": "string"}
_PAGING = {
    "page_query_param": PAGE_NUMBER,
    "page_size_query_param": PAGE_NUMBER,
    "limit_query_param": PAGE_NUMBER,
    "offset_query_param": {"type": "integer", "minimum": 0},
    "cursor_query_param": {"type": "string", "description": "From the `next` link of the page before."},
}


class RestView(ClassView):
    is_api = True

    def __init__(self, callback: Any) -> None:
        self.callback, self.owner, self.arguments = callback, callback.cls, callback.initkwargs
        self._actions: dict[str, str] | None = getattr(callback, "actions", None)
        serializer = getattr(getattr(self.owner, "serializer_class", None), "Meta", None)
        self.model = getattr(
            getattr(self.owner, "queryset", None), "model", getattr(serializer, "model", None)
        )

    def handler(self, method: str) -> Any:
        if self._actions is None:
            handler = super().handler(method)
            return closure_of(handler).get("func", handler) if self._is_function() else handler
        is_allowed = method.lower() in self.owner.http_method_names
        return getattr(self.owner, self._actions.get(method.lower(), ""), None) if is_allowed else None

    def marks(self) -> Iterator[Mark]:
        if self._actions is None and not self._is_function():
            yield from super().marks()
            return
        handlers = [(method, self.handler(method)) for method in self.methods]
        for _, handler in handlers:
            options = options_of(handler)
            if options is None and self._actions is None:
                options = options_of(self.callback)
            if options is not None:
                own = [method for method, other in handlers if other is handler]
                yield (
                    innermost(handler),
                    "GET" if options.get("read_only") and "GET" in own else own[0],
                    options,
                )
        # On a whole viewset, the mark stands for its list.
        whole: ToolOptions | None = vars(self.owner).get(MARK)
        if whole is not None and "list" in (self._actions or {}).values():
            yield self.owner, "GET", whole

    def name(self, method: str) -> str:
        if self._actions is None:
            return snake_case(self.owner.__name__) if self._is_function() else super().name(method)
        subject = self.arguments.get("basename") or snake_case(self.owner.__name__.removesuffix("ViewSet"))
        return f"{self._actions[method.lower()]}_{subject}".replace("-", "_")

    def declared(
        self, endpoint: Endpoint, options: Options, supplied: frozenset[str]
    ) -> tuple[Endpoint, Options]:
        parsers = self.arguments.get("parser_classes", self.owner.parser_classes)
        accepted = " ".join(parser.media_type for parser in parsers)
        if endpoint.method != "GET" and "json" not in accepted and "form" in accepted:
            options = {"send": "multipart" if "multipart" in accepted else "form", **options}
        return super().declared(endpoint, options, supplied)

    def input(self, method: str) -> Any:
        handler, is_generic = self.handler(method), issubclass(self.owner, GenericAPIView)
        words = words_in(handler)
        if method == "GET":
            action = (self._actions or {}).get("get")
            lists = action == "list" or (action is None and hasattr(self.owner, "list"))
            if is_generic and (lists or {"filter_queryset", "paginate_queryset"} & words):
                return Built(self._query, f"the filters of {self.owner.__name__}")
            return None
        if method == "DELETE":
            return None
        # An extra action inherits the viewset's serializer, whether or not it takes one.
        is_extra = hasattr(handler, "mapping") and "serializer_class" not in self.arguments
        if not is_generic or (is_extra and "get_serializer" not in words):
            return class_named_in(handler, serializers.BaseSerializer) if "is_valid" in words else None
        return Built(
            lambda request: self._serializer(request, method), f"the serializer of {self.owner.__name__}"
        )

    def _is_function(self) -> bool:
        return bool(self.owner.__qualname__ == "WrappedAPIView")  # made by `@api_view`

    def _view(self, request: HttpRequest, method: str) -> Any:
        own = Request(request)
        own.user, own.method = getattr(request, "user", None), method
        view = self.instance(own)
        view.format_kwarg, view.action = None, (self._actions or {}).get(method.lower())
        return view

    def _serializer(self, request: HttpRequest, method: str) -> Any:
        return self._view(request, method).get_serializer(partial=method == "PATCH")

    def _query(self, request: HttpRequest) -> Described:
        view, found = self._view(request, "GET"), {}
        inputs: list[Input] = []
        for backend in (kind() for kind in view.filter_backends):
            if hasattr(backend, "get_filterset_class"):  # of django-filter
                rows = self.model and self.model._default_manager.none()
                inputs += filters_of(backend.get_filterset_class(view, rows))
            elif isinstance(backend, filters.SearchFilter):
                if fields := getattr(view, "search_fields", None):
                    names = ", ".join(name.lstrip("^=@$").replace("__", " ") for name in fields)
                    found[backend.search_param] = {**_TEXT, "description": f"Words to find in: {names}."}
            elif isinstance(backend, filters.OrderingFilter):
                found[backend.ordering_param] = _ordering(getattr(view, "ordering_fields", None))
            elif hasattr(backend, "get_schema_operation_parameters"):
                found |= {
                    each["name"]: each["schema"] for each in backend.get_schema_operation_parameters(view)
                }
        paginator = view.paginator
        # Without a size, these two do not page at all.
        if getattr(paginator, "page_size", True) or getattr(paginator, "page_size_query_param", None):
            found |= {
                name: schema for key, schema in _PAGING.items() if (name := getattr(paginator, key, None))
            }
        return Described(inputs + [Input("query", name, schema, False) for name, schema in found.items()])


def describe_serializer(serializer: Any, *, lists_rows: bool) -> Described:
    schema = _Mapper(lists_rows).map_field(serializer)
    files = [name for name, child in schema.get("properties", {}).items() if is_file(child)]
    if set(files) & set(schema.get("required", ())):
        described = read_input(schema, "form")
        return Described(described.inputs, described.uploads, is_form=True)
    for name in files:  # JSON cannot carry one
        del schema["properties"][name]
    return read_input(schema, "json")


class _Mapper(AutoSchema):
    """The framework's own OpenAPI schemas, as JSON Schema and for input only."""

    def __init__(self, lists_rows: bool) -> None:
        super().__init__()
        self._lists_rows = lists_rows

    def map_choicefield(self, field: Any) -> Schema:
        schema: Schema = super().map_choicefield(field)
        if not self._lists_rows or not 0 < len(field.choices) <= MOST_CHOICES:
            del schema["enum"]
        elif note := labelled(list(field.choices.items())):
            schema["description"] = note
        return schema

    def map_serializer(self, serializer: Any) -> Schema:
        schema: Schema = super().map_serializer(serializer)
        properties = schema["properties"]
        for name, child in list(properties.items()):
            field = serializer.fields[name]
            if field.read_only:
                del properties[name]
                continue
            if field.style.get("input_type") == "password":
                child["format"] = "password"
            # Python's patterns are not JavaScript's, and the view checks them anyway.
            for keyword in ("pattern", "multipleOf", "minimum", "maximum"):
                limit = child.pop(keyword, None)
                if (
                    keyword.startswith(("min", "max"))
                    and is_worth_stating(limit)
                    and child.get("type") != "string"
                ):
                    child[keyword] = limit if isinstance(limit, int) else float(limit)
            if child.get("format") in ("int64", "decimal"):
                del child["format"]
            default = child.pop("default", None)
            with suppress(TypeError):
                child["default"] = None if serializer.partial else json.loads(json.dumps(default))
            if child.pop("nullable", False) and not is_file(child):
                notes = {key: child.pop(key) for key in ("description", "default") if key in child}
                properties[name] = {"anyOf": [child, {"type": "null"}], **notes}
        return schema


def _ordering(fields: Any) -> Schema:
    if not fields or fields == "__all__":
        return {**_TEXT, "description": "A field to sort by. Put - before it to reverse."}
    names = [name if isinstance(name, str) else name[0] for name in fields]
    return {**_TEXT, "enum": [sign + name for name in names for sign in ("", "-")]}
