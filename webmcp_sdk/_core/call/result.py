"""Turns the app's response into a call's answer, by the rules in `results/`."""

from webmcp_sdk._core.answer import Answer, broken
from webmcp_sdk._core.call.call import Call
from webmcp_sdk._core.call.page_input import result_arguments, sent_values
from webmcp_sdk._core.call.request import arguments_of, has_many_fields
from webmcp_sdk._core.call.services import Services
from webmcp_sdk._core.faults import log_fault, log_own_fault
from webmcp_sdk._core.observe.raised_at import raised_at
from webmcp_sdk._core.results.answers import answer_for
from webmcp_sdk._core.results.csrf_advice import advise_on_csrf
from webmcp_sdk._core.results.exchange import Exchange
from webmcp_sdk._core.results.failures import server_error
from webmcp_sdk._core.results.masking import Masking
from webmcp_sdk._core.results.response import Response
from webmcp_sdk._core.steps import Flow, Run

# A larger response is parsed off the event loop, so that other requests go on.
INLINE_BYTES = 100_000


def answer_of(call: Call, response: Response | None, services: Services) -> Flow[Answer]:
    """Returns the call's refusal, or else its result with the cause of any failure."""
    if call.refusal:
        return call.refusal
    facts = call.facts
    answer = yield from _result(call, response, services)
    answer.endpoint_status = response.status if response else 500
    if facts.raised:
        answer.exception = type(facts.raised).__qualname__
        if answer.rule != "validation":  # which the framework raises by itself
            answer.raised_at = raised_at(facts.raised, facts.traceback)
    if answer.code:
        answer.refused_by = "endpoint" if facts.reached or call.hop else "middleware"
        advise_on_csrf(answer, call.tool, services.settings.csrf, call.request)
    return answer


def _result(call: Call, response: Response | None, services: Services) -> Flow[Answer]:
    tool, headers, request = call.tool, call.headers, call.request
    if response is None and not call.hop:
        return server_error(tool.read_only)
    response = response or Response(500, [])
    # A cache in the app may answer a read that has no rule to pass, but nothing else.
    skipped_gate = call.awaits_admission and not call.hop and services.plans[tool.name].needs_admission
    if skipped_gate and response.status < 300:
        log_fault("Middleware answered a call of %s before it was admitted.", tool.name, traceback=False)
        return broken(502, "unavailable", "The site answered before the call was checked.", tool.read_only)
    exchange = Exchange(
        tool,
        request,
        services.settings,
        call.hop,
        headers.has_succeeded,
        call.facts,
        headers.after_valid_form,
        arguments=result_arguments(tool, request),
        sent_values=sent_values(tool, request, services.settings.page_values),
        is_inner_read=tool.read_only and headers.within is not None,
    )
    masking = Masking(
        response, exchange, lambda: {} if has_many_fields(request) else arguments_of(tool, request)
    )
    try:
        if response.size > INLINE_BYTES:
            answer: Answer = yield Run(masking.answer, (answer_for,))
            return answer
        return masking.answer(answer_for)
    except Exception:
        log_own_fault("The response of %s could not be turned into a tool result.", tool.name)
        return server_error(tool.read_only)
