"""Serves an app on loopback from a thread, for the commands that bring their own sites."""

import errno
import socket
import threading
import time
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from webmcp_sdk._core.errors import CannotRun

HOST = "127.0.0.1"
_POLL_SECONDS = 0.005
_OPEN_REQUEST_SECONDS = 1


def listen(port: int, fix: str) -> socket.socket:
    """Opens a listening socket on loopback.

    Port 0 takes a free one. `fix` is what to tell someone whose port cannot be had.
    """
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = "is taken" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
        raise CannotRun(f"Port {port} {cause}. {fix}") from None
    # asyncio sets this only on sockets of its own making. Without it each call waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server(threading.Thread):
    def __init__(self, app: ASGIApp, listener: socket.socket, **options: Any) -> None:
        self._server = uvicorn.Server(
            uvicorn.Config(app, timeout_graceful_shutdown=_OPEN_REQUEST_SECONDS, **options)
        )
        super().__init__(target=self._server.run, args=([listener],), daemon=True)

    def start(self) -> None:
        """Returns once the app takes requests."""
        super().start()
        while not self._server.started:
            self.check()
            time.sleep(_POLL_SECONDS)

    def check(self) -> None:
        if not self.is_alive():
            raise CannotRun("A site stopped by itself. Its error is printed above.")

    def ask_to_stop(self) -> None:
        self._server.should_exit = True
