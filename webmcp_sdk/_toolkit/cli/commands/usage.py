"""`webmcp usage`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._drivers.state import state_directory


def command(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    file: Annotated[
        Path | None, typer.Option(help="The usage store.", show_default="usage.db in the state directory")
    ] = None,
    time_range: Annotated[
        Literal["1h", "24h", "7d", "30d"] | None,
        typer.Option("--range", help="How far back.", show_default="the shortest that holds everything"),
    ] = None,
    service: Annotated[str, typer.Option(help="Only this service.")] = "",
    traffic: Annotated[
        Literal["all", "real", "sample"], typer.Option(help="Visitors' agents, sample traffic, or both.")
    ] = "all",
    journey: Annotated[str, typer.Option(help="Show this one journey, call by call.")] = "",
) -> None:
    """Show which tools agents use, where they fail, and what they miss."""
    from webmcp_sdk._drivers.usage.database import UnusableStore
    from webmcp_sdk._toolkit.usage.journeys import read_journey
    from webmcp_sdk._toolkit.usage.reader import read_report
    from webmcp_sdk._toolkit.usage.report import Journey
    from webmcp_sdk._toolkit.usage.terminal import print_journey, print_report
    from webmcp_sdk._toolkit.usage.view import View

    path = file or state_directory() / "usage.db"
    if not path.is_file():
        raise CannotRun(
            f"There is no usage store at {path}. Record one with WebMCP(app, usage=True) or `webmcp demo`, "
            "or name yours with --file."
        )
    view = View.from_query(
        {"range": time_range or "", "service": service, "traffic": traffic, "journey": journey}
    )
    try:
        report = read_report(path, view)
        found = read_journey(path, view) if journey else report
    except UnusableStore as error:
        raise CannotRun(str(error)) from error
    if service and report.service is None:
        raise CannotRun(f"No service is called {service!r}. Choose from: {', '.join(report.services)}.")
    if found is None:
        raise CannotRun(f"No journey {journey!r} is stored. `webmcp usage` lists the latest.")

    if as_json:
        print(json.dumps(asdict(found), indent=2))
    elif isinstance(found, Journey):
        print_journey(found)
    else:
        print_report(found)
