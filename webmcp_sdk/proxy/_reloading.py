"""Keeps the workers on the last good version of the tool file.

The main process checks each change and copies it to a snapshot. Workers read only that, so one that starts
while the file is broken has the same tools as the others.
"""

import json
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._core.faults import log_own_fault, logger
from webmcp_sdk.proxy._webmcp import NEEDS_RESTART, WebMCP

SNAPSHOT_VARIABLE = "WEBMCP_PROXY_SNAPSHOT"

_POLL_SECONDS = 0.1  # so that `webmcp call`, run just after an edit, meets the new tools


def share(file: Path, data: dict[str, Any], snapshot: Path, overrides: dict[str, Any]) -> None:
    """Shares the tool file with the workers. It runs in the main process, before they start."""
    from webmcp_sdk.proxy._toolfile import load  # workers have no need of YAML

    def publish(data: dict[str, Any]) -> None:
        draft = snapshot.with_suffix(".new")
        draft.write_text(json.dumps(data))
        draft.replace(snapshot)

    def both_files() -> bytes:
        script = _content(file.parent / scripts[0]) if scripts[0] else None
        return (_content(file) or b"") + (script or b"")

    def reload() -> None:
        try:
            loaded = load(file)
        except CannotRun as mistake:
            return logger.error("%s\nThe old tools stay.", mistake)
        scripts[0] = loaded.data.get("script")
        new = loaded.data | overrides
        for warning in loaded.warnings:
            logger.warning("%s", warning)
        for name in NEEDS_RESTART:
            if new.pop(name, None) != data.get(name):
                logger.warning("The new %s takes effect after a restart.", name)
        publish(new | {name: data[name] for name in NEEDS_RESTART if name in data})
        return logger.info(
            "Reloaded %s: %s.", file, ", ".join(tool.name for tool in loaded.tools) or "no tools"
        )

    publish(data)
    scripts = [data.get("script")]
    os.environ[SNAPSHOT_VARIABLE] = str(snapshot)
    _watch(both_files, both_files(), reload)


def worker() -> WebMCP:
    """Makes a worker's app, as the server's app factory."""
    snapshot = Path(os.environ[SNAPSHOT_VARIABLE])
    first = snapshot.read_bytes()
    webmcp = WebMCP(json.loads(first))

    def reload() -> None:
        with suppress(FileNotFoundError):  # the proxy is stopping
            webmcp.reload(json.loads(snapshot.read_bytes()))

    _watch(lambda: _content(snapshot), first, reload)
    return webmcp


def _watch(read: Callable[[], bytes | None], known: bytes | None, on_change: Callable[[], object]) -> None:
    def poll() -> None:
        taken = previous = known
        while True:
            time.sleep(_POLL_SECONDS)
            content = read()
            if content == previous != taken:  # the same twice, so it is not half written
                taken = content
                try:
                    on_change()
                except Exception:
                    log_own_fault("The tool file could not be reloaded. The old tools stay.")
            previous = content

    threading.Thread(target=poll, daemon=True).start()


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None
