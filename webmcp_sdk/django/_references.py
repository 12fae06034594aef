"""Finds the form that a view's function refers to, for a tool that has no `input`.

This only drafts the tool's arguments. It never decides a method or an outcome.
"""

import inspect
from collections.abc import Callable
from typing import Any

from django.forms import BaseForm

from webmcp_sdk._core.declare.errors import DeclarationError
from webmcp_sdk._core.declare.options import innermost
from webmcp_sdk.django._filters import is_filter_set


class References:
    """The names that a function uses, and the values of those that it takes from outside itself."""

    def __init__(self, function: Any) -> None:
        self.names: set[str] = set()
        self._values: list[Any] = []
        try:
            found = inspect.getclosurevars(innermost(function))
        except (TypeError, ValueError):  # it is no function, or a variable of its closure is not set yet
            return
        known = {**found.globals, **found.nonlocals}
        self.names = {*known, *found.builtins, *found.unbound}  # the names of attributes are among these
        # By `type`, since `isinstance` would evaluate a lazy object.
        modules = [value for value in known.values() if type(value) is type(inspect)]
        self._values = [*known.values(), *(vars(each).get(name) for each in modules for name in self.names)]

    def form(self, method: str) -> type | None:
        """Returns the form or the FilterSet that takes a request with this method."""
        if method == "GET" and ("POST" in self.names or "GET" not in self.names):
            return None
        form = self.only_class(lambda kind: issubclass(kind, BaseForm))
        return form or (self.only_class(is_filter_set) if method == "GET" else None)

    def only_class(self, fits: Callable[[type], bool]) -> type | None:
        found = {value for value in self._values if issubclass(type(value), type) and fits(value)}
        if len(found) > 1:
            names = " and ".join(sorted(value.__name__ for value in found))
            raise DeclarationError(f"its view uses {names}. Say which has the arguments, with input=.")
        return next(iter(found), None)
