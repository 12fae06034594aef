"""The printed configurations, for the manual's first tool file, in servers that have rules of their own."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import httpx
import pytest
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, JSONResponse
from starlette.routing import Route

from tests.adapters.proxy.running import client, front, proxy
from tests.contract.test_contract import Visitor, verdict
from tests.servers import free_port, serving
from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk.proxy._front import configuration
from webmcp_sdk.proxy._toolfile import load

TOOLS = """\
version: 1
upstream: %s
origin_trial: [QQ==, Qg+/]
tools:
  search:
    route: GET /search
  limited:
    route: GET /
    rate_limit: 1/hour
"""
BANNED = "127.0.0.66"
NGINX_HTTP_BLOCK = f"""
add_header Strict-Transport-Security max-age=600 always;
add_header X-Frame-Options DENY always;
deny {BANNED};
set_real_ip_from 127.0.0.9; real_ip_header X-Balancer-Client;
underscores_in_headers on;
sub_filter_once off; sub_filter_types *;
proxy_intercept_errors on; error_page 429 /;
"""
CADDY_RULES = f"""
header Strict-Transport-Security max-age=600
header X-Frame-Options DENY
@banned remote_ip {BANNED}
respond @banned 403
# Add your access rules"""
ADDRESS_HEADERS = "X-Forwarded-For X-Real-IP Forwarded Client-IP X_Forwarded_For X-Forwarded_For X_Real_IP"
FORGED = dict.fromkeys([*ADDRESS_HEADERS.split(), "X-Balancer-Client"], "127.0.0.1")
NAVIGATION = {"Sec-Fetch-Dest": "document", "Sec-Fetch-Mode": "navigate", "Accept": "text/html"}
TAG = '<script src="/_webmcp/tools.js?w=" defer></script>'
SCRIPT = """<script>window.kept = "<head><meta ><title></title><script></head><body>".length</script>"""
# Each page has a bar where its tag belongs.
PAGES = [
    f"<!doctype html><html><head>|{SCRIPT}<title>T</title></head><body>",
    f"<!doctype html><html><head lang=en>|{SCRIPT}<title>T</title></head><body>",
    f"<!doctype html><html><head>|<!-- <title>Old</title> --><title>T</title>{SCRIPT}",
    f"<!doctype html><!--[if IE]><html class=ie><![endif]-->|<meta charset=utf-8><!-- <script> -->{SCRIPT}",
    f"<!doctype html>|<title>T</title>{SCRIPT}",
    f"<!doctype html><html>|<body><textarea><head></title></textarea>{SCRIPT}",
    f"""<html><head>|{SCRIPT}<meta http-equiv=Content-Security-Policy content="script-src 'none'">""",
]


def search(request):
    names = ADDRESS_HEADERS.lower().split()
    told = [value for name, value in request.headers.items() if name in names]
    return JSONResponse({"addresses": told, "marked": "webmcp-front-server" in request.headers})


def page(request):
    headers = dict(request.query_params)
    return HTMLResponse(PAGES[request.path_params.get("number", 0)].replace("|", ""), headers=headers)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    site = Starlette(routes=[Route("/", page), Route("/{number:int}", page), Route("/search", search)])
    with (
        serving(site, proxy_headers=False) as url,
        proxy(tmp_path_factory.mktemp("proxy"), TOOLS % url) as started,
    ):
        yield started


@contextmanager
def front_with_rules(name, folder, file, proxys_port, edit=str):
    port = free_port()
    listen = f"127.0.0.1:{port}" if name == "nginx" else f"http://127.0.0.1:{port}"
    text = edit(configuration(name, load(file).data, host="127.0.0.1", port=proxys_port, listen=listen))
    if name == "nginx":
        other = f"server {{ listen 127.0.0.1:{port}; server_name other.test; return 204; }}"
        text = NGINX_HTTP_BLOCK + text + other
    else:
        text = text.replace("# Add your access rules", CADDY_RULES)
    with front(name, folder, text, port) as url:
        yield url
    assert "[warn]" not in (folder / "printed.log").read_text()


@pytest.fixture(scope="module")
def url_of(running, tmp_path_factory):
    urls = {}
    with ExitStack() as stack:

        def started(name):
            if name not in urls:
                server = front_with_rules(name, tmp_path_factory.mktemp(name), running.file, running.port)
                urls[name] = stack.enter_context(server)
            return urls[name]

        yield started


