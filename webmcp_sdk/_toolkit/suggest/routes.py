"""Drafts a tool for each route of a Starlette, FastAPI, Flask or Django app, through its own adapter."""

import inspect
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from webmcp_sdk._core.declare.docstrings import describe
from webmcp_sdk._core.declare.options import innermost
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._toolkit.check.words import words
from webmcp_sdk._toolkit.suggest import risks
from webmcp_sdk._toolkit.suggest.draft import UNKNOWN_INPUT, Draft, identifier, sentence
from webmcp_sdk._toolkit.suggest.view_code import ViewCode

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_VERBS = {"GET": "get", "POST": "submit", "PUT": "replace", "PATCH": "update", "DELETE": "delete"}
_ONLY_A_FORM = "it seems only to show a form"


@dataclass
class Routes:
    drafts: list[Draft]
    define: Callable[[Draft], Tool]


def starlette_routes(app: Any, webmcp: Any) -> Routes:
    from webmcp_sdk.starlette._discovery import Declarations

    declared = Declarations(webmcp._settings.csrf, webmcp._supplied_headers)
    discovery = webmcp._discovery_class(app, declared)

    def drafts() -> Iterator[Draft]:
        for route in discovery._routes:
            module = getattr(route.endpoint, "__module__", "")
            if route.is_mount or module.startswith(("fastapi.", "webmcp_sdk.")):
                continue
            methods = [method for method in _METHODS if method in route.methods]
            for method in methods:
                view = route.handlers.get(method, route.endpoint)
                docstring = getattr(route.context, "summary", None) or view.__doc__
                draft = _draft(str(route.context.name), method, methods, route.path, docstring)
                if not hasattr(route.context, "dependant"):
                    _read_code(draft, view, methods, BaseModel)
                elif route.context.deprecated or not route.context.include_in_schema:
                    draft.bonus -= 30
                _check_for_deleting(draft, view)
                yield draft

    return Routes(
        list(drafts()), lambda draft: discovery._exposed(draft.method, draft.address, _options(draft))
    )


def flask_routes(app: Any, webmcp: Any) -> Routes:
    from webmcp_sdk.flask._discovery import Discovery

    csrf = webmcp._settings.csrf
    default_field = "csrf_token" if webmcp._uses_flask_wtf() else None
    discovery = Discovery(app, csrf.field if csrf else default_field)
    form = getattr(sys.modules.get("wtforms"), "Form", BaseModel)

    def drafts() -> Iterator[Draft]:
        for rule in discovery._rules:
            name = str(rule.endpoint).rpartition(".")[2]
            if name in ("static", "favicon") or name.startswith("webmcp_"):
                continue
            view_class = getattr(app.view_functions.get(rule.endpoint), "view_class", None)
            name = view_class.__name__ if view_class and name == view_class.__name__.lower() else name
            methods = [method for method in _METHODS if method in (rule.methods or ())]
            for method in methods:
                for view in discovery._views(rule, method)[:1]:
                    draft = _draft(
                        name, method, methods, discovery._plain(rule.rule), innermost(view).__doc__
                    )
                    _read_code(draft, view, methods, form)
                    _check_for_deleting(draft, view)
                    yield draft

    return Routes(
        list(drafts()), lambda draft: discovery.exposed(draft.method, draft.address, _options(draft))
    )


