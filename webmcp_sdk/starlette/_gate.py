"""Checks a call just before routing, inside all of the app's middleware."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.routing import Router

from webmcp_sdk._core.call.call import Call
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.http import Reply
from webmcp_sdk._core.publish.listing import Listing
from webmcp_sdk._core.results.exchange import FrameworkFacts
from webmcp_sdk._drivers.asgi.messages import ASGIApp, Receive, Scope, Send, send_reply
from webmcp_sdk._drivers.base import GATE_KEY
from webmcp_sdk._drivers.flows import FlowRunner

HANDLERS = "starlette.exception_handlers"

Conditions = dict[str, Callable[[Any], Any]]  # by the tool's name


@dataclass(slots=True)
class _RequestGate:
    """Implements the core's `Gate` for one request at one router."""

    request: Request
    router: Router
    conditions: Conditions

    @property
    def address(self) -> str:
        return self.request.client.host if self.request.client else ""

    def reaches(self, tool: Tool) -> bool:
        route = tool.binding.chain[-1]
        if route.table.router is not self.router:
            return False
        scope = self.request.scope
        if route.unshared_pattern and scope["method"] in route.methods:
            path, root = scope["path"], scope.get("root_path", "")
            if root and path.startswith(f"{root}/"):
                path = path[len(root) :]
            if route.unshared_pattern.match(path):
                return True
        return bool(route.is_chosen_for(scope))

    def condition(self, tool: Tool) -> Callable[[Any], Any]:
        return self.conditions[tool.name]


class RouterGate:
    def __init__(self, router: Router, runner: FlowRunner, conditions: Conditions) -> None:
        self._router, self._runner, self._conditions = router, runner, conditions
        self.app: ASGIApp = router.middleware_stack

    def route(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        # Neither a coroutine nor `__call__`: either would cost every request of the host a frame.
        if GATE_KEY not in scope:
            return self.app(scope, receive, send)
        asking = scope[GATE_KEY]
        if isinstance(asking, Listing):
            if asking.due[0].binding.table.router is self._router:
                return self._list(asking, scope, send)
        elif asking and asking.awaits_admission and not self._leads_on(asking.tool, scope):
            gate = self._gate_for(scope)
            if not asking.admit_at_once(gate):
                return self._admit(asking, gate, receive, send)
            _watch_handlers(scope, asking.facts)
        return self.app(scope, receive, send)

    def _leads_on(self, tool: Tool, scope: Scope) -> bool:
        """Whether the request goes on to a mounted app, whose own gate is inside that app's middleware."""
        mounts = tool.binding.chain[:-1]
        return bool(mounts) and any(
            mount.table.router is self._router and mount.is_chosen_for(scope) for mount in mounts
        )

    async def _admit(self, call: Call, gate: _RequestGate, receive: Receive, send: Send) -> None:
        if not await self._runner.awaiting(call.admit(gate)):
            return await send_reply(send, Reply(403, []))
        scope = gate.request.scope
        _watch_handlers(scope, call.facts)
        return await self.app(scope, receive, send)

    async def _list(self, listing: Listing, scope: Scope, send: Send) -> None:
        await self._runner.awaiting(listing.ask(self._gate_for(scope)))
        await send_reply(send, Reply(204, []))

    def _gate_for(self, scope: Scope) -> _RequestGate:
        return _RequestGate(Request(scope), self._router, self._conditions)


def _watch_handlers(scope: Scope, facts: FrameworkFacts) -> None:
    """Notes any exception that the app's own handlers turn into a response."""
    scope[HANDLERS] = [
        {key: partial(_note_and_handle, facts, handler) for key, handler in table.items()}
        for table in scope.get(HANDLERS, ({}, {}))
    ]


async def _note_and_handle(facts: FrameworkFacts, handler: Any, request: Request, error: Exception) -> Any:
    facts.note_exception(error)
    return await call_as_starlette_does(handler, request, error)


async def call_as_starlette_does(function: Callable[..., Any], *arguments: Any) -> Any:
    is_async = inspect.iscoroutinefunction(function)
    value = function(*arguments) if is_async else await run_in_threadpool(function, *arguments)
    return await value if inspect.isawaitable(value) else value
