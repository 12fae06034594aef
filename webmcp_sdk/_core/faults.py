"""Logs the SDK's own errors, at a limited rate, so that they never break a request."""

import logging
import sys
import time
from traceback import walk_tb
from typing import Any
from weakref import WeakKeyDictionary

logger = logging.getLogger("webmcp_sdk")

_QUIET_SECONDS = 60
_MOST_KINDS = 100  # in one quiet period, whatever a client makes the site raise
_last_logged: dict[tuple[object, ...], float] = {}
_HIDDEN_TEXT = "(its text may hold personal data, and is logged only with error_text=True)"
_text_allowed_by: WeakKeyDictionary[object, bool] = WeakKeyDictionary()


def allow_exception_text(site: object, allowed: bool) -> None:
    """Sites in one process share the log, so an exception's text is logged only if all of them allow it."""
    _text_allowed_by[site] = allowed


def log_fault(message: str, *arguments: object, traceback: bool = True) -> None:
    """Logs a fault that the owner can fix. Each different one is logged once a minute at most."""
    _log(message, arguments, traceback, own=False)


def log_own_fault(message: str, *arguments: object) -> None:
    """Logs a bug in the SDK, from the `except` that caught it. The record has `webmcp_own_fault` set."""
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
        logger.error(message, *arguments, exc_info=traceback and _exc_info(), extra={"webmcp_own_fault": own})


def _exc_info() -> Any:
    """Returns the current exception. By default it is a copy with its name and traceback, but no text."""
    kind, error, frames = sys.exc_info()
    allowed = list(_text_allowed_by.values())
    if kind is None or (allowed and all(allowed)):
        return kind, error, frames
    stand_in = type(kind.__name__, (Exception,), {"__module__": kind.__module__})
    return kind, stand_in(_HIDDEN_TEXT).with_traceback(frames), frames