def django_routes() -> Routes:
    from django.forms import BaseForm
    from django.views.generic.edit import ProcessFormView

    from webmcp_sdk.django._discovery import Discovery
    from webmcp_sdk.django._languages import default_language
    from webmcp_sdk.django._settings import configured_settings
    from webmcp_sdk.django._views import ClassView, View

    discovery = Discovery(default_language(), configured_settings().get("csrf"), frozenset(), [], [])

    serializer = getattr(sys.modules.get("rest_framework.serializers"), "BaseSerializer", BaseForm)

    def define(draft: Draft) -> Tool:
        return discovery._tool(
            draft.method, draft.address, lambda: discovery.routes.find(draft.address), _options(draft)
        )

    def drafts() -> Iterator[Draft]:
        for route in discovery.routes.all:
            view = route.view
            is_admins = any(getattr(each, "app_name", None) == "admin" for each in route.patterns)
            is_djangos = view.owner.__module__.startswith(
                ("django.views.static", "django.contrib.staticfiles")
            )
            if (
                is_admins
                or is_djangos
                or "format" in route.schemas
                or hasattr(view.owner, "get_redirect_url")
            ):
                continue
            methods = [method for method in _METHODS if method in view.methods]
            if type(view) is View and len(methods) == len(_METHODS):
                methods = ["GET", *(each for each in _METHODS[1:] if each in ViewCode(view.owner).words)]
            elif type(view) is ClassView and view.handler("PUT") is ProcessFormView.put:
                methods.remove("PUT")  # it only passes the request on to `post`
            for method in methods:
                name = view.name(method)
                if type(view) is ClassView and (
                    view.owner.__module__.startswith("django.") or "_" not in name
                ):
                    name = route.patterns[-1].name or name
                draft = _draft(name, method, methods, route.path, view.docstring(method))
                if type(view) is View:
                    _read_code(draft, view.owner, methods, BaseForm)
                elif isinstance(view, ClassView) and view.input(method) is None:
                    _read_code(draft, view.handler(method), methods, serializer if view.is_api else BaseForm)
                elif isinstance(view, ClassView) and method != "GET":
                    code = ViewCode(view.handler(method))
                    draft.needs_fields |= code.validates or code.reads_a_body
                    _check_form(draft, getattr(view.owner, "form_class", None))
                is_form = hasattr(view.owner, "get_form") and not hasattr(view.owner, "get_paginator")
                if method == "GET" and "POST" in methods and is_form:
                    draft.held = _ONLY_A_FORM
                _check_for_deleting(
                    draft, view.handler(method) if isinstance(view, ClassView) else view.owner
                )
                if method == "POST" and isinstance(view, ClassView):
                    _check_for_deleting(draft, getattr(view.owner, "form_valid", None))
                yield draft

    return Routes(list(drafts()), define)


def _options(draft: Draft) -> Any:
    return {"name": draft.name, **draft.options}


def _draft(name: str, method: str, methods: list[str], path: str, docstring: str | None) -> Draft:
    name = identifier(name.removesuffix("_view").replace("<lambda>", ""))
    has_verb = not {"list", "retrieve", "create", "update", "partial", "destroy", "search"}.isdisjoint(
        words(name)[:1]
    )
    if name and len(methods) > 1 and method != "POST" and not (has_verb and method != "GET"):
        name = name if words(name)[0] in ("list", "retrieve", "search", "get") else f"{_VERBS[method]}_{name}"
    summary = describe(inspect.cleandoc(docstring or ""))[0]
    description = sentence(
        (summary or "").partition("\n\n")[0] or name.replace("_", " ") or f"{method} {path}"
    )
    draft = Draft(name, method, path, {"description": description})
    draft.held = risks.reason_in_description(method, summary or "")
    draft.needs_fields = method == "POST" and "GET" in methods  # it takes what its page's form sends
    return draft


def _check_for_deleting(draft: Draft, view: Any) -> None:
    if view is not None and (call := ViewCode(view).deleting_call):
        draft.held = draft.held or f"its code has '{call}', which suggests that it destroys"


def _check_form(draft: Draft, form: type | None) -> None:
    """Looks for deleting in a form's source, since a form that differs by visitor has no schema yet."""
    for word in sorted(ViewCode(form).words if form else ()):
        if len(words(word)) == 1 and risks.deleting_word(word):
            draft.held = draft.held or f"its form has '{word}', which suggests that it destroys"


def _read_code(draft: Draft, view: Any, methods: list[str], form_base: type) -> None:
    """Gives a draft the arguments that its view's source shows, or holds it back."""
    code = ViewCode(view)
    query = code.input("query")
    if draft.method == "GET":
        form = code.named_class(form_base) if methods == ["GET"] and code.validates else None
        if form or query:
            draft.options["input"] = form or query
        if len(methods) > 1 and code.validates and not (query and len(query["properties"]) > 1):
            draft.held = _ONLY_A_FORM
        if len(methods) == 1 and code.stores:
            draft.held = "it is a GET, but its code seems to write. If so, set read_only=False"
        return
    if form := code.named_class(form_base) or code.named_class(BaseModel):
        draft.options["input"] = form
        if code.edits and "GET" in methods:
            draft.options["form_page"] = draft.address  # so that an edit blanks nothing
        if "prefix" in code.words:
            draft.held = f"its {form.__name__} may have a prefix. Give input= a form that has it"
        _check_form(draft, form)
    elif code.validates:
        draft.held = UNKNOWN_INPUT
    elif fields := code.input("form"):
        draft.options |= {"input": fields, "send": "form"}
    elif fields := code.input("json"):
        draft.options["input"] = fields
    elif code.reads_a_body:
        draft.held = UNKNOWN_INPUT
    elif query and "GET" not in methods:
        draft.options |= {"input": query, "send": "query"}
        return
    if query and query.get("required"):
        name = query["required"][0]
        draft.held = (
            draft.held or f"it also reads '{name}' from the query. Add ?{name}={{{name}}} to its path"
        )
