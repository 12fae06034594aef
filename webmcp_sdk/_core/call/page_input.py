"""Reads what the script took from the page for a request: the site's `values`, and the typed arguments."""

import json
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from webmcp_sdk._core.call.request import arguments_of, body_placeholders
from webmcp_sdk._core.declare.page_values import PageValues
from webmcp_sdk._core.declare.placeholders import filled_in
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.declare.value_reading import texts_to_mask
from webmcp_sdk._core.http import Request


def sent_values(tool: Tool, request: Request, page: PageValues) -> list[str]:
    """Returns the texts of the values that the call has sent, which the site may echo."""
    if not page.sources:
        return []
    # A request that follows a redirect has lost the body, so the script repeats the body's values.
    found = [_json_header(request, b"webmcp-secrets")]
    for name, template in page.headers.items():
        if text := request.header(name.encode()).decode("latin-1"):
            found += [value for _, value in filled_in(template, text)]
    for name, value in body_placeholders(tool, request).items():
        if name.partition(".")[0] in page.sources:
            found.append(value)
    found += [
        unquote(value)
        for name, _, value in (pair.strip().partition("=") for pair in _cookies(request))
        if any((source.kind, source.key) == ("cookie", name) for source in page.sources.values())
    ]
    return list(texts_to_mask(found))


def result_arguments(tool: Tool, request: Request) -> dict[str, Any]:
    """Returns the arguments that `result` reads.

    A URL has only text, and a redirect may drop it. So the script repeats the short ones in a header.
    """
    names = tool.definition.get("resultArguments")
    if not names:
        return {}
    typed = _json_header(request, b"webmcp-arguments")
    arguments = arguments_of(tool, request) | (typed if isinstance(typed, dict) else {})
    return {name: arguments[name] for name in names if name in arguments}


def _cookies(request: Request) -> list[str]:
    return request.header(b"cookie").decode("latin-1").split(";")


def _json_header(request: Request, name: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(unquote(request.header(name).decode("latin-1")))
    return None
