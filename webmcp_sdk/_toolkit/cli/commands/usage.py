"""`webmcp usage`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import parse_qsl, urlsplit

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
        Literal["all", "real", "sample"] | None,
        typer.Option(
            help="Visitors' agents, sample traffic, or both.", show_default="real once a check has run"
        ),
    ] = None,
    journey: Annotated[str, typer.Option(help="Show this one journey, call by call.")] = "",
    show: Annotated[
        Literal["calls", "journeys"] | None,
        typer.Option(help="List these, latest first, in place of the report."),
    ] = None,
    tool: Annotated[str, typer.Option(help="List only this tool's calls.")] = "",
    error: Annotated[str, typer.Option(help="List failures with this in their code, cause or fields.")] = "",
    page: Annotated[str, typer.Option(help="List calls from pages with this in their pattern.")] = "",
    before: Annotated[str, typer.Option(help="Go on from where a list ended.")] = "",
    link: Annotated[str, typer.Option(help="Show what this link of the usage page shows.")] = "",
) -> None:
    """Show which tools agents use, where and why they fail, and what to fix."""
    from webmcp_sdk._drivers.usage.database import UnusableStore, reading
    from webmcp_sdk._toolkit.usage.journeys import read_journey
    from webmcp_sdk._toolkit.usage.reader import read_report
    from webmcp_sdk._toolkit.usage.report import Journey, Listing
    from webmcp_sdk._toolkit.usage.search import read_listing
    from webmcp_sdk._toolkit.usage.terminal import print_journey, print_listing, print_report
    from webmcp_sdk._toolkit.usage.view import Scope, View

    path = file or state_directory() / "usage.db"
    if not path.is_file():
        raise CannotRun(
            f"There is no usage store at {path}. Record one with WebMCP(app, usage=True) or `webmcp demo`, "
            "or name yours with --file."
        )
    options = {"range": time_range, "service": service, "traffic": traffic, "show": show}
    options |= {"tool": tool, "error": error, "page": page, "before": before}
    query = dict(parse_qsl(urlsplit(link).query)) | {
        name: str(value) for name, value in options.items() if value
    }
    if tool or error or page or before:
        query.setdefault("show", "calls")
    if journey:
        query["journey_id" if "show" in query else "journey"] = journey
    view = View.from_query(query)
    try:
        if view.service:
            with reading(path) as db:
                services = Scope(db, view).all_services
        read = read_journey if view.journey else read_listing if view.show else read_report
        found = read(path, view)
    except UnusableStore as problem:
        raise CannotRun(str(problem)) from problem
    if view.service and view.service not in services:
        raise CannotRun(f"No service is called {view.service!r}. Choose from: {', '.join(services)}.")
    if found is None:
        raise CannotRun(f"No journey {view.journey!r} is stored. `webmcp usage` lists the latest.")
    if isinstance(found, Listing) and tool and tool not in found.tools and not found.total:
        raise CannotRun(f"No tool is called {tool!r}. Choose from: {', '.join(found.tools)}.")

    if as_json:
        print(json.dumps(asdict(found), indent=2))
    elif isinstance(found, Journey):
        print_journey(found)
    elif isinstance(found, Listing):
        print_listing(found, view.show.removesuffix("s"))
    else:
        print_report(found)
