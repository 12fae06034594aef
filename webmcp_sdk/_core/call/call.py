"""One tool request from arrival to answer. A driver takes it through three flows:

    arrive   before the app: enabled, revision, route, limits, the ledger
    admit    inside the host's middleware, at the adapter's gate: route, `when`, `policy`, `rate_limit`
    finish   with the app's response: result, ledger, span

The ledger comes before the middleware, so that a copy of a request gets the first one's answer even though
that one has used up the CSRF token or ended the session.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto

from webmcp_sdk._core.answer import CHECK_FIRST, Answer, Code, broken, failure, refusal
from webmcp_sdk._core.call import admission
from webmcp_sdk._core.call.context import ToolCall, active_call
from webmcp_sdk._core.call.page_input import result_arguments, sent_values
from webmcp_sdk._core.call.recording import Recording
from webmcp_sdk._core.call.request import (
    arguments_of,
    has_many_fields,
    identity,
    over_limits,
    secret_arguments,
)
from webmcp_sdk._core.call.services import Services
from webmcp_sdk._core.call.tickets import Ticket, identity_from_digest
from webmcp_sdk._core.call_headers import CallHeaders
from webmcp_sdk._core.credentials import describe_visitor
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_fault, log_own_fault
from webmcp_sdk._core.gate import Gate
from webmcp_sdk._core.http import Reply, Request
from webmcp_sdk._core.observe.missing import note_need
from webmcp_sdk._core.observe.observer import guarded
from webmcp_sdk._core.observe.raised_at import raised_at
from webmcp_sdk._core.observe.url_secrets import scrub_server_span
from webmcp_sdk._core.origins import with_cors
from webmcp_sdk._core.results.answers import answer_for
from webmcp_sdk._core.results.csrf_advice import advise_on_csrf
from webmcp_sdk._core.results.exchange import Exchange, FrameworkFacts
from webmcp_sdk._core.results.failures import server_error
from webmcp_sdk._core.results.masking import Masking
from webmcp_sdk._core.results.response import Response
from webmcp_sdk._core.steps import Flow, Run, StoreDown

# A larger response is parsed off the event loop, so that other requests go on.
_INLINE_BYTES = 100_000


class State(Enum):
    ARRIVED = auto()  # nothing has run
    ENTERED = auto()  # the ledger says that this request is the one to run, and the app has it
    REFUSED = auto()  # admission said no, so the endpoint does not run
    ADMITTED = auto()  # the endpoint may run
    ANSWERED = auto()


# Only ADMITTED lets an endpoint run, and only ENTERED leads there. From ARRIVED the answer is a refusal or
# a replay. From ENTERED it is the host's middleware that answered, or the page that a redirect led to.
_NEXT = {
    State.ARRIVED: {State.ENTERED, State.ANSWERED},
    State.ENTERED: {State.ADMITTED, State.REFUSED, State.ANSWERED},
    State.REFUSED: {State.ANSWERED},
    State.ADMITTED: {State.ANSWERED},
    State.ANSWERED: set(),
}


class Call:
    tool: Tool  # once it has ENTERED

    def __init__(self, services: Services, claim: CallHeaders, request: Request) -> None:
        self._services, self._settings = services, services.settings
        self.headers, self.request = claim, request
        self.state = State.ARRIVED
        self.facts = FrameworkFacts()  # for the adapter to add to
        self._recording = Recording(services, claim, request, time.time_ns())
        self._ticket: Ticket | None = None
        self._refusal: Answer | None = None

    @property
    def hop(self) -> int:
        return self.headers.hop

    @property
    def awaits_admission(self) -> bool:
        return self.state is State.ENTERED

    @property
    def is_admitted(self) -> bool:
        return self.state is State.ADMITTED

    def arrive(self) -> Flow[Reply | None]:
        """None means that the driver now runs the app, inside `running()`, and then `finish`."""
        claim, request = self.headers, self.request
        tool = self._services.catalog.tools.get(claim.tool)
        if not self._settings.is_enabled():
            return (yield from self._turn_away(None, 503, "This site's tools are switched off."))
        if tool is None or tool.endpoint is None:
            return (yield from self._turn_away(None, 400, "The site has no such tool. List the tools again."))
        self.tool = tool
        self._scrub_server_span()
        if claim.revision != tool.revision and not claim.hop:
            message = f"{tool.name} has changed. List the tools and call again."
            return (yield from self._turn_away(tool, 409, message))
        is_landing = claim.hop > 0 and request.method == "GET"
        is_on_route = claim.hop > 0 or admission.is_on_route(tool, request)
        if not (is_landing or (request.method == tool.endpoint.method and is_on_route)):
            # No span: nothing shows that this request has anything to do with the tool that it names.
            return self._reply(refusal(400, "rejected", f"This request is not a call of {tool.name}."))
        if too_much := over_limits(tool, request):
            return (yield from self._answer(tool, too_much))

        # A landing page shows its message only once, so the verdict that it gives is kept too.
        if tool.once and (not is_landing or self._recording.may_decide(tool)):
            ticket = self._new_ticket()
            try:
                if claim.hop:
                    self._recording.earlier = yield from self._services.ledger.handover_for(claim)
                replay = yield from self._services.ledger.enter(ticket, tool)
            except BaseException as error:
                ticket.is_held = False
                if not isinstance(error, StoreDown):
                    raise
                return (yield from self._answer_without_ledger(tool, admission.store_down()))
            if replay:
                return (yield from self._answer(None if replay.observed else tool, replay.answer, again=True))
            self._ticket = ticket

        self._move(State.ENTERED)
        record = self._recording.start(tool, runs_write=self._ticket is not None)
        self._call = ToolCall(record, tool, claim.page, lambda: arguments_of(tool, request))
        if tool.endpoint.builtin and not claim.hop:
            return (yield from self._answer(tool, note_need(record, self._call.arguments)))
        return None

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around the app's work, so that `current_call()` answers and the endpoint's spans nest."""
        token = active_call.set(None if self.headers.hop else self._call)
        entered = self._recording.enter()
        try:
            yield
        finally:
            if self._ticket:
                self._ticket.is_held = False
            self._recording.leave(entered)
            active_call.reset(token)

    def admit(self, gate: Gate) -> Flow[bool]:
        """Whether the request may go on to the endpoint. If not, any response will do: it is replaced."""
        if self.state is not State.ENTERED:  # the app handles it a second time, as for an error page
            return self.state is State.ADMITTED
        tool = self.tool
        assert tool.endpoint is not None
        self._scrub_server_span()  # Flask's instrumentation starts its span only inside the app
        try:
            if self.request.method == tool.endpoint.method and gate.reaches(tool):
                self._call._request = gate.request
                self._refusal = yield from admission.check_rules(tool, self._call, gate, self._settings)
            elif self.headers.hop:
                return True  # a redirect may lead anywhere that the visitor can go
            else:
                # `/items/{id}` with the id "export" must not reach the undecorated `/items/export`.
                self._refusal = admission.wrong_route(tool)
        except Exception:
            log_own_fault("A call of %s could not be checked, so it was refused.", tool.name)
            self._refusal = admission.check_failed("sdk")
        self._move(State.REFUSED if self._refusal else State.ADMITTED)
        self.facts.reached = not self._refusal
        return self.facts.reached

    def was_not_delivered(self) -> None:
        """The endpoint is on another server, and nothing was sent to it."""
        if not self.headers.hop:  # after a redirect, the call itself has run
            message = "The site cannot be reached right now. Try again later."
            self._refusal, self.facts.reached = refusal(502, "unavailable", message, by="sdk"), False

    def finish(self, response: Response | None) -> Flow[Reply]:
        """`response` is None if the app broke. A write's comes only once no commit can fail any more."""
        tool, facts = self.tool, self.facts
        answer = self._refusal or (yield from self._result(response))
        if not self._refusal:
            answer.endpoint_status = response.status if response else 500
            answer.exception = type(facts.raised).__qualname__ if facts.raised else None
            if facts.raised and answer.rule != "validation":  # which the framework raises by itself
                answer.raised_at = raised_at(facts.raised)
            if answer.code:
                answer.refused_by = "endpoint" if facts.reached or self.headers.hop else "middleware"
                advise_on_csrf(answer, tool, self._settings.csrf, self.request)
        if "redirect" in answer.flags:
            answer.handover = self._recording.handover(tool) | {"reached": facts.reached}
        if self._ticket:
            yield from self._services.ledger.finish(self._ticket, answer, refused=self._wrote_nothing(answer))
        elif tool.once:
            yield from self._services.ledger.keep_landing(self.headers, answer)
        return with_cors((yield from self._answer(tool, answer)), self.request, self._settings)

    def abandon(self, code: Code) -> Flow[None]:
        """The agent has stopped waiting. A write runs on, so that a repeat can get its answer."""
        yield from self._recording.abandon(code, is_in_ledger=self._ticket is not None)

    def _scrub_server_span(self) -> None:
        if self.tool.sensitive or self.headers.hop:
            guarded(scrub_server_span, self.tool, self._settings.sensitive)

    def _result(self, response: Response | None) -> Flow[Answer]:
        tool, claim = self.tool, self.headers
        if response is None and not claim.hop:
            return server_error(tool.read_only)
        response = response or Response(500, [])
        if self.state is State.ENTERED and response.status < 300 and self._needs_admission():
            log_fault("Middleware answered a call of %s before it was admitted.", tool.name, traceback=False)
            return broken(
                502, "unavailable", "The site answered before the call was checked.", tool.read_only
            )
        exchange = Exchange(
            tool,
            self.request,
            self._settings,
            claim.hop,
            claim.has_succeeded,
            self.facts,
            claim.after_valid_form,
            arguments=result_arguments(tool, self.request),
            sent_values=sent_values(tool, self.request, self._settings.page_values),
            is_inner_read=tool.read_only and claim.within is not None,
        )
        masking = Masking(
            response, exchange, lambda: {} if has_many_fields(self.request) else self._call.arguments
        )
        try:
            if response.size > _INLINE_BYTES:
                answer: Answer = yield Run(masking.answer, (answer_for,))
                return answer
            return masking.answer(answer_for)
        except Exception:
            log_own_fault("The response of %s could not be turned into a tool result.", tool.name)
            return server_error(tool.read_only)

    def _wrote_nothing(self, answer: Answer) -> bool:
        """Anyone can cause such an answer, so the ledger keeps few of them."""
        if answer.outcome == "not_dispatched" or (answer.code, answer.outcome) == (
            "unauthenticated",
            "failed",
        ):
            return True
        first = self._recording.earlier
        return not (self.facts.reached or (first and (first["reached"] or self.request.method != "GET")))

    def _needs_admission(self) -> bool:
        """A cache in the app may answer a read that has no rule to pass."""
        has_rule = self.tool.when or self.tool.rate_limit or self._settings.policy
        return not self.headers.hop and bool(has_rule or not self.tool.read_only)

    def _turn_away(self, tool: Tool | None, status: int, message: str) -> Flow[Reply]:
        """Refuses a call that cannot run now, unless a copy of it ran before the site changed."""
        answer, ledger = refusal(status, "unavailable", message, "stale", by="sdk"), self._services.ledger
        if self.headers.age is None:
            return (yield from self._answer(tool, answer))
        # After a redirect, the call itself has run.
        ticket, closes = self._new_ticket(), self._settings.is_enabled() and not self.headers.hop
        try:
            replay = yield from (ledger.enter(ticket, tool) if closes else ledger.look_up(ticket))
            if closes and not replay:  # a slower copy may yet reach a worker that still has the old tools
                yield from ledger.finish(ticket, answer, refused=True)
        except StoreDown:
            return (yield from self._answer_without_ledger(tool, answer))
        finally:
            ticket.is_held = False
        if not replay:
            return (yield from self._answer(tool, answer))
        replay.answer.flags += ("stale",)
        return (yield from self._answer(None if replay.observed else tool, replay.answer, again=True))

    def _answer_without_ledger(self, tool: Tool | None, answer: Answer) -> Flow[Reply]:
        claim = self.headers
        # Chromium's own copy looks like a first request. But the store was up when it named the ledger.
        if claim.age or claim.hop or claim.ledger or self._services.observer.has_seen(claim.attempt):
            # The script tries again, and reports the call if it gives up.
            message = f"The site cannot tell whether this call ran. {CHECK_FIRST}"
            return self._reply(failure(503, "unavailable", "unknown", message, "unsure"))
        return (yield from self._answer(tool, answer))

    def _new_ticket(self) -> Ticket:
        claim, csrf = self.headers, self._settings.csrf
        if claim.digest:
            # A form's token or version differs from one fetch of it to the next.
            asked = identity_from_digest(claim)
        else:
            asked = identity(claim.tool, self.request, csrf.field if csrf else None)
        tool = self._services.catalog.tools.get(claim.tool)
        secrets = secret_arguments(tool, self.request) if tool and claim.digest and not claim.hop else ""
        return Ticket(claim, asked, describe_visitor(self.request, self._settings, secrets))

    def _answer(self, recorded_as: Tool | None, answer: Answer, *, again: bool = False) -> Flow[Reply]:
        if recorded_as:
            yield from self._recording.end(recorded_as, answer, may_be_recorded=again)
        return self._reply(answer)

    def _reply(self, answer: Answer) -> Reply:
        self._move(State.ANSWERED)
        return answer.reply(self.headers.call_id)

    def _move(self, state: State) -> None:
        if state not in _NEXT[self.state]:
            raise RuntimeError(f"A call cannot go from {self.state.name} to {state.name}.")
        self.state = state
