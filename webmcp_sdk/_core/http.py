"""Requests and replies as plain values, whichever server or framework they came through."""

from collections.abc import Iterable
from dataclasses import dataclass

# Names are in lower case.
Headers = list[tuple[bytes, bytes]]


def header(headers: Iterable[tuple[bytes, bytes]], name: bytes) -> bytes:
    """The first value of a header, or nothing."""
    for key, value in headers:
        if key == name:
            return value
    return b""


@dataclass(slots=True)
class Request:
    method: str
    root: str  # the prefix under which the app is served, without a trailing slash
    path: str  # decoded, as the app's routes see it
    query: bytes
    headers: Headers
    body: bytes = b""  # as much as the core has asked for

    def header(self, name: bytes) -> bytes:
        return header(self.headers, name)


@dataclass(slots=True)
class Reply:
    """A whole response that the SDK gives itself."""

    status: int
    headers: Headers
    body: bytes = b""


def text_reply(status: int, text: str) -> Reply:
    headers = [(b"content-type", b"text/plain; charset=utf-8"), (b"cache-control", b"no-store")]
    return Reply(status, headers, text.encode())
