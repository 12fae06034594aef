"""The shop under two uvicorn processes that share a store."""

import os
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx

from tests.servers import free_port, wait_until


class Cluster:
    def __init__(self, directory):
        self._orders, self._log = directory / "orders", directory / "log"
        self._orders.touch()
        self._workers = []
        self.http = httpx.Client(timeout=60, trust_env=False, verify=False)

    def start(self, **environment):
        self.ports = [free_port(), free_port()]
        self.url = f"http://127.0.0.1:{self.ports[0]}"
        command = [sys.executable, "-m", "uvicorn", "tests.core.stress.shop:app", "--log-level", "warning"]
        command += ["--timeout-keep-alive", "120", "--host", "127.0.0.1", "--port"]
        environment = {**os.environ, "SHOP_ORDERS": str(self._orders), **environment}
        with self._log.open("a") as log:
            self._workers = [
                subprocess.Popen([*command, str(port)], env=environment, stderr=log) for port in self.ports
            ]
        for port in self.ports:
            tools = wait_until(lambda port=port: self._tools(port), 120)
        self.revisions = {tool["name"]: tool["revision"] for tool in tools}

    def _tools(self, port):
        assert all(worker.poll() is None for worker in self._workers), self.log()
        with suppress(httpx.ConnectError):
            return self.http.get(f"http://127.0.0.1:{port}/_webmcp/tools.json").json()["tools"]
        return time.sleep(0.2)

    def stop(self):
        """Sends SIGTERM, and returns the seconds until both workers have gone."""
        started = time.monotonic()
        for worker in self._workers:
            worker.terminate()
        wait_until(lambda: all(worker.poll() is not None for worker in self._workers), 60)
        return time.monotonic() - started

    def close(self):
        self.http.close()
        for worker in self._workers:
            worker.kill()
            worker.wait()

    def megabytes(self, field="VmRSS"):
        """Each worker's resident memory, or with VmHWM its peak."""
        statuses = [Path(f"/proc/{worker.pid}/status").read_text() for worker in self._workers]
        return [round(int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1000, 1) for status in statuses]

    def memory_in_use(self):
        return [self.http.get(f"http://127.0.0.1:{port}/in-use").json() for port in self.ports]

    def orders(self):
        return Counter(self._orders.read_text().split())

    def log(self):
        return self._log.read_text()
