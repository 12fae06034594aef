"""The shop in worker processes that a test can kill and restart."""

import logging
import multiprocessing
import os
import socket

import httpx
import uvicorn

from tests.core.once import shop
from webmcp_sdk._core.call import entries
from webmcp_sdk._drivers.store import backend, sqlite

# Forked from a process that has done the imports, a worker starts in a moment.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [
        __name__,
        "webmcp_sdk._drivers.store.redis",
        "limits",
        "pydantic.v1",
        "pytest",
        "uvicorn.protocols.http.auto",
    ]
)


def _serve(listener, directory, limits, settings):
    os.environ["WEBMCP_STATE_DIR"] = str(directory / "state")
    logging.basicConfig(filename=directory / "log")
    if limits:
        for name, value in limits.items():
            setattr(backend if hasattr(backend, name) else entries, name, value)
        sqlite._SWEEP_EVERY_WRITES = 1
    app = shop.build(shop.Books(directory), **settings)
    uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none")).run([listener])


class Worker:
    """Its port outlives its process, as under a process manager."""

    def __init__(self, directory, limits, settings):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._arguments = (self._listener, directory, limits, settings)
        self.port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._start()

    def _start(self):
        self._process = _PROCESSES.Process(target=_serve, args=self._arguments, daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def _kill(self):
        self._process.kill()
        self._process.join()

    def restart(self):
        self._kill()
        self._start()

    def close(self):
        self._kill()
        self._listener.close()


class Site:
    def __init__(self, directory, store):
        self.directory, self.store = directory, store
        self.books = shop.Books(directory)
        self.workers = []
        # No connection may outlive a worker.
        limits = httpx.Limits(max_keepalive_connections=0)
        self.http = httpx.Client(timeout=90, limits=limits, trust_env=False, verify=False)

    def start(self, count=2, limits=None, **settings):
        """Adds workers, and returns them once they answer."""
        new = [Worker(self.directory, limits, {"store": self.store.url, **settings}) for _ in range(count)]
        self.workers += new
        for worker in new:
            self.http.get(worker.url).raise_for_status()
        return new

    def crash(self, pid):
        """Kills and restarts the worker with this process id. False if it has gone already."""
        victim = next((worker for worker in self.workers if worker.pid == pid), None)
        if victim:
            victim.restart()
        return victim is not None

    def log(self):
        return (self.directory / "log").read_text()

    def close(self):
        for worker in self.workers:
            worker.close()
        self.http.close()
        self.store.close()
