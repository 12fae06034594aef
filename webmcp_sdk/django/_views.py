"""Reads the methods, names, tool options and arguments of Django's own kinds of view."""

import inspect
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from django.forms import BaseForm, BaseFormSet, BaseModelForm
from django.http import HttpRequest, HttpResponseBase
from django.views.generic import RedirectView
from django.views.generic.edit import BaseCreateView, BaseUpdateView, FormMixin
from django.views.generic.list import MultipleObjectMixin

from webmcp_sdk._core.declare.errors import DeclarationError
from webmcp_sdk._core.declare.inputs import is_form_function
from webmcp_sdk._core.declare.options import MARK, ToolOptions, innermost, layers, options_of
from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.tool import Endpoint, Input, InputFields, Tool
from webmcp_sdk._core.results.exchange import FrameworkFacts
from webmcp_sdk.django._filters import describe_filters
from webmcp_sdk.django._forms import key_schema
from webmcp_sdk.django._inputs import Built
from webmcp_sdk.django._references import References

METHODS = ("POST", "PUT", "PATCH", "DELETE", "GET")
PAGE_NUMBER: Schema = {"type": "integer", "minimum": 1}

Options = dict[str, Any]
# What was decorated, the method that it stands for (None if nothing says), and its options.
Mark = tuple[object, str | None, ToolOptions]


class View:
    """Describes a function view. Subclasses describe the other kinds."""

    is_api = False
    model: Any = None

    def __init__(self, callback: Any) -> None:
        self.callback = callback
        self.owner = innermost(callback)

    @property
    def methods(self) -> list[str]:
        return self._required_methods() or list(METHODS)

    def _required_methods(self) -> list[str] | None:
        """Returns the methods that `require_http_methods`, `require_POST` and their like let through."""
        for layer in layers(self.callback):
            if required := closure_of(layer).get("request_method_list"):
                return [method for method in METHODS if method in required]
        return None

    def marks(self) -> Iterator[Mark]:
        if (options := options_of(self.callback)) is not None:
            is_known = self._required_methods() or "read_only" in options or _describes_a_write(options)
            yield self.owner, self.usual_method(options) if is_known else None, options

    def usual_method(self, options: ToolOptions) -> str:
        """Chooses the tool's method when the owner names none.

        Of several methods, a write is the safe choice: it is never sent twice.
        """
        methods = self.methods or ["GET"]
        return "GET" if "GET" in methods and options.get("read_only") else methods[0]

    def name(self, method: str) -> str:
        return snake_case(getattr(self.owner, "__name__", type(self.owner).__name__))

    def docstring(self, method: str) -> str | None:
        return self.owner.__doc__ if inspect.isroutine(self.owner) else None

    def key_schema(self, name: str, schema: Schema) -> Schema:
        is_key = self.model is not None and name in ("pk", "object_id") and schema == {"type": "string"}
        return key_schema(self.model._meta.pk) if is_key else schema

    def declared(
        self, endpoint: Endpoint, options: Options, supplied: frozenset[str]
    ) -> tuple[Endpoint, Options]:
        """Adds what the view declares to the owner's options, which win."""
        if "input" not in options:
            options = {"input": self.input(endpoint.method), **options}
        return endpoint, options

    def input(self, method: str) -> Any:
        """Returns what gives the arguments if the owner does not."""
        return References(self.owner).form(method)

    def has_form(self, options: ToolOptions) -> bool:
        given = options["input"] if "input" in options else self.input("POST")
        kind = given if inspect.isclass(given) else type(given)
        return issubclass(kind, BaseForm | BaseFormSet) or is_form_function(given)

    @property
    def adds(self) -> bool:
        """True if the view's form is known to start empty."""
        return False

    def read_response(self, response: HttpResponseBase, tool: Tool, facts: FrameworkFacts) -> None:
        """Adds to the evidence what an API framework reports in its response."""


