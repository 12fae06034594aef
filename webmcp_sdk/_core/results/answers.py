"""Decides a call's outcome from an endpoint's response: `success` is asked first, then the errors."""

import json

from webmcp_sdk._core.answer import CHECK_FIRST, Answer, broken, compact
from webmcp_sdk._core.http import header
from webmcp_sdk._core.results.addresses import address_of, own_address, without_query_secrets
from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.exchange import Exchange
from webmcp_sdk._core.results.failures import error_answer, reported_failure, sentence, shown_failure
from webmcp_sdk._core.results.headers import passed_on
from webmcp_sdk._core.results.redirects import (
    may_have_signed_out,
    redirect_answer,
    shows_success,
    sign_in_failure,
)
from webmcp_sdk._core.results.response import Response
from webmcp_sdk._core.results.successes import success_answer

_REDIRECTS = frozenset({301, 302, 303, 307, 308})


def answer_for(response: Response, exchange: Exchange) -> Answer:
    if response.status in _REDIRECTS and (location := header(response.headers, b"location")):
        answer = redirect_answer(response.status, location.decode("latin-1"), exchange)
        if exchange.hop and answer.outcome == "failed":
            answer = _failed_on_the_way(answer, exchange)
    else:
        content = Content(response)
        if exchange.hop and exchange.request.query:
            content.text = without_query_secrets(content.text, exchange.request)
        if response.status < 400:
            answer = _judged(content, exchange)
        elif exchange.hop:
            answer = _failed_on_the_way(error_answer(content, exchange), exchange)
        else:
            answer = error_answer(content, exchange)
    if exchange.settled and answer.code:
        answer = Answer(200, compact({"page": exchange.page}), flags=("page", "settled"))
    answer.headers += passed_on(response.headers)
    return answer


def _judged(content: Content, exchange: Exchange) -> Answer:
    """For a status that says nothing is wrong."""
    tool, shaping = exchange.tool, exchange.tool.shaping
    onward = _scripted_redirect(content, exchange)
    target = address_of(onward, exchange.request) if onward else None
    if (
        exchange.settled
        or (onward and shows_success(target, exchange))
        or (shaping.success_selector and content.shows(shaping.success_selector))
        or (
            exchange.hop
            and shaping.success_address
            and own_address(exchange.request).matches(shaping.success_address)
        )
    ):
        return success_answer(content, exchange, settled=True)
    if refused := reported_failure(exchange) or shown_failure(content, exchange):
        return refused
    if not exchange.hop and (refused := sign_in_failure(target, exchange)):
        return refused
    if shaping.has_success and not tool.read_only:
        said = [] if exchange.hop else exchange.evidence.messages
        reason = f"The site's answer at {exchange.page} shows neither success nor an error."
        return broken(422, "rejected", sentence([reason, *said]), read_only=False)
    return success_answer(content, exchange, settled=False)


def _scripted_redirect(content: Content, exchange: Exchange) -> str:
    """Where an answer of 200 tells the site's own script to go."""
    if location := header(content.response.headers, b"hx-redirect"):
        return location.decode("latin-1")
    body = content.json() if exchange.tool.shaping.has_success and not content.is_html else None
    onward = body.get("redirect") if isinstance(body, dict) else None
    return onward if isinstance(onward, str) else ""


def _failed_on_the_way(answer: Answer, exchange: Exchange) -> Answer:
    """The tool's own endpoint has run, whatever became of the page that it led to."""
    reason = json.loads(answer.text)["error"].partition(CHECK_FIRST)[0].rstrip(". ")
    code = answer.code or "rejected"
    if code == "unauthenticated" and may_have_signed_out(exchange):
        code = "rejected"
    return broken(answer.status, code, f"The call led to {exchange.page}: {reason}.", exchange.tool.read_only)
