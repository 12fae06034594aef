"""Reads a call's HTTP request: its limits, its identity and its arguments."""

import json
import re
from email import message_from_bytes, policy
from itertools import accumulate
from typing import Any
from urllib.parse import parse_qsl, quote_plus

import webencodings

from webmcp_sdk._core.answer import Answer, refusal
from webmcp_sdk._core.call.form_fields import gathered
from webmcp_sdk._core.declare.tool import PLACEHOLDER, Tool
from webmcp_sdk._core.http import Request

# The script holds arguments to the same limits, before any request.
MAX_ARGUMENT_BYTES = 256_000
MAX_NESTING = 32
# A framework may refuse a form with more fields unread, so we do not parse it on our own account either.
_MANY_FIELDS = 500

_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def over_limits(tool: Tool, request: Request) -> Answer | None:
    body = request.body
    if len(body) + len(request.query) > MAX_ARGUMENT_BYTES and not tool.has_own_body:
        message = f"The arguments exceed {MAX_ARGUMENT_BYTES} bytes: send less."
        return refusal(413, "invalid_arguments", message, by="sdk")
    if body.count(b"[") + body.count(b"{") > MAX_NESTING and _encoding(request) == "json":
        brackets = _JSON_STRING.sub(b"", body).translate(None, _NOT_BRACKETS)
        if max(accumulate(1 if bracket in b"[{" else -1 for bracket in brackets), default=0) > MAX_NESTING:
            message = f"The arguments nest deeper than {MAX_NESTING} levels."
            return refusal(400, "invalid_arguments", message, by="sdk")
    return None


def has_many_fields(request: Request) -> bool:
    encoding = _encoding(request)
    fields = request.query.count(b"&")
    if encoding == "form":
        fields += request.body.count(b"&")
    elif encoding == "multipart":
        fields += 10 * request.body.count(b"\r\n--")  # a part costs as much as ten pairs
    return fields > _MANY_FIELDS


def identity(tool_name: str, request: Request, csrf_field: str | None) -> bytes:
    """Returns bytes that are equal for equal requests, whatever their key order and CSRF token."""
    start = [tool_name, request.method, request.path]
    if has_many_fields(request):  # the script keeps their order
        sent = b"&%s&#&%s" % (request.query, request.body)
        token = b"&%s=[^&]*" % re.escape(quote_plus(csrf_field or "#").encode())
        return json.dumps(start).encode() + re.sub(token, b"", sent)
    parts = [_pairs(request.query, _charset(request)), _body(request)]
    for part in parts:
        if csrf_field and isinstance(part, dict):
            part.pop(csrf_field, None)
    return json.dumps([*start, *parts], sort_keys=True).encode()


def arguments_of(tool: Tool, request: Request) -> dict[str, Any]:
    """Returns the request's values under their argument names. Values from a URL or a form are text."""
    assert tool.endpoint is not None
    match = tool.path_pattern.fullmatch(request.path)
    names = [placeholder[1] for placeholder in PLACEHOLDER.finditer(tool.endpoint.path)]
    parsed = _body(request)
    fields = parsed if isinstance(parsed, dict) else {}
    places = {
        "path": dict(zip(names, match.groups(), strict=True)) if match else {},
        "query": _pairs(request.query, _charset(request)),
        "json": fields,
        "form": fields,
    }
    arguments = {
        name: parsed if source.place == "body" else places[source.place][source.wire_name]
        for name, source in tool.arguments.items()
        if (request.body if source.place == "body" else source.wire_name in places.get(source.place, ()))
    }
    for name, source in tool.arguments.items():
        if source.around and isinstance(text := arguments.get(name), str):
            arguments[name] = text.removeprefix(source.around[0]).removesuffix(source.around[1])
        is_in_parts = name not in arguments and source.place in ("form", "query")
        if is_in_parts and (value := gathered(source, places[source.place])) is not None:
            arguments[name] = value
    if tool.body:
        in_body = tool.body.read(parsed)
        for name in tool.arguments.keys() - arguments.keys():
            parts = {
                key.partition(".")[2]: value for key, value in in_body.items() if key.startswith(name + ".")
            }
            if name in in_body or parts:
                arguments[name] = in_body.get(name, parts)
    # Such a tool's fields are known only for a visitor.
    return {**places["query"], **fields, **arguments} if tool.form_for else arguments


def body_placeholders(tool: Tool, request: Request) -> dict[str, Any]:
    """Returns what each placeholder of the tool's `body` was filled with."""
    return tool.body.read(_body(request)) if tool.body and not has_many_fields(request) else {}


def secret_arguments(tool: Tool, request: Request) -> str:
    """Returns the secret arguments, and nested ones that may hold a secret, as JSON, or else nothing."""
    if not tool.sensitive or tool.endpoint is None or has_many_fields(request):
        return ""
    arguments = arguments_of(tool, request).items()
    nested = () if tool.has_own_body else (dict, list)  # a form's own lists may change between copies
    kept = {name: value for name, value in arguments if name in tool.sensitive or isinstance(value, nested)}
    try:
        return json.dumps(kept, sort_keys=True)
    except RecursionError:
        return ""


def _encoding(request: Request) -> str:
    content_type = request.header(b"content-type")
    if content_type.startswith(b"application/x-www-form-urlencoded"):
        return "form"
    if content_type.startswith(b"multipart/"):
        return "multipart"
    return "text" if content_type.startswith(b"text/") else "json"


def _charset(request: Request) -> str:
    """Returns Python's name for a form's charset. A form does not name it, so the script does."""
    label = request.header(b"webmcp-charset").decode("latin-1")
    encoding = webencodings.lookup(label) if label else None
    is_usable = encoding and encoding.name not in ("replacement", "x-user-defined")
    return str(encoding.codec_info.name) if encoding and is_usable else "utf-8"


def _body(request: Request) -> Any:
    body, encoding, charset = request.body, _encoding(request), _charset(request)
    if not body or encoding == "form":
        return _pairs(body, charset)
    if encoding == "multipart":
        head = b"content-type: %s\r\n\r\n" % request.header(b"content-type")
        parts: list[Any] = list(message_from_bytes(head + body, policy=policy.HTTP).iter_parts())
        return _grouped(
            (
                part.get_param("name", "", "content-disposition"),
                _text(part.get_payload(decode=True) or b"", charset),
            )
            for part in parts
            if part.get_filename() is None
        )
    try:
        return json.loads(body) if encoding == "json" else _text(body, charset)
    except (ValueError, RecursionError):
        return body.decode("latin-1")


def _text(data: bytes, charset: str) -> str:
    return data.decode(charset, "replace")


def _pairs(encoded: bytes, charset: str) -> dict[str, Any]:
    return (
        _grouped(parse_qsl(encoded.decode("latin-1"), keep_blank_values=True, encoding=charset))
        if encoded
        else {}
    )


def _grouped(pairs: Any) -> dict[str, Any]:
    values: dict[str, list[str]] = {}
    for key, value in pairs:
        values.setdefault(key, []).append(value)
    return {key: items[0] if len(items) == 1 else items for key, items in values.items()}
