"""Tasks as the runner sees them. `taskfile.load` makes them."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from webmcp_sdk._toolkit.conformance.expressions import Variables, fill, fill_in_order

Step = dict[str, Any]


@dataclass(frozen=True)
class Brief:
    """All that an agent is told. It holds no facts, state or expectations."""

    id: str
    prompt: str
    inputs: dict[str, Any]
    today: str
    budget: int
    script: list[Step]
    walk: list[Step] | None


@dataclass(frozen=True)
class Task:
    id: str
    where: str
    prompt: str
    script: list[Step]
    expect: dict[str, Any]
    walk: list[Step] | None = None
    inputs: dict[str, Any] = field(default_factory=dict)
    start: str | None = None
    budget: int = 12
    tier: str = "answer"
    extra: bool = False

    @property
    def writes(self) -> bool:
        return any(change != "any" for change in self.expect.get("changes", {}).values())

    def brief(self, facts: Any, today: str) -> Brief:
        inputs = fill_in_order(self.inputs, setup_names(facts, today))
        prompt = str(fill(self.prompt, {"today": today, **inputs})).strip()
        return Brief(self.id, prompt, inputs, today, self.budget, self.script, self.walk)


@dataclass(frozen=True)
class TaskFile:
    path: Path
    tasks: list[Task]
    start: str | None = None
    reset: dict[str, Any] | None = None
    state: dict[str, Any] | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    ignore: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def setup_names(facts: Any, today: str) -> Mapping[str, Any]:
    """Returns what inputs, start paths and hooks can name."""
    return {"facts": facts, "today": today, "env": Variables(os.environ)}


def variables_in(templates: Any) -> list[str]:
    """Returns the environment variables that they name."""
    return re.findall(r"\benv(?:\.get)?\W+(\w+)", str(templates))
