"""The `webmcp` command. It exits with 0 (all well), 1 (a check failed) or 2 (could not run)."""

import importlib
import io
import pkgutil
import sys
from typing import Any, NoReturn

import typer

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.cli import commands
from webmcp_sdk._toolkit.masking import Masker

# Typer does not export the class of mistakes on the command line, only this one kind of them.
_UsageError: Any = typer.BadParameter.__base__


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a site's text may not fit the terminal's encoding
            stream.reconfigure(errors="backslashreplace")
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.callback(
        help="Try, test and observe WebMCP tools.",
        epilog="Exit status: 0 all is well, 1 a check failed, 2 the command could not run.",
    )(lambda: None)
    for module in pkgutil.iter_modules(commands.__path__):
        app.command(module.name)(importlib.import_module(f"{commands.__name__}.{module.name}").command)
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="webmcp", standalone_mode=False) or 0)
    except _UsageError as error:
        problem = error.format_message().replace("Value error, ", "").rstrip(".")
        command = error.ctx.command_path if error.ctx else "webmcp"
        stop(f"{problem}{'' if problem.endswith('?') else '.'} See `{command} --help`.")
    except CannotRun as error:
        stop(str(error))
    except OSError as error:
        if error.filename is None:
            raise
        stop(f"cannot use {error.filename} ({error.strerror}): check the path and its permissions.")


def stop(message: str, status: int = 2) -> NoReturn:
    print("webmcp:", *Masker().text(message).splitlines(), file=sys.stderr)
    sys.exit(status)
