"""The owner's own rules for a call: `policy` and `rate_limit`.

An adapter applies them inside the host's middleware, where the request has its session and its user.
"""

import asyncio
import inspect
import math
from collections.abc import Callable
from typing import Any

from webmcp_sdk._asgi import Scope
from webmcp_sdk._core.call.answer import Answer, refusal
from webmcp_sdk._core.call.context import ToolCall
from webmcp_sdk._core.declare.tool import RateLimit, Tool
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.settings import Settings
from webmcp_sdk._drivers.store.store import Store, StoreDown

SCOPE_KEY = "webmcp.admission"


def store_down() -> Answer:
    return refusal(503, "unavailable", "The site cannot take writes safely right now. Try again later.")


def not_offered(tool: Tool) -> Answer:
    message = f"{tool.name} is not offered to this visitor right now. List the tools again."
    return refusal(403, "unavailable", message, "stale")


def wrong_route(tool: Tool) -> Answer:
    names = tuple(name for name, source in tool.arguments.items() if source.place == "path")
    message = f"{', '.join(names) or 'The request'}: this does not lead to {tool.name}. Give another value."
    answer = refusal(400, "invalid_arguments", message)
    answer.invalid_arguments = names
    return answer


class Admission:
    """Travels in the request's scope. A refusal left here replaces the response."""

    __slots__ = ("_call", "_settings", "_store", "refusal", "tool")

    def __init__(self, tool: Tool, call: ToolCall, settings: Settings, store: Store) -> None:
        self.tool, self._call, self._settings, self._store = tool, call, settings, store
        self.refusal: Answer | None = None

    async def govern(self, scope: Scope, request: Any) -> Answer | None:
        self._call._request = request
        try:
            if self._settings.policy:
                reason = await _ask(self._settings.policy, self._call)
                if reason is False or (reason and reason is not True):
                    return refusal(403, "forbidden", str(reason or "The site's policy refuses this call."))
            return await self._count(self.tool.rate_limit, scope) if self.tool.rate_limit else None
        except Exception:
            log_fault("The WebMCP policy or visitor hook raised, so the call was refused.")
            return refusal(500, "server_error", "The site failed before running the call. Try again later.")

    async def _count(self, limit: RateLimit, scope: Scope) -> Answer | None:
        if self.tool.read_only and self._store.failed_lately:
            return None
        visitor = self._settings.visitor and await _ask(self._settings.visitor, self._call)
        address = (scope.get("client") or ("",))[0]
        who = f"address {address}" if visitor is None else f"visitor {visitor}"
        try:
            name = f"{self._settings.service_name} {self.tool.name} {limit.seconds} {who}"
            calls, seconds_left = await self._store.count(name, limit.seconds)
        except StoreDown:
            return None if self.tool.read_only else store_down()
        if calls <= limit.calls:
            return None
        wait = max(math.ceil(seconds_left), 1)
        answer = refusal(429, "rate_limited", f"Too many calls of {self.tool.name}. Retry in {wait} seconds.")
        answer.headers.append((b"retry-after", b"%d" % wait))
        return answer


async def _ask(hook: Callable[[ToolCall], Any], call: ToolCall) -> Any:
    """A plain function may block, so it runs in a thread, as a plain endpoint does."""
    verdict = hook(call) if inspect.iscoroutinefunction(hook) else await asyncio.to_thread(hook, call)
    return await verdict if inspect.isawaitable(verdict) else verdict
