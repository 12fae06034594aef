"""The running command: workers, reloads, the Redis ledger, telemetry and the usage page."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from tests.adapters.proxy.running import COMMAND, client, proxy
from tests.adapters.proxy.site import TOOLS
from tests.contract.test_contract import Visitor, verdict
from tests.core.observe.collector import Collector
from tests.core.once.stores import RedisStore
from tests.end_to_end.programs import run
from tests.servers import free_port, wait_until


@pytest.fixture(scope="module")
def running(site, tmp_path_factory):
    folder, collector = tmp_path_factory.mktemp("proxy"), Collector()
    with closing(RedisStore(folder)) as redis, collector.over_http() as otlp:
        text = (
            TOOLS % site.url + f"store: {redis.url}\nusage: true\ntrusted_proxies: [127.0.0.1, 10.0.0.0/8]\n"
        )
        variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": otlp, "OTEL_BSP_SCHEDULE_DELAY": "50"}
        with proxy(folder, text, "--workers", 2, **variables) as started:
            started.redis, started.collector, started.text = redis, collector, text
            yield started


@pytest.fixture
def visitor(running):
    with client(running.url, limits=httpx.Limits(max_keepalive_connections=0)) as http:
        yield Visitor(http)


def test_workers_share_the_redis_ledger(running, visitor, site):
    request = visitor.request("order", user="ada", item="lamp")
    with ThreadPoolExecutor(6) as pool:
        answers = {answer.text for answer in pool.map(visitor.http.send, [request] * 6)}
    assert (len(answers), site.orders, running.redis.calls()) == (1, ["lamp"], 1)


def test_a_call_is_a_span_that_the_site_can_continue_and_a_row_on_the_usage_page(running, visitor):
    parent = visitor.call("echo")["headers"]["traceparent"].split("-")[2]
    spans = wait_until(lambda: [span for span in running.collector.spans if span.span_id.hex() == parent])
    assert [span.name for span in spans] == ["execute_tool echo"]
    with client(re.search(r"Usage page: (\S+)", running.log.read_text())[1]) as usage:
        wait_until(lambda: "echo" in usage.get("/?show=calls").text)
        assert usage.get("/", headers={"Host": "rebound.example.com"}).status_code == 403


def test_a_trusted_proxy_is_believed_up_to_the_first_stranger(visitor):
    told = {"X-Forwarded-For": "192.0.2.1, 192.0.2.2, 10.1.1.1", "X-Forwarded-Proto": "https"}
    seen = visitor.http.get("/echo", headers=told).json()["headers"]
    assert (seen["x-real-ip"], seen["x-forwarded-proto"]) == ("192.0.2.2", "https")
    assert seen["x-forwarded-for"] == told["X-Forwarded-For"] + ", 127.0.0.1"


def test_a_bad_reload_keeps_the_old_tools_and_a_good_one_reaches_every_worker(running, visitor):
    old_call = visitor.request("find")
    running.file.write_text(running.text.replace("  find:", "  lookup:\n    timeout: 0"))
    wait_until(lambda: re.search(r"tools\.yaml:8: .*\nThe old tools stay", running.log.read_text()))
    assert all("find" in visitor.tools() for _ in range(10))
    running.file.write_text(running.text.replace("  find:", "  lookup:").replace("usage: true", ""))
    wait_until(lambda: all("lookup" in visitor.tools() for _ in range(20)))
    assert verdict(visitor.http.send(old_call).json()) == ("unavailable", "not_dispatched")
    assert "The new usage takes effect after a restart" in running.log.read_text()


def test_a_port_that_cannot_work_is_named(tmp_path):
    file, port = tmp_path / "tools.yaml", free_port()
    file.write_text(TOOLS % f"http://localhost:{port}")
    assert "is the proxy itself" in run(*COMMAND, file, "--port", port, status=2)
    with socket.create_server(("127.0.0.1", port)):
        assert "choose another --port" in run(*COMMAND, file, "--port", port, status=2)
