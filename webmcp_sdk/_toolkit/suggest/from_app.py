"""Drafts `expose` calls for a Python app, as a module that runs as it is."""

import importlib
import inspect
import pprint
import sys
import textwrap
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import reduce
from typing import Any

from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.errors import CannotRun, ToolDefinitionError
from webmcp_sdk._core.settings import Settings
from webmcp_sdk._drivers.base import webmcp_of
from webmcp_sdk._drivers.wrappers import layers_of
from webmcp_sdk._toolkit.check.importing import import_app
from webmcp_sdk._toolkit.suggest.choice import choose
from webmcp_sdk._toolkit.suggest.draft import Draft, Json, Proposal, comment, commented
from webmcp_sdk._toolkit.suggest.routes import Routes, django_routes, flask_routes, starlette_routes

_CLASSES = {"fastapi": "FastAPI", "starlette.applications": "Starlette", "flask": "Flask"}


@dataclass
class App:
    """An imported app, and what a module needs to give it tools."""

    framework: str
    routes: Routes
    tools: list[Tool]  # those that it has
    settings: Settings | None  # None if it has no WebMCP yet
    advice: str
    imports: list[str]
    setup: list[str]

    @property
    def needs_webmcp(self) -> bool:
        """True if the module has to make the app's WebMCP, and so can give it settings."""
        return self.settings is None and self.framework != "django"

    def heading(self, title: str, imports: list[str], settings: Json | None = None) -> str:
        """Returns the start of a module, up to its first `expose` call."""
        imports, setup = [*self.imports, *imports], list(self.setup)
        if settings and self.needs_webmcp:
            if "csrf" in settings:
                imports.append("from webmcp_sdk import Csrf")
            setup[-1] = f"{setup[-1].removesuffix(')')},\n{textwrap.indent(keywords(settings), '    ')}\n)"
            setup[-1] = setup[-1].replace("(", "(\n    ", 1)
        parts = [comment(f"{title} {self.advice}"), "\n".join(imports) + "\n"]
        return "\n".join(parts + (["\n".join(setup) + "\n"] if setup else []))


def load_app(target: str) -> App:
    try:
        with redirect_stdout(sys.stderr):  # what the app prints is no part of the draft
            app = import_app(target)
            framework, inner, way_in = _framework(app, target)
            webmcp = webmcp_of(app)
            site = webmcp._site() if webmcp else None
    except ToolDefinitionError as error:
        raise CannotRun(f"{error} Mend that first.") from None
    if framework == "django":
        routes, imports, setup = django_routes(), ["from webmcp_sdk.django import webmcp"], list[str]()
        advice = "Save it as webmcp_tools.py in an installed app."
        if not webmcp:
            advice += (
                ' Add "webmcp_sdk.django" to INSTALLED_APPS, and "webmcp_sdk.django.WebMCPMiddleware" '
                "at the start of MIDDLEWARE."
            )
    else:
        if webmcp and framework != "flask" and getattr(inner.state, "webmcp", None) is not webmcp:
            raise CannotRun(f"{target} uses app.state.webmcp for something else: give that another name.")
        imports, setup = _preamble(target, framework, way_in, webmcp)
        adapter = importlib.import_module(f"webmcp_sdk.{framework}")
        routes = (flask_routes if framework == "flask" else starlette_routes)(
            inner, webmcp or adapter.WebMCP(inner)
        )
        advice = "Save it as webmcp_tools.py, and serve webmcp_tools:app."
    tools = list(site.catalog.tools.values()) if site else []
    return App(framework, routes, tools, site.settings if site else None, advice, imports, setup)


def draft_app(target: str) -> tuple[str, Proposal]:
    app = load_app(target)
    offered = {tool.origin for tool in app.tools}
    fresh = {f"{draft.method} {draft.address}": draft for draft in reversed(app.routes.drafts)}
    drafts = [draft for origin, draft in reversed(fresh.items()) if origin not in offered]
    drafts = choose(drafts, app.routes.define, [tool.name for tool in app.tools])
    classes = [draft.options["input"] for draft in drafts if inspect.isclass(draft.options.get("input"))]
    imports = sorted({f"import {kind.__module__}" for kind in classes if _is_ambiguous(kind, classes)})
    imports += sorted(
        {
            f"from {kind.__module__} import {kind.__name__}"
            for kind in classes
            if not _is_ambiguous(kind, classes)
        }
    )
    parts = [app.heading("A draft by `webmcp suggest`.", imports)]
    parts += [commented(draft, expose_call(draft, classes)) for draft in drafts]
    return "\n".join(parts), Proposal(drafts)


def _framework(app: Any, target: str) -> tuple[str, Any, str]:
    """Returns the framework's name, the app inside any wrappers, and the attributes that lead to it."""
    for layer in layers_of(app, ("app", "application", "wsgi_app")):
        for module, name in _CLASSES.items():
            if isinstance(layer.app, getattr(sys.modules.get(module), name, ())):
                return module.partition(".")[0], layer.app, "".join(f".{step}" for step in layer.path)
    if "django.apps" in sys.modules and sys.modules["django.apps"].apps.ready:
        return "django", app, ""
    raise CannotRun(f"{target} is no FastAPI, Starlette, Flask or Django app: run it, and give its URL.")


def _preamble(target: str, framework: str, way_in: str, webmcp: Any) -> tuple[list[str], list[str]]:
    """Returns the imports and the statements that give a module `app` and `webmcp`."""
    module, _, attributes = target.partition(":")
    first = attributes.partition(".")[0]
    given = reduce(getattr, attributes.split("."), sys.modules[module])
    is_factory = inspect.isroutine(given)
    imports = [f"from {module} import {first}"]
    app = f"{attributes}()" if is_factory else attributes
    setup = [f"app = {app}"] if app != "app" else []
    if webmcp is None:
        imports.append(f"from webmcp_sdk.{framework} import WebMCP")
        return imports, [*setup, f"webmcp = WebMCP(app{way_in})"]
    for name, value in vars(sys.modules[module]).items():
        if value is webmcp and not is_factory:
            alias = "" if name == "webmcp" else " as webmcp"
            return [*imports, f"from {module} import {name}{alias}"], setup
    found = f"app{way_in}.extensions['webmcp']" if framework == "flask" else f"app{way_in}.state.webmcp"
    return imports, [*setup, f"webmcp = {found}  # better: move these calls to where the app makes it"]


def _is_ambiguous(kind: type, classes: Sequence[type]) -> bool:
    return any(other.__name__ == kind.__name__ and other is not kind for other in classes)


def expose_call(draft: Draft, classes: Sequence[type] = ()) -> str:
    lines = f"{draft.method!r}, {draft.address!r},\n" + keywords(
        {"name": draft.name, **draft.options}, classes
    )
    return "webmcp.expose(\n" + textwrap.indent(lines, "    ") + "\n)\n"


def keywords(options: Json, classes: Sequence[type] = ()) -> str:
    """Returns the options as keyword arguments, each on its own line."""
    lines = []
    for key, value in options.items():
        if inspect.isclass(value):
            code = f"{value.__module__}." * _is_ambiguous(value, classes) + value.__name__
        elif key == "csrf":
            code = f"Csrf({', '.join(f'{name}={text!r}' for name, text in value.items())})"
        elif isinstance(value, dict):
            code = pprint.pformat(value, width=96, sort_dicts=False)
        else:
            code = repr(value)
        lines.append(f"{key}=" + code.replace("\n", "\n" + " " * (len(key) + 1)) + ",")
    return "\n".join(lines)
