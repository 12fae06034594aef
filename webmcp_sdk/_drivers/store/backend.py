"""What a database must do for the store. Every method blocks, and is atomic across processes."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

FORMAT_VERSION = 1

# The script stops reusing a call id well within this time.
RETENTION_SECONDS = 3600
# An entry is never dropped early, since its write could then run again. A full store refuses new ones.
MAX_CALLS = 1_000_000
MAX_COUNTERS = 200_000
# Answers are large, so the oldest give way. Their entries stay.
MAX_ANSWER_BYTES = 64_000_000


class StoreFull(Exception):
    pass


class Forgotten(Exception):
    """The store lost its data after this call was first sent, so it cannot tell whether the call ran."""


@dataclass(frozen=True, slots=True)
class Entry:
    claim: bytes
    quiet_seconds: float  # since its worker last showed that it was alive, or finished
    finished: bool
    answer: bytes | None


class Backend(Protocol):
    threads: int  # how many may call it at once
    needs_start: bool

    def start(self) -> None: ...

    def claim(self, key: bytes, claim: bytes, age: float) -> Entry | None:
        """Enter the call and return None, or return the entry that was there first."""

    def peek(self, key: bytes) -> Entry | None: ...

    def finish(self, key: bytes, answer: bytes) -> None: ...

    def keep_alive(self, keys: Collection[bytes]) -> None: ...

    def count(self, key: bytes, seconds: int) -> tuple[int, float]:
        """Add one to a counter that lives for `seconds`. Returns its value and its seconds left."""
