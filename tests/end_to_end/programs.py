"""Other environments and processes, outside the checkout."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

ROOT = Path(__file__).parents[2]
INNER_PORT = "8000"


def run(*command, status=0, **options):
    """Returns all that the command printed."""
    done = subprocess.run(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def new_environment(folder, *requirements):
    """Installs with pip into a new virtual environment, and returns its folder of programs."""
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/python", "-m", "pip", "install", "--quiet", "--no-compile", *requirements, cwd=folder)
    return folder / "bin"


def kept_environment(setting, folder, *requirements):
    """The environment that the variable `setting` names, which saves a long install, or else a new one."""
    if kept := os.environ.get(setting):
        return Path(kept).absolute() / "bin"
    return new_environment(folder, *requirements)


@contextmanager
def server(command, ready_url, folder, environment=None, **options):
    """Runs the command in `folder` until the block ends. Yields the file that holds what it prints."""
    log = folder / "printed.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=os.environ | (environment or {}),
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            **options,
        )
    try:
        deadline = time.monotonic() + 600
        while not _answers(ready_url):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.25)
        yield log
    finally:
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(20)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def isolated_server(command, ready_path, folder, environment):
    """Runs a server that listens on INNER_PORT in a network namespace (Linux only), and yields its URL."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, way_in = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        relay = [
            "unshare",
            "-rn",
            sys.executable,
            Path(__file__).with_name("isolated.py"),
            way_in,
            INNER_PORT,
        ]
        with server([*relay, *command], url + ready_path, folder, environment, pass_fds=[way_in]):
            yield url


def _answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url).is_success
    return False
