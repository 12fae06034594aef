"""The SDK's own faults are logged, never raised into a request."""

import logging
import time

logger = logging.getLogger("webmcp_sdk")

_QUIET_SECONDS = 60
_last_logged: dict[str, float] = {}


def log_fault(message: str, *arguments: object, traceback: bool = True) -> None:
    """Log at most once a minute for each message, so that a lasting fault cannot flood the host's log."""
    now = time.monotonic()
    if now - _last_logged.get(message, -_QUIET_SECONDS) >= _QUIET_SECONDS:
        _last_logged[message] = now
        logger.error(message, *arguments, exc_info=traceback)
