"""The words in which sample journeys are written."""

from collections.abc import Callable
from typing import Any, NamedTuple

Facts = dict[str, Any]
Result = dict[str, Any]


class Step(NamedTuple):
    tool: str
    arguments: dict[str, Any]


class Journey(NamedTuple):
    """What `times` agents each do, from the site's start page.

    A step that depends on the result before it is a function of that result.
    """

    times: int
    steps: list[Step | Callable[[Result], Step]]


def call(tool: str, /, **arguments: Any) -> Step:
    return Step(tool, {name: value for name, value in arguments.items() if value is not None})


def missing(need: str) -> Step:
    return call("report_missing_capability", need=need)
