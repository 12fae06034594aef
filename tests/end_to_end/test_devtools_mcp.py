"""Google's chrome-devtools-mcp, a client that shares no code with this project, uses the store's tools."""

import itertools
import json
import os
import re
import subprocess
from contextlib import contextmanager

from tests.end_to_end.programs import ROOT
from tests.servers import serving, wait_until
from webmcp_sdk._toolkit.browser.launch import find_chromium
from webmcp_sdk.golden_impls import build

OFFLINE = {"CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS": "1", "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1"}


class Client:
    """MCP over stdio: one JSON-RPC message a line."""

    def __init__(self, process):
        self._process, self._ids = process, itertools.count(1)
        me = {"name": "webmcp-sdk-tests", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=me)
        self._send(method="notifications/initialized")

    def use(self, tool, **arguments):
        result = self._ask("tools/call", name=tool, arguments=arguments)
        assert not result.get("isError"), result
        return "\n".join(part["text"] for part in result["content"])

    def site_tools(self):
        return set(re.findall(r'^name="(\w+)"', self.use("list_webmcp_tools"), re.MULTILINE))

    def call(self, name, /, **arguments):
        text = self.use("execute_webmcp_tool", toolName=name, input=json.dumps(arguments))
        answer, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
        assert answer["status"] == "Completed", text
        return answer["output"]

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)

    def _ask(self, method, **params):
        asked = next(self._ids)
        self._send(id=asked, method=method, params=params)
        for message in map(json.loads, self._process.stdout):
            if message.get("id") == asked and "method" not in message:
                assert "result" in message, message
                return message["result"]
        raise AssertionError("chrome-devtools-mcp ended without an answer")


@contextmanager
def devtools_mcp():
    browser_arguments = ["--enable-features=WebMCP", "--disable-background-networking", "--no-sandbox"]
    command = [
        ROOT / "node_modules/.bin/chrome-devtools-mcp",
        *("--headless", "--isolated", "--categoryExperimentalWebmcp", "--no-page-id-routing"),
        *("--no-usage-statistics", "--no-performance-crux"),
        f"--executablePath={find_chromium()}",
        *(f"--chromeArg={argument}" for argument in browser_arguments),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, env=os.environ | OFFLINE, **pipes) as process:
        try:
            yield Client(process)
        finally:
            process.terminate()


def test_it_lists_and_calls_the_stores_tools(tmp_path):
    store = build("store", tmp_path)
    line = store.facts["purchase"]
    with serving(store.app) as url, devtools_mcp() as client:
        client.use("navigate_page", type="url", url=url + store.start_path)
        assert client.site_tools() == {
            "search_products",
            "get_product",
            "ask_site",
            "view_cart",
            "add_to_cart",
        }
        assert client.call("get_product", product=line["product"])["name"] == line["product"]

        refusal = client.call("search_products", qurey="shirt")
        assert refusal["isError"] and "query" in refusal["error"]

        assert client.call("add_to_cart", **line)["item_count"] == line["quantity"]
        wait_until(lambda: f"{url}/cart" in client.use("list_pages") and "checkout" in client.site_tools())
    assert store.state()["carts"][-1] == {"lines": [line]}
