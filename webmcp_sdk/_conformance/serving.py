"""Serve an ASGI app on loopback for the length of a run."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from webmcp_sdk._errors import CannotRun


@contextmanager
def serve(app: ASGIApp, port: int = 0) -> Iterator[str]:
    """Yield the base URL. Port 0 takes a free one."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise CannotRun(f"cannot listen on port {port} ({error.strerror}): choose another.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        while not server.started:
            if not thread.is_alive():
                raise CannotRun("the site did not start: mend the error above.")
            time.sleep(0.005)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join(10)
        listener.close()
