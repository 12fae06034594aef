"""Imports `module:app` from the current directory, as uvicorn does."""

import importlib
import inspect
import os
import sys
import traceback
from functools import reduce
from typing import Any

from webmcp_sdk._core.errors import CannotRun, ToolDefinitionError


def import_app(target: str) -> Any:
    module_name, _, attributes = target.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        module = importlib.import_module(module_name)
        try:
            app: Any = reduce(getattr, attributes.split("."), module)
        except AttributeError:
            raise CannotRun(f"{module_name} has no '{attributes}': name the app after the colon.") from None
        if _takes(app, 0):
            app = app()  # a factory
    except (CannotRun, ToolDefinitionError):
        raise
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
            raise CannotRun(
                f"there is no module '{module_name}' here: run this where you run uvicorn."
            ) from None
        raise CannotRun(f"importing {target} raised {summary(error)}: mend that first.") from None
    if not (_takes(app, 3) or _takes(app, 2)):
        raise CannotRun(
            f"{target} is a {type(app).__name__}, not an ASGI app or a WSGI app: name one after the colon."
        )
    return app


def summary(error: BaseException) -> str:
    """Returns an exception in one line, with the last place in the owner's own files that it passed."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        one for one in frames if one.filename.startswith(os.getcwd()) and "site-packages" not in one.filename
    ]
    place = f" at {os.path.relpath(own[-1].filename)}:{own[-1].lineno}" if own else ""
    return f"{type(error).__name__} ({' '.join(str(error).split())[:200]}){place}"


def _takes(function: Any, count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except (TypeError, ValueError):
        return False
    return True
