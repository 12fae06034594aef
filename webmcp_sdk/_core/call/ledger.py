"""Lets each write reach its endpoint at most once, and gives its retries the first response."""

import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypedDict

from webmcp_sdk._core.answer import CHECK_FIRST, Answer, Code, Flag, WriteSummary, failure, refusal
from webmcp_sdk._core.call import entries
from webmcp_sdk._core.call.entries import Entry, Forgotten, OtherLedger
from webmcp_sdk._core.call.keys import CallKeys
from webmcp_sdk._core.call.store import use_store
from webmcp_sdk._core.call_headers import CallHeaders
from webmcp_sdk._core.credentials import SECRET_ARGUMENTS, changes_before_replay, replayed_headers
from webmcp_sdk._core.declare.definition import DEFAULT_TIMEOUT
from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.settings import Settings
from webmcp_sdk._core.steps import Flow, Sleep, StoreDown

# A write whose worker has missed its heartbeats for this long was cut off by a crash.
CRASH_SECONDS = 4.0
# Anyone can cause refusals, so few are kept. A later copy is `unknown`, and does not run.
_KEPT_REFUSALS = 200
_NO_INDEX = 2**32 - 1  # no call has it
# How often the arguments of one call with a secret are compared, in that many seconds.
_MAX_COMPARISONS, _COMPARISON_SECONDS = 30, 600


@dataclass(frozen=True, slots=True)
class Replay:
    """The response for a retry that must not run."""

    answer: Answer
    is_recorded_elsewhere: bool = False  # another request records this call


class LedgerState(TypedDict):
    """What the script learns before it sends a write."""

    ledger: str  # the ledger's name
    time: int  # its clock, in milliseconds
    entered: bool  # a request of the call has come


