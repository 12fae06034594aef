"""Keeps the script's fetch of a form's page from changing anything."""

from typing import Any

from django.forms import BaseForm
from django.http import HttpRequest, HttpResponseBase

from webmcp_sdk._core.steps import Flow, Run
from webmcp_sdk.django._hooks import listener
from webmcp_sdk.django._private import message_storage


def is_form_fetch(request: HttpRequest) -> bool:
    return "HTTP_WEBMCP_FORM" in request.META and request.method == "GET"


def fetch_form_page(view: Any, request: HttpRequest) -> Flow[HttpResponseBase]:
    listener.set(_EmptyFormGuard())
    try:
        response = yield Run(view, (request,))
    finally:
        listener.set(None)
    if (messages := message_storage(request)) is not None:
        messages.used = False  # nobody sees this page, so the messages wait for the next
    return response


class _EmptyFormGuard:
    """Makes a form with no data invalid. A view that expects only POST would otherwise save it on a GET."""

    def before_validation(self, form: Any) -> None:
        pass

    def after_validation(self, form: Any) -> None:
        if isinstance(form, BaseForm) and not (form.data or form.files or form.errors):
            form.add_error(None, "Nothing was submitted.")

    def on_exception(self, error: Exception) -> None:
        pass