each_server = pytest.mark.parametrize("name", ["nginx", pytest.param("caddy", marks=pytest.mark.slow)])


def visiting_from(address, url):
    if sys.platform == "darwin":
        pytest.skip("macOS has only one loopback address.")
    return client(url, transport=httpx.HTTPTransport(local_address=address, verify=False))


@each_server
def test_the_site_sees_the_visitors_address_in_a_call_as_in_a_page(url_of, name):
    with visiting_from("127.0.0.2", url_of(name)) as http:
        expected = {"addresses": ["127.0.0.2"] * 2, "marked": False}
        assert Visitor(http).call("search", headers=FORGED) == expected
        assert http.get("/search", headers=FORGED).json() == expected


def test_nginx_passes_on_the_address_that_its_own_rules_found(url_of):
    with visiting_from("127.0.0.9", url_of("nginx")) as http:
        seen = Visitor(http).call("search", headers={"X-Balancer-Client": "192.0.2.7"})
    assert seen["addresses"] == ["192.0.2.7"] * 2


@each_server
def test_a_rate_limit_counts_visitors_apart(url_of, name):
    network = {"nginx": "127.0.1", "caddy": "127.0.2"}[name]
    for number in (1, 2):
        with visiting_from(f"{network}.{number}", url_of(name)) as http:
            visitor, disguise = Visitor(http), {"X-Forwarded-For": f"192.0.2.{number}"}
            assert verdict(visitor.call("limited")) == "ok"
            assert verdict(visitor.call("limited", headers=disguise)) == ("rate_limited", "not_dispatched")


@each_server
def test_access_rules_apply_to_pages_and_calls(url_of, name):
    with client(url_of(name)) as allowed, visiting_from(BANNED, url_of(name)) as banned:
        assert banned.send(Visitor(allowed).request("search")).status_code == 403
        for path in ("/", "/_webmcp/tools.js", "/_webmcp/tools.json"):
            assert banned.get(path, headers=NAVIGATION).status_code == 403


@each_server
def test_the_servers_own_headers_stay_also_with_the_proxy_stopped(url_of, name, running, tmp_path):
    with front_with_rules(name, tmp_path, running.file, free_port()) as without_proxy:
        for url in (url_of(name), without_proxy):
            with client(url) as http:
                page, script = http.get("/", headers=NAVIGATION), http.get("/_webmcp/tools.js")
            for response in (page, script):
                assert response.headers["strict-transport-security"] == "max-age=600"
                assert response.headers["x-frame-options"] == "DENY"
            assert page.headers["origin-trial"] == "QQ==, Qg+/"
            assert script.headers["content-type"].startswith("text/javascript")
        with client(without_proxy) as http:
            assert http.get("/", headers=NAVIGATION | {"WebMCP-Tool": "search"}).status_code == 502


def test_nginxs_other_servers_send_no_token(url_of):
    with client(url_of("nginx")) as http:
        response = http.get("/", headers={"Host": "other.test"})
    assert (response.status_code, response.headers["x-frame-options"]) == (204, "DENY")
    assert "origin-trial" not in response.headers


@each_server
def test_a_front_server_that_is_not_trusted_gets_pages_and_no_calls(name, running, tmp_path):
    def with_pages(text):
        return text.replace("# import webmcp_pages", "import webmcp_pages")

    (folder := tmp_path / "proxy").mkdir()
    with (
        proxy(folder, running.file.read_text() + "trusted_proxies: 192.0.2.1\n") as strict,
        front_with_rules(name, tmp_path, strict.file, strict.port, with_pages) as url,
        visiting_from("127.0.0.2", url) as http,
    ):
        assert verdict(Visitor(http).call("search")) == ("unavailable", "not_dispatched")
        assert http.get("/search", headers=NAVIGATION).json()["addresses"] == ["127.0.0.2"] * 2
        assert "add it to trusted_proxies" in strict.log.read_text()


def test_a_visitor_cannot_pass_for_a_front_server(running):
    with client(running.url) as local, visiting_from("127.0.0.2", running.url) as remote:
        call = Visitor(local).request("search")
        call.headers.update(FORGED | {"WebMCP-Front-Server": "nginx"})
        assert verdict(remote.send(call).json()) == ("unavailable", "not_dispatched")


