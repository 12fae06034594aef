"""The board as text."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from webmcp_sdk._toolkit.board import cells
from webmcp_sdk._toolkit.board.standings import Board

LOG_WIDTH = 120


def show(board: Board) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = LOG_WIDTH
    console.print(_table(cells.RUN_HEADINGS, map(cells.run_cells, board.rows), name_column=1))
    console.print(cells.RUN_NOTE, style="dim")
    if board.pairs:
        console.print(_table(cells.PAIR_HEADINGS, map(cells.pair_cells, board.pairs), name_column=0))
        console.print(cells.PAIR_NOTE, style="dim")
    for row in board.rows:
        if failures := row.figures.infrastructure:
            console.print(f"Infrastructure failures in {row.name}, in no figure above: {failures}.")
    for warning in board.warnings:
        console.print(f"Warning: {warning}", style="yellow", soft_wrap=True)


def _table(headings: Sequence[str], rows: Iterable[list[str]], name_column: int) -> Table:
    columns = (
        Column(heading, justify="left" if index == name_column else "right", overflow="fold")
        for index, heading in enumerate(headings)
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))
    return table
