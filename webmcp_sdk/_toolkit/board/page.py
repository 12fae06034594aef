"""The board as one HTML file, with no script and no outside asset."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from webmcp_sdk._toolkit import units
from webmcp_sdk._toolkit.board import cells
from webmcp_sdk._toolkit.board.figures import by_task, is_solved
from webmcp_sdk._toolkit.board.standings import Board, Row
from webmcp_sdk._toolkit.html import templates_in


@dataclass(frozen=True)
class Bar:
    """Its length and its whisker's ends are shares of the chart's width."""

    row: Row
    text: str
    length: float | None
    whisker: tuple[float, float] | None = None


def render(board: Board) -> str:
    success = [
        Bar(row, units.percent(row.figures.success), row.figures.success, row.figures.interval)
        for row in board.rows
    ]
    tasks = list(dict.fromkeys(task for row in board.rows for task in row.run.setup.tasks))
    template = templates_in(Path(__file__).parent).get_template("board.html")
    return template.render(
        board=board,
        cells=cells,
        charts={
            "Attempt success, with its 95% interval": success,
            "Median cost": _bars(board.rows, "cost", units.dollars),
            "Median tokens": _bars(board.rows, "tokens", units.count),
            "Median agent time": _bars(board.rows, "seconds", units.duration),
        },
        tasks=tasks,
        failures=_failures(board.rows, tasks),
        attempts=[by_task(row.run.attempts) for row in board.rows],
        is_solved=is_solved,
    )


def _failures(rows: list[Row], tasks: list[str]) -> list[tuple[str, str, list[str]]]:
    """Returns each task and run that has failed attempts, with their different reasons."""
    runs = [(row.name, by_task(row.run.attempts)) for row in rows]
    return [
        (task, name, reasons)
        for task in tasks
        for name, attempts in runs
        if (reasons := list(dict.fromkeys(why for one in attempts.get(task, ()) for why in one.problems)))
    ]


def _bars(rows: list[Row], measure: str, text: Callable[[float | None], str]) -> list[Bar]:
    values = [getattr(row.figures, measure) for row in rows]
    longest = max(value or 0 for value in values) or 1
    return [
        Bar(row, text(value), None if value is None else value / longest)
        for row, value in zip(rows, values, strict=True)
    ]
