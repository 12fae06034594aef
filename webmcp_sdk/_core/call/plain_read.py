"""The short path, for a read that has no rule to check and nothing to store.

It handles only the usual case at each step, and leaves the rest to the general code. A request that is wrong
in any way becomes a `FullCall`, which refuses it. A response that is not plain JSON goes to `answer_of`. So
this file decides no failure, and changes no result.
"""

from contextlib import AbstractContextManager

from pydantic_core import from_json, to_json

from webmcp_sdk._core.answer import Answer, Code
from webmcp_sdk._core.call import admission
from webmcp_sdk._core.call.call import Call
from webmcp_sdk._core.call.context import active_call
from webmcp_sdk._core.call.plan import Plan
from webmcp_sdk._core.call.recorder import CallRecorder
from webmcp_sdk._core.call.request import MAX_ARGUMENT_BYTES, over_limits
from webmcp_sdk._core.call.result import INLINE_BYTES, answer_of
from webmcp_sdk._core.call.services import Services
from webmcp_sdk._core.call_headers import CallHeaders, MalformedHeaders, parse_call_headers
from webmcp_sdk._core.faults import log_own_fault
from webmcp_sdk._core.gate import Gate
from webmcp_sdk._core.http import Reply, Request
from webmcp_sdk._core.origins import with_cors
from webmcp_sdk._core.results.exchange import FrameworkFacts
from webmcp_sdk._core.results.explanation import EXPLAIN_HEADER
from webmcp_sdk._core.results.headers import FACT_HEADERS, passed_on
from webmcp_sdk._core.results.json_checks import echoed_credentials, found_nothing, may_hold_unsafe_number
from webmcp_sdk._core.results.response import Response
from webmcp_sdk._core.scrubbing.hints import hints_in
from webmcp_sdk._core.steps import Flow

# A request with one of these follows a redirect, is part of another call, asks the ledger or is explained.
_OTHER_REQUESTS = frozenset(
    {b"webmcp-hop", b"webmcp-within", b"webmcp-lookup", b"webmcp-continue", EXPLAIN_HEADER}
)
_OTHER_RESPONSES = FACT_HEADERS | {b"hx-redirect"}
_JSON_TYPES = (b"application/json", b"application/json; charset=utf-8")
_ONLY_REACHED = FrameworkFacts(reached=True)


def match_plain_read(services: Services, request: Request) -> "PlainRead | None":
    """Returns the plain read that a request is, by its headers. Nothing has happened until its `start`."""
    sent = request.by_name
    plan = services.plans.get(sent.get(b"webmcp-tool", b"").decode("latin-1"))
    if plan is None or not plan.is_plain_read or not _OTHER_REQUESTS.isdisjoint(sent):
        return None
    tool = plan.tool
    assert tool.endpoint is not None
    if request.method != tool.endpoint.method or not tool.path_pattern.fullmatch(request.path):
        return None
    if (tool.endpoint.query or "around" in tool.definition) and not admission.is_on_route(tool, request):
        return None
    try:
        headers = parse_call_headers(request.headers)
    except MalformedHeaders:
        return None
    return PlainRead(services, plan, headers, request) if headers.revision == tool.revision else None


class PlainRead(Call):
    hop = 0

    def __init__(self, services: Services, plan: Plan, headers: CallHeaders, request: Request) -> None:
        self.tool, self.headers, self.request = plan.tool, headers, request
        self.facts = FrameworkFacts()
        self._services, self._plan = services, plan
        self._recorder = CallRecorder(services, headers, request)

    def start(self) -> bool:
        """Starts the call, once the request has its body. After False, the driver must use `Site.serve`."""
        request, settings = self.request, self._services.settings
        if settings.enabled is not True and not settings.is_enabled():
            return False
        may_be_too_much = request.body or len(request.query) > MAX_ARGUMENT_BYTES
        if may_be_too_much and over_limits(self.tool, request):
            return False
        try:
            self.record = self._recorder.start(self.tool)
        except Exception:
            log_own_fault("A call of %s could not be started.", self.tool.name)
            return False
        return True

    @property
    def awaits_admission(self) -> bool:
        return not (self.facts.reached or self.refusal)

    @property
    def is_admitted(self) -> bool:
        return self.facts.reached

    def running(self) -> AbstractContextManager[None]:
        return self  # `contextmanager` would cost a generator

    def __enter__(self) -> None:
        self._context_token = active_call.set(self)
        self._recorder.enter_span()

    def __exit__(self, *_: object) -> None:
        self._recorder.leave_span()
        active_call.reset(self._context_token)

    def admit_at_once(self, gate: Gate) -> bool:
        if self.awaits_admission:
            try:
                if gate.reaches(self.tool):
                    self.framework_request = gate.request
                    self.facts.reached = True
                else:
                    self.refusal = admission.wrong_route(self.tool)
            except Exception:
                log_own_fault("A call of %s could not be checked, so it was refused.", self.tool.name)
                self.refusal = admission.check_failed("sdk")
        return self.facts.reached

    def admit(self, gate: Gate) -> Flow[bool]:
        yield from ()
        return self.admit_at_once(gate)

    def finish_at_once(self, response: Response | None) -> Reply | None:
        if not (response and self._plan.passes_json and self._recorder.has_span):
            return None
        answer = self._plain_answer(response)
        if answer is None:
            return None
        self._recorder.end(answer.outcome, None, answer)
        return self._reply(answer)

    def finish(self, response: Response | None) -> Flow[Reply]:
        answer = yield from answer_of(self, response, self._services)
        yield from self._recorder.finish(self.tool, answer)
        return self._reply(answer)

    def abandon(self, code: Code) -> Flow[None]:
        return self._recorder.abandon(code, is_in_ledger=False)

    def _plain_answer(self, response: Response) -> Answer | None:
        """Returns the answer if the response is a whole JSON value that needs no masking, note or cut."""
        named = response.by_name
        is_whole = response.complete and not response.broke_off and response.size <= INLINE_BYTES
        is_json = named.get(b"content-type") in _JSON_TYPES and not response.is_file
        if not (response.status == 200 and is_whole and is_json and _OTHER_RESPONSES.isdisjoint(named)):
            return None
        if self.facts != _ONLY_REACHED:
            return None
        try:
            # Only parsing shows that the body is JSON, and not cut short.
            body = response.body.decode().rstrip("\n")
            value = from_json(body)
            result = value if isinstance(value, dict) else {"result": value}
            if not _is_compact(body):
                text = to_json(result).decode()
            else:
                text = body if result is value else f'{{"result":{body}}}'
        except ValueError:
            return None
        if len(text) > self._services.settings.max_result_chars or may_hold_unsafe_number(body):
            return None
        if self._may_hold_secret(text, response):
            return None
        return Answer(
            200, text, headers=passed_on(response.headers), empty=found_nothing(result), rule="status"
        )

    def _may_hold_secret(self, text: str, response: Response) -> bool:
        for name in self._plan.secret_names:
            if name in text:
                return True
        return bool(hints_in(text) or echoed_credentials(text, self.request.headers, response.headers))

    def _reply(self, answer: Answer) -> Reply:
        reply, settings = answer.reply(self.headers.call_id), self._services.settings
        if settings.origins or b"origin" in self.request.by_name:
            return with_cors(reply, self.request, settings)
        return reply


def _is_compact(body: str) -> bool:
    """True if JSON has no padding, and no escape that could hide a secret's name."""
    return '":' in body and '": ' not in body and "\n" not in body and "\\" not in body
