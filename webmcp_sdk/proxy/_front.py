"""Writes the configuration of an nginx or Caddy that keeps people's requests out of Python."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from webmcp_sdk._core.declare.definition import MAX_TIMEOUT
from webmcp_sdk.proxy._webmcp import WebMCP

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def configuration(server: str, data: Mapping[str, Any], *, host: str, port: int, listen: str) -> str:
    webmcp = WebMCP(data)
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return _TEMPLATES.get_template(f"{server}.jinja").render(
        upstream=webmcp._app.url,
        aliases=sorted(map(bytes.decode, webmcp._app.names)),
        settings=webmcp._settings,
        proxy=f"{f'[{host}]' if ':' in host else host}:{port}",
        listen=listen,
        longest_call=MAX_TIMEOUT,
    )
