"""Derives a call's keys in the ledger from its id, and encrypts its answer.

The store sees neither call ids nor arguments. An entry's key, and the key that encrypts its answer, both
derive from the call id, so only the holder of that id can find or read the answer.
"""

import hashlib
import json
import os
import struct
from contextlib import suppress
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from webmcp_sdk._core.answer import Answer, compact
from webmcp_sdk._core.call.entries import Entry
from webmcp_sdk._core.call_headers import CallHeaders
from webmcp_sdk._core.credentials import Credential, Visitor

_STAMP = struct.Struct("!16sI8s")  # the request's fingerprint, the call's index, and a nonce
_NONCE_BYTES = 12
# The version of a stored answer is its associated data, which version 1 did not have. A release that does not
# know a version fails to decrypt it, and answers `unknown`. So releases can share a store.
_VERSION = b"3"
_READABLE_VERSIONS = (_VERSION, b"2", None)


class Stored(NamedTuple):
    answer: Answer
    visitor: Visitor | None  # version 1 did not say whose the answer is


class CallKeys:
    """The keys that find and encrypt one request's ledger entry.

    Args:
        identity: What the request asks for. Equal requests have the same.
    """

    def __init__(self, headers: CallHeaders, identity: bytes = b"", visitor: Visitor | None = None) -> None:
        material = hashlib.sha512(f"{headers.call_id}/{headers.hop}".encode()).digest()
        self.key = material[:16]
        self._cipher = AESGCM(material[16:48])
        self._fingerprint = hashlib.blake2b(identity, key=material[48:], digest_size=16).digest()
        self._index = headers.index
        self.age = headers.age or 0
        self.ledger, self.ledger_time = headers.ledger, headers.ledger_time
        self.visitor = visitor or {}
        self.is_running = True  # once the entry is inserted, the store sends heartbeats until this is unset

    def new_stamp(self) -> bytes:
        """Returns what a new entry holds about its request."""
        return _STAMP.pack(self._fingerprint, self._index, os.urandom(8))

    def is_same_request(self, entry: Entry) -> bool:
        """True if the entry is for the same tool and arguments."""
        return bool(_STAMP.unpack(entry.stamp)[0] == self._fingerprint)

    def is_same_call(self, entry: Entry) -> bool:
        """True for a retry by the script or the browser. The agent's own repeat has another index."""
        return bool(_STAMP.unpack(entry.stamp)[1] == self._index)

    def encrypt(self, answer: Answer) -> bytes:
        headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in answer.headers]
        head: list[object] = [answer.status, answer.outcome, answer.code, answer.flags, headers]
        head += [self.visitor, answer.for_page, answer.summary]
        nonce, plain = os.urandom(_NONCE_BYTES), f"{compact(head)}\n{answer.text}".encode("utf-8", "replace")
        return nonce + self._cipher.encrypt(nonce, plain, _VERSION)

    def decrypt(self, entry: Entry | None) -> Stored | None:
        """Returns an entry's answer, or None if it has none that this release can read."""
        if entry is None or not entry.answer:
            return None
        nonce, encrypted = entry.answer[:_NONCE_BYTES], entry.answer[_NONCE_BYTES:]
        for version in _READABLE_VERSIONS:
            with suppress(InvalidTag):
                return _parse(self._cipher.decrypt(nonce, encrypted, version).decode(), version)
        return None


def _parse(plain: str, version: bytes | None) -> Stored:
    head, _, text = plain.partition("\n")
    status, outcome, code, flags, headers, *rest = json.loads(head)
    if version is None:
        headers, rest = [("set-cookie", cookie) for cookie in headers], [None] * 3
    pairs = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
    answer = Answer(status, text, outcome, code, tuple(flags), pairs)
    visitor, answer.for_page, answer.summary = rest
    # Version 2 had a third item for each credential.
    return Stored(answer, visitor and {name: Credential(*kept[:2]) for name, kept in visitor.items()})


def identity_from_digest(headers: CallHeaders) -> bytes:
    """Returns what the ledger compares for a request that brings a digest of its arguments and files."""
    return f"{headers.tool} {headers.digest}".encode()
