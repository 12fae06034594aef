"""Carries explanations from the server to `webmcp call --explain`, through a file on their one machine.

The command makes a file that only its user can open, and sends the file's key with each request. The server
adds to that file if it exists and is its own user's. So a visitor who sends a key learns nothing, causes no
file, and gets the same response as without one.
"""

import hashlib
import json
import os
import secrets
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from webmcp_sdk._core.faults import log_own_fault


def _path(key: bytes) -> Path:
    """Other users can list the folder, so the name does not show the key."""
    return Path(tempfile.gettempdir(), f"webmcp-explain-{hashlib.sha256(key).hexdigest()}")


def add_explanation(key: bytes, make: Callable[[], object]) -> None:
    """Adds an entry to the file that has this key, if there is one. It never raises."""
    flags = os.O_WRONLY | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    try:
        descriptor = os.open(_path(key), flags)
    except OSError:
        return
    try:
        with open(descriptor, "ab", buffering=0) as file:
            if _is_private(os.fstat(descriptor)):
                file.write(json.dumps(make()).encode() + b"\n")
    except Exception:
        log_own_fault("A call could not be explained.")


def _is_private(file: os.stat_result) -> bool:
    if not hasattr(os, "geteuid"):
        return stat.S_ISREG(file.st_mode)  # on Windows, each user has a temporary folder of their own
    is_own = file.st_uid == os.geteuid() and file.st_nlink == 1
    return is_own and stat.S_ISREG(file.st_mode) and not file.st_mode & 0o077


class Explanations:
    """The command's side of the file."""

    def __init__(self) -> None:
        self.key = secrets.token_hex(16)
        self.path = _path(self.key.encode())

    def read(self) -> list[Any]:
        return [json.loads(line) for line in self.path.read_bytes().split(b"\n")[:-1]]


@contextmanager
def asking_for_explanations() -> Iterator[Explanations]:
    explanations = Explanations()
    explanations.path.touch(0o600, exist_ok=False)
    try:
        yield explanations
    finally:
        explanations.path.unlink(missing_ok=True)
