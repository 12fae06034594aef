"""A real nginx that caches whatever it can, on loopback."""

import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from tests.servers import free_port, nginx_command, wait_until

# As many sites have it: a page is kept for a minute unless it says X-Accel-Expires: 0, or sets a cookie.
EAGER = "proxy_ignore_headers Cache-Control Expires;"
# As a CDN that obeys Surrogate-Control and nothing else.
SURROGATE = (
    "proxy_ignore_headers Cache-Control Expires X-Accel-Expires Vary; proxy_no_cache $surrogate_refuses;"
)
# No site is safe behind this one.
DEAF = "proxy_ignore_headers Cache-Control Expires X-Accel-Expires Vary;"

_CACHING = """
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
"""


@contextmanager
def caching_nginx(*urls, rules=EAGER):
    """Takes turns between the servers at these URLs. Yields its own `url` and `port`."""
    port = free_port()
    servers = " ".join(f"server {url.removeprefix('http://')} max_fails=0;" for url in urls)
    with tempfile.TemporaryDirectory() as folder:
        caching = _CACHING % {"servers": servers, "port": port, "rules": rules}
        process = subprocess.Popen(nginx_command(folder, caching, errors="error.log"))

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
