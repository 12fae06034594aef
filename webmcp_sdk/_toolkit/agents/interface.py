"""What stands between a model and a tab."""

from dataclasses import dataclass
from typing import Any, Protocol

from webmcp_sdk._toolkit.browser.transcript import Outcome, compact_json


@dataclass(frozen=True)
class Function:
    """Something that the model can call."""

    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Observation:
    """What the model is shown. `error` is a failure's code."""

    text: str
    png: bytes | None = None
    error: str | None = None


class Interface(Protocol):
    async def start(self) -> Observation:
        """Returns what the model sees beside its task."""

    async def functions(self) -> list[Function]:
        """Returns what it can call in the coming turn."""

    async def call(self, name: str, arguments: dict[str, Any]) -> Observation: ...


def failure(code: str, message: str, outcome: Outcome = "not_dispatched") -> Observation:
    """Returns a failure in the shape that the SDK's tools give theirs."""
    return Observation(compact_json({"error": message, "code": code, "outcome": outcome}), error=code)


def unknown_function(name: str, functions: list[Function]) -> Observation:
    choices = ", ".join(function.name for function in functions) or "none"
    return failure("unknown_tool", f"There is no tool {name!r}. The tools are: {choices}.")
