"""Lets each write reach its endpoint at most once, and gives later copies the first answer.

The store sees neither call ids nor arguments. An entry's key, and the key that encrypts its answer, both
derive from the call id, so only the holder of that id can find or read the answer.
"""

import asyncio
import hashlib
import json
import os
import struct
import time
from contextlib import suppress
from dataclasses import dataclass

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from webmcp_sdk._core.call import entries
from webmcp_sdk._core.call.answer import CHECK_FIRST, Answer, Code, Flag, compact, failure, refusal
from webmcp_sdk._core.call.entries import Entry, Forgotten
from webmcp_sdk._core.call.headers import Claim
from webmcp_sdk._drivers.store.store import Store, StoreDown

# A write whose worker has missed its heartbeats for this long was cut off by a crash.
CRASH_SECONDS = 4.0

_CLAIM = struct.Struct("!16sI8s")  # the request's fingerprint, the call's index, and a nonce
_NONCE_BYTES = 12


class Ticket:
    """The keys of one request in the ledger."""

    __slots__ = ("age", "fingerprint", "index", "key", "secret")

    def __init__(self, claim: Claim, identity: bytes) -> None:
        material = hashlib.sha512(f"{claim.call_id}/{claim.hop}".encode()).digest()
        self.key, self.secret = material[:16], material[16:48]
        self.fingerprint = hashlib.blake2b(identity, key=material[48:], digest_size=16).digest()
        self.index, self.age = claim.index, claim.age or 0


@dataclass(frozen=True, slots=True)
class Earlier:
    """The answer for a request that the ledger will not let run."""

    answer: Answer
    observed: bool  # the worker that ran it has emitted this call's span


class Ledger:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def enter(self, ticket: Ticket, age: float, patience: float) -> Earlier | None:
        """None means that this request is the one to run. Raises StoreDown."""
        try:
            if age > entries.RETENTION_SECONDS:
                raise Forgotten
            claim = _CLAIM.pack(ticket.fingerprint, ticket.index, os.urandom(8))
            entry = await self._store.claim(ticket.key, claim, age)
        except Forgotten:
            answer = _unknown("unavailable", "The site no longer knows whether this call ran.")
            return Earlier(_ended(answer, age), observed=False)
        return await self._await_first(ticket, entry, patience) if entry else None

    async def look_up(self, ticket: Ticket, patience: float) -> Earlier | None:
        """As `enter`, for a request that may not run here. None means that no copy ran, or ever will."""
        earlier = await self.enter(ticket, ticket.age, patience)
        if earlier is None:
            # A slower copy may yet reach a worker that still has the old tools.
            message = "The site's tools have changed. List them and call again."
            await self.finish(ticket, refusal(409, "unavailable", message, "stale"))
        return earlier

    async def has_observed(self, claim: Claim) -> bool:
        """Whether a worker ran, or is running, this very call. Raises StoreDown."""
        entry = await self._store.peek(Ticket(claim, b"").key)
        return entry is not None and _CLAIM.unpack(entry.claim)[1] == claim.index and not _crashed(entry)

    async def finish(self, ticket: Ticket, answer: Answer) -> None:
        cookies = [value.decode("latin-1") for name, value in answer.headers if name == b"set-cookie"]
        head = compact([answer.status, answer.outcome, answer.code, answer.flags, cookies])
        nonce = os.urandom(_NONCE_BYTES)
        plain = f"{head}\n{answer.text}".encode("utf-8", "replace")
        await self._store.finish(ticket.key, nonce + AESGCM(ticket.secret).encrypt(nonce, plain, None))

    def abandon(self, ticket: Ticket) -> None:
        self._store.abandon(ticket.key)

    async def _await_first(self, ticket: Ticket, entry: Entry, patience: float) -> Earlier:
        fingerprint, index, _ = _CLAIM.unpack(entry.claim)
        matches, same_call = fingerprint == ticket.fingerprint, index == ticket.index
        arrived = time.monotonic()
        waited, pause = 0.0, 0.01
        while matches and not entry.finished and not _crashed(entry) and waited < patience:
            await asyncio.sleep(pause)
            pause = min(pause * 2, 0.2)
            with suppress(StoreDown):
                entry = await self._store.peek(ticket.key) or entry
            waited = time.monotonic() - arrived

        if not matches:
            answer = _unknown("conflict", "This call id was first used for another request.", "mismatch")
        elif entry.finished:
            answer = _unsealed(ticket, entry.answer) or _unknown(
                "unavailable", "The call's answer has expired."
            )
        elif _crashed(entry):
            answer = _unknown("server_error", "The site stopped in the middle of this call.")
        else:
            answer = _unknown("timeout", "The call is still running.")
        if matches and not same_call:
            answer.flags += ("replay",)
        if entry.finished:
            _ended(answer, entry.quiet_seconds - waited)
        elif _crashed(entry):
            # The worker may have written after its last heartbeat.
            _ended(answer, entry.quiet_seconds - CRASH_SECONDS - waited)
        return Earlier(answer, observed=same_call and not _crashed(entry))


def _crashed(entry: Entry) -> bool:
    return not entry.finished and entry.quiet_seconds > CRASH_SECONDS


def _unknown(code: Code, reason: str, *flags: Flag) -> Answer:
    return failure(409, code, "unknown", f"{reason} {CHECK_FIRST}", *flags)


def _ended(answer: Answer, seconds_before_request: float) -> Answer:
    """Tells the script when the first run stopped. Only a read made since then shows what that run did."""
    answer.headers.append((b"webmcp-ended", b"%d" % (seconds_before_request * 1000)))
    return answer


def _unsealed(ticket: Ticket, sealed: bytes | None) -> Answer | None:
    if sealed is None:
        return None
    try:
        plain = AESGCM(ticket.secret).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)
    except InvalidTag:
        return None
    head, _, text = plain.decode().partition("\n")
    status, outcome, code, flags, cookies = json.loads(head)
    headers = [(b"set-cookie", cookie.encode("latin-1")) for cookie in cookies]
    return Answer(status, text, outcome, code, tuple(flags), headers)
