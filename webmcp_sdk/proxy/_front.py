"""Writes the configuration of an nginx or Caddy that keeps people's requests out of Python.

Neither server has one way to quote text: nginx expands `$name` in quotes, and Caddy `{name}`. So each value
is checked here to hold only characters that mean nothing to them, and any other is refused.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Literal

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from webmcp_sdk._core.declare.definition import MAX_TIMEOUT
from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk.proxy._webmcp import WebMCP

Server = Literal["nginx", "caddy"]

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_HOST = r"(?:\w[\w.-]*|\[[0-9a-fA-F:.]+\])"
_LISTEN = re.compile(
    rf"(?:(?P<scheme>https?)://)?(?P<host>\*|(?:\*\.)?{_HOST})?(?::(?P<port>\d{{1,5}}))?/?", re.ASCII
)
_UNIX_SOCKET = re.compile(r"unix:/[\w./-]+", re.ASCII)
_TOKENS = re.compile(r"[\w+/=, -]*", re.ASCII)


@dataclass(frozen=True)
class _Listener:
    address: str  # nginx's `listen`, or Caddy's site address
    bind: str | None = None  # for Caddy, which otherwise listens on every interface


def configuration(server: Server, data: Mapping[str, Any], *, host: str, port: int, listen: str) -> str:
    """Returns the configuration's text. Raises CannotRun for a value that it cannot hold."""
    webmcp = WebMCP(data)
    upstream = webmcp._app
    if not re.fullmatch(_HOST, upstream.url.host_subcomponent or "", re.ASCII):
        raise CannotRun("The upstream's host must be a name or an address, such as 127.0.0.1.")
    if not _TOKENS.fullmatch(webmcp._settings.origin_trial):
        raise CannotRun("origin_trial must be the token that the browser's maker issued: one line of base64.")
    return _TEMPLATES.get_template(f"{server}.jinja").render(
        upstream=upstream.url,
        aliases=sorted(map(bytes.decode, upstream.names)),
        settings=webmcp._settings,
        proxy=_proxy_address(host, port),
        listener=_listener(server, listen),
        longest_call=MAX_TIMEOUT,
    )


def _proxy_address(host: str, port: int) -> str:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    if ":" in reachable:
        reachable = f"[{reachable}]"
    if not re.fullmatch(_HOST, reachable, re.ASCII):
        raise CannotRun(f"--host takes a name or an address, such as 127.0.0.1, not {host!r}.")
    return f"{reachable}:{port}"


def _listener(server: Server, listen: str) -> _Listener:
    if server == "nginx" and _UNIX_SOCKET.fullmatch(listen):
        return _Listener(listen)
    parts = _LISTEN.fullmatch(f":{listen}" if listen.isdigit() else listen)
    if parts is None or not (parts["host"] or parts["port"]) or not 0 < int(parts["port"] or 1) < 65536:
        raise CannotRun(f"--listen takes a port or an address, such as 127.0.0.1:8000, not {listen!r}.")
    host = parts["host"] or "*"
    port = f":{parts['port']}" if parts["port"] else ""
    if server == "nginx":
        if parts["scheme"] or host.startswith("*."):
            raise CannotRun(f"For nginx, --listen takes the likes of 80 and 127.0.0.1:8000, not {listen!r}.")
        return _Listener(parts["port"] if port and not parts["host"] else host + port)

    scheme = f"{parts['scheme']}://" if parts["scheme"] else ""
    interface = _interface(host)
    # Caddy compares a site's address with the Host header, and no request names these.
    if host in ("*", "0.0.0.0", "[::]"):
        return _Listener(scheme + port or ":80", interface)
    return _Listener(scheme + host + port, interface)


def _interface(host: str) -> str | None:
    """Returns the address to bind to, or None for a public name, which is served on every interface."""
    if f".{host.lower()}".endswith(".localhost"):
        return "127.0.0.1"
    try:
        ip_address(host.strip("[]"))
    except ValueError:
        return None
    return host
