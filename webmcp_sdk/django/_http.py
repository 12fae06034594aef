"""Converts between Django's requests and responses and the core's."""

import io
from collections.abc import AsyncIterator, Iterator
from itertools import chain
from typing import Any

from asgiref.sync import async_to_sync
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from webmcp_sdk._core.call.call import Call
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.http import Headers, Reply, Request
from webmcp_sdk._core.publish.pages import PageTagger
from webmcp_sdk._core.results.response import Response
from webmcp_sdk._core.site import BODY_BYTES
from webmcp_sdk._drivers import wsgi
from webmcp_sdk.django._private import (
    body_stream,
    close_with,
    header_items,
    is_body_read,
    is_logged,
    mark_logged,
    set_body_stream,
    update_headers,
)


def request_of(request: HttpRequest) -> Request:
    meta = request.META
    own = wsgi.request_of(meta, "", "")
    own.root, own.path = meta.get("SCRIPT_NAME", "").rstrip("/"), request.path_info
    return own


def read_body(request: HttpRequest, own: Request) -> bool:
    """Reads the start of the body, and returns False if the client left.

    `request.body` would refuse a large upload.
    """
    if is_body_read(request):
        own.body = request.body[: BODY_BYTES + 1]
        return True
    stream = body_stream(request)
    length = str(request.META.get("CONTENT_LENGTH") or "")
    environ = {"wsgi.input": stream, "wsgi.input_terminated": True, "CONTENT_LENGTH": length}
    is_whole = wsgi.read_body(own, environ)
    if stream.seekable():
        stream.seek(0, io.SEEK_SET)
    else:
        set_body_stream(request, environ["wsgi.input"])
    return is_whole


def headers_of(response: HttpResponseBase) -> Headers:
    cookies = [("set-cookie", cookie.OutputString()) for cookie in response.cookies.values()]
    return wsgi.as_bytes([*header_items(response), *cookies])


def response_of(
    reply: Reply, replaced: HttpResponseBase | None = None, collected: Response | None = None
) -> HttpResponse:
    """Makes Django's response. `collected` is what `collect` has read of the one that it replaces."""
    response = HttpResponse(reply.body, content_type="", status=reply.status)
    del response.headers["content-type"]  # it would hold the first place
    headers = reply.sized_headers()
    if collected and replaced is not None and _keeps_cookies(reply, replaced, collected):
        response.cookies = replaced.cookies  # parsing them again is slow
        headers = [pair for pair in headers if pair[0] != b"set-cookie"]
    _set_headers(response, headers)
    # Django mails each 5xx to the admins. The app's has been sent, and a refusal of ours is no error.
    if replaced is None or is_logged(replaced):
        mark_logged(response)
    if replaced is not None:
        close_with(response, replaced)
    return response


def _keeps_cookies(reply: Reply, replaced: HttpResponseBase, collected: Response) -> bool:
    """True if the reply sets exactly the cookies in `replaced.cookies`."""
    if not replaced.cookies:
        return False
    cookies = [pair for pair in collected.headers if pair[0] == b"set-cookie"]
    passed_on = [pair for pair in reply.headers if pair[0] == b"set-cookie"]
    return cookies == passed_on and len(cookies) == len(replaced.cookies)


def replace_headers(response: HttpResponseBase, headers: Headers, present: Headers) -> None:
    """Replaces the headers that are `present`. Those that stay the same keep their spelling and place."""
    changed = {name for name, _ in set(headers).symmetric_difference(present)}
    for name in changed.difference(dict(headers)):
        del response.headers[name.decode("latin-1")]
    _set_headers(response, [pair for pair in headers if pair[0] in changed])


def _set_headers(response: HttpResponseBase, headers: Headers) -> None:
    """Sets headers. Django holds one value for each name, so the values of a repeated name are joined."""
    joined: dict[str, str] = {}
    for name, value in wsgi.as_text(headers):
        if name == "set-cookie":
            response.cookies.load(value)
        else:
            joined[name] = f"{joined[name]}, {value}" if name in joined else value
    update_headers(response, joined)


def collect(call: Call, request: HttpRequest, response: HttpResponseBase) -> Response | None:
    """Reads the app's response to a call. Returns None if it broke off."""
    collected = Response(response.status_code, headers_of(response))
    if not response.streaming:
        collected.add(response.content, False)
        return collected
    try:
        return collected if wsgi.drain(call, collected, _chunks(request, response)[0]) else None
    except Exception as error:
        log_fault("The app raised while it handled %s.", call.tool.name)
        call.facts.note_exception(error)
        return None


def tag(page: PageTagger, request: HttpRequest, response: HttpResponseBase) -> None:
    """Puts the script's tag into a response. Of a stream, this reads as much as decides the headers."""
    if not response.streaming:
        response.content = page.feed(response.content, False)
        return
    chunks, source = _chunks(request, response)
    start = next((ready for chunk in chunks if (ready := page.feed(chunk, True)) is not None), None)
    if start is None:
        response.streaming_content = [page.feed(b"", False) or b""]
    elif source is None:
        response.streaming_content = chain([start], _rest(page, chunks))
    else:
        response.streaming_content = _async_rest(page, start, source)


def _chunks(request: HttpRequest, response: HttpResponseBase) -> tuple[Iterator[bytes], Any]:
    """Returns a stream's chunks for a thread to read, and the async iterator behind them, if there is one."""
    if not (response.is_async and hasattr(request, "scope")):
        return iter(response), None
    source = aiter(response.streaming_content)

    async def following() -> bytes | None:
        return await anext(source, None)

    return iter(async_to_sync(following), None), source


def _rest(page: PageTagger, chunks: Iterator[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        yield page.feed(chunk, True) or b""
    yield page.feed(b"", False) or b""


async def _async_rest(page: PageTagger, start: bytes, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    yield start
    async for chunk in chunks:
        yield page.feed(chunk, True) or b""
    yield page.feed(b"", False) or b""
