"""Collects an endpoint's response within a fixed amount of memory."""

import codecs
import re
from contextlib import suppress
from functools import lru_cache

from webmcp_sdk._core.codings import coding_for
from webmcp_sdk._core.http import Headers

MAX_RESPONSE_BYTES = 8_000_000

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
        first = dict(reversed(headers))
        self.media_type, is_text, self._charset = _read_content_type(first.get(b"content-type", b""))
        encoding = first.get(b"content-encoding", b"").replace(b"identity", b"")
        self._coding = coding_for(encoding) if encoding else None
        self.is_text = is_text and (not encoding or self._coding is not None)
        attached = first.get(b"content-disposition", b"").lower().startswith(b"attachment")
        self.is_file = attached or not self.is_text
        self.size = 0
        self.complete = False
        self._body = bytearray()

    def add(self, chunk: bytes, more: bool) -> bool:
        """Returns whether more of the response is wanted."""
        room = max(MAX_RESPONSE_BYTES - self.size, 0)
        if self.is_text:
            if self._coding:
                chunk = self._coding.decode_up_to(chunk, room + 1)
            self._body += chunk[:room]
        self.size += len(chunk)
        self.complete = not more and (not self.is_text or len(chunk) <= room)
        return more and len(chunk) < room

    def text(self) -> str:
        body = bytes(self._body)
        declared = self._charset
        if not declared and self.media_type == "text/html":
            declared = _CHARSET.search(body, 0, 1024)
        if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return body.decode("utf-16", "replace")
        if declared:
            with suppress(LookupError, UnicodeError):
                return body.decode(declared[1].decode(), "replace").removeprefix("\ufeff")
        return body.decode("utf-8", "replace").removeprefix("\ufeff")
