"""The rules that decide a call's outcome from a response.

An outcome needs evidence: the protocol, the framework's own report, or the owner's `success` and `errors`.
A guess may only withhold `ok`. The first rule that applies decides:

    The response                                             A write              A read
    1. has a 4xx, or a 5xx that `errors` names               failed               failed
    2. has another 5xx, or was cut short                     unknown              failed
    3. follows a rollback                                    failed
    4. matches `success`                                     ok                   ok
    5. follows form errors, or matches `errors`              failed               failed
    6. redirects to `login_path`                             failed or unknown    failed
    7. misses `success`                                      unknown              failed
    8. redirects after a valid form, with no complaint       ok
    9. is empty, or JSON with no sign of refusal             ok
    10. is anything else                                     unconfirmed          ok

A read also fails if it gets a sign-in page, or a type that `result` or `extract` cannot read.

A redirect decides a write at once, unless `success` or `errors` may still match the page that it leads to.
A write that was decided keeps its outcome, whatever becomes of that page. So its span and its result agree.
"""

import json
from dataclasses import replace
from typing import Any

from webmcp_sdk._core.answer import CHECK_FIRST, Answer, Flag, broken, compact, failure
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.http import header
from webmcp_sdk._core.results import signs, worded_refusals
from webmcp_sdk._core.results.addresses import Address, address_of, own_address
from webmcp_sdk._core.results.content import Content
from webmcp_sdk._core.results.drift import drift_of
from webmcp_sdk._core.results.exchange import Exchange
from webmcp_sdk._core.results.failures import (
    error_answer,
    reported_failure,
    rollback_failure,
    sentence,
    shown_failure,
)
from webmcp_sdk._core.results.headers import passed_on
from webmcp_sdk._core.results.incomplete import is_cut_short
from webmcp_sdk._core.results.redirects import is_on_login_path, matches_success, sign_in_failure
from webmcp_sdk._core.results.response import Response
from webmcp_sdk._core.results.shaped import Shaped, shape
from webmcp_sdk._core.results.sign_in_pages import has_sign_in_form, is_sign_in_page
from webmcp_sdk._core.results.sizing import sized_answer
from webmcp_sdk._core.results.successes import success_answer
from webmcp_sdk._core.results.verdict import Verdict

_REDIRECTS = frozenset({301, 302, 303, 307, 308})


def answer_for(response: Response, exchange: Exchange) -> Answer:
    if response.status in _REDIRECTS and (location := header(response.headers, b"location")):
        answer = _answer_for_redirect(response.status, location.decode("latin-1"), exchange)
    else:
        content = Content(response)
        answer = _answer_for_content(content, exchange)
        answer.drift = drift_of(answer, content, exchange)
    if answer.rule == "no_evidence" and "open" not in answer.flags:
        message = "A call of %s is unconfirmed. Say with success= how the site shows that it worked."
        log_fault(message, exchange.tool.name, traceback=False)
    answer.headers += passed_on(response.headers)
    return answer


def _answer_for_content(content: Content, exchange: Exchange) -> Answer:
    if problem := _http_failure(content, exchange):
        return _answer_for_failed_landing(problem, exchange) if exchange.hop else problem
    if exchange.is_decided:
        return _describe_write(content, exchange, _verdict_on_redirect(exchange))
    if refused := rollback_failure(exchange):
        return refused

    onward = _scripted_redirect(content, exchange)
    target = address_of(onward, exchange.request) if onward else None
    succeeded = _shows_success(content, exchange) or (bool(onward) and matches_success(target, exchange))
    if not succeeded and (
        refused := reported_failure(exchange)
        or shown_failure(content, exchange)
        or (None if exchange.is_landing else sign_in_failure(target, exchange))
    ):
        return refused
    if exchange.tool.read_only:
        return _answer_for_read(content, exchange, succeeded)
    if _extracts_from_next_page(content, exchange, target):
        return _answer_for_redirect(303, onward, exchange)
    if succeeded:
        return _describe_write(content, exchange, Verdict("ok", "success"))
    if exchange.tool.shaping.has_success:
        return _missed_success(content, exchange)
    if exchange.is_landing or onward:
        return _describe_write(content, exchange, _verdict_on_redirect(exchange, target))
    return _describe_write(content, exchange, _verdict_on_body(content, exchange))


def _http_failure(content: Content, exchange: Exchange) -> Answer | None:
    """Returns the failure that the status shows, or that of a response that was cut short."""
    status, is_read = content.response.status, exchange.tool.read_only
    if status >= 400 or (is_read and status >= 300):
        answer = error_answer(content, exchange)
        answer.rule = answer.rule or "status"
        if status < 400:  # a 304 could not carry the result
            answer.status = 422
        return answer
    if is_cut_short(content, ends_at_close=exchange.facts.ends_at_close):
        return replace(broken(502, "network", "The site's answer was cut short.", is_read), rule="incomplete")
    return None


