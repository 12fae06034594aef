"""Finds a Flask app's tools: decorated views, exposed routes and client tools."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from flask import Flask
from werkzeug import routing
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Rule

from webmcp_sdk._core.declare.definition import define_tool
from webmcp_sdk._core.declare.described import is_form_function
from webmcp_sdk._core.declare.mistakes import Unworkable, choices, defining
from webmcp_sdk._core.declare.options import ToolOptions, innermost, options_of
from webmcp_sdk._core.declare.schema import Schema
from webmcp_sdk._core.declare.tool import PLACEHOLDER, Described, Endpoint, Input, Tool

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
            raise Unworkable(f"the app has no such path or endpoint for {method}. {choices(target, known)}")

    def _views(self, rule: Rule, method: str) -> list[Any]:
        """From the most particular: a class's method, the class, and the function on the route."""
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
                raise Unworkable(f"{method} gives an agent no result. Use GET, POST, PUT, PATCH or DELETE.")
            path = self._plain(address)
            schemas = {match[3]: self._schema(match) for match in _VARIABLE.finditer(rule.rule)}
            names = [match[1] for match in PLACEHOLDER.finditer(path.partition("?")[0])]
            inputs = [Input("path", name, schemas.get(name, {"type": "string"}), True) for name in names]
            endpoint = Endpoint(method, path, inputs, csrf_field=self._csrf_field, takes_form_function=True)
            docstring = next(filter(None, (innermost(view).__doc__ for view in views)), None)
            tool = define_tool(endpoint, docstring, {"name": name, **self._with_form(options)})
        tool.binding = rule
        return tool

    def _with_form(self, options: ToolOptions) -> ToolOptions:
        given: Any = options.get("input")
        wtforms = sys.modules.get("wtforms")
        if is_form_function(given):
            return {**options, "input": _describing(given)}
        if not (wtforms and isinstance(given, wtforms.form.FormMeta)):
            return options
        # Its own app context, so that what it leaves in `g` reaches no visitor.
        with self._app.app_context(), self._app.test_request_context():
            try:
                return {**options, "input": _describing(lambda _: given(meta={"csrf": False}))(None)}
            except Exception as error:
                raise Unworkable(
                    f"{given.__name__} cannot be built without a visitor ({error!r}). "
                    f"Give input= a function of the request that returns the form."
                ) from error

    def _plain(self, rule: str) -> str:
        def placeholder(match: re.Match[str]) -> str:
            takes_slashes = issubclass(self._converter(match), routing.PathConverter)
            return f"{{{match[3]}{':path' if takes_slashes else ''}}}"

        return _VARIABLE.sub(placeholder, rule)

    def _converter(self, variable: re.Match[str]) -> type:
        return self._app.url_map.converters.get(variable[1] or "default", object)

    def _schema(self, variable: re.Match[str]) -> Schema:
        converter = self._converter(variable)
        if issubclass(converter, routing.AnyConverter):
            return {"type": "string", "enum": list(map(str, routing.parse_converter_args(variable[2])[0]))}
        return next((schema for kind, schema in _SCHEMAS if issubclass(converter, kind)), {"type": "string"})


def _describing(make_form: Callable[[Any], Any]) -> Callable[[Any], Described]:
    @wraps(make_form)
    def described(request: Any) -> Described:
        from webmcp_sdk.flask._forms import describe_form

        return describe_form(make_form(request))

    return described
