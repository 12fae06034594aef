"""Finds a project's tools: decorated views, exposed URLs and client tools."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, cast

from django.urls import get_script_prefix
from django.utils import translation
from django.utils.functional import Promise

from webmcp_sdk._core.declare.csrf import Csrf
from webmcp_sdk._core.declare.definition import define_client_tool, define_tool
from webmcp_sdk._core.declare.errors import DeclarationError, defining
from webmcp_sdk._core.declare.options import ToolOptions
from webmcp_sdk._core.declare.tool import Endpoint, Input, Tool
from webmcp_sdk.django._inputs import InputReader
from webmcp_sdk.django._languages import default_language
from webmcp_sdk.django._routes import Route, Routes
from webmcp_sdk.django._views import METHODS

_ADDRESSES = ("pages", "navigate", "form_page", "success")
_UNKNOWN_METHOD = (
    "nothing says whether its view reads or writes. Pass read_only=True for a GET or read_only=False for a "
    "POST, or use require_GET or require_POST. If the view has a form, pass its class as input=."
)


class Discovery:
    def __init__(
        self,
        language: str,
        csrf: Csrf | None,
        supplied_headers: frozenset[str],
        exposed: list[tuple[str, str, ToolOptions]],
        client_tools: list[tuple[Any, ToolOptions]],
    ) -> None:
        self.routes = Routes(language)
        self._csrf, self._supplied_headers = csrf, supplied_headers
        self._exposed, self._client_tools = exposed, client_tools

    def tools(self) -> list[Tool]:
        return [define() for define in self.definitions()]

    def definitions(self) -> Iterator[Callable[[], Tool]]:
        """Returns one function for each tool, which may raise ToolDefinitionError."""
        seen = set()
        for route in self.routes.all:
            for marked, method, options in route.view.marks():
                if marked not in seen:
                    seen.add(marked)
                    yield partial(
                        self._tool, method, route.path, partial(self.routes.serving, route), options
                    )
        for method, target, options in self._exposed:
            yield partial(
                self._tool,
                method,
                str(target),
                partial(self.routes.find, str(target).partition("?")[0]),
                options,
            )
        for input_type, options in self._client_tools:
            yield partial(self._client_tool, input_type, options)

    def _client_tool(self, input_type: Any, options: ToolOptions) -> Tool:
        with defining(f"client_tool({options['name']!r})"), translation.override(default_language()):
            return define_client_tool(input_type, self._in_language(options))

    def _tool(self, method: str | None, target: str, find: Callable[[], Route], options: ToolOptions) -> Tool:
        subject = (f"{method} {target}" if method else target) + (
            f" ({options['name']})" if "name" in options else ""
        )
        # The texts are the same in each language, so that a tool outside `i18n_patterns` has one revision.
        with defining(subject), translation.override(default_language()):
            route = find()
            view = route.view
            if method is None:
                if not view.has_form(options):
                    raise DeclarationError(_UNKNOWN_METHOD)
                # A write is the safe side. If the view wanted a query, its first call says so.
                method, route = "POST", replace(route, assumes_post=True)
            if method not in METHODS:
                raise DeclarationError(
                    f"{method} gives an agent no result. Use GET, POST, PUT, PATCH or DELETE."
                )
            if method not in view.methods:
                raise DeclarationError(f"its view takes only {', '.join(view.methods) or 'other methods'}.")
            schemas = {name: view.key_schema(name, schema) for name, schema in route.schemas.items()}
            endpoint = Endpoint(
                method,
                route.path + "".join(target.partition("?")[1:]),
                [Input("path", name, schema, name not in route.optional) for name, schema in schemas.items()],
                csrf_field=self._csrf.field if self._csrf and not view.is_api else None,
                takes_form_function=True,
                answers_get="GET" in view.methods and not view.is_api,
            )
            given: dict[str, Any] = {"name": view.name(method), **self._in_language(options)}
            endpoint, given = view.declared(endpoint, given, self._supplied_headers)
            if given.get("input") is not None:
                language = self.routes.language if route.is_localized else None
                given |= InputReader(method, view.adds, language, callable(given.get("when"))).options(given)
            given = {key: value for key, value in given.items() if value is not None}
            tool = define_tool(endpoint, view.docstring(method), cast(ToolOptions, given))
            tool.binding = route
            return tool

    def _in_language(self, options: ToolOptions) -> ToolOptions:
        given: dict[str, Any] = {}
        for key, value in options.items():
            if key in _ADDRESSES:
                is_several = isinstance(value, list | tuple)
                value = (
                    [self._address(each) for each in cast(Any, value)] if is_several else self._address(value)
                )
            given[key] = str(value) if isinstance(value, Promise) else value
        return cast(ToolOptions, given)

    def _address(self, value: object) -> object:
        """Returns the path that an option names.

        `success` may also be a word or a selector, which stays as it is.
        """
        if isinstance(value, Promise):  # from `reverse_lazy`
            with translation.override(self.routes.language):
                return "/" + str(value).removeprefix(get_script_prefix())
        return self.routes.localized(value) if isinstance(value, str) else value
