"""Runs a write at most once, however the test repeats it, as the script's once.js does."""

import hashlib
import json
import re
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import httpx

from webmcp_sdk._core.answer import CHECK_FIRST
from webmcp_sdk._core.publish.catalog import LEDGER_PATH, SDK_PREFIX
from webmcp_sdk._toolkit.testing.arguments import Definition, NotDispatched, defaults_of
from webmcp_sdk._toolkit.testing.sending import NoAnswer, Sender

Result = dict[str, Any]

_GUARD_SECONDS = 600
_UNFINISHED_SECONDS = 3000
_REPEAT_SCHEMA = {
    "type": "integer",
    "minimum": 1,
    "description": "Only if the user wants an identical call again: 2 for the second, 3 for the third.",
}
_WITHDRAWN = "Not available now. The same arguments as before give the result of the earlier call."


@dataclass
class WriteCall:
    """One call of a tool that goes through the ledger."""

    tool: Definition
    values: dict[str, Any]
    files: object
    count: int  # its `repeat`, or 1
    url: str
    page: str
    confirm: Callable[[], None]  # raises NotDispatched
    # Builds the request and sends it. The flag allows a request without the tool's form.
    send: Callable[[Sender, bool], Result]
    started: float = field(default_factory=time.monotonic)

    @property
    def key(self) -> str:
        content = [self.tool["name"], _compared_values(self.tool, self.values), self.files]
        text = json.dumps(content, sort_keys=True, default=_hash_of_file)
        return hashlib.sha256(text.encode()).hexdigest()

    def digest(self, call_id: str) -> str:
        return hashlib.sha256((call_id + self.key).encode()).hexdigest()


@dataclass
class _Write:
    tool: Definition
    key: str
    count: int
    id: str
    ledger: str | None
    ledger_time: int | None
    started: float
    sent: float
    finished: float | None = None  # when it gave a result that is no error

    @property
    def is_recent(self) -> bool:
        if self.finished is None:
            return time.monotonic() - self.sent < _UNFINISHED_SECONDS
        return time.monotonic() - self.finished < _GUARD_SECONDS