def _shows_success(content: Content, exchange: Exchange) -> bool:
    """Returns whether this response, or a redirect before it, matches the tool's `success`."""
    shaping = exchange.tool.shaping
    if exchange.has_succeeded:
        return True
    if shaping.success_selector:
        return content.shows(shaping.success_selector)
    if shaping.success_json:
        return bool(content.search(shaping.success_json))
    if shaping.success_address and (exchange.is_landing or exchange.tool.read_only):
        return own_address(exchange.request).matches(shaping.success_address)
    return False


def _missed_success(content: Content, exchange: Exchange) -> Answer:
    reason = f"The site's answer at {exchange.page} shows neither success nor an error."
    said = [*exchange.flashed, *signs.refusal_texts(content)]
    answer = broken(422, "rejected", sentence([reason, *said]), exchange.tool.read_only)
    return replace(answer, rule="success_missed")


def _answer_for_read(content: Content, exchange: Exchange, succeeded: bool) -> Answer:
    shaping, shaped = exchange.tool.shaping, shape(content, exchange)
    is_vouched_for = succeeded and not shaping.success_redirect
    if not is_vouched_for and _got_sign_in_page(content, exchange, shaped):
        message = f"The site asks for a sign-in first, at {exchange.page}."
        return replace(failure(401, "unauthenticated", "failed", message), rule="sign_in")
    if shaping.has_success and not succeeded:
        return _missed_success(content, exchange)
    if shaped and shaped.problem:
        answer = failure(500, "server_error", "failed", shaped.problem)
        return replace(answer, rule="wrong_type" if shaped.drift == "type" else None, drift=shaped.drift)
    return success_answer(content, exchange, Verdict("ok", "success" if succeeded else "status"), shaped)


def _got_sign_in_page(content: Content, exchange: Exchange, shaped: Shaped | None) -> bool:
    """Returns whether a sign-in page came in place of the page that was asked for.

    Many ordinary pages have a sign-in form too. So there must also be a reason to doubt this one.
    """
    if shaped and (shaped.drift or shaped.problem):
        return has_sign_in_form(content)
    has_doubt = exchange.hop > 0 or exchange.tool.shaping.has_success or (shaped and shaped.has_gaps)
    return bool(has_doubt) and is_sign_in_page(content, exchange.request)


def _verdict_on_body(content: Content, exchange: Exchange) -> Verdict:
    """Judges a write's own 2xx, where the tool has no `success`."""
    response = content.response
    says_no = not content.is_html and worded_refusals.json_refuses(content.json(), exchange)
    if says_no or exchange.facts.errors or signs.shows_refusal(content):
        return Verdict("unconfirmed", "refusal_sign")
    if response.status < 300 and (response.is_empty or content.is_json):
        return Verdict("ok", "status")
    return Verdict("unconfirmed", "no_evidence")


def _verdict_on_redirect(exchange: Exchange, target: Address | None = None) -> Verdict:
    """Judges a write that has answered with a redirect, apart from the page that it leads to."""
    facts = exchange.facts
    if exchange.has_succeeded:
        return Verdict("ok", "success" if exchange.tool.shaping.has_success else "valid_form")
    if exchange.is_landing:
        was_valid = exchange.after_valid_form
    elif (
        facts.errors
        or facts.warnings
        or worded_refusals.message_refuses(exchange)
        or (target and worded_refusals.address_refuses(target, exchange))
    ):
        return Verdict("unconfirmed", "refusal_sign")
    else:
        was_valid = facts.valid_form and not facts.raised
    return Verdict("ok", "valid_form") if was_valid else Verdict("unconfirmed", "no_evidence")


def _describe_write(content: Content, exchange: Exchange, verdict: Verdict) -> Answer:
    """Builds the result of a write that has not failed. What the site said reaches the agent."""
    shaped = shape(content, exchange)
    is_unconfirmed = verdict.outcome == "unconfirmed"
    if is_unconfirmed and (shaped or content.is_html):  # plain JSON is given whole
        verdict = replace(verdict, messages=tuple(signs.refusal_texts(content)))
    if (is_unconfirmed or (shaped and shaped.drift)) and (
        is_on_login_path(exchange) or is_sign_in_page(content, exchange.request)
    ):
        verdict = replace(verdict, remark="The site showed its sign-in page.")
    answer = success_answer(content, exchange, verdict, shaped)
    # A whole page with no redirect may be the form again, so `navigate` must not pretend that all went well.
    is_doubtful = verdict.rule == "refusal_sign" or (content.is_html and content.is_whole_page)
    if is_unconfirmed and not exchange.is_landing and is_doubtful:
        answer.flags += ("stay",)
    return answer


