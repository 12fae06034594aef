"""Reasons not to take a board at face value."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from webmcp_sdk._toolkit.agents.runfile import Run, Setup

CONDITIONS: dict[str, Callable[[Setup], Any]] = {
    "sites": lambda setup: setup.url or "the golden sites",
    "seeds": lambda setup: setup.seed or "default",
    "scales": lambda setup: setup.scale,
    "attempts for each task": lambda setup: setup.attempts,
    "turn budgets": lambda setup: setup.turns or "each task's own",
    "time caps": lambda setup: f"{setup.time_cap:g} s",
}
MODEL_CONDITIONS: dict[str, Callable[[Setup], Any]] = {
    "settings": lambda setup: setup.model_settings,
    "prices": lambda setup: setup.prices or "unknown",
}


def caveats(runs: dict[str, Run]) -> list[str]:
    return [*_differences(runs), *(line for name, run in runs.items() for line in _gaps(name, run))]


def _differences(runs: dict[str, Run]) -> Iterator[str]:
    setups = {name: run.setup for name, run in runs.items()}
    definitions = [set(setup.tasks.items()) for setup in setups.values()]
    if odd := sorted({task for task, _ in set.union(*definitions) - set.intersection(*definitions)}):
        listed = ", ".join(odd[:6]) + (f" and {len(odd) - 6} more" if len(odd) > 6 else "")
        yield f"Not comparable: some runs lack these tasks, or define them differently: {listed}."
    for what, read in CONDITIONS.items():
        yield from _differing(what, {name: read(setup) for name, setup in setups.items()})
    for part in sorted({part for setup in setups.values() for part in setup.versions}):
        versions = {name: setup.versions[part] for name, setup in setups.items() if part in setup.versions}
        yield from _differing(f"versions of {part}", versions)
    for model in dict.fromkeys(setup.model for setup in setups.values()):
        for what, read in MODEL_CONDITIONS.items():
            values = {name: read(setup) for name, setup in setups.items() if setup.model == model}
            yield from _differing(f"{what} for {model}", values)


def _differing(what: str, values: dict[str, Any]) -> Iterator[str]:
    holders = defaultdict(list)
    for name, value in values.items():
        holders[str(value)].append(name)
    if len(holders) > 1:
        sides = "; ".join(
            f"{value} in {names[0]}" + (f" and {len(names) - 1} more" if names[1:] else "")
            for value, names in holders.items()
        )
        yield f"Not comparable: different {what} ({sides})."


def _gaps(name: str, run: Run) -> Iterator[str]:
    planned = len(run.setup.tasks) * run.setup.attempts
    if missing := len(run.remaining()):
        yield f"{name} lacks {missing} of its {planned} attempts; `webmcp run --resume` makes them."
    valid = [attempt for attempt in run.attempts if attempt.counts]
    if truncated := sum(attempt.truncated for attempt in valid):
        yield f"{name} had a reply cut off in {truncated} of {len(valid)} attempts; raise --max-tokens."
    if unmeasured := sum(attempt.tokens is None for attempt in valid):
        yield (
            f"{name} has unknown usage in {unmeasured} of {len(valid)} attempts; "
            "they are left out of its tokens and cost."
        )
