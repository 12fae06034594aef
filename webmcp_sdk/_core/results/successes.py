"""Builds the result of a call that has not failed."""

from typing import Any

from webmcp_sdk._core.answer import Answer, compact
from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.exchange import Exchange
from webmcp_sdk._core.results.headers import with_header_facts
from webmcp_sdk._core.results.json_checks import found_nothing
from webmcp_sdk._core.results.notes import with_note
from webmcp_sdk._core.results.plain import plain_value
from webmcp_sdk._core.results.records import record_text
from webmcp_sdk._core.results.shaped import Shaped
from webmcp_sdk._core.results.sizing import sized_answer
from webmcp_sdk._core.results.verdict import Verdict

_MAX_FOR_PAGE_BYTES = 16_384
_NOTHING_MATCHED = (
    "The tool found nothing in the site's answer. Either there is nothing, or the site has changed."
)


def success_answer(content: Content, exchange: Exchange, verdict: Verdict, shaped: Shaped | None) -> Answer:
    response, tool = content.response, exchange.tool
    is_page = content.is_html and not response.is_empty
    result = _value(content, exchange, verdict, shaped)
    empty = found_nothing(result)
    if exchange.hop and not (is_page and result.get("page") == exchange.page):
        result = ({"result": result} if "page" in result else result) | {"page": exchange.page}
    if not (shaped or is_page):
        result = with_header_facts(result, response)
    if messages := list(dict.fromkeys([*exchange.flashed, *verdict.messages])):
        result = result | {"site_messages" if "messages" in result else "messages": messages}

    result = verdict.added_to(result)
    if shaped and shaped.problem:
        advice = " The call itself succeeded, so do not repeat it." if verdict.outcome == "ok" else ""
        result = with_note(result, shaped.problem + advice)
    elif shaped and shaped.drift:
        result = with_note(result, _NOTHING_MATCHED)

    unread = not response.complete and (not response.is_file or (bool(shaped) and response.is_text))
    status = 200 if response.status in (204, 205) or response.status >= 300 else response.status
    answer = sized_answer(status, result, exchange, unread=unread)
    if answer.code:
        return answer
    answer.outcome, answer.rule = verdict.outcome, verdict.rule
    answer.flags = ("page",) if is_page else ()
    answer.empty = empty
    answer.drift = shaped.drift if shaped else None
    if tool.shaping.result and not tool.read_only and _suits_page(content):
        answer.for_page = content.text
    elif exchange.is_inner_read and (record := record_text(content, exchange)):
        answer.for_page = compact(record)  # as a string, whose digits a browser does not round
    return answer


def _value(content: Content, exchange: Exchange, verdict: Verdict, shaped: Shaped | None) -> dict[str, Any]:
    if content.response.is_empty or (shaped and shaped.problem):
        return {"ok": True} if verdict.outcome == "ok" else {}
    value = shaped.value if shaped else plain_value(content, exchange)
    return value if isinstance(value, dict) else {"result": value}


def _suits_page(content: Content) -> bool:
    response = content.response
    small = response.complete and response.size <= _MAX_FOR_PAGE_BYTES
    return small and response.media_type.endswith("json") and content.json() is not None
