"""People notice nothing but the tag: with the proxy alone, and with the printed configurations."""

import hashlib
import re
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.adapters.proxy import site as site_module
from tests.adapters.proxy.running import client, front, printed, proxy
from tests.adapters.proxy.site import FRONT_END, PAGE, TOOLS
from tests.contract.test_contract import Visitor, verdict
from tests.servers import free_port, wait_until

TAG = re.compile(r'<script src="/_webmcp/tools\.js[^"]*" defer( nonce="ab\+c")?></script>')
NAVIGATION = {"Sec-Fetch-Dest": "document", "Sec-Fetch-Mode": "navigate", "Accept": "text/html"}
FRONTS = ["nginx", pytest.param("caddy", marks=pytest.mark.slow)]


@pytest.fixture(scope="module")
def alone(site, tmp_path_factory):
    with proxy(tmp_path_factory.mktemp("proxy"), TOOLS % site.url) as running:
        yield running


def with_tag(configuration):
    return configuration.replace("# import webmcp_pages", "import webmcp_pages")


@pytest.fixture(scope="module", params=["alone", *FRONTS])
def url(request, alone, tmp_path_factory):
    with ExitStack() as stack:
        if (name := request.param) == "alone":
            yield alone.url
        else:
            port, folder = free_port(), tmp_path_factory.mktemp(name)
            configuration = with_tag(printed(name, alone.file, alone.port, port))
            yield stack.enter_context(front(name, folder, configuration, port))


@pytest.fixture
def http(url):
    with client(url) as opened:
        yield opened


def test_a_compressed_page_gains_one_tag(http):
    page = http.get("/", headers=NAVIGATION | {"Accept-Encoding": "unheard-of, gzip"})
    assert (TAG.subn("", page.text), page.headers["content-encoding"]) == ((PAGE % "Home", 1), "gzip")
    assert "'</head>'" in page.text


def test_a_page_with_a_policy_and_no_title_gains_it_too(http):
    assert TAG.search(http.get("/untitled", headers=NAVIGATION).text)[1]


def test_downloads_fetches_and_ranges_are_untouched(http):
    assert http.get("/download", headers=NAVIGATION).text == PAGE
    assert http.get("/", headers={"Sec-Fetch-Dest": "empty", "Sec-Fetch-Mode": "cors"}).text == PAGE % "Home"
    part = http.get("/source", headers={"Range": "bytes=3-12"})
    source = Path(site_module.__file__).read_bytes()
    assert (part.status_code, part.content) == (206, source[3:13])
    assert http.head("/source").headers["content-length"] == str(len(source))


def test_the_site_sees_the_request_as_it_was_sent_and_no_forged_address(http, url):
    forged = {"X-Forwarded-For": "192.0.2.1", "X-Forwarded-Proto": "https", "X-Forwarded-Host": "other.test"}
    forged |= {"Forwarded": "for=192.0.2.1", "X-Real-IP": "192.0.2.1", "Cookie": 'a="b c"; a=2'}
    answer = http.put("/echo?a=%2f+b&a=%E9", content=b"x", headers=forged)
    seen, host = answer.json()["headers"], url.removeprefix("http://")
    assert answer.json()["target"] == "/echo?a=%2f+b&a=%E9"
    assert (seen["host"], seen["x-forwarded-host"], seen["x-forwarded-proto"]) == (host, host, "http")
    assert (seen["x-forwarded-for"], seen["x-real-ip"], seen["cookie"]) == (
        *["127.0.0.1"] * 2,
        'a="b c"; a=2',
    )
    assert not {"forwarded", "content-type"} & seen.keys()
    assert [line.split("=")[0] for line in answer.headers.get_list("set-cookie")] == ["first", "second"]
    assert http.get("/files/a%2Fb//c").json()["target"] == "/files/a%2Fb//c?"
    with client(url) as stranger:
        assert "cookie" not in stranger.get("/echo").json()["headers"]


def test_a_redirect_to_the_sites_own_address_stays_on_the_proxy(http, url, site):
    def led_to(address):
        return str(http.get("/leave", params={"to": address}).next_request.url)

    assert led_to(site.url + "/basket?a=1") == led_to("/basket?a=1") == url + "/basket?a=1"
    assert led_to("https://pay.example.com/start") == "https://pay.example.com/start"


def test_an_event_arrives_at_once_and_the_site_hears_the_visitor_leave(http, site):
    site.stream_ended.clear()
    with http.stream("GET", "/events", headers={"Accept": "text/event-stream"}) as stream:
        assert next(stream.iter_lines()) == "data: first"
    assert site.stream_ended.wait(20)


