"""What an agent is told when the upstream is down or breaks off, and that no write is sent twice."""

import gzip
import socket
import socketserver
import threading
from contextlib import contextmanager

import httpx
import pytest

from tests.adapters.proxy.running import client
from tests.contract.test_contract import Visitor, verdict
from tests.servers import free_port, serving
from webmcp_sdk.proxy._webmcp import WebMCP

FINE = b'HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 8\r\n\r\n{"n": 1}'
# With no length, only the closed connection ends these.
JSON, HTML = (
    b"HTTP/1.1 200 OK\r\nContent-Type: %s\r\n" % kind for kind in (b"application/json", b"text/html")
)
PACKED = HTML + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"<p>Hello")
CUT_SHORT = {
    "no-json": JSON + b"\r\n",
    "half-json": JSON + b'\r\n{"n": [1, 2',
    "half-gzip": PACKED[:-10],
    "half-page": HTML + b"\r\n<html><body><p>Hel",
}
WHOLE = {"json": JSON + b'\r\n{"n": 1}', "gzip": PACKED, "page": HTML + b"\r\n<html><body><p>Hello</html>"}
ANSWERS = {
    **CUT_SHORT,
    **WHOLE,
    "refused": JSON.replace(b"200 OK", b"500 Oops") + b'\r\n{"message": "The slot is taken."}',
    "fine": FINE,
    "nothing": b"",
    "half": FINE[:-3],
    "garbage": b"hello\r\n\r\n",
    "crash": b"HTTP/1.1 500 Oops\r\nContent-Length: 4\r\n\r\nfire",
    "moved": b"HTTP/1.1 303 See Other\r\nLocation: /fine\r\nContent-Length: 0\r\n\r\n",
}
METHODS = ["POST", "PUT", "DELETE", "GET"]
TOOLS = {method: {"route": f"{method} /{{answer}}", "read_only": False} for method in METHODS}
TOOLS["read"] = {"route": "GET /read/{answer}"}
TOOLS["book"] = {"route": "POST /book/{answer}", "errors": {"json": "message", "status": [500]}}
TOOLS["guarded"] = {"route": "POST /guarded/fine", "when": "/fine"}


@contextmanager
def upstream(port):
    """Answers as the path says, and hangs up. Yields the request lines that it has got."""
    got = []

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            got.append(self.request.recv(65536).decode().split(" HTTP/")[0])
            self.request.sendall(
                ANSWERS[got[-1].rpartition("/")[2]].replace(b"\r\n", b"\r\nConnection: close\r\n", 1)
            )
            self.request.shutdown(socket.SHUT_WR)
            while self.request.recv(65536):
                pass

    class Server(socketserver.ThreadingTCPServer):
        allow_reuse_address = daemon_threads = True

    with Server(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield got
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def port():
    return free_port()


@pytest.fixture(scope="module")
def visitor(port, tmp_path_factory):
    store = f"sqlite:///{tmp_path_factory.mktemp('ledger')}/ledger.db"
    webmcp = WebMCP({"upstream": f"http://127.0.0.1:{port}", "store": store, "tools": TOOLS})
    with serving(webmcp) as url, client(url, limits=httpx.Limits(max_keepalive_connections=0)) as http:
        visitor = Visitor(http)
        with upstream(port):
            tools = visitor.tools()
        visitor.tools = lambda user: tools
        yield visitor


@pytest.mark.parametrize("tool", ["POST", "guarded"])
def test_an_unreached_site_is_not_dispatched_and_a_repeat_runs(visitor, port, tool):
    path = "/fine" if tool == "POST" else "/guarded/fine"
    request = visitor.request(tool, path=path)
    refused = visitor.http.send(request).json()
    assert (verdict(refused), "cannot be reached" in refused["error"]) == (
        ("unavailable", "not_dispatched"),
        True,
    )
    assert visitor.http.get("/fine").status_code == 502
    with upstream(port) as got:
        assert visitor.http.send(request).json() == refused  # a late copy must not belie that answer
        assert visitor.call(tool, path=path) == {"n": 1}
    assert got.count(f"POST {path}") == 1


def test_a_write_whose_landing_page_is_out_of_reach_has_run(visitor, port):
    request = visitor.request("POST", path="/moved")
    with upstream(port):
        assert visitor.http.send(request).json()["redirect"] == "/fine"
    claim = {name: value for name, value in request.headers.items() if name.startswith("webmcp-")}
    assert visitor.http.get("/fine", headers=claim | {"WebMCP-Hop": "1"}).json()["outcome"] == "unconfirmed"


@pytest.mark.parametrize("answer", ["nothing", "half", "garbage", "crash"])
@pytest.mark.parametrize("method", METHODS)
def test_a_write_that_breaks_off_is_unknown_and_sent_once(visitor, port, method, answer):
    request = visitor.request(method, path=f"/{answer}")
    with upstream(port) as got:
        first, copy = (visitor.http.send(request) for _ in range(2))
    assert (verdict(first.json()), copy.text, got) == (
        ("server_error", "unknown"),
        first.text,
        [f"{method} /{answer}"],
    )
    assert "fire" not in first.text


@pytest.mark.parametrize("answer", CUT_SHORT)
def test_half_an_answer_with_no_length_is_no_success(visitor, port, answer):
    with upstream(port):
        read, write = visitor.call("read", path=f"/read/{answer}"), visitor.call("POST", path=f"/{answer}")
    assert (verdict(read), verdict(write)) == (("network", "failed"), ("network", "unknown"))


@pytest.mark.parametrize("answer", WHOLE)
def test_a_whole_answer_with_no_length_is_read(visitor, port, answer):
    with upstream(port):
        result = visitor.call("read", path=f"/read/{answer}")
    assert result in ({"n": 1}, {"page": f"/read/{answer}", "text": "Hello"})


def test_a_site_may_refuse_with_a_500_if_the_owner_says_how(visitor, port):
    with upstream(port):
        refused, crashed = (visitor.call("book", path=f"/book/{answer}") for answer in ("refused", "crash"))
    assert (verdict(refused), refused["error"]) == (("rejected", "failed"), "The slot is taken.")
    assert verdict(crashed) == ("server_error", "unknown")


def test_a_persons_write_is_sent_once_and_half_an_answer_never_passes_for_a_whole(visitor, port):
    with upstream(port) as got:
        assert (visitor.http.delete("/nothing").status_code, got) == (502, ["DELETE /nothing"])
        with pytest.raises(httpx.RemoteProtocolError):
            visitor.http.get("/half")
