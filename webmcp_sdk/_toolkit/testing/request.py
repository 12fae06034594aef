"""Builds the HTTP request that the script would."""

import hashlib
import json
import mimetypes
import re
import secrets
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from webmcp_sdk._toolkit.testing.arguments import Definition, NotDispatched, as_texts

Field = tuple[str, str, Any]  # the place, the name on the wire, and the value
Part = tuple[str, str | None, bytes]  # the name on the wire, the file's name, and the content
# The value of a file input in which nothing is chosen.
NO_FILE = object()


def fields_of(tool: Definition, values: dict[str, Any]) -> list[Field]:
    renamed = tool.get("renamed", {})
    names = [name for name in tool["inputSchema"]["properties"] if name in values]
    fields = [(tool["places"][name], renamed.get(name, name), values[name]) for name in names]
    return fields + [(place, name, value) for place, name, value in tool.get("fixed", ())]


def chosen_files(tool: Definition, at_hand: Mapping[str, Any]) -> list[Part]:
    """The parts for a tool's uploads. The person declines unless there is a file for each."""
    parts: list[Part] = []
    for upload in tool.get("uploads", ()):
        name = upload["name"]
        if not (paths := at_hand.get(name)):
            raise NotDispatched("declined", "The person declined. Do not repeat the call unless they ask.")
        for path in map(Path, [paths] if isinstance(paths, str | PathLike) else paths):
            parts.append((name, path.name, path.read_bytes()))
    return parts


def request_parts(
    tool: Definition, route: str, fields: list[Field], files: list[Part] | None, headers: dict[str, str]
) -> dict[str, Any]:
    """Keyword arguments for `httpx.Client.request`. With `files`, even none, the body is multipart."""
    blanks = [name for _, name, value in fields if value is NO_FILE]
    fields = [(place, name, "" if value is NO_FILE else value) for place, name, value in fields]
    query, form = (
        [(name, text) for place, name, value in fields if place == wanted for text in as_texts(value)]
        for wanted in ("query", "form")
    )
    parts: dict[str, Any] = {
        "method": tool["method"],
        "url": route + ("?" + urlencode(query) if query else ""),
    }
    if files is not None:
        boundary = secrets.token_hex(16)
        media_type = f"multipart/form-data; boundary={boundary}"
        texts = [(name, "" if name in blanks else None, text.encode()) for name, text in form]
        parts["content"] = _multipart([*texts, *files], boundary)
    elif "form" in (*tool.get("places", {}).values(), *(place for place, _, _ in fields)):
        media_type, parts["content"] = "application/x-www-form-urlencoded", urlencode(form)
    else:
        members = {name: value for place, name, value in fields if place == "json"}
        whole = [value for place, _, value in fields if place == "body"]
        if not (members or whole or tool.get("needsJson")):
            return parts | {"headers": headers}
        body, media_type = whole[0] if whole else members, tool.get("mediaType", "application/json")
        is_text = isinstance(body, str) and not re.search(r"(?i)[/+]json\b", media_type)
        parts["content"] = body if is_text else json.dumps(body, separators=(",", ":"))
    return parts | {"headers": headers | {"Content-Type": media_type}}


def _multipart(parts: list[Part], boundary: str) -> bytes:
    """Not httpx's, which cannot send a file with an empty name: sites take that for "keep the old one"."""
    escapes = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})
    body = []
    for name, filename, content in parts:
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="{name.translate(escapes)}"'
        if filename is not None:
            media_type = mimetypes.guess_type(filename)[0] or "application/octet-stream"
            head += f'; filename="{filename.translate(escapes)}"\r\nContent-Type: {media_type}'
        body += [head.encode(), b"\r\n\r\n", content, b"\r\n"]
    return b"".join(body) + f"--{boundary}--\r\n".encode()


def digest(call_id: str, values: dict[str, Any]) -> str:
    canonical = json.dumps(values, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256((call_id + canonical).encode()).hexdigest()