def test_websockets(url):
    address = url.replace("http", "ws") + "/socket"
    with connect(
        address, additional_headers={"Cookie": "user=ada"}, subprotocols=["chat"], proxy=None
    ) as line:
        assert (line.subprotocol, line.recv()) == ("chat", url.removeprefix("http://"))
        line.send(b"\x00\xff")
        assert line.recv() == b"\x00\xff"
        with pytest.raises(ConnectionClosed, match=r"4001.*enough"):
            line.recv()
    with pytest.raises(InvalidStatus, match="403"):
        connect(address, proxy=None)


def test_a_preflight_reaches_the_proxy(http):
    asks = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "accept,webmcp-tool"}
    answer = http.options("/orders", headers=asks | {"Origin": FRONT_END})
    assert answer.headers["access-control-allow-origin"] == FRONT_END


def test_a_journey_whose_outcomes_only_the_landing_page_tells(url, site, open_tab):
    site.orders.clear()
    tab = open_tab(url)
    assert set(tab.tools()) == {"echo", "find", "menu", "sign_in"}
    assert tab.call("menu")["target"] == "/files/caf%C3%A9%20menu?"
    assert tab.call("find", query="a&b")["target"] in ("/echo?do=find&q=a%26b", "/echo?q=a%26b&do=find")
    assert tab.call("sign_in")["page"] == "/"
    tab.goto("/")
    assert set(tab.tools()) == {"echo", "find", "menu", "order"}
    assert "Ordered." in tab.call("order", item="hat")["text"]
    assert tab.call("order", item="sold out")["error"] == "Sold out."
    assert site.orders == ["hat", "sold out"]
    assert "return_to" not in tab.js("document.cookie")


@pytest.mark.parametrize("name", FRONTS)
def test_with_the_proxy_stopped_people_are_served(name, alone, tmp_path, open_tab):
    port = free_port()
    configuration = printed(name, alone.file, free_port(), port)
    for each in {configuration, with_tag(configuration)}:
        with front(name, tmp_path, each, port) as url, client(url) as http:
            tab = open_tab(url)
            assert (tab.js("document.body.innerText"), tab.errors) == ("Home", [])
            assert http.post("/echo").status_code == http.get("/_webmcp/tools.js").status_code == 200
            assert http.post("/echo", headers={"WebMCP-Tool": "echo"}).status_code == 502


@pytest.mark.slow
@pytest.mark.skipif(not Path("/proc/self").exists(), reason="It reads the peak memory from Linux's /proc.")
def test_a_large_upload_takes_constant_memory(alone):
    def peak_kilobytes():
        for process in Path("/proc").glob("[0-9]*"):
            if process.exists() and bytes(alone.file) in (process / "cmdline").read_bytes():
                return int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1])
        raise AssertionError("the proxy is not running")

    megabyte, before, digest = bytes(range(256)) * 4096, peak_kilobytes(), hashlib.sha256()
    for _ in range(100):
        digest.update(megabyte)
    with client(alone.url) as http:
        assert http.post("/echo", content=(megabyte for _ in range(100))).json()["body"] == digest.hexdigest()
    assert peak_kilobytes() - before < 20_000


def test_a_request_for_another_server_goes_nowhere_else(alone):
    with socket.create_server(("127.0.0.1", 0)) as other:
        name = f"127.0.0.1:{other.getsockname()[1]}"
        for line in (
            f"GET http://{name}/",
            f"GET //{name}/",
            f"GET @{name}/",
            f"CONNECT {name}",
            "GET /echo",
        ):
            with socket.create_connection(("127.0.0.1", alone.port), 20) as connection:
                connection.sendall(f"{line} HTTP/1.1\r\nHost: {name}\r\n\r\n".encode())
                assert connection.recv(12)[9:] in (b"200", b"400", b"404")
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


def test_when_asks_each_address_once_and_a_path_value_stays_on_its_route(alone, site):
    with client(alone.url) as http:
        visitor = Visitor(http)
        site.probes.clear()
        assert ("manage" in visitor.tools("staff"), site.probes) == (True, ["staff"])
        assert not http.cookies
        staffs = visitor.tools("staff")
        visitor.tools = lambda user: staffs
        assert verdict(visitor.call("manage", path="/files/a/b", user="staff")) == "ok"
        assert verdict(visitor.call("manage", path="/files/a", user="ada")) == (
            "unavailable",
            "not_dispatched",
        )
        upward = visitor.call("manage", path="/files/%2E%2E/echo", user="staff")
        assert verdict(upward) == ("invalid_arguments", "not_dispatched")


def test_the_owner_hears_of_a_fixed_base_address(alone):
    with client(alone.url) as http:
        http.get("/leave", params={"to": "https://www.example.com/leave"})
    wait_until(lambda: "redirects to www.example.com, off the proxy" in alone.log.read_text())
