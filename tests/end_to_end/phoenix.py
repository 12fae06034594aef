"""Arize Phoenix, a real OTLP backend, from an environment of its own."""

import socket
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.end_to_end.programs import kept_environment, server

REQUIREMENTS = (
    "arize-phoenix==20.26.1",
    "opentelemetry-sdk==1.45.0",
    "opentelemetry-exporter-otlp==1.45.0",
    "opentelemetry-instrumentation==0.66b0",
)
INNER_PORT = "6006"


@contextmanager
def running_phoenix(folder):
    """Yields its URL. Its gRPC port listens on every interface, so it gets a network namespace (Linux only)."""
    programs = kept_environment("PHOENIX_VENV", folder / "venv", *REQUIREMENTS)
    settings = {
        "PHOENIX_HOST": "127.0.0.1",
        "PHOENIX_PORT": INNER_PORT,
        "PHOENIX_WORKING_DIR": str(folder),
        "PHOENIX_TELEMETRY_ENABLED": "false",
        "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
    }
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        isolated = ["unshare", "-rn", sys.executable, Path(__file__).with_name("isolated.py")]
        command = [*isolated, listener.fileno(), INNER_PORT, programs / "phoenix", "serve"]
        with server(command, f"{url}/healthz", folder, settings, pass_fds=[listener.fileno()]):
            yield url


def read_spans(url):
    spans, query = [], {"limit": 1000}
    while True:
        page = (
            httpx.get(f"{url}/v1/projects/default/spans", params=query, timeout=60).raise_for_status().json()
        )
        spans += page["data"]
        if not page["next_cursor"]:
            return spans
        query["cursor"] = page["next_cursor"]
