"""Keeps the secret arguments in tools' URLs out of the logs of the server that runs the app."""

import logging
from collections.abc import Iterable
from typing import Any

from webmcp_sdk._core.declare.tool import Tool
from webmcp_sdk._core.observe.url_secrets import UrlSecrets

_LOGGERS = (
    "uvicorn.access",
    "gunicorn.access",
    "werkzeug",
    "django.server",
    "django.request",
)


class _UrlFilter(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self.by_route: dict[tuple[str, frozenset[str]], UrlSecrets] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if isinstance(record.args, tuple):
            record.args = tuple(map(self._scrubbed, record.args))
        elif isinstance(record.args, dict):  # the fields of a configurable line, which "r" has together
            line = record.args.get("r")
            if (scrubbed := self._scrubbed(line)) != line:
                path, _, query = scrubbed.split(" ")[1].partition("?")
                record.args.update(r=scrubbed, U=path, q=query)
        return True

    def _scrubbed(self, value: Any) -> Any:
        if isinstance(value, str) and "/" in value:
            for secrets in tuple(self.by_route.values()):
                value = secrets.remove_from(value)
        return value


_FILTER = _UrlFilter()


def filter_access_logs(tools: Iterable[Tool]) -> None:
    """Adds a filter to the servers' loggers, but only if a tool has a secret in its URL."""
    for tool in tools:
        if tool.endpoint and tool.sensitive and (secrets := UrlSecrets(tool)).exist:
            _FILTER.by_route[tool.endpoint.path, tool.sensitive] = secrets
            for name in _LOGGERS:
                logging.getLogger(name).addFilter(_FILTER)
