"""`webmcp demo`."""

from typing import Annotated

import typer

HIGHEST_PORT = 65535 - 8  # the sites take the eight after it


def command(
    sites: Annotated[
        list[str] | None,
        typer.Argument(metavar="SITE", help="The sites to serve.", show_default="all eight"),
    ] = None,
    port: Annotated[
        int, typer.Option(min=1, max=HIGHEST_PORT, help="The hub's port. The sites take the next eight.")
    ] = 8000,
    seed: Annotated[int, typer.Option(help="Vary the sites' names, prices and other facts.")] = 0,
    scale: Annotated[int, typer.Option(min=1, help="Multiply the sites' records.")] = 1,
    no_webmcp: Annotated[
        bool, typer.Option("--no-webmcp", help="Serve the sites without their tools.")
    ] = False,
) -> None:
    """Serve the demo sites on this machine, with a hub for trying their tools and seeing their usage."""
    from webmcp_sdk._toolkit.demo.run import run

    run(sites or [], port=port, seed=seed, scale=scale, tools=not no_webmcp)
