"""Runs the proxy's workers and its usage page under uvicorn."""

import asyncio
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import parse_qsl

import uvicorn

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._core.faults import logger
from webmcp_sdk._core.http import header, text_reply
from webmcp_sdk._drivers.asgi.messages import Receive, Scope, Send, send_reply
from webmcp_sdk.proxy._reloading import share
from webmcp_sdk.proxy._upstream import Upstream, UpstreamFailed
from webmcp_sdk.proxy._webmcp import WebMCP
from webmcp_sdk.proxy._websocket import MESSAGE_BYTES

_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "webmcp: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"webmcp_sdk": {"level": "INFO"}},
}
# Longer than nginx and Caddy keep an idle connection, so that they never write to one that is closing.
_KEEP_ALIVE_SECONDS = 130
_SHUTDOWN_SECONDS = 10


def serve(
    file: Path,
    data: dict[str, Any],
    overrides: dict[str, Any],
    *,
    host: str,
    port: int,
    workers: int,
    usage_port: int | None,
) -> None:
    _listen(host, port, "--port").close()
    address = f"{f'[{host}]' if ':' in host else host}:{port}"
    if address.encode() in Upstream(data["upstream"]).names:
        raise CannotRun(f"The upstream {data['upstream']} is the proxy itself: choose another --port.")
    lines = [f"Serving {data['upstream']} with tools at http://{address}"]
    if data.get("usage"):
        lines.append(f"Usage page: http://127.0.0.1:{_start_usage_page(data, usage_port, port)}")
    elif usage_port:
        raise CannotRun(f"--usage-port has no calls to show: add 'usage: true' to {file}.")
    print(*lines, sep="\n", flush=True)

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn passes it on after its own shutdown
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # a changed file is noticed without it
    with TemporaryDirectory(prefix="webmcp-proxy-") as directory:
        share(file, data, Path(directory, "tools.json"), overrides)
        threading.Thread(target=asyncio.run, args=(_check_upstream(data, address),), daemon=True).start()
        uvicorn.run(
            "webmcp_sdk.proxy._reloading:worker",
            factory=True,
            interface="asgi3",
            lifespan="on",
            host=host,
            port=port,
            workers=workers,
            log_config=_LOGGING,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            date_header=False,
            ws_max_size=MESSAGE_BYTES,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )


async def _check_upstream(data: dict[str, Any], address: str) -> None:
    """Asks for the home page as a visitor would, to see whether the site is up and its links stay here."""
    upstream = Upstream(data["upstream"])
    with suppress(UpstreamFailed):
        page = (await upstream.read("/", [(b"host", address.encode()), (b"accept", b"text/html")])).text()
        for name in sorted(map(bytes.decode, upstream.names)):
            if f'="{upstream.url.scheme}://{name}/' in page:
                logger.warning(
                    "The site links to %s, off the proxy. Set its base address to the one that visitors use.",
                    name,
                )
    await upstream.close()


def _start_usage_page(data: dict[str, Any], port: int | None, proxys_port: int) -> int:
    try:
        listener = _listen("127.0.0.1", port or proxys_port + 1, "--usage-port")
    except CannotRun:
        if port:
            raise
        listener = _listen("127.0.0.1", 0, "--usage-port")
    webmcp = WebMCP(data)

    async def page(scope: Scope, receive: Receive, send: Send) -> None:
        # Under any other name, it is a stranger's page whose DNS record has been pointed here.
        if header(scope["headers"], b"host").partition(b":")[0] not in (b"127.0.0.1", b"localhost"):
            return await send_reply(send, text_reply(403, "Open this page as 127.0.0.1 or localhost."))
        query = dict(parse_qsl(scope["query_string"].decode("latin-1")))
        return await send_reply(send, await asyncio.to_thread(webmcp._usage_page, query))

    config = uvicorn.Config(page, lifespan="off", ws="none", log_config=_LOGGING, access_log=False)
    threading.Thread(target=uvicorn.Server(config).run, args=([listener],), daemon=True).start()
    return int(listener.getsockname()[1])


def _listen(host: str, port: int, option: str) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise CannotRun(f"cannot listen on {host}:{port} ({error}): choose another {option}.") from None
