"""Defines the ledger's entries, the same for SQLite and Redis."""

from dataclasses import dataclass

# The script stops reusing a call id well within this time.
RETENTION_SECONDS = 3600


class Forgotten(Exception):
    """The store has lost this call's entry, so it cannot tell whether the call ran."""


class OtherLedger(Exception):
    """The call belongs to another ledger, or to this one before it lost data. It may have run there."""


@dataclass(frozen=True, slots=True)
class Entry:
    stamp: bytes  # tells which request inserted it. The stores' formats call it `claim`
    quiet_seconds: float  # since its worker last showed that it was alive, or finished
    finished: bool
    answer: bytes | None
