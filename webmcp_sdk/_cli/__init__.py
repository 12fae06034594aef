"""The `webmcp` command. It exits with 0 (all well), 1 (a check failed) or 2 (could not run)."""

import importlib
import pkgutil
import sys

import typer

from webmcp_sdk._cli import commands
from webmcp_sdk._errors import CannotRun


def main() -> None:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="Try, test and observe WebMCP tools.")(lambda: None)
    for module in pkgutil.iter_modules(commands.__path__):
        app.command(module.name)(importlib.import_module(f"{commands.__name__}.{module.name}").command)
    try:
        app(prog_name="webmcp")
    except CannotRun as error:
        print(f"webmcp: {error}", file=sys.stderr)
        sys.exit(2)
