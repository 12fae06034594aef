"""Serve an ASGI app on loopback for the length of a run."""

from collections.abc import Iterator
from contextlib import contextmanager

from starlette.types import ASGIApp

from webmcp_sdk._toolkit.loopback import HOST, Server, listen


@contextmanager
def serve(app: ASGIApp, port: int = 0) -> Iterator[str]:
    """Serves an app, and yields its base URL. Port 0 takes a free one."""
    with listen(port, "Free it, or choose another.") as listener:
        server = Server(app, listener, log_config=None)
        try:
            server.start()
            yield f"http://{HOST}:{listener.getsockname()[1]}"
        finally:
            server.ask_to_stop()
            server.join(10)
