"""Follow a script or a walk. It is given a brief and a tab, and so cannot see facts or expectations."""

from collections.abc import Awaitable, Callable
from typing import Any

from webmcp_sdk._toolkit.conformance.expressions import ExpressionError, evaluate, fill, fill_in_order
from webmcp_sdk._toolkit.conformance.taskfile import each_step
from webmcp_sdk._toolkit.conformance.tasks import Step

# Carries out a step whose templates are filled, and gives the names that it sets.
Perform = Callable[[Step], Awaitable[dict[str, Any]]]


class GaveUp(Exception):
    """The agent could not go on. The attempt fails, with this as its first reason."""


async def follow(steps: list[Step], names: dict[str, Any], perform: Perform) -> str:
    """Runs the steps, and returns their answer."""
    try:
        return await _run(steps, dict(names), perform) or ""
    except ExpressionError as error:
        raise GaveUp(str(error)) from None


async def _run(steps: list[Step], names: dict[str, Any], perform: Perform) -> str | None:
    for step in each_step(steps):
        results = []
        for item in _items(step, names):
            names["item"] = item
            if "if" in step and not evaluate(step["if"], names):
                continue
            if (answer := await _run_one(step, names, perform)) is not None:
                return answer
            results.append(names.get("result"))
        if "as" in step:
            names[step["as"]] = results if "each" in step else next(iter(results), None)
    return None


def _items(step: Step, names: dict[str, Any]) -> list[Any]:
    if "each" not in step:
        return [names.get("item")]
    items = evaluate(step["each"], names)
    if not isinstance(items, list):
        raise GaveUp(f"{_where(step)}'each' needs a list, and got {items!r}")
    return items


async def _run_one(step: Step, names: dict[str, Any], perform: Perform) -> str | None:
    if "answer" in step:
        answer = fill(step["answer"], names)
        return ", ".join(map(str, answer)) if isinstance(answer, list) else str(answer)
    if "do" in step:
        return await _run(step["do"], names, perform)
    if "set" in step:
        names.update(fill_in_order(step["set"], names))
        return None
    action = fill({key: value for key, value in step.items() if key not in ("if", "each", "as")}, names)
    try:
        names.update(await perform(action))
    except GaveUp as error:
        raise GaveUp(f"{_where(step)}{error}") from None
    return None


def _where(step: Step) -> str:
    place = getattr(next(iter(step)), "where", "")
    return f"{place}: " if place else ""
