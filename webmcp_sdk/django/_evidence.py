"""Watches one call's view for what its status does not show: forms, messages, exceptions and rollbacks."""

from collections.abc import Iterator
from typing import Any

from django.db import connections
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponseBase

from webmcp_sdk._core.call.call import Call
from webmcp_sdk._core.faults import log_fault, log_own_fault
from webmcp_sdk._core.results.validated_forms import (
    ValidatedForm,
    Values,
    may_erase_fields,
    record_forms,
    sent_values,
    took_call,
)
from webmcp_sdk._core.steps import Flow, Run
from webmcp_sdk.django._hooks import listener
from webmcp_sdk.django._private import is_form_parsed, message_storage, set_message_storage
from webmcp_sdk.django._references import References
from webmcp_sdk.django._transactions import Transaction
from webmcp_sdk.django._validation import convert_decimals, read_forms, refuse_erasing

# The decimal separator with which the script wrote the call's numbers.
DECIMAL_HEADER = "HTTP_WEBMCP_DECIMAL"


class ViewWatcher:
    """Fills in a call's evidence.

    `is_own_view` is false for a page that a redirect led to, which says nothing about the call.
    """

    def __init__(self, call: Call, request: HttpRequest, *, is_own_view: bool) -> None:
        self._call, self._request, self._is_own_view = call, request, is_own_view
        self._forms: dict[int, Any] = {}
        self._messages = None
        if message_storage(request) is not None:
            from webmcp_sdk.django._messages import CallMessages  # Django 4.2 reads settings on import

            self._messages = CallMessages(request, call.headers)
        self._transactions: list[Transaction] = []

    def start(self) -> Flow[None]:
        request, tool = self._request, self._call.tool
        if self._messages is not None:
            set_message_storage(request, self._messages)
        if not self._is_own_view:
            return
        if tool.binding.view.is_api:
            request.META["HTTP_ACCEPT"] = "application/json, */*"  # and not the browsable API
        listener.set(self)
        if not tool.read_only and any(each["ATOMIC_REQUESTS"] for each in connections.settings.values()):
            self._transactions = yield Run(Transaction.around, (request.resolver_match.func,))

    def before_validation(self, form: Any) -> None:
        if isinstance(form, BaseForm):
            convert_decimals(form, self._call.tool, self._request.META.get(DECIMAL_HEADER))

    def after_validation(self, form: Any) -> None:
        self._forms[id(form)] = form
        if isinstance(form, BaseForm) and may_erase_fields(self._call.tool):
            refuse_erasing(form, self._call.tool)

    def on_exception(self, error: Exception) -> None:
        self._call.facts.note_exception(error)

    def finish(self, response: HttpResponseBase) -> None:
        tool, facts = self._call.tool, self._call.facts
        if self._messages is not None:
            set_message_storage(self._request, self._messages.persons)
            self._messages.pass_on(response)
        if not self._is_own_view:
            return
        if self._messages is not None:
            facts.errors += self._messages.errors
            facts.warnings += self._messages.warnings
            facts.messages += self._messages.others
        # Each one is asked, since that also ends the watch. An error status speaks for itself.
        rolled_back = [each for each in self._transactions if each.was_rolled_back()]
        facts.rolled_back = bool(rolled_back) and response.status_code < 400
        try:
            if self._forms or tool.binding.assumes_post:
                forms = list(read_forms(list(self._forms.values())))
                sent = sent_values(tool, self._call.request, self._form_data())
                record_forms(facts, forms, tool, sent, response.status_code)
                if tool.binding.assumes_post and not took_call(forms, tool, sent):
                    self._doubt_method(forms, sent, response)
            tool.binding.view.read_response(response, tool, facts)
        except Exception:
            log_own_fault("The validation errors of %s could not be read.", tool.name)

    def _doubt_method(self, forms: list[ValidatedForm], sent: Values, response: HttpResponseBase) -> None:
        """Reports that the view may not take a POST.

        The tool is a POST only by default, and no form took its data. The view may be a search.
        """
        tool = self._call.tool
        if response.status_code >= 300 or "POST" in References(tool.binding.view.owner).names:
            return
        advice = (
            f"{tool.name} is sent as a POST, and its view gave that data to no form. If the view reads the "
            "query, the site must pass read_only=True, and otherwise read_only=False."
        )
        log_fault("%s", advice, traceback=False)
        # Its answer would be that of a search for nothing.
        response.headers["Content-Type"] = "text/html"
        if response.streaming:
            response.streaming_content = []
        else:
            response.content = b"<!doctype html>"
        if any(name in sent for form in forms for name in form.values):  # its form got other data
            response.status_code = 400
            self._call.facts.errors.append(advice)
        else:
            self._call.facts.warnings.append(advice)

    def _form_data(self) -> Iterator[tuple[str, object]]:
        """Yields the request's form data, if the view or a middleware has had Django parse it."""
        if is_form_parsed(self._request):
            for data in (self._request.POST, self._request.FILES):
                yield from ((name, value) for name, values in data.lists() for value in values)
