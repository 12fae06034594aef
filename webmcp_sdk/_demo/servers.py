"""Several apps on loopback ports, in one process."""

import errno
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager

import uvicorn
from starlette.types import ASGIApp

from webmcp_sdk._errors import CannotRun

HOST = "127.0.0.1"
POLL_SECONDS = 0.02
OPEN_REQUEST_SECONDS = 1


@contextmanager
def listening(ports: Iterable[int]) -> Iterator[dict[int, socket.socket]]:
    """Take every port or none, before anything slow is done."""
    with ExitStack() as stack:
        listeners = {}
        for port in ports:
            try:
                listeners[port] = stack.enter_context(socket.create_server((HOST, port)))
            except OSError as error:
                cause = (
                    "is taken" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
                )
                raise CannotRun(f"Port {port} {cause}. Free it, or move the demo with --port.") from None
            # asyncio sets this only on sockets of its own making. Without it each call waits 40 ms.
            listeners[port].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield listeners


def serve(apps: Mapping[socket.socket, ASGIApp], when_ready: Callable[[], None]) -> None:
    """Serve until Ctrl-C or SIGTERM. Each app has a thread, so that all flush their spans at once."""
    servers = [
        uvicorn.Server(
            uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=OPEN_REQUEST_SECONDS)
        )
        for app in apps.values()
    ]
    threads: list[threading.Thread] = []
    stopping = False

    def stop(*_: object) -> None:
        nonlocal stopping
        stopping = True

    def wait_until(condition: Callable[[], bool]) -> None:
        while not stopping and not condition():
            if not all(thread.is_alive() for thread in threads):
                raise CannotRun("A site stopped by itself. Its error is printed above.")
            time.sleep(POLL_SECONDS)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    try:
        # One at a time: FastAPI silences warnings while it reads routes, in a way that threads would undo.
        for server, listener in zip(servers, apps, strict=True):
            threads.append(threading.Thread(target=server.run, args=([listener],), daemon=True))
            threads[-1].start()
            wait_until(lambda: servers[len(threads) - 1].started)
        if not stopping:
            when_ready()
        wait_until(lambda: False)
    finally:
        for server in servers:
            server.should_exit = True
        for thread in threads:
            thread.join()
