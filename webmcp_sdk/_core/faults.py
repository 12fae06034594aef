"""Faults are logged, never raised into a request."""

import logging
import sys
import time
from traceback import walk_tb

logger = logging.getLogger("webmcp_sdk")

_QUIET_SECONDS = 60
_MOST_KINDS = 100  # in one quiet period, whatever a client makes the site raise
_last_logged: dict[tuple[object, ...], float] = {}


def log_fault(message: str, *arguments: object, traceback: bool = True) -> None:
    """For what the owner can mend. Each different fault is logged once a minute, so none floods the log."""
    _log(message, arguments, traceback, own=False)


def log_own_fault(message: str, *arguments: object) -> None:
    """For a bug in the SDK, from the `except` that caught it. The record has `webmcp_own_fault` set."""
    _log(message, arguments, True, own=True)


def _log(message: str, arguments: tuple[object, ...], traceback: bool, *, own: bool) -> None:
    now = time.monotonic()
    kind, _, frames = sys.exc_info() if traceback else (None, None, None)
    place = [(frame.f_code, line) for frame, line in walk_tb(frames)][-1:]
    # A count that grows is still the same fault.
    key = (message, kind, *place, *(str(value) for value in arguments if not isinstance(value, int | float)))
    if now - _last_logged.get(key, -_QUIET_SECONDS) < _QUIET_SECONDS:
        return
    for known, at in _last_logged.copy().items():
        if now - at >= _QUIET_SECONDS:
            _last_logged.pop(known, None)
    if len(_last_logged) < _MOST_KINDS:
        _last_logged[key] = now
        logger.error(message, *arguments, exc_info=traceback, extra={"webmcp_own_fault": own})
