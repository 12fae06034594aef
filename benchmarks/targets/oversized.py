"""What it costs to read a page ten times past the size limit, on each adapter, in a fresh process."""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from benchmarks.targets.figure import Figure, Settings
from benchmarks.targets.server import ROOT, clean_variables
from webmcp_sdk._core.results.response import MAX_RESPONSE_BYTES
from webmcp_sdk.testing import ToolClient

_CHUNK = b'<tr><td><a href="/birds/7">Wren</a><td><b>12</b><td>Marsh' * 1_000
_CHUNKS = 10 * MAX_RESPONSE_BYTES // len(_CHUNK)
_TOOL: dict[str, Any] = {"name": "read", "description": "Read the table."}

urlpatterns: list[Any] = []


def oversized_page(_: Settings) -> Iterator[Figure]:
    for adapter in _APPS:
        command = [sys.executable, "-m", __name__, adapter]
        seconds, megabytes = subprocess.check_output(command, cwd=ROOT, env=clean_variables()).split()
        yield Figure(f"An 80 MB page on {adapter}: CPU", float(seconds), " s", at_most=1)
        yield Figure(f"An 80 MB page on {adapter}: peak memory added", float(megabytes), " MB", at_most=50)


def _page(chunks: int) -> Iterator[bytes]:
    yield b"<!doctype html><table>"
    yield from [_CHUNK] * chunks


def _fastapi() -> Any:
    from fastapi import FastAPI
    from fastapi.responses import StreamingResponse

    from webmcp_sdk.fastapi import WebMCP

    app = FastAPI()

    @app.get("/table/{chunks}")
    def table(chunks: int) -> Any:
        return StreamingResponse(_page(chunks), media_type="text/html")

    WebMCP(app).expose("GET", "/table/{chunks}", **_TOOL)
    return app


def _flask() -> Any:
    from flask import Flask

    from webmcp_sdk.flask import WebMCP

    app = Flask(__name__)
    app.add_url_rule("/table/<int:chunks>", "table", _page)
    WebMCP(app).expose("GET", "table", **_TOOL)
    return app


def _django() -> Any:
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from django.http import StreamingHttpResponse
    from django.urls import path

    settings.configure(
        SECRET_KEY="benchmark",
        ALLOWED_HOSTS=["*"],
        ROOT_URLCONF=__name__,
        INSTALLED_APPS=["webmcp_sdk.django"],
        MIDDLEWARE=["webmcp_sdk.django.WebMCPMiddleware"],
    )
    urlpatterns.append(
        path("table/<int:chunks>", lambda _, chunks: StreamingHttpResponse(_page(chunks)), name="table")
    )
    app = get_wsgi_application()
    from webmcp_sdk.django import webmcp

    webmcp.expose("GET", "table", **_TOOL)
    return app


class _Upstream(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response_only(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        with suppress(OSError):  # the proxy hangs up once it has enough
            self.wfile.writelines(_page(int(self.path.rpartition("/")[2])))


def _proxy() -> Any:
    from webmcp_sdk.proxy._webmcp import WebMCP

    server = ThreadingHTTPServer(("127.0.0.1", 0), _Upstream)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    chunks = {"type": "object", "properties": {"chunks": {"type": "integer"}}}
    tool = {"route": "GET /table/{chunks}", "description": _TOOL["description"], "input": chunks}
    return WebMCP({"upstream": f"http://127.0.0.1:{server.server_port}", "tools": {"read": tool}})


_APPS = {"FastAPI": _fastapi, "Flask": _flask, "Django": _django, "the proxy": _proxy}


def _megabytes(field: str) -> float:
    """Not from `getrusage`, whose peak starts at the parent process's size."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1000


if __name__ == "__main__":
    client = ToolClient(_APPS[sys.argv[1]]())
    with client.http:
        client.call("read", chunks=0)  # so that imports do not count
        cpu, memory = time.process_time(), _megabytes("VmRSS")
        result = client.call("read", chunks=_CHUNKS)
        costs = time.process_time() - cpu, _megabytes("VmHWM") - memory
    if "Wren" not in result.get("text", "") or "truncated" not in result:
        sys.exit(f"The page was not cut: {str(result)[:200]}")
    print(*costs)
