"""Lets each write reach its endpoint at most once, and gives its visitor's later copies the first answer."""

import re
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from webmcp_sdk._core.answer import CHECK_FIRST, Answer, Code, Flag, failure, refusal
from webmcp_sdk._core.call import entries
from webmcp_sdk._core.call.entries import Entry, Forgotten, OtherLedger
from webmcp_sdk._core.call.tickets import Ticket
from webmcp_sdk._core.claim import Claim
from webmcp_sdk._core.credentials import for_same_visitor
from webmcp_sdk._core.declare.definition import DEFAULT_TIMEOUT
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.steps import Flow, Sleep, StoreDown, UseStore

# A write whose worker has missed its heartbeats for this long was cut off by a crash.
CRASH_SECONDS = 4.0
# A refusal is kept so that a slower copy cannot run after all. Anyone can cause them, so few are.
_KEPT_REFUSALS = 200
_NO_INDEX = 2**32 - 1  # no call has it

_SIGN_IN = re.compile(
    r"(^|[\W_])(log.?in|sign.?in|authenticate|access.token|token|sessions?)/?$", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Replay:
    """The answer for a request that the ledger will not let run."""

    answer: Answer
    observed: bool = False  # another request records this call


class Ledger:
    def __init__(self) -> None:
        self._refusals: deque[bytes] = deque()

    def enter(self, ticket: Ticket, tool: Tool | None) -> Flow[Replay | None]:
        """None means that this request is the one to run. Raises StoreDown."""
        try:
            if ticket.age > entries.RETENTION_SECONDS:
                raise Forgotten
            entry = yield UseStore("claim", (ticket,))
        except Forgotten:
            return _forgotten(ticket)
        except OtherLedger:
            log_fault(
                "A write was meant for another call ledger, so it did not run here. Unless the store has "
                'just restarted, your hosts share none: use Redis, with WebMCP(store="redis://...").',
                traceback=False,
            )
            answer = _unknown("unavailable", "The call reached a host that cannot tell whether it ran.")
            answer.flags += ("unsure", "elsewhere")
            return Replay(_ended(answer, ticket.age - _patience(tool)), observed=True)
        return (yield from _await_first(ticket, entry, tool)) if entry else None

    def look_up(self, ticket: Ticket) -> Flow[Replay | None]:
        """As `enter`, for a request that cannot run here. It stores nothing."""
        if entry := (yield UseStore("peek", (ticket.key,))):
            return (yield from _await_first(ticket, entry, None))
        return _forgotten(ticket) if ticket.age else None

    def is_entered(self, call_id: str, *, close: bool) -> Flow[bool]:
        """Whether a request of that call has come. With `close`, none that comes later runs.

        Raises StoreDown.
        """
        ticket = Ticket(Claim("", "", call_id, "", _NO_INDEX, "", None, 0))
        try:
            entry = yield UseStore("claim", (ticket,)) if close else UseStore("peek", (ticket.key,))
            if close and entry is None:
                yield from self.finish(ticket, refusal(409, "conflict", "The call was closed."), refused=True)
        except Forgotten:
            return True
        finally:
            ticket.is_held = False
        return entry is not None and not ticket.compare(entry.claim)[0]

    def finish(self, ticket: Ticket, answer: Answer, *, refused: bool) -> Flow[None]:
        with suppress(StoreDown):  # the store keeps trying
            yield UseStore("finish", (ticket.key, ticket.seal(answer), refused))
            if refused:
                self._refusals.append(ticket.key)
                if len(self._refusals) > _KEPT_REFUSALS:
                    yield UseStore("forget", (self._refusals.popleft(),))

    def handover_for(self, claim: Claim) -> Flow[dict[str, Any] | None]:
        """What a write's first request left for those that follow its redirect. Raises StoreDown."""
        ticket = Ticket(replace(claim, hop=0))
        entry = yield UseStore("peek", (ticket.key,))
        stored = entry and ticket.unseal(entry.answer)
        return stored[0].handover if stored else None

    def has_observed(self, ticket: Ticket) -> Flow[bool]:
        """Whether a worker has recorded this very call, or is about to. Raises StoreDown."""
        entry = yield UseStore("peek", (ticket.key,))
        if entry is None or not ticket.compare(entry.claim)[1] or _crashed(entry):
            return False
        stored = ticket.unseal(entry.answer)
        return not (stored and "open" in stored[0].flags)


def _await_first(ticket: Ticket, entry: Entry, tool: Tool | None) -> Flow[Replay]:
    matches, same_call = ticket.compare(entry.claim)
    patience = _patience(tool)
    arrived = time.monotonic()
    waited, pause = 0.0, 0.01
    while matches and not entry.finished and not _crashed(entry) and waited < patience:
        yield Sleep(pause)
        pause = min(pause * 2, 0.2)
        with suppress(StoreDown):
            entry = (yield UseStore("peek", (ticket.key,))) or entry
        waited = time.monotonic() - arrived

    if not matches:
        answer = _unknown("conflict", "This call id was first used for another request.", "mismatch")
    elif entry.finished:
        answer = _stored(ticket, entry, same_call, tool)
    elif _crashed(entry):
        answer = _unknown("server_error", "The site stopped in the middle of this call.")
    else:
        answer = _unknown("timeout", "The call is still running.")
    if not same_call and (answer.code, answer.refused_by) != ("conflict", "sdk"):
        answer.flags += ("replay",)
    if entry.finished:
        _ended(answer, entry.quiet_seconds - waited)
    elif _crashed(entry):
        # The worker may have written after its last heartbeat.
        _ended(answer, entry.quiet_seconds - CRASH_SECONDS - waited)
    # After a mismatch the script sends the call anew, or reports it.
    return Replay(answer, observed=(same_call and not _crashed(entry)) or "mismatch" in answer.flags)


def _stored(ticket: Ticket, entry: Entry, same_call: bool, tool: Tool | None) -> Answer:
    stored = ticket.unseal(entry.answer)
    if stored is None:
        return _unknown("unavailable", "The call's answer has expired.")
    answer, visitor = stored
    if visitor is None:  # sealed by a release that did not note the visitor
        headers = answer.headers if same_call else None
    else:
        headers = for_same_visitor(visitor, answer.headers, ticket.visitor, same_call=same_call)
    if headers is not None:
        answer.headers = headers
        return answer
    answer = _unknown("conflict", "An equal call was made in this tab before the visitor's session changed.")
    # Whoever knows the password can sign in anew, and that does no harm.
    if (
        tool
        and tool.endpoint
        and tool.sensitive
        and any(map(_SIGN_IN.search, (tool.name, tool.endpoint.path)))
    ):
        answer.flags += ("mismatch",)
    return answer


def _patience(tool: Tool | None) -> float:
    return tool.timeout if tool else DEFAULT_TIMEOUT


def _crashed(entry: Entry) -> bool:
    return not entry.finished and entry.quiet_seconds > CRASH_SECONDS


def _forgotten(ticket: Ticket) -> Replay:
    return Replay(
        _ended(_unknown("unavailable", "The site no longer knows whether this call ran."), ticket.age)
    )


def _unknown(code: Code, reason: str, *flags: Flag) -> Answer:
    answer = failure(409, code, "unknown", f"{reason} {CHECK_FIRST}", *flags)
    answer.refused_by = "sdk"
    return answer


def _ended(answer: Answer, seconds_before_request: float) -> Answer:
    """Tells the script when the first run stopped. Only a read made since then shows what that run did."""
    answer.headers.append((b"webmcp-ended", b"%d" % (seconds_before_request * 1000)))
    return answer
