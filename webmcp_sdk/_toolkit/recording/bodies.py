"""Parses the bodies of a recorded request and its response."""

import json
from contextlib import suppress
from email.parser import BytesParser
from email.policy import HTTP
from urllib.parse import parse_qsl

import httpx

from webmcp_sdk._core.results.response import MAX_RESPONSE_BYTES, Response
from webmcp_sdk._toolkit.recording.model import Body, Upload

FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
MOST_BODY_BYTES = MAX_RESPONSE_BYTES  # no tool would read a longer response


def response_text(data: bytes | str, headers: httpx.Headers) -> str | None:
    """Decodes a response's body as a tool would. Returns None if it is too long."""
    if len(data) > MOST_BODY_BYTES:
        return None
    if isinstance(data, str):
        return data.removeprefix("\ufeff")
    response = Response(200, [(b"content-type", headers.get("content-type", "").encode())])
    response.body += data
    return response.text()


def parse_body(content_type: str, data: bytes) -> Body:
    if not data:
        return Body()
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type == MULTIPART:
        return _multipart(content_type, data)
    text = data.decode(errors="replace")
    # Scripts often send JSON under another type.
    if "json" in media_type or text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return Body("json", json=json.loads(text), text=text)
    if media_type == FORM:
        return Body("form", tuple(parse_qsl(text, keep_blank_values=True)), text=text)
    return Body("text", text=text)


def _multipart(content_type: str, data: bytes) -> Body:
    message = BytesParser(policy=HTTP).parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + data)
    fields, files = [], []
    for part in message.iter_parts():
        name, filename = part.get_param("name", "", "content-disposition"), part.get_filename()
        content = part.get_payload(decode=True)
        if filename is not None:
            files.append(Upload(str(name), filename, part.get_content_type()))
        elif name and isinstance(content, bytes):
            fields.append((str(name), content.decode(errors="replace")))
    return Body("multipart", tuple(fields), tuple(files))
