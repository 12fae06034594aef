"""Defines the interface that a database must implement to serve as the store.

Every method blocks, is atomic across processes, and may be called from any thread or greenlet.

A database records its format's version: SQLite in `PRAGMA user_version`, and Redis in the key
`webmcp:format`. One with a newer version is left untouched, and counts as down. SQLite applies the limits
below only while it is in use, every 200 writes or 10 seconds in each worker, so it can overshoot by that
much, and an idle site keeps its last entries.

A refused call's entry is removed early, and a delayed copy of that call must still not run. A note for each
such call would let anyone fill the store, so calls share a fixed number of notes. A note is a counter that
expires when the latest entry removed under it would have. A request says when its call began, and does not
run if its note is from an entry made since. That stops another call only if refusals are both made and
removed while it is on its way, and one of them shares its note.
"""

from collections.abc import Collection
from typing import Protocol
from zlib import crc32

from webmcp_sdk._core.call.entries import Entry

FORMAT_VERSION = 1

# An entry is never dropped early, since its write could then run again. A full store refuses new ones.
MAX_CALLS = 1_000_000
MAX_COUNTERS = 200_000
# Answers are large, so the oldest give way. Their entries stay.
MAX_ANSWER_BYTES = 64_000_000
_REMOVAL_NOTES = 1024


def removal_note(key: bytes) -> bytes:
    """Returns the key of the counter that notes the removal of this call's entry."""
    return (crc32(key) % _REMOVAL_NOTES).to_bytes(2)


class StoreFull(Exception):
    pass


class Backend(Protocol):
    threads: int  # how many callers it can serve at once
    needs_start: bool

    def start(self) -> None: ...

    def identity(self) -> str:
        """Returns a name that all who share this ledger agree on. It changes if the ledger loses data."""

    def clock(self) -> int:
        """Returns the time by which entries are dated, in milliseconds."""

    def insert(
        self, key: bytes, stamp: bytes, ledger: str | None = None, began: int | None = None
    ) -> Entry | None:
        """Adds an entry and returns None, or returns the entry that was there first.

        Raises OtherLedger if `ledger` is given and is not this identity, or Forgotten if the entry was lost.
        It also raises Forgotten if one may have been made and removed since `began`, a time from `clock`.
        """

    def peek(self, key: bytes) -> Entry | None:
        """Returns an entry. It stores nothing, and creates no ledger."""

    def finish(self, key: bytes, answer: bytes, refused: bool = False) -> None:
        """Stores an answer. A refusal takes no room from others, but its caller must `forget` it soon."""

    def forget(self, key: bytes) -> None:
        """Removes a call that never ran, and notes that."""

    def keep_alive(self, keys: Collection[bytes]) -> None: ...

    def count(self, key: bytes, seconds: int) -> tuple[int, float]:
        """Adds one to a counter that lives for `seconds`. Returns its value and its seconds left."""
