"""Turns an `input` into fields that are fixed at start-up, or into a function that gives each visitor's.

A form is first built for a stranger, without the database. If it asks for neither the database nor the
visitor, and has no localized number, it is the same for everyone.
"""

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

from asgiref.sync import async_to_sync, iscoroutinefunction
from django.apps import apps
from django.core.exceptions import SynchronousOnlyOperation
from django.db import Error as DatabaseError
from django.db import connections
from django.forms import BaseForm, BaseFormSet
from django.http import HttpRequest
from django.utils import translation

from webmcp_sdk._core.declare.errors import DeclarationError
from webmcp_sdk._core.declare.form_fields import depends_on_language, has_fixed_class, with_passwords
from webmcp_sdk._core.declare.inputs import is_form_function
from webmcp_sdk._core.declare.tool import InputFields
from webmcp_sdk.django._filters import describe_filters, is_filter_set
from webmcp_sdk.django._forms import Disclosure, FormReader

Build = Callable[[HttpRequest], Any]

_ABOUT_THE_VISITOR = frozenset({"user", "META", "COOKIES", "headers"})


@dataclass(frozen=True)
class Built:
    """A form or a serializer that the SDK builds by itself, and so for anyone."""

    build: Build
    label: str


class _UsesDatabase(Exception):
    pass


@dataclass(frozen=True)
class InputReader:
    method: str
    starts_empty: bool  # the view adds a record
    language: str | None  # of the tool's address, if that has one
    has_when: bool

    def options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the options to replace. A pydantic model and a JSON Schema are the core's to read."""
        value = given["input"]
        if built := self._built(value):
            return self._at_start(built, given)
        if not is_form_function(value):
            return {}
        build = async_to_sync(value) if iscoroutinefunction(value) else value
        disclosure = Disclosure.ALL if self.has_when else Disclosure.DECLARED
        return {"input": partial(self._for_visitor, build, disclosure)}

    def _built(self, value: Any) -> Built | None:
        if isinstance(value, Built):
            return value
        if isinstance(value, BaseForm | BaseFormSet) or _is_serializer(type(value)):
            return Built(lambda request: value, type(value).__name__)
        if not inspect.isclass(value):
            return None
        if issubclass(value, BaseForm | BaseFormSet):
            return Built(lambda request: value(), value.__name__)
        if is_filter_set(value):
            return Built(lambda request: InputFields(describe_filters(value, request)), value.__name__)
        if _is_serializer(value):
            return Built(partial(self._serializer, value), value.__name__)
        return None

    def _serializer(self, kind: Any, request: HttpRequest) -> Any:
        return kind(context={"request": request}, partial=self.method == "PATCH")

    def _at_start(self, built: Built, given: Mapping[str, Any]) -> dict[str, Any]:
        """Builds a form at start-up, without the database.

        The database may not exist yet, as before `migrate`, and what it holds would go stale.
        """
        per_visitor = {"input": partial(self._for_visitor, built.build, Disclosure.DECLARED)}
        request = _AnonymousRequest()
        try:
            with _without_database():
                described = self._describe(built.build, request, Disclosure.TEXTS)
        except (_UsesDatabase, SynchronousOnlyOperation, DatabaseError):
            return per_visitor
        except DeclarationError:
            raise
        except Exception as error:
            if request.asked_for:  # it may work for a visitor who is signed in
                return per_visitor
            raise DeclarationError(
                f"{built.label} cannot be built ({type(error).__name__}: {error}). Pass input= a function of "
                "the request that returns the form, or a JSON Schema."
            ) from error
        if request.asked_for:
            return per_visitor | with_passwords(described, given)
        if depends_on_language(described):
            translated = partial(self._for_visitor, built.build, Disclosure.TEXTS)
            return {"input": translated} | with_passwords(described, given)
        return {"input": described if described.inputs or described.uploads or described.is_form else None}

    def _for_visitor(self, build: Build, disclosure: Disclosure, request: HttpRequest) -> InputFields:
        with translation.override(self.language) if self.language else nullcontext():
            return self._describe(build, request, disclosure)

    def _describe(self, build: Build, request: HttpRequest, disclosure: Disclosure) -> InputFields:
        value = build(request)
        if isinstance(value, InputFields):
            return value
        is_fixed = disclosure is not Disclosure.DECLARED or has_fixed_class(value, partial(build, request))
        reader = FormReader(disclosure, self.method == "GET", self.starts_empty, is_fixed)
        if isinstance(value, BaseForm):
            return reader.describe(value)
        if isinstance(value, BaseFormSet):
            return reader.describe_formset(value)
        if not _is_serializer(type(value)):
            raise TypeError(f"it gave {type(value).__name__}, which is no form or serializer")
        from webmcp_sdk.django._serializers import describe_serializer

        return describe_serializer(value, disclosure, is_fixed)


class _AnonymousRequest(HttpRequest):
    """A GET by nobody, which notes what it is asked about the visitor."""

    def __init__(self) -> None:
        self.asked_for: list[str] = []
        super().__init__()
        self.method = "GET"
        if apps.is_installed("django.contrib.auth"):
            from django.contrib.auth.models import AnonymousUser

            self.user = AnonymousUser()

    def __getattribute__(self, name: str) -> Any:
        if name in _ABOUT_THE_VISITOR:
            self.asked_for.append(name)
        return super().__getattribute__(name)

    def __getattr__(self, name: str) -> Any:
        """Stands in for what middleware would have added, such as the session."""
        if not name.startswith("_"):
            self.asked_for.append(name)
        raise AttributeError(name)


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


def _is_serializer(kind: type) -> bool:
    serializers = sys.modules.get("rest_framework.serializers")
    return serializers is not None and issubclass(kind, serializers.BaseSerializer)
