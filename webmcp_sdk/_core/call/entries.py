"""What the ledger knows of a call, whichever database holds it."""

from dataclasses import dataclass

# The script stops reusing a call id well within this time.
RETENTION_SECONDS = 3600


class Forgotten(Exception):
    """The store lost its data after this call was first sent, so it cannot tell whether the call ran."""


class OtherLedger(Exception):
    """The call belongs to another ledger, or to this one before it lost data. It may have run there."""


@dataclass(frozen=True, slots=True)
class Entry:
    claim: bytes
    quiet_seconds: float  # since its worker last showed that it was alive, or finished
    finished: bool
    answer: bytes | None