class Repeats:
    """One visitor's recent writes."""

    def __init__(self, http: Any) -> None:
        self._http = http
        self._writes: dict[str, _Write] = {}  # by id, oldest first
        self._turns: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._offered: set[str] = set()  # the tools whose schema has gained `repeat`
        self._last_read = 0.0

    def offered_arguments(self, tool: Definition) -> dict[str, Any]:
        return {_repeat_name(tool): dict(_REPEAT_SCHEMA)} if tool["name"] in self._offered else {}

    def withdrawn_tools(self, offered: list[Definition]) -> list[Definition]:
        """Returns the consequential tools that their own write has withdrawn.

        They stay listed for its repeat.
        """
        names = {tool["name"] for tool in offered}
        latest = {
            write.tool["name"]: write
            for write in self._recent()
            if "consequentialHint" in write.tool["annotations"] and "perVisitor" not in write.tool
        }
        return [
            {**deepcopy(write.tool), "description": _WITHDRAWN, "withdrawn": True}
            for name, write in latest.items()
            if name not in names
            and self._look_up(write, "POST", LEDGER_PATH).get("verdict") != "other_visitor"
        ]

    def note_other_call(self, tool: Definition, started: float, result: Result) -> None:
        """Notes the end of a read, or of a write that skips the ledger."""
        if tool["annotations"]["readOnlyHint"]:
            if not result.get("isError"):
                self._last_read = started
        elif not _is_refused(result) and not tool["path"].startswith(SDK_PREFIX):
            self._forget(lambda other: other.finished is not None and other.finished <= started)

    def run(self, call: WriteCall, call_id: str) -> Result:
        """Raises NotDispatched."""
        key = call.key
        with self._turns[key]:
            equal = [write for write in self._recent() if write.key == key and write.count >= call.count]
            if equal and equal[-1].finished is not None:
                self._refuse_duplicate(call, equal[-1])
            elif equal and (result := self._send_again(call, equal[-1])) is not None:
                return result
            if call.tool.get("withdrawn"):
                message = f"{call.tool['name']} is not offered right now. List the tools again."
                raise NotDispatched("unavailable", message)
            call.confirm()
            return self._send_new(call, call_id)

    def _send_new(self, call: WriteCall, call_id: str) -> Result:
        sender = Sender(self._http, call_id, digest=call.digest(call_id))
        try:
            state = sender.ask_ledger()
        except NoAnswer as problem:
            raise NotDispatched(problem.code, str(problem)) from None
        sender.ledger, sender.ledger_time = state["ledger"], state.get("time")
        write = _Write(
            call.tool,
            call.key,
            call.count,
            call_id,
            sender.ledger,
            sender.ledger_time,
            call.started,
            time.monotonic(),
        )
        result = call.send(sender, False)
        self._note_result(write, result)
        return result

    def _send_again(self, call: WriteCall, write: _Write) -> Result | None:
        """Repeats a call whose outcome is unknown. None means that it must run as a new write after all."""
        sender = Sender(self._http, write.id, write.ledger, call.digest(write.id), first_sent=write.sent)
        sender.ledger_time = write.ledger_time
        is_entered = bool(sender.is_entered())
        try:
            if not is_entered:
                call.confirm()
            result = call.send(sender, is_entered)
        except NotDispatched as problem:
            error = f"{problem} An equal call was sent before. {CHECK_FIRST}"
            return {"isError": True, "error": error, "code": problem.code, "outcome": "unknown"}
        if _is_unknown(result):
            if "mismatch" in sender.flags or (sender.ended is not None and self._last_read >= sender.ended):
                del self._writes[write.id]
                return None
            if result["code"] == "conflict":
                result["error"] += f" Only if it has not, add {self._offer_repeat(write)}."
        self._note_result(write, result)
        return result | {"replayed": True} if "replay" in sender.flags else result

    def _note_result(self, write: _Write, result: Result) -> None:
        if _is_refused(result):
            self._writes.pop(write.id, None)
            return
        if not result.get("isError"):
            write.finished = time.monotonic()
            self._forget(lambda other: other.key == write.key)
        self._forget(
            lambda other: other.key != write.key and (other.finished or write.started) < write.started
        )
        self._writes[write.id] = write

    def _refuse_duplicate(self, call: WriteCall, write: _Write) -> None:
        """Raises NotDispatched, unless the visitor has changed."""
        assert write.finished is not None
        question = (write, call.tool["method"], call.url, call.digest(write.id))
        found = self._look_up(*question)
        if found.get("verdict") == "other_visitor" and call.started > write.finished:
            # Some sites encrypt the session anew for every page. There, a changed cookie shows nothing.
            with suppress(httpx.HTTPError):
                self._http.get(call.page)
            changes, found = set(found["changes"]), self._look_up(*question)
            if changes.intersection(found.get("changes", ())):
                return
        earlier = {"earlier": found["earlier"]} if "earlier" in found else {}
        fate = (
            "its result is in `earlier`" if earlier else "it did not fail. Its result cannot be shown again"
        )
        raise Duplicate(
            f"An identical call was sent {round(time.monotonic() - write.sent)} s ago, and {fate}. "
            f"Only if the user wants another, add {self._offer_repeat(write)}.",
            earlier,
        )

    def _look_up(self, write: _Write, method: str, url: str, digest: str = "") -> Result:
        """Returns the ledger's verdict on a call and an earlier write, or nothing if it cannot be had."""
        sender = Sender(self._http, secrets.token_hex(16))
        question = {"Tool": write.tool["name"], "Call": sender.call_id, "Lookup": write.id}
        question |= {"Ledger": write.ledger, "Digest": digest}
        try:
            sender.ask_ledger()  # shows that the SDK is there, so the next request cannot reach the endpoint
            return sender.ask(
                method, url, {f"WebMCP-{name}": value for name, value in question.items() if value}
            )
        except NoAnswer:
            return {}

    def _offer_repeat(self, write: _Write) -> str:
        self._offered.add(write.tool["name"])
        return f'"{_repeat_name(write.tool)}": {write.count + 1}'

    def _recent(self) -> list[_Write]:
        self._forget(lambda write: not write.is_recent)
        return list(self._writes.values())

    def _forget(self, applies: Callable[[_Write], bool]) -> None:
        for write in filter(applies, list(self._writes.values())):
            self._writes.pop(write.id, None)


class Duplicate(NotDispatched):
    def __init__(self, error: str, more: Result) -> None:
        super().__init__("duplicate", error)
        self.more = more  # for the result, and not for the report


def take_repeat(tool: Definition, arguments: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    """Returns the call's `repeat`, or 1, and its other arguments."""
    name, others = _repeat_name(tool), dict(arguments)
    count = others.pop(name, None)
    if count is not None and not re.fullmatch(r"[1-9][0-9]{0,8}", str(count)):
        raise NotDispatched(
            "invalid_arguments", f"{name}: takes a count, such as 2 for the second identical call."
        )
    return int(count or 1), others


def _compared_values(tool: Definition, values: dict[str, Any]) -> dict[str, Any]:
    """Drops arguments that equal their default, except in an edit, where leaving one out keeps a value."""
    if tool.get("formPage") or tool.get("lookup") or tool["method"] in ("PUT", "PATCH"):
        return values
    defaults = defaults_of(tool)
    return {name: value for name, value in values.items() if value != defaults.get(name)}


def _repeat_name(tool: Definition) -> str:
    is_taken = "repeat" in tool["inputSchema"]["properties"]
    return "webmcp_repeat" if is_taken else "repeat"


def _is_unknown(result: Result) -> bool:
    return bool(result.get("isError")) and result.get("outcome") == "unknown"


def _is_refused(result: Result) -> bool:
    return bool(result.get("isError")) and not _is_unknown(result)


def _hash_of_file(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
