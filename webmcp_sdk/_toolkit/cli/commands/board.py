"""`webmcp board`."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.cli.reports import check_writable, write_report


def command(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Files that `webmcp run` wrote.")],
    formula: Annotated[
        Literal["absolute", "relative"],
        typer.Option(help="Score success as it is, or scaled from the worst run to the best."),
    ] = "absolute",
    html: Annotated[Path | None, typer.Option(help="Write a page with charts to this file.")] = None,
    json_file: Annotated[Path | None, typer.Option("--json", help="Write the figures to this file.")] = None,
) -> None:
    """Rank model-driven runs, and compare WebMCP on with off."""
    from webmcp_sdk._toolkit.agents.runfile import Run
    from webmcp_sdk._toolkit.board import page, terminal
    from webmcp_sdk._toolkit.board.standings import standings

    sources = {path.resolve(): path for path in runs}
    board = standings([Run.read(path) for path in sources.values()], formula)
    terminal.show(board)
    for path, text in ((html, page.render(board)), (json_file, json.dumps(board.as_json(), indent=2))):
        if path is None:
            continue
        if path.resolve() in sources:
            raise CannotRun(f"{path} is one of the runs: write the report to another file.")
        check_writable(path)
        write_report(path, text.encode(errors="replace").decode())
