"""Tells a framework's own check of a request from the same exception raised by the owner's code."""

from traceback import walk_tb

from webmcp_sdk._core.results.exchange import FrameworkFacts

# The modules that check a request, each with what it raises instead of calling the endpoint.
_CHECKS = {("fastapi.routing", "RequestValidationError"), ("ninja.operation", "ValidationError")}


def is_frameworks_validation(facts: FrameworkFacts) -> bool:
    """Returns whether FastAPI or Django Ninja raised the error itself, so that the endpoint did not run."""
    if facts.traceback is None:
        return False
    *_, (innermost, _) = walk_tb(facts.traceback)
    classes = type(facts.raised).__mro__
    return any((innermost.f_globals.get("__name__"), each.__name__) in _CHECKS for each in classes)
