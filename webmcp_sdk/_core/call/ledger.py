"""Lets each write reach its endpoint at most once, and gives its visitor's later copies the first answer."""

import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from webmcp_sdk._core.answer import CHECK_FIRST, Answer, Code, Flag, failure, refusal
from webmcp_sdk._core.call import entries
from webmcp_sdk._core.call.entries import Entry, Forgotten, OtherLedger
from webmcp_sdk._core.call.tickets import Ticket
from webmcp_sdk._core.call_headers import CallHeaders
from webmcp_sdk._core.credentials import SECRET_ARGUMENTS, changes_before_replay, replayed_headers
from webmcp_sdk._core.declare.definition import DEFAULT_TIMEOUT
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.settings import Settings
from webmcp_sdk._core.steps import Flow, Sleep, StoreDown, UseStore

# A write whose worker has missed its heartbeats for this long was cut off by a crash.
CRASH_SECONDS = 4.0
# A refusal is kept so that a slower copy cannot run after all. Anyone can cause them, so few are.
_KEPT_REFUSALS = 200
_NO_INDEX = 2**32 - 1  # no call has it
# How often the arguments of one call with a secret are compared, in that many seconds.
_MAX_COMPARISONS, _COMPARISON_SECONDS = 30, 600


@dataclass(frozen=True, slots=True)
class Replay:
    """The answer for a request that the ledger will not let run."""

    answer: Answer
    observed: bool = False  # another request records this call


class Ledger:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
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
        return (yield from self._await_first(ticket, entry, tool)) if entry else None

    def look_up(self, ticket: Ticket) -> Flow[Replay | None]:
        """As `enter`, for a request that cannot run here. It stores nothing."""
        if entry := (yield UseStore("peek", (ticket.key,))):
            return (yield from self._await_first(ticket, entry, None))
        return _forgotten(ticket) if ticket.age else None

    def is_entered(self, call_id: str, *, close: bool) -> Flow[bool]:
        """Whether a request of that call has come. With `close`, none that comes later runs.

        Raises StoreDown.
        """
        ticket = Ticket(CallHeaders("", "", call_id, "", _NO_INDEX, "", None, 0))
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

    def handover_for(self, claim: CallHeaders) -> Flow[dict[str, Any] | None]:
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

    def keep_landing(self, claim: CallHeaders, answer: Answer) -> Flow[None]:
        """Stores the page that a write redirected to, since a duplicate is given the whole result."""
        first, ticket = Ticket(replace(claim, hop=0)), Ticket(claim)
        with suppress(StoreDown, Forgotten, OtherLedger):
            try:
                entry = yield UseStore("peek", (first.key,))
                stored = entry and first.unseal(entry.answer)
                # Anyone can claim to be following a redirect, so there must be a write that made one.
                if stored and stored[0].handover and not (yield UseStore("claim", (ticket,))):
                    yield from self.finish(ticket, answer, refused=not stored[0].handover["reached"])
            finally:
                ticket.is_held = False

    def may_compare(self, ticket: Ticket, tool: Tool | None) -> Flow[bool]:
        """False once a call with a secret has been compared too often.

        Browser storage has the call's id. Without a limit, its holder could try passwords against the ledger.
        """
        if tool is None or not tool.sensitive:
            return True
        try:
            count, _ = yield UseStore("count", (f"compare {ticket.key.hex()}", _COMPARISON_SECONDS))
        except StoreDown:
            return True
        return bool(count <= _MAX_COMPARISONS)

    def _await_first(self, ticket: Ticket, entry: Entry, tool: Tool | None) -> Flow[Replay]:
        matches, same_call = ticket.compare(entry.claim)
        if not (yield from self.may_compare(ticket, tool)):
            return Replay(_unknown("conflict", "This call has been repeated too often."), observed=same_call)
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
            answer = self._stored(ticket, entry, same_call, tool)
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

    def _stored(self, ticket: Ticket, entry: Entry, same_call: bool, tool: Tool | None) -> Answer:
        stored = ticket.unseal(entry.answer)
        if stored is None:
            return _unknown("unavailable", "The call's answer has expired.")
        answer, first = stored
        if first is None:  # sealed by a release that did not note the visitor
            if same_call:
                return answer
        elif changed := changes_before_replay(
            first, answer.headers, ticket.visitor, self._settings, same_call=same_call
        ):
            if answer.code == "unauthenticated" and not same_call:
                # The site asked for a sign-in and one has followed, so the script sends the call anew.
                return _unknown("conflict", "This call id was first used before a sign-in.", "mismatch")
            log_changed_credentials(tool.name if tool else "a tool", changed)
        else:
            answer.headers = replayed_headers(first, answer.headers, ticket.visitor)
            return answer
        return _unknown("conflict", "An equal call was made in this browser before the session changed.")


def log_changed_credentials(tool_name: str, names: Iterable[str]) -> None:
    described = [
        f"the header {name[:-1][:64]!r}" if name.endswith(":") else f"the cookie {name[:64]!r}"
        for name in islice(names, 5)
        if name != SECRET_ARGUMENTS
    ]
    if not described:
        return
    log_fault(
        "A repeated call of %s counts as another visitor's, because %s changed. That is right after a "
        "sign-in or a sign-out. If a cookie does not tell visitors apart, add it to ignore_cookies=.",
        tool_name,
        " and ".join(described),
        traceback=False,
    )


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
