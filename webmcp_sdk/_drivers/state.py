"""Chooses where the SDK keeps its files, and sets their permissions."""

import os
import stat
from contextlib import suppress
from pathlib import Path

SQLITE_SCHEME = "sqlite:///"

_DEFAULT_DIRECTORY = ".webmcp"
_DEFAULT_FILES = ("ledger.db", "usage.db")
_SQLITE_SUFFIXES = ("", "-wal", "-shm", "-journal")


def state_directory() -> Path:
    """The directory for the default stores. Whoever first writes there creates it."""
    return Path(os.environ.get("WEBMCP_STATE_DIR") or _DEFAULT_DIRECTORY).absolute()


def sqlite_path(url: str) -> Path:
    """The file that a URL names: `sqlite:///relative.db` or `sqlite:////absolute.db`."""
    name = url.removeprefix(SQLITE_SCHEME)
    if name == url or name in ("", ":memory:"):
        raise ValueError("A SQLite URL names a file: sqlite:///relative.db or sqlite:////absolute/path.db.")
    return Path(name).absolute()


def protect_state_directory() -> None:
    """Closes what is in the state directory to other users, also the files of a store that is not in use."""
    directory = state_directory()
    with suppress(OSError):  # it does not exist yet, or is not this user's
        entries = list(directory.iterdir())
        own = [entry for entry in entries if entry.name.startswith(_DEFAULT_FILES)]
        for file in own:
            _remove_permissions(file, stat.S_IRWXG | stat.S_IRWXO)
        # WEBMCP_STATE_DIR may name a directory that others need too, such as /tmp or the project's own.
        is_shared = directory.stat().st_mode & stat.S_ISVTX or len(own) < len(entries)
        if directory.name == _DEFAULT_DIRECTORY or not is_shared:
            _remove_permissions(directory, stat.S_IRWXG | stat.S_IRWXO)


def protect_database(path: Path) -> None:
    """Closes a SQLite file to other users. SQLite gives the files that it adds later the same permissions.

    Outside the state directory, a file that its owner made writable for a group stays open to that group.
    """
    unwanted = stat.S_IRWXG | stat.S_IRWXO
    with suppress(OSError):
        if path.stat().st_mode & stat.S_IWGRP and path.parent != state_directory():
            unwanted = stat.S_IRWXO
    for suffix in _SQLITE_SUFFIXES:
        _remove_permissions(Path(f"{path.resolve()}{suffix}"), unwanted)


def _remove_permissions(path: Path, unwanted: int) -> None:
    """By name: to open and close the file would release this process's SQLite locks on it."""
    with suppress(OSError):  # it is absent, another user's, or on a disk without permissions
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & unwanted:
            path.chmod(mode & ~unwanted)
