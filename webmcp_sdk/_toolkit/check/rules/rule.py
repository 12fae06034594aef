"""A rule is a function from the facts to problems, with a name, a severity and a fix."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from webmcp_sdk._toolkit.check.facts import Inspection

Severity = Literal["error", "warning", "info"]


@dataclass(frozen=True)
class Problem:
    message: str
    tool: str | None = None
    page: str | None = None


Problems = Iterator[Problem]


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity
    fix: str
    find: Callable[[Inspection], Problems]

    @property
    def summary(self) -> str:
        """What the rule finds: the first line of its function's docstring."""
        return (self.find.__doc__ or "").partition("\n")[0]


def rule(severity: Severity, fix: str) -> Callable[[Callable[[Inspection], Problems]], Rule]:
    """Makes a rule of a function. The function's name, with hyphens, is the rule's."""
    return lambda find: Rule(find.__name__.replace("_", "-"), severity, fix, find)
