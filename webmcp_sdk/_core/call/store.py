"""Defines the interface of the store that a site's workers share."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from webmcp_sdk._core.call.entries import Entry
from webmcp_sdk._core.call.keys import CallKeys
from webmcp_sdk._core.steps import Flow, UseStore

T = TypeVar("T")


class Store(Protocol):
    """Holds the ledger's entries, and counters. Every method blocks, and may raise StoreDown."""

    def identity(self) -> str:
        """Returns the ledger's name, which changes if it loses data."""

    def clock(self) -> int:
        """Returns the time by which entries are dated, in milliseconds."""

    def insert(self, keys: CallKeys) -> Entry | None:
        """Adds an entry and returns None, or returns the entry that was there first.

        Raises OtherLedger or Forgotten if the call may have an entry that this store lacks.
        """

    def peek(self, key: bytes) -> Entry | None:
        """Returns an entry, and stores nothing."""

    def finish(self, key: bytes, answer: bytes, refused: bool) -> None:
        """Stores a call's encrypted answer. If that fails, it goes on trying in the background."""

    def forget(self, key: bytes) -> None:
        """Removes the entry of a call that never ran. `insert` then raises Forgotten for a copy of it."""

    def count(self, name: str, seconds: int, is_optional: bool = False) -> tuple[int, float]:
        """Adds one to a counter that lives for `seconds`, and returns its value and its seconds left.

        With `is_optional`, it does not wait for a store that has just failed.
        """


def use_store(operation: Callable[[Store], T], *, however_late: bool = False) -> Flow[T]:
    """Has the driver run `operation` where it may block. Raises StoreDown.

    Args:
        however_late: Run it even after a long wait in the driver's queue.
    """
    value: T = yield UseStore(operation, however_late)
    return value
