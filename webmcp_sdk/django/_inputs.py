"""Turns an `input` into fields that are fixed at start-up, or into a function that gives them."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from asgiref.sync import async_to_sync, iscoroutinefunction
from django.apps import apps
from django.core.exceptions import SynchronousOnlyOperation
from django.db import Error as DatabaseError
from django.db import connections
from django.forms import BaseForm
from django.http import HttpRequest

from webmcp_sdk._core.declare.described import is_form_function
from webmcp_sdk._core.declare.mistakes import Unworkable
from webmcp_sdk._core.declare.tool import Described
from webmcp_sdk.django._forms import describe_form


@dataclass(frozen=True)
class Built:
    """A form or a serializer that the SDK builds by itself, and so for anyone."""

    build: Callable[[HttpRequest], Any]
    label: str


class _UsesDatabase(Exception):
    pass


def described_input(given: Any, method: str) -> Any:
    """A pydantic model and a JSON Schema are the core's to read."""
    if inspect.isclass(given) and issubclass(given, BaseForm):
        given = Built(partial(_bare, given), given.__name__)
    elif inspect.isclass(given) and _is_serializer(given):
        given = Built(partial(_serializer, given, method), given.__name__)
    elif isinstance(given, BaseForm) or _is_serializer(type(given)):
        given = Built(partial(_same, given), type(given).__name__)
    if isinstance(given, Built):
        return _at_start(given)
    if not is_form_function(given):
        return given
    return partial(_for_visitor, async_to_sync(given) if iscoroutinefunction(given) else given, True)


def _at_start(built: Built) -> Any:
    """The database may not exist yet, as before `migrate`, and what it holds would go stale."""
    try:
        with _without_database():
            return _describe(built.build(_strangers_request()), lists_rows=False)
    except (_UsesDatabase, SynchronousOnlyOperation, DatabaseError):
        return partial(_for_visitor, built.build, False)
    except Unworkable:
        raise
    except Exception as error:
        raise Unworkable(
            f"{built.label} cannot be built ({type(error).__name__}: {error}). Pass input= a function of "
            "the request that returns the form, or a JSON Schema."
        ) from error


def _for_visitor(build: Callable[[HttpRequest], Any], is_owners: bool, request: HttpRequest) -> Described:
    return _describe(build(request), lists_rows=is_owners, has_read=True)


def _describe(value: Any, *, lists_rows: bool, has_read: bool = False) -> Described:
    """Choices that may have come from the database are listed only if the owner's function made the form."""
    if isinstance(value, Described):
        return value
    if isinstance(value, BaseForm):
        return describe_form(value, lists_rows=lists_rows or not has_read)
    if not _is_serializer(type(value)):
        raise TypeError(f"it gave {type(value).__name__}, which is no form or serializer")
    from webmcp_sdk.django._rest_framework import describe_serializer

    return describe_serializer(value, lists_rows=lists_rows or not has_read)


@contextmanager
def _without_database() -> Iterator[None]:
    tried = []

    def refuse(*_: object) -> None:
        tried.append(True)
        raise _UsesDatabase

    with ExitStack() as stack:
        for connection in connections.all():
            stack.enter_context(connection.execute_wrapper(refuse))
        yield
    if tried:
        raise _UsesDatabase


def _strangers_request() -> HttpRequest:
    request = HttpRequest()
    request.method = "GET"
    if apps.is_installed("django.contrib.auth"):
        from django.contrib.auth.models import AnonymousUser

        request.user = AnonymousUser()
    return request


def _is_serializer(kind: type) -> bool:
    return any(base.__module__ == "rest_framework.serializers" for base in kind.__mro__)


def _bare(form: Any, request: HttpRequest) -> Any:
    return form()


def _serializer(serializer: Any, method: str, request: HttpRequest) -> Any:
    return serializer(context={"request": request}, partial=method == "PATCH")


def _same(value: Any, request: HttpRequest) -> Any:
    return value
