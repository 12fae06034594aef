"""The proxy passes on the untidy responses that nginx and browsers accept."""

import socket
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest

from tests.adapters.proxy.running import client
from tests.contract.test_contract import Visitor, verdict
from tests.servers import serving
from webmcp_sdk.proxy._webmcp import WebMCP

BODY = b"Content-Length: 2\r\nContent-Length: 2\r\n\r\n"  # a body is never mistaken for a head
LENGTH = b"Content-Length: %d\r\n" % len(BODY)
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n"
END = b"\r\n" + BODY
RESPONSES = {
    "many-headers": OK + b"".join(b"Set-Cookie: c%d=1\r\n" % n for n in range(300)) + LENGTH + END,
    "length-twice": OK + LENGTH + LENGTH.lower() + END,
    "length-as-list": OK + b"Content-Length: %d, %d\r\n" % (len(BODY), len(BODY)) + END,
    "length-and-chunks": OK
    + LENGTH
    + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(BODY), BODY),
    "type-twice": OK + b"Content-Type: text/plain\r\n" + LENGTH + END,
    "early-hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + OK + LENGTH * 2 + END,
    "bare-line-feeds": (OK + LENGTH * 2 + b"\r\n").replace(b"\r", b"") + BODY,
    "no-reason": b"HTTP/1.1 200\r\nContent-Type: text/plain\r\n" + LENGTH + END,
    "latin-1": OK + b"X-Name: caf\xe9\r\n" + LENGTH + END,
    "control-character": OK + b"X-Name: a\x01b\r\n" + LENGTH + END,
    "padded": OK + b"X-Name:  a \t\r\nX-Empty:\r\n" + LENGTH + END,
    "odd-name": OK + b"X-Name[0]: a\r\n" + LENGTH + END,
    "space-before-colon": OK + b"Set-Cookie : a=1\r\n" + LENGTH + END,
    "folded": OK + b"X-Name: a\r\n b\r\n" + LENGTH + END,
    "lengths-differ": OK + LENGTH + b"Content-Length: 1\r\n" + END,
}


class Handler(StreamRequestHandler):
    def handle(self):
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(ConnectionError):
            while request_line := self.rfile.readline():
                while self.rfile.readline().strip():
                    pass
                response = RESPONSES[request_line.split()[1][1:].decode()]
                for start in range(0, len(response), 7):
                    self.wfile.write(response[start : start + 7])


@pytest.fixture(scope="module", params=["h11", "httptools"])
def http(request):
    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as site:
        site.daemon_threads = True
        threading.Thread(target=site.serve_forever, daemon=True).start()
        tools = {name: {"route": f"GET /{name}"} for name in RESPONSES}
        proxy = WebMCP({"upstream": f"http://127.0.0.1:{site.server_address[1]}", "tools": tools})
        with serving(proxy, http=request.param) as url, client(url) as opened:
            yield opened
        site.shutdown()


@pytest.mark.parametrize("name", [name for name in RESPONSES if name != "lengths-differ"])
def test_a_person_and_an_agent_get_the_response(http, name):
    response = http.get(f"/{name}")
    assert (response.status_code, response.content) == (200, BODY)
    assert len(response.cookies) == RESPONSES[name].count(b"Set-Cookie")
    http.cookies.clear()
    assert verdict(Visitor(http).call(name)) == "ok"


def test_lengths_that_differ_are_refused(http):
    assert http.get("/lengths-differ").status_code == 502
