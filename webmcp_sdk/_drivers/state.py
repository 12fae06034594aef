"""Where the SDK keeps its files."""

import os
from pathlib import Path

SQLITE_SCHEME = "sqlite:///"


def state_directory() -> Path:
    """The directory for the default stores. Whoever first writes there creates it."""
    return Path(os.environ.get("WEBMCP_STATE_DIR") or ".webmcp").absolute()


def sqlite_path(url: str) -> Path:
    """The file that a URL names: `sqlite:///relative.db` or `sqlite:////absolute.db`."""
    name = url.removeprefix(SQLITE_SCHEME)
    if name == url or name in ("", ":memory:"):
        raise ValueError("A SQLite URL names a file: sqlite:///relative.db or sqlite:////absolute/path.db.")
    return Path(name).absolute()
