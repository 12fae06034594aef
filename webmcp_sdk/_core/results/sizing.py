"""Turns a result into the JSON that the agent gets: all of it, or the part that the call asks for."""

import json
from typing import Any

from pydantic_core import to_json

from webmcp_sdk._core.answer import Answer, compact, failure
from webmcp_sdk._core.results.continuation import ResultChanged
from webmcp_sdk._core.results.exchange import Exchange
from webmcp_sdk._core.results.notes import note_key
from webmcp_sdk._core.results.truncation import cursor_name, first_part, later_part


def sized_answer(status: int, result: dict[str, Any], exchange: Exchange, *, unread: bool) -> Answer:
    """An answer of at most `max_result_chars`. `unread` says that the response went on beyond `result`."""
    tool, limit = exchange.tool, exchange.max_result_chars
    text = _encoded(result)
    if (masked := exchange.mask(result, text)) is not result:
        result, text = masked, _encoded(masked)
    if tool.read_only and (cursor := exchange.request.header(b"webmcp-continue").decode("latin-1")):
        argument = cursor_name(tool.arguments)
        try:
            return Answer(status, compact(later_part(result, limit, argument, cursor, unread=unread).result))
        except ResultChanged:
            message = f"The result has changed, so its parts would not fit. Call again without {argument}."
            return failure(409, "conflict", "failed", message)
    if len(text) <= limit and not unread:
        return Answer(status, text)
    # That a write is unconfirmed must reach the agent, however little else fits.
    is_unconfirmed = note_key(result) is not None and result.get("outcome") == "unconfirmed"
    pinned = {key: result[key] for key in ("outcome", "note") if is_unconfirmed and key in result}
    if pinned:
        result = {key: value for key, value in result.items() if key not in pinned}
        limit -= len(compact(pinned))
    part = first_part(result, limit, cursor_name(tool.arguments) if tool.read_only else None, unread=unread)
    headers = [(b"webmcp-cut", json.dumps(part.cut_paths).encode())] if tool.read_only else []
    return Answer(status, compact(pinned | part.result), headers=headers)


def _encoded(result: dict[str, Any]) -> str:
    try:
        return to_json(result).decode()
    except ValueError:  # a lone surrogate, which only the slower encoder takes
        return compact(result)
