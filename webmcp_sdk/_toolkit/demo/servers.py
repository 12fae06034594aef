"""Several apps on loopback ports, in one process."""

import signal
import socket
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager

from starlette.types import ASGIApp

from webmcp_sdk._toolkit.loopback import Server, listen

POLL_SECONDS = 0.02


@contextmanager
def listening(ports: Iterable[int]) -> Iterator[dict[int, socket.socket]]:
    """Takes every port or none, before anything slow is done."""
    fix = "Free it, or move the demo with --port."
    with ExitStack() as stack:
        yield {port: stack.enter_context(listen(port, fix)) for port in ports}


def serve(apps: Mapping[socket.socket, ASGIApp], when_ready: Callable[[], None]) -> None:
    """Serves until Ctrl-C or SIGTERM. Each app has a thread, so that all flush their spans at once."""
    servers: list[Server] = []
    stopping = False

    def stop(*_: object) -> None:
        nonlocal stopping
        stopping = True

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    try:
        # One at a time: FastAPI silences warnings while it reads routes, in a way that threads would undo.
        for listener, app in apps.items():
            if not stopping:
                servers.append(Server(app, listener, log_level="warning"))
                servers[-1].start()
        if not stopping:
            when_ready()
        while not stopping:
            for server in servers:
                server.check()
            time.sleep(POLL_SECONDS)
    finally:
        for server in servers:
            server.ask_to_stop()
        for server in servers:
            server.join()
