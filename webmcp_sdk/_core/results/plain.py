"""Builds the default result, for a tool that has no `result` or `extract`."""

from typing import Any

from webmcp_sdk._core.http import header
from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.exchange import Exchange
from webmcp_sdk._core.results.json_checks import may_hold_unsafe_number
from webmcp_sdk._core.results.notes import with_note
from webmcp_sdk._core.results.numbers import exact
from webmcp_sdk._core.results.response import Response

_DRAWN_BY_SCRIPTS = "This page is drawn by its scripts, which tools do not run. Open it to see its content."


def plain_value(content: Content, exchange: Exchange) -> Any:
    if content.response.is_file:
        return _file(content.response)
    if content.is_html:
        host = exchange.request.header(b"host").decode("latin-1")
        page = {"page": exchange.page, "text": content.page_text(_secret_fields(exchange), host)}
        return with_note(page, _DRAWN_BY_SCRIPTS) if content.is_drawn_by_scripts() else page
    value = content.value()
    return exact(value) if may_hold_unsafe_number(content.text) else value


def _secret_fields(exchange: Exchange) -> set[str]:
    tool, csrf = exchange.tool, exchange.settings.csrf
    names = {source.wire_name for name, source in tool.arguments.items() if name in tool.sensitive}
    return {*names, *tool.sensitive, *filter(None, (csrf.field, csrf.hidden) if csrf else ())}


def _file(response: Response) -> dict[str, Any]:
    length = header(response.headers, b"content-length")
    size: int | str = response.size
    if not response.complete:
        size = int(length) if length.isdigit() else f"over {response.size}"
    return {"type": response.media_type or "application/octet-stream", "size": size}
