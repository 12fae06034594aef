"""A shop in worker processes that a test can kill and restart."""

import inspect
import logging
import multiprocessing
import os
import signal
import socket
from contextlib import suppress
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx
import uvicorn
from gunicorn.app.base import BaseApplication

from tests.core.once import shop
from tests.core.once.order_log import OrderLog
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
inspect.getsourcelines(shop.build)  # or each worker's FastAPI would compile the tokenizer anew


def under_uvicorn(app, listener):
    uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none")).run([listener])


def under_gunicorn(app, listener):
    """For a WSGI app: one threaded worker, forked after the app was built, as with --preload."""

    class Server(BaseApplication):
        def load_config(self):
            options = {"bind": f"fd://{listener.fileno()}", "threads": 32, "loglevel": "warning"}
            for name, value in (options | {"control_socket_disable": True}).items():
                self.cfg.set(name, value)

        def load(self):
            return app

    Server().run()


def _serve(listener, directory, build, server, limits, settings):
    os.setpgid(0, 0)
    os.environ["WEBMCP_STATE_DIR"] = str(directory / "state")
    logging.basicConfig(filename=directory / "log")
    for name, value in (limits or {}).items():
        setattr(backend if hasattr(backend, name) else entries, name, value)
        sqlite._SWEEP_EVERY_WRITES = 1
    server(build(OrderLog(directory), **settings), listener)


class Worker:
    """Its port outlives its process, as under a process manager."""

    def __init__(self, *arguments):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._arguments = (self._listener, *arguments)
        self.port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._start()

    def _start(self):
        self._process = _PROCESSES.Process(target=_serve, args=self._arguments, daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def _kill(self):
        with suppress(ProcessLookupError):  # it has not yet made its group
            os.killpg(self.pid, signal.SIGKILL)
        self._process.kill()
        self._process.join()

    def restart(self):
        self._kill()
        self._start()

    def close(self):
        self._kill()
        self._listener.close()


class Site:
    """Each worker calls `build(order_log, **settings)` for its app, and has `server` run it."""

    def __init__(self, directory, store, build=shop.build, server=under_uvicorn):
        self.directory, self.store = directory, store
        self.build, self.server = build, server
        self.order_log = OrderLog(directory)
        self.workers = []
        self.http = httpx.Client(
            timeout=90,
            limits=httpx.Limits(max_keepalive_connections=0),  # no connection may outlive a worker
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # a copy has its original's cookies
            trust_env=False,
            verify=False,
        )

    def start(self, count=2, limits=None, **settings):
        """Adds workers, and returns them once they answer."""
        settings = {"store": self.store.url, **settings}
        new = [Worker(self.directory, self.build, self.server, limits, settings) for _ in range(count)]
        self.workers += new
        for worker in new:
            self.http.get(worker.url).raise_for_status()
        return new

    def start_apart(self, **settings):
        """Adds a worker with a ledger of its own, as on another host."""
        return self.start(1, store=f"sqlite:///{self.directory}/host{len(self.workers)}.db", **settings)[0]

    def crash(self, pid):
        """Kills and restarts the worker that has this process. False if it has gone already."""
        with suppress(ProcessLookupError):
            group = os.getpgid(pid)
            for worker in self.workers:
                if worker.pid == group:
                    worker.restart()
                    return True
        return False

    def log(self):
        return (self.directory / "log").read_text()

    def close(self):
        for worker in self.workers:
            worker.close()
        self.http.close()
        self.store.close()
