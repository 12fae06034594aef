"""Checks the owner's rules for a call, in their order: `when`, `policy`, `rate_limit`."""

import math
import re
from urllib.parse import parse_qsl

from webmcp_sdk._core.answer import Answer, Refuser, refusal
from webmcp_sdk._core.call.context import ToolCall
from webmcp_sdk._core.call.store import use_store
from webmcp_sdk._core.declare.tool import RateLimit, Tool
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.gate import Gate, holds
from webmcp_sdk._core.http import Request
from webmcp_sdk._core.settings import Settings
from webmcp_sdk._core.steps import Flow, Run, StoreDown


def is_on_route(tool: Tool, request: Request) -> bool:
    """Returns whether the request fits the tool's route. The adapter's gate confirms that routing agrees."""
    assert tool.endpoint is not None
    if not tool.path_pattern.fullmatch(request.path):
        return False
    partial = {item.wire_name: item.around for item in tool.arguments.values() if item.around}
    if not (tool.endpoint.query or partial):
        return True
    wanted = dict(tool.endpoint.query)
    sent = parse_qsl(request.query.decode("latin-1"), keep_blank_values=True)
    for key, (before, after) in partial.items():
        # Where the value is a path, as in `?route=/posts/{id}`, a slash would lead to another route.
        pattern = re.escape(before) + ("[^/]+" if "/" in before else ".*") + re.escape(after)
        values = [value for name, value in sent if name == key]
        if len(values) != 1 or not re.fullmatch(pattern, values[0], re.DOTALL):
            return False
    return {pair for pair in sent if pair[0] in wanted} == set(wanted.items())


def check_rules(tool: Tool, call: ToolCall, gate: Gate, settings: Settings) -> Flow[Answer | None]:
    """Returns the refusal, or None if the call may run."""
    if not (yield from holds(gate, tool)):
        message = f"{tool.name} is not offered to this visitor right now. List the tools again."
        return refusal(403, "unavailable", message, "stale", by="when")
    try:
        reason = settings.policy and (yield Run(settings.policy, (call,)))
        if reason is False or (reason and reason is not True):
            return refusal(
                403, "forbidden", str(reason or "The site's policy refuses this call."), by="policy"
            )
        if tool.rate_limit is None:
            return None
        visitor = settings.visitor and (yield Run(settings.visitor, (call,)))
    except Exception:
        log_fault("The WebMCP policy or visitor hook raised, so the call was refused.")
        return check_failed("policy")
    who = f"address {gate.address}" if visitor is None else f"visitor {visitor}"
    return (yield from _count(tool, tool.rate_limit, f"{settings.service_name} {tool.name}", who))


def _count(tool: Tool, limit: RateLimit, subject: str, who: str) -> Flow[Answer | None]:
    try:
        # A read goes on without its limit, so it need not wait for a store that has just failed.
        name = f"{subject} {limit.seconds} {who}"
        calls, seconds_left = yield from use_store(
            lambda store: store.count(name, limit.seconds, is_optional=tool.read_only)
        )
    except StoreDown:
        return None if tool.read_only else store_down()
    if calls <= limit.calls:
        return None
    wait = max(math.ceil(seconds_left), 1)
    message = f"Too many calls of {tool.name}. Retry in {wait} seconds."
    answer = refusal(429, "rate_limited", message, by="rate_limit")
    answer.headers.append((b"retry-after", b"%d" % wait))
    return answer


def store_down() -> Answer:
    message = "The site cannot take writes safely right now. Try again later."
    return refusal(503, "unavailable", message, by="sdk")


def check_failed(by: Refuser) -> Answer:
    return refusal(500, "server_error", "The site failed before running the call. Try again later.", by=by)


def wrong_route(tool: Tool) -> Answer:
    """Refuses a call that routing gives to another route, as `/items/{id}` with the id "export"."""
    names = tuple(name for name, source in tool.arguments.items() if source.place == "path")
    message = f"{', '.join(names) or 'The request'}: this does not lead to {tool.name}. Give another value."
    answer = refusal(400, "invalid_arguments", message, by="sdk")
    answer.invalid_arguments = names
    return answer
