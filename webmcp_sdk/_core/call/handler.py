"""One tool request from arrival to answer: admit, once, endpoint, result."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

from webmcp_sdk._asgi import ASGIApp, Receive, Scope, Send, read_body, request_of, route_path, send_reply
from webmcp_sdk._core.call import admission
from webmcp_sdk._core.call.admission import Admission
from webmcp_sdk._core.call.answer import CHECK_FIRST, Answer, Code, failure, refusal
from webmcp_sdk._core.call.context import ToolCall, active_call
from webmcp_sdk._core.call.dispatch import Dispatch
from webmcp_sdk._core.call.headers import Claim, MalformedHeaders, parse_claim
from webmcp_sdk._core.call.ledger import Earlier, Ledger, Ticket
from webmcp_sdk._core.call.request import MAX_ARGUMENT_BYTES, arguments_of, identity, over_limits
from webmcp_sdk._core.declare.definition import DEFAULT_TIMEOUT
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.observe.missing import _note_need
from webmcp_sdk._core.observe.observer import Observation, Observer
from webmcp_sdk._core.publish.catalog import Catalog
from webmcp_sdk._core.results.answers import answer_for
from webmcp_sdk._core.results.csrf_advice import advise_on_csrf
from webmcp_sdk._core.results.exchange import Evidence, Exchange
from webmcp_sdk._core.results.failures import server_error
from webmcp_sdk._core.results.response import Response
from webmcp_sdk._core.settings import Settings
from webmcp_sdk._drivers.store.store import Store, StoreDown

# A larger response is parsed in a thread, so that other requests go on.
_INLINE_BYTES = 100_000


@dataclass(frozen=True, slots=True)
class Services:
    """What all of a site's calls share."""

    settings: Settings
    catalog: Catalog
    store: Store
    ledger: Ledger
    observer: Observer

    async def is_first_anywhere(self, attempt: str) -> bool:
        return not self.observer.has_seen(attempt) and await self.mark_everywhere(attempt)

    async def mark_everywhere(self, attempt: str) -> bool:
        try:
            marks, _ = await self.store.count(f"span {attempt}", 60)
        except StoreDown:
            return True
        return marks == 1


