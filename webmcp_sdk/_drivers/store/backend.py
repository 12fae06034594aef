"""What a database must do for the store.

Every method blocks, is atomic across processes, and may be called from any thread or greenlet.
"""

from collections.abc import Collection
from typing import Protocol

from webmcp_sdk._core.call.entries import Entry

FORMAT_VERSION = 1

# An entry is never dropped early, since its write could then run again. A full store refuses new ones.
MAX_CALLS = 1_000_000
MAX_COUNTERS = 200_000
# Answers are large, so the oldest give way. Their entries stay.
MAX_ANSWER_BYTES = 64_000_000


class StoreFull(Exception):
    pass


class Backend(Protocol):
    threads: int  # how many callers it can serve at once
    needs_start: bool

    def start(self) -> None: ...

    def identity(self) -> str:
        """Equal for all who share this ledger. Another ledger's differs, as does its own after a loss."""

    def claim(self, key: bytes, claim: bytes, age: float, ledger: str | None = None) -> Entry | None:
        """Enter the call and return None, or return the entry that was there first.

        Enters nothing, and raises OtherLedger, if `ledger` is not this identity; or Forgotten, if the
        entry may have been lost. Without `ledger`, that is judged by the call's `age` in seconds.
        """

    def peek(self, key: bytes) -> Entry | None:
        """Stores nothing, and creates no ledger."""

    def finish(self, key: bytes, answer: bytes, refused: bool = False) -> None:
        """A refusal takes no room from other answers. Its caller must `forget` it before long."""

    def forget(self, key: bytes) -> None:
        """Remove a call that never ran."""

    def keep_alive(self, keys: Collection[bytes]) -> None: ...

    def count(self, key: bytes, seconds: int) -> tuple[int, float]:
        """Add one to a counter that lives for `seconds`. Returns its value and its seconds left."""
