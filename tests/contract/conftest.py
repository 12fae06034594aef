"""Runs each test against every adapter, under the servers that it is deployed with."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

ROOT = Path(__file__).parents[2]


def uvicorn(host):
    return f"uvicorn --factory tests.contract.hosts.{host}:build --fd FD --no-access-log"


def gunicorn(host, options=""):
    return f"gunicorn tests.contract.hosts.{host}:build() --bind fd://FD --workers 2 {options}"


SERVERS = {
    "fastapi": uvicorn("fastapi"),
    "starlette": uvicorn("starlette"),
    "flask": gunicorn("flask"),
    "django-wsgi": gunicorn("django", "--threads 4"),
    "django-asgi": uvicorn("django_asgi"),
    "proxy": uvicorn("proxy") + " --no-server-header --no-date-header",
    "wsgi-sync-preload": gunicorn("wsgi", "--preload"),
    "wsgi-threads": gunicorn("wsgi", "--threads 4"),
    "wsgi-gevent": gunicorn("wsgi", "--worker-class gevent"),
    "wsgi-gevent-preload": gunicorn("wsgi", "--worker-class gevent --preload"),
}
SLOW = {"wsgi-threads", "wsgi-gevent", "wsgi-gevent-preload"}
NOT_APPLICABLE = {
    "test_an_exception_is_unknown_and_keeps_its_text_to_itself[proxy]": "It sees no exception.",
    "test_the_usage_page_is_for_those_with_access[proxy]": "Its usage page has a port of its own.",
}


def pytest_collection_modifyitems(items):
    for item in items:
        if item.name in NOT_APPLICABLE:
            item.add_marker(pytest.mark.skip(reason=NOT_APPLICABLE[item.name]))


@contextmanager
def running(server_command, directory, variables):
    """Starts a server, with its output in the directory's `log`, and yields its URL."""
    with socket.create_server(("127.0.0.1", 0)) as listener, (directory / "log").open("w") as log:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        command = [
            sys.executable,
            "-m",
            *server_command.replace("FD", str(listener.fileno())).split(),
        ]
        process = subprocess.Popen(
            command,
            cwd=ROOT,
            env=os.environ | variables,
            pass_fds=[listener.fileno()],
            stdout=log,
            stderr=log,
        )
    try:
        try:
            httpx.get(url, timeout=120, trust_env=False).raise_for_status()
        except httpx.HTTPError:
            pytest.fail((directory / "log").read_text())
        yield url
    finally:
        process.terminate()
        process.wait(60)


@pytest.fixture(
    scope="session",
    params=[pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in SERVERS],
)
def server(request, tmp_path_factory):
    """The shop's URL and its directory."""
    directory = tmp_path_factory.mktemp("shop")
    variables = {"SHOP_DIRECTORY": str(directory), "WEBMCP_STATE_DIR": str(directory / "state")}
    with running(SERVERS[request.param], directory, variables) as url:
        yield url, directory


@pytest.fixture
def url(server, monkeypatch):
    monkeypatch.setenv("SHOP_DIRECTORY", str(server[1]))
    return server[0]
