"""A request's keys in the ledger, and the sealing of its answer.

The store sees neither call ids nor arguments. An entry's key, and the key that encrypts its answer, both
derive from the call id, so only the holder of that id can find or read the answer.
"""

import hashlib
import json
import os
import struct
import time
from contextlib import suppress

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from webmcp_sdk._core.answer import Answer, compact
from webmcp_sdk._core.call_headers import CallHeaders
from webmcp_sdk._core.credentials import Credential, Visitor

_CLAIM = struct.Struct("!16sI8s")  # the request's fingerprint, the call's index, and a nonce
_NONCE_BYTES = 12
# The version of a sealed answer is its associated data, which version 1 did not have. A release that does not
# know a version fails to decrypt it, and answers `unknown`. So releases can share a store.
_VERSION = b"3"
_READABLE_VERSIONS = (_VERSION, b"2", None)


class Ticket:
    def __init__(self, claim: CallHeaders, identity: bytes = b"", visitor: Visitor | None = None) -> None:
        material = hashlib.sha512(f"{claim.call_id}/{claim.hop}".encode()).digest()
        self.key, self._cipher = material[:16], AESGCM(material[16:48])
        self.fingerprint = hashlib.blake2b(identity, key=material[48:], digest_size=16).digest()
        self.index, self.age, self.ledger = claim.index, claim.age or 0, claim.ledger
        self._arrived = time.monotonic()
        self.visitor = visitor or {}
        self.is_held = True  # the store sends heartbeats for its entry until this is unset

    def age_now(self) -> float:
        """0 for a first request. A later one ages as it waits, or it could seem younger than the store."""
        return self.age and self.age + time.monotonic() - self._arrived

    def new_claim(self) -> bytes:
        return _CLAIM.pack(self.fingerprint, self.index, os.urandom(8))

    def compare(self, claim: bytes) -> tuple[bool, bool]:
        """Whether an entry is for an equal request, and whether for the very same call by the agent."""
        fingerprint, index, _ = _CLAIM.unpack(claim)
        return fingerprint == self.fingerprint, index == self.index

    def seal(self, answer: Answer) -> bytes:
        headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in answer.headers]
        head: list[object] = [answer.status, answer.outcome, answer.code, answer.flags, headers]
        head += [self.visitor, answer.for_page, answer.handover]
        nonce, plain = os.urandom(_NONCE_BYTES), f"{compact(head)}\n{answer.text}".encode("utf-8", "replace")
        return nonce + self._cipher.encrypt(nonce, plain, _VERSION)

    def unseal(self, sealed: bytes | None) -> tuple[Answer, Visitor | None] | None:
        """The answer, and whose it is. Version 1 did not say."""
        for version in _READABLE_VERSIONS if sealed else ():
            assert sealed
            with suppress(InvalidTag):
                plain = self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], version)
                head, _, text = plain.decode().partition("\n")
                status, outcome, code, flags, headers, *rest = json.loads(head)
                if version is None:
                    headers, rest = [("set-cookie", cookie) for cookie in headers], [None] * 3
                pairs = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
                answer = Answer(status, text, outcome, code, tuple(flags), pairs)
                visitor, answer.for_page, answer.handover = rest
                # Version 2 had a third item for each credential.
                return answer, visitor and {name: Credential(*kept[:2]) for name, kept in visitor.items()}
        return None


def identity_from_digest(claim: CallHeaders) -> bytes:
    """What the ledger compares for a request that brings a digest of its arguments and files."""
    return f"{claim.tool} {claim.digest}".encode()