async def handle_call(services: Services, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    try:
        claim = parse_claim(scope["headers"])
    except MalformedHeaders as problem:
        return await send_reply(send, refusal(400, "rejected", str(problem)).reply())
    arrived = time.time_ns()
    body = await read_body(receive, MAX_ARGUMENT_BYTES)
    if body is not None:
        await _Call(services, claim, scope, body, send, arrived).handle(app, receive)
    return None


class _Call:
    __slots__ = ("_arrived", "_body", "_claim", "_scope", "_send", "_services")

    def __init__(
        self, services: Services, claim: Claim, scope: Scope, body: bytes, send: Send, arrived: int
    ) -> None:
        self._services, self._claim, self._body, self._send, self._arrived = (
            services,
            claim,
            body,
            send,
            arrived,
        )
        self._scope = scope

    async def handle(self, app: ASGIApp, receive: Receive) -> None:
        claim, scope = self._claim, self._scope
        tool = self._services.catalog.tools.get(claim.tool)
        if not self._services.settings.is_enabled():
            return await self._turn_away(None, 503, "This site's tools are switched off.")
        if tool is None or tool.endpoint is None:
            return await self._turn_away(None, 400, "The site has no such tool. List the tools again.")
        if claim.revision != tool.revision and not claim.hop:
            return await self._turn_away(
                tool, 409, f"{tool.name} has changed. List the tools and call again."
            )
        follows_with_get = claim.hop > 0 and scope["method"] == "GET"
        on_route = claim.hop > 0 or tool.path_pattern.fullmatch(route_path(scope))
        if not (follows_with_get or (scope["method"] == tool.endpoint.method and on_route)):
            # No span: nothing shows that this request has anything to do with the tool that it names.
            return await self._reply(refusal(400, "rejected", f"This request is not a call of {tool.name}."))
        if too_much := over_limits(scope, self._body):
            return await self._reply(too_much, self._observe(tool))
        if not claim.hop:
            app = _note_need if tool.endpoint.builtin else app
        if tool.once and not follows_with_get:
            return await self._run_once(tool, app, receive)
        return await self._run(tool, app, receive, None)

    async def _turn_away(self, tool: Tool | None, status: int, message: str) -> None:
        """Refuses a call that cannot run now, unless a copy of it ran before the site changed."""
        answer = refusal(status, "unavailable", message, "stale")
        if self._claim.age is not None:
            try:
                patience = tool.timeout if tool else DEFAULT_TIMEOUT
                if earlier := await self._services.ledger.look_up(self._ticket(), patience):
                    earlier.answer.flags += ("stale",)
                    return await self._replay(tool, earlier)
            except StoreDown:
                return await self._refuse_without_ledger(tool, answer)
        return await self._reply(answer, self._observe(tool) if tool else None)

    async def _run_once(self, tool: Tool, app: ASGIApp, receive: Receive) -> None:
        ledger, ticket = self._services.ledger, self._ticket()
        try:
            earlier = await ledger.enter(ticket, self._claim.age or 0, tool.timeout)
        except StoreDown:
            return await self._refuse_without_ledger(tool, admission.store_down())
        if earlier:
            return await self._replay(tool, earlier)
        try:
            return await self._run(tool, app, receive, ticket)
        finally:
            ledger.abandon(ticket)

    async def _refuse_without_ledger(self, tool: Tool | None, answer: Answer) -> None:
        if self._claim.age or self._claim.hop or self._services.observer.has_seen(self._claim.attempt):
            # An earlier copy may have run. The script tries again, and reports the call if it gives up.
            message = f"The site cannot tell whether this call ran. {CHECK_FIRST}"
            return await self._reply(failure(503, "unavailable", "unknown", message, "unsure"))
        return await self._reply(answer, self._observe(tool) if tool else None)

    async def _replay(self, tool: Tool | None, earlier: Earlier) -> None:
        observation = None
        # After a mismatch the script sends the call anew, or reports it.
        unobserved = not (earlier.observed or self._claim.hop or "mismatch" in earlier.answer.flags)
        if tool and unobserved and await self._services.is_first_anywhere(self._claim.attempt):
            observation = self._observe(tool)
        await self._reply(earlier.answer, observation)

    async def _run(self, tool: Tool, app: ASGIApp, receive: Receive, ticket: Ticket | None) -> None:
        services, scope = self._services, self._scope
        observation = self._observe(tool, runs_write=ticket is not None)
        record = observation.record if observation else services.observer.record(tool, self._claim, 0)
        call = ToolCall(record, tool, lambda: arguments_of(tool, self._scope, self._body))
        gate = Admission(tool, call, services.settings, services.store)

        # These two must not refer to `dispatch`: the cycle would leave every call to the garbage collector.
        async def deliver(response: Response | None, client_left: bool) -> None:
            answer = gate.refusal or await self._result(tool, response)
            if answer.code and not gate.refusal:
                advise_on_csrf(answer, tool, services.settings.csrf, request_of(self._scope, self._body))
            if ticket:
                await services.ledger.finish(ticket, answer)
            if client_left:
                await abandoned("cancelled")
            await self._reply(answer, observation)

        async def abandoned(code: Code) -> None:
            # The script reports this call too, perhaps to another worker. A write is in the ledger already.
            if observation and observation.abandon(code) and not ticket:
                await services.mark_everywhere(self._claim.attempt)

        # Routing rewrites the scope, and the host's outer layers read what it adds. So the copy is ours.
        self._scope = dict(scope)
        _prepare(scope, None if self._claim.hop else gate)
        dispatch = Dispatch(tool, self._body, receive, deliver, abandoned)
        token = active_call.set(None if self._claim.hop else call)
        entered = observation and observation.enter()
        try:
            await dispatch.run(app, scope)
        finally:
            if observation:
                observation.leave(entered)
            active_call.reset(token)

    async def _result(self, tool: Tool, response: Response | None) -> Answer:
        if response is None:
            return server_error(tool.read_only)
        exchange = Exchange(
            tool, request_of(self._scope, self._body), self._services.settings, self._claim.hop
        )
        exchange.evidence = Evidence(reached=True)
        arguments = (response, exchange)
        try:
            if response.size > _INLINE_BYTES:
                return await asyncio.to_thread(answer_for, *arguments)
            return answer_for(*arguments)
        except Exception:
            log_fault("The response of %s could not be turned into a tool result.", tool.name)
            return server_error(tool.read_only)

    def _ticket(self) -> Ticket:
        csrf = self._services.settings.csrf
        return Ticket(
            self._claim, identity(self._claim.tool, self._scope, self._body, csrf.field if csrf else None)
        )

    def _observe(self, tool: Tool, *, runs_write: bool = False) -> Observation | None:
        """None for a request that continues or re-sends a call which has its span already."""
        observer = self._services.observer
        if self._claim.hop or (observer.has_seen(self._claim.attempt) and not runs_write):
            return None
        observation = observer.begin(observer.record(tool, self._claim, self._arrived), self._claim.attempt)
        scope, body = dict(self._scope), self._body
        observation.note_arguments(lambda: arguments_of(tool, scope, body), tool.sensitive)
        return observation

    async def _reply(self, answer: Answer, observation: Observation | None = None) -> None:
        if observation:
            observation.finish(answer)
        with suppress(OSError):  # the client has gone; the ledger has the answer
            await send_reply(self._send, answer.reply())


def _prepare(scope: Scope, gate: Admission | None) -> None:
    """Asks the host for a plain response, since it is read here and not by the browser."""
    scope[admission.SCOPE_KEY] = gate
    scope["headers"] = [
        (name, b"identity" if name == b"accept-encoding" else value) for name, value in scope["headers"]
    ]
    if extensions := scope.get("extensions"):
        scope["extensions"] = {key: value for key, value in extensions.items() if "http.response" not in key}
