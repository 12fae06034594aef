"""`webmcp proxy`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._core.packages import require


def command(
    file: Annotated[
        Path | None, typer.Argument(help="The tool file. It is reloaded when it changes.")
    ] = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The proxy's port.")] = 8080,
    host: Annotated[str, typer.Option(help="The proxy's address.")] = "127.0.0.1",
    workers: Annotated[int, typer.Option(min=1, help="How many processes serve.")] = 1,
    upstream: Annotated[str | None, typer.Option(help="Use this in place of the file's upstream.")] = None,
    usage_port: Annotated[
        int | None,
        typer.Option(
            min=1, max=65535, help="The usage page's port, on loopback.", show_default="the next port"
        ),
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Only check the file.")] = False,
    to_print: Annotated[
        Literal["nginx", "caddy", "schema"] | None,
        typer.Option("--print", help="Print a front server's configuration, or the file's JSON Schema."),
    ] = None,
    listen: Annotated[str, typer.Option(help="With --print: where nginx or Caddy listens.")] = "80",
) -> None:
    """Give a site in any language tools, from a file."""
    try:
        require("webmcp proxy", "aiohttp", "websockets")
    except ImportError as missing:
        raise CannotRun(str(missing)) from None
    from webmcp_sdk.proxy._front import configuration
    from webmcp_sdk.proxy._server import serve
    from webmcp_sdk.proxy._toolfile import SCHEMA_FILE, check_upstream, load

    if to_print == "schema":
        return print(SCHEMA_FILE.read_text(), end="")
    if file is None:
        raise CannotRun("Name a tool file: webmcp proxy tools.yaml. `webmcp suggest URL` drafts one.")
    loaded = load(file)
    overrides = {"upstream": check_upstream(upstream)} if upstream else {}
    data = loaded.data | overrides
    for warning in loaded.warnings:
        _warn(str(warning))
    if check:
        return print(f"{file} is sound: {', '.join(tool.name for tool in loaded.tools) or 'no tools'}.")
    if to_print is None:
        return serve(file, data, overrides, host=host, port=port, workers=workers, usage_port=usage_port)
    text = configuration(to_print, data, host=host, port=port, listen=listen)
    if to_print == "caddy":
        _warn("Caddy cannot add the script's tag to pages. The configuration's first lines say what to do.")
    return print(text, end="")


def _warn(message: str) -> None:
    print(f"webmcp: {message}", file=sys.stderr)
