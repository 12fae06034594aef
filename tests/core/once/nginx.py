"""A real nginx that caches whatever it can, on loopback."""

import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from tests.servers import free_port, wait_until

# As many sites have it: a page is kept for a minute unless it says X-Accel-Expires: 0, or sets a cookie.
EAGER = "proxy_ignore_headers Cache-Control Expires;"
# As a CDN that obeys Surrogate-Control and nothing else.
SURROGATE = (
    "proxy_ignore_headers Cache-Control Expires X-Accel-Expires Vary; proxy_no_cache $surrogate_refuses;"
)
# No site is safe behind this one.
DEAF = "proxy_ignore_headers Cache-Control Expires X-Accel-Expires Vary;"

_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    proxy_cache_path cache keys_zone=pages:1m;
    map $upstream_http_surrogate_control $surrogate_refuses { ~no-store 1; default 0; }
    upstream site { %(servers)s }
    server {
        listen 127.0.0.1:%(port)d;
        location / {
            proxy_pass http://site;
            proxy_set_header Host $http_host;
            proxy_cache pages; proxy_cache_valid 200 1m; %(rules)s
            add_header X-Cache $upstream_cache_status;
        }
    }
}
"""


@contextmanager
def caching_nginx(*urls, rules=EAGER):
    """Takes turns between the servers at these URLs. Yields its own `url` and `port`."""
    port = free_port()
    servers = " ".join(f"server {url.removeprefix('http://')} max_fails=0;" for url in urls)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "nginx.conf").write_text(
            _CONFIGURATION % {"servers": servers, "port": port, "rules": rules}
        )
        program = shutil.which("nginx") or "/usr/sbin/nginx"
        process = subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"])

        def listens():
            assert process.poll() is None, Path(folder, "error.log").read_text()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            wait_until(listens, 60)
            yield SimpleNamespace(url=f"http://127.0.0.1:{port}", port=port)
        finally:
            process.kill()
            process.wait()
