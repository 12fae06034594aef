"""One model with WebMCP on and off, compared task by task."""

import math
from collections import Counter
from dataclasses import dataclass

from webmcp_sdk._toolkit.agents.runfile import Run
from webmcp_sdk._toolkit.board.figures import by_task, figures, is_solved, median

MEASURES = ("turns", "tokens", "cost", "seconds")


@dataclass(frozen=True)
class Pair:
    on: str
    off: str
    tasks: int
    both: int
    only_on: int
    only_off: int
    neither: int
    p_value: float
    ratios: dict[str, float | None]
    """For each measure, the median over tasks of off divided by on."""


def pairs(runs: dict[str, Run]) -> list[Pair]:
    found = (
        _compare(on_name, on, off_name, off)
        for on_name, on in runs.items()
        for off_name, off in runs.items()
        if on.setup.interface == "webmcp" != off.setup.interface and _same_experiment(on, off)
    )
    return [pair for pair in found if pair.tasks]


def _same_experiment(on: Run, off: Run) -> bool:
    return all(getattr(on.setup, key) == getattr(off.setup, key) for key in ("model", "seed", "scale"))


def _compare(on_name: str, on: Run, off_name: str, off: Run) -> Pair:
    with_tools, without = by_task(on.attempts), by_task(off.attempts)
    shared = [
        task
        for task in with_tools
        if task in without and on.setup.tasks.get(task) == off.setup.tasks.get(task)
    ]
    solved = Counter((is_solved(with_tools[task]), is_solved(without[task])) for task in shared)
    sides = [(figures(with_tools[task]), figures(without[task])) for task in shared]
    return Pair(
        on=on_name,
        off=off_name,
        tasks=len(shared),
        both=solved[True, True],
        only_on=solved[True, False],
        only_off=solved[False, True],
        neither=solved[False, False],
        p_value=_sign_test(solved[True, False], solved[False, True]),
        ratios={m: median(_ratio(getattr(b, m), getattr(a, m)) for a, b in sides) for m in MEASURES},
    )


def _ratio(top: float | None, bottom: float | None) -> float | None:
    return top / bottom if top is not None and bottom else None


def _sign_test(wins: int, losses: int) -> float:
    """Returns how often a fair coin would split the tasks that differ at least this unevenly (two-sided)."""
    tail = sum(math.comb(wins + losses, k) for k in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / (1 << (wins + losses)))