class ClassView(View):
    def __init__(self, callback: Any) -> None:
        self.callback, self.owner = callback, callback.view_class
        self.arguments = callback.view_initkwargs

    @property
    def methods(self) -> list[str]:
        return [method for method in super().methods if self.handler(method)]

    def handler(self, method: str) -> Any:
        allowed = self.arguments.get("http_method_names", self.owner.http_method_names)
        return getattr(self.owner, method.lower(), None) if method.lower() in allowed else None

    def marks(self) -> Iterator[Mark]:
        handlers = {method: self.handler(method) for method in self.methods}
        for method, handler in handlers.items():
            if (options := options_of(handler)) is not None:
                yield innermost(handler), method, options
        # Such as `form_valid`. A subclass does not inherit the mark of a class, or it would be a second tool.
        others = [value for value in vars(self.owner).values() if inspect.isfunction(value)]
        found = [vars(self.owner).get(MARK), options_of(self.callback)]
        found += [options_of(value) for value in others if value not in handlers.values()]
        for options in {id(each): each for each in found if each is not None}.values():
            yield (self.owner, id(options)), self.usual_method(options), options

    def usual_method(self, options: ToolOptions) -> str:
        # RedirectView answers every method as it does GET.
        if issubclass(self.owner, RedirectView) and options.get("read_only", True):
            return "GET"
        return super().usual_method(options)

    def name(self, method: str) -> str:
        name = snake_case(re.sub(r"(?<=.)(API)?View(Set)?$", "", self.owner.__name__))
        marked = [each for each in self.methods if options_of(self.handler(each)) is not None]
        return f"{method.lower()}_{name}" if len(marked) > 1 else name

    def docstring(self, method: str) -> str | None:
        """Returns the view's docstring, but not the framework's own, which describes no tool."""
        for source in (self.handler(method), self.owner):
            if source.__doc__ and not source.__module__.startswith(("django.", "rest_framework.")):
                return str(source.__doc__)
        return None

    def declared(
        self, endpoint: Endpoint, options: Options, supplied: frozenset[str]
    ) -> tuple[Endpoint, Options]:
        if issubclass(self.owner, BaseUpdateView) and endpoint.method == "POST":
            options = {"form_page": endpoint.path, **options}  # so that an edit blanks nothing
        return super().declared(endpoint, options, supplied)

    def instance(self, request: HttpRequest) -> Any:
        view = self.owner(**self.arguments)
        # Not `setup`, which often looks the path's values up.
        view.request, view.args, view.kwargs, view.object = request, (), {}, None
        return view

    def input(self, method: str) -> Any:
        if method == "GET" and issubclass(self.owner, MultipleObjectMixin):
            return Built(self._listing, self.owner.__name__)
        if method != "GET" and issubclass(self.owner, FormMixin):
            return Built(self._form, f"the form of {self.owner.__name__}")
        return References(self.handler(method)).form(method)

    @property
    def adds(self) -> bool:
        # By name, since the sign-in and password views cannot be imported without their app.
        is_of_auth = any(
            base.__module__ == "django.contrib.auth.views" and issubclass(base, FormMixin)
            for base in self.owner.__mro__
        )
        return is_of_auth or issubclass(self.owner, BaseCreateView)

    def _form(self, request: HttpRequest) -> BaseForm:
        view = self.instance(request)
        with suppress(AttributeError, KeyError, TypeError):  # it wants the path's values, or a user
            return view.get_form()
        return view.get_form_class()(prefix=view.get_prefix())

    def _listing(self, request: HttpRequest) -> InputFields:
        view = self.instance(request)
        inputs: list[Input] = []
        if hasattr(view, "get_filterset_class"):  # of django-filter
            inputs += describe_filters(view.get_filterset_class(), request)
        if view.paginate_by:
            inputs.append(Input("query", view.page_kwarg, PAGE_NUMBER, False))
        return InputFields(inputs)


class AdminView(View):
    """Describes the admin's add or change view, whose fields depend on the visitor."""

    def __init__(self, callback: Any) -> None:
        super().__init__(callback)
        self._admin, self._adds = callback.model_admin, callback.__name__ == "add_view"
        self.model = self._admin.model

    @property
    def methods(self) -> list[str]:
        return ["POST", "GET"]

    @property
    def adds(self) -> bool:
        return bool(self._adds)

    def marks(self) -> Iterator[Mark]:
        if (options := options_of(self.callback)) is not None:
            yield self.owner, self.usual_method(options), options

    def name(self, method: str) -> str:
        return f"{'add' if self._adds else 'change'}_{self.model._meta.model_name}"

    def docstring(self, method: str) -> str:
        return f"{'Add' if self._adds else 'Change'} one {self.model._meta.verbose_name}."

    def declared(
        self, endpoint: Endpoint, options: Options, supplied: frozenset[str]
    ) -> tuple[Endpoint, Options]:
        if isinstance(options.get("when"), Mapping):
            raise DeclarationError(
                "when= with a value would show the admin's form to everyone. Use a function."
            )
        own: Options = {"when": self._is_allowed}
        if endpoint.method == "POST":
            selector = f"form#{self.model._meta.model_name}_form"
            own |= {"input": self._form, "form_page": endpoint.path, "form_selector": selector}
        return endpoint, own | options

    def _is_allowed(self, request: HttpRequest) -> bool:
        permitted = self._admin.has_add_permission if self._adds else self._admin.has_change_permission
        return bool(self._admin.admin_site.has_permission(request) and permitted(request))

    def _form(self, request: HttpRequest) -> BaseForm:
        if not self._adds:
            with suppress(Exception):  # the owner's code may want a saved row
                return self._admin.get_form(request, self.model(), change=True)()
        return self._admin.get_form(request, None, change=not self._adds)()


def _describes_a_write(options: ToolOptions) -> bool:
    """Whether the owner's options fit nothing but a request with a body."""
    given = options.get("input")
    return (
        options.get("send", "query") != "query"
        or bool(options.get("consequential") or options.get("idempotent"))
        or isinstance(given, BaseModelForm)
        or (inspect.isclass(given) and issubclass(given, BaseModelForm))
    )


def closure_of(function: Any) -> dict[str, Any]:
    if isinstance(function, partial) or not getattr(function, "__closure__", None):
        return {}
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__, strict=True):
        with suppress(ValueError):  # an empty cell
            values[name] = cell.cell_contents
    return values


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
