"""The run file: JSON Lines, the setup first and then one line for each attempt.

It only ever grows, so an interruption costs at most the attempt in progress.

An attempt's `seconds` run from the loaded page to the answer, and include up to six retries of each request
to the provider. Its `tokens` and `cost` are null if any request's usage is unknown. Listed prices leave out
the surcharges for very long prompts.
"""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError

from webmcp_sdk._core.errors import CannotRun

FORMAT = "webmcp-run"
VERSION = 1

Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
InterfaceName = Literal["webmcp", "structure", "screenshot"]
Ending = Literal[
    "answered", "out_of_turns", "time_cap", "context_full", "stuck", "error", "budget", "interrupted"
]


class Tokens(BaseModel):
    """Four counts that do not overlap."""

    uncached: NonNegativeInt = 0
    cache_read: NonNegativeInt = 0
    cache_write: NonNegativeInt = 0
    output: NonNegativeInt = 0

    @property
    def total(self) -> int:
        return self.uncached + self.cache_read + self.cache_write + self.output

    @classmethod
    def sum(cls, parts: Iterable[Self | None]) -> Self | None:
        """Returns the sum, which is unknown if any part is."""
        counts = dict.fromkeys(cls.model_fields, 0)
        for part in parts:
            if part is None:
                return None
            for kind, count in part:
                counts[kind] += count
        return cls(**counts)


class Prices(BaseModel):
    """US dollars for a million tokens of each kind."""

    uncached: Amount
    cache_read: Amount
    cache_write: Amount
    output: Amount

    def of(self, tokens: Tokens) -> float:
        return float(sum(count * getattr(self, kind) for kind, count in tokens) / 1e6)


class Setup(BaseModel):
    """Everything that was fixed before the first attempt."""

    format: str = FORMAT
    version: Literal[1] = 1
    started: str
    label: str | None = None
    model: str
    base_url: str | None = None
    interface: InterfaceName
    settings: dict[str, Any] = {}
    prices: Prices | None = None
    url: str | None = None
    seed: int | None = None
    scale: int = 1
    tasks: dict[str, str]
    """Each task's id, and a digest of its definition."""
    attempts: PositiveInt
    turns: PositiveInt | None = None
    time_cap: Amount
    versions: dict[str, str] = {}

    @property
    def model_settings(self) -> dict[str, Any]:
        """Those that bear on what the model says, as the number of retries does not."""
        return {key: value for key, value in sorted(self.settings.items()) if key != "max_retries"}


class Call(BaseModel):
    tool: str
    arguments: Any
    result: str
    error: str | None = None
    """The failure's code, or None after a success."""


class Turn(BaseModel):
    """One reply of the model, and what came of it."""

    offered: list[str] = []
    text: str = ""
    calls: list[Call] = []
    tokens: Tokens | None = None
    truncated: bool = False
    """The reply was cut off at the limit of tokens."""


class Attempt(BaseModel):
    task: str
    site: str
    number: PositiveInt
    verdict: Literal["passed", "failed", "infrastructure", "stopped"]
    ending: Ending
    problems: list[str] = []
    seconds: Amount | None = None
    tokens: Tokens | None = None
    cost: Amount | None = None
    prompt: str = ""
    answer: str = ""
    transcript: list[Turn] = []
    truncated: bool = False

    @property
    def counts(self) -> bool:
        """Whether it says something about the model, unlike an outage or a spent budget."""
        return self.verdict in ("passed", "failed")


@dataclass
class Run:
    path: Path
    setup: Setup
    attempts: list[Attempt]

    @classmethod
    def create(cls, path: Path, setup: Setup) -> Self:
        run = cls(path, setup, [])
        run._write(setup, "xb")
        return run

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            lines = path.read_bytes().split(b"\n")
        except OSError as error:
            raise CannotRun(
                f"Cannot read {path} ({error.strerror}): name a file from `webmcp run`."
            ) from None
        _check_format(path, _parse(lines[0]))
        if _parse(lines[-1]) is None:
            lines.pop()  # Empty, or torn by an interruption.
        attempts = [_validate(Attempt, path, n, line) for n, line in enumerate(lines[1:], 2) if line.strip()]
        return cls(path, _validate(Setup, path, 1, lines[0]), attempts)

    def add(self, attempt: Attempt) -> None:
        self._write(attempt, "r+b")
        self.attempts.append(attempt)

    def remaining(self) -> list[tuple[str, int]]:
        """Returns the attempts still to make, round by round, so that a stopped run covers most tasks."""
        done = {(attempt.task, attempt.number) for attempt in self.attempts if attempt.counts}
        planned = ((task, n) for n in range(1, self.setup.attempts + 1) for task in self.setup.tasks)
        return [pair for pair in planned if pair not in done]

    def spent(self) -> float | None:
        """Dollars for all usage that was reported, in attempts that do not count as well."""
        if self.setup.prices is None:
            return None
        turns = (turn for attempt in self.attempts for turn in attempt.transcript)
        return sum(self.setup.prices.of(turn.tokens) for turn in turns if turn.tokens)

    def _write(self, record: BaseModel, mode: Literal["xb", "r+b"]) -> None:
        line = json.dumps(record.model_dump(), separators=(",", ":")).encode() + b"\n"
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open(mode) as file:
                if mode == "r+b" and (tail := file.read().rpartition(b"\n")[2]):
                    if _parse(tail) is None:
                        file.truncate(file.seek(-len(tail), os.SEEK_END))
                    else:
                        line = b"\n" + line
                file.write(line)
        except OSError as error:
            raise CannotRun(f"Cannot write {self.path} ({error.strerror}): choose another --out.") from None


def _parse(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        return None


def _check_format(path: Path, head: Any) -> None:
    if not isinstance(head, dict) or head.get("format") != FORMAT:
        raise CannotRun(f"{path} is not a run file: name one that `webmcp run` wrote, as it wrote it.")
    if isinstance(version := head.get("version"), int) and version > VERSION:
        raise CannotRun(
            f"{path} has version {version}, and this release reads {VERSION}: upgrade webmcp-sdk."
        )


Record = TypeVar("Record", bound=BaseModel)


def _validate(kind: type[Record], path: Path, number: int, line: bytes) -> Record:
    try:
        return kind.model_validate(_parse(line))
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}" if first["loc"] else "not a JSON object"
        fix = "restore the file" if number == 1 else "delete that line, and `webmcp run --resume` redoes it"
        raise CannotRun(f"{path}, line {number} is damaged ({cause}): {fix}.") from None
