"""Reads a call's HTTP request: its limits, its identity and its arguments."""

import json
import re
from itertools import accumulate
from typing import Any
from urllib.parse import parse_qsl

from webmcp_sdk._asgi import Scope, header, route_path
from webmcp_sdk._core.call.answer import Answer, refusal
from webmcp_sdk._core.declare.tool import PLACEHOLDER, Tool

# The script holds arguments to the same limits, before any request.
MAX_ARGUMENT_BYTES = 256_000
MAX_NESTING = 32

_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def over_limits(scope: Scope, body: bytes) -> Answer | None:
    if len(body) + len(scope["query_string"]) > MAX_ARGUMENT_BYTES:
        return refusal(
            413, "invalid_arguments", f"The arguments exceed {MAX_ARGUMENT_BYTES} bytes: send less."
        )
    if body.count(b"[") + body.count(b"{") > MAX_NESTING and not _is_form(scope):
        brackets = _JSON_STRING.sub(b"", body).translate(None, _NOT_BRACKETS)
        if max(accumulate(1 if bracket in b"[{" else -1 for bracket in brackets), default=0) > MAX_NESTING:
            return refusal(400, "invalid_arguments", f"The arguments nest deeper than {MAX_NESTING} levels.")
    return None


def identity(tool_name: str, scope: Scope, body: bytes, csrf_field: str | None) -> bytes:
    """Equal for two requests that ask for the same thing, whatever their key order and CSRF token."""
    parts = [_query(scope), _body(scope, body)]
    for part in parts:
        if csrf_field and isinstance(part, dict):
            part.pop(csrf_field, None)
    return json.dumps([tool_name, scope["method"], route_path(scope), *parts], sort_keys=True).encode()


def arguments_of(tool: Tool, scope: Scope, body: bytes) -> dict[str, Any]:
    """The request's values under their argument names. Values from a URL or a form are text."""
    assert tool.endpoint is not None
    match = tool.path_pattern.fullmatch(route_path(scope))
    names = [placeholder[1] for placeholder in PLACEHOLDER.finditer(tool.endpoint.path)]
    parsed = _body(scope, body)
    fields = parsed if isinstance(parsed, dict) else {}
    places = {
        "path": dict(zip(names, match.groups(), strict=True)) if match else {},
        "query": _query(scope),
        "json": fields,
        "form": fields,
    }
    return {
        name: parsed if source.place == "body" else places[source.place][source.wire_name]
        for name, source in tool.arguments.items()
        if (body if source.place == "body" else source.wire_name in places[source.place])
    }


def _is_form(scope: Scope) -> bool:
    return header(scope["headers"], b"content-type").startswith(b"application/x-www-form-urlencoded")


def _query(scope: Scope) -> dict[str, Any]:
    return _pairs(scope["query_string"])


def _body(scope: Scope, body: bytes) -> Any:
    if not body or _is_form(scope):
        return _pairs(body)
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return body.decode("latin-1")


def _pairs(encoded: bytes) -> dict[str, Any]:
    if not encoded:
        return {}
    values: dict[str, list[str]] = {}
    for key, value in parse_qsl(encoded.decode("latin-1"), keep_blank_values=True):
        values.setdefault(key, []).append(value)
    return {key: items[0] if len(items) == 1 else items for key, items in values.items()}
