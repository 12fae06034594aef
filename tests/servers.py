"""Real servers on loopback for tests."""

import shutil
import socket
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import uvicorn


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=20):
    """Poll until the condition gives a true value, and return that value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(0.01)
    return value


@contextmanager
def serving(app, port=0, **options):
    """Run an ASGI app under uvicorn in a thread, and yield its base URL."""
    listener = socket.create_server(("127.0.0.1", port))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1, **options))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        wait_until(lambda: server.started or not thread.is_alive())
        assert server.started, "the app failed to start"
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        server.should_exit = True
        thread.join(10)
        listener.close()


_NGINX = """
daemon off; master_process off; pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    %s
}
"""


def nginx_command(folder, http_block, *, errors):
    """Writes a configuration that keeps nginx inside the folder."""
    Path(folder, "nginx.conf").write_text(_NGINX % http_block)
    return [shutil.which("nginx") or "/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", errors]


def ledger_of(http, url=""):
    """Asks for the ledger's name, which a write must send. A site that cannot say gets an invented one."""
    answer = http.post(url + "/_webmcp/ledger", headers={"WebMCP-Asks": "a" * 32})
    return answer.json().get("ledger", "0" * 16)
