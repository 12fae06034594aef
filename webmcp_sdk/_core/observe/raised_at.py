"""Finds the line of the owner's code that raised an exception."""

import sys
from traceback import walk_tb
from types import FrameType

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


def raised_at(error: BaseException) -> tuple[str, int] | None:
    """The file and line of the innermost frame that is the owner's, if there is one."""
    while isinstance(error, BaseExceptionGroup):  # as from a task group in middleware
        error = error.exceptions[0]
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in walk_tb(error.__traceback__)
        if not _is_library(frame)
    ]
    in_project = [place for place in places if not any(folder in place[0] for folder in _INSTALLED)]
    return (in_project or places)[-1] if places else None


def _is_library(frame: FrameType) -> bool:
    module, file = str(frame.f_globals.get("__name__", "")), frame.f_code.co_filename
    if module.startswith(_SDK_MODULES):
        return True
    if file.startswith("<"):  # generated code, such as a dataclass's `__init__`
        return module != "__main__"
    # A project may have a module of its own that is named like a library.
    is_shipped = file.startswith(sys.base_prefix) or any(folder in file for folder in _INSTALLED)
    return is_shipped and module.partition(".")[0] in _LIBRARIES
