"""A recording: the requests that a browser made, and what the owner did in it.

A HAR file and `webmcp record` both give one. It holds passwords and cookies, so it stays in memory.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

import httpx

# `document` is a navigation of a tab or a frame, and `xhr` a script's request. An `asset` is a script, a
# style, an image or a font. `other` is a beacon, a preflight, a prefetch, an event stream or a WebSocket.
Kind = Literal["document", "xhr", "asset", "other"]
Encoding = Literal["none", "form", "multipart", "json", "text"]


@dataclass(frozen=True)
class Upload:
    """A file field of a multipart body. Its content is not kept."""

    name: str
    filename: str  # empty if no file was chosen
    content_type: str


@dataclass(frozen=True)
class Body:
    """A request's body, parsed."""

    encoding: Encoding = "none"
    fields: tuple[tuple[str, str], ...] = ()  # of a form or a multipart body: decoded, and in their order
    files: tuple[Upload, ...] = ()
    json: Any = None
    text: str = ""  # the body as it was sent, unless it is multipart


@dataclass(eq=False)
class Exchange:
    """One request and its response. Each step of a redirect is an exchange of its own."""

    method: str
    url: httpx.URL  # without a fragment
    kind: Kind = "document"
    started: float = 0  # in seconds, on the same clock as `Action.time`
    request_headers: httpx.Headers = field(default_factory=httpx.Headers)
    body: Body = field(default_factory=Body)
    status: int = 200  # 0 if no answer came. A 304 whose earlier body is known counts as 200
    response_headers: httpx.Headers = field(default_factory=httpx.Headers)
    text: str | None = None  # the response's body. None if it was not saved, or is not text
    cookies: dict[str, str] = field(default_factory=dict)  # those that the request carried
    set_cookies: dict[str, str] = field(default_factory=dict)  # the value is empty if it was removed
    redirect: httpx.URL | None = None  # where a 3xx leads
    next: "Exchange | None" = field(default=None, repr=False)  # the request that followed `redirect`
    previous: "Exchange | None" = field(default=None, repr=False)  # the exchange that redirected here

    @property
    def media_type(self) -> str:
        """The response's type, such as `text/html`."""
        return str(self.response_headers.get("content-type", "")).partition(";")[0].strip().lower()

    @property
    def final(self) -> "Exchange":
        """The last exchange of its redirects, which is itself if it has none."""
        exchange = self
        while exchange.next is not None:
            exchange = exchange.next
        return exchange


@dataclass(frozen=True)
class Action:
    """Something that the owner did in a page. A field that was typed in gives one, with its last text."""

    kind: Literal["type", "choose", "click"]
    time: float
    page: httpx.URL
    label: str  # of the field, or the text of the button or link
    name: str = ""  # the element's `name`, or else its `id`
    type: str = ""  # an input's type, such as `password` or `checkbox`, or else the element's tag
    value: str = ""  # what was typed, or the value that was chosen. Empty for a box that was unticked


@dataclass(frozen=True)
class Storage:
    """What a page's script could read at one time. One is taken at each load, action and change."""

    time: float
    local: dict[str, str]
    session: dict[str, str]
    cookies: dict[str, str]  # those that are not HttpOnly


@dataclass
class Recording:
    origin: str  # such as `http://localhost:3000`
    exchanges: list[Exchange]  # those of that origin, in the order in which they started
    # Writes and script requests to other origins, without bodies. No tool can make them.
    foreign: list[Exchange] = field(default_factory=list)
    # Chrome's usual export has no Cookie, Set-Cookie or Authorization header.
    is_sanitized: bool = False
    problems: list[str] = field(default_factory=list)  # what it lacks, as warnings for the terminal
    # Only `webmcp record` knows these. They are in the order of their time.
    actions: list[Action] = field(default_factory=list)
    storage: list[Storage] = field(default_factory=list)


def origin_of(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"
