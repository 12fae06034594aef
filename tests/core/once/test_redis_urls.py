"""Options in a Redis URL, which the site may have written for a client of its own, leave writes working."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.adapters.proxy.running import client
from tests.contract.test_contract import Visitor
from tests.core.once.redis_server import RedisServer
from tests.core.sdk.apps import Site
from tests.servers import serving
from webmcp_sdk import webmcp_tool

OPTIONS = [
    "decode_responses=True",
    "decode_responses=False",  # redis-py takes this text for true
    "encoding=utf-16&encoding_errors=ignore",
    "protocol=2",
    "protocol=3&decode_responses=1",
    "max_connections=1&timeout=20",
    "retry_on_timeout=true&retry_on_error=TimeoutError",
    "db=2&client_name=shop&health_check_interval=1&socket_keepalive=yes&socket_timeout=20",
]


@pytest.fixture(scope="module")
def urls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("redis")
    server = RedisServer(folder)
    sentinel = RedisServer(folder, "--sentinel", lines=[f"sentinel monitor shop 127.0.0.1 {server.port} 1"])
    server.start()
    sentinel.start()
    yield {"direct": server.url, "sentinel": f"redis+sentinel://127.0.0.1:{sentinel.port}/shop"}
    sentinel.kill()
    server.kill()


@pytest.mark.parametrize("kind", ["direct", "sentinel"])
@pytest.mark.parametrize("options", OPTIONS)
def test_a_write_runs_once(urls, kind, options):
    app, orders = Site(store=f"{urls[kind]}?{options}"), []

    @app.post("/orders")
    @webmcp_tool(rate_limit="1000/minute")
    def order():
        orders.append("café")
        return {"item": "café"}

    with serving(app) as url, client(url) as http, ThreadPoolExecutor(4) as pool:
        answers = pool.map(http.send, [Visitor(http).request("order")] * 4)
        assert [answer.json() for answer in answers] == [{"item": "café"}] * 4
    assert orders == ["café"]