def test_nginx_puts_the_tag_before_any_script(url_of, open_tab):
    tab = open_tab(url_of("nginx"))
    with client(tab.url) as http:
        for number, text in enumerate(PAGES):
            assert http.get(f"/{number}", headers=NAVIGATION).text == text.replace("|", TAG)
            assert "search" in tab.goto(f"/{number}").tools(), text
            assert (tab.js("window.kept"), tab.errors) == (49, [])


@pytest.mark.parametrize(
    ("header", "policy"),
    [
        ("Content-Security-Policy", "script-src 'nonce-b'; script-src-elem 'nonce-a'"),
        ("Content-Security-Policy", "script-src 'self', style-src 'nonce-b'; default-src 'nonce-a'"),
        ("Content-Security-Policy-Report-Only", "script-src 'nonce-a'"),
    ],
)
def test_nginx_takes_the_nonce_that_is_for_scripts(url_of, header, policy):
    with client(url_of("nginx")) as http:
        assert 'defer nonce="a">' in http.get("/", params={header: policy}, headers=NAVIGATION).text


def test_nginx_adds_the_early_script_if_the_file_asks_for_it(running, tmp_path):
    file = tmp_path / "tools.yaml"
    file.write_text(running.file.read_text() + "observe_early: true\n")
    with front_with_rules("nginx", tmp_path, file, running.port) as url, client(url) as http:
        early = '<script src="/_webmcp/tools.js?early="></script>'
        assert http.get("/", headers=NAVIGATION).text == PAGES[0].replace("|", early + TAG)
        assert "respondWith" in http.get("/_webmcp/tools.js?early=").text


def test_nginx_leaves_what_is_no_page_with_its_validator(url_of):
    fetched = {"Sec-Fetch-Dest": "empty", "Sec-Fetch-Mode": "cors", "Accept": "text/html"}
    with client(url_of("nginx"), params={"ETag": '"1"'}) as http:
        for response in (
            http.get("/", headers=fetched | {"Accept-Encoding": "identity"}),
            http.get("/", params={"Content-Type": "text/plain"}, headers=NAVIGATION),
        ):
            assert (response.text, response.headers["etag"]) == (PAGES[0].replace("|", ""), '"1"')


def printed_for(name, host="127.0.0.1", listen="80", **keys):
    data = {"version": 1, "upstream": "http://127.0.0.1:3000", **keys}
    return configuration(name, data, host=host, port=8080, listen=listen)


@each_server
@pytest.mark.parametrize("mark", ['"', "'", ";", "$host", "{host}", "\\", "`", "#", "}"])
def test_a_value_that_would_be_syntax_is_refused(name, mark):
    for option in ("origin_trial", "host", "listen"):
        with pytest.raises(CannotRun, match=option):
            printed_for(name, **{option: f"a{mark}b"})


@pytest.mark.parametrize(
    "listen", ["", "0", "99999", "a b", "80\n", "a/b", "http://127.0.0.1:80", "*.a.test"]
)
def test_an_address_that_nginx_cannot_listen_on_is_refused(listen):
    with pytest.raises(CannotRun, match="--listen"):
        printed_for("nginx", listen=listen)


@pytest.mark.parametrize(
    ("listen", "bound"),
    [
        ("127.0.0.1:8443", "127.0.0.1:8443"),
        ("http://127.0.0.1:8443", "127.0.0.1:8443"),
        ("localhost:8443", "127.0.0.1:8443"),
        ("[::1]:8443", "[::1]:8443"),
        ("192.0.2.1:8443", "192.0.2.1:8443"),
        ("*:8443", ":8443"),
        ("8443", ":8443"),
        ("example.com", ":443"),
    ],
)
@pytest.mark.slow
def test_caddy_binds_to_the_address_that_is_given(tmp_path, listen, bound):
    (tmp_path / "Caddyfile").write_text(printed_for("caddy", listen=listen))
    adapted = subprocess.run(["caddy", "adapt"], cwd=tmp_path, capture_output=True, check=True)
    (server,) = json.loads(adapted.stdout)["apps"]["http"]["servers"].values()
    assert server["listen"] == [bound]
