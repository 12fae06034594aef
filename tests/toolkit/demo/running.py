"""`webmcp demo` as a process of its own."""

import json
import os
import random
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from webmcp_sdk.golden_impls import SITES

# The plain install has none of these, and the demo must not need them.
WITHOUT_EXTRAS = (
    "import sys; sys.modules.update(dict.fromkeys(['playwright', 'pydantic_ai', 'redis', 'itsdangerous']));"
    "from webmcp_sdk._toolkit.cli import main; main()"
)


def free_ports():
    """The first of nine free ports, below those that the system hands out by itself."""
    while True:
        first = random.SystemRandom().randrange(10_000, 30_000)
        with suppress(OSError), ExitStack() as held:
            for port in range(first, first + 1 + len(SITES)):
                held.enter_context(socket.create_server(("127.0.0.1", port)))
            return first


def start(folder, *arguments, **environment):
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("WEBMCP_", "OTEL_"))
    }
    return subprocess.Popen(
        [sys.executable, "-c", WITHOUT_EXTRAS, *map(str, arguments)],
        cwd=folder,
        env=inherited | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(process):
    printed, _ = process.communicate(timeout=60)
    return process.returncode, printed


@dataclass
class Demo:
    process: subprocess.Popen
    port: int
    folder: Path

    def url(self, site=None):
        return f"http://127.0.0.1:{self.port + (1 + SITES.index(site) if site else 0)}"

    def usage(self, *options):
        status, printed = finish(start(self.folder, "usage", "--json", *options))
        assert status == 0, printed
        return json.loads(printed)


@contextmanager
def running(folder, *arguments, **environment):
    port = free_ports()
    with start(folder, "demo", "--port", port, *arguments, **environment) as process:
        try:
            printed = ""
            while "Ctrl-C stops it" not in printed:
                line = process.stdout.readline()
                assert line, printed
                printed += line
            yield Demo(process, port, folder)
        finally:
            process.terminate()
