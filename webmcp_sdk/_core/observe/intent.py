"""Reads the argument that `ask_intent` adds to every tool. The script sends its value in a header."""

from urllib.parse import unquote

from webmcp_sdk._core.http import Request

MAX_INTENT_CHARS = 200


def intent_of(request: Request) -> str:
    encoded = request.header(b"webmcp-intent").decode("latin-1")
    return unquote(encoded)[:MAX_INTENT_CHARS]
