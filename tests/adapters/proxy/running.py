"""Runs `webmcp proxy`, and nginx or Caddy in front of it."""

import sys
from contextlib import contextmanager
from types import SimpleNamespace

import httpx

from tests.end_to_end.programs import ROOT, run, server
from tests.servers import free_port, nginx_command

COMMAND = [sys.executable, "-m", "webmcp_sdk", "proxy"]


@contextmanager
def proxy(folder, text, *options, port=None, **variables):
    file, port = folder / "tools.yaml", port or free_port()
    file.write_text(text)
    url = f"http://127.0.0.1:{port}"
    variables |= {"PYTHONPATH": str(ROOT), "WEBMCP_STATE_DIR": str(folder / "state")}
    with server(
        [*COMMAND, file, "--port", port, *options], url + "/_webmcp/tools.json", folder, variables
    ) as log:
        yield SimpleNamespace(url=url, port=port, file=file, log=log)


def printed(name, file, proxys_port, port):
    text = run(
        *COMMAND,
        file,
        "--print",
        name,
        "--port",
        proxys_port,
        "--listen",
        f"http://127.0.0.1:{port}" if name == "caddy" else f"127.0.0.1:{port}",
    )
    return "".join(line for line in text.splitlines(keepends=True) if not line.startswith("webmcp: "))


@contextmanager
def front(name, folder, configuration, port):
    (folder / "printed").write_text(configuration)
    if name == "nginx":
        command = nginx_command(folder, "include printed;", errors="stderr")
    else:
        (folder / "Caddyfile").write_text("{\n\tadmin off\n\tdefault_bind 127.0.0.1\n}\nimport printed\n")
        command = ["caddy", "run"]
    url = f"http://127.0.0.1:{port}"
    with server(command, url, folder, {"XDG_CONFIG_HOME": str(folder), "XDG_DATA_HOME": str(folder)}):
        yield url


def client(url, **options):
    return httpx.Client(base_url=url, timeout=60, trust_env=False, verify=False, **options)
