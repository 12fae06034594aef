"""Describes Django REST framework's views, with their serializers, filters and paging."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from rest_framework import filters
from rest_framework.exceptions import APIException, ErrorDetail
from rest_framework.generics import GenericAPIView
from rest_framework.request import Request
from rest_framework.serializers import BaseSerializer
from rest_framework.settings import api_settings
from rest_framework.views import APIView

from webmcp_sdk._core.declare.options import MARK, ToolOptions, innermost, options_of
from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.tool import Endpoint, Input, InputFields, Tool
from webmcp_sdk._core.results.exchange import FrameworkFacts
from webmcp_sdk.django._filters import describe_filters
from webmcp_sdk.django._hooks import hook_exception_handler
from webmcp_sdk.django._inputs import Built
from webmcp_sdk.django._references import References
from webmcp_sdk.django._views import PAGE_NUMBER, ClassView, Mark, Options, closure_of, snake_case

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
        hook_exception_handler(APIView, "handle_exception")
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
        references = References(handler)
        if method == "GET":
            action = (self._actions or {}).get("get")
            lists = action == "list" or (action is None and hasattr(self.owner, "list"))
            if is_generic and (lists or {"filter_queryset", "paginate_queryset"} & references.names):
                return Built(self._query, f"the filters of {self.owner.__name__}")
            return None
        if method == "DELETE":
            return None
        # An extra action inherits the viewset's serializer, whether or not it takes one.
        is_extra = hasattr(handler, "mapping") and "serializer_class" not in self.arguments
        if is_generic and (not is_extra or {"get_serializer", "get_serializer_class"} & references.names):
            return Built(partial(self._serializer, method), f"the serializer of {self.owner.__name__}")
        if "is_valid" not in references.names:
            return None
        return references.only_class(lambda kind: issubclass(kind, BaseSerializer))

    def read_response(self, response: HttpResponseBase, tool: Tool, facts: FrameworkFacts) -> None:
        status = response.status_code
        if status < 400 and tool.read_only:
            return
        leaves = list(_leaves(getattr(response, "data", None)))
        errors = [(name, value) for name, value in leaves if isinstance(value, ErrorDetail)]
        # The core reads a 400 by the tool's arguments, and knows none if each visitor has their own.
        is_unread = status < 400 or (status == 400 and tool.form_for is not None)
        for name, error in errors:
            facts.field_codes.setdefault(name, []).append(error.code or "invalid")
            if error.code == "not_authenticated":
                response.status_code = 401  # REST framework says 403 when it has no challenge to send
            elif is_unread and len(errors) == len(leaves):  # the data is a serializer's errors
                facts.field_errors.setdefault(name, []).append(str(error))
            elif status < 400:
                facts.warnings.append(str(error))

    def _is_function(self) -> bool:
        return bool(self.owner.__qualname__ == "WrappedAPIView")  # made by `@api_view`

    def _view(self, request: HttpRequest, method: str) -> Any:
        view = self.instance(request)
        view.format_kwarg, view.action = None, (self._actions or {}).get(method.lower())
        view.request = _VisitorRequest(request, method, view.get_authenticators())
        return view

    def _serializer(self, method: str, request: HttpRequest) -> Any:
        return self._view(request, method).get_serializer(partial=method == "PATCH")

    def _query(self, request: HttpRequest) -> InputFields:
        view, found = self._view(request, "GET"), {}
        inputs: list[Input] = []
        for backend in (kind() for kind in view.filter_backends):
            if hasattr(backend, "get_filterset_class"):  # of django-filter
                rows = self.model._default_manager.none() if self.model else _rows_of(view)
                inputs += describe_filters(backend.get_filterset_class(view, rows), view.request)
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
        return InputFields(inputs + [Input("query", name, schema, False) for name, schema in found.items()])


class _VisitorRequest(Request):
    """A request with the tool's method, whose user is found as the view would find it, and only if asked."""

    def __init__(self, request: HttpRequest, method: str, authenticators: Any) -> None:
        # A copy, since REST framework replaces the user of the request that it wraps.
        own = copy(request)
        super().__init__(own, authenticators=[self])
        self.method = method
        self._for_catalog = Request(own, authenticators=authenticators)

    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        try:
            return self._for_catalog.user, self._for_catalog.auth
        except APIException:
            return None


def _rows_of(view: Any) -> Any:
    """Returns the queryset of a view that names its model only in `get_queryset`."""
    with suppress(Exception):  # it may want the path's values
        return view.get_queryset().none()
    return None


def _leaves(data: Any, name: str | None = None) -> Iterator[tuple[str, Any]]:
    """Yields each plain value of a response's data, with the top-level field that it belongs to."""
    if isinstance(data, dict):
        for key, value in data.items():
            own = "" if key in (api_settings.NON_FIELD_ERRORS_KEY, "detail") else str(key)
            yield from _leaves(value, own if name is None else name)
    elif isinstance(data, list):
        for item in data:
            yield from _leaves(item, name)
    else:
        yield name or "", data


def _ordering(fields: Any) -> Schema:
    if not fields or fields == "__all__":
        return {**_TEXT, "description": "A field to sort by. Put - before it to reverse."}
    names = [name if isinstance(name, str) else name[0] for name in fields]
    return {**_TEXT, "enum": [sign + name for name in names for sign in ("", "-")]}
