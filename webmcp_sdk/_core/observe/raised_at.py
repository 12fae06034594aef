"""Finds the line of the owner's code that raised an exception."""

import sys
from traceback import walk_tb
from types import FrameType, TracebackType

from webmcp_sdk._core.record import CodeLine

_INSTALLED = ("site-packages", "dist-packages")
_SDK_MODULES = tuple(
    f"webmcp_sdk.{start}" for start in ("_", "django.", "fastapi.", "flask.", "proxy.", "starlette.")
)
# What an app commonly runs on. This matters only where the app is itself an installed package.
_LIBRARIES = sys.stdlib_module_names | {
    "aiohttp", "anyio", "asgiref", "django", "fastapi", "flask", "flask_login", "flask_sqlalchemy",
    "flask_wtf", "httpcore", "httpx", "jinja2", "ninja", "opentelemetry", "psycopg", "psycopg2", "pydantic",
    "redis", "requests", "rest_framework", "sentry_sdk", "sqlalchemy", "starlette", "urllib3", "werkzeug",
    "wtforms",
}  # fmt: skip


def raised_at(error: BaseException, traceback: TracebackType | None) -> tuple[CodeLine, ...]:
    """Returns the innermost line that is the owner's, if any, and its caller if that is the owner's too.

    The caller tells apart the refusals of a shared helper, such as `get_or_404`.
    """
    while isinstance(error, BaseExceptionGroup):  # as from a task group in middleware
        error = error.exceptions[0]
        traceback = error.__traceback__
    lines = {
        depth: CodeLine(frame.f_code.co_filename, line)
        for depth, (frame, line) in enumerate(walk_tb(traceback))
        if not _is_library(frame)
    }
    lines = {depth: line for depth, line in lines.items() if not _is_installed(line.file)} or lines
    innermost = max(lines, default=0)
    return tuple(lines[depth] for depth in (innermost, innermost - 1) if depth in lines)


def _is_installed(file: str) -> bool:
    return any(folder in file for folder in _INSTALLED)


def _is_library(frame: FrameType) -> bool:
    module, file = str(frame.f_globals.get("__name__", "")), frame.f_code.co_filename
    if module.startswith(_SDK_MODULES):
        return True
    if file.startswith("<"):  # generated code, such as a dataclass's `__init__`
        return module != "__main__"
    # A project may have a module of its own that is named like a library.
    is_shipped = file.startswith(sys.base_prefix) or _is_installed(file)
    return is_shipped and module.partition(".")[0] in _LIBRARIES
