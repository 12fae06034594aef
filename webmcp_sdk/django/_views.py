"""What Django's own kinds of view say about themselves: methods, names, marks and arguments."""

import inspect
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from django.forms import BaseForm
from django.http import HttpRequest
from django.views.generic.edit import BaseUpdateView, FormMixin
from django.views.generic.list import MultipleObjectMixin

from webmcp_sdk._core.declare.mistakes import Unworkable
from webmcp_sdk._core.declare.options import MARK, ToolOptions, innermost, layers, options_of
from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.tool import Described, Endpoint, Input
from webmcp_sdk.django._forms import describe_form, key_schema
from webmcp_sdk.django._inputs import Built

METHODS = ("POST", "PUT", "PATCH", "DELETE", "GET")
PAGE_NUMBER: Schema = {"type": "integer", "minimum": 1}

Options = dict[str, Any]
Mark = tuple[object, str, ToolOptions]  # what was decorated, the method that it stands for, and its options

_OF_A_WRITE = ("input", "form_page", "confirm", "consequential", "idempotent", "success")


def view_of(callback: Any) -> "View":
    if hasattr(callback, "cls") and hasattr(callback, "initkwargs"):
        from webmcp_sdk.django._rest_framework import RestView

        return RestView(callback)
    if getattr(innermost(callback), "__module__", "") == "ninja.operation":
        from webmcp_sdk.django._ninja import NinjaView

        return NinjaView(callback)
    if hasattr(callback, "model_admin") and callback.__name__ in ("add_view", "change_view"):
        return AdminView(callback)
    return ClassView(callback) if hasattr(callback, "view_class") else View(callback)


class View:
    """A function."""

    is_api = False
    model: Any = None

    def __init__(self, callback: Any) -> None:
        self.callback = callback
        self.owner = innermost(callback)

    @property
    def methods(self) -> list[str]:
        for layer in layers(self.callback):
            if required := closure_of(layer).get("request_method_list"):  # of `require_POST` and its like
                return [method for method in METHODS if method in required]
        return list(METHODS)

    def marks(self) -> Iterator[Mark]:
        if (options := options_of(self.callback)) is not None:
            yield self.owner, self.usual_method(options), options

    def usual_method(self, options: ToolOptions) -> str:
        methods = self.methods or ["GET"]
        if "GET" in methods and options.get("read_only", not self.writes(options)):
            return "GET"
        return methods[0]

    def writes(self, options: ToolOptions) -> bool:
        """A function may take any method, so its code has to tell."""
        words = words_in(self.owner)
        return "POST" in words or ("GET" not in words and any(key in options for key in _OF_A_WRITE))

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
        """With what the view declares. The owner's options win."""
        if "input" not in options:
            options = {"input": self.input(endpoint.method), **options}
        return endpoint, options

    def input(self, method: str) -> Any:
        return form_named_in(self.owner, method)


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

    def writes(self, options: ToolOptions) -> bool:
        # RedirectView answers every method as it does GET.
        return self.methods != ["GET"] and not hasattr(self.owner, "get_redirect_url")

    def name(self, method: str) -> str:
        name = snake_case(re.sub(r"(?<=.)(API)?View(Set)?$", "", self.owner.__name__))
        marked = [each for each in self.methods if options_of(self.handler(each)) is not None]
        return f"{method.lower()}_{name}" if len(marked) > 1 else name

    def docstring(self, method: str) -> str | None:
        """Not the framework's own, which describes no tool."""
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
        return form_named_in(self.handler(method), method)

    def _form(self, request: HttpRequest) -> BaseForm:
        view = self.instance(request)
        with suppress(AttributeError, KeyError, TypeError):  # it wants the path's values, or a user
            return view.get_form()
        return view.get_form_class()(prefix=view.get_prefix())

    def _listing(self, request: HttpRequest) -> Described:
        view, inputs = self.instance(request), []
        if hasattr(view, "get_filterset_class"):  # of django-filter
            inputs += filters_of(view.get_filterset_class())
        if view.paginate_by:
            inputs.append(Input("query", view.page_kwarg, PAGE_NUMBER, False))
        return Described(inputs)


class AdminView(View):
    """The add or the change view. Its fields depend on who asks, and its inlines come with its page."""

    def __init__(self, callback: Any) -> None:
        super().__init__(callback)
        self._admin, self._adds = callback.model_admin, callback.__name__ == "add_view"
        self.model = self._admin.model

    def writes(self, options: ToolOptions) -> bool:
        return True

    def name(self, method: str) -> str:
        return f"{'add' if self._adds else 'change'}_{self.model._meta.model_name}"

    def docstring(self, method: str) -> str:
        return f"{'Add' if self._adds else 'Change'} one {self.model._meta.verbose_name}."

    def declared(
        self, endpoint: Endpoint, options: Options, supplied: frozenset[str]
    ) -> tuple[Endpoint, Options]:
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


def filters_of(filterset: Any) -> list[Input]:
    """Of a django-filter class."""
    model = filterset and filterset._meta.model
    rows = model and model._default_manager.none()
    return list(describe_form(filterset(queryset=rows).form, lists_rows=False).inputs) if model else []


def form_named_in(function: Any, method: str) -> Any:
    words = words_in(function)
    if method == "GET" and ("POST" in words or "GET" not in words):
        return None
    form = class_named_in(function, BaseForm)
    if form and "prefix" in words:
        raise Unworkable(f"its {form.__name__} may have a prefix. Pass input={form.__name__}(prefix=...).")
    return form


def class_named_in(function: Any, base: type) -> Any:
    """The one subclass that a function's code names, directly or through a module."""
    function, words = innermost(function), words_in(function)
    named: list[Any] = [getattr(function, "__globals__", {}).get(word) for word in words]
    named += [vars(module).get(word) for module in named if type(module) is type(re) for word in words]
    found = {value for value in named if issubclass(type(value), type) and issubclass(value, base)}
    if len(found) > 1:
        names = " and ".join(sorted(value.__name__ for value in found))
        raise Unworkable(f"its view uses {names}. Say which has the arguments, with input=.")
    return next(iter(found), None)


def words_in(function: Any) -> set[str]:
    code = getattr(innermost(function), "__code__", None)
    constants = [item for value in code.co_consts for item in _as_tuple(value)] if code else []
    return {*(code.co_names if code else ()), *(value for value in constants if isinstance(value, str))}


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


def _as_tuple(value: object) -> tuple[object, ...]:
    return value if isinstance(value, tuple) else (value,)
