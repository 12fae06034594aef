"""Turns a mistake in a tool's declaration into an error at start-up."""

import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from types import ModuleType

from webmcp_sdk._core.errors import ToolDefinitionError


class DeclarationError(Exception):
    """A mistake in a declaration, with its reason and its fix. `defining` adds the route."""


@contextmanager
def defining(subject: str) -> Iterator[None]:
    try:
        yield
    except DeclarationError as problem:
        raise ToolDefinitionError(f"{subject} cannot be a tool: {problem}") from problem.__cause__


def library(module: str, option: str) -> ModuleType:
    """Imports a package that only this option needs."""
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise DeclarationError(f"{option}= needs {package}. Run: pip install {package}") from None


def choices(mistaken: object, known: Iterable[str]) -> str:
    """Returns the fix for a wrong name, as a sentence."""
    names = sorted(known)
    nearest = get_close_matches(str(mistaken), names, n=1)
    if nearest:
        return f"Did you mean {nearest[0]!r}?"
    return f"Use one of {names}." if names else "There are none, so leave it out."
