"""The result of a response that is no failure."""

from typing import Any

from pydantic_core import to_jsonable_python

from webmcp_sdk._core.answer import Answer, Flag, failure
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.http import header
from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.exchange import Exchange
from webmcp_sdk._core.results.headers import with_header_facts
from webmcp_sdk._core.results.numbers import exact, may_hold_unsafe_number
from webmcp_sdk._core.results.response import Response
from webmcp_sdk._core.results.sizing import sized_answer

_MAX_FOR_PAGE_BYTES = 16_384
_DRAWN_BY_SCRIPTS = "This page is drawn by its scripts, which tools do not run. Open it to see its content."
_NOTHING: tuple[dict[str, Any], ...] = ({}, {"result": None}, {"result": ""})


def success_answer(content: Content, exchange: Exchange, *, settled: bool) -> Answer:
    response, tool, evidence = content.response, exchange.tool, exchange.evidence
    blank = not response.size and response.complete
    is_page = content.is_html and not blank
    shaped = not blank and bool(tool.shaping.result or tool.shaping.extract)
    if shaped:
        result = _shaped(content, exchange)
    else:
        result = {"ok": True} if blank else _as_object(_plain(content, exchange))
    if result is None:
        if tool.read_only:
            return failure(500, "server_error", "failed", "The site could not prepare the result.")
        result = {"page": exchange.page} if is_page and not settled else {"ok": True}
        result["note"] = "The site took the call, but could not prepare its result. Do not repeat it."
    empty = _found_nothing(result)
    if exchange.hop and not (is_page and result.get("page") == exchange.page):
        result = ({"result": result} if "page" in result else result) | {"page": exchange.page}
    if not (shaped or is_page):
        result = with_header_facts(result, response)
    if not exchange.hop and (messages := evidence.flashed):
        result = result | {"site_messages" if "messages" in result else "messages": messages}

    flags: tuple[Flag, ...] = ()
    if is_page:
        flags = ("page",) if content.is_whole_page else ("page", "fragment")
        flags += ("settled",) if settled else ()
    unread = not response.complete and (not response.is_file or (shaped and response.is_text))
    status = 200 if response.status in (204, 205) or response.status >= 300 else response.status
    answer = sized_answer(status, result, exchange, unread=unread)
    answer.flags, answer.empty = flags, empty
    if tool.shaping.result and not tool.read_only and _suits_page(content):
        answer.for_page = content.text
    return answer


def _plain(content: Content, exchange: Exchange) -> Any:
    if content.response.is_file:
        return _file(content.response)
    if content.is_html:
        host = exchange.request.header(b"host").decode("latin-1")
        page = {"page": exchange.page, "text": content.page_text(_secret_fields(exchange), host)}
        return page | {"note": _DRAWN_BY_SCRIPTS} if content.is_drawn_by_scripts() else page
    value = content.value()
    return exact(value) if may_hold_unsafe_number(content.text) else value


def _shaped(content: Content, exchange: Exchange) -> dict[str, Any] | None:
    """None if the owner's option broke. None of the answer may then be given: it may hold a secret."""
    name, shaping = exchange.tool.name, exchange.tool.shaping
    if shaping.extract and not content.is_html:
        log_fault("%s has extract=, but its endpoint did not answer with HTML.", name, traceback=False)
        return None
    if shaping.extract:
        value = content.extract(shaping.extract)
    else:
        value = (
            content.value() if content.response.is_text and not content.is_html else _plain(content, exchange)
        )
    if shaping.result is None:
        return _as_object(value)
    try:
        return _as_object(exact(to_jsonable_python(shaping.result(value))))
    except Exception as error:
        # Only its class: the message may quote the answer.
        log_fault("The result= of %s raised %s.", name, type(error).__name__, traceback=False)
        return None


def _as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {"result": value}


def _secret_fields(exchange: Exchange) -> set[str]:
    tool, csrf = exchange.tool, exchange.settings.csrf
    names = {source.wire_name for name, source in tool.arguments.items() if name in tool.sensitive}
    return {*names, *tool.sensitive, *filter(None, (csrf.field, csrf.hidden) if csrf else ())}


def _suits_page(content: Content) -> bool:
    response = content.response
    small = response.complete and response.size <= _MAX_FOR_PAGE_BYTES
    return small and response.media_type.endswith("json") and content.json() is not None


def _file(response: Response) -> dict[str, Any]:
    length = header(response.headers, b"content-length")
    size = (
        response.size if response.complete else int(length) if length.isdigit() else f"over {response.size}"
    )
    return {"type": response.media_type or "application/octet-stream", "size": size}


def _found_nothing(result: dict[str, Any]) -> bool:
    """True for null, and when the first list is empty, as in {"items": [], "categories": [...]}."""
    if result.get("total") == 0 or result in _NOTHING:
        return True
    for value in result.values():
        if isinstance(value, list):
            # A record with an empty list of tags is a find.
            return not value and result.keys().isdisjoint(("id", "name", "title"))
    return False
