"""Lets aiohttp read the untidy responses that nginx and browsers accept, such as a length stated twice.

aiohttp's parser refuses them and has no option for it. This is the one place that uses its private names.
"""

import re
from functools import partial
from typing import Any

from aiohttp import TCPConnector
from aiohttp.client_proto import ResponseHandler

_MOST_HELD_BYTES = 256 * 1024
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_INTERIM = re.compile(rb"HTTP/1\.\d 1\d\d")
_CONTROL_CHARACTER = re.compile(rb"[\x01-\x08\x0b\x0c\x0e-\x1f\x7f]")
_NAME = rb"[\w!#$%&'*+.^`|~-]+"
_SPACE_AFTER_NAME = re.compile(rb"(\n%s)[ \t]+:" % _NAME)
_LINE_WITHOUT_NAME = re.compile(rb"\n(?!%s:|\s).+" % _NAME)
_CONTENT_LENGTH = re.compile(rb"^content-length:(.*)\n", re.IGNORECASE | re.MULTILINE)
_CHUNKED = re.compile(rb"^transfer-encoding:[ \t]*chunked\s*$", re.IGNORECASE | re.MULTILINE)


class Connector(TCPConnector):
    def __init__(self, *, force_close: bool) -> None:
        super().__init__(limit=0, force_close=force_close)
        self._factory = partial(_Connection, loop=self._loop)  # type: ignore[assignment]


class _Connection(ResponseHandler):
    """Holds back each response's head until it is whole, and tidies it for the parser."""

    _unfinished_head: bytes | None = None  # None while a body is being read

    def set_response_params(self, **options: Any) -> None:
        self._unfinished_head = b""
        super().set_response_params(**options)

    def data_received(self, data: bytes) -> None:
        if self._unfinished_head is None:
            return super().data_received(data)
        ready, rest = b"", self._unfinished_head + data
        while end := _END_OF_HEAD.search(rest):
            head, rest = rest[: end.end()], rest[end.end() :]
            ready += _with_one_length(_with_valid_lines(head))
            if not _INTERIM.match(head):  # after the likes of 103 Early Hints, another head follows
                break
        if end or len(rest) > _MOST_HELD_BYTES:
            self._unfinished_head = None
            ready += rest
        else:
            self._unfinished_head = rest
        return super().data_received(ready)


def _with_valid_lines(head: bytes) -> bytes:
    head = _SPACE_AFTER_NAME.sub(rb"\1:", _CONTROL_CHARACTER.sub(b" ", head))
    return _LINE_WITHOUT_NAME.sub(b"", head)


def _with_one_length(head: bytes) -> bytes:
    """Follows RFC 9112, section 6.3. Lengths that differ are left for the parser to refuse."""
    lengths = [length.strip() for line in _CONTENT_LENGTH.findall(head) for length in line.split(b",")]
    if lengths and _CHUNKED.search(head):
        return _CONTENT_LENGTH.sub(b"", head)
    if len(lengths) > 1 and len(set(lengths)) == 1:
        status_line, _, headers = _CONTENT_LENGTH.sub(b"", head).partition(b"\n")
        return b"%s\nContent-Length: %s\r\n%s" % (status_line, lengths[0], headers)
    return head
