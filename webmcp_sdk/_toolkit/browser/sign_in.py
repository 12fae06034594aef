"""A saved sign-in: Playwright's storage state."""

import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from webmcp_sdk._core.errors import CannotRun

Json = dict[str, Any]

HOW_TO_SAVE = (
    "save one with `webmcp call URL TOOL - --save-sign-in FILE`, or, if no tool signs in, "
    "with `playwright open --save-storage=FILE URL`"
)
REFUSED = f"the browser refused the saved sign-in: {HOW_TO_SAVE}."


def load_sign_in(path: Path) -> Json:
    """Errors never quote the file: it holds a session."""
    try:
        state = json.loads(path.read_bytes())  # as bytes, a byte order mark and UTF-16 are understood
    except OSError as error:
        raise CannotRun(f"cannot read {path} ({error.strerror}): {HOW_TO_SAVE}.") from None
    except ValueError:
        raise CannotRun(f"{path} is not JSON: {HOW_TO_SAVE}.") from None
    if not (
        isinstance(state, dict)
        and state.keys() & {"cookies", "origins"}
        and _all_have(state.setdefault("cookies", []), "name", "value", "domain")
        and _all_have(state.setdefault("origins", []), "origin")
    ):
        raise CannotRun(f"{path} is not a Playwright storage state: {HOW_TO_SAVE}.")
    for cookie in state["cookies"]:
        cookie.setdefault("path", "/")
    return state


def check_savable(path: Path) -> None:
    """Raises before a call if its sign-in could not be saved, or would replace another kind of file."""
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise CannotRun(f"cannot write {path}: choose another file.")
    if path.exists() and path.stat().st_size:
        try:
            load_sign_in(path)
        except CannotRun:
            raise CannotRun(f"{path} exists, and is not a saved sign-in: choose another file.") from None


def store_sign_in(path: Path, state: Json) -> None:
    """Only its owner can read the file, since it holds a session."""
    path.touch(0o600)
    path.chmod(0o600)
    path.write_text(json.dumps(state), "utf-8")


def _all_have(items: object, *keys: str) -> bool:
    return isinstance(items, list) and all(
        isinstance(item, dict) and all(isinstance(item.get(key), str) for key in keys) for item in items
    )


def is_for(sign_in: Json, url: str) -> bool:
    hosts = [cookie["domain"].lstrip(".") for cookie in sign_in["cookies"]]
    hosts += [entry["origin"].rpartition("/")[2].partition(":")[0] for entry in sign_in["origins"]]
    return any(f".{urlsplit(url).hostname}".endswith(f".{host}") for host in hosts)