class Ledger:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._refusals: deque[bytes] = deque()

    def enter(self, keys: CallKeys, tool: Tool | None) -> Flow[Replay | None]:
        """Inserts the request's entry and returns None, or returns why it must not run. Raises StoreDown."""
        try:
            if keys.age > entries.RETENTION_SECONDS:
                raise Forgotten
            entry = yield from _insert(keys)
        except Forgotten:
            return _forgotten(keys)
        except OtherLedger:
            log_fault(
                "A write was meant for another call ledger, so it did not run here. Unless the store has "
                'just restarted, your hosts share none: use Redis, with WebMCP(store="redis://...").',
                traceback=False,
            )
            answer = _unknown("unavailable", "The call reached a host that cannot tell whether it ran.")
            answer.flags += ("unsure", "elsewhere")
            return Replay(_ended(answer, keys.age - _timeout(tool)), is_recorded_elsewhere=True)
        return (yield from self._await_first(keys, entry, tool)) if entry else None

    def look_up(self, keys: CallKeys, tool: Tool | None) -> Flow[Replay | None]:
        """Returns the answer to an earlier copy of a request that cannot run here. It inserts no entry."""
        if entry := (yield from peek(keys)):
            return (yield from self._await_first(keys, entry, tool))
        return _forgotten(keys) if keys.age else None

    def state(self, call_id: str, *, close: bool) -> Flow[LedgerState]:
        """Returns the ledger's name and time, and whether a request of that call has come. Raises StoreDown.

        With `close`, none that comes later runs. The name is read last, so that a loss of entries shows.
        """
        keys = CallKeys(CallHeaders("", "", call_id, "", _NO_INDEX, ""))
        if close:
            is_entered = yield from self._close(keys)
            now, name = yield from use_store(lambda store: (store.clock(), store.identity()))
        else:
            # As one step, since each step costs two switches between threads.
            entry, now, name = yield from use_store(
                lambda store: (store.peek(keys.key), store.clock(), store.identity())
            )
            is_entered = entry is not None and not keys.is_same_request(entry)
        return {"ledger": name, "time": now, "entered": is_entered}

    def _close(self, keys: CallKeys) -> Flow[bool]:
        """Takes a call's id unless a request of the call has come, and returns whether one has."""
        try:
            entry = yield from _insert(keys)
            if entry is None:
                yield from self.finish(keys, refusal(409, "conflict", "The call was closed."), refused=True)
        except Forgotten:
            return True
        finally:
            keys.is_running = False
        return entry is not None and not keys.is_same_request(entry)

    def finish(self, keys: CallKeys, answer: Answer, *, refused: bool) -> Flow[None]:
        """Stores the answer. `refused` says that nothing was written, so that the entry may soon go."""
        encrypted = keys.encrypt(answer)
        with suppress(StoreDown):  # the store keeps trying
            yield from use_store(lambda store: store.finish(keys.key, encrypted, refused), however_late=True)
            if refused:
                self._refusals.append(keys.key)
                if len(self._refusals) > _KEPT_REFUSALS:
                    oldest = self._refusals.popleft()
                    yield from use_store(lambda store: store.forget(oldest))

    def summary_of_write(self, headers: CallHeaders) -> Flow[WriteSummary | None]:
        """Returns what a write stored for the requests that follow its redirect. Raises StoreDown."""
        keys = CallKeys(replace(headers, hop=0))
        stored = keys.decrypt((yield from peek(keys)))
        return stored.answer.summary if stored else None

    def is_recorded(self, headers: CallHeaders) -> Flow[bool]:
        """Returns whether a worker has recorded this very call, or is about to. Raises StoreDown."""
        keys = CallKeys(headers)
        entry = yield from peek(keys)
        if entry is None or not keys.is_same_call(entry) or _crashed(entry):
            return False
        stored = keys.decrypt(entry)
        return not (stored and "open" in stored.answer.flags)

    def store_landing(self, headers: CallHeaders, answer: Answer) -> Flow[None]:
        """Stores the page that a write redirected to, since a duplicate is given the whole result."""
        keys = CallKeys(headers)
        with suppress(StoreDown, Forgotten, OtherLedger):
            try:
                # Anyone can say that they follow a redirect, so there must be a write that made one.
                summary = yield from self.summary_of_write(headers)
                if summary and not (yield from _insert(keys)):
                    yield from self.finish(keys, answer, refused=not summary["reached"])
            finally:
                keys.is_running = False

    def may_compare(self, keys: CallKeys, tool: Tool | None) -> Flow[bool]:
        """Returns False once a call with a secret has been compared too often.

        Browser storage has the call's id. Without a limit, its holder could try passwords against the ledger.
        """
        if tool is None or not tool.sensitive:
            return True
        try:
            name = f"compare {keys.key.hex()}"
            count, _ = yield from use_store(lambda store: store.count(name, _COMPARISON_SECONDS))
        except StoreDown:
            return True
        return count <= _MAX_COMPARISONS

    def _await_first(self, keys: CallKeys, entry: Entry, tool: Tool | None) -> Flow[Replay]:
        """Waits for the request that inserted the entry, and returns its answer or why there is none."""
        matches, same_call = keys.is_same_request(entry), keys.is_same_call(entry)
        if not (yield from self.may_compare(keys, tool)):
            return Replay(
                _unknown("conflict", "This call has been repeated too often."),
                is_recorded_elsewhere=same_call,
            )
        timeout = _timeout(tool)
        arrived = time.monotonic()
        waited, pause = 0.0, 0.01
        while matches and not entry.finished and not _crashed(entry) and waited < timeout:
            yield Sleep(pause)
            pause = min(pause * 2, 0.2)
            with suppress(StoreDown):
                entry = (yield from peek(keys)) or entry
            waited = time.monotonic() - arrived

        if not matches:
            answer = _unknown("conflict", "This call id was first used for another request.", "mismatch")
        elif entry.finished:
            answer = self._stored(keys, entry, same_call, tool)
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
        return Replay(
            answer, is_recorded_elsewhere=(same_call and not _crashed(entry)) or "mismatch" in answer.flags
        )

    def _stored(self, keys: CallKeys, entry: Entry, same_call: bool, tool: Tool | None) -> Answer:
        stored = keys.decrypt(entry)
        if stored is None:
            return _unknown("unavailable", "The call's answer has expired.")
        answer, first = stored
        if first is None:  # stored by a release that did not note the visitor
            if same_call:
                return answer
        elif changed := changes_before_replay(
            first, answer.headers, keys.visitor, self._settings, same_call=same_call
        ):
            if answer.code == "unauthenticated" and not same_call:
                # The site asked for a sign-in and one has followed, so the script sends the call anew.
                return _unknown("conflict", "This call id was first used before a sign-in.", "mismatch")
            log_changed_credentials(tool.name if tool else "a tool", changed)
        else:
            answer.headers = replayed_headers(first, answer.headers, keys.visitor)
            return answer
        return _unknown("conflict", "An equal call was made in this browser before the session changed.")


def peek(keys: CallKeys) -> Flow[Entry | None]:
    return use_store(lambda store: store.peek(keys.key))


def _insert(keys: CallKeys) -> Flow[Entry | None]:
    return use_store(lambda store: store.insert(keys))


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


def _timeout(tool: Tool | None) -> float:
    return tool.timeout if tool else DEFAULT_TIMEOUT


def _crashed(entry: Entry) -> bool:
    return not entry.finished and entry.quiet_seconds > CRASH_SECONDS


def _forgotten(keys: CallKeys) -> Replay:
    return Replay(
        _ended(_unknown("unavailable", "The site no longer knows whether this call ran."), keys.age)
    )


def _unknown(code: Code, reason: str, *flags: Flag) -> Answer:
    answer = failure(409, code, "unknown", f"{reason} {CHECK_FIRST}", *flags)
    answer.refused_by = "sdk"
    return answer


def _ended(answer: Answer, seconds_before_request: float) -> Answer:
    """Tells the script when the first run stopped. Only a read made since then shows what that run did."""
    answer.headers.append((b"webmcp-ended", b"%d" % (seconds_before_request * 1000)))
    return answer