def _answer_for_failed_landing(problem: Answer, exchange: Exchange) -> Answer:
    """Judges a call whose redirect led to a failure. The tool's own endpoint has run, all the same."""
    reason = json.loads(problem.text)["error"].partition(CHECK_FIRST)[0].rstrip(". ")
    message = f"The call led to {exchange.page}: {reason}."
    tool = exchange.tool
    has_no_rule_left = exchange.is_landing and not (tool.shaping.has_success or problem.rule == "errors")
    if exchange.is_decided or (has_no_rule_left and not tool.read_only):
        verdict = _verdict_on_redirect(exchange)
        if verdict.outcome == "unconfirmed":
            verdict = replace(verdict, remark=message)
        result = verdict.added_to({"page": exchange.page})
        answer = sized_answer(200, result, exchange, unread=False)
        return replace(answer, outcome=verdict.outcome, flags=("page",), rule=verdict.rule)
    return replace(
        broken(problem.status, problem.code or "rejected", message, tool.read_only), rule=problem.rule
    )


def _scripted_redirect(content: Content, exchange: Exchange) -> str:
    """Returns where an answer of 200 tells the site's own script to go."""
    if location := header(content.response.headers, b"hx-redirect"):
        return location.decode("latin-1")
    body = content.json() if exchange.tool.shaping.has_success and not content.is_html else None
    onward = body.get("redirect") if isinstance(body, dict) else None
    return onward if isinstance(onward, str) else ""


def _extracts_from_next_page(content: Content, exchange: Exchange, target: Address | None) -> bool:
    """Returns whether a scripted redirect shows success, and leads to the page that `extract` is for."""
    has_no_page = content.response.is_empty or not content.is_html
    is_wanted = bool(exchange.tool.shaping.extract) and has_no_page and not exchange.is_landing
    return is_wanted and target is not None and matches_success(target, exchange)


def _answer_for_redirect(status: int, location: str, exchange: Exchange) -> Answer:
    tool, shaping = exchange.tool, exchange.tool.shaping
    target, keeps_method = address_of(location, exchange.request), status >= 307
    # A 307 of a POST only says where to send it.
    is_moved = keeps_method and exchange.request.method != "GET"
    if refused := rollback_failure(exchange):
        return refused
    succeeded = exchange.has_succeeded or (
        not (is_moved or exchange.is_decided) and matches_success(target, exchange)
    )
    if (tool.read_only or not succeeded) and (
        refused := _refusal_by_redirect(target, exchange, succeeded=succeeded, is_moved=is_moved)
    ):
        return refused

    verdict: Verdict | None = None
    if succeeded:
        verdict = Verdict("ok", "success")
    elif not (tool.read_only or is_moved or shaping.has_success):
        verdict = _verdict_on_redirect(exchange, target)
    # `errors` cannot be looked for on another site.
    is_final = succeeded or (verdict is not None and verdict.outcome == "ok" and target is None)
    is_open = tool.read_only or is_moved or (shaping.decided_by_landing and not is_final)

    flags: list[Flag] = ["redirect", "open"] if is_open else ["redirect"]
    if verdict and verdict.outcome == "ok":
        flags.append("valid" if is_open and not succeeded else "settled")
    # As a real redirect, it would carry this tool's headers to another route, or hide another site's address.
    body: dict[str, Any] = {
        "redirect": location,
        "keepMethod": keeps_method,
        "fallback": _fallback(location, exchange, verdict, is_open=is_open),
    }
    if exchange.flashed:
        body["extra"] = {"messages": exchange.flashed}
    answer = Answer(200, compact(body), flags=tuple(flags))
    return replace(answer, outcome=verdict.outcome, rule=verdict.rule) if verdict else answer


def _refusal_by_redirect(
    target: Address | None, exchange: Exchange, *, succeeded: bool, is_moved: bool
) -> Answer | None:
    tool, facts = exchange.tool, exchange.facts
    if exchange.is_landing and not (tool.read_only or tool.shaping.has_success):
        return None  # a later page's demand to sign in says nothing about the write
    if not succeeded and (refused := reported_failure(exchange)):
        return refused
    if refused := sign_in_failure(target, exchange):
        return refused
    if succeeded or exchange.hop or is_moved:
        return None
    # An error message beside a redirect is a failure only where it is known that nothing was written.
    if facts.errors and (tool.read_only or not facts.reached):
        return replace(failure(422, "rejected", "failed", sentence(facts.errors)), rule="error_message")
    if not (facts.reached or tool.read_only or tool.shaping.has_success or exchange.request.method == "GET"):
        where = target.path if target else "another site"
        message = sentence([f"The site redirected to {where} instead of running the call.", *facts.flashed])
        return replace(failure(422, "rejected", "failed", message), rule="not_reached")
    return None


def _fallback(location: str, exchange: Exchange, verdict: Verdict | None, *, is_open: bool) -> Any:
    """Returns what the result gains, or the failure that replaces it, if another server has the next page."""
    tool = exchange.tool
    if tool.read_only:
        lacks_evidence = tool.shaping.has_success and verdict is None
        if not (lacks_evidence or tool.shaping.result or tool.shaping.extract):
            return {}
    elif verdict:
        # If the call is still open, `errors` has not been looked for.
        return (Verdict("unconfirmed", "no_evidence") if is_open else verdict).added_to({})
    where = location.partition("?")[0]
    return json.loads(broken(502, "unavailable", f"The site redirects to {where}.", tool.read_only).text)
