"""Requests and replies as plain values, whichever server or framework they came through."""

from collections.abc import Iterable
from dataclasses import dataclass, field

# Names are in lower case.
Headers = list[tuple[bytes, bytes]]

# For shared caches that are set up to ignore Cache-Control.
NO_SHARED_CACHE = [
    (b"x-accel-expires", b"0"),
    (b"surrogate-control", b"no-store"),
    (b"cdn-cache-control", b"no-store"),
]


def header(headers: Iterable[tuple[bytes, bytes]], name: bytes) -> bytes:
    """Returns the first value of a header, or nothing."""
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
    by_name: dict[bytes, bytes] = field(init=False)  # each header's first value

    def __post_init__(self) -> None:
        self.by_name = dict(reversed(self.headers))

    def header(self, name: bytes) -> bytes:
        return self.by_name.get(name, b"")


def lower_cased(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    """Servers accept capitals in a response's header names, and apps such as Django's send them."""
    return [(name.lower(), value) for name, value in headers]


def varying(headers: Headers, names: bytes) -> Headers:
    """Adds names to `Vary`. It stays one line, since some caches read only one."""
    others, values = [], []
    for pair in headers:
        if pair[0] == b"vary":
            values.append(pair[1])
        else:
            others.append(pair)
    return [*others, (b"vary", b", ".join([*values, names]))]


@dataclass(slots=True)
class Reply:
    """A whole response that the SDK gives itself."""

    status: int
    headers: Headers
    body: bytes = b""

    def sized_headers(self) -> Headers:
        has_body = self.status not in (204, 304)
        return [*self.headers, (b"content-length", b"%d" % len(self.body))] if has_body else self.headers


def text_reply(status: int, text: str) -> Reply:
    headers = [(b"content-type", b"text/plain; charset=utf-8"), (b"cache-control", b"no-store")]
    return Reply(status, headers, text.encode())
