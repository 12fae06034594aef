"""The time from saving a changed selector to its result. Usage: python -m benchmarks.edit_loop [--rounds N]

Each round rewrites the file of a running `webmcp proxy`, and at once runs `webmcp call --explain` as a new
process. If that still prints the old selector's result, it is run again, and the clock goes on.
"""

import argparse
import json
import os
import resource
import socket
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

TARGET_SECONDS = 3
WEBMCP = [sys.executable, "-m", "webmcp_sdk"]
TOOLS = """version: 1
upstream: http://127.0.0.1:%d
tools:
  read: {route: GET /index.html, description: Read the page., extract: {text: "#p%d"}}
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def start(stack: ExitStack, command: list[str], folder: Path, url: str) -> None:
    quiet = subprocess.DEVNULL
    variables = os.environ | {"WEBMCP_STATE_DIR": str(folder / "state")}
    process = stack.enter_context(subprocess.Popen(command, stdout=quiet, stderr=quiet, env=variables))
    stack.callback(process.terminate)
    while process.poll() is None:
        try:
            httpx.get(url, trust_env=False)
        except httpx.TransportError:
            time.sleep(0.1)
        else:
            return
    sys.exit(f"{' '.join(command)} stopped.")


def text_from(url: str) -> str:
    done = subprocess.run([*WEBMCP, "call", url, "read", "--explain"], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return str(json.loads(done.stdout)["text"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10)
    rounds = parser.parse_args().rounds
    site, front = free_port(), free_port()
    url = f"http://127.0.0.1:{front}/"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        paragraphs = "".join(f'<p id="p{number}">Text {number}</p>' for number in range(rounds + 1))
        (folder / "index.html").write_text(f"<!doctype html><head></head><body>{paragraphs}</body>")
        (tools := folder / "tools.yaml").write_text(TOOLS % (site, 0))
        files = [sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", str(folder), str(site)]
        start(stack, files, folder, f"http://127.0.0.1:{site}/")
        start(stack, [*WEBMCP, "proxy", str(tools), "--port", str(front)], folder, url)
        text_from(url)

        seconds, old_results = [], 0
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        for number in range(1, rounds + 1):
            started = time.monotonic()
            tools.write_text(TOOLS % (site, number))
            while text_from(url) != f"Text {number}":
                old_results += 1
            seconds.append(time.monotonic() - started)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)

    cpu = (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / rounds
    print(
        f"Median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s, target {TARGET_SECONDS} s"
    )
    print(f"Calls that met the old tools: {old_results}. CPU of the command for each round: {cpu:.2f} s")
    print(f"Load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    sys.exit(max(seconds) > TARGET_SECONDS)


if __name__ == "__main__":
    main()
