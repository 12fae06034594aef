"""Starts a contender in a process and an environment of its own, and sends it requests."""

import gzip
import json
import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from typing import Any, Self

from benchmarks.targets.traffic import Request

ROOT = Path(__file__).parents[2]

_PEER_ENVIRONMENTS = {
    "otel": "otel",
    "otel-wsgi": "otel-wsgi",
    "fastmcp": "fastmcp",
    "fastapi_webmcp": "peers",
    "peer": "peers",
}
WSGI_CONTENDERS = ("flask", "django")
_EXIT_SECONDS = 30
# A shared machine's speed changes within a second, so the two sides must be close in time.
_PIECES = 16


def clean_variables() -> dict[str, str]:
    """Without the caller's own telemetry and state, and with no proxy between loopback processes."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("OTEL_", "WEBMCP_"))}
    return kept | {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}


class Server:
    def __init__(
        self, contender: str, *, export_to: str = "", latency: float = 0, h11: bool = False, **options: Any
    ) -> None:
        # Not under /tmp, which may be in memory: the ledger belongs on a disk.
        self._state = tempfile.TemporaryDirectory(dir=ROOT / ".venv-bench-sdk")
        variables = clean_variables() | {"WEBMCP_STATE_DIR": self._state.name}
        if export_to:
            variables["OTEL_EXPORTER_OTLP_ENDPOINT"] = export_to
            # As under steady load, a batch leaves when it is full. A timer would split some turns' batches.
            variables["OTEL_BSP_SCHEDULE_DELAY"] = variables["OTEL_BLRP_SCHEDULE_DELAY"] = "60000"
        python = (
            ROOT
            / f".venv-bench-{_PEER_ENVIRONMENTS.get(options.get('added', contender), 'sdk')}"
            / "bin"
            / "python"
        )
        self._contender, worker = contender, "wsgi_worker" if contender in WSGI_CONTENDERS else "worker"
        self._process = subprocess.Popen(
            [python, "-m", f"benchmarks.targets.{worker}", json.dumps([contender, options, latency, h11])],
            cwd=ROOT,
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self) -> Self:
        self.port = self._reply()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._process.communicate(timeout=_EXIT_SECONDS)
        finally:
            self._process.kill()
            self._state.cleanup()

    def cpu_seconds(self) -> float:
        """Of the whole process: user and system time, on all threads."""
        return self._ask("cpu")

    def served(self) -> list[dict[str, Any]]:
        """The requests since this was last asked, of a server with a latency."""
        return self._ask("served")

    def catalog(self) -> dict[str, dict]:
        """The tools by name. Each also has the ledger that its writes must name."""
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("GET", "/_webmcp/tools.json")
            tools = json.load(connection.getresponse())["tools"]
            connection.request("POST", "/_webmcp/ledger", headers={"WebMCP-Asks": "0" * 32})
            ledger = json.load(connection.getresponse())["ledger"]
        return {tool["name"]: tool | {"ledger": ledger} for tool in tools}

    def send_in_process(self, request: Request, count: int) -> Iterator[None]:
        """In one piece, since taking an order costs the server as much as several requests."""
        yield self._ask("send", asdict(request), count)

    def send_over_http(self, request: Request, count: int) -> Iterator[None]:
        """Pauses after each piece, for the other side to send one."""
        statuses = set()
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            for index in range(count):
                headers = "".join(
                    f"{name}: {value}\r\n" for name, value in request.fresh_headers(index).items()
                )
                # One packet, as from a browser. http.client would send the body in a second one.
                connection.sendall(
                    f"{request.method} {request.target} HTTP/1.1\r\n{headers}\r\n{request.body}".encode()
                )
                response = HTTPResponse(connection)
                response.begin()
                body = response.read()
                statuses.add(response.status)
                if (index + 1) % max(count // _PIECES, 1) == 0:
                    yield
        request.check(statuses, gzip.decompress(body) if response.getheader("content-encoding") else body)

    def _ask(self, *order: Any) -> Any:
        print(json.dumps(order), file=self._process.stdin, flush=True)
        return self._reply()

    def _reply(self) -> Any:
        if not (line := self._process.stdout.readline()):
            raise RuntimeError(f"The server for {self._contender} stopped. Its error is above.")
        return json.loads(line)
