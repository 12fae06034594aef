"""What `webmcp proxy` costs, beside plain nginx in one run. Usage: python -m benchmarks.proxy [--rounds N]

The site is an nginx that serves files, so nothing hides the front's cost. Linux only: CPU time is from /proc.
"""

import argparse
import json
import os
import random
import secrets
import socket
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off; keepalive_requests 1000000;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    %s
}
"""
SITE = """server {
    listen 127.0.0.1:%d; root %s; types { text/html html; image/png png; }
    location /api/ { default_type application/json; return 200 '{"id": 7, "name": "Blue Mug"}'; }
    location /v1/ { return 200; }  # takes the proxy's telemetry
}"""
PLAIN = """upstream site { server 127.0.0.1:%d; keepalive 32; }
server {
    listen 127.0.0.1:%d; gzip on;
    location / {
        proxy_pass http://site; proxy_http_version 1.1;
        proxy_set_header Connection ""; proxy_set_header Host $http_host;
        proxy_set_header X-Forwarded-For $remote_addr; proxy_set_header X-Forwarded-Proto $scheme;
    }
}"""
TOOLS = """version: 1
upstream: http://127.0.0.1:%d
trusted_proxies: 127.0.0.1
tools:
  read: {route: GET /api/item}
  write: {route: POST /api/item}
  guarded_write: {route: POST /api/item, when: /api/me}
"""
BROWSER = {"Accept-Encoding": "gzip, deflate, br, zstd", "Cookie": "session=" + "a" * 32}
PEOPLE = {
    "page": ("/page.html", {"Accept": "text/html", "Sec-Fetch-Dest": "document"}),
    "image": ("/image.png", {"Accept": "image/*", "Sec-Fetch-Dest": "image"}),
}
BATCH = 100


@dataclass
class Server:
    pid: int
    connection: HTTPConnection

    def cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def ask(self, method: str, path: str, headers: dict[str, str], body: bytes | None = None) -> bytes:
        self.connection.request(method, path, body, BROWSER | headers)
        response = self.connection.getresponse()
        answer = response.read()
        assert response.status == 200, answer
        return answer


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def start_all(folder: Path, stack: ExitStack) -> dict[str, Server]:
    site, plain, printed, proxy = (free_port() for _ in range(4))
    variables = {"WEBMCP_STATE_DIR": str(folder), "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{site}"}

    def start(command: list[str], port: int) -> Server:
        process = stack.enter_context(
            subprocess.Popen(command, env=os.environ | variables, stdout=sys.stderr)
        )
        stack.callback(process.terminate)
        while socket.socket().connect_ex(("127.0.0.1", port)):
            assert process.poll() is None
            time.sleep(0.1)
        return Server(process.pid, HTTPConnection("127.0.0.1", port))

    def nginx(configuration: str, port: int) -> Server:
        (home := folder / str(port)).mkdir()
        (home / "nginx.conf").write_text(NGINX % configuration)
        return start(["/usr/sbin/nginx", "-p", str(home), "-c", "nginx.conf"], port)

    chance = random.Random(1)
    rows = "".join(f'<li><a href="/items/{n}">Item {chance.getrandbits(48):x}</a></li>\n' for n in range(600))
    (folder / "page.html").write_text(f"<!doctype html><html><head><title>Shop</title></head><body>{rows}")
    (folder / "index.html").touch()
    (folder / "image.png").write_bytes(chance.randbytes(20_000))
    (folder / "tools.yaml").write_text(TOOLS % site)
    command = [sys.executable, "-m", "webmcp_sdk", "proxy", str(folder / "tools.yaml"), "--port", str(proxy)]
    printing = [*command, "--print", "nginx", "--listen", f"127.0.0.1:{printed}"]
    nginx(SITE % (site, folder), site)
    return {
        "plain": nginx(PLAIN % (site, plain), plain),
        "printed": nginx(subprocess.check_output(printing, text=True), printed),
        "proxy": start(command, proxy),
    }


def people(servers: dict[str, Server], rounds: int) -> None:
    for kind, (path, headers) in PEOPLE.items():
        seconds, cpu = defaultdict(list), {}
        # The two nginx take turns, so that both meet the same load. The proxy would spoil their caches.
        for names in (["plain", "printed"], ["proxy"]):
            before = {name: servers[name].cpu_seconds() for name in names}
            for _ in range(rounds * BATCH):
                names.reverse()
                for name in names:
                    began = time.perf_counter()
                    servers[name].ask("GET", path, headers)
                    seconds[name].append(time.perf_counter() - began)
            cpu |= {name: (servers[name].cpu_seconds() - before[name]) / (rounds * BATCH) for name in names}
        plain, printed = (statistics.median(seconds[name]) * 1e6 for name in ("plain", "printed"))
        print(
            f"A person's {kind}: {printed:.0f} us against {plain:.0f}, {printed / plain:.3f}x (target 1.05x)"
        )
        rates = ", ".join(f"{name} {1 / spent:,.0f}" for name, spent in cpu.items())
        print(f"  requests per second of CPU: {rates}")


def caller(front: Server, tool: dict[str, str]) -> Callable[[], None]:
    """Sends what the script would: for a write, the question about the ledger comes first."""

    def call() -> None:
        call_id = secrets.token_hex(16)
        claim = {"Tool": tool["name"], "Revision": tool["revision"], "Call": call_id}
        claim |= {"Journey": "j", "Index": "1", "Page": "/"}
        if tool.get("once"):
            ledger = json.loads(front.ask("POST", "/_webmcp/ledger", {"WebMCP-Asks": call_id}))["ledger"]
            claim |= {"Age": "0", "Ledger": ledger}
        headers = {f"WebMCP-{name}": value for name, value in claim.items()}
        assert json.loads(front.ask(tool["method"], tool["path"], headers))["id"] == 7

    return call


def calls(servers: dict[str, Server], rounds: int) -> None:
    front, plain, proxy = servers["printed"], servers["plain"], servers["proxy"]
    for tool in json.loads(front.ask("GET", "/_webmcp/tools.json", {"Accept-Encoding": "identity"}))["tools"]:
        call = caller(front, tool)
        for _ in range(BATCH):
            call()
        before = proxy.cpu_seconds() + front.cpu_seconds() - plain.cpu_seconds()
        for _ in range(rounds * BATCH):
            call()
        for _ in range(rounds * BATCH):
            plain.ask(tool["method"], tool["path"], {})
        added = proxy.cpu_seconds() + front.cpu_seconds() - plain.cpu_seconds() - before
        print(f"Calling {tool['name']} adds {added / (rounds * BATCH) * 1000:.2f} ms of CPU (target 2.5 ms)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=40, help="hundreds of requests for each figure")
    rounds = parser.parse_args().rounds
    with TemporaryDirectory() as folder, ExitStack() as stack:
        servers = start_all(Path(folder), stack)
        print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
        people(servers, rounds)
        calls(servers, rounds)


if __name__ == "__main__":
    main()
