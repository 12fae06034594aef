"""Checks a call just before its view, after CSRF and all other middleware."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from asgiref.sync import iscoroutinefunction, markcoroutinefunction
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.utils.formats import get_format

from webmcp_sdk._core.call.call import Call
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.publish.listing import Listing
from webmcp_sdk._core.steps import Flow, Run
from webmcp_sdk._drivers.base import GATE_KEY
from webmcp_sdk.django._csp import has_nonce, request_nonce
from webmcp_sdk.django._evidence import DECIMAL_HEADER, ViewWatcher
from webmcp_sdk.django._form_page import fetch_form_page, is_form_fetch
from webmcp_sdk.django._hooks import listener
from webmcp_sdk.django._private import mark_logged
from webmcp_sdk.django._webmcp import webmcp

_WATCHER_KEY = "webmcp.watcher"


@dataclass(slots=True)
class RequestGate:
    """Implements the core's `Gate` for a Django request."""

    request: HttpRequest

    @property
    def address(self) -> str:
        return str(self.request.META.get("REMOTE_ADDR", ""))

    def reaches(self, tool: Tool) -> bool:
        return bool(tool.binding.is_chosen(self.request.resolver_match))

    def condition(self, tool: Tool) -> Callable[[Any], Any]:
        assert tool.when is not None
        return partial(_awaited_verdict if iscoroutinefunction(tool.when) else _verdict, tool.when)


class GateMiddleware:
    """Runs the gate. The app's configuration puts it last in MIDDLEWARE."""

    sync_capable = async_capable = True

    def __init__(self, get_response: Callable[[HttpRequest], Any]) -> None:
        self.get_response = self._view = get_response
        self._is_async = iscoroutinefunction(get_response)
        self.process_view: Callable[..., Any] = self._process_view
        if self._is_async:
            markcoroutinefunction(self)
            self._view, self.process_view = self._await_view, self._process_view_async

    def __call__(self, request: HttpRequest) -> Any:
        made, asking = webmcp._current(), request.META.get(GATE_KEY)
        own_view = made._own_views.get(request.path_info)
        if asking is None and own_view is None and not is_form_fetch(request):
            if not (has_nonce(request) and made._settings.inject and made._settings.is_enabled()):
                return self.get_response(request)
            if self._is_async:
                return self._await_page(request)
            return request_nonce(request, self.get_response(request))
        if not self._is_async:
            return made._runner.blocking(self._answer(request, asking, own_view))
        answer = made._runner.awaiting(self._answer(request, asking, own_view))
        # Also here, since middleware that is not async passes a cancellation straight to this half.
        return run_to_completion(answer) if is_write(request) else answer

    def process_exception(self, request: HttpRequest, error: Exception) -> None:
        if isinstance(call := request.META.get(GATE_KEY), Call):
            call.facts.note_exception(error)

    def _process_view(self, request: HttpRequest, *_: object) -> HttpResponse | None:
        return webmcp._current()._runner.blocking(_admit(request)) if GATE_KEY in request.META else None

    async def _process_view_async(self, request: HttpRequest, *_: object) -> HttpResponse | None:
        return await webmcp._current()._runner.awaiting(_admit(request)) if GATE_KEY in request.META else None

    async def _await_view(self, request: HttpRequest) -> HttpResponseBase:
        return await self.get_response(request)

    async def _await_page(self, request: HttpRequest) -> HttpResponseBase:
        return request_nonce(request, await self.get_response(request))

    def _answer(
        self, request: HttpRequest, asking: Call | Listing | None, own_view: Any
    ) -> Flow[HttpResponseBase]:
        if isinstance(asking, Listing):
            yield from asking.ask(RequestGate(request))
            return HttpResponse(status=204)  # which no cache keeps
        if asking is None and own_view is None:
            return (yield from fetch_form_page(self._view, request))
        if asking is None:
            return (yield Run(own_view, (request,)))
        try:
            response = (yield Run(self._view, (request,))) if self._is_async else self._view(request)
        finally:
            listener.set(None)  # the thread's next request may be a person's
        if watcher := request.META.pop(_WATCHER_KEY, None):
            watcher.finish(response)
        return response


def _admit(request: HttpRequest) -> Flow[HttpResponse | None]:
    call = request.META[GATE_KEY]
    gate = RequestGate(request)
    if not (call.admit_at_once(gate) or (yield from call.admit(gate))):
        refusal = HttpResponse(status=403)
        mark_logged(refusal)
        return refusal
    is_own_view = call.is_admitted
    if is_own_view and call.tool.binding.view.is_api and _language_has_changed(request):
        message = "The visitor's language has changed, and with it the format of numbers. Reload the page."
        return JsonResponse({"detail": message}, status=409)
    watcher = request.META[_WATCHER_KEY] = ViewWatcher(call, request, is_own_view=is_own_view)
    yield from watcher.start()
    return None


def _language_has_changed(request: HttpRequest) -> bool:
    """Whether the visitor's decimal separator differs from the one that the script used.

    A form's numbers are converted as it is validated. A serializer's cannot be.
    """
    return request.META.get(DECIMAL_HEADER) not in (None, get_format("DECIMAL_SEPARATOR"))


def _verdict(when: Callable[..., Any], request: HttpRequest) -> object:
    with suppress(PermissionDenied, Http404):
        verdict = when(request)
        # A queryset or a lazy user is evaluated here, where the database may be used.
        return verdict if isinstance(verdict, Awaitable) else bool(verdict)
    return False


async def _awaited_verdict(when: Callable[..., Any], request: HttpRequest) -> object:
    with suppress(PermissionDenied, Http404):
        return await when(request)
    return False


def is_write(request: HttpRequest) -> bool:
    return "HTTP_WEBMCP_AGE" in request.META  # which the script sends with each call that must run once


async def run_to_completion(work: Any) -> Any:
    """Awaits work even if the request is cancelled.

    Django cancels a request whose client has left. A write must finish, for its answer to be kept.
    """
    task = asyncio.ensure_future(work)
    with suppress(asyncio.CancelledError):
        await asyncio.shield(task)
    return await task
