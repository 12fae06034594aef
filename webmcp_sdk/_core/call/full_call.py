"""The state of a write, and of every other request that is not a plain read. Only this file changes it.

The request
-----------

    ARRIVED --arrive--> ENTERED --admit--> ADMITTED or REFUSED --finish--> ANSWERED
       |                   |                                                  ^
       |                   +-- the host's middleware answered, or the page ---+
       |                       that a redirect led to                         |
       +-- refused, or answered from the ledger ------------------------------+

Only ADMITTED lets the endpoint run, and only ENTERED leads there. `arrive` runs outside the host's middleware
and `admit` inside it. The ledger comes first so that a retry gets the first request's answer, even though
that request has used up the CSRF token or ended the session. The owner's rules come second, since they need
the user that the middleware finds.

Its entry in the ledger
-----------------------

A write may arrive many times under one call id: the script retries, and so does Chromium, unasked. The
request that inserts the entry is the one that runs, and it keeps the entry's keys in `_entry`.

    A request finds                       It
    no entry, in the ledger it names      inserts one and runs
    no entry, in another ledger           is `unknown`: it may have run there. The script tries another host
    no entry, but it may have had one     is `unknown`: a copy's refusal has been dropped to make room
    no entry, and names no ledger         is refused: no host could tell that another has run it
    a running entry                       waits for the answer, until the tool's timeout
    an entry with no heartbeat            is `unknown`: the worker crashed, before or after it wrote
    a finished entry                      gets that answer, if its visitor and its arguments are the same

The entry has a heartbeat from its insertion until the app returns. Every way out must stop it
(`is_running = False`), or a retry would wait for an answer that never comes.

What follows a redirect
-----------------------

The script follows a write's redirect with a new request (`hop`), which any worker may get. So the write
stores a `WriteSummary` with its answer, and the later request reads it into `_summary`. Anyone can send a
request that says it follows a redirect. Only the summary shows that there was a write.

`ledger.py` reads and writes entries, and `recorder.py` records the call. Neither changes what is above.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto

from webmcp_sdk._core.answer import CHECK_FIRST, Answer, Code, WriteSummary, failure, refusal
from webmcp_sdk._core.call import admission
from webmcp_sdk._core.call.call import Call
from webmcp_sdk._core.call.context import ToolCall, active_call
from webmcp_sdk._core.call.keys import CallKeys, identity_from_digest
from webmcp_sdk._core.call.ledger import Replay
from webmcp_sdk._core.call.recorder import CallRecorder
from webmcp_sdk._core.call.request import arguments_of, identity, over_limits, secret_arguments
from webmcp_sdk._core.call.result import answer_of
from webmcp_sdk._core.call.services import Services
from webmcp_sdk._core.call_headers import CallHeaders
from webmcp_sdk._core.credentials import describe_visitor
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_fault, log_own_fault
from webmcp_sdk._core.gate import Gate
from webmcp_sdk._core.http import Reply, Request
from webmcp_sdk._core.observe.missing import note_need
from webmcp_sdk._core.observe.observer import guarded
from webmcp_sdk._core.observe.url_secrets import scrub_server_span
from webmcp_sdk._core.origins import with_cors
from webmcp_sdk._core.results.exchange import FrameworkFacts
from webmcp_sdk._core.results.explanation import EXPLAIN_HEADER, explanation
from webmcp_sdk._core.results.response import Response
from webmcp_sdk._core.steps import Flow, StoreDown


class State(Enum):
    ARRIVED = auto()  # nothing has run
    ENTERED = auto()  # this request is the one to run, and the app has it
    REFUSED = auto()  # the gate said no, so the endpoint does not run
    ADMITTED = auto()  # the endpoint may run
    ANSWERED = auto()


_TRANSITIONS = {
    State.ARRIVED: {State.ENTERED, State.ANSWERED},
    State.ENTERED: {State.ADMITTED, State.REFUSED, State.ANSWERED},
    State.REFUSED: {State.ANSWERED},
    State.ADMITTED: {State.ANSWERED},
    State.ANSWERED: set(),
}


class FullCall(Call):
    """A call with every step. It has its `tool` and its `record` once it has ENTERED."""

    def __init__(self, services: Services, headers: CallHeaders, request: Request) -> None:
        self.headers, self.request, self.hop = headers, request, headers.hop
        self.facts = FrameworkFacts()
        self._services, self._settings, self._ledger = services, services.settings, services.ledger
        self._recorder = CallRecorder(services, headers, request)
        self._state = State.ARRIVED
        self._entry: CallKeys | None = None  # of the ledger entry that this request inserted
        self._summary: WriteSummary | None = None  # of the write whose redirect this request follows
        self._response: Response | None = None  # the app's, if the answer was made of it

    @property
    def awaits_admission(self) -> bool:
        return self._state is State.ENTERED

    @property
    def is_admitted(self) -> bool:
        return self._state is State.ADMITTED

    def arrive(self) -> Flow[Reply | None]:
        """Checks the request and enters it in the ledger. Returns the reply, or None if the app must run."""
        headers, request = self.headers, self.request
        tool = self._services.catalog.tools.get(headers.tool)
        if not self._settings.is_enabled():
            return (yield from self._refuse_stale(None, 503, "This site's tools are switched off."))
        if tool is None or tool.endpoint is None:
            message = "The site has no such tool. List the tools again."
            return (yield from self._refuse_stale(None, 400, message))
        self.tool = tool
        self._scrub_server_span()
        if headers.revision != tool.revision and not self.hop:
            message = f"{tool.name} has changed. List the tools and call again."
            return (yield from self._refuse_stale(tool, 409, message))
        is_landing = self.hop > 0 and request.method == "GET"
        is_on_route = self.hop > 0 or admission.is_on_route(tool, request)
        if not (is_landing or (request.method == tool.endpoint.method and is_on_route)):
            # No span: nothing shows that this request has anything to do with the tool that it names.
            return self._reply(refusal(400, "rejected", f"This request is not a call of {tool.name}."))
        if too_much := over_limits(tool, request):
            return (yield from self._record_and_reply(tool, too_much))

        # A landing page shows its message only once, so the outcome that it gives is stored too.
        needs_entry = tool.once and (not is_landing or self._recorder.may_decide(tool))
        if needs_entry and (reply := (yield from self._enter_ledger(tool))):
            return reply

        self._move(State.ENTERED)
        defers_span = self.hop > 0 or tool.shaping.decided_by_landing
        self.record = self._recorder.start(tool, runs_write=self._entry is not None, defers_span=defers_span)
        if tool.endpoint.builtin and not self.hop:
            answer = note_need(self.record, arguments_of(tool, request))
            return (yield from self._record_and_reply(tool, answer))
        return None

    @contextmanager
    def running(self) -> Iterator[None]:
        token = active_call.set(None if self.hop else self)
        self._recorder.enter_span()
        try:
            yield
        finally:
            if self._entry:
                self._entry.is_running = False
            self._recorder.leave_span()
            active_call.reset(token)

    def admit(self, gate: Gate) -> Flow[bool]:
        if not self.awaits_admission:  # the app handles it a second time, as for an error page
            return self.is_admitted
        tool = self.tool
        assert tool.endpoint is not None
        self._scrub_server_span()  # Flask's instrumentation starts its span only inside the app
        try:
            if self.request.method == tool.endpoint.method and gate.reaches(tool):
                self.framework_request = gate.request
                self.refusal = yield from admission.check_rules(tool, ToolCall(self), gate, self._settings)
            elif self.hop:
                return True  # a redirect may lead anywhere that the visitor can go
            else:
                self.refusal = admission.wrong_route(tool)
        except Exception:
            log_own_fault("A call of %s could not be checked, so it was refused.", tool.name)
            self.refusal = admission.check_failed("sdk")
        self._move(State.REFUSED if self.refusal else State.ADMITTED)
        self.facts.reached = not self.refusal
        return self.facts.reached

    def finish(self, response: Response | None) -> Flow[Reply]:
        tool = self.tool
        self._response = None if self.refusal else response
        answer = yield from answer_of(self, response, self._services)
        if "redirect" in answer.flags:
            answer.summary = self._recorder.summary(tool, reached=self.facts.reached)
        if self._entry:
            yield from self._ledger.finish(self._entry, answer, refused=self._wrote_nothing(answer))
        elif tool.once:
            yield from self._ledger.store_landing(self.headers, answer)
        reply = yield from self._record_and_reply(tool, answer)
        return with_cors(reply, self.request, self._settings)

    def abandon(self, code: Code) -> Flow[None]:
        return self._recorder.abandon(code, is_in_ledger=self._entry is not None)

    def _enter_ledger(self, tool: Tool) -> Flow[Reply | None]:
        """Inserts the call's entry and returns None, or returns the reply to a request that must not run."""
        keys = self._keys()
        try:
            if self.hop:
                self._summary = yield from self._ledger.summary_of_write(self.headers)
            if self.headers.ledger:
                replay = yield from self._ledger.enter(keys, tool)
            else:
                replay = (yield from self._ledger.look_up(keys, tool)) or self._refuse_without_ledger()
        except StoreDown:
            keys.is_running = False
            return (yield from self._reply_while_store_is_down(tool, admission.store_down()))
        except BaseException:
            keys.is_running = False
            raise
        if replay:
            return (yield from self._replay(tool, replay))
        self._entry = keys
        return None

    def _refuse_without_ledger(self) -> Replay:
        log_fault(
            "A write named no ledger, so it was refused. Either its page has an old script, or a proxy "
            "drops the WebMCP-Ledger header.",
            traceback=False,
        )
        message = "The site cannot take this write safely. Reload the page."
        if self.hop:  # the call itself has run
            return Replay(failure(400, "unavailable", "unknown", f"{message} {CHECK_FIRST}"))
        return Replay(refusal(400, "unavailable", message, by="sdk"))

    def _refuse_stale(self, tool: Tool | None, status: int, message: str) -> Flow[Reply]:
        """Refuses a call that cannot run now, unless a copy of it ran before the site changed."""
        answer = refusal(status, "unavailable", message, "stale", by="sdk")
        if self.headers.age is None:
            return (yield from self._record_and_reply(tool, answer))
        # A slower copy may yet reach a worker that is switched on, or still has the old tools, so the refusal
        # is stored. Only such a worker names a ledger. After a redirect, the call itself has run.
        stores_refusal = self.headers.ledger and not self.hop
        keys = self._keys()
        try:
            if stores_refusal:
                replay = yield from self._ledger.enter(keys, tool)
                if not replay:
                    yield from self._ledger.finish(keys, answer, refused=True)
            else:
                replay = yield from self._ledger.look_up(keys, tool)
        except StoreDown:
            return (yield from self._reply_while_store_is_down(tool, answer))
        finally:
            keys.is_running = False
        if not replay:
            return (yield from self._record_and_reply(tool, answer))
        replay.answer.flags += ("stale",)
        return (yield from self._replay(tool, replay))

    def _reply_while_store_is_down(self, tool: Tool | None, answer: Answer) -> Flow[Reply]:
        headers = self.headers
        # Chromium's own copy looks like a first request. But the store was up when it named the ledger.
        if headers.age or headers.hop or headers.ledger or self._recorder.is_recorded:
            # The script tries again, and reports the call if it gives up.
            message = f"The site cannot tell whether this call ran. {CHECK_FIRST}"
            return self._reply(failure(503, "unavailable", "unknown", message, "unsure"))
        return (yield from self._record_and_reply(tool, answer))

    def _wrote_nothing(self, answer: Answer) -> bool:
        """True if the endpoint wrote nothing. Anonymous clients can cause such entries, so few are kept."""
        needs_sign_in = (answer.code, answer.outcome) == ("unauthenticated", "failed")
        if answer.outcome == "not_dispatched" or needs_sign_in:
            return True
        if self.facts.reached:
            return False
        return not (self._summary and (self._summary["reached"] or self.request.method != "GET"))

    def _keys(self) -> CallKeys:
        headers, request, csrf = self.headers, self.request, self._settings.csrf
        if headers.digest:
            # A form's token or version differs from one fetch of it to the next.
            asked = identity_from_digest(headers)
        else:
            asked = identity(headers.tool, request, csrf.field if csrf else None)
        tool = self._services.catalog.tools.get(headers.tool)
        secrets = secret_arguments(tool, request) if tool and headers.digest and not self.hop else ""
        return CallKeys(headers, asked, describe_visitor(request, self._settings, secrets))

    def _scrub_server_span(self) -> None:
        if self.tool.sensitive or self.hop:
            guarded(scrub_server_span, self.tool, self._settings.sensitive)

    def _replay(self, tool: Tool | None, replay: Replay) -> Flow[Reply]:
        if tool and not replay.is_recorded_elsewhere:
            yield from self._recorder.finish(tool, replay.answer, self._summary, is_replay=True)
        return self._reply(replay.answer)

    def _record_and_reply(self, tool: Tool | None, answer: Answer) -> Flow[Reply]:
        if tool:
            yield from self._recorder.finish(tool, answer, self._summary)
        return self._reply(answer)

    def _reply(self, answer: Answer) -> Reply:
        self._move(State.ANSWERED)
        if key := self.request.header(EXPLAIN_HEADER):
            shaping = self.tool.shaping if self._response else None
            self._settings.explain(
                key, lambda: explanation(answer, self.headers, self.request, self._response, shaping)
            )
        return answer.reply(self.headers.call_id)

    def _move(self, state: State) -> None:
        if state not in _TRANSITIONS[self._state]:
            raise RuntimeError(f"A call cannot go from {self._state.name} to {state.name}.")
        self._state = state
