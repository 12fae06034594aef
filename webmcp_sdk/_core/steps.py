"""Defines the I/O steps that the core asks a driver to perform. A flow is a generator that yields a step, and
is sent its value.

What a step raises is raised at the `yield`.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(slots=True)
class Run:
    """Call a function that may block, or await one that is async: an owner's hook, or heavy parsing."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]


@dataclass(slots=True)
class UseStore:
    """Call a function with the store, where it may block. `use_store` makes this step, and types it."""

    operation: Callable[[Any], Any]
    however_late: bool  # run it even after a long wait in the driver's queue


@dataclass(slots=True)
class Sleep:
    seconds: float


@dataclass(slots=True)
class Later:
    """Perform another flow in about a second. The request does not wait for it."""

    flow: "Flow[None]"


Step = Run | UseStore | Sleep | Later
Flow = Generator[Step, Any, T]


class StoreDown(Exception):
    """The store did not answer, or is full."""
