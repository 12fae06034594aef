"""A saved sign-in: Playwright's storage state."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from webmcp_sdk._core.errors import CannotRun

Json = dict[str, Any]

HOW_TO_SAVE = "save one with `playwright open --save-storage=FILE URL`"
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


def _all_have(items: object, *keys: str) -> bool:
    return isinstance(items, list) and all(
        isinstance(item, dict) and all(isinstance(item.get(key), str) for key in keys) for item in items
    )


def is_for(sign_in: Json, url: str) -> bool:
    hosts = [cookie["domain"].lstrip(".") for cookie in sign_in["cookies"]]
    hosts += [entry["origin"].rpartition("/")[2].partition(":")[0] for entry in sign_in["origins"]]
    return any(f".{urlsplit(url).hostname}".endswith(f".{host}") for host in hosts)
