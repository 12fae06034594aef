"""Serves one WSGI contender from a threaded gunicorn worker, which tells its CPU time when asked."""

import json
import os
import signal
import socket
import sys
import threading
import time
from typing import Any

from gunicorn.app.base import BaseApplication

from benchmarks.targets import wsgi_contenders


class Application(BaseApplication):
    def __init__(self, contender: str, options: dict[str, Any]) -> None:
        self._build = lambda: getattr(wsgi_contenders, contender)(**options)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._port = self._listener.getsockname()[1]
        super().__init__()

    def load_config(self) -> None:
        for name, value in {
            "bind": f"fd://{self._listener.detach()}",
            "threads": 2,
            "loglevel": "warning",
            "control_socket_disable": True,
            "post_worker_init": lambda _: threading.Thread(target=self._take_orders, daemon=True).start(),
        }.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return self._build()

    def _take_orders(self) -> None:
        print(self._port, flush=True)
        for _ in sys.stdin:
            print(time.process_time(), flush=True)
        os.kill(os.getppid(), signal.SIGTERM)


if __name__ == "__main__":
    Application(*json.loads(sys.argv[1])[:2]).run()
