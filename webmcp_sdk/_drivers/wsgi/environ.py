"""Converts between WSGI's environ and the core's plain values."""

import io
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from webmcp_sdk._core.http import Headers, Request, header
from webmcp_sdk._core.publish.pages import CONDITIONAL_HEADERS, FETCH_METADATA
from webmcp_sdk._core.site import BODY_BYTES

Environ = dict[str, Any]
TextHeaders = list[tuple[str, str]]
StartResponse = Callable[..., Callable[[bytes], object]]
WSGIApp = Callable[[Environ, StartResponse], Iterable[bytes]]

_MOST_DISCARDED_MB = 200


def request_of(environ: Environ, root: str, path: str) -> Request:
    """Makes the core's request. Middleware may rewrite the root and path, so pass those from its arrival."""
    keys, names = _header_keys(tuple(environ))
    values = [environ[key].encode("latin-1", "replace") for key in keys]
    headers = list(zip(names, values, strict=True))
    if content_type := environ.get("CONTENT_TYPE"):
        headers.insert(0, (b"content-type", content_type.encode("latin-1", "replace")))
    query = environ.get("QUERY_STRING", "").encode("latin-1", "replace")
    return Request(environ["REQUEST_METHOD"], decoded(root).rstrip("/"), decoded(path), query, headers)


@lru_cache(maxsize=16)  # a browser sends the same headers each time
def _header_keys(environ_keys: tuple[str, ...]) -> tuple[list[str], list[bytes]]:
    """Returns the keys that stand for headers, and the names of those headers."""
    keys = [key for key in environ_keys if key.startswith("HTTP_") and key != "HTTP_"]
    return keys, [key.removeprefix("HTTP_").replace("_", "-").lower().encode("latin-1") for key in keys]


def read_body(request: Request, environ: Environ) -> bool:
    """Gives the request the start of its body, and leaves all of it for the app. False if the client left."""
    declared = environ.get("CONTENT_LENGTH") or ""
    length: int | None = 0
    if declared.isdecimal():
        length = int(declared)
    elif environ.get("wsgi.input_terminated"):
        length = None  # the body goes on until the stream ends
    if length == 0:
        environ["wsgi.input"] = io.BytesIO()
        return True
    stream = environ["wsgi.input"]
    wanted = BODY_BYTES + 1 if length is None else min(length, BODY_BYTES + 1)
    body = bytearray()
    while len(body) < wanted and (chunk := stream.read(wanted - len(body))):
        body += chunk
    request.body = bytes(body)
    rest = None if length is None else length - len(body)
    environ["wsgi.input"] = io.BufferedReader(_Rejoined(request.body, stream, rest)) if body else io.BytesIO()
    return length is None or len(body) == wanted


def discard_upload(request: Request, stream: Any) -> None:
    """Reads the rest of an upload. Otherwise the server resets the connection, and the answer is lost."""
    if request.header(b"content-type").startswith(b"multipart/"):
        with suppress(OSError, ValueError):  # the client has left, or the app has closed the stream
            for _ in range(_MOST_DISCARDED_MB):
                if not stream.read(1_000_000):
                    break


def environ_key(header_name: bytes) -> str:
    return "HTTP_" + header_name.decode().upper().replace("-", "_")


_CONDITIONAL_KEYS = {name: environ_key(name) for name in CONDITIONAL_HEADERS}
_FETCH_METADATA_KEYS = [(name, environ_key(name)) for name in FETCH_METADATA]


def fetch_metadata(environ: Environ) -> dict[bytes, bytes]:
    """Returns the few request headers that a `PageTagger` needs, which is cheaper than reading them all."""
    return {
        name: environ[key].encode("latin-1", "replace")
        for name, key in _FETCH_METADATA_KEYS
        if key in environ
    }


def set_conditional_headers(environ: Environ, headers: Headers) -> None:
    """Replaces the request's validators and range with those in `headers`."""
    for name, key in _CONDITIONAL_KEYS.items():
        environ.pop(key, None)
        if value := header(headers, name):
            environ[key] = value.decode("latin-1")


def as_bytes(headers: Iterable[tuple[str, str]]) -> Headers:
    return [(name.lower().encode("latin-1"), value.encode("latin-1", "replace")) for name, value in headers]


def as_text(headers: Headers) -> TextHeaders:
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, value in headers]


def decoded(text: str) -> str:
    return text.encode("latin-1", "replace").decode("utf-8", "replace")


def close(body: Iterable[bytes]) -> None:
    if close := getattr(body, "close", None):
        close()


class _Rejoined(io.RawIOBase):
    """A stream that replays what was read of a body, and then the rest: `left` bytes, or all that comes."""

    def __init__(self, start: bytes, stream: Any, left: int | None) -> None:
        self._start, self._stream, self._left = io.BytesIO(start), stream, left

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._start.readinto(buffer):
            return count
        size = len(buffer) if self._left is None else min(len(buffer), self._left)
        data = self._stream.read(size) if size else b""
        self._left = self._left and self._left - len(data)
        buffer[: len(data)] = data
        return len(data)
