"""What one run's attempts add up to."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from webmcp_sdk._toolkit.agents.runfile import Attempt, Run

Z_95 = statistics.NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Figures:
    """Medians are over the attempts that count, failures included. None is unknown."""

    solved: int
    tasks: int
    passed: int
    attempts: int
    success: float | None
    interval: tuple[float, float] | None
    cost: float | None
    tokens: float | None
    seconds: float | None
    turns: float | None
    calls: int
    tool_errors: int
    infrastructure: int


def figures(attempts: list[Attempt]) -> Figures:
    valid = [attempt for attempt in attempts if attempt.counts]
    passed = sum(attempt.verdict == "passed" for attempt in valid)
    tasks = by_task(valid)
    calls = [call for attempt in valid for turn in attempt.transcript for call in turn.calls]
    return Figures(
        solved=sum(map(is_solved, tasks.values())),
        tasks=len(tasks),
        passed=passed,
        attempts=len(valid),
        success=passed / len(valid) if valid else None,
        interval=wilson(passed, len(valid)) if valid else None,
        cost=median(attempt.cost for attempt in valid),
        tokens=median(attempt.tokens.total for attempt in valid if attempt.tokens),
        seconds=median(attempt.seconds for attempt in valid),
        turns=median(len(attempt.transcript) for attempt in valid),
        calls=len(calls),
        tool_errors=sum(call.error is not None for call in calls),
        infrastructure=sum(attempt.verdict == "infrastructure" for attempt in attempts),
    )


def by_task(attempts: Iterable[Attempt]) -> dict[str, list[Attempt]]:
    """Returns the attempts that count, under their task's id."""
    tasks = defaultdict(list)
    for attempt in attempts:
        if attempt.counts:
            tasks[attempt.task].append(attempt)
    return dict(tasks)


def is_solved(attempts: list[Attempt]) -> bool:
    """Returns whether a strict majority passed: 2 of 3 and 1 of 1, but not 1 of 2."""
    return 2 * sum(attempt.verdict == "passed" for attempt in attempts) > len(attempts)


def median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.median(known) if known else None


def wilson(passed: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval, which stays honest at 0% and 100%."""
    centre = passed + Z_95**2 / 2
    spread = Z_95 * math.sqrt(passed * (total - passed) / total + Z_95**2 / 4)
    scale = total + Z_95**2
    return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)


def names(runs: list[Run]) -> list[str]:
    """Returns a name for each run, with its file added where two would be the same."""
    plain = [f"{run.setup.label or run.setup.model} · {run.setup.interface}" for run in runs]
    return [
        name if plain.count(name) == 1 else f"{name} ({run.path})"
        for name, run in zip(plain, runs, strict=True)
    ]
