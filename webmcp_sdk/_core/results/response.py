"""Collects an endpoint's response within a fixed amount of memory."""

import re
from functools import lru_cache

import webencodings

from webmcp_sdk._core.codings import coding_for
from webmcp_sdk._core.http import Headers

MAX_RESPONSE_BYTES = 8_000_000
# No result can hold all of a longer response, so only this much of it is parsed.
_KEPT_OF_OVERSIZED_BYTES = 400_000

_TEXTUAL = re.compile(r"text/|.*(?:json|jsonl|json-seq|[/+]xml|yaml)\Z|\Z")
_CHARSET = re.compile(rb"""charset=["']?([\w-]+)""", re.IGNORECASE)


@lru_cache(maxsize=64)
def _read_content_type(value: bytes) -> tuple[str, bool, re.Match[bytes] | None]:
    """The media type, whether that is text, and the charset."""
    media_type = value.partition(b";")[0].strip().lower().decode("latin-1")
    is_text = bool(_TEXTUAL.match(media_type)) and not media_type.startswith("image/")
    return media_type, is_text, _CHARSET.search(value)


class Response:
    def __init__(self, status: int, headers: Headers) -> None:
        self.status = status
        self.headers = headers
        first = self.by_name = dict(reversed(headers))  # each header's first value
        self.media_type, is_text, self._charset = _read_content_type(first.get(b"content-type", b""))
        encoding = first.get(b"content-encoding", b"").replace(b"identity", b"")
        self._coding = coding_for(encoding) if encoding else None
        self.is_text = is_text and (not encoding or self._coding is not None)
        attached = first.get(b"content-disposition", b"").lower().startswith(b"attachment")
        self.is_file = attached or not self.is_text
        self.size = 0
        self.complete = False
        self.broke_off = False  # the site stopped before the end, as opposed to the SDK reading no further
        self.body = bytearray()  # decompressed, and only if it is text
        self._has_bytes = False
        length = first.get(b"content-length", b"")
        self._bytes_due = int(length) if length.isdigit() and status not in (204, 304) else 0

    @property
    def is_empty(self) -> bool:
        return self.complete and not self.size

    def add(self, chunk: bytes, more: bool) -> bool:
        """Returns whether more of the response is wanted."""
        self._bytes_due -= len(chunk)
        self._has_bytes = self._has_bytes or bool(chunk)
        room = max(MAX_RESPONSE_BYTES - self.size, 0)
        if self.is_text:
            if self._coding:
                chunk = self._coding.decode_up_to(chunk, room + 1)
            self.body += chunk[: room if len(chunk) <= room else _KEPT_OF_OVERSIZED_BYTES]
        self.size += len(chunk)
        if self.size > MAX_RESPONSE_BYTES or (more and self.size == MAX_RESPONSE_BYTES):
            del self.body[_KEPT_OF_OVERSIZED_BYTES:]
        self.complete = not more and (not self.is_text or len(chunk) <= room)
        if self.complete:
            ends_inside_coding = (
                self.is_text and self._has_bytes and self._coding and not self._coding.has_ended()
            )
            self.broke_off = self._bytes_due > 0 or bool(ends_inside_coding)
        return more and len(chunk) < room

    def text(self) -> str:
        """The body, decoded as a browser would: by its byte order mark, its header or its meta tag."""
        declared = self._charset
        if not declared and self.media_type == "text/html":
            declared = _CHARSET.search(self.body, 0, 1024)
        encoding = webencodings.lookup(declared[1].decode()) if declared else None
        text: str = webencodings.decode(bytes(self.body), encoding or webencodings.UTF8)[0]
        return text
