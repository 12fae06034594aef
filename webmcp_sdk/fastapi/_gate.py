"""The last stop before routing, inside all of the host's middleware.

It checks that a call is bound for its tool's own route, and applies `when`, `policy` and `rate_limit`.
"""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass, field

from fastapi import Request
from starlette.routing import Router

from webmcp_sdk._asgi import ASGIApp, Headers, Message, Receive, Scope, Send, respond, root_path
from webmcp_sdk._core.call.admission import SCOPE_KEY, Admission, not_offered, wrong_route
from webmcp_sdk._core.call.answer import Answer
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.publish.catalog import CATALOG_PATH
from webmcp_sdk.fastapi._conditions import Condition, empty_request
from webmcp_sdk.starlette._paths import plain_path
from webmcp_sdk.starlette._routes import Route, Table


@dataclass(frozen=True, slots=True)
class Binding:
    """Where a tool lives."""

    table: Table
    chain: list[Route]  # empty for a client tool
    condition: Condition | None


@dataclass(slots=True)
class _Survey:
    """Asks one router's gate which conditions hold for the visitor."""

    router: Router
    conditions: set[Condition]
    holding: set[Condition] = field(default_factory=set)


class Gate:
    def __init__(self, router: Router) -> None:
        self._router = router
        self.app: ASGIApp = router.middleware_stack

    @classmethod
    def install(cls, router: Router) -> None:
        if not isinstance(router.middleware_stack, cls):
            router.middleware_stack = cls(router)  # type: ignore[assignment]

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        # Not a coroutine, which would cost every request of the host a frame.
        errand = scope.get(SCOPE_KEY)
        if errand is None:
            return self.app(scope, receive, send)
        if isinstance(errand, _Survey):
            return self._survey(errand, scope, receive, send)
        return self._admit(errand, scope, receive, send)

    async def _admit(self, admission: Admission, scope: Scope, receive: Receive, send: Send) -> None:
        admission.refusal = await self._refusal(admission, scope)
        if admission.refusal:
            await respond(send, admission.refusal.status, [])
        else:
            await self.app(scope, receive, send)

    async def _refusal(self, admission: Admission, scope: Scope) -> Answer | None:
        tool = admission.tool
        binding: Binding = tool.binding
        step = next((route for route in binding.chain if route.table.router is self._router), None)
        # `/items/{id}` with the id "export" must not reach the undecorated `/items/export`.
        if step is None or not step.is_chosen_for(scope):
            return wrong_route(tool)
        if step is not binding.chain[-1]:
            return None
        scope[SCOPE_KEY] = None
        if binding.condition and not await binding.condition.holds(scope):
            return not_offered(tool)
        return await admission.govern(scope, Request(scope))

    async def _survey(self, survey: _Survey, scope: Scope, receive: Receive, send: Send) -> None:
        if survey.router is not self._router:
            return await self.app(scope, receive, send)
        for condition in survey.conditions:
            if await condition.holds(scope):
                survey.holding.add(condition)
        return await respond(send, 204, [])


class Surveyor:
    """Finds the tools that a visitor is not offered. A mounted app's conditions see its own middleware."""

    def __init__(self, bindings: dict[str, Binding]) -> None:
        self._tools: dict[Table, dict[str, Condition]] = {}
        for name, binding in bindings.items():
            if binding.condition:
                self._tools.setdefault(binding.table, {})[name] = binding.condition

    async def withheld(self, app: ASGIApp, scope: Scope) -> tuple[frozenset[str], Headers]:
        withheld: list[str] = []
        cookies: Headers = []

        async def keep_cookies(message: Message) -> None:
            cookies.extend(pair for pair in message.get("headers", ()) if pair[0] == b"set-cookie")

        for table, tools in self._tools.items():
            survey = _Survey(table.router, set(tools.values()))
            path = root_path(scope) + plain_path(table.prefix) + CATALOG_PATH
            asked = {**scope, "path": path, "raw_path": path.encode(), "query_string": b"", SCOPE_KEY: survey}
            try:
                # Middleware that answers by itself, say with a sign-in redirect, leaves conditions unmet.
                await app(asked, _one_empty_request(), keep_cookies)
            except Exception:
                log_fault("The app's middleware raised while WebMCP listed a visitor's tools.")
            withheld += (name for name, condition in tools.items() if condition not in survey.holding)
        return frozenset(withheld), cookies


def _one_empty_request() -> Receive:
    asked = False

    async def receive() -> Message:
        nonlocal asked
        if asked:
            await asyncio.Future()  # the client never leaves
        asked = True
        return await empty_request()

    return receive
