"""`webmcp check` says why a page behind a printed configuration has no tools."""

import gzip
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.adapters.proxy.running import front
from tests.servers import free_port, serving
from tests.toolkit.check.running import check
from webmcp_sdk._toolkit.browser import driver
from webmcp_sdk.proxy._front import configuration
from webmcp_sdk.proxy._webmcp import WebMCP

pytestmark = pytest.mark.slow

CSP = "Content-Security-Policy"
PAGE = b"<!doctype html><html><head><title>Shop</title></head><body>Shop</body></html>"
PAGES = {
    "/": (PAGE, [("Set-Cookie", "staff=1; Path=/admin"), ("Set-Cookie", "theme=dark; Path=/")]),
    "/hints": (PAGE, []),
    "/compressed": (gzip.compress(PAGE), [("Content-Encoding", "gzip")]),
    "/comment": (b"<!-- Keep <head> short. -->" + PAGE, []),
    "/policies": (PAGE, [(CSP, "frame-ancestors 'none'"), (CSP, "script-src 'nonce-abc'")]),
    "/integrity": (PAGE, [("Integrity-Policy", "blocked-destinations=(script)")]),
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        body, headers = PAGES.get(self.path, (b"", []))
        if self.path == "/hints":
            self.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload; as=style\r\n\r\n")
        self.send_response(200)
        usual = [("Content-Type", "text/html"), ("Content-Length", len(body)), ("Connection", "close")]
        for name, value in [*usual, *headers]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def site_behind(name, folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        tool = {"route": "GET /admin/list", "when": "/admin/profile", "description": "List the staff."}
        data = {"upstream": f"http://127.0.0.1:{site.server_port}", "tools": {"list_staff": tool}}
        port, proxys_port = free_port(), free_port()
        listen = f"127.0.0.1:{port}" if name == "nginx" else f"http://127.0.0.1:{port}"
        text = configuration(name, data, host="127.0.0.1", port=proxys_port, listen=listen)
        with serving(WebMCP(data), proxys_port), front(name, folder, text, port) as url:
            yield url
        site.shutdown()


@pytest.fixture(autouse=True)
def short_wait_for_tools(monkeypatch):
    monkeypatch.setattr(driver, "FIRST_TOOL_SECONDS", 0.1)


def test_behind_nginx(tmp_path):
    with site_behind("nginx", tmp_path) as url:
        findings = check(url + "/", *(f"--page={path}" for path in PAGES))["findings"]
    errors = [(one["page"], one["message"]) for one in findings if one["severity"] == "error"]
    causes = {
        "/hints": "103 Early Hints",
        "/compressed": "the site sends it compressed",
        "/comment": "inside a comment",
        "/policies": "only from the first Content-Security-Policy",
        "/integrity": "has no hash",
    }
    assert sorted(page for page, _ in errors) == sorted(causes)
    assert [(page, message) for page, message in errors if causes[page] not in message] == []
    (cookie,) = [one["message"] for one in findings if one["rule"] == "cookie-path"]
    assert "staff has Path=/admin" in cookie


def test_behind_caddy(tmp_path):
    with site_behind("caddy", tmp_path) as url:
        (error,) = [one for one in check(url)["findings"] if one["severity"] == "error"]
    assert (error["rule"], "import webmcp_pages" in error["message"]) == ("script-missing", True)
