"""Watches one call's view for the refusals that its status does not show."""

import sys
from collections.abc import Iterator
from contextvars import ContextVar
from types import FrameType
from typing import Any

from django.db import connections
from django.forms import BaseForm, BaseFormSet
from django.forms.formsets import ManagementForm
from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.utils.datastructures import MultiValueDict

from webmcp_sdk._core.call.call import Call
from webmcp_sdk._core.faults import log_own_fault
from webmcp_sdk._core.steps import Flow, Run
from webmcp_sdk.django._forms import plain_text, wire_names

# From a widget that reads a value, up to a formset's `full_clean`.
_MOST_FRAMES = 16

_validated: ContextVar[dict[int, Any] | None] = ContextVar("webmcp_forms", default=None)


class Witness:
    """`is_own_view` is false for a page that a redirect led to, which says nothing about the call."""

    def __init__(self, call: Call, request: HttpRequest, *, is_own_view: bool) -> None:
        self._call, self._request, self._is_own_view = call, request, is_own_view
        self._forms: dict[int, Any] = {}
        self._messages = None
        if hasattr(request, "_messages"):
            from webmcp_sdk.django._messages import CallMessages  # Django 4.2 reads settings on import

            self._messages = CallMessages(request, call.claim)
        self._transactions: list[_Transaction] = []

    def watch(self) -> Flow[None]:
        request, tool = self._request, self._call.tool
        if self._messages is not None:
            request._messages = self._messages
        if not self._is_own_view:
            return
        if tool.binding.view.is_api:
            request.META["HTTP_ACCEPT"] = "application/json, */*"  # and not the browsable API
        _validated.set(self._forms)
        # Reading a multipart body would take it from a view that wants the stream, unless CSRF has done so.
        has_form = hasattr(request, "_post") or request.content_type == "application/x-www-form-urlencoded"
        for data in (request.POST, request.FILES) if has_form else (request.GET,) if tool.read_only else ():
            data.__class__ = _WATCHED.get(type(data), type(data))
        if not tool.read_only and any(each["ATOMIC_REQUESTS"] for each in connections.settings.values()):
            self._transactions = yield Run(_Transaction.around, (request.resolver_match.func,))

    def testify(self, response: HttpResponseBase) -> None:
        _validated.set(None)
        evidence = self._call.evidence
        if self._messages is not None:
            self._request._messages = self._messages.persons
            self._messages.pass_on(response)
        if not self._is_own_view:
            return
        if self._messages is not None:
            evidence.errors, evidence.messages = self._messages.errors, self._messages.others
        try:
            evidence.field_errors = self._field_errors(response)
        except Exception:
            log_own_fault("The form errors of %s could not be read.", self._call.tool.name)
        # Each one is asked, since that also ends the watch.
        if [each for each in self._transactions if each.was_rolled_back()] and response.status_code < 400:
            evidence.errors = evidence.errors or ["The site rolled this change back."]
            response.status_code = 400  # so that no sign of success counts
        detail = data.get("detail") if isinstance(data := getattr(response, "data", None), dict) else None
        if getattr(detail, "code", None) == "not_authenticated":
            response.status_code = 401  # REST framework says 403 when it has no challenge to send

    def _field_errors(self, response: HttpResponseBase) -> dict[str, list[str]]:
        is_read, forms = self._call.tool.read_only, self._forms
        if not is_read and isinstance(context := getattr(response, "context_data", None), dict):
            forms |= {id(value): value for value in context.values() if issubclass(type(value), BaseForm)}
        # `errors` itself would validate a form that the view has not.
        checked = [form for form in forms.values() if form.is_bound and form._errors is not None]
        refused = [form for form in checked if any(_errors_of(form))]
        if any(_was_sent(form) and form not in refused for form in checked):
            # A view may try several forms. If one fits and the view moves on, the others do not matter.
            if 300 <= response.status_code < 400 and not self._call.evidence.errors:
                return {}
            refused = [form for form in refused if isinstance(form, BaseFormSet) or _was_sent(form)]
        errors: dict[str, list[str]] = {}
        for name, texts in (pair for form in refused for pair in _errors_of(form)):
            # A page's other forms, such as its search box, see a read's query too.
            if not is_read or name in self._request.GET:
                errors.setdefault(name, []).extend(map(plain_text, texts))
        return errors


def _was_sent(form: Any) -> bool:
    """Whether the request has any of its fields. A formset's bookkeeping and blank rows do not count."""
    if isinstance(form, BaseFormSet | ManagementForm) or (form.empty_permitted and not form._errors):
        return False
    return any(key in form.data for name in form.fields for key in wire_names(form, name))


def _errors_of(form: Any) -> Iterator[tuple[str, list[str]]]:
    if isinstance(form, BaseFormSet):
        if form._non_form_errors:
            yield "", list(form._non_form_errors)
    elif not getattr(form, "cleaned_data", {}).get("DELETE"):
        for name, texts in form._errors.items():
            yield (", ".join(wire_names(form, name)) if name in form.fields else ""), list(texts)


def _note_readers() -> None:
    """A form that validates this request's data is on the stack now.

    Django has no hook for that, and `render()` keeps no context. This finds the form whatever the view then
    does with it, and never one that was restored from an earlier request.
    """
    forms = _validated.get()
    frame: FrameType | None = sys._getframe(2)
    for _ in range(_MOST_FRAMES):
        if forms is None or frame is None:
            return
        if frame.f_code.co_name == "full_clean" and isinstance(
            form := frame.f_locals.get("self"), BaseForm | BaseFormSet
        ):
            forms[id(form)] = form
        frame = frame.f_back


class _WatchedFiles(MultiValueDict):
    def get(self, key: str, default: Any = None) -> Any:
        _note_readers()
        return super().get(key, default)

    def getlist(self, key: str, default: Any = None) -> Any:
        _note_readers()
        return super().getlist(key, default)


class _WatchedData(QueryDict, _WatchedFiles):
    pass


_WATCHED = {QueryDict: _WatchedData, MultiValueDict: _WatchedFiles}


class _Transaction:
    """Under ATOMIC_REQUESTS, a view that swallows a database error answers as usual, and nothing is saved."""

    def __init__(self, connection: Any) -> None:
        self._connection, self._has_begun, self._has_committed = connection, False, False
        connection.execute_wrappers.insert(0, self._on_query)

    @classmethod
    def around(cls, view: Any) -> "list[_Transaction]":
        exempt = getattr(view, "_non_atomic_requests", ())
        atomic = [each for each in connections.all() if each.settings_dict["ATOMIC_REQUESTS"]]
        # A TestCase's transaction is open already, and never commits.
        return [cls(each) for each in atomic if each.alias not in exempt and not each.in_atomic_block]

    def was_rolled_back(self) -> bool:
        self._connection.execute_wrappers.remove(self._on_query)
        return self._has_begun and not self._has_committed

    def _on_query(self, execute: Any, *query: Any) -> Any:
        if not self._has_begun and self._connection.in_atomic_block:
            self._has_begun = True
            self._connection.on_commit(self._committed)
        return execute(*query)

    def _committed(self) -> None:
        self._has_committed = True
