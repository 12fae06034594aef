"""What the core asks a driver to do. A flow is a generator: it yields a step, and is sent the step's value.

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
    """Call a method of the `Store`, by name. It may raise `StoreDown`."""

    method: str
    arguments: tuple[Any, ...] = ()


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
    pass
