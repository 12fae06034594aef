"""Defines the gate: the part of an adapter that checks a call inside the app's middleware."""

from collections.abc import Callable
from typing import Any, Protocol

from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.steps import Flow, Run


class Gate(Protocol):
    """Checks one request just before its endpoint, when it has its session and its user."""

    @property
    def request(self) -> Any:
        """The framework's request, for the owner's hooks."""

    @property
    def address(self) -> str:
        """The client's."""

    def reaches(self, tool: Tool) -> bool:
        """True if routing gives this request to the tool's own route, and to no other."""

    def condition(self, tool: Tool) -> Callable[[Any], Any]:
        """Returns the tool's `when`, as a function of `request`, plain or async."""


def holds(gate: Gate, tool: Tool) -> Flow[bool]:
    try:
        return tool.when is None or bool((yield Run(gate.condition(tool), (gate.request,))))
    except Exception:
        log_fault("when=%s raised, so its tools are not offered.", getattr(tool.when, "__name__", tool.when))
        return False
