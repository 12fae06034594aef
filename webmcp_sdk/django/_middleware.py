"""The outer half of the middleware: it tags pages, serves the script and takes tool calls.

A person's request stays in its thread, or on the event loop. The rest is written once, as flows.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from asgiref.sync import iscoroutinefunction, markcoroutinefunction
from django.http import HttpRequest, HttpResponseBase
from django.urls import Resolver404, resolve

from webmcp_sdk._core.call.call import Call
from webmcp_sdk._core.call.plain_read import PlainRead, match_plain_read
from webmcp_sdk._core.http import Reply, Request
from webmcp_sdk._core.publish.catalog import SDK_PREFIX
from webmcp_sdk._core.publish.listing import Listing
from webmcp_sdk._core.publish.pages import PageTagger
from webmcp_sdk._core.site import Site
from webmcp_sdk._core.steps import Flow, Run
from webmcp_sdk._drivers.base import GATE_KEY
from webmcp_sdk._drivers.wsgi import WATCHED_KEYS, as_bytes, discard_upload, set_conditional_headers
from webmcp_sdk._drivers.wsgi.environ import fetch_metadata
from webmcp_sdk.django._gate import RequestGate, is_write, run_to_completion
from webmcp_sdk.django._http import (
    collect,
    headers_of,
    read_body,
    replace_headers,
    request_of,
    response_of,
    tag,
)
from webmcp_sdk.django._private import body_stream, header_items
from webmcp_sdk.django._webmcp import WebMCP, webmcp

T = TypeVar("T")


class WebMCPMiddleware:
    """Tags pages and handles tool calls. It goes first in MIDDLEWARE, to see the final headers."""

    sync_capable = async_capable = True

    def __init__(self, get_response: Callable[[HttpRequest], Any]) -> None:
        self.get_response = self._app = get_response
        self._is_async = iscoroutinefunction(get_response)
        if self._is_async:
            markcoroutinefunction(self)
            self._app = self._await_app

    @property
    def _webmcp_sdk(self) -> WebMCP:
        """Returns the project's WebMCP, as OWN_WEBMCP. For tests and tools, a mistake in it raises."""
        webmcp._made = webmcp._made or webmcp._make()
        return webmcp._made

    def __call__(self, request: HttpRequest) -> Any:
        made = webmcp._current()
        if request.path_info.startswith(SDK_PREFIX) or not request.META.keys().isdisjoint(WATCHED_KEYS):
            perform = made._runner.awaiting if self._is_async else made._runner.blocking
            served = perform(self._watched(made, request))
            return run_to_completion(served) if self._is_async and is_write(request) else served
        if self._is_async:
            return self._plain(made, request)
        response = self.get_response(request)
        if _is_html(response):
            _pass_through(_tagger_for(made, request), request, response)
        return response

    async def _plain(self, made: WebMCP, request: HttpRequest) -> HttpResponseBase:
        response = await self.get_response(request)
        if _is_html(response):
            page = _tagger_for(made, request)
            await made._runner.awaiting(_reading(_pass_through, page, request, response))
        return response

    async def _await_app(self, request: HttpRequest) -> HttpResponseBase:
        return await self.get_response(request)

    def _watched(self, made: WebMCP, request: HttpRequest) -> Flow[HttpResponseBase]:
        site, own = made._site_for(request), request_of(request)
        read = match_plain_read(site.services, own)
        if read or site.owns(own):
            response = yield from self._serve(site, own, read, request)
            if not self._is_async:
                discard_upload(own, body_stream(request))
            return response
        tagger = site.page_tagger(own)
        set_conditional_headers(request.META, tagger.prepare(own))
        response = yield Run(self._app, (request,))
        yield from _reading(_pass_through, tagger, request, response)
        return response

    def _serve(
        self, site: Site, own: Request, read: PlainRead | None, request: HttpRequest
    ) -> Flow[HttpResponseBase]:
        if not read_body(request, own):
            return response_of(Reply(400, []))
        served = read if read and read.start() else (yield from site.serve(own))
        if isinstance(served, Reply):
            return response_of(served)
        # The response is read here and not by the browser, so it should be a plain one.
        request.META.update({GATE_KEY: served, "HTTP_ACCEPT_ENCODING": "identity"})
        try:
            if isinstance(served, Listing):
                response = yield Run(self._app, (request,))
                return response_of(served.reply(headers_of(response)), response)
            with served.running():
                return (yield from self._dispatch(served, request))
        finally:
            del request.META[GATE_KEY]

    def _dispatch(self, call: Call, request: HttpRequest) -> Flow[HttpResponseBase]:
        response = (yield Run(self._app, (request,))) if self._is_async else self._app(request)
        if call.awaits_admission and call.tool.read_only and not call.hop and response.status_code < 300:
            yield from _admit_cached(call, request)
        collected = yield from _reading(collect, call, request, response)
        reply = call.finish_at_once(collected) or (yield from call.finish(collected))
        return response_of(reply, response, collected)


def _admit_cached(call: Call, request: HttpRequest) -> Flow[None]:
    """Admits a read that was answered from the cache.

    The cache middleware answers before the gate. Nothing has run, so a read can be judged afterwards.
    """
    try:
        match = resolve(request.path_info, getattr(request, "urlconf", None))
    except Resolver404:
        return
    request.resolver_match = match
    yield from call.admit(RequestGate(request))


def _is_html(response: HttpResponseBase) -> bool:
    return bool(response.get("content-type", "")[:9].lower() == "text/html")


def _tagger_for(made: WebMCP, request: HttpRequest) -> PageTagger:
    site, root = made._site_for(request), request.META.get("SCRIPT_NAME", "").rstrip("/")
    return PageTagger(site.settings, site.catalog, root, fetch_metadata(request.META))


def _reading(
    read: Callable[..., T], reader: object, request: HttpRequest, response: HttpResponseBase
) -> Flow[T]:
    """Runs a function that reads a response.

    A stream may block, so only a whole response is read on the event loop.
    """
    value: T = (
        (yield Run(read, (reader, request, response)))
        if response.streaming
        else read(reader, request, response)
    )
    return value


def _pass_through(tagger: PageTagger, request: HttpRequest, response: HttpResponseBase) -> None:
    headers = as_bytes(header_items(response))
    if tagger.start(response.status_code, headers):
        tag(tagger, request, response)
    if tagger.headers is not headers:
        replace_headers(response, tagger.headers, headers)
