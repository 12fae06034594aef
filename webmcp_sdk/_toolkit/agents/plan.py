"""From the command's options to a run file: a new one, or an old one that was set up the same way."""

import hashlib
import json
import platform
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.agents import providers
from webmcp_sdk._toolkit.agents.loop import INSTRUCTIONS
from webmcp_sdk._toolkit.agents.runfile import InterfaceName, Prices, Run, Setup
from webmcp_sdk._toolkit.conformance.suite import Options
from webmcp_sdk._toolkit.conformance.tasks import Task, TaskFile

# A task's budget counts tool calls, and one call does the work of several clicks.
PAGE_TURNS_PER_CALL = 3


@dataclass(frozen=True)
class Plan:
    where: Options
    model: str
    base_url: str | None
    interface: InterfaceName
    settings: dict[str, Any]
    prices: Prices | None
    attempts: int
    turns: int | None
    time_cap: float
    budget: float | None
    label: str | None
    out: Path | None
    resume: bool

    def __post_init__(self) -> None:
        if self.budget is not None and self.prices is None:
            raise CannotRun(f"--budget needs prices, and those of {self.model} are not known: pass --prices.")
        if self.path.exists() and not self.resume:
            raise CannotRun(f"{self.path} exists: continue it with --resume, or choose another --out.")

    @property
    def path(self) -> Path:
        name = re.sub(r"[^\w.-]+", "-", self.label or self.model.partition(":")[2])
        return self.out or Path("runs", f"{name}-{self.interface}.jsonl")

    def budgeted(self, task: Task) -> Task:
        factor = 1 if self.interface == "webmcp" else PAGE_TURNS_PER_CALL
        return replace(task, budget=self.turns or factor * task.budget)

    def open_run(self, files: Mapping[str, TaskFile], chromium_version: str) -> Run:
        setup = self._setup(files, chromium_version)
        if not self.path.exists():
            return Run.create(self.path, setup)
        run = Run.read(self.path)
        for key in Setup.model_fields:
            part = "model_settings" if key == "settings" else key
            if key != "started" and (then := getattr(run.setup, part)) != (now := getattr(setup, part)):
                raise CannotRun(
                    f"{self.path} was started with another value of {key} ({_change(then, now)}): "
                    "repeat its options, or start afresh with another --out."
                )
        return run

    def _setup(self, files: Mapping[str, TaskFile], chromium_version: str) -> Setup:
        libraries = {name: version(name) for name in ("webmcp-sdk", "pydantic-ai-slim", "playwright")}
        others = {"chromium": chromium_version, "python": platform.python_version()}
        return Setup(
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            label=self.label,
            model=self.model,
            base_url=providers.public_address(self.base_url),
            interface=self.interface,
            settings=self.settings,
            prices=self.prices,
            url=providers.public_address(self.where.url),
            seed=self.where.seed,
            scale=self.where.scale,
            tasks={task.id: _task_digest(file, task) for file in files.values() for task in file.tasks},
            attempts=self.attempts,
            turns=self.turns,
            time_cap=self.time_cap,
            versions=libraries | others | {"prompt": _digest(INSTRUCTIONS)},
        )


def _task_digest(file: TaskFile, task: Task) -> str:
    """Returns a digest of what a model is asked and judged by. Scripts and walks have no part in that."""
    start = task.start or file.start
    return _digest([task.prompt, task.inputs, task.expect, task.budget, start, file.facts, file.ignore])


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:12]


def _change(then: Any, now: Any) -> str:
    if isinstance(then, dict):
        key = next(key for key in then | now if then.get(key) != now.get(key))
        return f"{key}: {_change(then.get(key), now.get(key))}"
    return f"{then} then, {now} now"
