"""Finds a Flask app's tools: decorated views, exposed routes and client tools."""

import re
from contextlib import suppress
from typing import Any

from flask import Flask
from werkzeug import routing
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Rule

from webmcp_sdk._core.declare.definition import define_tool
from webmcp_sdk._core.declare.errors import DeclarationError, choices, defining
from webmcp_sdk._core.declare.options import ToolOptions, innermost, options_of
from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.tool import PLACEHOLDER, Endpoint, Format, Input, Tool
from webmcp_sdk._core.settings import PageRoute
from webmcp_sdk.flask._inputs import with_form

# Of a route's several methods, a write is the safe reading: it is never re-sent unguarded.
_METHODS = ("POST", "PUT", "PATCH", "DELETE", "GET")
_VARIABLE = re.compile(r"<(?:(\w+)(?:\((.*?)\))?:)?(\w+)>")
_SCHEMAS: list[tuple[type, Schema]] = [
    (routing.IntegerConverter, {"type": "integer"}),
    (routing.FloatConverter, {"type": "number"}),
    (routing.UUIDConverter, {"type": "string", "format": "uuid"}),
]
_SAMPLES = ("sample", "90807", "00000000-0000-4000-8000-000000000000")


class Discovery:
    def __init__(self, app: Flask, csrf_field: str | None) -> None:
        self._app, self._csrf_field = app, csrf_field
        self._rules = [rule for rule in app.url_map.iter_rules() if not (rule.redirect_to or rule.websocket)]
        self._named: dict[str, list[Rule]] = {}  # by endpoint and by path
        for rule in self._rules:
            for name in (str(rule.endpoint), self._plain(rule.rule)):
                self._named.setdefault(name, []).append(rule)

    def decorated(self) -> list[Tool]:
        marked: dict[Any, list[tuple[Rule, str]]] = {}
        for rule in self._rules:
            for method in (method for method in _METHODS if method in (rule.methods or ())):
                view = next(
                    (view for view in self._views(rule, method) if options_of(view) is not None), None
                )
                if view is not None:
                    marked.setdefault(view, []).append((rule, method))
        tools = []
        for view, routes in marked.items():
            options = options_of(view) or {}
            order = ("GET", *_METHODS) if options.get("read_only") else _METHODS
            rule, method = min(routes, key=lambda route: order.index(route[1]))
            tools.append(self._tool(rule, method, rule.rule, options))
        return tools

    def page_routes(self) -> tuple[PageRoute, ...]:
        return tuple(
            PageRoute(
                self._plain(rule.rule),
                {match[3]: self._schema(match) for match in _VARIABLE.finditer(rule.rule)},
            )
            for rule in self._rules
        )

    def exposed(self, method: str, address: str, options: ToolOptions) -> Tool:
        target, mark, query = address.partition("?")
        for rule in self._named.get(self._plain(target), ()):
            if method in (rule.methods or ()):
                return self._tool(rule, method, rule.rule + mark + query, options)
        for sample in _SAMPLES if target.startswith("/") else ():
            with suppress(HTTPException):  # a catch-all route may serve it
                path = PLACEHOLDER.sub(sample, self._plain(target))
                rule, _ = self._app.url_map.bind("").match(path, method, return_rule=True)
                return self._tool(rule, method, address, options)
        with defining(f"{method} {target}"):
            known = [
                name
                for name, rules in self._named.items()
                if any(method in (rule.methods or ()) for rule in rules)
            ]
            raise DeclarationError(
                f"the app has no such path or endpoint for {method}. {choices(target, known)}"
            )

    def _views(self, rule: Rule, method: str) -> list[Any]:
        """Lists a rule's views, the most particular first: a class's method, the class, and the route's
        function.
        """
        function = self._app.view_functions.get(rule.endpoint)
        view_class = getattr(innermost(function) if function else None, "view_class", None)
        view_class = getattr(function, "view_class", view_class)
        views = (getattr(view_class, method.lower(), None), view_class, function)
        return [view for view in views if view is not None]

    def _tool(self, rule: Rule, method: str, address: str, options: ToolOptions) -> Tool:
        views = self._views(rule, method)
        name = re.sub(r"\W", "_", str(rule.endpoint).rpartition(".")[2])
        if len(views) > 2 and options_of(views[1]) is None:
            name = f"{method.lower()}_{name}"
        with defining(f"{method} {self._plain(address)} ({options.get('name', name)})"):
            if method not in _METHODS:
                raise DeclarationError(
                    f"{method} gives an agent no result. Use GET, POST, PUT, PATCH or DELETE."
                )
            path = self._plain(address)
            variables = {match[3]: match for match in _VARIABLE.finditer(rule.rule)}
            names = [match[1] for match in PLACEHOLDER.finditer(path.partition("?")[0])]
            inputs = [self._path_input(name, variables.get(name)) for name in names]
            endpoint = Endpoint(
                method,
                path,
                inputs,
                csrf_field=self._csrf_field,
                takes_form_function=True,
                answers_get="GET" in (rule.methods or ()) or self._has_get_twin(rule),
            )
            docstring = next(filter(None, (innermost(view).__doc__ for view in views)), None)
            tool = define_tool(endpoint, docstring, {"name": name, **with_form(self._app, options)})
        tool.binding = rule
        return tool

    def _has_get_twin(self, rule: Rule) -> bool:
        """Whether another view answers GET at the same path, as with `@app.get` beside `@app.post`."""
        return any("GET" in (other.methods or ()) for other in self._named[self._plain(rule.rule)])

    def _path_input(self, name: str, variable: re.Match[str] | None) -> Input:
        if variable is None:
            return Input("path", name, {"type": "string"}, True)
        converter = self._converter(variable)
        # The float converter matches only a number that has a fraction, such as 2.0.
        written = Format(decimal=".") if issubclass(converter, routing.FloatConverter) else None
        is_custom = not converter.__module__.startswith(("werkzeug.", "builtins"))
        may_be_empty = is_custom and re.fullmatch(getattr(converter, "regex", "."), "") is not None
        return Input("path", name, self._schema(variable), not may_be_empty, format=written)

    def _plain(self, rule: str) -> str:
        def placeholder(match: re.Match[str]) -> str:
            takes_slashes = not getattr(self._converter(match), "part_isolating", True)
            return f"{{{match[3]}{':path' if takes_slashes else ''}}}"

        return _VARIABLE.sub(placeholder, rule)

    def _converter(self, variable: re.Match[str]) -> type:
        return self._app.url_map.converters.get(variable[1] or "default", object)

    def _schema(self, variable: re.Match[str]) -> Schema:
        converter = self._converter(variable)
        if issubclass(converter, routing.AnyConverter):
            return {"type": "string", "enum": list(map(str, routing.parse_converter_args(variable[2])[0]))}
        if issubclass(converter, routing.IntegerConverter):
            arguments, named = routing.parse_converter_args(variable[2] or "")
            if digits := named.get("fixed_digits", next(iter(arguments), 0)):
                return {"type": "string", "pattern": f"^[0-9]{{{digits}}}$"}
        return next((schema for kind, schema in _SCHEMAS if issubclass(converter, kind)), {"type": "string"})
